//! What has reached an agent and is still unread: messages, and inputs from its environment.

use std::collections::VecDeque;
use std::num::NonZeroU64;
use std::sync::Arc;

use smallvec::SmallVec;

use super::percepts::PerceptChange;
use crate::footprint::hash_of;
use crate::term::{Prefix, Sym, Term};

#[derive(Clone, Debug, PartialEq, Hash)]
pub(crate) struct Message {
    pub from: Sym,
    pub to: Sym,
    pub performative: Sym,
    /// Free-standing.
    pub content: Term,
    /// Unique for its sender, and odd when an intention waits for the answer.
    pub id: u64,
    /// The `id` that this answers, or 0.
    pub reply_to: u64,
    /// When it came, in milliseconds since 1970, if it has waited for a process that was down.
    pub waited_since: Option<NonZeroU64>,
    /// Of a protocol message, whose performative is the name of the protocol.
    pub instance: Option<Arc<crate::protocol::adapter::Message>>,
}

impl Message {
    /// Equal for messages that have the same effect. The number of one matters only to an ask that waits,
    /// and to plans that read it.
    pub fn identity(&self, number_is_read: bool) -> u64 {
        let numbers =
            [self.id, self.reply_to].map(|id| if id % 2 == 1 || number_is_read { id } else { 0 });
        let said = (&self.performative, &self.content, &self.instance);
        hash_of((&self.from, &self.to, said, numbers))
    }
}

/// What reaches an agent other than mail.
#[derive(Clone, Debug, Hash)]
pub(crate) enum Input {
    /// All that the agent now perceives.
    Percepts(Vec<Term>),
    /// Many agents may share it.
    PerceptChange(Arc<PerceptChange>),
    /// The end of a request to the world: its value, or why it failed.
    Done {
        ticket: u64,
        result: Result<Term, String>,
    },
    /// A test's stand-in wants the sequel back after this many milliseconds, and will answer then.
    /// With the agent's own timer, the delay is searched and cancelled like any other.
    Postpone {
        ticket: u64,
        millis: u64,
        sequel: Term,
    },
    /// An event that no intention waits behind.
    Event(Prefix, Term),
}

/// A step of a simulation brings three: the common percepts, the agent's own, and the end of its action.
type Inputs = SmallVec<[Input; 3]>;

#[derive(Clone, Default)]
pub(crate) struct Mailbox {
    messages: VecDeque<Message>,
    /// Most agents have none, and there may be a million agents.
    inputs: Option<Box<Inputs>>,
    /// The last number given to a message, a ticket or a made-up name.
    counter: u64,
}

impl Mailbox {
    #[inline]
    pub fn deliver(&mut self, message: Message) {
        self.messages.push_back(message);
    }

    pub fn notify(&mut self, input: Input) {
        self.inputs.get_or_insert_default().push(input);
    }

    /// Oldest first.
    #[inline]
    pub fn messages(&self) -> &VecDeque<Message> {
        &self.messages
    }

    pub fn inputs(&self) -> impl Iterator<Item = &Input> {
        self.inputs.iter().flat_map(|inputs| inputs.iter())
    }

    #[inline]
    pub fn has_inputs(&self) -> bool {
        self.inputs
            .as_ref()
            .is_some_and(|inputs| !inputs.is_empty())
    }

    #[inline]
    pub fn is_empty(&self) -> bool {
        self.messages.is_empty() && !self.has_inputs()
    }

    #[inline]
    pub fn take_message(&mut self) -> Option<Message> {
        self.messages.pop_front()
    }

    /// Oldest first.
    #[inline]
    pub fn take_inputs(&mut self) -> Inputs {
        self.inputs
            .as_deref_mut()
            .map(std::mem::take)
            .unwrap_or_default()
    }

    pub fn date_messages(&mut self, millis: u64) {
        for message in &mut self.messages {
            message.waited_since = message.waited_since.or(NonZeroU64::new(millis));
        }
    }

    pub fn drop_messages(&mut self) {
        self.messages.clear();
    }

    #[inline]
    pub fn next_number(&mut self) -> u64 {
        self.counter += 1;
        self.counter
    }

    /// Odd if an intention will wait for the answer.
    #[inline]
    pub fn next_message_id(&mut self, is_awaited: bool) -> u64 {
        self.next_number() * 2 + u64::from(is_awaited)
    }

    pub fn counter(&self) -> u64 {
        self.counter
    }

    pub fn skip_numbers(&mut self, count: u64) {
        self.counter += count;
    }

    pub fn shed_spare_room(&mut self) {
        if self.messages.is_empty() {
            self.messages = VecDeque::new();
        }
        self.inputs.take_if(|inputs| inputs.is_empty());
    }
}

/// The number in an identifier such as `mid7`.
pub(super) fn message_number(id: &Term) -> Option<u64> {
    id.to_name()?.as_str().strip_prefix("mid")?.parse().ok()
}
