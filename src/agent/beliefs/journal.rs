//! What has changed in a belief base since it was cloned.

use super::base::BeliefBase;
use super::pages::place_of;
use super::predicate::{Clauses, Predicate};
use crate::query::Clause;
use crate::term::Term;

/// Clauses are known by their ranks.
pub(crate) struct PredicateChange<'b> {
    pub sample: Term,
    pub put: Vec<&'b Clause>,
    pub dropped: Vec<i64>,
}

impl<'b> PredicateChange<'b> {
    fn fill(&mut self, old: Option<&'b Predicate>, new: Option<&'b Predicate>) {
        if let (Some(Clauses::Many(old)), Some(Clauses::Many(new))) =
            (old.map(Predicate::storage), new.map(Predicate::storage))
        {
            for (old, new) in new.changed_since(old) {
                let is_put = |it: &&Clause| !place_of(old, it.rank).is_ok_and(|at| old[at] == **it);
                self.put.extend(new.iter().filter(is_put));
                let ranks = old.iter().map(|clause| clause.rank);
                (self.dropped).extend(ranks.filter(|&rank| place_of(new, rank).is_err()));
            }
            return;
        }
        let is_put = |clause: &&Clause| old.and_then(|old| old.get(clause.rank)) != Some(clause);
        self.put
            .extend(new.into_iter().flat_map(Predicate::clauses).filter(is_put));
        let ranks = old
            .into_iter()
            .flat_map(Predicate::clauses)
            .map(|clause| clause.rank);
        self.dropped
            .extend(ranks.filter(|&rank| new.and_then(|new| new.get(rank)).is_none()));
    }
}

impl BeliefBase {
    pub fn changes_since<'b>(&'b self, earlier: &'b BeliefBase) -> Vec<PredicateChange<'b>> {
        if self.shares_all_with(earlier) {
            return Vec::new();
        }
        let vanished = earlier
            .all_predicates()
            .iter()
            .filter(|old| self.predicate(&old.sample()).is_none());
        let change = |predicate: &'b Predicate| {
            let sample = predicate.sample();
            let [old, new] = [earlier, self].map(|base| base.predicate(&sample));
            let mut change = PredicateChange {
                sample,
                put: Vec::new(),
                dropped: Vec::new(),
            };
            change.fill(old, new);
            (!change.put.is_empty() || !change.dropped.is_empty()).then_some(change)
        };
        self.all_predicates()
            .iter()
            .chain(vanished)
            .filter_map(change)
            .collect()
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::super::Insert;
    use super::*;
    use crate::term::{Annotations, Bindings, Sym};

    proptest! {
        #![proptest_config(ProptestConfig { cases: 40, rng_seed: RngSeed::Fixed(8), ..Default::default() })]

        #[test]
        fn the_changes_add_up_to_the_base(steps in prop::collection::vec((0..12_u8, 0..150_usize), 0..900)) {
            let (mut base, mut saved, mut log) = (BeliefBase::default(), BeliefBase::default(), std::collections::BTreeMap::new());
            for (kind, number) in steps.into_iter().chain([(0, 0)]) {
                let fact = Term::structure(&Sym::new(if number < 10 { "few" } else { "many" }), [number.into()]);
                match kind {
                    0 => for change in base.changes_since(&std::mem::replace(&mut saved, base.clone())) {
                        change.dropped.iter().for_each(|rank| drop(log.remove(&(change.sample.clone(), *rank))));
                        log.extend(change.put.iter().map(|clause| ((change.sample.clone(), clause.rank), clause.annotated())));
                    },
                    1..4 => {
                        let found = base.find(&fact, &Annotations::default(), None, &mut Bindings::default());
                        found.iter().for_each(|found| drop(base.remove(found)));
                    }
                    4..7 => drop(base.add(&fact, Annotations::source(&Sym::new("other")), Insert::Last)),
                    _ => drop(base.add(&fact, Annotations::own(), Insert::First)),
                }
            }
            let replayed: Vec<Term> = log.into_values().collect();
            prop_assert_eq!(replayed, base.clauses().map(Clause::annotated).collect::<Vec<_>>());
        }
    }
}
