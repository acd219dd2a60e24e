//! The belief base: facts and rules by predicate. Cloning it copies one pointer.

mod journal;
mod predicate;

use triomphe::Arc;

use serde::{Deserialize, Serialize};

pub(crate) use self::predicate::{Clause, Place, Predicate, Probe};
use super::code::CodeRef;
use crate::term::{Annotations, Bindings, Term};

/// A hash of a literal's name, arity, sign and namespace.
#[inline(always)]
pub(crate) fn functor_key(literal: &Term) -> u64 {
    match literal {
        Term::Atom(name) => name.stable_hash(),
        Term::Compound(compound) => {
            let shape = compound.args().len() as u64 * 2 + u64::from(compound.negated);
            let namespace = compound
                .namespace()
                .and_then(Term::name)
                .map_or(0, |name| name.stable_hash());
            compound
                .name
                .stable_hash()
                .wrapping_add(shape.wrapping_mul(0x9E37_79B9_7F4A_7C15))
                ^ namespace.rotate_left(17)
        }
        _ => 0,
    }
}

#[inline]
pub(crate) fn same_functor(a: &Term, b: &Term) -> bool {
    a.name() == b.name()
        && a.args().len() == b.args().len()
        && a.is_negated() == b.is_negated()
        && a.namespace() == b.namespace()
}

#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(from = "Vec<Clause>", into = "Vec<Clause>")]
pub(crate) struct BeliefBase(Arc<Tables>);

#[derive(Clone, Default)]
struct Tables {
    /// Never removed, so a running query can hold a place here.
    predicates: Vec<Predicate>,
    /// Sorted keys, with places in `predicates`.
    keys: Vec<(u64, u32)>,
}

/// A fact that a pattern matched.
pub(crate) struct Found {
    predicate: u32,
    order: i64,
}

impl BeliefBase {
    #[inline]
    pub fn place_of(&self, literal: &Term) -> Option<u32> {
        let (key, name) = (functor_key(literal), literal.name()?);
        let keys = &self.0.keys;
        let from = if keys.len() > 8 {
            keys.partition_point(|entry| entry.0 < key)
        } else {
            0
        };
        for &(own, place) in &keys[from..] {
            // With one name and one key, the arity and sign are the same too.
            if own == key && self.at(place).sample.name() == Some(name) {
                return Some(place);
            } else if own > key {
                break;
            }
        }
        None
    }

    #[inline]
    pub fn at(&self, place: u32) -> &Predicate {
        &self.0.predicates[place as usize]
    }

    #[inline]
    fn at_mut(&mut self, place: u32) -> &mut Predicate {
        &mut Arc::make_mut(&mut self.0).predicates[place as usize]
    }

    fn place_for(&mut self, literal: &Term) -> u32 {
        self.place_of(literal).unwrap_or_else(|| {
            let tables = Arc::make_mut(&mut self.0);
            let entry = (functor_key(literal), tables.predicates.len() as u32);
            tables
                .keys
                .insert(tables.keys.partition_point(|other| *other < entry), entry);
            tables.predicates.push(Predicate::new(literal));
            entry.1
        })
    }

    /// Chooses how to search for a pattern, building an index the first time that one would help.
    #[inline]
    pub fn probe(&mut self, place: u32, args: &[Term], base: u32, bindings: &Bindings) -> Probe {
        let probe = self.at(place).probe(args, base, bindings);
        if self.at(place).lacks_index(probe) {
            self.at_mut(place).build_index(probe);
        }
        probe
    }

    /// Adds a fact, or more annotations to it. Gives the annotations that are new, if any are.
    pub fn add(
        &mut self,
        literal: &Term,
        annots: Annotations,
        place: Place,
    ) -> Option<Annotations> {
        let at = self.place_for(literal);
        let Some(held) = self.at(at).fact(literal) else {
            self.at_mut(at)
                .insert(Clause::new(literal.clone(), annots.clone(), None), place);
            return Some(annots);
        };
        let new = annots.without(&held.annots);
        if new.is_empty() {
            return None;
        }
        let (order, merged) = (held.order, held.annots.union(&new));
        self.at_mut(at).set_annots(order, merged);
        Some(new)
    }

    /// Adds a clause behind the others, without looking for its like.
    pub fn push(&mut self, clause: Clause) {
        let place = self.place_for(&clause.head);
        self.at_mut(place).insert(clause, Place::Last);
    }

    /// `term` is the rule as written.
    pub fn add_rule(&mut self, term: &Term, code: CodeRef, place: Place) {
        let (head, annots) = Annotations::split(term.args()[0].clone());
        let at = self.place_for(&head);
        let mut clause = Clause::new(head, annots, Some(code));
        clause.vars = term.var_count();
        self.at_mut(at).insert(clause, place);
    }

