//! What passes between a world and the user's environment.

use std::ops::RangeInclusive;
use std::time::Duration;

use super::bell::Bell;
use super::perception::Edit;
use crate::agent::{Deed, Micros};
use crate::syntax::Diagnostic;
use crate::term::{Sym, Term};
use crate::trace::Picture;

/// What an environment is told.
pub(crate) enum Stimulus {
    Start {
        agents: Vec<Sym>,
        seed: u64,
    },
    /// Actions are numbered in order, from 1.
    Act {
        id: u64,
        agent: Sym,
        action: Term,
    },
    /// A time that it asked for has come. With the token, if it gave one.
    Wake(Option<u64>),
    Born(Sym),
    Gone(Sym),
    /// Answers [`Change::AskClauses`]. `None` if there is no such agent.
    Clauses(u64, Option<Vec<Term>>),
    /// The run is over, and only what it prints still counts.
    End,
}

/// What an environment does.
pub(crate) enum Change {
    /// For these agents, or else the percepts common to all.
    Percepts(Option<Vec<Sym>>, Edit),
    /// These actions have ended. It may give values to their variables, in the order in which they first appear.
    Done(RangeInclusive<u64>, Result<Vec<Term>, String>),
    /// A request with a token replaces the earlier one that has it.
    Wake(When, Option<u64>),
    CancelWake(u64),
    /// Under the name `environment`, unless another is given.
    Print(Option<Sym>, String),
    Record(Term),
    Draw(Picture),
    Report(Box<Diagnostic>),
    Stop(u8),
    Deed(Sym, Deed),
    /// The agent takes this step.
    Obey(Sym, Term),
    /// An agent of this name, from this file.
    Create(Sym, Option<String>),
    Kill(Sym),
    /// See [`Caller::clauses`](crate::agent::Caller::clauses).
    AskClauses(u64, Sym, Option<Term>),
}

pub(crate) enum When {
    After(Micros),
    /// Since the run began.
    At(Micros),
}

/// How the run stands.
#[derive(Clone, Copy)]
pub(crate) struct Moment {
    /// Since the run began.
    pub time: Micros,
    pub is_virtual: bool,
    pub is_traced: bool,
}

/// The user's environment, in this process or another: it is sent stimuli, and gives back changes.
pub(crate) trait Backend: Send {
    /// It may hold the stimulus back until the next `receive`.
    fn send(&mut self, stimulus: Stimulus);
    /// The changes so far, waiting at most this long for the first. After an error nothing more is asked.
    fn receive(
        &mut self,
        moment: Moment,
        wait: Duration,
        changes: &mut Vec<Change>,
    ) -> Result<(), Diagnostic>;
    /// Whether it is still dealing with a stimulus.
    fn is_working(&self) -> bool;
    /// Whether it may change with no stimulus.
    fn is_spontaneous(&self) -> bool;
    /// Whether it may yet finish an action with no further stimulus. The error says why it is waited for no longer.
    fn may_finish_later(&self) -> Result<bool, Diagnostic> {
        Ok(false)
    }
    /// How long it may take over [`Stimulus::End`].
    fn time_to_end(&self) -> Duration {
        Duration::ZERO
    }
    /// From now on it rings when it has changes.
    fn announce_by(&mut self, _bell: &Bell) {}
}
