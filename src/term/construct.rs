//! Making terms, and changed copies of them.

use super::{Args, Compound, Kind, Number, Parts, Sym, Term, Var, VarName, deep, names};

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
