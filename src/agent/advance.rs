//! Works out the next answer of a cursor. An agent's state holds cursors, so they cannot know it themselves.

use super::cursor::Cursor;
use super::runtime::Runtime;
use super::state::State;
use crate::term::Term;

impl Cursor {
    pub fn advance(&mut self, state: &mut State, runtime: &Runtime) -> Option<Term> {
        match self {
            Cursor::Random { items, left } => {
                *left = left.checked_sub(1)?;
                match items {
                    Some(items) => items.get(state.random.below(items.len())).cloned(),
                    None => Some(Term::num(state.random.fraction())),
                }
            }
            Cursor::Protocol(cursor) => cursor.next(
                runtime.program.roles()?,
                state.enactments.as_ref()?,
                runtime.host.membership(),
            ),
            Cursor::Supplied(supply) => supply.fetched.next(),
            Cursor::Verdicts(cursor) => {
                cursor.next(runtime.program.roles()?, state.enactments.as_ref()?)
            }
        }
    }
}
