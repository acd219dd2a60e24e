//! Terms, names, unification, ordering and printing.

mod annotations;
mod bindings;
mod chain;
mod compound;
mod function;
mod head;
mod kind;
mod list;
mod name;
mod order;
mod parts;
mod print;
mod resolve;
mod scalar;
mod serial;
mod span;
mod symbol;
mod unify;
mod view;

pub(crate) use annotations::Annotations;
pub(crate) use bindings::{Bindings, Fault, Mark, Slots};
pub(crate) use compound::{Compound, Spares};
pub(crate) use function::Function;
pub(crate) use head::Head;
pub(crate) use kind::{Collection, Kind, Prefix, Relation};
pub(crate) use list::Cons;
pub(crate) use name::Sym;
pub(crate) use parts::{Args, Parts};
pub(crate) use print::plan_text;
pub(crate) use resolve::Renaming;
pub(crate) use scalar::{Number, Var};
pub(crate) use span::{Source, Span};
pub(crate) use symbol::{VarName, names};
#[allow(unused_imports)]
pub(crate) use view::{Plan, Rule, Step, Trigger};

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
    Cons(triomphe::Arc<Cons>),
    Compound(Compound),
}

/// Runs one level of a recursion over input, on a stack that grows on the heap when it must.
#[inline]
pub(crate) fn deep<T>(level: impl FnOnce() -> T) -> T {
    stacker::maybe_grow(256 * 1024, 4 * 1024 * 1024, level)
}

impl Term {
    pub fn atom(text: &str) -> Term {
        Term::Atom(Sym::new(text))
    }

    pub fn string(text: impl Into<String>) -> Term {
        Term::Str(Sym::counted(text.into()))
    }

    #[inline(always)]
    pub fn num(value: f64) -> Term {
        Term::Num(Number::new(value))
    }

    #[inline]
    pub fn var(index: u32) -> Term {
        Term::Var(Var::new(index, VarName::ANONYMOUS))
    }

    pub fn boolean(value: bool) -> Term {
        Term::Atom(if value {
            names::TRUE.clone()
        } else {
            names::FALSE.clone()
        })
    }

    /// `name(args)`, or the atom when there are no arguments.
    pub fn structure(name: &Sym, args: impl IntoIterator<Item = Term>) -> Term {
        let args = args.into_iter();
        match args.size_hint() {
            (arity @ 1.., Some(most)) if arity == most => {
                Term::Compound(Compound::collect(name, arity, args))
            }
            _ => Parts::new(Kind::Literal, name.clone(), args.collect()).finish(),
        }
    }

    pub fn of_kind(kind: Kind, args: impl IntoIterator<Item = Term>) -> Term {
        Parts::of_kind(kind, args).finish()
    }

    /// Drops the term, without a call for those that own nothing.
    #[inline(always)]
    pub fn release(self) {
        match self {
            Term::Num(_) | Term::Var(_) | Term::Nil => std::mem::forget(self),
            Term::Atom(name) => drop(name),
            other => drop(other),
        }
    }

    /// Holds no variable and no arithmetic left to evaluate.
    #[inline]
    pub fn is_ground(&self) -> bool {
        match self {
            Term::Var(_) => false,
            Term::Cons(cell) => cell.ground,
            Term::Compound(compound) => compound.ground,
            _ => true,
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

    #[inline]
    pub fn is_literal(&self) -> bool {
        self.kind() == Some(Kind::Literal)
    }

    pub fn is_var(&self) -> bool {
        matches!(self, Term::Var(_))
    }

    pub fn is_atom(&self, name: &Sym) -> bool {
        self.as_atom() == Some(name)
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

    /// A changed copy of a literal or other compound. A variable becomes a decorated variable;
    /// numbers, strings and lists stay as they are.
    pub fn edited(&self, edit: impl FnOnce(&mut Parts)) -> Term {
        let mut copy = match self {
            Term::Atom(name) => Parts::new(Kind::Literal, name.clone(), Args::new()),
            Term::Compound(compound) => compound.to_parts(),
            Term::Var(_) => Parts::of_kind(Kind::Decorated, [self.clone()]),
            _ => return self.clone(),
        };
        edit(&mut copy);
        copy.finish()
    }

    pub fn with_annots(&self, annots: Term) -> Term {
        if matches!((self.annots(), &annots), (Term::Nil, Term::Nil)) {
            return self.clone();
        }
        self.edited(|compound| compound.set_annots(annots))
    }

    pub fn without_annots(&self) -> Term {
        self.with_annots(Term::Nil)
    }

    pub fn with_more_annots(&self, more: impl IntoIterator<Item = Term>) -> Term {
        let annots = self.annots();
        self.with_annots(Term::list_with_tail(
            annots.items().cloned().chain(more).collect(),
            annots.end().clone(),
        ))
    }

    pub fn in_namespace(&self, namespace: Option<Term>) -> Term {
        if namespace.is_none() && self.namespace().is_none() {
            return self.clone();
        }
        self.edited(|compound| compound.set_namespace(namespace))
    }

    /// Visits this term and, wherever `visit` returns true, the parts inside, left to right.
    pub fn walk<'t>(&'t self, mut visit: impl FnMut(&'t Term) -> bool) {
        let mut pending: smallvec::SmallVec<[&Term; 8]> = smallvec::smallvec![self];
        while let Some(term) = pending.pop() {
            if !visit(term) {
                continue;
            }
            match term {
                Term::Cons(cell) => pending.extend([&cell.tail, &cell.head]),
                Term::Compound(compound) => {
                    pending.extend(
                        Some(compound.annots()).filter(|annots| !matches!(annots, Term::Nil)),
                    );
                    pending.extend(compound.args().iter().rev());
                    pending.extend(compound.namespace());
                }
                _ => {}
            }
        }
    }

    /// Visits each occurrence of a variable.
    pub fn each_var(&self, mut visit: impl FnMut(Var)) {
        self.walk(|term| {
            if let Term::Var(var) = term {
                visit(*var);
            }
            !term.is_ground()
        });
    }

    /// One more than the highest variable number: the slots that this term needs.
    #[inline]
    pub fn var_count(&self) -> u32 {
        if self.is_ground() {
            0
        } else {
            self.count_vars()
        }
    }

    #[inline(never)]
    fn count_vars(&self) -> u32 {
        match self {
            Term::Var(var) => var.index() + 1,
            Term::Compound(small) if small.is_plain && small.size <= compound::SMALL => small
                .args()
                .iter()
                .fold(0, |count, arg| count.max(arg.var_count())),
            _ => {
                let mut count = 0;
                self.each_var(|var| count = count.max(var.index() + 1));
                count
            }
        }
    }

    /// A copy with each direct part replaced.
    pub fn map_parts(&self, mut change: impl FnMut(&Term) -> Term) -> Term {
        deep(|| match self {
            Term::Cons(_) => {
                let items = self.items().map(&mut change).collect();
                Term::list_with_tail(items, change(self.end()))
            }
            Term::Compound(compound) => compound.map(change).finish(),
            _ => self.clone(),
        })
    }
}

impl From<f64> for Term {
    fn from(number: f64) -> Term {
        Term::num(number)
    }
}

impl From<usize> for Term {
    fn from(number: usize) -> Term {
        Term::num(number as f64)
    }
}

impl From<&Sym> for Term {
    fn from(name: &Sym) -> Term {
        Term::Atom(name.clone())
    }
}

const _: () = assert!(size_of::<Option<Term>>() <= 16);