    /// The first fact after `previous` that unifies with the pattern and has the annotations wanted.
    /// The bindings are kept. The pattern's own annotations are ignored.
    pub fn find(
        &mut self,
        pattern: &Term,
        wanted: &Annotations,
        previous: Option<&Found>,
        bindings: &mut Bindings,
    ) -> Option<Found> {
        let predicate = self.place_of(pattern)?;
        let probe = self.probe(predicate, pattern.args(), 0, bindings);
        let mut from = previous.map_or(i64::MIN, |found| found.order + 1);
        let mark = bindings.mark();
        while let Some(clause) = self
            .at(predicate)
            .next(probe, from, pattern.args(), 0, bindings)
        {
            let base = bindings.allocate(clause.vars);
            if clause.rule.is_none()
                && bindings.unify_all(pattern.args(), 0, clause.head.args(), base)
                && clause.annots.cover_set(base, wanted, bindings)
            {
                return Some(Found {
                    predicate,
                    order: clause.order,
                });
            }
            bindings.undo(mark);
            from = clause.order + 1;
        }
        None
    }

    /// Swaps a literal with the only fact of its predicate, if that has exactly these annotations.
    #[inline]
    pub fn exchange(&mut self, literal: &mut Term, annots: &Annotations) -> bool {
        let is_alone = |&place: &u32| matches!(self.at(place).few(), Some([only]) if only.rule.is_none() && only.annots == *annots);
        self.place_of(literal)
            .filter(is_alone)
            .map(|place| self.at_mut(place).exchange_first(literal))
            .is_some()
    }

    /// The first fact of a literal's predicate that has these annotations.
    #[inline]
    pub fn first_like(&self, literal: &Term, annots: &Annotations) -> Option<Found> {
        let predicate = self.place_of(literal)?;
        let fact = self
            .at(predicate)
            .find(|clause| clause.rule.is_none() && annots.without(&clause.annots).is_empty())?;
        Some(Found {
            predicate,
            order: fact.order,
        })
    }

    pub fn rules_like(&self, literal: &Term) -> impl Iterator<Item = &CodeRef> + use<'_> {
        let predicate = self
            .place_of(literal)
            .map(|place| self.at(place))
            .filter(|predicate| predicate.has_rules);
        predicate
            .into_iter()
            .flat_map(Predicate::clauses)
            .filter_map(|clause| clause.rule.as_ref())
    }

    fn get(&self, found: &Found) -> Option<&Clause> {
        self.at(found.predicate).get(found.order)
    }

    pub fn remove(&mut self, found: &Found) -> Option<Clause> {
        self.at_mut(found.predicate).remove(found.order)
    }

    /// Takes annotations from a fact, and the fact itself with its last source. Gives its literal.
    pub fn strip(&mut self, found: &Found, annots: &Annotations) -> Option<Term> {
        let clause = self.get(found)?;
        let left = clause.annots.without(annots);
        if left.sources().next().is_none() {
            return self.remove(found).map(|clause| clause.head);
        }
        let literal = clause.head.clone();
        self.at_mut(found.predicate).set_annots(found.order, left);
        Some(literal)
    }

    pub fn remove_rule(&mut self, head: &Term, is_it: impl Fn(&CodeRef) -> bool) {
        let Some(predicate) = self.place_of(head) else {
            return;
        };
        let rule = self
            .at(predicate)
            .clauses()
            .find(|clause| clause.rule.as_ref().is_some_and(&is_it));
        if let Some(order) = rule.map(|clause| clause.order) {
            self.remove(&Found { predicate, order });
        }
    }

    /// Those that hold something, in the order of their names: the order of arrival leaves no mark.
    pub fn predicates(&self) -> Vec<&Predicate> {
        let mut all: Vec<&Predicate> = self
            .0
            .predicates
            .iter()
            .filter(|p| p.clauses().next().is_some())
            .collect();
        all.sort_by(|a, b| a.sample.cmp(&b.sample));
        all
    }

    pub fn clauses(&self) -> impl Iterator<Item = &Clause> {
        self.predicates().into_iter().flat_map(Predicate::clauses)
    }

    /// The facts and rules that share a literal's name, arity, sign and namespace.
    pub fn clauses_like(&self, literal: &Term) -> impl Iterator<Item = &Clause> + use<'_> {
        self.place_of(literal)
            .into_iter()
            .flat_map(|place| self.at(place).clauses())
    }
}

impl From<BeliefBase> for Vec<Clause> {
    fn from(beliefs: BeliefBase) -> Vec<Clause> {
        beliefs.clauses().cloned().collect()
    }
}

impl From<Vec<Clause>> for BeliefBase {
    fn from(clauses: Vec<Clause>) -> BeliefBase {
        let mut beliefs = BeliefBase::default();
        for clause in clauses {
            beliefs.push(clause);
        }
        beliefs
    }
}
