//! A script in the middle of being carried out. It is a value too, so a search can copy it at any choice.

use super::command::{Command, Line};
use super::note::Note;
use super::perform;
use super::simulation::Simulation;
use super::timed::TimedMove;
use super::until::{Until, check_cycles};
use crate::syntax::Diagnostic;
use crate::world::Workers;

#[derive(Clone)]
pub(super) struct Play {
    simulation: Simulation,
    /// The line that is being carried out.
    line: usize,
    /// Set while that line runs the simulation.
    running: Option<Until>,
}

/// Where a play has stopped.
#[derive(PartialEq)]
pub(super) enum Pause {
    Choice,
    /// A line that runs the simulation has ended.
    Line,
    End,
}

impl Play {
    pub fn new(simulation: Simulation) -> Play {
        Play {
            simulation,
            line: 0,
            running: None,
        }
    }

    pub fn simulation(&self) -> &Simulation {
        &self.simulation
    }

    pub fn into_simulation(self) -> Simulation {
        self.simulation
    }

    /// How far the script has come. The number of a test plan's intention makes no difference to that.
    pub fn progress(&self) -> (usize, Option<&Until>) {
        let running = self.running.as_ref();
        (
            self.line,
            running.filter(|until| !matches!(until, Until::Ended(..))),
        )
    }

    pub fn simulation_mut(&mut self) -> &mut Simulation {
        &mut self.simulation
    }

    /// Makes the choice that it has paused at.
    pub fn make(&mut self, workers: &mut Workers, chosen: &TimedMove) {
        self.simulation.make(workers, chosen);
        if let (Some(until), TimedMove::Round) = (&mut self.running, chosen) {
            until.count_step();
        }
    }

    /// Goes on to the end or the first fault, or if it `pauses`, to the next choice or the end of a run.
    /// Lines that only show something are skipped.
    pub fn advance(
        &mut self,
        lines: &[Line],
        workers: &mut Workers,
        most_steps: u64,
        pauses: bool,
        hear: &mut dyn FnMut(&Note),
    ) -> Result<Pause, Diagnostic> {
        let simulation = &mut self.simulation;
        let mut has_run = false;
        loop {
            if simulation.takes_notes() {
                simulation.take_notes().iter().for_each(&mut *hear);
            }
            if let Some(fault) = simulation.expectations().first_fault() {
                return Err(fault.clone());
            }
            if pauses && has_run && self.running.is_none() {
                return Ok(Pause::Line);
            }
            let Some(line) = lines.get(self.line) else {
                break;
            };
            let blame = |error| line.blame(error);
            has_run = self.running.is_some();
            match (&mut self.running, &line.command) {
                (Some(until), _) if until.is_reached(simulation) => self.running = None,
                (Some(until), _) => {
                    check_cycles(simulation, most_steps).map_err(blame)?;
                    if pauses && simulation.awaits_move() {
                        return Ok(Pause::Choice);
                    }
                    if simulation.step(workers, None) {
                        until.count_step();
                    } else {
                        until.judge_rest(simulation, line);
                        self.running = None;
                    }
                }
                (None, Command::Change(change)) => perform::change(simulation, None, line, change)?,
                (None, Command::Expect(question)) => perform::expect(simulation, line, question)?,
                (None, _) => self.running = Until::begin(simulation, line).map_err(blame)?,
            }
            self.line += usize::from(self.running.is_none());
        }
        simulation.expectations().check_end().map(|()| Pause::End)
    }
}
