//! Terms and code that a running program gives as strings.

use crate::limits::Limits;
use crate::query::{Error, Fallible};
use crate::syntax::asl::{self, Options};
use crate::term::Term;

fn options(limits: &Limits) -> Options {
    Options {
        max_nesting: limits.source_nesting,
        ..Options::default()
    }
}

/// The result is free-standing.
pub(super) fn term(text: &str, limits: &Limits) -> Fallible<Term> {
    let parsed = asl::parse_term(&asl::loose_text("text", text), &options(limits));
    parsed
        .map(|clause| clause.term)
        .map_err(|diagnostic| Error::unreadable(&diagnostic))
}

/// A plan or trigger may be given as a string. Any other term stays as it is.
pub(super) fn code_in(term: &Term, limits: &Limits) -> Fallible<Term> {
    let Some(text) = term.as_str() else {
        return Ok(term.clone());
    };
    let parsed = asl::parse_code(&asl::loose_text("text", text), &options(limits));
    parsed
        .map(|clause| clause.term)
        .map_err(|diagnostic| Error::unreadable(&diagnostic))
}

/// A string may stand where a goal or a belief is expected.
#[cold]
pub(super) fn literal_in(string: &Term, limits: &Limits) -> Fallible<Term> {
    let parsed = string.as_str().and_then(|text| term(text, limits).ok());
    parsed
        .filter(|literal| literal.is_literal() && literal.is_ground())
        .ok_or_else(|| Error::expected("a literal", string))
}
