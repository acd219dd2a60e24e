//! Answers that the agent works out one at a time, as a query asks for them.

use super::enactment;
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
}

impl Cursor {
    /// A formula that has the answers which are left. A search that is kept has none left in a protocol's cursor.
    pub fn to_formula(&self, pattern: &Term) -> Term {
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
