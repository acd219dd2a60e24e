//! Finds, among many terms, those that may unify with another. Both may have variables anywhere.
//!
//! Terms that have values in the same places form a family. A search looks in each family once, by the values
//! in the places that it shares with it, and builds the index for those places the first time.

use std::collections::{BTreeMap, BTreeSet};

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::footprint::hash_of;
use crate::term::{Kind, Term, names};

/// Up to about this many, looking at each beats an index.
pub(super) const FEW: usize = 32;

/// The outermost values tell terms apart well enough, and a set of places then fits in a word.
const MOST_PLACES: usize = u64::BITS as usize;

/// The values in some terms, as hashes. Terms that unify agree wherever both have one.
#[derive(Clone)]
pub(super) struct Outline {
    /// Outlines with different roots never meet.
    root: u64,
    /// Each place with its value, in the order of the places.
    values: SmallVec<[(u64, u64); 2]>,
}

/// `None` for what may unify with terms of different hashes: a variable, arithmetic or code.
fn outside_hash(term: &Term) -> Option<u64> {
    match term {
        // In a protocol message these stand for values that are not settled.
        Term::Atom(name) if *name == names::OUT || name.as_str() == "several" => None,
        Term::Var(_) => None,
        Term::Cons(_) => Some(1),
        _ => match term.kind() {
            Some(Kind::Literal) => Some(name_hash(term)),
            Some(_) => None,
            None => Some(hash_of(term)),
        },
    }
}

/// Of a literal's name and arity. Its sign, namespace and annotations are left out.
pub(super) fn name_hash(literal: &Term) -> u64 {
    let name = literal.name().map_or(0, |name| name.stable_hash());
    name.wrapping_add(literal.args().len() as u64)
}

impl Outline {
    pub fn new<'t>(root: u64, terms: impl IntoIterator<Item = &'t Term>) -> Outline {
        let place = |outer: u64, at: usize| hash_of((outer, at));
        let terms = terms.into_iter().enumerate();
        let mut parts: SmallVec<[(u64, &Term); 8]> =
            terms.map(|(at, term)| (place(0, at), term)).collect();
        let (mut values, mut next) = (SmallVec::new(), 0);
        while values.len() < MOST_PLACES
            && let Some(&(own, term)) = parts.get(next)
        {
            next += 1;
            let Some(value) = outside_hash(term) else {
                continue;
            };
            values.push((own, value));
            match term {
                Term::Cons(cell) => {
                    parts.extend([(place(own, 0), &cell.head), (place(own, 1), &cell.tail)])
                }
                _ => parts.extend((0..).map(|at| place(own, at)).zip(term.args())),
            }
        }
        values.sort_unstable();
        Outline { root, values }
    }

    /// How many places have a value.
    pub fn detail(&self) -> usize {
        self.values.len()
    }

    fn places(&self) -> impl Iterator<Item = u64> {
        self.values.iter().map(|(place, _)| *place)
    }

    fn values(&self) -> impl Iterator<Item = u64> {
        self.values.iter().map(|(_, value)| *value)
    }

    fn value_at(&self, place: u64) -> Option<u64> {
        let at = self.values.binary_search_by_key(&place, |(own, _)| *own);
        Some(self.values[at.ok()?].1)
    }
}

/// Of the values whose bits are set.
fn hash_at(mask: u64, values: impl IntoIterator<Item = u64>) -> u64 {
    let values = values.into_iter().enumerate();
    let chosen = values.filter(|(at, _)| mask >> at & 1 == 1);
    chosen.fold(0, |all, (_, value)| hash_of((all, value)))
}

/// Items under outlines. An item may be under several, but must then be removed from all of them together.
#[derive(Clone)]
pub(super) struct Patterns<T>(FxHashMap<u64, Vec<Family<T>>>);

/// The hash of all values, and the item. No item sorts before `None`, so that starts a range.
type Member<T> = (u64, Option<T>);

