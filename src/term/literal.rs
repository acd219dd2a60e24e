//! Building a plain literal directly in its allocation, which may be that of one that was dropped.

use std::cell::RefCell;

use super::representation::{Body, Header};
use super::stack::SMALL;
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
    pub(super) fn collect(
        name: &Sym,
        arity: usize,
        mut args: impl Iterator<Item = Term>,
    ) -> Compound {
        let mut built = Compound::blank(name, arity);
        built.edit_unshared(|body| {
            let slots = body.slice_mut();
            slots.fill_with(|| args.next().unwrap_or_default());
            let total = measure((true, 1), slots);
            let header = body.header_mut();
            (header.ground, header.size) = total;
        });
        built
    }

    /// A plain literal of the same name and arity. `fill` sets every argument, and gives what `measure` would.
    #[inline(always)]
    pub(super) fn like(
        &self,
        spares: &Spares,
        fill: impl FnOnce(&mut [Term]) -> (bool, u32),
    ) -> Compound {
        let arity = self.args().len();
        let spare = spares.0.get(arity).and_then(|it| it.borrow_mut().pop());
        let mut built = spare.unwrap_or_else(|| Compound::blank(&self.name, arity));
        built.edit_unshared(
            #[inline(always)]
            move |body: &mut Body| {
                let total = fill(body.slice_mut());
                let header = body.header_mut();
                (header.ground, header.size) = total;
                if header.name != self.name {
                    header.name = self.name.clone();
                }
            },
        );
        built
    }
}

/// How many allocations are kept for each arity.
const MOST_SPARES: usize = 32;

/// Small literals that nobody needs any more, by arity. A new goal, belief or message takes the allocation of one.
#[derive(Default)]
pub(crate) struct Spares([RefCell<Vec<Compound>>; 8]);

/// A copy starts with none.
impl Clone for Spares {
    fn clone(&self) -> Spares {
        Spares::default()
    }
}

impl Spares {
    /// Drops a term, or keeps it if it is a small plain literal with no other holder.
    #[inline(always)]
    pub fn take_back(&mut self, term: Term) {
        let Term::Compound(literal) = term else {
            return term.release();
        };
        let is_blank = literal.is_literal() && !(literal.negated | literal.braced);
        if is_blank
            && literal.extra.is_none()
            && literal.size <= SMALL
            && literal.is_unshared()
            && let Some(spares) = self.0.get_mut(literal.args().len()).map(RefCell::get_mut)
            && spares.len() < MOST_SPARES
        {
            spares.push(literal);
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
