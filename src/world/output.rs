//! What a round leaves for whoever drives the world.

use crate::agent::{Failure, Message, Micros, Notice, Part, Transition};
use crate::syntax::Diagnostic;
use crate::term::{Sym, Term};

#[derive(Clone)]
pub(crate) enum Output {
    Print(Sym, String),
    Record(Record),
    Warning(Box<Diagnostic>),
    Failure(Sym, Box<Failure>),
    /// An action on the environment. Its intention waits for an answer with this ticket.
    Act {
        agent: Sym,
        ticket: u64,
        action: Term,
    },
    /// A call of a background action. Its intention waits for an answer with this ticket.
    Call {
        agent: Sym,
        ticket: u64,
        call: Term,
    },
    /// The intention that waited for this call is gone.
    Cancel {
        agent: Sym,
        ticket: u64,
    },
    /// The time of an [`Input::Postpone`](crate::agent::Input::Postpone) is up.
    Resume {
        agent: Sym,
        ticket: u64,
        sequel: Term,
    },
    /// A file to write. Its intention waits for an answer with this ticket.
    Save {
        agent: Sym,
        ticket: u64,
        path: String,
        text: String,
    },
    /// A message that the world has not delivered: it holds all mail, or the receiver is not here.
    Mail(Message),
    Notice(Sym, Box<Notice>),
    Born(Sym),
    Gone(Sym),
    /// An agent here has taken up or left a role.
    Plays {
        agent: Sym,
        part: Part,
        is_playing: bool,
    },
    /// Only while the world is observed.
    Transition(Sym, Box<Transition>),
}

/// What `.record` has noted.
#[derive(Clone)]
pub(crate) struct Record {
    /// Since the run began.
    pub time: Micros,
    pub agent: Sym,
    pub result: Term,
}

/// An agent that has asked to move to a node. Its intention waits for an answer with this ticket.
#[derive(Clone)]
pub(crate) struct Departure {
    pub agent: Sym,
    pub ticket: u64,
    pub node: Sym,
}

/// A printed line as it is shown. What Java writes to `System.out` has no speaker.
pub(crate) fn spoken<'a>(speaker: &'a Sym, line: &'a str) -> impl std::fmt::Display + 'a {
    std::fmt::from_fn(move |out| match speaker.as_str() {
        "" => out.write_str(line),
        _ => write!(out, "[{speaker}] {line}"),
    })
}
