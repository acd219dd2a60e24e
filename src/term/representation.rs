//! How a term is laid out in memory, read and freed. These types hold each other, so they share a file.

use std::ops::Deref;

use triomphe::{Arc, HeaderSliceWithLengthProtected, ThinArc};

use super::chain::Chain;
use super::stack::SMALL;
use super::{Kind, Number, Span, Sym, Var, deep};

/// An immutable AgentSpeak value. Cloning shares it.
///
/// A literal with no arguments, annotations, namespace or `~` is always an `Atom`.
#[derive(Clone, Default)]
pub(crate) enum Term {
    Num(Number),
    Var(Var),
    #[default]
    Nil,
    Atom(Sym),
    Str(Sym),
    // With no weak count, freeing a cell takes one atomic operation instead of two.
    Cons(Arc<Cons>),
    Compound(Compound),
}

const _: () = assert!(size_of::<Option<Term>>() <= 16);

/// One cell of a list.
pub(crate) struct Cons {
    pub head: Term,
    pub tail: Term,
    pub(super) ground: bool,
    pub(super) size: u32,
}

/// A term with parts, in one allocation.
#[derive(Clone)]
pub(crate) struct Compound(ThinArc<Header, Term>);

pub(super) type Body = HeaderSliceWithLengthProtected<Header, Term>;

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

impl Term {
    /// Drops the term, without a call for those that own nothing.
    #[inline(always)]
    pub fn release(self) {
        match self {
            Term::Num(_) | Term::Var(_) | Term::Nil => std::mem::forget(self),
            Term::Atom(name) => drop(name),
            other => drop(other),
        }
    }

    /// `clone`, without a jump table for the usual values.
    #[inline(always)]
    pub fn copy(&self) -> Term {
        match self {
            Term::Num(number) => Term::Num(*number),
            Term::Var(var) => Term::Var(*var),
            Term::Cons(cell) => Term::Cons(cell.clone()),
            _ => self.clone(),
        }
    }

    /// Overwrites a term, without a call if it owns nothing.
    #[inline(always)]
    pub fn set(&mut self, value: Term) {
        match self {
            Term::Num(_) | Term::Var(_) | Term::Nil => {
                std::mem::forget(std::mem::replace(self, value))
            }
            _ => *self = value,
        }
    }

    /// Holds no variable and no arithmetic left to evaluate.
    #[inline(always)]
    pub fn is_ground(&self) -> bool {
        match self {
            Term::Cons(cell) => cell.ground,
            Term::Compound(compound) => compound.ground,
            other => !matches!(other, Term::Var(_)),
        }
    }

    /// The number of nodes, counting shared ones each time; it saturates.
    #[inline]
    pub fn size(&self) -> u32 {
        match self {
            Term::Cons(cell) => cell.size,
            Term::Compound(compound) => compound.size,
            Term::Str(text) => u32::try_from(1 + text.as_str().len() / 16).unwrap_or(u32::MAX),
            _ => 1,
        }
    }

    #[inline]
    pub fn as_number(&self) -> Option<f64> {
        if let Term::Num(number) = self {
            Some(number.get())
        } else {
            None
        }
    }

    pub fn as_str(&self) -> Option<&str> {
        if let Term::Str(text) = self {
            Some(text.as_str())
        } else {
            None
        }
    }

    pub fn as_atom(&self) -> Option<&Sym> {
        if let Term::Atom(name) = self {
            Some(name)
        } else {
            None
        }
    }

    /// An atom or a string as a name: agents may be named by either.
    pub fn to_name(&self) -> Option<Sym> {
        match self {
            Term::Str(text) => Some(text.clone()),
            _ if self.is_literal() && self.args().is_empty() => self.name().cloned(),
            _ => None,
        }
    }

    #[inline]
    pub fn as_compound(&self) -> Option<&Compound> {
        if let Term::Compound(compound) = self {
            Some(compound)
        } else {
            None
        }
    }

    #[inline]
    pub fn kind(&self) -> Option<Kind> {
        match self {
            Term::Atom(_) => Some(Kind::Literal),
            Term::Compound(compound) => Some(compound.kind),
            _ => None,
        }
    }

