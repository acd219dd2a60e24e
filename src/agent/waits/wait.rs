//! What an intention can wait for, and what a timer can do.

use crate::agent::host::Micros;
use crate::agent::intention::Id;
use crate::agent::trigger::Trigger;
use crate::term::{Sym, Term};

/// Terms in here have their variables in the slots of the intention's top frame.
#[derive(Clone)]
pub(crate) struct Wait {
    pub until: Until,
    pub since: Micros,
    /// In milliseconds.
    pub timeout: Option<f64>,
    /// Gets the time waited; with it, a timeout is no failure.
    pub elapsed: Option<Term>,
}

#[derive(Clone)]
pub(crate) enum Until {
    /// Only the timeout ends it.
    Time,
    Event(Term),
    Condition(Term),
    Answer(Ask),
    /// The world has been asked for something. `is_action` if that is an action on the environment.
    Request {
        ticket: u64,
        result: Option<Term>,
        is_action: bool,
        /// Of a request that has been postponed until the timeout.
        sequel: Option<Term>,
    },
    Branches {
        running: Vec<Id>,
        needs_all: bool,
    },
    /// The body has ended; the goal ends when its `<:` condition holds.
    GoalCondition,
}

#[derive(Clone, Hash)]
pub(crate) struct Ask {
    pub message: u64,
    /// Those who have not answered yet.
    pub from: Vec<Sym>,
    /// The answers so far, if a list of agents was asked.
    pub gathered: Option<Vec<Term>>,
    pub pattern: Term,
    pub is_ask_how: bool,
}

#[derive(Clone)]
pub(crate) enum Timer {
    Timeout(Id),
    /// Set by `.at`.
    Post(Trigger),
    /// The next deadline of any commitment, in milliseconds since 1970.
    Commitments(u64),
    /// The `hard_deadline` of the goal at this depth.
    Deadline {
        intention: Id,
        depth: usize,
    },
}

impl Wait {
    pub fn new(until: Until, since: Micros) -> Wait {
        Wait {
            until,
            since,
            timeout: None,
            elapsed: None,
        }
    }

    /// Whether its goals raise `^!goal[state(waiting)]`, as they do in Jason.
    pub fn is_announced(&self) -> bool {
        !matches!(
            self.until,
            Until::Request {
                is_action: false,
                ..
            } | Until::Branches { .. }
        )
    }
}

impl Until {
    /// The ticket and the call, if it is for a background action.
    pub fn call(&self) -> Option<(u64, &Term)> {
        match self {
            Until::Request {
                ticket,
                result: Some(call),
                ..
            } if call.is_internal_action() => Some((*ticket, call)),
            _ => None,
        }
    }
}
