//! What has changed in an agent since it was last stored, and the sum of such changes.

use std::collections::{BTreeMap, BTreeSet};

use minicbor::{Decode, Encode};

use super::agent::{Agent, Circumstance, Clause, Collection, Library, Queue};
use super::enactment::{Enabled, LocalState};
use super::intention::{Goal, Intention, Timer};
use super::terms::Terms;
use crate::term::{Sym, Term};

/// Anything may be listed though it has not changed. That costs time, and no bytes unless it is in `sets`.
pub(crate) struct Changes {
    /// All of it, changed or not.
    pub circumstance: Circumstance,
    /// Those that have started, or may have changed.
    pub intentions: Vec<IntentionChange>,
    pub ended: Vec<u64>,
    /// `None` if unchanged, as for the next two.
    pub scheduled: Option<Vec<(Timer, Goal)>>,
    pub percepts: Option<Vec<Term>>,
    pub library: Option<Library>,
    /// Those that are new, or may have changed, by the number in their handles.
    pub queues: Vec<(u64, Queue)>,
    pub sets: SetChanges,
}

/// The outer frames of a deep intention are stored in blocks of this many, so that a commit can pass over them.
pub(crate) const FRAMES_PER_BLOCK: usize = 32;

pub(crate) struct IntentionChange {
    /// How many of the outermost blocks are as they were. 0 is always right.
    pub unchanged_blocks: usize,
    /// It lacks the frames of those blocks.
    pub intention: Intention,
}

/// How many blocks a stack of this depth fills. The top frame is never in one.
pub(crate) fn block_count(depth: usize) -> usize {
    depth.saturating_sub(1) / FRAMES_PER_BLOCK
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
    #[n(4)]
    pub sets: Vec<CollectionChange<Term>>,
    #[n(5)]
    pub maps: Vec<CollectionChange<(Term, Term)>>,
}

/// A set or a map begins empty, with its first change.
#[derive(Clone, Debug, PartialEq, Encode, Decode)]
#[cbor(context_bound = "AsMut<Terms>")]
pub(crate) struct CollectionChange<Entry> {
    #[n(0)]
    pub handle: u64,
    #[n(1)]
    pub put: Vec<Entry>,
    /// Members of a set, or keys of a map.
    #[n(2)]
    pub removed: Vec<Term>,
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
        Agent {
            intentions: self
                .intentions
                .into_iter()
                .map(|change| change.intention)
                .collect(),
            scheduled: self.scheduled.unwrap_or_default(),
            percepts: self.percepts.unwrap_or_default(),
            library: self.library,
            ..sets.into_agent(name, self.circumstance, self.queues)
        }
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
    sets: BTreeMap<u64, BTreeSet<Term>>,
    maps: BTreeMap<u64, BTreeMap<Term, Term>>,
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
        for change in changes.sets {
            let members = self.sets.entry(change.handle).or_default();
            for member in &change.removed {
                members.remove(member);
            }
            members.extend(change.put);
        }
        for change in changes.maps {
            let entries = self.maps.entry(change.handle).or_default();
            for key in &change.removed {
                entries.remove(key);
            }
            entries.extend(change.put);
        }
    }

    /// The agent has no intentions, scheduled events, percepts or library yet.
    pub fn into_agent(
        self,
        name: Sym,
        circumstance: Circumstance,
        queues: Vec<(u64, Queue)>,
    ) -> Agent {
        let mut collections = Vec::new();
        for (handle, queue) in queues {
            collections.push((handle, Collection::Queue(queue)));
        }
        for (handle, members) in self.sets {
            collections.push((handle, Collection::Set(Vec::from_iter(members))));
        }
        for (handle, entries) in self.maps {
            collections.push((handle, Collection::Map(Vec::from_iter(entries))));
        }
        collections.sort_by_key(|(handle, _)| *handle);
        Agent {
            name,
            circumstance,
            collections,
            intentions: Vec::new(),
            scheduled: Vec::new(),
            percepts: Vec::new(),
            library: None,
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
