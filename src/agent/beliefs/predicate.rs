//! The clauses of one predicate: a flat vector while they are few, then pages with indexes.

use super::pages::{Pages, place_of};
use crate::compile::functor_key;
use crate::query::Clause;
use crate::term::{Annotations, Term};

/// Measured: up to about this many, a scan beats an index.
const FEW: usize = 24;
/// A large predicate that has shrunk to this many gives up its indexes.
const FEW_AGAIN: usize = 4;

/// Whether a belief, rule or plan goes before or after the others.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Insert {
    First,
    Last,
}

#[derive(Clone)]
pub(crate) struct Predicate {
    /// The `functor_key` of its literals.
    key: u64,
    /// Its name, or else its sample if it is negated or in a namespace. There may be a million agents with a few each.
    functor: Term,
    arity: u32,
    rules: u32,
    clauses: Clauses,
}

/// In order of rank.
#[derive(Clone)]
pub(super) enum Clauses {
    Few(Vec<Clause>),
    Many(Box<Pages>),
}

/// A literal with the same name, arity, sign and namespace, over variables.
pub(crate) fn sample_of(literal: &Term) -> Term {
    let variables = || (0..literal.args().len() as u32).map(Term::var);
    match literal.as_compound() {
        Some(plain) if plain.is_plain_literal() && !plain.negated => {
            Term::structure(&plain.name, variables())
        }
        _ => literal.edited(|sample| {
            (sample.args, sample.span) = (variables().collect(), None);
            sample.set_annots(Term::Nil);
        }),
    }
}

/// `==`, for slices of one length, without a call for numbers and atoms.
#[inline(always)]
fn are_equal(own: &[Term], given: &[Term]) -> bool {
    for pair in own.iter().zip(given) {
        match pair {
            (Term::Num(own), Term::Num(given)) if own.get() == given.get() => {}
            (Term::Num(own), Term::Num(_)) if !own.get().is_nan() => return false,
            (Term::Atom(own), Term::Atom(given)) if own != given => return false,
            (own, given) if own != given => return false,
            _ => {}
        }
    }
    true
}

impl Predicate {
    pub(super) fn new(literal: &Term) -> Predicate {
        Predicate {
            key: functor_key(literal),
            functor: match literal.name() {
                Some(name) if !literal.is_negated() && literal.namespace().is_none() => name.into(),
                _ => sample_of(literal),
            },
            arity: literal.args().len() as u32,
            rules: 0,
            clauses: Clauses::Few(Vec::with_capacity(1)),
        }
    }

    #[inline]
    pub fn key(&self) -> u64 {
        self.key
    }

    /// With one key, name and namespace, the arity and sign are the same too.
    #[inline(always)]
    pub(super) fn is_for(&self, literal: &Term, key: u64) -> bool {
        self.key == key
            && match (&self.functor, literal.namespace()) {
                (Term::Atom(name), None) => literal.name() == Some(name),
                _ => self.has_name_and_namespace_of(literal),
            }
    }

    #[inline(never)]
    fn has_name_and_namespace_of(&self, literal: &Term) -> bool {
        (self.functor.name(), self.functor.namespace()) == (literal.name(), literal.namespace())
    }

    /// A literal with this predicate's functor, over variables.
    pub fn sample(&self) -> Term {
        match &self.functor {
            Term::Atom(name) => Term::structure(name, (0..self.arity).map(Term::var)),
            sample => sample.clone(),
        }
    }

    pub fn namespace(&self) -> Option<&Term> {
        self.functor.namespace()
    }

    pub fn has_rules(&self) -> bool {
        self.rules > 0
    }

    #[inline]
    pub(super) fn storage(&self) -> &Clauses {
        &self.clauses
    }

    pub(super) fn pages_mut(&mut self) -> Option<&mut Pages> {
        match &mut self.clauses {
            Clauses::Few(_) => None,
            Clauses::Many(pages) => Some(pages),
        }
    }

