//! Terms with parts, each in one allocation, and the loose form in which they are put together.

use std::cell::Cell;
use std::ops::Deref;

use smallvec::SmallVec;
use triomphe::{Arc, HeaderSliceWithLengthProtected, ThinArc};

use super::chain::Chain;
use super::{Kind, Span, Sym, Term, deep, names};

pub(crate) type Args = SmallVec<[Term; 6]>;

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
    extra: Option<Box<Extra>>,
}

#[derive(Default)]
struct Extra {
    namespace: Option<Term>,
    annots: Term,
    span: Option<Span>,
    chain: Option<Box<Chain>>,
}

impl Deref for Compound {
    type Target = Header;

    #[inline(always)]
    fn deref(&self) -> &Header {
        &self.0.header.header
    }
}

impl Compound {
    /// A plain literal whose arguments are still to be filled in.
    #[inline(never)]
    fn blank(name: &Sym, arity: usize) -> Compound {
        let (name, kind, negated) = (name.clone(), Kind::Literal, false);
        let header =
            Header { name, kind, negated, braced: false, is_plain: true, ground: true, size: 1, extra: None };
        Compound(ThinArc::from_header_and_iter(header, (0..arity).map(|_| Term::Nil)))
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
        built.edit_unshared(|body| {
            body.header_mut().name = self.name.clone();
            fill(body, args.iter(), change);
        });
        built
    }

    /// False, and nothing is done, if the term has other holders.
    #[inline(always)]
    fn edit_unshared(&mut self, edit: impl FnOnce(&mut Body)) -> bool {
        self.0.with_arc_mut(
            #[inline(always)]
            |shared| {
                let Some(own) = Arc::get_mut(shared) else { return false };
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
        if self.is_plain { None } else { self.extra.as_ref()?.namespace.as_ref() }
    }

    #[inline]
    pub fn annots(&self) -> &Term {
        self.extra.as_ref().map_or(&Term::Nil, |extra| &extra.annots)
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

    pub(super) fn to_parts(&self) -> Parts {
        Parts { braced: self.braced, span: self.span().cloned(), ..self.map(Term::clone) }
    }

    /// With each argument, the namespace and the annotation list replaced. Only code keeps its place.
    #[inline]
    pub fn map(&self, mut change: impl FnMut(&Term) -> Term) -> Parts {
        let mut copy =
            Parts::new(self.kind, self.name.clone(), self.args().iter().map(&mut change).collect());
        copy.negated = self.negated;
        if self.kind.is_code() {
            (copy.braced, copy.span) = (self.braced, self.span().cloned());
        }
        if !self.is_plain {
            copy.set_namespace(self.namespace().map(&mut change));
            copy.set_annots(change(self.annots()));
        }
        copy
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
    #[inline]
    pub fn take_back(&self, term: Term) {
        let Term::Compound(mut literal) = term else { return term.release() };
        let is_blank = literal.kind == Kind::Literal && literal.extra.is_none() && !literal.negated;
        if let Some(spare) = self.0.get(literal.args().len()).filter(|_| is_blank && !literal.braced)
            && literal.edit_unshared(|body| {
                body.slice_mut().iter_mut().for_each(|arg| std::mem::take(arg).release())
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
fn measure(start: (bool, u32), terms: &[Term]) -> (bool, u32) {
    terms.iter().fold(start, |(ground, size), term| match term {
        Term::Num(_) | Term::Atom(_) => (ground, size.saturating_add(1)),
        _ => (ground && term.is_ground(), size.saturating_add(term.size())),
    })
}

/// A compound that is being put together or changed.
pub(crate) struct Parts {
    pub kind: Kind,
    pub negated: bool,
    pub braced: bool,
    pub name: Sym,
    pub args: Args,
    pub span: Option<Span>,
    namespace: Option<Term>,
    annots: Term,
}

impl Parts {
    #[inline]
    pub fn new(kind: Kind, name: Sym, args: Args) -> Parts {
        Parts {
            kind,
            negated: false,
            braced: false,
            name,
            args,
            span: None,
            namespace: None,
            annots: Term::Nil,
        }
    }

    /// An operator, a formula or a piece of a plan, whose name follows from its kind.
    pub fn of_kind(kind: Kind, args: impl IntoIterator<Item = Term>) -> Parts {
        Parts::new(kind, kind.name(), args.into_iter().collect())
    }

    pub fn namespace(&self) -> Option<&Term> {
        self.namespace.as_ref()
    }

    pub fn annots(&self) -> &Term {
        &self.annots
    }

    pub fn set_namespace(&mut self, namespace: Option<Term>) {
        self.namespace = namespace.filter(|name| !name.is_atom(&names::DEFAULT));
    }

    /// Annotations are a set, kept sorted.
    pub fn set_annots(&mut self, annots: Term) {
        self.annots = if annots.items().is_sorted_by(|a, b| a < b) {
            annots
        } else {
            let mut items: Vec<Term> = annots.items().cloned().collect();
            items.sort();
            items.dedup();
            Term::list_with_tail(items, annots.end().clone())
        };
    }

    pub fn finish(self) -> Term {
        let Parts { kind, negated, braced, name, mut args, span, namespace, annots } = self;
        let is_plain = namespace.is_none() && matches!(annots, Term::Nil);
        let mut total = measure((!matches!(kind, Kind::Function(_)), 1), &args);
        match kind {
            _ if !is_plain => {
                total = measure(measure(total, namespace.as_slice()), std::slice::from_ref(&annots))
            }
            Kind::Literal if !negated && args.is_empty() => return Term::Atom(name),
            Kind::Decorated if !negated => return args.swap_remove(0),
            _ => {}
        }
        let chain = match kind {
            Kind::Function(function) if total.1 <= SMALL => Chain::of(function, &args).map(Box::new),
            _ => None,
        };
        let extra = (!is_plain || span.is_some() || chain.is_some())
            .then(|| Box::new(Extra { namespace, annots, span, chain }));
        let header = Header { name, kind, negated, braced, is_plain, ground: total.0, size: total.1, extra };
        Term::Compound(Compound(ThinArc::from_header_and_iter(header, args.into_iter())))
    }
}
