//! Runs a search to its first solution, or to its end.

use super::determinate::{self, Ending};
use super::error::{Error, Fallible, check_faults};
use super::host::SolverHost;
use super::meta::compile_here;
use super::solver::{OnError, Progress, Query, Solver, warn_of};
use crate::compile::Held;
use crate::term::{Bindings, Mark, Term};

/// A budget that no search uses up: `query_steps` ends it first.
const UNLIMITED: u64 = u64::MAX;

impl<C> Solver<C> {
    /// Finds the first solution and keeps its bindings.
    #[inline(always)]
    pub fn first<'p>(
        &mut self,
        host: &mut impl SolverHost<'p, Cursor = C>,
        bindings: &mut Bindings,
        query: Query,
        on_error: OnError,
    ) -> Fallible<bool> {
        let mark = bindings.mark();
        match determinate::run(query, host, bindings) {
            Ending::Holds => Ok(true),
            Ending::Fails => {
                bindings.undo(mark);
                Ok(false)
            }
            Ending::Branches(start, error) => {
                let rest = (Query { start, ..query }, error);
                self.finish_first(host, bindings, mark, rest, on_error)
            }
        }
    }

    /// Searches for the rest of a query, unless its start has had an error.
    #[inline(never)]
    fn finish_first<'p>(
        &mut self,
        host: &mut impl SolverHost<'p, Cursor = C>,
        bindings: &mut Bindings,
        mark: Mark,
        (query, error): (Query, Option<Box<Error>>),
        on_error: OnError,
    ) -> Fallible<bool> {
        self.start(query, on_error, bindings);
        let found = match error {
            Some(error) => self.recover(error, host, bindings).map(|()| false),
            None => (self.resume(host, bindings, UNLIMITED)).map(|it| it == Progress::Solution),
        };
        self.stop();
        match self.settled.take().filter(|_| matches!(found, Ok(false))) {
            Some(settled) => bindings.undo(settled),
            None => keep_if_found(&found, mark, bindings),
        }
        match check_faults(bindings, host.limits()) {
            Ok(()) => found,
            Err(error) if error.is_limit() || on_error == OnError::Fail => found.and(Err(error)),
            Err(error) => {
                bindings.undo(mark);
                warn_of(&error, query.code, query.start, host);
                Ok(false)
            }
        }
    }

    /// Calls `visit` at every solution, until it returns false. No binding is kept.
    pub fn each<'p>(
        &mut self,
        host: &mut impl SolverHost<'p, Cursor = C>,
        bindings: &mut Bindings,
        query: Query,
        mut visit: impl FnMut(&Bindings) -> bool,
    ) -> Fallible<()> {
        let mark = bindings.mark();
        self.start(query, OnError::Warn, bindings);
        let searched = loop {
            match self.resume(host, bindings, UNLIMITED) {
                Ok(Progress::Solution) if visit(bindings) => {}
                last => break last,
            }
        };
        self.stop();
        bindings.undo(mark);
        searched.and_then(|_| check_faults(bindings, host.limits()))
    }

    /// Like `first`, for a condition whose variables are in the bindings.
    pub fn holds<'p>(
        &mut self,
        host: &mut impl SolverHost<'p, Cursor = C>,
        bindings: &mut Bindings,
        formula: &Term,
    ) -> Fallible<bool> {
        let mark = bindings.mark();
        let (code, base) = compile_here(formula, host.code(), bindings);
        let found = self.first(
            host,
            bindings,
            Query {
                code: &Held::Made(code),
                start: 0,
                base,
            },
            OnError::Warn,
        );
        keep_if_found(&found, mark, bindings);
        found
    }

    /// The template, free-standing, at each of the first `limit` solutions of a formula.
    pub fn find_all<'p>(
        &mut self,
        host: &mut impl SolverHost<'p, Cursor = C>,
        bindings: &mut Bindings,
        (template, formula): (&Term, &Term),
        limit: usize,
    ) -> Fallible<Vec<Term>> {
        let (mark, most, mut answers) = (bindings.mark(), host.limits().term_size, Vec::new());
        let (code, base) = compile_here(formula, host.code(), bindings);
        let searched = self.each(
            host,
            bindings,
            Query {
                code: &Held::Made(code),
                start: 0,
                base,
            },
            |bindings| {
                answers.push(bindings.export(template, 0));
                answers.len() < limit.min(most as usize + 1)
            },
        );
        bindings.undo(mark);
        if answers.len() > most as usize {
            return Err(Error::limit(
                "a query has too many answers",
                "term_size",
                most,
            ));
        }
        searched.map(|()| answers)
    }
}

#[inline]
fn keep_if_found(found: &Fallible<bool>, mark: Mark, bindings: &mut Bindings) {
    if matches!(found, Ok(true)) {
        bindings.compact(mark)
    } else {
        bindings.undo(mark)
    }
}
