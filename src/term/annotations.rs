//! The annotations of a belief or an event, kept beside its literal.

use std::fmt;
use std::hash::{Hash, Hasher};
use std::ops::Bound;

use triomphe::Arc;

use super::resemblance::may_pair;
use super::{Bindings, Compound, Cons, Renaming, Sym, Term, names};

/// More annotations than this are kept in a tree, unless they have variables.
const MOST_LISTED: usize = 32;

/// A sorted set of terms. Equal sets have the same form.
#[derive(Clone, Default)]
pub(crate) struct Annotations(Set);

/// With at most one pointer in each form, a set is passed in registers.
#[derive(Clone, Default)]
enum Set {
    #[default]
    Empty,
    /// Nearly every set is one `source(Name)`.
    Source(Sym),
    Listed(Arc<Cons>),
    /// A belief may have thousands of sources, which come and go one at a time.
    Tree(Arc<im::OrdSet<Term>>),
}

impl PartialEq for Annotations {
    #[inline]
    fn eq(&self, other: &Annotations) -> bool {
        match (&self.0, &other.0) {
            (Set::Source(own), Set::Source(other)) => own == other,
            (Set::Source(_), _) | (_, Set::Source(_)) => false,
            _ => self.stored().eq(other.stored()),
        }
    }
}

impl Eq for Annotations {}

impl Hash for Annotations {
    fn hash<H: Hasher>(&self, state: &mut H) {
        match &self.0 {
            Set::Source(agent) => agent.hash(state),
            _ => self.to_list().hash(state),
        }
    }
}

impl fmt::Debug for Annotations {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.to_list().fmt(f)
    }
}

impl Annotations {
    #[inline]
    pub fn source(agent: &Sym) -> Annotations {
        Annotations(Set::Source(agent.clone()))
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
        let items = || list.items().cloned();
        match lone_source(list) {
            Some(Term::Atom(agent)) => Annotations::source(agent),
            _ if list.items().nth(MOST_LISTED).is_some() && list.items().all(Term::is_ground) => {
                Annotations(Set::Tree(Arc::new(items().collect())))
            }
            _ if matches!(list.end(), Term::Nil) => Annotations::listed(list.clone()),
            _ => Annotations::listed(Term::list(items())),
        }
    }

    fn listed(list: Term) -> Annotations {
        match list {
            Term::Cons(cell) => Annotations(Set::Listed(cell)),
            _ => Annotations::default(),
        }
    }

    /// The literal without its annotations, and the annotations.
    #[inline(always)]
    pub fn split(literal: Term) -> (Term, Annotations) {
        match &literal {
            Term::Compound(compound) if !compound.is_plain => Annotations::split_annotated(literal),
            _ => (literal, Annotations::default()),
        }
    }

    fn split_annotated(literal: Term) -> (Term, Annotations) {
        (
            literal.without_annots(),
            Annotations::from_sorted(literal.annots()),
        )
    }

    #[inline(always)]
    pub fn release(self) {
        match self.0 {
            Set::Source(agent) => drop(agent),
            other => drop(other),
        }
    }

    /// As a pattern whose variable `tail` takes all other annotations. It is for `cover` only.
    pub fn with_tail(&self, tail: &Term) -> Annotations {
        Annotations::listed(Term::list_with_tail(self.to_vec(), tail.clone()))
    }

    /// The literal with these annotations on it.
    pub fn on(&self, literal: &Term) -> Term {
        literal.with_annots(self.to_list())
    }

    pub fn to_list(&self) -> Term {
        match &self.0 {
            Set::Empty => Term::Nil,
            Set::Source(agent) => Term::cons(source(&agent.into()), Term::Nil),
            Set::Listed(cell) => Term::Cons(cell.clone()),
            Set::Tree(tree) => Term::list(tree.iter().cloned()),
        }
    }

    pub fn to_vec(&self) -> Vec<Term> {
        self.to_list().items().cloned().collect()
    }

    /// All but a lone source.
    fn stored(&self) -> impl Iterator<Item = &Term> {
        let (first, rest, tree) = match &self.0 {
            Set::Empty | Set::Source(_) => (None, &Term::Nil, None),
            Set::Listed(cell) => (Some(&cell.head), &cell.tail, None),
            Set::Tree(tree) => (None, &Term::Nil, Some(tree.iter())),
        };
        (first.into_iter().chain(rest.items())).chain(tree.into_iter().flatten())
    }

    #[inline(always)]
    pub fn is_empty(&self) -> bool {
        matches!(self.0, Set::Empty)
    }

    /// The agent, if the one annotation is its `source`.
    #[inline(always)]
    pub fn lone_source(&self) -> Option<&Sym> {
        match &self.0 {
            Set::Source(agent) => Some(agent),
            _ => None,
        }
    }

    /// More than one annotation, so a pattern may match in several ways.
    #[inline]
    pub fn is_several(&self) -> bool {
        match &self.0 {
            Set::Listed(cell) => !matches!(cell.tail, Term::Nil),
            set => matches!(set, Set::Tree(_)),
        }
    }

