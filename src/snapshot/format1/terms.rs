//! Terms and names. An enum is its variant's index, so the order of each list here is part of the format.

use serde::Deserialize;

use crate::snapshot::terms::{compound, prefix_spelled, variable};
use crate::term::{self, Sym, deep};

const FUNCTIONS: &str = "+ - * / div mod ** - math.abs math.acos math.asin math.atan math.ceil math.cos math.floor \
    math.log math.round math.sin math.sqrt math.tan math.pi math.e math.max math.min math.sum math.average math.mean \
    math.median math.std_dev .length .count math.random system.time";
const RELATIONS: &str = r"=.. \== == <= >= < > =";
const PREFIXES: &str = "+! -! ^! +? -? ^? !! ++ +< +> -- -+ + - ! ?";
const COLLECTIONS: &str = "set queue map";

fn word(list: &'static str, index: usize) -> &'static str {
    list.split(' ').nth(index).unwrap_or("unknown")
}

#[derive(Clone, Deserialize)]
#[serde(from = "String")]
pub(super) struct Name(pub Sym);

impl From<String> for Name {
    fn from(text: String) -> Name {
        Name(Sym::new(&text))
    }
}

#[derive(Clone, Copy, Deserialize)]
#[serde(try_from = "usize")]
pub(super) struct Prefix(pub term::Prefix);

impl TryFrom<usize> for Prefix {
    type Error = &'static str;

    fn try_from(index: usize) -> Result<Prefix, &'static str> {
        prefix_spelled(word(PREFIXES, index))
            .map(Prefix)
            .ok_or("a prefix is unknown")
    }
}

#[derive(Deserialize)]
enum Kind {
    Literal,
    Decorated,
    Function(usize),
    And,
    Or,
    Not,
    Relation(usize),
    Prefixed(usize),
    Sequence,
    Plan,
    Rule,
    Handle(usize),
}

impl Kind {
    fn spelling(self) -> (&'static str, &'static str) {
        match self {
            Kind::Literal => ("literal", ""),
            Kind::Decorated => ("variable", ""),
            Kind::Function(index) => ("function", word(FUNCTIONS, index)),
            Kind::And => ("formula", "&"),
            Kind::Or => ("formula", "|"),
            Kind::Not => ("formula", "not"),
            Kind::Relation(index) => ("formula", word(RELATIONS, index)),
            Kind::Prefixed(index) => ("prefix", word(PREFIXES, index)),
            Kind::Sequence => ("code", ";"),
            Kind::Plan => ("code", "<-"),
            Kind::Rule => ("code", ":-"),
            Kind::Handle(index) => ("collection", word(COLLECTIONS, index)),
        }
    }
}

#[derive(Deserialize)]
enum Stored {
    Atom(Name),
    Whole(i64),
    Bits(u64),
    Str(String),
    Var(u32, String),
    List(Vec<Term>, Option<Term>),
    Structure(Name, Vec<Term>),
    Compound {
        kind: Kind,
        negated: bool,
        name: String,
        args: Vec<Term>,
        namespace: Option<Term>,
        annots: Term,
    },
}

#[derive(Clone)]
pub(super) struct Term(pub term::Term);

pub(super) fn terms(stored: Vec<Term>) -> Vec<term::Term> {
    stored.into_iter().map(|term| term.0).collect()
}

impl<'de> Deserialize<'de> for Term {
    fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Term, D::Error> {
        let stored = deep(|| Stored::deserialize(deserializer))?;
        convert(stored).map(Term).map_err(serde::de::Error::custom)
    }
}

fn convert(stored: Stored) -> Result<term::Term, &'static str> {
    use term::Term as New;
    Ok(match stored {
        Stored::Atom(name) => New::Atom(name.0),
        Stored::Whole(number) => New::num(number as f64),
        Stored::Bits(bits) => New::num(f64::from_bits(bits)),
        Stored::Str(text) => New::string(text),
        Stored::Var(number, name) => variable(number, &name)?,
        Stored::List(items, end) => {
            New::list_with_tail(terms(items), end.map_or(New::Nil, |end| end.0))
        }
        Stored::Structure(name, args) => New::structure(&name.0, terms(args)),
        Stored::Compound {
            kind,
            negated,
            name,
            args,
            namespace,
            annots,
        } => {
            let mut parts = compound(kind.spelling(), &name, terms(args), annots.0)?;
            parts.negated = negated;
            // This format's release printed every plan in braces.
            parts.braced = parts.kind == term::Kind::Plan;
            parts.set_namespace(namespace.map(|namespace| namespace.0));
            parts.finish()
        }
    })
}