/// The hash of some values, the item, and the hash of all.
type Entry<T> = (u64, Option<T>, u64);

fn entry<T>(mask: u64, values: impl IntoIterator<Item = u64>, (all, item): Member<T>) -> Entry<T> {
    (hash_at(mask, values), item, all)
}

#[derive(Clone)]
struct Family<T> {
    places: Box<[u64]>,
    members: BTreeMap<Member<T>, SmallVec<[u64; 2]>>,
    /// For each set of places by which it has been searched: the members by the hash of their values there.
    indexes: Vec<(u64, BTreeSet<Entry<T>>)>,
}

impl<T> Default for Patterns<T> {
    fn default() -> Self {
        Patterns(FxHashMap::default())
    }
}

impl<T: Copy + Ord> Family<T> {
    fn is_for(&self, outline: &Outline) -> bool {
        self.places.iter().copied().eq(outline.places())
    }

    /// Visits in order the items that agree with an outline, until `visit` returns false.
    fn visit(&mut self, outline: &Outline, visit: impl FnMut(T) -> bool) {
        let (mut mask, mut shared) = (0, SmallVec::<[u64; 8]>::new());
        for (at, &place) in self.places.iter().enumerate() {
            if let Some(value) = outline.value_at(place) {
                mask |= 1 << at;
                shared.push(value);
            }
        }
        let hash = hash_at(u64::MAX, shared.iter().copied());
        let fitting = |(own, item): Member<T>| item.filter(|_| own == hash);
        if shared.len() == self.places.len() {
            let members = self.members.range((hash, None)..);
            members.map_while(|(it, _)| fitting(*it)).all(visit);
        } else {
            let entries = self.index_by(mask).range((hash, None, 0)..);
            entries.map_while(|it| fitting((it.0, it.1))).all(visit);
        }
    }

    fn index_by(&mut self, mask: u64) -> &BTreeSet<Entry<T>> {
        let known = self.indexes.iter().position(|(own, _)| *own == mask);
        let at = known.unwrap_or_else(|| {
            let members = self.members.iter();
            let entries =
                members.map(|(member, values)| entry(mask, values.iter().copied(), *member));
            self.indexes.push((mask, entries.collect()));
            self.indexes.len() - 1
        });
        &self.indexes[at].1
    }
}

impl<T: Copy + Ord> Patterns<T> {
    #[inline]
    pub fn has_root(&self, root: u64) -> bool {
        self.0.contains_key(&root)
    }

    pub fn insert(&mut self, outline: &Outline, item: T) {
        let families = self.0.entry(outline.root).or_default();
        let known = families.iter().position(|it| it.is_for(outline));
        let at = known.unwrap_or_else(|| {
            families.push(Family {
                places: outline.places().collect(),
                members: BTreeMap::new(),
                indexes: Vec::new(),
            });
            families.len() - 1
        });
        let (family, member) = (&mut families[at], member(outline, item));
        for (mask, index) in &mut family.indexes {
            index.insert(entry(*mask, outline.values(), member));
        }
        family.members.insert(member, outline.values().collect());
    }

    /// A family goes with its last member, and a root with its last family.
    pub fn remove(&mut self, outline: &Outline, item: T) {
        let Some(families) = self.0.get_mut(&outline.root) else {
            return;
        };
        let Some(at) = families.iter().position(|it| it.is_for(outline)) else {
            return;
        };
        let (family, member) = (&mut families[at], member(outline, item));
        for (mask, index) in &mut family.indexes {
            index.remove(&entry(*mask, outline.values(), member));
        }
        family.members.remove(&member);
        if family.members.is_empty() {
            families.swap_remove(at);
        }
        if families.is_empty() {
            self.0.remove(&outline.root);
            shrink(&mut self.0);
        }
    }

