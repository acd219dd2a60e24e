//! What an action, or a source of beliefs other than clauses, gives the solver.

use crate::term::Term;

/// `C` is the host's own kind of cursor, for answers that it must work out one by one.
pub(crate) enum Outcome<C> {
    No,
    Yes,
    Answers(Box<Answers<C>>),
}

/// Terms to unify with a pattern, one after another.
#[derive(Clone)]
pub(crate) struct Answers<C> {
    pub(super) pattern: Term,
    pub(super) source: Source<C>,
    /// The terms have variables of their own.
    pub(super) free_standing: bool,
}

pub(super) enum Source<C> {
    Values(Box<dyn Values>),
    Cursor(C),
}

/// An iterator that can be copied with the search that holds it.
pub(crate) trait Values: Iterator<Item = Term> + Send + 'static {
    fn copy(&self) -> Box<dyn Values>;
}

impl<I: Iterator<Item = Term> + Clone + Send + 'static> Values for I {
    fn copy(&self) -> Box<dyn Values> {
        Box::new(self.clone())
    }
}

impl<C: Clone> Clone for Source<C> {
    fn clone(&self) -> Self {
        match self {
            Source::Values(values) => Source::Values((**values).copy()),
            Source::Cursor(cursor) => Source::Cursor(cursor.clone()),
        }
    }
}

impl<C> From<bool> for Outcome<C> {
    fn from(succeeded: bool) -> Self {
        if succeeded { Outcome::Yes } else { Outcome::No }
    }
}

impl<C> Outcome<C> {
    /// One solution for each value that unifies with the pattern.
    pub fn each(pattern: Term, values: impl IntoIterator<Item = Term, IntoIter: Values>) -> Self {
        Outcome::answers(pattern, Source::Values(Box::new(values.into_iter())), false)
    }

    /// The same, for free-standing values.
    pub fn fresh(pattern: Term, values: impl IntoIterator<Item = Term, IntoIter: Values>) -> Self {
        Outcome::answers(pattern, Source::Values(Box::new(values.into_iter())), true)
    }

    /// The same, for the values that the host gives as it advances the cursor.
    pub fn from_cursor(pattern: Term, cursor: C, free_standing: bool) -> Self {
        Outcome::answers(pattern, Source::Cursor(cursor), free_standing)
    }

    fn answers(pattern: Term, source: Source<C>, free_standing: bool) -> Self {
        Outcome::Answers(Box::new(Answers {
            pattern,
            source,
            free_standing,
        }))
    }
}
