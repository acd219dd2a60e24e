//! What a variable or an argument may hold: a few constants and shapes, and whole kinds of term.

use smallvec::SmallVec;

use crate::term::{Sym, Term};

/// With more constants than this, only their kinds are kept.
const MOST_CONSTANTS: usize = 16;

/// Structures deeper than this are kept only as a kind. Otherwise a recursive plan would grow them for ever.
const DEEPEST: usize = 3;
const MOST_SHAPES: usize = 4;

const NUMBER: u8 = 1;
const ATOM: u8 = 2;
const STRING: u8 = 4;
const LIST: u8 = 8;
const STRUCTURE: u8 = 16;
/// A variable with no value may get any, so this comes only with all the others.
const UNBOUND: u8 = 32;

const NOUNS: [(u8, &str); 5] = [
    (NUMBER, "a number"),
    (ATOM, "an atom"),
    (STRING, "a string"),
    (LIST, "a list"),
    (STRUCTURE, "a structure"),
];

#[derive(Clone, Default, PartialEq)]
pub(crate) struct Values {
    /// Every term of these kinds.
    kinds: u8,
    /// None is of such a kind.
    constants: SmallVec<[Term; 1]>,
    /// Structures by name, with the values of their arguments. There are none if all structures are in.
    shapes: Vec<(Sym, Vec<Values>)>,
}

fn kind_of(constant: &Term) -> u8 {
    match constant {
        Term::Num(_) => NUMBER,
        Term::Str(_) => STRING,
        _ => ATOM,
    }
}

impl Values {
    pub const ANY: Values = Values::all(NUMBER | ATOM | STRING | LIST | STRUCTURE | UNBOUND);
    pub const NUMBERS: Values = Values::all(NUMBER);
    pub const ATOMS: Values = Values::all(ATOM);
    pub const LISTS: Values = Values::all(LIST);
    pub const TEXTS_AND_LISTS: Values = Values::all(STRING | LIST);
    /// An atom with annotations unifies with the plain one.
    pub const LITERALS: Values = Values::all(ATOM | STRUCTURE);

    const fn all(kinds: u8) -> Values {
        Values {
            kinds,
            constants: SmallVec::new_const(),
            shapes: Vec::new(),
        }
    }

    /// An atom, a number or a string.
    pub fn constant(constant: Term) -> Values {
        Values {
            kinds: 0,
            constants: SmallVec::from_buf([constant]),
            shapes: Vec::new(),
        }
    }

    pub fn structure(name: &Sym, args: Vec<Values>) -> Values {
        let mut values = Values {
            shapes: vec![(name.clone(), args)],
            ..Values::default()
        };
        values.cut_below(DEEPEST);
        values
    }

    fn cut_below(&mut self, depth: usize) {
        if depth == 0 && !self.shapes.is_empty() {
            self.shapes.clear();
            self.kinds |= STRUCTURE;
        }
        let args = self.shapes.iter_mut().flat_map(|(_, args)| args);
        args.for_each(|arg| arg.cut_below(depth - 1));
    }

    /// The values of the arguments, where it is a structure like this one. `None` if they may be any.
    pub fn arguments_like(&self, structure: &Term) -> Option<&[Values]> {
        let is_like = |(name, args): &&(Sym, Vec<Values>)| {
            Some(name) == structure.name() && args.len() == structure.args().len()
        };
        self.shapes.iter().find(is_like).map(|(_, args)| &args[..])
    }

    pub fn structure_names(&self) -> impl Iterator<Item = &str> {
        self.shapes.iter().map(|(name, _)| name.as_str())
    }

    /// Only code that never runs has such values.
    pub fn is_empty(&self) -> bool {
        self.kinds == 0 && self.constants.is_empty() && self.shapes.is_empty()
    }

    pub fn is_bound(&self) -> bool {
        self.kinds & UNBOUND == 0 && !self.is_empty()
    }

    /// No part of it can be a variable.
    pub fn is_constant(&self) -> bool {
        self.kinds_present() & (LIST | STRUCTURE) == 0 && !self.is_empty()
    }

    /// `None` if there may be others too.
    pub fn only_constants(&self) -> Option<&[Term]> {
        (self.kinds == 0 && self.shapes.is_empty()).then_some(&self.constants)
    }

    pub fn constants(&self) -> &[Term] {
        &self.constants
    }

    pub fn admits(&self, constant: &Term) -> bool {
        self.kinds & kind_of(constant) != 0 || self.constants.contains(constant)
    }

    fn kinds_present(&self) -> u8 {
        let whole = self.kinds | if self.shapes.is_empty() { 0 } else { STRUCTURE };
        (self.constants.iter()).fold(whole, |kinds, it| kinds | kind_of(it))
    }

    pub fn shares_a_kind_with(&self, other: &Values) -> bool {
        self.kinds_present() & other.kinds_present() != 0
    }

    /// Both may hold something, but never the same.
    pub fn excludes(&self, other: &Values) -> bool {
        self.is_bound() && other.is_bound() && self.meet(other).is_empty()
    }