    /// Appends the items under outlines that agree with this one, in no order and perhaps more than once.
    pub fn find(&mut self, outline: &Outline, found: &mut Vec<T>) {
        for family in self.0.get_mut(&outline.root).into_iter().flatten() {
            family.visit(outline, |item| {
                found.push(item);
                true
            });
        }
    }

    /// The least of them that `is_it` picks.
    pub fn first(&mut self, outline: &Outline, mut is_it: impl FnMut(T) -> bool) -> Option<T> {
        let mut least = None;
        for family in self.0.get_mut(&outline.root).into_iter().flatten() {
            family.visit(outline, |item| {
                let is_less = least.is_none_or(|least| item < least);
                let is_found = is_less && is_it(item);
                least = is_found.then_some(item).or(least);
                is_less && !is_found
            });
        }
        least
    }
}

fn member<T>(outline: &Outline, item: T) -> Member<T> {
    (hash_at(u64::MAX, outline.values()), Some(item))
}

/// Frees the room of a map that has lost most of its entries.
#[inline]
pub(super) fn shrink<K: Eq + std::hash::Hash, V, S: std::hash::BuildHasher>(
    map: &mut std::collections::HashMap<K, V, S>,
) {
    if map.capacity() > 8 * (map.len() + FEW) {
        map.shrink_to(2 * map.len());
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;
    use crate::term::{Bindings, Sym};

    fn terms() -> impl Strategy<Value = Term> {
        let leaf = prop_oneof![
            Just(Term::var(0)),
            (0..2_usize).prop_map(Term::from),
            Just(Term::atom("a")),
            Just(Term::string("a")),
            Just(Term::Nil),
        ];
        leaf.prop_recursive(3, 8, 2, |inner| {
            prop_oneof![
                prop::collection::vec(inner.clone(), 1..3)
                    .prop_map(|args| Term::structure(&Sym::new("f"), args)),
                (inner.clone(), inner).prop_map(|(head, tail)| Term::cons(head, tail)),
            ]
        })
    }

    /// An outline does not know which variables are the same.
    fn with_own_variables(term: &Term, count: &mut u32) -> Term {
        if !term.is_var() {
            return term.map_parts(|part| with_own_variables(part, count));
        }
        *count += 1;
        Term::var(*count - 1)
    }

    fn unify(left: &[Term; 2], right: &[Term; 2]) -> bool {
        let mut count = 0;
        let [left, right] =
            [left, right].map(|pair| with_own_variables(&Term::list(pair.clone()), &mut count));
        let mut bindings = Bindings::default();
        bindings.allocate(count);
        bindings.unify(&left, 0, &right, 0)
    }

    proptest! {
        #![proptest_config(ProptestConfig { cases: 30, rng_seed: RngSeed::Fixed(3), ..Default::default() })]

        #[test]
        fn a_search_finds_just_what_unifies_and_nothing_is_left(
            steps in prop::collection::vec((0..4_u8, [terms(), terms()]), 0..150)
        ) {
            let (mut patterns, mut held) = (Patterns::default(), Vec::new());
            for (item, (kind, pair)) in steps.into_iter().enumerate() {
                let (outline, mut found) = (Outline::new(7, &pair), Vec::new());
                patterns.find(&outline, &mut found);
                found.sort_unstable();
                let odd = found.iter().copied().find(|item| item % 2 == 1);
                prop_assert_eq!(patterns.first(&outline, |item| item % 2 == 1), odd);
                let fitting = held.iter().filter(|(_, other)| unify(&pair, other));
                prop_assert_eq!(found, fitting.map(|(item, _)| *item).collect::<Vec<usize>>());
                if kind > 0 {
                    patterns.insert(&outline, item);
                    held.push((item, pair));
                } else if !held.is_empty() {
                    let (item, pair) = held.remove(item % held.len());
                    patterns.remove(&Outline::new(7, &pair), item);
                }
            }
            held.iter().for_each(|(item, pair)| patterns.remove(&Outline::new(7, pair), *item));
            prop_assert!(patterns.0.is_empty());
        }
    }
}
