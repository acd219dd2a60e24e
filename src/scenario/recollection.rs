//! What `:why` needs of steps that cannot be made again, in bounded memory.

use std::collections::{BTreeMap, BTreeSet, VecDeque};

use super::note::{Note, NoteKind, event_of};
use super::simulation::Simulation;
use crate::term::Sym;

/// The notes of this many steps are kept.
const STEPS: usize = 100_000;
/// The states after this many steps are kept, and those around the latest event of each name.
const RECENT_STATES: u64 = 64;

#[derive(Default)]
pub(super) struct Recollection {
    notes: VecDeque<(u64, Vec<Note>)>,
    /// The last step whose notes have been dropped.
    forgotten: Option<u64>,
    states: BTreeMap<u64, Simulation>,
    /// The last step of each kind of event, by agent, prefix and name.
    latest: BTreeMap<(Sym, &'static str, Option<Sym>), u64>,
}

impl Recollection {
    pub fn add(&mut self, after: &Simulation) {
        let step = after.steps();
        for note in after.notes() {
            if let NoteKind::Transition(agent, transition) = &note.kind
                && let Some((prefix, literal)) = event_of(transition)
            {
                self.latest.insert(
                    (agent.clone(), prefix.text(), literal.name().cloned()),
                    step,
                );
            }
        }
        if !after.notes().is_empty() {
            self.notes.push_back((step, after.notes().to_vec()));
        }
        if self.notes.len() > STEPS {
            self.forgotten = self.notes.pop_front().map(|(step, _)| step);
        }
        self.states.insert(step, after.clone());
        if step.is_multiple_of(RECENT_STATES) {
            let wanted: BTreeSet<u64> = self
                .latest
                .values()
                .flat_map(|&step| [step - 1, step])
                .collect();
            self.states
                .retain(|kept, _| kept + RECENT_STATES > step || wanted.contains(kept));
        }
    }

    pub fn notes(&self) -> impl Iterator<Item = (u64, &[Note])> {
        self.notes
            .iter()
            .map(|(step, notes)| (*step, notes.as_slice()))
    }

    pub fn forgotten(&self) -> Option<u64> {
        self.forgotten
    }

    pub fn after(&self, step: u64) -> Option<&Simulation> {
        self.states.get(&step)
    }
}
