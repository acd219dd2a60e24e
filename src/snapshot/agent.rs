//! One agent.

use std::collections::BTreeSet;

use minicbor::{Decode, Encode};

use super::enactment::{Enabled, Enactment, Instance, LocalState};
use super::intention::{Goal, Intention, Status, Timer};
use super::program::Code;
use super::terms::Terms;
use crate::term::{Prefix, Sym, Term};

#[derive(Clone, Debug, PartialEq, Encode, Decode)]
#[cbor(context_bound = "AsMut<Terms>")]
pub(crate) struct Agent {
    #[n(0)]
    pub name: Sym,
    #[n(1)]
    pub circumstance: Circumstance,
    /// By rising number.
    #[n(2)]
    pub intentions: Vec<Intention>,
    /// Those of one predicate are in the order in which they answer.
    #[n(3)]
    pub beliefs: Vec<Clause>,
    #[n(4)]
    pub local_states: Vec<LocalState>,
    /// The enabled messages whose `+enabled` event no plan has taken.
    #[n(5)]
    pub pending: Vec<Enabled>,
    /// The enabled messages whose `+enabled` plan has failed.
    #[n(6)]
    pub failed: Vec<Enabled>,
    /// The events of `.at`, earliest first.
    #[n(7)]
    pub scheduled: Vec<(Timer, Goal)>,
    #[n(8)]
    pub percepts: Vec<Term>,
    /// `None` while the plans are those of the program.
    #[n(9)]
    pub library: Option<Library>,
    /// By the number in their handles, rising.
    #[n(10)]
    pub collections: Vec<(u64, Collection)>,
}

impl Agent {
    /// When one event started two atomic plans, 0.1 left the first intention in no queue. That must not cost the state.
    pub(super) fn queue_ready_intentions(&mut self) {
        let Circumstance { ready, atomic, .. } = &mut self.circumstance;
        let queued: BTreeSet<u64> = ready.iter().copied().chain(*atomic).collect();
        for intention in &self.intentions {
            let can_step = intention.status == Status::Ready && !intention.is_suspended;
            if can_step && !queued.contains(&intention.number) {
                ready.push(intention.number);
            }
        }
    }
}

/// An agent's queues, counters and settings. Intentions go by their numbers.
#[derive(Clone, Debug, Default, PartialEq, Encode, Decode)]
#[cbor(context_bound = "AsMut<Terms>")]
pub(crate) struct Circumstance {
    #[n(0)]
    pub counters: Counters,
    /// The state of its generator of random numbers.
    #[n(1)]
    pub random: u64,
    #[n(2)]
    pub mailbox: Vec<Message>,
    #[n(3)]
    pub inputs: Vec<Input>,
    #[n(4)]
    pub events: Vec<Event>,
    /// The intentions that are ready and not suspended, but for the atomic one.
    #[n(5)]
    pub ready: Vec<u64>,
    /// The intention inside an atomic plan.
    #[n(6)]
    pub atomic: Option<u64>,
    /// The intentions with a goal condition or sub-plans on their stack, in the order in which they got one.
    #[n(7)]
    pub scoped: Vec<u64>,
    /// The goals that were suspended before a plan was chosen.
    #[n(8)]
    pub suspended: Vec<Goal>,
    /// The `+enabled` events that wait for their enactment's turn.
    #[n(9)]
    pub due: Vec<Enabled>,
    /// `+jag_sleeping` has been posted, and `+jag_awaking` not yet.
    #[n(10)]
    pub is_asleep: bool,
    /// Each is a namespace, a key and a value.
    #[n(11)]
    pub namespace_properties: Vec<(Sym, Term, Term)>,
    #[n(12)]
    pub verbosity: Option<u8>,
    /// Jason's `intBels=newFocus`.
    #[n(13)]
    pub new_focus: Option<bool>,
    /// With Jason's `events=requeue`, the events that wait for a plan to apply.
    #[n(14)]
    pub requeued: Option<Vec<Goal>>,
    /// Jason's `tro=false`.
    #[n(15)]
    pub keeps_recursion: Option<bool>,
}

