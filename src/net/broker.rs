//! The thread that talks to the NATS server, as the node sees it: channels, and no waiting.

use std::time::Duration;

use crossbeam_channel::{Receiver, unbounded};

use super::channel::{Command, Delivery, News, Receipt, Reporter};
use super::diagnostics::Fallible;
use crate::project::{NatsSettings, NodeSettings};
use crate::term::Sym;
use crate::world::Bell;

/// How long the last acknowledgments may take.
const FAREWELL: Duration = Duration::from_secs(1);

pub(super) struct Broker {
    command: Box<dyn Fn(Command)>,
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
) -> Fallible<Box<dyn Fn(Command)>> {
    Err(crate::syntax::Diagnostic::error(
        "this ragent cannot run a node: it was built without the feature `nats`",
    )
    .into())
}

impl Broker {
    pub fn start(
        settings: &NatsSettings,
        own: &NodeSettings,
        peers: &[Sym],
        bell: Bell,
    ) -> Fallible<Broker> {
        let (news, deliveries) = (unbounded(), unbounded());
        let command = start(
            settings,
            own,
            peers,
            Reporter::new(news.0, deliveries.0, bell),
        )?;
        Ok(Broker {
            command,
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

    pub fn has_deliveries(&self) -> bool {
        !self.deliveries.is_empty()
    }

    pub fn publish(&self, node: &Sym, bytes: Vec<u8>) {
        (self.command)(Command::Publish(node.clone(), bytes));
    }

    pub fn acknowledge(&self, receipts: Vec<Receipt>) {
        if !receipts.is_empty() {
            (self.command)(Command::Acknowledge(receipts));
        }
    }

    pub fn finish(&self) {
        let (done, finished) = unbounded();
        (self.command)(Command::Finish(done));
        let _ = finished.recv_timeout(FAREWELL);
    }
}
