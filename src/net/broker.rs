//! The thread that talks to the NATS server, as the node sees it: channels, and no waiting.

#![cfg_attr(
    not(feature = "nats"),
    allow(dead_code, reason = "nothing is at the other end")
)]

use std::time::Duration;

use crossbeam_channel::{Receiver, Sender, unbounded};

use super::Fallible;
use super::signals::Bell;
use crate::project::{NatsSettings, NodeSettings};
use crate::syntax::Diagnostic;
use crate::term::Sym;

/// How long the last acknowledgments may take.
const FAREWELL: Duration = Duration::from_secs(1);

pub(super) enum News {
    /// The server has the message that was last published for this node.
    Stored(Sym),
    Trouble(Diagnostic),
    Fatal(Diagnostic),
}

/// It is delivered again, at the next connection, until its receipt is acknowledged.
pub(super) struct Delivery {
    pub from: Sym,
    pub bytes: Vec<u8>,
    pub receipt: Receipt,
}

pub(super) struct Receipt {
    pub connection: u64,
    pub subject: String,
}

pub(super) enum Order {
    /// Tried until it succeeds. There is one at a time for each node.
    Publish(Sym, Vec<u8>),
    Acknowledge(Vec<Receipt>),
    /// The sender is dropped when all earlier orders are on their way.
    Finish(Sender<()>),
}

/// The thread's end. The server bounds the deliveries that are not acknowledged, and so their channel.
#[derive(Clone)]
pub(super) struct Reporter {
    news: Sender<News>,
    deliveries: Sender<Delivery>,
    bell: Bell,
}

impl Reporter {
    pub fn tell(&self, news: News) {
        let _ = self.news.send(news);
        self.bell.ring();
    }

    pub fn deliver(&self, delivery: Delivery) {
        let _ = self.deliveries.send(delivery);
        self.bell.ring();
    }
}

pub(super) struct Broker {
    order: Box<dyn Fn(Order)>,
    news: Receiver<News>,
    deliveries: Receiver<Delivery>,
}

#[cfg(feature = "nats")]
use super::nats::start;

#[cfg(not(feature = "nats"))]
fn start(
    _: &NatsSettings,
    _: &NodeSettings,
    _: &[Sym],
    _: Reporter,
) -> Fallible<Box<dyn Fn(Order)>> {
    Err(
        Diagnostic::error("this ragent cannot run a node: it was built without the feature `nats`")
            .into(),
    )
}

impl Broker {
    pub fn start(
        settings: &NatsSettings,
        own: &NodeSettings,
        peers: &[Sym],
        bell: Bell,
    ) -> Fallible<Broker> {
        let (news, deliveries) = (unbounded(), unbounded());
        let order = start(
            settings,
            own,
            peers,
            Reporter {
                news: news.0,
                deliveries: deliveries.0,
                bell,
            },
        )?;
        Ok(Broker {
            order,
            news: news.1,
            deliveries: deliveries.1,
        })
    }

    pub fn news(&self) -> Option<News> {
        self.news.try_recv().ok()
    }

    pub fn delivery(&self) -> Option<Delivery> {
        self.deliveries.try_recv().ok()
    }

    pub fn publish(&self, node: &Sym, bytes: Vec<u8>) {
        (self.order)(Order::Publish(node.clone(), bytes));
    }

    pub fn acknowledge(&self, receipts: Vec<Receipt>) {
        if !receipts.is_empty() {
            (self.order)(Order::Acknowledge(receipts));
        }
    }

    pub fn finish(&self) {
        let (done, finished) = unbounded();
        (self.order)(Order::Finish(done));
        let _ = finished.recv_timeout(FAREWELL);
    }
}