    #[inline(always)]
    pub fn var_count(&self) -> u32 {
        match &self.0 {
            Set::Listed(cell) if !cell.ground => self.to_list().var_count(),
            _ => 0,
        }
    }

    /// The argument of each `source(..)`.
    pub fn sources(&self) -> impl Iterator<Item = Term> {
        let stored = self.stored().filter_map(source_of).cloned();
        self.lone_source().map(Term::from).into_iter().chain(stored)
    }

    #[inline]
    pub fn has_source(&self) -> bool {
        match &self.0 {
            Set::Empty => false,
            Set::Source(_) => true,
            _ => self.sources().next().is_some(),
        }
    }

    /// The argument of the annotation `name(..)`.
    pub fn value_of(&self, name: &Sym) -> Option<&Term> {
        self.stored()
            .find_map(|annot| annot.args_of(name, 1)?.first())
    }

    /// A change or goal that names no source comes from the agent itself.
    #[inline]
    pub fn or_own(self) -> Annotations {
        if self.is_empty() {
            std::mem::forget(self);
            return Annotations::own();
        }
        self.with_a_source()
    }

    fn with_a_source(self) -> Annotations {
        if self.has_source() {
            self
        } else {
            self.union(&Annotations::own())
        }
    }

    pub fn union(&self, other: &Annotations) -> Annotations {
        match &self.0 {
            Set::Tree(own) if other.var_count() == 0 => {
                let mut all = im::OrdSet::clone(own);
                all.extend(other.to_vec());
                Annotations(Set::Tree(Arc::new(all)))
            }
            _ => Annotations::new(self.to_vec().into_iter().chain(other.to_vec())),
        }
    }

    #[inline]
    pub fn without(&self, other: &Annotations) -> Annotations {
        match (self.lone_source(), other.lone_source()) {
            (Some(own), Some(other)) if own == other => Annotations::default(),
            (Some(own), Some(_)) => Annotations::source(own),
            _ => self.without_several(other),
        }
    }

    fn without_several(&self, other: &Annotations) -> Annotations {
        match (&self.0, &other.0) {
            (Set::Tree(own), _) => {
                let mut left = im::OrdSet::clone(own);
                (other.to_list().items()).for_each(|annot| drop(left.remove(annot)));
                match left.len() {
                    ..=MOST_LISTED => Annotations::new(left),
                    _ => Annotations(Set::Tree(Arc::new(left))),
                }
            }
            (_, Set::Tree(other)) => self.filtered(|annot| !other.contains(annot)),
            _ => {
                let other = other.to_vec();
                self.filtered(|annot| other.binary_search(annot).is_err())
            }
        }
    }

    fn filtered(&self, stays: impl Fn(&Term) -> bool) -> Annotations {
        Annotations::from_sorted(&Term::list(self.to_vec().into_iter().filter(stays)))
    }

    /// Whether every one of the others is among these.
    #[inline]
    pub fn include(&self, others: &Annotations) -> bool {
        match (self.lone_source(), others.lone_source()) {
            (Some(own), Some(other)) => own == other,
            _ => others.without_several(self).is_empty(),
        }
    }

    pub fn without_sources(&self) -> Annotations {
        self.filtered(|annot| source_of(annot).is_none())
    }

    /// These annotations as heard from `teller`: older sources nest inside the new one.
    #[inline(always)]
    pub fn told_by(self, teller: Term) -> Annotations {
        match teller {
            Term::Atom(agent) if self.is_empty() => {
                std::mem::forget(self);
                Annotations(Set::Source(agent))
            }
            teller => self.passed_on_by(teller),
        }
    }

    #[inline(never)]
    fn passed_on_by(self, teller: Term) -> Annotations {
        let (sources, others): (Vec<Term>, Vec<Term>) = self
            .to_vec()
            .into_iter()
            .partition(|annot| source_of(annot).is_some());
        let source = source(&teller).with_more_annots(sources);
        Annotations::new(others.into_iter().chain([source]))
    }

    /// Like `cover`, for a set whose variables are at base 0.
    #[inline]
    pub fn cover_set(&self, own_base: u32, wanted: &Annotations, bindings: &Bindings) -> bool {
        match (self.lone_source(), wanted.lone_source()) {
            (Some(own), Some(wanted)) => own == wanted,
            _ => self.cover(own_base, &wanted.to_list(), 0, bindings),
        }
    }

    /// Whether the annotation list `pattern` is among these, binding its variables.
    #[inline(always)]
    pub fn cover(&self, own_base: u32, pattern: &Term, base: u32, bindings: &Bindings) -> bool {
        matches!(pattern, Term::Nil) || self.cover_some(own_base, pattern, base, bindings)
    }

