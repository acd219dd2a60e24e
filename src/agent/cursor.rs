//! Answers that the agent works out one at a time, as a query asks for them.

use std::sync::Arc;

use super::enactment;
use super::supplied::MoreSolutions;
use crate::term::{Sym, Term};

pub(super) type Outcome = crate::query::Outcome<Cursor>;

#[derive(Clone)]
pub(super) enum Cursor {
    /// Items picked at random, or else fractions.
    Random {
        items: Option<Vec<Term>>,
        left: u64,
    },
    Protocol(enactment::Cursor),
    Verdicts(Box<enactment::VerdictCursor>),
    Supplied(Box<Supply>),
}

/// The solutions of one of the user's own actions.
#[derive(Clone)]
pub(super) struct Supply {
    pub fetched: std::vec::IntoIter<Term>,
    pub more: Arc<dyn MoreSolutions>,
}

impl Cursor {
    /// A formula that has the answers which are left. A search that is kept has none left in a protocol's cursor.
    pub fn to_formula(&self, pattern: &Term) -> Term {
        // The process that held the rest does not outlast the run, so the action is called anew.
        if let Cursor::Supplied(_) = self {
            return pattern.clone();
        }
        let Cursor::Random {
            items,
            left: left @ 1..,
        } = self
        else {
            return Term::boolean(false);
        };
        // A count that a number cannot hold is never used up, and 0 stands for that.
        let times = if *left < 1 << 53 { *left as f64 } else { 0.0 };
        let items = items.iter().map(|items| Term::list(items.iter().cloned()));
        Term::structure(
            &Sym::new(".random"),
            items.chain([pattern.clone(), Term::num(times)]),
        )
    }
}
