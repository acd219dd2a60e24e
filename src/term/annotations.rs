//! The annotations of a belief or an event, kept beside its literal.

use super::{Bindings, Sym, Term, names};

/// A sorted set of terms. Nearly every set is one `source(Name)`, which is stored as just that atom.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct Annotations(Term);

impl Annotations {
    #[inline]
    pub fn source(agent: &Sym) -> Annotations {
        Annotations(Term::from(agent))
    }

    #[inline]
    pub fn own() -> Annotations {
        Annotations::source(&names::SELF)
    }

    pub fn new(items: impl IntoIterator<Item = Term>) -> Annotations {
        let mut items: Vec<Term> = items.into_iter().collect();
        items.sort();
        items.dedup();
        Annotations::from_sorted(&Term::list(items))
    }

    fn from_sorted(list: &Term) -> Annotations {
        match lone_source(list) {
            Some(Term::Atom(agent)) => Annotations::source(agent),
            _ if matches!(list.end(), Term::Nil) => Annotations(list.clone()),
            _ => Annotations(Term::list(list.items().cloned())),
        }
    }

    /// The literal without its annotations, and the annotations.
    #[inline]
    pub fn split(literal: Term) -> (Term, Annotations) {
        match literal.annots() {
            Term::Nil => (literal, Annotations::default()),
            _ => Annotations::split_annotated(literal),
        }
    }

    fn split_annotated(literal: Term) -> (Term, Annotations) {
        (
            literal.without_annots(),
            Annotations::from_sorted(literal.annots()),
        )
    }

    #[inline]
    pub fn release(self) {
        self.0.release();
    }

    /// As a pattern whose variable `tail` takes all other annotations. It is for `cover` only.
    pub fn with_tail(&self, tail: &Term) -> Annotations {
        Annotations(Term::list_with_tail(self.to_vec(), tail.clone()))
    }

    /// The literal with these annotations on it.
    pub fn on(&self, literal: &Term) -> Term {
        literal.with_annots(self.to_list())
    }

    pub fn to_list(&self) -> Term {
        match &self.0 {
            Term::Atom(_) => {
                Term::cons(Term::structure(&names::SOURCE, [self.0.clone()]), Term::Nil)
            }
            list => list.clone(),
        }
    }

    pub fn to_vec(&self) -> Vec<Term> {
        self.to_list().items().cloned().collect()
    }

    #[inline]
    pub fn is_empty(&self) -> bool {
        matches!(self.0, Term::Nil)
    }

    /// The agent, if the one annotation is its `source`.
    #[inline]
    pub fn lone_source(&self) -> Option<&Sym> {
        self.0.as_atom()
    }

    /// More than one annotation, so a pattern may match in several ways.
    #[inline]
    pub fn is_several(&self) -> bool {
        matches!(&self.0, Term::Cons(cell) if !matches!(cell.tail, Term::Nil))
    }

    #[inline]
    pub fn var_count(&self) -> u32 {
        self.0.var_count()
    }

    /// The argument of each `source(..)`.
    pub fn sources(&self) -> impl Iterator<Item = &Term> {
        let listed = self.0.items().filter_map(source_of);
        self.0.as_atom().map(|_| &self.0).into_iter().chain(listed)
    }

    /// The argument of the annotation `name(..)`.
    pub fn value_of(&self, name: &Sym) -> Option<&Term> {
        self.0
            .items()
            .find_map(|annot| annot.args_of(name, 1)?.first())
    }

    /// A change or goal that names no source comes from the agent itself.
    #[inline]
    pub fn or_own(self) -> Annotations {
        match self.0 {
            Term::Nil => {
                self.release();
                Annotations::own()
            }
            _ => self.with_a_source(),
        }
    }

    fn with_a_source(self) -> Annotations {
        if self.sources().next().is_some() {
            self
        } else {
            self.union(&Annotations::own())
        }
    }

