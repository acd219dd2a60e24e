//! Something that can happen next: a message in transit, a timer, a deadline, or work that an agent has to do.

use super::zone::{Duration, Moment};
use crate::agent::Task;
use crate::scenario::network::{Arrival, Move};
use crate::scenario::timed::TimedMove;
use crate::term::Sym;
use crate::world::HeldTimer;

/// What is learnt about one item holds for all with its label, in any state.
pub(super) type Label = u64;

#[derive(Clone, PartialEq)]
pub(super) enum What {
    Mail(Arrival),
    Timer(HeldTimer),
    Task(Sym, Task),
    Round,
    Deadline,
}

#[derive(Clone)]
pub(super) struct Item {
    pub what: What,
    /// The stable hash of the name of the agent that it happens to, or else 0.
    pub agent: u64,
    pub label: Label,
    /// What a fingerprint needs beside the label, such as the id of a question.
    pub identity: u64,
    pub at: Moment,
    /// For mail that may be duplicated: the latest time for the copy.
    pub copy_by: Option<Moment>,
    pub may_be_lost: bool,
    /// Items of one queue happen in the order of their making: mail on a route, or an agent's timers of one length.
    pub queue: Option<u64>,
    /// An atomic plan holds it back.
    pub is_held: bool,
    /// The depth at which the search last branched on this item's part of the system.
    pub focus: u32,
    pub cause: Cause,
}

/// Names an item by what led to it, so that it has the same id in any order of independent moves.
#[derive(Clone, Copy)]
pub(super) struct Cause {
    pub id: u64,
    /// It comes at least this long after the item with this id. The id 0 stands for the origin of the zone.
    pub earliest: (u64, Duration),
    /// And at most this long after this one.
    pub latest: (u64, Duration),
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Fate {
    Happens,
    Lost,
    /// It is delivered, and a copy stays in transit.
    Doubled,
}

/// A move, by the index of its item.
#[derive(Clone, Copy)]
pub(super) struct Choice {
    pub item: u32,
    pub fate: Fate,
}

impl Item {
    pub fn as_move(&self, fate: Fate) -> TimedMove {
        match (&self.what, fate) {
            (What::Mail(at), Fate::Happens) => TimedMove::Mail(Move::Deliver(*at)),
            (What::Mail(at), Fate::Lost) => TimedMove::Mail(Move::Drop(*at)),
            (What::Mail(at), Fate::Doubled) => TimedMove::Mail(Move::Duplicate(*at)),
            (What::Timer(timer), _) => TimedMove::Expire(timer.clone()),
            (What::Task(agent, task), _) => TimedMove::Task(agent.clone(), *task),
            (What::Round, _) => TimedMove::Round,
            (What::Deadline, _) => TimedMove::Deadline,
        }
    }

    pub fn is_work(&self) -> bool {
        matches!(self.what, What::Task(..) | What::Round)
    }

    pub fn is_timer(&self) -> bool {
        matches!(self.what, What::Timer(_))
    }
}
