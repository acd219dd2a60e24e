//! Finds what has changed in an agent since it was last stored, without visiting what has not.

use std::sync::Arc;

use im::ordset::DiffItem;
use rustc_hash::FxHashSet;

use super::outer_frames::OuterFrames;
use super::save::{self, Saver};
use super::save_collections::save_collections;
use crate::agent::beliefs::BeliefBase;
use crate::agent::circumstance::Circumstance;
use crate::agent::collections::Collections;
use crate::agent::enactment::FormId;
use crate::agent::handle::Agent;
use crate::agent::host::TimerKey;
use crate::agent::intention::{Frame, Id, Loop};
use crate::agent::percepts::Percepts;
use crate::agent::plans::PlanLibrary;
use crate::agent::waits::PendingForms;
use crate::protocol::adapter::{LocalState, Vocabulary};
use crate::snapshot::{self as stored, Changes, Difference, FRAMES_PER_BLOCK, SetChanges};

/// An agent as it was when it was last stored.
#[derive(Default)]
pub(crate) struct Saved {
    is_tracked: bool,
    parts: LargeParts,
    outer_frames: OuterFrames,
    /// How many intentions there had been.
    started: u64,
    /// The intentions with a `for` whose place among the beliefs is stored, and moves when they change.
    scanning: FxHashSet<Id>,
}

/// These share their storage with the agent, so copying them costs little, and comparing only what differs.
#[derive(Default)]
struct LargeParts {
    beliefs: BeliefBase,
    library: Option<Arc<PlanLibrary>>,
    collections: Collections,
    percepts: Option<Arc<Percepts>>,
    scheduled: im::OrdSet<TimerKey>,
    local_states: Vec<LocalState>,
    pending: PendingForms,
    failed: im::OrdSet<FormId>,
}

impl Agent {
    /// The vocabularies are those of its program.
    pub fn to_stored(&self, vocabularies: &[Vocabulary]) -> stored::Agent {
        let all = self.circumstance().ids();
        let changes = Saved::default().update(self, vocabularies, all, Vec::new());
        changes.into_agent(self.name().clone())
    }

    /// What has changed since the last call, or everything if `saved` is new. Only one `Saved` may follow an agent.
    pub fn take_changes(&mut self, saved: &mut Saved, vocabularies: &[Vocabulary]) -> Changes {
        let state = &mut self.state;
        saved.scanning.retain(|&id| state.circumstance.contains(id));
        if !saved.scanning.is_empty()
            && !state.beliefs.changes_since(&saved.parts.beliefs).is_empty()
        {
            saved
                .scanning
                .drain()
                .for_each(|id| state.circumstance.touch(id));
        }
        let (changed, ended) = saved.changed_and_ended(&mut self.state.circumstance);
        saved.update(self, vocabularies, changed, ended)
    }
}

impl Saved {
    /// The intentions that have started or changed, and the numbers of the stored ones that have ended.
    fn changed_and_ended(&self, circumstance: &mut Circumstance) -> (Vec<Id>, Vec<u64>) {
        let Some(touched) = circumstance.take_changed().filter(|_| self.is_tracked) else {
            return (circumstance.ids(), Vec::new());
        };
        let (mut touched, mut changed, mut ended) =
            (Vec::from_iter(touched), Vec::new(), Vec::new());
        touched.sort_unstable_by_key(|(_, number)| *number);
        for (id, number) in touched {
            if circumstance.contains(id) {
                changed.push(id);
            } else if number <= self.started {
                ended.push(number);
            }
        }
        (changed, ended)
    }

