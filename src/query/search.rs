//! A search that gives one solution at a time, and is kept in between: that of a `for`.

use smallvec::SmallVec;

use super::error::{Fallible, check_faults};
use super::host::SolverHost;
use super::outcome::Source;
use super::solver::{OnError, Progress, Query, Solver};
use super::stacks::Alternative;
use crate::term::{Bindings, Renaming, Term};

/// Values for some slots.
pub(crate) type Solution = SmallVec<[(u32, Term); 2]>;

#[derive(Clone)]
pub(crate) struct Search<C> {
    pub(super) solver: Solver<C>,
    /// Its own. They began as a copy of the caller's.
    pub(super) bindings: Bindings,
}

impl<C> Search<C> {
    pub fn new(query: Query, callers: &Bindings) -> Search<C> {
        let mut solver = Solver::lasting();
        solver.start(query, OnError::Warn, callers);
        Search {
            solver,
            bindings: Bindings::over(callers.slots.clone()),
        }
    }

    /// Binds the caller's unbound slots as the next solution does. Those slots must be as they were at the start.
    pub fn bind_next<'p>(
        &mut self,
        host: &mut impl SolverHost<'p, Cursor = C>,
        callers: &mut Bindings,
        unbound: &[u32],
    ) -> Fallible<bool> {
        let own = &mut self.bindings;
        (own.max_depth, own.max_size) = (callers.max_depth, callers.max_size);
        // Each solution may take as many steps as a query.
        self.solver.steps = 0;
        if self.solver.resume(host, own, u64::MAX)? != Progress::Solution {
            return Ok(false);
        }
        let mut renaming = Renaming::keeping(callers.slots.len());
        for &slot in unbound {
            match own.slots.get(slot) {
                Some(value) if value.is_ground() => callers.bind(slot, value.clone()),
                Some(value) => callers.restore(&[(slot, own.export_with(value, 0, &mut renaming))]),
                None => {}
            }
        }
        check_faults(own, host.limits()).map(|()| true)
    }

    /// How many steps the last solution took.
    pub fn steps(&self) -> u32 {
        self.solver.steps
    }

    /// Whether there can be no further solution.
    pub fn is_exhausted(&self) -> bool {
        self.solver.stacks.choices.is_empty()
    }

    /// Whether it is part of the way through the clauses of some predicate.
    pub fn is_scanning(&self) -> bool {
        let mut choices = self.solver.stacks.choices.iter();
        choices.any(|it| {
            matches!(
                it.alternative,
                Alternative::Clauses(_) | Alternative::Held(_)
            )
        })
    }

    /// Works out now all the answers that are left in the cursors that are picked.
    pub fn drain_cursors<'p>(
        &mut self,
        host: &mut impl SolverHost<'p, Cursor = C>,
        is_picked: impl Fn(&C) -> bool,
    ) {
        for choice in &mut self.solver.stacks.choices {
            if let Alternative::Answers(answers) = &mut choice.alternative
                && let Source::Cursor(cursor) = &mut answers.source
                && is_picked(cursor)
            {
                let left: Vec<Term> = std::iter::from_fn(|| host.advance(cursor)).collect();
                answers.source = Source::Values(Box::new(left.into_iter()));
            }
        }
    }
}
