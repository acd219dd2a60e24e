//! A script in the middle of being carried out. It is a value too, so a search can copy it at any choice.

use super::Simulation;
use super::command::{Command, Line};
use crate::syntax::Diagnostic;
use crate::term::Sym;
use crate::world::Workers;

/// When a command that runs the simulation is over, if things have not come to rest before.
#[derive(Clone, Hash)]
pub(super) enum Until {
    Rest,
    Steps(u64),
    /// This intention of this agent has ended.
    Ended(Sym, u64),
}

impl Simulation {
    /// Gets ready for a line that runs the simulation; `None` for any other line.
    pub(super) fn begin(&mut self, line: &Line) -> Result<Option<Until>, Diagnostic> {
        let (until, time) = match &line.command {
            Command::Run(time) => (Until::Rest, *time),
            Command::Step(count) => (Until::Steps(*count), None),
            Command::Achieve(goal) => {
                let name = line
                    .agent
                    .clone()
                    .map_or_else(|| self.addressed(None), Ok)?;
                let mut agent = self.agent(&name)?.clone();
                let number = agent.pursue(goal);
                self.replace(agent);
                self.steps += 1;
                (Until::Ended(name, number), None)
            }
            _ => return Ok(None),
        };
        self.deadline = time.map(|time| self.now().saturating_add(time));
        Ok(Some(until))
    }

    pub(super) fn has_reached(&self, until: &Until) -> bool {
        match until {
            Until::Rest => false,
            Until::Steps(left) => *left == 0,
            Until::Ended(agent, number) => !self
                .world
                .agent(agent)
                .is_some_and(|agent| agent.has_intention(*number)),
        }
    }

    /// What is wrong with having come to rest.
    pub(super) fn stuck(&self, line: &Line, until: &Until) -> Option<Diagnostic> {
        let Until::Ended(agent, _) = until else {
            return None;
        };
        let fault = Diagnostic::error("nothing more can happen, and the test has not finished")
            .at(&line.span, "this test");
        let waits = self.world.agent(agent)?.activity();
        self.world
            .stopped()
            .is_none()
            .then(|| waits.fold(fault, Diagnostic::note))
    }
}

impl Until {
    pub fn count_step(&mut self) {
        if let Until::Steps(left) = self {
            *left = left.saturating_sub(1);
        }
    }
}

#[derive(Clone)]
pub(super) struct Play {
    pub simulation: Simulation,
    /// The line that is being carried out.
    pub line: usize,
    pub running: Option<Until>,
}

/// Where a play has stopped.
#[derive(PartialEq)]
pub(super) enum Pause {
    Choice,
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

    /// Goes on to the end or the first fault, or to the next choice of moves if `pauses`. Lines that only look are skipped.
    pub fn advance(
        &mut self,
        lines: &[Line],
        workers: &mut Workers,
        most_steps: u64,
        pauses: bool,
        watch: &mut dyn FnMut(&mut Simulation),
    ) -> Result<Pause, Diagnostic> {
        let simulation = &mut self.simulation;
        while let Some(line) = lines.get(self.line) {
            match (&mut self.running, &line.command) {
                (Some(until), _) if simulation.has_reached(until) => self.running = None,
                (Some(_), _) if simulation.work > most_steps => {
                    return Err(line.blame(simulation.runaway(most_steps)));
                }
                (Some(_), _)
                    if pauses && simulation.awaits_move() && !simulation.moves().is_empty() =>
                {
                    return Ok(Pause::Choice);
                }
                (Some(until), _) => match simulation.step(workers) {
                    true => until.count_step(),
                    false => {
                        simulation.faults.extend(simulation.stuck(line, until));
                        self.running = None;
                    }
                },
                (None, Command::Change(change)) => simulation.change(line, change)?,
                (None, Command::Expect(question)) => simulation.expect(line, question)?,
                (None, _) => {
                    self.running = simulation.begin(line).map_err(|error| line.blame(error))?
                }
            }
            if simulation.takes_notes {
                watch(simulation);
            }
            if !simulation.faults.is_empty() {
                return Err(simulation.faults.swap_remove(0));
            }
            if self.running.is_none() {
                self.line += 1;
                simulation.is_widely_changed = true;
            }
        }
        simulation.unfinished().map_or(Ok(Pause::End), Err)
    }
}
