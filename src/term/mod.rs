//! Terms, names, unification, ordering and printing.

mod span;

pub(crate) use span::{Source, Span};
