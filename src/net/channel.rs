//! What passes between a node and the thread that talks to the NATS server.

#![cfg_attr(
    not(feature = "nats"),
    allow(dead_code, reason = "nothing is at the other end")
)]

use crossbeam_channel::Sender;

use crate::syntax::Diagnostic;
use crate::term::Sym;
use crate::world::Bell;

pub(super) enum News {
    /// The server has the message that was last published for this node.
    Stored(Sym),
    /// It will not take that message, but only one of at most this many bytes.
    TooLarge(Sym, usize),
    /// The connection is a new one, so the server may have been restarted.
    Reconnected,
    /// All that waited for this process when it started has been delivered.
    CaughtUp,
    Trouble(Diagnostic),
    Fatal(Diagnostic),
}

/// It is delivered again, at the next connection, until its receipt is acknowledged.
pub(super) struct Delivery {
    pub from: Sym,
    pub bytes: Vec<u8>,
    pub receipt: Receipt,
    /// No earlier process of this node has taken any mail from the server.
    pub is_first_run: bool,
    /// When the server stored it, in milliseconds since 1970, if it has waited for this process.
    pub waited_since: Option<u64>,
}

pub(super) struct Receipt {
    pub connection: u64,
    pub subject: String,
}

pub(super) enum Command {
    /// Tried until it succeeds. There is one at a time for each node.
    Publish(Sym, Vec<u8>),
    Acknowledge(Vec<Receipt>),
    /// The sender is dropped when all earlier commands are on their way.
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
    pub fn new(news: Sender<News>, deliveries: Sender<Delivery>, bell: Bell) -> Reporter {
        Reporter {
            news,
            deliveries,
            bell,
        }
    }

    pub fn tell(&self, news: News) {
        let _ = self.news.send(news);
        self.bell.ring();
    }

    pub fn deliver(&self, delivery: Delivery) {
        let _ = self.deliveries.send(delivery);
        self.bell.ring();
    }
}
