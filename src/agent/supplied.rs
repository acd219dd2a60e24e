//! A call of one of the user's own actions: what the action may do to its agent, and what it answers.

use std::sync::Arc;

use crate::term::{Collection, Prefix, Sym, Term};

/// The agent that calls.
pub(crate) trait Caller {
    fn name(&self) -> &Sym;
    /// Its facts with their annotations, and its rules: all, or at least those that fit this literal.
    fn clauses(&mut self, like: Option<&Term>) -> Vec<Term>;
    fn undergo(&mut self, deed: Deed);
    /// What a set, a queue or a map holds, if this is the handle of one. A map has its keys and values in turn.
    fn collection(&self, handle: &Term) -> Option<(Collection, Vec<Term>)>;
    /// Makes these the contents of the collection with this handle, or else of a new one. Gives the handle.
    fn fill(&mut self, handle: &Term, kind: Collection, items: Vec<Term>) -> Term;
}

/// What the user's code does to an agent, or in its name. Terms are free-standing.
pub(crate) enum Deed {
    /// Neither this nor `Forget` raises an event.
    Believe(Term),
    Forget(Term),
    Event(Prefix, Term),
    /// See [`Effect::PrintAs`](super::effect::Effect::PrintAs).
    Print(Sym, String),
    Record(Term),
    Stop(u8),
}

pub(crate) struct Supplied {
    /// Instances of the call. A function has its value, or none if the call is only a term.
    pub solutions: Vec<Term>,
    pub rest: Rest,
}

pub(crate) enum Rest {
    Nothing,
    /// There may be no end to the solutions, so further ones are fetched as they are needed.
    More(Arc<dyn MoreSolutions>),
    /// It has not begun. It suspends its intention, and so is to be made as an action on the environment.
    AsAction,
}

pub(crate) trait MoreSolutions: Send + Sync {
    /// At least one solution, unless none is left.
    fn fetch(&self, caller: &mut dyn Caller) -> Result<Vec<Term>, String>;
}

impl From<Vec<Term>> for Supplied {
    fn from(solutions: Vec<Term>) -> Supplied {
        Supplied {
            solutions,
            rest: Rest::Nothing,
        }
    }
}