/// The last number that each series has given out.
#[derive(Clone, Copy, Debug, Default, PartialEq, Encode, Decode)]
pub(crate) struct Counters {
    #[n(0)]
    pub intentions: u64,
    /// For messages and tickets.
    #[n(1)]
    pub messages: u64,
    #[n(2)]
    pub fresh_keys: u64,
    #[n(3)]
    pub violations: u64,
    /// The time up to which its commitments have been judged, in milliseconds since 1970.
    #[n(4)]
    pub judged_until: Option<u64>,
}

#[derive(Clone, Debug, PartialEq, Encode, Decode)]
#[cbor(context_bound = "AsMut<Terms>")]
pub(crate) enum Clause {
    /// The annotations are as those of a [`Goal`].
    #[n(0)]
    Fact {
        #[n(0)]
        literal: Term,
        #[n(1)]
        annotations: Term,
    },
    #[n(1)]
    Rule(#[n(0)] Code),
}

#[derive(Clone, Debug, PartialEq, Encode, Decode)]
#[cbor(context_bound = "AsMut<Terms>")]
pub(crate) struct Library {
    #[n(0)]
    pub plans: Vec<Code>,
    /// The functions that rules compute: each is a name, an arity and the name of the rule.
    #[n(1)]
    pub functions: Vec<(Sym, u32, Sym)>,
    /// The number in the last label that was made up for a plan.
    #[n(2)]
    pub labels_made: u32,
}

#[derive(Clone, Debug, PartialEq, Encode, Decode)]
#[cbor(context_bound = "AsMut<Terms>")]
pub(crate) enum Event {
    #[n(0)]
    Goal {
        #[n(0)]
        goal: Goal,
        #[n(1)]
        intention: Option<u64>,
    },
    /// The next `+enabled` event of this enactment.
    #[n(1)]
    Turn(#[n(0)] Enactment),
}

#[derive(Clone, Debug, PartialEq, Encode, Decode)]
#[cbor(context_bound = "AsMut<Terms>")]
pub(crate) struct Message {
    #[n(0)]
    pub from: Sym,
    #[n(1)]
    pub to: Sym,
    /// For a protocol message, the name of the protocol.
    #[n(2)]
    pub performative: Sym,
    #[n(3)]
    pub content: Term,
    /// Unique for its sender, and odd if an intention waits for the answer.
    #[n(4)]
    pub id: u64,
    /// The `id` that this answers, or 0.
    #[n(5)]
    pub reply_to: u64,
    #[n(6)]
    pub instance: Option<Instance>,
    /// When it came, in milliseconds since 1970, if it has waited for a process that was down.
    #[n(7)]
    pub waited_since: Option<u64>,
}

/// What has reached an agent other than mail.
#[derive(Clone, Debug, PartialEq, Encode, Decode)]
#[cbor(context_bound = "AsMut<Terms>")]
pub(crate) enum Input {
    /// All that it now perceives.
    #[n(0)]
    Percepts(#[n(0)] Vec<Term>),
    #[n(1)]
    Outcome {
        #[n(0)]
        ticket: u64,
        #[n(1)]
        result: Result<Term, String>,
    },
    #[n(2)]
    Event(#[n(0)] Prefix, #[n(1)] Term),
    #[n(3)]
    PerceptChange {
        #[n(0)]
        removed: Vec<Term>,
        #[n(1)]
        added: Vec<Term>,
    },
}

#[derive(Clone, Debug, PartialEq, Encode, Decode)]
#[cbor(context_bound = "AsMut<Terms>")]
pub(crate) enum Collection {
    #[n(0)]
    Set(#[n(0)] Vec<Term>),
    #[n(1)]
    Queue(#[n(0)] Queue),
    #[n(2)]
    Map(#[n(0)] Vec<(Term, Term)>),
}

#[derive(Clone, Debug, PartialEq, Encode, Decode)]
#[cbor(context_bound = "AsMut<Terms>")]
pub(crate) struct Queue {
    /// The next to leave comes first.
    #[n(0)]
    pub items: Vec<Term>,
    #[n(1)]
    pub by_priority: bool,
}
