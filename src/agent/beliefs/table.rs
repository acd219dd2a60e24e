//! The predicates of a belief base, found by functor.

use std::collections::BTreeSet;

use super::predicate::Predicate;
use crate::compile::functor_key;
use crate::query::Clause;
use crate::term::Term;

/// This many predicates may stay though they are empty, for beliefs that come and go.
const FEW: usize = 12;

#[derive(Clone, Default)]
pub(super) struct Table {
    predicates: Vec<Predicate>,
    /// The place of each, at the low bits of its key or in the next that is free. At least half are free.
    /// Every query starts here, and a general hash map takes twice the instructions.
    places: Box<[u32]>,
    /// How often a predicate has lost its last clause since the empty ones were dropped.
    emptied: usize,
    /// The places of those that have a namespace, with that.
    in_namespaces: BTreeSet<(Term, u32)>,
}

const FREE: u32 = u32::MAX;

/// So few predicates need no places.
const SEARCHED_IN_TURN: usize = 3;

impl Table {
    /// Also those that are empty now.
    pub fn all(&self) -> &[Predicate] {
        &self.predicates
    }

    /// It holds until a clause is removed.
    #[inline(always)]
    pub fn place_of(&self, literal: &Term) -> Option<usize> {
        let key = functor_key(literal);
        if self.places.is_empty() {
            for (place, predicate) in self.predicates.iter().enumerate() {
                if predicate.is_for(literal, key) {
                    return Some(place);
                }
            }
            return None;
        }
        let (mut at, mask) = (key as usize, self.places.len().wrapping_sub(1));
        loop {
            let place = *self.places.get(at & mask)? as usize;
            let predicate = self.predicates.get(place)?;
            if predicate.is_for(literal, key) {
                return Some(place);
            }
            at = at.wrapping_add(1);
        }
    }

    #[inline(always)]
    pub fn at_mut(&mut self, place: usize) -> &mut Predicate {
        &mut self.predicates[place]
    }

    /// There must be none for the literal yet. Gives its place.
    pub fn add(&mut self, literal: &Term) -> usize {
        // There may be a million agents with a few predicates each.
        if self.predicates.len() < FEW {
            self.predicates.reserve_exact(1);
        }
        self.predicates.push(Predicate::new(literal));
        let place = self.predicates.len() - 1;
        self.file_by_namespace(place);
        match self.predicates.len() * 2 > self.places.len() {
            true => self.file_all(),
            false => self.file(place),
        }
        place
    }

    fn file_by_namespace(&mut self, place: usize) {
        let namespace = self.predicates[place].namespace().cloned();
        (self.in_namespaces).extend(namespace.map(|namespace| (namespace, place as u32)));
    }

    pub fn has_clause_in(&self, namespace: &Term) -> bool {
        let [first, last] = [0, u32::MAX].map(|place| (namespace.clone(), place));
        let mut places = self.in_namespaces.range(first..=last);
        places.any(|(_, place)| self.predicates[*place as usize].len() > 0)
    }

    fn file_all(&mut self) {
        self.places = Box::default();
        if self.predicates.len() > SEARCHED_IN_TURN {
            self.places = vec![FREE; (self.predicates.len() * 2).next_power_of_two()].into();
            (0..self.predicates.len()).for_each(|place| self.file(place));
        }
    }

    fn file(&mut self, place: usize) {
        let mask = self.places.len() - 1;
        let mut at = self.predicates[place].key() as usize & mask;
        while self.places[at] != FREE {
            at = (at + 1) & mask;
        }
        self.places[at] = place as u32;
    }

    pub fn remove_clause(&mut self, place: usize, rank: i64) -> Option<Clause> {
        let predicate = &mut self.predicates[place];
        let clause = predicate.remove(rank)?;
        self.emptied += usize::from(predicate.len() == 0);
        if self.emptied > FEW && self.emptied * 2 > self.predicates.len() {
            self.drop_empty(FEW);
        }
        Some(clause)
    }

    pub fn shed_spare_room(&mut self) {
        if self.emptied > 0 && self.predicates.len() <= FEW {
            self.drop_empty(0);
        }
    }

    /// Leaves them if there are no more than `tolerated`.
    fn drop_empty(&mut self, tolerated: usize) {
        self.emptied = 0;
        let empty = self.predicates.iter().filter(|it| it.len() == 0).count();
        if empty > tolerated {
            // In a new allocation: shrinking one by less than half frees nothing.
            let mut left = Vec::with_capacity(self.predicates.len() - empty);
            left.extend(self.predicates.drain(..).filter(|it| it.len() > 0));
            self.predicates = left;
            self.in_namespaces.clear();
            (0..self.predicates.len()).for_each(|place| self.file_by_namespace(place));
            self.file_all();
        }
    }
}
