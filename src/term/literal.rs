//! Building a plain literal directly in its allocation, which may be that of one that was dropped.

use std::cell::Cell;

use super::representation::{Body, Header};
use super::{Compound, Kind, Sym, Term};

impl Compound {
    /// A plain literal whose arguments are still to be filled in.
    #[inline(never)]
    fn blank(name: &Sym, arity: usize) -> Compound {
        let (name, kind, negated) = (name.clone(), Kind::Literal, false);
        let header = Header {
            name,
            kind,
            negated,
            braced: false,
            is_plain: true,
            ground: true,
            size: 1,
            extra: None,
        };
        Compound::new(header, (0..arity).map(|_| Term::Nil))
    }

    /// `name(args)`. There must be at least one argument.
    #[inline(always)]
    pub(super) fn collect(name: &Sym, arity: usize, args: impl Iterator<Item = Term>) -> Compound {
        let mut built = Compound::blank(name, arity);
        built.edit_unshared(|body| fill(body, args, |arg| arg));
        built
    }

    /// A plain literal of the same name, over changed arguments.
    #[inline(always)]
    pub(super) fn map_plain(&self, spares: &Spares, change: impl FnMut(&Term) -> Term) -> Compound {
        let args = self.args();
        let spare = spares.0.get(args.len()).and_then(Cell::take);
        let mut built = spare.unwrap_or_else(|| Compound::blank(&self.name, args.len()));
        built.edit_unshared(
            #[inline(always)]
            move |body| {
                body.header_mut().name = self.name.clone();
                fill(body, args.iter(), change);
            },
        );
        built
    }
}

/// The old arguments are overwritten without being dropped, so they must own nothing.
#[inline(always)]
fn fill<T>(body: &mut Body, items: impl Iterator<Item = T>, mut to_term: impl FnMut(T) -> Term) {
    let mut total = (true, 1);
    for (slot, item) in body.slice_mut().iter_mut().zip(items) {
        let arg = to_term(item);
        total = measure(total, std::slice::from_ref(&arg));
        std::mem::forget(std::mem::replace(slot, arg));
    }
    let header = body.header_mut();
    (header.ground, header.size) = total;
}

/// One spare allocation for each small arity, so that a new goal or belief can reuse that of the last.
#[derive(Default)]
pub(crate) struct Spares([Cell<Option<Compound>>; 8]);

/// A copy starts with none.
impl Clone for Spares {
    fn clone(&self) -> Spares {
        Spares::default()
    }
}

impl Spares {
    /// Drops a term, and keeps its allocation if it is a plain literal with no other holder.
    #[inline(always)]
    pub fn take_back(&self, term: Term) {
        let Term::Compound(mut literal) = term else {
            return term.release();
        };
        let is_blank = literal.kind == Kind::Literal && literal.extra.is_none() && !literal.negated;
        if let Some(spare) = self
            .0
            .get(literal.args().len())
            .filter(|_| is_blank && !literal.braced)
            && literal.edit_unshared(|body| {
                body.slice_mut()
                    .iter_mut()
                    .for_each(|arg| std::mem::take(arg).release())
            })
        {
            spare.set(Some(literal));
        }
    }
}

/// Adds terms to a tally of whether all are ground, and of their nodes.
#[inline(always)]
pub(super) fn measure(start: (bool, u32), terms: &[Term]) -> (bool, u32) {
    terms.iter().fold(start, |(ground, size), term| match term {
        Term::Num(_) | Term::Atom(_) => (ground, size.saturating_add(1)),
        _ => (ground && term.is_ground(), size.saturating_add(term.size())),
    })
}
