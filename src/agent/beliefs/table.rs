//! The predicates of a belief base, found by functor.

use rustc_hash::FxHashMap;

use super::predicate::Predicate;
use crate::compile::functor_key;
use crate::query::Clause;
use crate::term::Term;

/// Up to this many predicates are searched in turn. As many may stay though they are empty, for a belief that comes and goes.
const FEW: usize = 12;

#[derive(Clone, Default)]
pub(super) struct Table {
    predicates: Vec<Predicate>,
    /// The first place of each key, while there are more than a few.
    by_key: Option<Box<FxHashMap<u64, usize>>>,
    /// By the low bits of a key, the place of a predicate that may have it. This saves most searches.
    hints: [u8; 32],
    /// How often a predicate has lost its last clause since the empty ones were dropped.
    emptied: u32,
}

impl Table {
    /// Also those that are empty now.
    pub fn all(&self) -> &[Predicate] {
        &self.predicates
    }

    /// It holds until a clause is removed.
    #[inline(always)]
    pub fn place_of(&self, literal: &Term) -> Option<usize> {
        let key = functor_key(literal);
        let hint = usize::from(self.hints[key as usize % 32]);
        match self.predicates.get(hint) {
            Some(hinted) if hinted.key() == key && is_for(hinted, literal) => Some(hint),
            _ => self.search(literal, key),
        }
    }

    #[inline(never)]
    fn search(&self, literal: &Term, key: u64) -> Option<usize> {
        let at = match &self.by_key {
            None => self.predicates.iter().position(|it| it.key() == key)?,
            Some(by_key) => *by_key.get(&key)?,
        };
        match is_for(&self.predicates[at], literal) {
            true => Some(at),
            false => self.place_among_equal_keys(literal, key),
        }
    }

    #[cold]
    fn place_among_equal_keys(&self, literal: &Term, key: u64) -> Option<usize> {
        (self.predicates.iter()).position(|it| it.key() == key && is_for(it, literal))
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
        self.hints[functor_key(literal) as usize % 32] = place as u8;
        match &mut self.by_key {
            Some(by_key) => _ = by_key.entry(functor_key(literal)).or_insert(place),
            None => self.index(),
        }
        place
    }

    fn index(&mut self) {
        let places = self.predicates.iter().enumerate().rev();
        self.by_key = (self.predicates.len() > FEW)
            .then(|| Box::new(places.map(|(at, it)| (it.key(), at)).collect()));
    }

    pub fn remove_clause(&mut self, place: usize, rank: i64) -> Option<Clause> {
        let predicate = &mut self.predicates[place];
        let clause = predicate.remove(rank)?;
        if predicate.len() == 0 && self.predicates.len() > FEW {
            self.emptied += 1;
            if self.emptied as usize * 2 > self.predicates.len() {
                self.drop_empty();
            }
        }
        Some(clause)
    }

    fn drop_empty(&mut self) {
        self.emptied = 0;
        if self.predicates.iter().filter(|it| it.len() == 0).count() > FEW {
            self.predicates.retain(|it| it.len() > 0);
            self.predicates.shrink_to_fit();
            self.index();
        }
    }
}

/// With one key, name and namespace, the arity and sign are the same too.
#[inline(always)]
fn is_for(predicate: &Predicate, literal: &Term) -> bool {
    match (predicate.sample(), literal) {
        (Term::Compound(own), Term::Compound(given)) if own.is_plain && given.is_plain => {
            own.name == given.name
        }
        (own, _) => own.name() == literal.name() && own.namespace() == literal.namespace(),
    }
}
