//! Reports the reads and writes of facts to a footprint.

use crate::compile::functor_key;
use crate::footprint::{self, Place, Region, Use};
use crate::term::{Bindings, Term};

fn region(literal: &Term) -> Region {
    Region::Belief(functor_key(literal))
}

/// Among fewer than two clauses there is no order to see.
fn searching(clauses: usize) -> Use {
    if clauses < 2 { Use::Read } else { Use::Scan }
}

/// The literal is free-standing.
#[inline(always)]
pub(super) fn one(how: Use, literal: &Term) {
    footprint::note(how, || {
        Place::literal(region(literal), literal.args(), 0, None)
    });
}

#[inline(always)]
pub(super) fn all_like(how: Use, literal: &Term) {
    footprint::note(how, || Place::whole(region(literal)));
}

/// A pass over a predicate that has this many clauses.
#[cold]
pub(super) fn pass(literal: &Term, clauses: usize) {
    all_like(searching(clauses), literal);
}

/// A search of a predicate that has this many clauses.
#[cold]
pub(super) fn search(sample: &Term, clauses: usize, args: &[Term], base: u32, bindings: &Bindings) {
    // Arguments without variables match at most one fact, and rules are no part of any order that changes.
    let is_exact = args
        .iter()
        .all(|arg| bindings.deref(arg, base).0.is_ground());
    let how = if is_exact {
        Use::Read
    } else {
        searching(clauses)
    };
    footprint::note(how, || {
        Place::literal(region(sample), args, base, Some(bindings))
    });
}
