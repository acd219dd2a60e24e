//! Sends KQML messages.

use super::collections::Collections;
use super::effect::Effects;
use super::mailbox::{Mailbox, Message};
use super::runtime::Runtime;
use super::state::State;
use crate::term::{Sym, Term};

pub(super) struct Outbox<'a, 'p> {
    sender: &'p Sym,
    mailbox: &'a mut Mailbox,
    collections: &'a Collections,
    effects: &'a mut Effects<'p>,
}

impl<'a, 'p> Outbox<'a, 'p> {
    #[inline]
    pub fn new(state: &'a mut State, runtime: &Runtime<'p>, effects: &'a mut Effects<'p>) -> Self {
        Outbox {
            sender: runtime.name,
            mailbox: &mut state.mailbox,
            collections: &state.collections,
            effects,
        }
    }

    #[inline]
    pub fn next_id(&mut self, is_awaited: bool) -> u64 {
        self.mailbox.next_message_id(is_awaited)
    }

    /// The content must be free-standing.
    #[inline(always)]
    pub fn send(&mut self, to: Sym, performative: Sym, content: Term, id: u64, reply_to: u64) {
        let content = match self.collections.is_empty() {
            true => content,
            false => self.collections.inline(content),
        };
        let from = self.sender.clone();
        self.effects.send(Message {
            from,
            to,
            performative,
            content,
            id,
            reply_to,
            waited_since: None,
            instance: None,
        });
    }

    pub fn reply(&mut self, to: &Sym, performative: &Sym, content: Term, reply_to: u64) {
        let id = self.next_id(false);
        self.send(to.clone(), performative.clone(), content, id, reply_to);
    }
}
