//! Answers that the agent works out one at a time, as a query asks for them.

use super::enactment;
use super::program::Program;
use super::state::State;
use crate::term::Term;

pub(super) type Outcome = crate::query::Outcome<Cursor>;

#[derive(Clone)]
pub(super) enum Cursor {
    /// Items picked at random, or else fractions.
    Random {
        items: Option<Vec<Term>>,
        left: u64,
    },
    Protocol(enactment::Cursor),
}

impl Cursor {
    pub fn advance(&mut self, state: &mut State, program: &Program) -> Option<Term> {
        match self {
            Cursor::Random { items, left } => {
                *left = left.checked_sub(1)?;
                match items {
                    Some(items) => items.get(state.random.below(items.len())).cloned(),
                    None => Some(Term::num(state.random.fraction())),
                }
            }
            Cursor::Protocol(cursor) => cursor.next(program.roles()?, state.enactments.as_ref()?),
        }
    }
}
