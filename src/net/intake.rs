//! Delivers mail from other processes, as long as the mailboxes have room for it.

use crate::agent::Message;
use crate::term::Sym;
use crate::world::World;

/// Mail from outside waits outside while a mailbox is longer than this.
const CROWDED: usize = 10_000;

#[derive(Default)]
pub(crate) struct Intake {
    /// The agents whose mailboxes were too long at the last look.
    crowded: Vec<Sym>,
    received: u64,
}

impl Intake {
    /// How many messages have come in.
    pub fn received(&self) -> u64 {
        self.received
    }

    pub(super) fn has_room(&mut self, world: &World) -> bool {
        self.crowded.retain(|name| {
            // A paused agent waits for another node to take its mail, and that one may wait for this.
            let most = if world.is_paused(name) {
                world.limits().mailbox_length as usize
            } else {
                CROWDED
            };
            world
                .agent(name)
                .is_some_and(|agent| agent.mailbox().messages().len() >= most)
        });
        self.crowded.is_empty()
    }

    /// Gives the message back if its receiver is not here.
    pub(super) fn deliver(&mut self, message: Message, world: &mut World) -> Option<Message> {
        let Some(agent) = world.agent(&message.to) else {
            return Some(message);
        };
        if agent.mailbox().messages().len() >= CROWDED && !self.crowded.contains(&message.to) {
            self.crowded.push(message.to.clone());
        }
        self.received += 1;
        world.deliver(message)
    }
}
