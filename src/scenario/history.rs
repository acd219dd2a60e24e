//! The past of a session: copies of the simulation, between which any step can be made again.

use std::collections::BTreeMap;

use super::note::Note;
use super::recollection::Recollection;
use super::simulation::Simulation;
use super::stand_in::STAND_IN_HINT;
use crate::agent::Micros;
use crate::syntax::Diagnostic;
use crate::world::Workers;

/// With more copies than this, every other one is dropped, so a long run takes bounded memory.
const MOST_COPIES: usize = 64;

pub(super) struct History {
    /// The state that each command left, by its step, with the notes that it made and its text. The first is the start.
    commands: BTreeMap<u64, (Simulation, String)>,
    copies: BTreeMap<u64, Simulation>,
    interval: u64,
    /// The deadline in force from each step on.
    deadlines: BTreeMap<u64, Option<Micros>>,
    start: u64,
    /// The latest step that has been reached.
    end: u64,
    /// Once an environment's process has taken part, no step can be made again, so steps are remembered.
    recollection: Option<Recollection>,
}

impl History {
    pub fn new(start: &Simulation) -> History {
        History {
            commands: BTreeMap::from([(start.steps(), (start.clone(), String::new()))]),
            copies: BTreeMap::new(),
            interval: 256,
            deadlines: BTreeMap::new(),
            start: start.steps(),
            end: start.steps(),
            recollection: None,
        }
    }

    /// For a live system, of which only the present state is known.
    #[cfg(feature = "http")]
    pub fn recollecting(now: &Simulation, recollection: Recollection) -> History {
        History {
            recollection: Some(recollection),
            ..History::new(now)
        }
    }

    pub fn is_live(&self) -> bool {
        (self.recollection.as_ref()).is_some_and(|it| it.live_commands().is_some())
    }

    /// The latest step that has been reached.
    pub fn end(&self) -> u64 {
        self.end
    }

    pub fn mark_unrepeatable(&mut self) {
        self.recollection.get_or_insert_default();
    }

    /// Keeps a step for `:why`, if it cannot be made again. Its notes must not have been taken.
    pub fn remember(&mut self, after: &Simulation) {
        self.recollection
            .iter_mut()
            .for_each(|recollection| recollection.add(after));
    }

    /// The last step that [`History::review`] leaves out.
    pub fn forgotten(&self) -> Option<u64> {
        self.recollection.as_ref()?.forgotten()
    }

    /// Like [`History::at`], but `None` if the step cannot be made again and has not been kept.
    pub fn recall(&self, step: u64) -> Option<Simulation> {
        match (&self.recollection, self.commands.get(&step)) {
            (None, _) | (_, Some(_)) => Some(self.at(step)),
            (Some(recollection), None) => recollection.after(step).cloned(),
        }
    }

    pub fn check_repeatable(&self) -> Result<(), Diagnostic> {
        if self.recollection.is_none() {
            return Ok(());
        }
        let error =
            Diagnostic::error("the environment is a process, which cannot be taken back in time");
        Err(error.hint(STAND_IN_HINT))
    }

    /// Drops what came after this step, as something else will happen now.
    pub fn fork(&mut self, step: u64) {
        self.commands.split_off(&(step + 1));
        self.copies.split_off(&(step + 1));
        self.deadlines.split_off(&step);
        self.end = step;
    }

    pub fn add_command(&mut self, after: &Simulation, text: &str) {
        self.fork(after.steps() - 1);
        self.commands
            .insert(after.steps(), (after.clone(), text.into()));
        self.end = after.steps();
    }

    /// The notes of the step must have been taken.
    pub fn add_step(&mut self, after: &Simulation) {
        if self.deadline_at(self.end) != after.deadline() {
            self.deadlines.insert(self.end, after.deadline());
        }
        self.end = after.steps();
        if after.steps().is_multiple_of(self.interval) {
            self.copies.insert(after.steps(), after.clone());
        }
        if self.copies.len() > MOST_COPIES {
            self.interval *= 2;
            self.copies
                .retain(|step, _| step.is_multiple_of(self.interval));
        }
    }

    fn deadline_at(&self, step: u64) -> Option<Micros> {
        *self.deadlines.range(..=step).next_back()?.1
    }

    pub fn command_at(&self, step: u64) -> Option<&str> {
        match self
            .recollection
            .as_ref()
            .and_then(Recollection::live_commands)
        {
            Some(commands) => commands.get(&step).map(String::as_str),
            None => self.commands.get(&step).map(|(_, text)| text.as_str()),
        }
    }

    /// How many commands came after one step, up to a later one.
    pub fn commands_in(&self, from: u64, to: u64) -> usize {
        self.commands
            .range(from..=to)
            .filter(|(step, _)| **step > from)
            .count()
    }

    /// Makes the next step as it was made before. False if it cannot be, as something outside has changed.
    pub fn redo(&self, simulation: &mut Simulation, workers: &mut Workers) -> bool {
        if let Some((after, _)) = self.commands.get(&(simulation.steps() + 1)) {
            let (takes_notes, is_observed) =
                (simulation.takes_notes(), simulation.world().is_observed());
            *simulation = after.clone();
            simulation.set_takes_notes(takes_notes);
            simulation.world_mut().set_observed(is_observed);
            return true;
        }
        simulation.set_deadline(self.deadline_at(simulation.steps()));
        simulation.step(workers, None)
    }

    /// The simulation as it was after a step that has been reached, or else at the start.
    pub fn at(&self, step: u64) -> Simulation {
        let commands = self
            .commands
            .range(..=step)
            .next_back()
            .map(|(_, (simulation, _))| simulation);
        let copies = self
            .copies
            .range(..=step)
            .next_back()
            .map(|(_, simulation)| simulation);
        let nearest = commands
            .into_iter()
            .chain(copies)
            .max_by_key(|simulation| simulation.steps());
        let mut simulation = nearest.unwrap_or(&self.commands[&self.start].0).clone();
        let mut workers = Workers::new(1);
        simulation.set_takes_notes(false);
        simulation.world_mut().set_observed(false);
        while simulation.steps() < step && self.redo(&mut simulation, &mut workers) {}
        simulation.take_notes();
        simulation.expectations_mut().take_faults();
        simulation
    }

    /// Goes through the steps up to this one again, and shows each one's notes.
    pub fn review(&self, last: u64, mut see: impl FnMut(&[Note])) {
        if let Some(recollection) = &self.recollection {
            let commands = self
                .commands
                .iter()
                .map(|(step, (after, _))| (*step, after.notes()));
            let all: BTreeMap<u64, &[Note]> = commands.chain(recollection.notes()).collect();
            return all.range(..=last).for_each(|(_, notes)| see(notes));
        }
        let (mut simulation, mut workers) = (self.at(0), Workers::new(1));
        simulation.set_takes_notes(true);
        simulation.world_mut().set_observed(true);
        while simulation.steps() < last && self.redo(&mut simulation, &mut workers) {
            see(&simulation.take_notes());
            simulation.expectations_mut().take_faults();
        }
    }
}
