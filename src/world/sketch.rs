//! The first messages of a run, for the picture that a notebook shows of it. Unlike a trace, it costs next to nothing.

use crate::agent::Message;

#[derive(Clone)]
pub(crate) struct Sketch {
    messages: Vec<Message>,
    most: usize,
    sent: u64,
}

impl Sketch {
    pub fn of_first(most: usize) -> Sketch {
        Sketch {
            messages: Vec::new(),
            most,
            sent: 0,
        }
    }

    #[cold]
    pub(super) fn note(&mut self, message: &Message) {
        self.sent += 1;
        if self.messages.len() < self.most {
            self.messages.push(message.clone());
        }
    }

    /// With those that are not kept.
    pub fn sent(&self) -> u64 {
        self.sent
    }

    pub fn messages(&self) -> &[Message] {
        &self.messages
    }
}
