//! Commands for a live system, which cannot be taken back or made to wait.

use super::command::{Change, Command, Line, View};
use super::history::History;
use super::inspect::Inspector;
use super::instruct::instruct;
use super::note::{Note, NoteKind};
use super::perform;
use super::question::{Acted, Observer};
use super::recollection::Recollection;
use super::schedule::Schedule;
use super::simulation::Simulation;
use super::words::message_text;
use crate::agent::{Micros, Transition};
use crate::syntax::Diagnostic;
use crate::term::Sym;
use crate::world::World;

const MOST_NOTES: usize = 100_000;

/// What has lately happened inside the agents of a live system, for `:why`. A copy costs little.
#[derive(Clone, Default)]
pub(crate) struct Chronicle {
    /// Each round and each command is one.
    step: u64,
    notes: im::Vector<Note>,
    commands: im::OrdMap<u64, String>,
    /// The last step that is not on record in full.
    forgotten: u64,
}

impl Chronicle {
    pub fn step(&self) -> u64 {
        self.step
    }

    pub fn begin_round(&mut self) {
        self.step += 1;
    }

    pub fn begin_command(&mut self, line: &Line) {
        self.step += 1;
        self.commands.insert(self.step, line.span.text().into());
    }

    /// Gives the line that `:watch` shows for it, if there is one.
    pub fn note(&mut self, time: Micros, agent: &Sym, transition: &Transition) -> Option<String> {
        let (step, kind) = (
            self.step,
            NoteKind::Transition(agent.clone(), transition.clone()),
        );
        self.notes.push_back(Note { step, time, kind });
        if self.notes.len() > MOST_NOTES {
            self.forgotten = self.notes.pop_front().map_or(0, |oldest| oldest.step);
        }
        match transition {
            Transition::Received(message) => Some(message_text(message)),
            _ => None,
        }
    }

    /// For when steps have passed unobserved.
    pub fn forget(&mut self) {
        *self = Chronicle {
            step: self.step,
            forgotten: self.step,
            ..Chronicle::default()
        };
    }

    fn into_recollection(self) -> Recollection {
        Recollection::of_notes(self.notes, self.commands, self.forgotten)
    }
}

/// What a line does to a live system.
pub(crate) enum Errand {
    Looks,
    Changes,
}

impl Errand {
    pub fn of(line: &Line) -> Result<Errand, Diagnostic> {
        match &line.command {
            Command::Change(Change::Code(_) | Change::Drop(_)) => Ok(Errand::Changes),
            Command::Show(View::Diff(..)) => Err(()),
            Command::Show(_) | Command::Expect(_) => Ok(Errand::Looks),
            _ => Err(()),
        }
        .map_err(|()| {
            let error = Diagnostic::error("this cannot be done to a live system");
            line.blame(error.hint("`:copy` takes a copy, on which every command works"))
        })
    }
}

/// Carries out a line that looks, on a detached copy.
pub(crate) fn look_at(
    world: World,
    chronicle: Chronicle,
    line: &Line,
) -> Result<Vec<String>, Diagnostic> {
    let schedule = Schedule::ordinary();
    let mut simulation = Simulation::after_steps(world, schedule, chronicle.step + 1);
    let lines = match &line.command {
        Command::Show(view) => {
            let history = History::recollecting(&simulation, chronicle.into_recollection());
            let inspector = Inspector {
                simulation: &simulation,
                before: &simulation,
                history: &history,
            };
            inspector.show(line.agent.as_ref(), view)
        }
        Command::Expect(question) => {
            perform::expect(&mut simulation, line, question)?;
            let fault = simulation.expectations().first_fault().cloned();
            fault.map_or(Ok(vec!["ok".into()]), Err)
        }
        _ => Ok(Vec::new()),
    };
    lines.map_err(|error| line.blame(error))
}

/// Carries out a line that changes an agent.
pub(crate) fn change_in(world: &mut World, line: &Line) -> Result<Vec<String>, Diagnostic> {
    let Command::Change(change) = &line.command else {
        return Ok(Vec::new());
    };
    let blame = |error| line.blame(error);
    let name = Observer::new(world, &Acted::new()).addressed(line.agent.as_ref());
    let name = name.map_err(blame)?;
    let said = instruct(world, &name, change).map_err(blame)?;
    world.trace_input(&name, || line.span.text().into());
    Ok(Vec::from_iter(said))
}
