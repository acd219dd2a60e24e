//! Finds the predicate of a literal, and adds and removes its clauses.

use triomphe::Arc;

use super::accesses;
use super::predicate::{Insert, Predicate};
use crate::compile::{Code, CodeRef, functor_key};
use crate::footprint::{self, Place, Region, Sight, Use};
use crate::query::{Clause, Scan};
use crate::term::{Annotations, Bindings, Term};

#[derive(Clone, Default)]
pub(crate) struct BeliefBase(Arc<Tables>);

#[derive(Clone, Default)]
struct Tables {
    /// Never removed, so that a running query can hold an index.
    predicates: Vec<Predicate>,
    /// Sorted keys, with indexes into `predicates`.
    keys: Vec<(u64, u32)>,
    /// Some rule has named an action that can see the goals below the top of a stack.
    observes_goals: bool,
}

/// A fact that a pattern matched.
pub(crate) struct Found {
    predicate: u32,
    rank: i64,
}

impl BeliefBase {
    #[inline]
    fn index_of(&self, literal: &Term) -> Option<u32> {
        let (key, name) = (functor_key(literal), literal.name()?);
        let keys = &self.0.keys;
        let from = if keys.len() > 8 {
            keys.partition_point(|entry| entry.0 < key)
        } else {
            0
        };
        for &(own, index) in &keys[from..] {
            if own == key {
                // With one name, namespace and key, the arity and sign are the same too.
                let sample = self.at(index).sample();
                if sample.name() == Some(name) && sample.namespace() == literal.namespace() {
                    return Some(index);
                }
            } else if own > key {
                break;
            }
        }
        None
    }

    #[inline]
    fn at(&self, index: u32) -> &Predicate {
        &self.0.predicates[index as usize]
    }

    #[inline]
    fn at_mut(&mut self, index: u32) -> &mut Predicate {
        &mut Arc::make_mut(&mut self.0).predicates[index as usize]
    }

    fn index_or_insert(&mut self, literal: &Term) -> u32 {
        self.index_of(literal).unwrap_or_else(|| {
            let tables = Arc::make_mut(&mut self.0);
            let entry = (functor_key(literal), tables.predicates.len() as u32);
            tables
                .keys
                .insert(tables.keys.partition_point(|other| *other < entry), entry);
            tables.predicates.push(Predicate::new(literal));
            entry.1
        })
    }

    /// The predicate with a literal's name, arity, sign and namespace, if there has ever been one.
    #[inline]
    pub fn predicate(&self, literal: &Term) -> Option<&Predicate> {
        accesses::all_like(Use::Read, literal);
        self.index_of(literal).map(|index| self.at(index))
    }

    #[inline(always)]
    fn note_pass(&self, literal: &Term) {
        if footprint::is_recording() {
            accesses::pass(literal, self.predicate(literal).map_or(0, Predicate::len));
        }
    }

    /// Also those that are empty now.
    pub fn all_predicates(&self) -> &[Predicate] {
        &self.0.predicates
    }