    fn cover_some(&self, own_base: u32, pattern: &Term, base: u32, bindings: &Bindings) -> bool {
        if let (Some(own), Some(agent)) = (self.lone_source(), lone_source(pattern)) {
            return bindings.unify_with_ground(std::slice::from_ref(agent), base, &[own.into()]);
        }
        // Most clauses that are tried lack one, and pairing them properly takes several allocations.
        let is_missing = |wanted| !self.stored().any(|own| may_pair(wanted, own));
        if matches!(self.0, Set::Listed(_)) && pattern.items().any(is_missing) {
            return false;
        }
        let offered = match self.sources_for(pattern, base, bindings) {
            Some(mut sources) => {
                let wanted = bindings.resolve(pattern, base);
                let fits = |own: &Term| wanted.items().all(|it| bindings.would_unify(it, own));
                Term::list(sources.find(fits))
            }
            None => self.to_list(),
        };
        bindings.unify_annots(pattern, base, &offered, own_base)
    }

    /// For a large set and the pattern `[source(Agent)]`: in order, the annotations that may match.
    pub fn sources_for(
        &self,
        pattern: &Term,
        base: u32,
        bindings: &Bindings,
    ) -> Option<impl Iterator<Item = Term> + Clone + use<>> {
        let Set::Tree(tree) = &self.0 else {
            return None;
        };
        let agent = bindings.deref(lone_source(pattern)?, base).0;
        let (tree, name) = (tree.clone(), agent.as_atom().cloned());
        let least = name
            .as_ref()
            .map_or(Term::num(f64::NEG_INFINITY), Term::from);
        let first = tree.get_next(&source(&least)).cloned();
        let later = std::iter::successors(first, move |last| {
            let mut later = tree.range::<_, Term>((Bound::Excluded(last), Bound::Unbounded));
            later.next().cloned()
        });
        Some(later.take_while(move |annot| {
            annot.name() == Some(&names::SOURCE)
                && (name.is_none() || annot.args().first().and_then(Term::name) == name.as_ref())
        }))
    }
}

impl Bindings {
    /// `export_with`. For a literal whose only annotation is the name of its source, or that has none and so is
    /// the agent's own, that comes apart. This saves building a list only to take it off again.
    #[inline(always)]
    pub fn export_sourced(
        &self,
        term: &Term,
        base: u32,
        renaming: &mut Renaming,
    ) -> (Term, Option<Annotations>) {
        if let Term::Compound(literal) = term
            && literal.is_literal()
            && !(literal.ground && literal.is_plain)
            && !literal.negated
            && !literal.args().is_empty()
            && let Some(source) = match literal.is_plain {
                true => Some(&names::SELF),
                false => self.source_named(literal, base),
            }
        {
            let bare = self.copy_plain(literal, base, renaming, 0);
            return (bare, Some(Annotations::source(source)));
        }
        (self.export_with(term, base, renaming), None)
    }

    fn source_named<'t>(&'t self, literal: &'t Compound, base: u32) -> Option<&'t Sym> {
        let agent = lone_source(literal.annots()).filter(|_| literal.namespace().is_none())?;
        self.deref(agent, base).0.as_atom()
    }
}

fn source(agent: &Term) -> Term {
    Term::structure(&names::SOURCE, [agent.clone()])
}

/// `X` in `source(X)`.
fn source_of(annot: &Term) -> Option<&Term> {
    annot.args_of(&names::SOURCE, 1)?.first()
}

/// `X` in `[source(X)]`.
#[inline]
pub(crate) fn lone_source(list: &Term) -> Option<&Term> {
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
        let annot = |kinds: usize| {
            (0..kinds).prop_map(|n| match (n % 8, source(&Term::atom(&format!("a{n}")))) {
                (0..5, told) => told,
                (5, told) => told.with_more_annots([source(&Term::atom("b"))]),
                _ => Term::from(n),
            })
        };
        let large = MOST_LISTED - 2..MOST_LISTED + 6;
        prop_oneof![
            prop::collection::btree_set(annot(8), 0..4),
            prop::collection::btree_set(annot(60), large),
        ]
    }

    proptest! {
        #![proptest_config(ProptestConfig { cases: 500, rng_seed: RngSeed::Fixed(5), ..Default::default() })]

        #[test]
        fn annotations_are_sets(a in set(), b in set()) {
            let (own, other) = (Annotations::new(a.clone()), Annotations::new(b.clone()));
            prop_assert_eq!(own.union(&other), Annotations::new(&a | &b));
            prop_assert_eq!(own.without(&other), Annotations::new(&a - &b));
            prop_assert_eq!(own.include(&other), a.is_superset(&b));
        }

        #[test]
        fn a_source_is_found_as_in_a_list(set in set(), agent in prop::option::of(0..60)) {
            let agent = agent.map_or(Term::var(0), |n| Term::atom(&format!("a{n}")));
            let pattern = Term::list([source(&agent)]);
            let found = |cover: &dyn Fn(&Bindings) -> bool| {
                let mut bindings = Bindings::default();
                bindings.allocate(1);
                cover(&bindings).then(|| bindings.export(&agent, 0))
            };
            prop_assert_eq!(
                found(&|bindings| Annotations::new(set.clone()).cover(0, &pattern, 0, bindings)),
                found(&|bindings| bindings.unify_annots(&pattern, 0, &Term::list(set.clone()), 0))
            );
        }
    }
}
