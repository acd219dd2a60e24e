//! Sends a message on: to a mailbox here, or to the driver.

use super::output::Output;
use super::world::World;
use crate::agent::{Effect, Message};

impl World {
    #[inline(always)]
    pub(super) fn post(&mut self, message: Message) {
        #[cfg(feature = "python")]
        if let Some(sketch) = &mut self.sketch {
            sketch.note(&message);
        }
        let undelivered = match self.holds_mail() {
            true => Some(message),
            false => self.deliver(message),
        };
        if let Some(message) = undelivered {
            self.push_output(Output::Mail(message));
        }
    }

    /// For a message that the world sends in an agent's name.
    pub(super) fn post_traced(&mut self, message: Message) {
        self.trace(&message.from, &Effect::Send(message.clone()));
        self.post(message);
    }
}