    /// True only if neither has changed since one was cloned from the other.
    pub(super) fn shares_all_with(&self, other: &BeliefBase) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }

    /// Starts a search for a pattern, building an index the first time that one would help.
    #[inline]
    pub fn scan(&mut self, pattern: &Term, base: u32, bindings: &Bindings) -> Option<Scan> {
        if footprint::is_recording() {
            accesses::search(pattern, 0, pattern.args(), base, bindings);
        }
        let predicate = self.index_of(pattern)?;
        let probe = self.at(predicate).probe(pattern.args(), base, bindings);
        if self.at(predicate).lacks_index(probe) {
            self.at_mut(predicate).build_index(probe);
        }
        Some(Scan {
            predicate,
            from: i64::MIN,
            probe,
        })
    }

    #[inline]
    pub fn next_clause(
        &self,
        scan: Scan,
        args: &[Term],
        base: u32,
        bindings: &Bindings,
    ) -> Option<&Clause> {
        let predicate = self.at(scan.predicate);
        if footprint::is_recording() {
            accesses::search(predicate.sample(), predicate.len(), args, base, bindings);
            if predicate.has_rules() {
                footprint::note_sight(Sight::Rule);
            }
        }
        predicate.next(scan.probe, scan.from, args, base, bindings)
    }

    /// Adds a fact, or more annotations to it. Gives the annotations that are new, if any are.
    pub fn add(
        &mut self,
        literal: &Term,
        annots: Annotations,
        insert: Insert,
    ) -> Option<Annotations> {
        accesses::one(Use::Write, literal);
        let at = self.index_or_insert(literal);
        let Some(held) = self.at(at).fact(literal) else {
            self.at_mut(at)
                .insert(Clause::new(literal.clone(), annots.clone(), None), insert);
            return Some(annots);
        };
        let new = annots.without(&held.annots);
        if new.is_empty() {
            return None;
        }
        let (rank, merged) = (held.rank, held.annots.union(&new));
        self.at_mut(at).set_annots(rank, merged);
        Some(new)
    }

    /// `code` is what `reference` refers to.
    pub fn add_rule(&mut self, reference: CodeRef, code: &Code, insert: Insert) {
        let Some(rule) = code.term.as_rule() else {
            return;
        };
        let (head, annots) = Annotations::split(rule.head.clone());
        footprint::note(Use::Write, || Place::whole(Region::Agent));
        let at = self.index_or_insert(&head);
        let clause = Clause {
            vars: code.term.var_count(),
            ..Clause::new(head, annots.or_own(), Some(reference))
        };
        self.at_mut(at).insert(clause, insert);
        Arc::make_mut(&mut self.0).observes_goals |= code.observes_goals;
    }

    pub fn observes_goals(&self) -> bool {
        self.0.observes_goals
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
        let is_fact = |clause: &Clause| clause.rule.is_none();
        self.find_clause(pattern, wanted, previous, is_fact, bindings)
    }

    /// The same, among the facts and rules that `is_eligible` lets through.
    #[inline]
    pub fn find_clause(
        &mut self,
        pattern: &Term,
        wanted: &Annotations,
        previous: Option<&Found>,
        is_eligible: impl Fn(&Clause) -> bool,
        bindings: &mut Bindings,
    ) -> Option<Found> {
        let mut scan = self.scan(pattern, 0, bindings)?;
        scan.from = previous.map_or(scan.from, |found| found.rank + 1);
        let mark = bindings.mark();
        while let Some(clause) = self.next_clause(scan, pattern.args(), 0, bindings) {
            let base = bindings.allocate(clause.vars);
            if is_eligible(clause)
                && bindings.unify_all(pattern.args(), 0, clause.head.args(), base)
                && clause.annots.cover_set(base, wanted, bindings)
            {
                return Some(Found {
                    predicate: scan.predicate,
                    rank: clause.rank,
                });
            }
            bindings.undo(mark);
            scan.from = clause.rank + 1;
        }
        None
    }

    /// Swaps a literal with the only fact of its predicate, if that has exactly these annotations.
    #[inline]
    pub fn exchange(&mut self, literal: &mut Term, annots: &Annotations) -> bool {
        accesses::all_like(Use::Write, literal);
        let Some(index) = self.index_of(literal) else {
            return false;
        };
        let is_alone = matches!(self.at(index).few(), Some([only]) if only.rule.is_none() && only.annots == *annots);
        if is_alone {
            self.at_mut(index).exchange_first(literal);
        }
        is_alone
    }

    /// Puts a fact in the place of another of the same predicate, and with its annotations.
    pub fn replace(&mut self, old: &Term, new: &Term) {
        if let Some(found) = self.exactly(old, &Annotations::default())
            && let Some(clause) = self.remove(&found)
            && self.at(found.predicate).fact(new).is_none()
        {
            let clause = Clause::new(new.clone(), clause.annots, None);
            self.at_mut(found.predicate).insert_at(clause, found.rank);
        }
    }

    /// The fact with exactly this literal, if it has these annotations.
    #[inline]
    pub fn exactly(&self, literal: &Term, annots: &Annotations) -> Option<Found> {
        accesses::one(Use::Read, literal);
        let predicate = self.index_of(literal)?;
        let fact = self.at(predicate).fact(literal)?;
        let rank = fact.rank;
        (annots.without(&fact.annots).is_empty()).then_some(Found { predicate, rank })
    }

    /// The first fact or rule of a literal's predicate that has these annotations.
    #[inline]
    pub fn first_like(&self, literal: &Term, annots: &Annotations) -> Option<Found> {
        self.note_pass(literal);
        let predicate = self.index_of(literal)?;
        let clause = self
            .at(predicate)
            .find(|clause| annots.without(&clause.annots).is_empty())?;
        Some(Found {
            predicate,
            rank: clause.rank,
        })
    }

    pub fn rules_like(&self, literal: &Term) -> impl Iterator<Item = &CodeRef> + use<'_> {
        let predicate = self
            .index_of(literal)
            .map(|index| self.at(index))
            .filter(|predicate| predicate.has_rules());
        predicate
            .into_iter()
            .flat_map(Predicate::clauses)
            .filter_map(|clause| clause.rule.as_ref())
    }

    pub fn remove(&mut self, found: &Found) -> Option<Clause> {
        let clause = self.at_mut(found.predicate).remove(found.rank)?;
        match clause.rule {
            Some(_) => footprint::note(Use::Write, || Place::whole(Region::Agent)),
            None => accesses::one(Use::Write, &clause.head),
        }
        Some(clause)
    }

    /// Takes annotations from a fact. The fact itself goes with its last source, and a rule at once.
    /// Gives the literal, and whether it is gone.
    pub fn strip(&mut self, found: &Found, annots: &Annotations) -> Option<(Term, bool)> {
        let clause = self.at(found.predicate).get(found.rank)?;
        let left = clause.annots.without(annots);
        if left.sources().next().is_none() || clause.rule.is_some() {
            return self.remove(found).map(|clause| (clause.head, true));
        }
        let literal = clause.head.clone();
        accesses::one(Use::Write, &literal);
        self.at_mut(found.predicate).set_annots(found.rank, left);
        Some((literal, false))
    }

    /// Says whether there was such a rule.
    pub fn remove_rule(&mut self, head: &Term, is_it: impl Fn(&CodeRef) -> bool) -> bool {
        let Some(predicate) = self.index_of(head) else {
            return false;
        };
        let rule = self
            .at(predicate)
            .find(|clause| clause.rule.as_ref().is_some_and(&is_it));
        rule.map(|clause| clause.rank)
            .and_then(|rank| self.remove(&Found { predicate, rank }))
            .is_some()
    }

    /// Those that hold something, in the order of their names: the order of arrival leaves no mark.
    pub fn predicates(&self) -> Vec<&Predicate> {
        footprint::note_sight(Sight::Everything);
        let mut all: Vec<&Predicate> = self
            .0
            .predicates
            .iter()
            .filter(|predicate| predicate.len() > 0)
            .collect();
        all.sort_by(|a, b| a.sample().cmp(b.sample()));
        all
    }

    pub fn clauses(&self) -> impl Iterator<Item = &Clause> {
        self.predicates().into_iter().flat_map(Predicate::clauses)
    }

    /// With their annotations.
    pub fn facts(&self) -> impl Iterator<Item = Term> {
        self.clauses()
            .filter(|clause| clause.rule.is_none())
            .map(Clause::annotated)
    }

    /// The facts and rules that share a literal's name, arity, sign and namespace.
    pub fn clauses_like(&self, literal: &Term) -> impl Iterator<Item = &Clause> + use<'_> {
        self.note_pass(literal);
        self.predicate(literal)
            .into_iter()
            .flat_map(Predicate::clauses)
    }
}
