//! The border between an agent and the world.

use serde::{Deserialize, Serialize};

use super::intention::Id;
use super::{Limits, Sources, State};
use crate::syntax::Diagnostic;
use crate::term::{Prefix, Span, Sym, Term};

/// Time since the start of the run.
pub(crate) type Micros = u64;

/// The calendar time at which the run started.
#[derive(Clone, Copy)]
pub(crate) struct Epoch {
    pub unix_millis: i64,
    pub utc_offset_seconds: i32,
}

/// What an agent may read of the world. But for a real clock, it does not change while agents run.
pub(crate) trait Host {
    fn now(&self) -> Micros;
    fn epoch(&self) -> Epoch;
    /// When the run began. With a state directory, that is when its first run did.
    fn began(&self) -> Micros {
        0
    }
    /// Tells apart the runs of a node whose peers may outlive it, so that fresh keys never repeat.
    fn incarnation(&self) -> u64 {
        0
    }
    /// How long an enactment may go without a message before it is forgotten.
    fn retire_after(&self) -> Option<Micros> {
        None
    }
    fn limits(&self) -> &Limits;
    fn sources(&self) -> &dyn Sources;
    fn exists(&self, agent: &Sym) -> bool;
    /// Whether its mailbox is at the limit.
    fn is_flooded(&self, agent: &Sym) -> bool;
    /// A quick look, which may say no in error, at whether it exists and is not flooded.
    fn takes_mail(&self, _agent: &Sym) -> bool {
        false
    }
    /// In order of creation.
    fn agents(&self) -> Vec<Sym>;
    /// Whether anyone has used the directory, which then counts as the agent `df`.
    fn has_directory(&self) -> bool;
    /// The agents registered for a service, in order of name.
    fn providers(&self, service: &Term) -> Vec<Sym>;
    /// Calls one of the user's own internal actions: its answers are instances of `call`.
    /// For a function there is one answer, its value. `None` if nobody supplies it.
    fn call(
        &self,
        agent: &Sym,
        call: &Term,
        is_function: bool,
    ) -> Option<Result<Vec<Term>, String>>;
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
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
    /// Of a protocol message, whose performative is the name of the protocol.
    pub instance: Option<std::sync::Arc<crate::protocol::adapter::Message>>,
}

/// Learns which code an agent is running, to time it.
pub(crate) trait Meter: Send {
    /// From now on this plan or rule is running; `step` is the body from the current step on.
    /// `is_new` is false on coming back to it.
    fn enter(&self, site: Site, code: &Term, step: &Term, is_new: bool);
    /// The agent's turn is over.
    fn pause(&self);
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Site {
    Step,
    Context,
    Rule,
}

/// What reaches an agent other than mail.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) enum Input {
    /// All that the agent now perceives.
    Percepts(Vec<Term>),
    /// The end of a [`Request`]: its value, or why it failed.
    Done {
        ticket: u64,
        result: Result<Term, String>,
    },
    /// An event that no intention waits behind.
    Event(Prefix, Term),
}

pub(crate) enum Effect {
    /// Only for an observer.
    Transition(Box<Transition>),
    Print(String),
    Send(Message),
    /// Something went wrong, and the agent went on.
    Warning(Box<Diagnostic>),
    Failure(Box<Failure>),
    /// An intention waits for [`Input::Done`] with this ticket.
    Request {
        ticket: u64,
        request: Box<Request>,
    },
    Stop {
        after: Micros,
        status: u8,
    },
}

/// A goal that failed with no plan to handle it.
#[derive(Clone, Debug)]
pub(crate) struct Failure {
    /// The goal stack, innermost first, without annotations.
    pub goals: Vec<Term>,
    pub report: Diagnostic,
}

pub(crate) enum Request {
    /// An action on the environment.
    Act(Term),
    Create {
        name: Sym,
        source: Option<String>,
    },
    /// A copy of the state under its new name. The intention that asked is not copied.
    Clone {
        state: Box<State>,
        caller: Option<Id>,
    },
    Kill {
        name: Sym,
        grace: Micros,
    },
    /// To the node of this name.
    Move(Sym),
    Register(Term),
    Deregister(Term),
    Subscribe(Term),
    Save {
        path: String,
        text: String,
    },
}

/// What an agent did, recorded only for an observer.
#[derive(Clone, Debug)]
pub(crate) enum Transition {
    /// An event was taken from the queue.
    Event(Prefix, Term),
    PlanChosen {
        plan: Term,
    },
    /// The literal carries the annotations that came or went. `place` is the step that did it.
    Belief {
        added: bool,
        literal: Term,
        place: Option<Span>,
    },
    Received(Message),
    /// A protocol message, with `out` in its open slots, became or stopped being enabled.
    Enabled {
        added: bool,
        message: Term,
    },
    /// A plan started, with `depth` others below it in the intention of this number.
    Pushed {
        intention: u64,
        depth: usize,
        trigger: Term,
        place: Option<Span>,
    },
    /// Only `depth` plans are left.
    Popped {
        intention: u64,
        depth: usize,
    },
}