    /// A belief may have thousands of sources, so a single new one is inserted in order, and the tail is shared.
    pub fn union(&self, other: &Annotations) -> Annotations {
        let (own, more) = (self.to_list(), other.to_vec());
        let [one] = &more[..] else {
            return Annotations::new(own.items().cloned().chain(more));
        };
        let cells: Vec<&Term> =
            std::iter::successors(Some(&own), |rest| rest.uncons().map(|(_, tail)| tail)).collect();
        let index = cells.partition_point(|rest| rest.uncons().is_some_and(|(head, _)| head < one));
        if cells[index].items().next() == Some(one) {
            return self.clone();
        }
        let rest = Term::cons(one.clone(), cells[index].clone());
        Annotations::from_sorted(&Term::list_with_tail(
            own.items().take(index).cloned().collect(),
            rest,
        ))
    }

    pub fn without(&self, other: &Annotations) -> Annotations {
        if self == other {
            return Annotations::default();
        }
        let (own, other) = (self.to_list(), other.to_list());
        let other: Vec<&Term> = other.items().collect();
        Annotations::from_sorted(&Term::list(
            own.items()
                .filter(|annot| other.binary_search(annot).is_err())
                .cloned(),
        ))
    }

    pub fn without_sources(&self) -> Annotations {
        Annotations::new(
            self.to_vec()
                .into_iter()
                .filter(|annot| source_of(annot).is_none()),
        )
    }

    /// These annotations as heard from `teller`: older sources nest inside the new one.
    pub fn told_by(&self, teller: &Term) -> Annotations {
        if let (Term::Nil, Term::Atom(agent)) = (&self.0, teller) {
            return Annotations::source(agent);
        }
        let (sources, others): (Vec<Term>, Vec<Term>) = self
            .to_vec()
            .into_iter()
            .partition(|annot| source_of(annot).is_some());
        let source = Term::structure(&names::SOURCE, [teller.clone()]).with_more_annots(sources);
        Annotations::new(others.into_iter().chain([source]))
    }

    /// Like `cover`, for a set whose variables are at base 0.
    #[inline]
    pub fn cover_set(&self, own_base: u32, wanted: &Annotations, bindings: &Bindings) -> bool {
        match (&self.0, &wanted.0) {
            (Term::Atom(own), Term::Atom(wanted)) => own == wanted,
            _ => self.cover(own_base, &wanted.to_list(), 0, bindings),
        }
    }

    /// Whether the annotation list `pattern` is among these, binding its variables.
    #[inline]
    pub fn cover(&self, own_base: u32, pattern: &Term, base: u32, bindings: &Bindings) -> bool {
        matches!(pattern, Term::Nil) || self.cover_some(own_base, pattern, base, bindings)
    }

    fn cover_some(&self, own_base: u32, pattern: &Term, base: u32, bindings: &Bindings) -> bool {
        match (&self.0, lone_source(pattern)) {
            (Term::Atom(_), Some(agent)) => bindings.unify(agent, base, &self.0, 0),
            _ => bindings.unify_annots(pattern, base, &self.to_list(), own_base),
        }
    }
}

/// `X` in `source(X)`.
fn source_of(annot: &Term) -> Option<&Term> {
    annot.args_of(&names::SOURCE, 1)?.first()
}

/// `X` in `[source(X)]`.
#[inline]
pub(super) fn lone_source(list: &Term) -> Option<&Term> {
    let Term::Cons(cell) = list else { return None };
    let source = cell
        .head
        .as_compound()
        .filter(|source| source.is_plain && !source.negated)?;
    match (&cell.tail, source.args()) {
        (Term::Nil, [agent]) if source.name == names::SOURCE => Some(agent),
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    fn set() -> impl Strategy<Value = BTreeSet<Term>> {
        let annot = (0..8_usize).prop_map(|n| match n {
            0..5 => Term::structure(&names::SOURCE, [Term::atom(&format!("a{n}"))]),
            _ => Term::from(n),
        });
        prop::collection::btree_set(annot, 0..4)
    }

    proptest! {
        #![proptest_config(ProptestConfig { cases: 500, rng_seed: RngSeed::Fixed(5), ..Default::default() })]

        #[test]
        fn annotations_are_sets(a in set(), b in set()) {
            let (own, other) = (Annotations::new(a.clone()), Annotations::new(b.clone()));
            prop_assert_eq!(own.union(&other), Annotations::new(&a | &b));
            prop_assert_eq!(own.without(&other), Annotations::new(&a - &b));
        }
    }
}