    pub fn clauses(&self) -> Box<dyn Iterator<Item = &Clause> + '_> {
        match &self.clauses {
            Clauses::Few(few) => Box::new(few.iter()),
            Clauses::Many(pages) => Box::new(pages.clauses()),
        }
    }

    #[inline]
    pub fn len(&self) -> usize {
        match &self.clauses {
            Clauses::Few(few) => few.len(),
            Clauses::Many(pages) => pages.len(),
        }
    }

    #[inline]
    pub(super) fn get(&self, rank: i64) -> Option<&Clause> {
        match &self.clauses {
            Clauses::Few(few) => few.get(place_of(few, rank).ok()?),
            Clauses::Many(pages) => pages.get(rank),
        }
    }

    pub(super) fn first_from(&self, rank: i64) -> Option<&Clause> {
        match &self.clauses {
            Clauses::Few(few) => few.iter().find(|clause| clause.rank >= rank),
            Clauses::Many(pages) => pages.from(rank).next(),
        }
    }

    /// The first clause with exactly these arguments that `is_it` picks.
    #[inline]
    pub(super) fn with_head(
        &self,
        head: &Term,
        is_it: impl Fn(&Clause) -> bool,
    ) -> Option<&Clause> {
        let args = head.args();
        let is_it = |clause: &&Clause| are_equal(clause.head.args(), args) && is_it(clause);
        match &self.clauses {
            Clauses::Few(few) => few.iter().find(is_it),
            Clauses::Many(pages) => pages.with_head(head).find(is_it),
        }
    }

    /// The fact with exactly this literal.
    pub fn fact(&self, literal: &Term) -> Option<&Clause> {
        self.with_head(literal, |clause| clause.rule.is_none())
    }

    /// Swaps a literal with the only clause, if that is a fact whose one annotation is the same source. Neither has variables.
    #[inline]
    pub(super) fn exchange(&mut self, literal: &mut Term, annots: &Annotations) -> bool {
        if let Clauses::Few(few) = &mut self.clauses
            && let [only] = &mut few[..]
            && only.rule.is_none()
            && only.head.is_ground()
            && literal.is_ground()
            && only
                .annots
                .lone_source()
                .is_some_and(|own| annots.lone_source() == Some(own))
        {
            std::mem::swap(&mut only.head, literal);
            only.rank = 0;
            return true;
        }
        false
    }

    #[inline]
    pub(super) fn insert(&mut self, clause: Clause, insert: Insert) {
        let neighbour = match (&self.clauses, insert) {
            (Clauses::Few(few), Insert::First) => few.first(),
            (Clauses::Few(few), Insert::Last) => few.last(),
            (Clauses::Many(pages), Insert::First) => pages.first(),
            (Clauses::Many(pages), Insert::Last) => pages.last(),
        };
        let step = if insert == Insert::First { -1 } else { 1 };
        self.insert_at(clause, neighbour.map_or(0, |it| it.rank + step));
    }

    /// No clause may have that rank.
    #[inline]
    pub(super) fn insert_at(&mut self, mut clause: Clause, rank: i64) {
        self.rules += u32::from(clause.rule.is_some());
        clause.rank = rank;
        match &mut self.clauses {
            Clauses::Few(few) if few.len() < FEW => {
                few.insert(few.partition_point(|other| other.rank < rank), clause)
            }
            Clauses::Few(few) => {
                let mut pages = Pages::new(self.arity as usize);
                (few.drain(..).chain([clause])).for_each(|clause| pages.insert(clause));
                self.clauses = Clauses::Many(Box::new(pages));
            }
            Clauses::Many(pages) => pages.insert(clause),
        }
    }

    pub(super) fn remove(&mut self, rank: i64) -> Option<Clause> {
        let clause = match &mut self.clauses {
            Clauses::Few(few) => few.remove(place_of(few, rank).ok()?),
            Clauses::Many(pages) => {
                let clause = pages.remove(rank)?;
                if pages.len() <= FEW_AGAIN {
                    self.clauses = Clauses::Few(pages.clauses().cloned().collect());
                }
                clause
            }
        };
        self.rules -= u32::from(clause.rule.is_some());
        Some(clause)
    }

    pub(super) fn set_annots(&mut self, rank: i64, annots: Annotations) {
        match &mut self.clauses {
            Clauses::Few(few) if let Ok(at) = place_of(few, rank) => few[at].set_annots(annots),
            Clauses::Few(_) => {}
            Clauses::Many(pages) => pages.set_annots(rank, annots),
        }
    }
}
