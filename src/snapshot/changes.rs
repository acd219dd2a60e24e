//! What has changed in an agent since it was last stored, and the sum of such changes.

use std::collections::{BTreeMap, BTreeSet};

use minicbor::{Decode, Encode};

use super::agent::{Agent, Circumstance, Clause};
use super::enactment::{Enabled, LocalState};
use super::intention::Intention;
use super::terms::Terms;
use crate::term::{Sym, Term};

pub(crate) struct Changes {
    /// All of it, changed or not.
    pub circumstance: Circumstance,
    /// Those that have started, or may have changed.
    pub intentions: Vec<Intention>,
    pub ended: Vec<u64>,
    pub sets: SetChanges,
}

/// The changes to the parts of an agent that grow large.
#[derive(Clone, Debug, Default, PartialEq, Encode, Decode)]
#[cbor(context_bound = "AsMut<Terms>")]
pub(crate) struct SetChanges {
    #[n(0)]
    pub beliefs: Vec<PredicateChange>,
    #[n(1)]
    pub local_states: Vec<LocalState>,
    #[n(2)]
    pub pending: Difference,
    #[n(3)]
    pub failed: Difference,
}

/// The clauses of a predicate answer in the order of their ranks.
#[derive(Clone, Debug, PartialEq, Encode, Decode)]
#[cbor(context_bound = "AsMut<Terms>")]
pub(crate) struct PredicateChange {
    /// A literal whose arguments are variables.
    #[n(0)]
    pub predicate: Term,
    #[n(1)]
    pub put: Vec<(i64, Clause)>,
    #[n(2)]
    pub dropped: Vec<i64>,
}

#[derive(Clone, Debug, Default, PartialEq, Encode, Decode)]
#[cbor(context_bound = "AsMut<Terms>")]
pub(crate) struct Difference {
    #[n(0)]
    pub added: Vec<Enabled>,
    #[n(1)]
    pub removed: Vec<Enabled>,
}

impl Changes {
    /// The agent, if these are its changes since it was nothing.
    pub fn into_agent(self, name: Sym) -> Agent {
        let mut sets = Sets::default();
        sets.apply(self.sets);
        sets.into_agent(name, self.circumstance, self.intentions)
    }
}

impl Difference {
    fn apply_to(self, set: &mut BTreeSet<Enabled>) {
        for enabled in &self.removed {
            set.remove(enabled);
        }
        set.extend(self.added);
    }
}

/// The sum of [`SetChanges`].
#[derive(Default)]
pub(super) struct Sets {
    beliefs: BTreeMap<Term, BTreeMap<i64, Clause>>,
    local_states: BTreeMap<Sym, LocalState>,
    pending: BTreeSet<Enabled>,
    failed: BTreeSet<Enabled>,
}

impl Sets {
    pub fn apply(&mut self, changes: SetChanges) {
        for change in changes.beliefs {
            let clauses = self.beliefs.entry(change.predicate).or_default();
            for rank in &change.dropped {
                clauses.remove(rank);
            }
            clauses.extend(change.put);
        }
        for more in changes.local_states {
            if let Some(known) = self.local_states.get_mut(&more.protocol) {
                known.observations.extend(more.observations);
                known.retired.extend(more.retired);
                known.last_active.extend(more.last_active);
            } else {
                self.local_states.insert(more.protocol.clone(), more);
            }
        }
        changes.pending.apply_to(&mut self.pending);
        changes.failed.apply_to(&mut self.failed);
    }

    pub fn into_agent(
        self,
        name: Sym,
        circumstance: Circumstance,
        intentions: Vec<Intention>,
    ) -> Agent {
        Agent {
            name,
            circumstance,
            intentions,
            beliefs: self
                .beliefs
                .into_values()
                .flat_map(BTreeMap::into_values)
                .collect(),
            local_states: self.local_states.into_values().collect(),
            pending: self.pending.into_iter().collect(),
            failed: self.failed.into_iter().collect(),
        }
    }
}