    fn update(
        &mut self,
        agent: &Agent,
        vocabularies: &[Vocabulary],
        changed: Vec<Id>,
        ended: Vec<u64>,
    ) -> Changes {
        let (circumstance, mut saver) = (agent.circumstance(), Saver::new(agent, vocabularies));
        (self.is_tracked, self.started) = (true, circumstance.started());
        ended
            .iter()
            .for_each(|&number| self.outer_frames.forget(number));
        let intention = |id| {
            let mut loops = circumstance[id].frames.iter().flat_map(Frame::loops);
            if loops.any(Loop::is_scanning) {
                self.scanning.insert(id);
            }
            let unchanged_blocks = self.outer_frames.update(&circumstance[id]);
            let intention = saver.intention(id, unchanged_blocks * FRAMES_PER_BLOCK);
            stored::IntentionChange {
                unchanged_blocks,
                intention,
            }
        };
        let intentions = changed.into_iter().map(intention).collect();

        let old = std::mem::replace(&mut self.parts, LargeParts::of(agent));
        let new = &self.parts;
        let mut changes = Changes {
            circumstance: saver.circumstance(),
            intentions,
            ended,
            scheduled: (new.scheduled != old.scheduled).then(|| saver.scheduled()),
            percepts: replaced(&old.percepts, &new.percepts).map(Percepts::to_vec),
            library: replaced(&old.library, &new.library).map(save::library),
            queues: Vec::new(),
            sets: new.sets_since(&old, &saver, vocabularies),
        };
        save_collections(&old.collections, &new.collections, &mut changes);
        changes
    }
}

/// The new value, unless it is the very one that was there.
fn replaced<'a, T: ?Sized>(old: &Option<Arc<T>>, new: &'a Option<Arc<T>>) -> Option<&'a T> {
    let is_new = |new: &&Arc<T>| old.as_ref().is_none_or(|old| !Arc::ptr_eq(old, new));
    new.as_ref().filter(is_new).map(Arc::as_ref)
}

impl LargeParts {
    fn of(agent: &Agent) -> LargeParts {
        let (state, turns) = (&agent.state, agent.enactments().map(|all| all.turns()));
        LargeParts {
            beliefs: state.beliefs.clone(),
            library: state.plans.changed().cloned(),
            collections: state.collections.clone(),
            percepts: state.percepts.clone(),
            scheduled: state.waits.post_keys(),
            local_states: agent.local_states().to_vec(),
            pending: state.waits.pending_now(),
            failed: turns
                .map(|turns| turns.failed().clone())
                .unwrap_or_default(),
        }
    }

    fn sets_since(
        &self,
        old: &LargeParts,
        saver: &Saver,
        vocabularies: &[Vocabulary],
    ) -> SetChanges {
        let beliefs = self
            .beliefs
            .changes_since(&old.beliefs)
            .into_iter()
            .map(|change| stored::PredicateChange {
                predicate: change.sample.clone(),
                put: change
                    .put
                    .into_iter()
                    .map(|it| (it.rank, save::clause(it)))
                    .collect(),
                dropped: change.dropped,
            });
        let local_states = self
            .local_states
            .iter()
            .enumerate()
            .filter_map(|(protocol, local)| {
                let records = match old.local_states.get(protocol) {
                    Some(earlier) => local.records_since(earlier),
                    None => local.all_records(),
                };
                (!records.is_empty()).then(|| vocabularies[protocol].write_records(records))
            });
        let failed = old
            .failed
            .diff(&self.failed)
            .map(|difference| match difference {
                DiffItem::Add(form) => (form, true),
                DiffItem::Remove(form) => (form, false),
            });
        SetChanges {
            beliefs: beliefs.collect(),
            local_states: local_states.collect(),
            pending: difference(self.pending.changes_since(&old.pending), saver),
            failed: difference(failed, saver),
            ..SetChanges::default()
        }
    }
}

fn difference<'f>(changes: impl Iterator<Item = (&'f FormId, bool)>, saver: &Saver) -> Difference {
    let mut difference = Difference::default();
    for (form, is_added) in changes {
        let list = if is_added {
            &mut difference.added
        } else {
            &mut difference.removed
        };
        list.push(saver.enabled(form));
    }
    difference
}
