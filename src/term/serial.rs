//! Terms in any serde format. Places in source files are left out.

use std::borrow::Cow;

use serde::de::Error;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::{Kind, Parts, Sym, Term, Var, VarName, deep};

/// No real term has this many variables; a damaged number must not become an allocation.
const MAX_VARIABLE: u32 = 1 << 24;

/// Stored state depends on the order of these variants, and of those of `Kind`: only append.
#[derive(Serialize, Deserialize)]
enum Stored<'t> {
    Atom(Cow<'t, str>),
    Whole(i64),
    Bits(u64),
    Str(Cow<'t, str>),
    Var(u32, Cow<'t, str>),
    List(Vec<Term>, Option<Term>),
    Structure(Sym, Cow<'t, [Term]>),
    Compound {
        kind: Kind,
        negated: bool,
        name: Sym,
        args: Cow<'t, [Term]>,
        namespace: Option<Term>,
        annots: Term,
    },
}

impl Serialize for Term {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let stored = match self {
            Term::Atom(name) => Stored::Atom(name.as_str().into()),
            Term::Num(number) => match number.get() {
                whole if whole as i64 as f64 == whole => Stored::Whole(whole as i64),
                other => Stored::Bits(other.to_bits()),
            },
            Term::Str(text) => Stored::Str(text.as_str().into()),
            Term::Var(var) => Stored::Var(var.index(), var.name().as_str().into()),
            Term::Nil | Term::Cons(_) => Stored::List(
                self.items().cloned().collect(),
                Some(self.end().clone()).filter(|end| *end != Term::Nil),
            ),
            Term::Compound(term)
                if term.kind == Kind::Literal && term.is_plain && !term.negated =>
            {
                Stored::Structure(term.name.clone(), term.args().into())
            }
            Term::Compound(term) => Stored::Compound {
                kind: term.kind,
                negated: term.negated,
                name: term.name.clone(),
                args: term.args().into(),
                namespace: term.namespace().cloned(),
                annots: term.annots().clone(),
            },
        };
        deep(|| stored.serialize(serializer))
    }
}

impl<'de> Deserialize<'de> for Term {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Term, D::Error> {
        Ok(match deep(|| Stored::deserialize(deserializer))? {
            Stored::Atom(name) => Term::atom(&name),
            Stored::Whole(number) => Term::num(number as f64),
            Stored::Bits(bits) => Term::num(f64::from_bits(bits)),
            Stored::Str(text) => Term::string(text),
            Stored::Var(index, _) if index > MAX_VARIABLE => {
                return Err(Error::custom("variable out of range"));
            }
            Stored::Var(index, name) => Term::Var(Var::new(index, VarName::new(&name))),
            Stored::List(items, end) => Term::list_with_tail(items, end.unwrap_or_default()),
            Stored::Structure(name, args) => Term::structure(&name, args.into_owned()),
            Stored::Compound {
                kind,
                negated,
                name,
                args,
                namespace,
                annots,
            } => {
                if !kind.accepts(args.len()) {
                    return Err(Error::custom(
                        "an operator has the wrong number of operands",
                    ));
                }
                let mut compound = Parts::new(kind, name, args.into_owned().into());
                compound.negated = negated;
                compound.set_namespace(namespace);
                compound.set_annots(annots);
                compound.finish()
            }
        })
    }
}

impl Serialize for Sym {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self.as_str())
    }
}

impl<'de> Deserialize<'de> for Sym {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Sym, D::Error> {
        Ok(Sym::new(&String::deserialize(deserializer)?))
    }
}