    #[inline(always)]
    pub fn is_literal(&self) -> bool {
        matches!(self.kind(), Some(Kind::Literal))
    }

    pub fn is_var(&self) -> bool {
        matches!(self, Term::Var(_))
    }

    /// A variable, with or without annotations, a namespace or `~`.
    pub fn is_open(&self) -> bool {
        self.is_var() || self.kind() == Some(Kind::Decorated)
    }

    /// `X` in `ns::~X[a]`. Any other term is itself.
    pub fn undecorated(&self) -> &Term {
        match (self.kind(), self.args()) {
            (Some(Kind::Decorated), [variable]) => variable,
            _ => self,
        }
    }

    /// A variable that is a whole query, trigger or goal ranges over the default namespace, unless it has one.
    pub fn reaches(&self, literal: &Term) -> bool {
        literal.namespace().is_none() || self.namespace().is_some() || !self.is_open()
    }

    pub fn is_atom(&self, name: &Sym) -> bool {
        self.as_atom() == Some(name)
    }

    /// The name, as the parser makes it, of a namespace that only one file can reach.
    pub fn is_local_namespace(&self) -> bool {
        let name = self.as_atom().map_or("", Sym::as_str);
        name.starts_with('\'') && name.matches('#').count() >= 2
    }

    /// A literal whose name has a dot in it.
    pub fn is_internal_action(&self) -> bool {
        self.is_literal() && self.name().is_some_and(Sym::is_dotted)
    }

    #[inline]
    pub fn name(&self) -> Option<&Sym> {
        match self {
            Term::Atom(name) => Some(name),
            Term::Compound(compound) => Some(&compound.name),
            _ => None,
        }
    }

    #[inline]
    pub fn args(&self) -> &[Term] {
        self.as_compound().map_or(&[], Compound::args)
    }

    /// The arguments, if this is the literal `name/arity`.
    pub fn args_of(&self, name: &Sym, arity: usize) -> Option<&[Term]> {
        (self.is_literal() && self.name() == Some(name) && self.args().len() == arity)
            .then(|| self.args())
    }

    #[inline]
    pub fn is_negated(&self) -> bool {
        self.as_compound().is_some_and(|compound| compound.negated)
    }

    /// `None` is the default namespace.
    #[inline]
    pub fn namespace(&self) -> Option<&Term> {
        self.as_compound()?.namespace()
    }

    /// The annotations, as a list that may have an open tail.
    #[inline]
    pub fn annots(&self) -> &Term {
        self.as_compound().map_or(&Term::Nil, Compound::annots)
    }

    pub fn span(&self) -> Option<&Span> {
        self.as_compound()?.span()
    }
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

    #[inline(always)]
    pub(super) fn is_unshared(&self) -> bool {
        self.0.with_arc(Arc::is_unique)
    }

    /// False, and nothing is done, if the term has other holders.
    #[inline(always)]
    pub(super) fn edit_unshared(&mut self, edit: impl FnOnce(&mut Body)) -> bool {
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
    pub fn is_plain_literal(&self) -> bool {
        self.is_plain && self.is_literal()
    }

    #[inline(always)]
    pub fn is_literal(&self) -> bool {
        matches!(self.kind, Kind::Literal)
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

impl Drop for Compound {
    #[inline]
    fn drop(&mut self) {
        if self.size > SMALL {
            self.drop_large();
        }
    }
}

impl Drop for Cons {
    #[inline]
    fn drop(&mut self) {
        if self.size > SMALL {
            self.drop_long();
        }
    }
}

impl Cons {
    fn drop_long(&mut self) {
        self.drop_head();
        let mut rest = std::mem::take(&mut self.tail);
        while let Term::Cons(shared) = rest {
            let Ok(mut cell) = Arc::try_unwrap(shared) else {
                return;
            };
            cell.drop_head();
            cell.size = 0;
            rest = std::mem::take(&mut cell.tail);
        }
    }

    fn drop_head(&mut self) {
        if self.head.size() > SMALL {
            let head = std::mem::take(&mut self.head);
            deep(|| drop(head));
        }
    }
}