    /// Adds the other's, and says whether any was new.
    pub fn join(&mut self, other: &Values) -> bool {
        if other.is_empty() || self.kinds & UNBOUND != 0 {
            return false;
        }
        let before = (self.kinds, self.constants.len());
        self.kinds |= other.kinds;
        for constant in &other.constants {
            if !self.admits(constant) {
                self.constants.push(constant.clone());
            }
        }
        if self.constants.len() > MOST_CONSTANTS {
            self.kinds = (self.constants.iter()).fold(self.kinds, |kinds, it| kinds | kind_of(it));
        }
        let has_new_shape = self.join_shapes(other);
        let kinds = self.kinds;
        self.constants.retain(|it| kinds & kind_of(it) == 0);
        has_new_shape || before != (self.kinds, self.constants.len())
    }

    fn join_shapes(&mut self, other: &Values) -> bool {
        let mut grew = false;
        for (name, args) in other.shapes.iter().filter(|_| self.kinds & STRUCTURE == 0) {
            match (self.shapes.iter_mut()).find(|own| own.0 == *name && own.1.len() == args.len()) {
                Some((_, own)) => own
                    .iter_mut()
                    .zip(args)
                    .for_each(|(own, arg)| grew |= own.join(arg)),
                None => {
                    self.shapes.push((name.clone(), args.clone()));
                    grew = true;
                }
            }
        }
        if self.shapes.len() > MOST_SHAPES || self.kinds & STRUCTURE != 0 {
            self.cut_below(0);
        }
        grew
    }

    fn common_shapes(&self, other: &Values) -> Vec<(Sym, Vec<Values>)> {
        if (self.kinds | other.kinds) & STRUCTURE != 0 {
            return [&self.shapes[..], &other.shapes].concat();
        }
        let common = |(name, args): &(Sym, Vec<Values>)| {
            let (_, others) =
                (other.shapes.iter()).find(|it| it.0 == *name && it.1.len() == args.len())?;
            let pairs = || args.iter().zip(others);
            (!pairs().any(|(a, b)| a.excludes(b)))
                .then(|| (name.clone(), pairs().map(|(a, b)| a.meet(b)).collect()))
        };
        self.shapes.iter().filter_map(common).collect()
    }

    pub fn meet(&self, other: &Values) -> Values {
        if self.kinds & UNBOUND != 0 {
            return other.clone();
        }
        let own = self.constants.iter().filter(|it| other.admits(it));
        let others = other.constants.iter();
        let others = others.filter(|it| self.kinds & kind_of(it) != 0);
        Values {
            kinds: self.kinds & other.kinds,
            constants: own.chain(others).cloned().collect(),
            shapes: self.common_shapes(other),
        }
    }

    pub fn without(&self, constant: &Term) -> Values {
        let mut rest = self.clone();
        rest.constants.retain(|it| it != constant);
        rest
    }

    /// As in "`tea`, `milk` or a number".
    pub fn describe(&self) -> String {
        let constants = self.constants.iter().map(|it| match it {
            Term::Str(text) => format!("`{:?}`", text.as_str()),
            _ => format!("`{it}`"),
        });
        let shapes = (self.shapes.iter())
            .map(|(name, args)| format!("`{name}({})`", vec!["_"; args.len()].join(", ")));
        alternatives(constants.chain(shapes).chain(nouns(self.kinds)))
    }

    /// As in "an atom or a number".
    pub fn describe_kinds(&self) -> String {
        alternatives(nouns(self.kinds_present()))
    }
}

fn nouns(kinds: u8) -> impl Iterator<Item = String> {
    let present = NOUNS.into_iter().filter(move |(kind, _)| kinds & kind != 0);
    present.map(|(_, noun)| noun.to_owned())
}

fn alternatives(items: impl Iterator<Item = String>) -> String {
    let mut items = Vec::from_iter(items);
    let last = items.pop().unwrap_or_default();
    match items.is_empty() {
        true => last,
        false => format!("{} or {last}", items.join(", ")),
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::{Term, Values};

    fn constant(number: u8) -> Term {
        match number % 3 {
            0 => Term::num(number.into()),
            1 => Term::atom(&format!("a{number}")),
            _ => Term::string(number.to_string()),
        }
    }

    fn values(numbers: &[u8]) -> Values {
        let mut all = Values::default();
        for &number in numbers {
            all.join(&Values::constant(constant(number)));
        }
        all
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: proptest::test_runner::RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn no_value_is_lost(a in prop::collection::vec(0..40u8, 0..30), b in prop::collection::vec(0..40u8, 0..30)) {
            let (mut union, common) = (values(&a), values(&a).meet(&values(&b)));
            union.join(&values(&b));
            for number in a.iter().chain(&b) {
                prop_assert!(union.admits(&constant(*number)));
                prop_assert!(common.admits(&constant(*number)) || !a.contains(number) || !b.contains(number));
            }
            prop_assert!(!union.join(&values(&a)) && !union.join(&values(&b)));
        }
    }
}
