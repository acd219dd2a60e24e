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
    /// Of a live system: the commands that it was given, by their steps. Its states are not kept.
    live_commands: Option<im::OrdMap<u64, String>>,
}

impl Recollection {
    /// For a live system.
    #[cfg(feature = "http")]
    pub fn of_notes(
        all: im::Vector<Note>,
        commands: im::OrdMap<u64, String>,
        forgotten: u64,
    ) -> Recollection {
        let all: Vec<Note> = all.into_iter().collect();
        let steps = all.chunk_by(|a, b| a.step == b.step);
        Recollection {
            notes: steps.map(|notes| (notes[0].step, notes.to_vec())).collect(),
            forgotten: Some(forgotten),
            live_commands: Some(commands),
            ..Recollection::default()
        }
    }

    pub fn live_commands(&self) -> Option<&im::OrdMap<u64, String>> {
        self.live_commands.as_ref()
    }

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
