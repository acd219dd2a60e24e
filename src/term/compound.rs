//! Terms with parts, each in one allocation.

use std::cell::Cell;
use std::ops::Deref;

use triomphe::{Arc, HeaderSliceWithLengthProtected, ThinArc};

use super::chain::Chain;
use super::{Kind, Span, Sym, Term, deep};

/// Recursion over a term of at most this many nodes needs no look at the stack.
pub(super) const SMALL: u32 = 48;

#[derive(Clone)]
pub(crate) struct Compound(ThinArc<Header, Term>);

type Body = HeaderSliceWithLengthProtected<Header, Term>;

/// All of a compound but its arguments.
pub(crate) struct Header {
    pub name: Sym,
    pub kind: Kind,
    pub negated: bool,
    /// Written inside `{ }`, which printing repeats.
    pub braced: bool,
    /// Has neither annotations nor a namespace.
    pub is_plain: bool,
    pub(super) ground: bool,
    pub(super) size: u32,
    pub(super) extra: Option<Box<Extra>>,
}

/// What a term made at run time seldom has.
pub(super) struct Extra {
    pub namespace: Option<Term>,
    pub annots: Term,
    pub span: Option<Span>,
    pub chain: Option<Box<Chain>>,
}

impl Deref for Compound {
    type Target = Header;

    #[inline(always)]
    fn deref(&self) -> &Header {
        &self.0.header.header
    }
}

impl Compound {
    #[inline(always)]
    pub(super) fn new(header: Header, args: impl ExactSizeIterator<Item = Term>) -> Compound {
        Compound(ThinArc::from_header_and_iter(header, args))
    }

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

    /// The same name over changed arguments, for a plain literal that is not negated.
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

    /// False, and nothing is done, if the term has other holders.
    #[inline(always)]
    fn edit_unshared(&mut self, edit: impl FnOnce(&mut Body)) -> bool {
        self.0.with_arc_mut(
            #[inline(always)]
            |shared| {
                let Some(own) = Arc::get_mut(shared) else {
                    return false;
                };
                edit(own);
                true
            },
        )
    }

    #[inline(always)]
    pub fn args(&self) -> &[Term] {
        &self.0.slice
    }

    #[inline(always)]
    pub(super) fn is_plain_literal(&self) -> bool {
        self.is_plain && self.kind == Kind::Literal
    }

    #[inline]
    pub fn namespace(&self) -> Option<&Term> {
        if self.is_plain {
            None
        } else {
            self.extra.as_ref()?.namespace.as_ref()
        }
    }

    #[inline]
    pub fn annots(&self) -> &Term {
        self.extra
            .as_ref()
            .map_or(&Term::Nil, |extra| &extra.annots)
    }

    #[inline(always)]
    pub(super) fn chain(&self) -> Option<&Chain> {
        self.extra.as_ref()?.chain.as_deref()
    }

    /// Comparisons ignore this.
    pub fn span(&self) -> Option<&Span> {
        self.extra.as_ref()?.span.as_ref()
    }

    /// The same for all clones of one term, and for no other while they live.
    #[inline]
    pub fn address(&self) -> usize {
        self.0.as_ptr().addr()
    }

    /// Frees the parts of a large term, if this is its last holder, on a stack that can grow.
    #[cold]
    fn drop_large(&mut self) {
        self.edit_unshared(|body| {
            deep(|| {
                body.slice_mut().fill(Term::Nil);
                body.header_mut().extra = None;
            })
        });
    }
}

/// The places must hold nothing that needs dropping.
#[inline(always)]
fn fill<T>(body: &mut Body, items: impl Iterator<Item = T>, mut to_term: impl FnMut(T) -> Term) {
    let mut total = (true, 1);
    for (place, item) in body.slice_mut().iter_mut().zip(items) {
        let arg = to_term(item);
        total = measure(total, std::slice::from_ref(&arg));
        std::mem::forget(std::mem::replace(place, arg));
    }
    let header = body.header_mut();
    (header.ground, header.size) = total;
}

/// The storage of the last goal or belief of each small arity that was given up, for the next one.
#[derive(Default)]
pub(crate) struct Spares([Cell<Option<Compound>>; 8]);

impl Spares {
    /// Drops a term.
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

impl Drop for Compound {
    #[inline]
    fn drop(&mut self) {
        if self.size > SMALL {
            self.drop_large();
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
