//! Reads the arguments of internal actions, or says what is wrong with them.

use crate::query::{Error, Fallible};
use crate::term::{Span, Sym, Term};

pub(super) fn number(term: &Term) -> Fallible<f64> {
    term.as_number()
        .filter(|number| !number.is_nan())
        .ok_or_else(|| Error::expected("a number", term))
}

/// A position in a list or string, from 0.
pub(super) fn index(term: &Term) -> Fallible<usize> {
    term.as_number()
        .filter(|number| number.trunc() >= 0.0)
        .map(|number| number as usize)
        .ok_or_else(|| Error::expected("an index, from 0", term))
}

pub(super) fn string(term: &Term) -> Fallible<&str> {
    term.as_str()
        .ok_or_else(|| Error::expected("a string", term))
}

pub(super) fn name(term: &Term) -> Fallible<Sym> {
    term.to_name()
        .ok_or_else(|| Error::expected("an atom or a string", term))
}

/// A goal or belief, or a variable for any.
pub(super) fn pattern(term: &Term) -> Fallible<&Term> {
    if term.is_literal() || term.is_open() {
        Ok(term)
    } else {
        Err(Error::expected("a literal", term))
    }
}

/// Where a result of one type goes, and an argument of another type is a mistake rather than a mismatch.
pub(super) fn result<'t>(term: &'t Term, wanted: &str, fits: bool) -> Fallible<&'t Term> {
    match fits || term.is_open() {
        true => Ok(term),
        false => Err(Error::expected(&format!("{wanted} or a variable"), term)),
    }
}

/// A file's name as Jason gives it to programs.
pub(in crate::agent) fn source_url(span: Option<&Span>) -> Term {
    Term::string(span.map_or(String::new(), |span| format!("file:{}", span.source.name)))
}

/// For the wrong arguments that Jason finds only as the action runs.
pub(super) fn of_action(mut error: Box<Error>) -> Box<Error> {
    error.id = Some("internal_action");
    error
}
