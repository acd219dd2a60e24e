//! What is left of the search of a `for`, as formulas. It does not depend on how they are compiled.

use minicbor::{Decode, Encode};

use super::terms::Terms;
use crate::term::Term;

#[derive(Clone, Debug, Default, PartialEq, Hash, Encode, Decode)]
#[cbor(context_bound = "AsMut<Terms>")]
pub(crate) struct Search {
    /// Those of the loop come first. With each value goes the index of the first choice that has it.
    #[n(0)]
    pub variables: Vec<Option<(u32, Term)>>,
    /// Each is a formula, and the index of an earlier one that must hold after it.
    #[n(1)]
    pub goals: Vec<(Term, Option<u32>)>,
    /// The last is tried first.
    #[n(2)]
    pub choices: Vec<Choice>,
}

#[derive(Clone, Debug, PartialEq, Hash, Encode, Decode)]
#[cbor(context_bound = "AsMut<Terms>")]
pub(crate) struct Choice {
    #[n(0)]
    pub untried: Untried,
    /// The index of the goal that must hold next.
    #[n(1)]
    pub then: Option<u32>,
}

#[derive(Clone, Debug, PartialEq, Hash, Encode, Decode)]
#[cbor(context_bound = "AsMut<Terms>")]
pub(crate) enum Untried {
    /// Only the goals.
    #[n(0)]
    Goals,
    /// The clauses of the literal's predicate, but for the first few.
    #[n(1)]
    Clauses {
        #[n(0)]
        literal: Term,
        #[n(1)]
        skipped: u32,
        /// The fact that was next when the last was taken. It has variables of its own.
        #[n(2)]
        held: Option<Term>,
        /// The agent no longer believes that fact, so it comes before the clauses and is not one of them.
        #[n(3)]
        is_removed: bool,
    },
    /// Terms to unify with the pattern.
    #[n(2)]
    Values {
        #[n(0)]
        pattern: Term,
        #[n(1)]
        values: Vec<Term>,
        /// Each has variables of its own.
        #[n(2)]
        are_free_standing: bool,
    },
}
