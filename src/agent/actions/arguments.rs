//! Reads the arguments of internal actions, or says what is wrong with them.

use crate::agent::cycle::Run;
use crate::agent::error::{Error, Fallible};
use crate::term::{Sym, Term};

pub(super) fn number(term: &Term) -> Fallible<f64> {
    term.as_number()
        .filter(|number| !number.is_nan())
        .ok_or_else(|| Error::expected("a number", term))
}

/// A place in a list or string, from 0.
pub(super) fn index(term: &Term) -> Fallible<usize> {
    term.as_number()
        .filter(|number| *number >= 0.0)
        .map(|number| number as usize)
        .ok_or_else(|| Error::expected("an index, from 0", term))
}

pub(super) fn string(term: &Term) -> Fallible<&str> {
    term.as_str()
        .ok_or_else(|| Error::expected("a string", term))
}

/// A string, or any other bound term as it prints.
pub(super) fn text(term: &Term) -> Fallible<String> {
    if term.is_var() {
        Err(Error::expected("a string", term))
    } else {
        Ok(term.to_plain())
    }
}

pub(super) fn name(term: &Term) -> Fallible<Sym> {
    term.to_name()
        .ok_or_else(|| Error::expected("an atom or a string", term))
}

/// A goal or belief, or a variable for any.
pub(super) fn pattern(term: &Term) -> Fallible<&Term> {
    let is_open = term.is_var() || term.kind() == Some(crate::term::Kind::Decorated);
    if term.is_literal() || is_open {
        Ok(term)
    } else {
        Err(Error::expected("a literal", term))
    }
}

impl Run<'_> {
    /// The items of a list, set or queue, or the keys of a map.
    pub(super) fn items_of(&mut self, term: &Term) -> Fallible<Vec<Term>> {
        if term.is_list() {
            return Ok(term.items().cloned().collect());
        }
        let items = self
            .contents(term)
            .ok_or_else(|| Error::expected("a list", term))?
            .to_vec();
        Ok(items
            .iter()
            .map(|item| self.bindings.import(item))
            .collect())
    }
}
