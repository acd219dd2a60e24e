//! Carries out commands one by one, and keeps the history that `:back` and `:why` need.

use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use super::breakpoints::Breakpoints;
use super::command::{Command, Line, View};
use super::history::History;
use super::inspect::Inspector;
use super::note::{Note, NoteKind};
use super::origin::Origin;
use super::perform;
use super::schedule::Schedule;
use super::simulation::Simulation;
use super::suite::Test;
use super::transcript::Transcript;
use super::until::{Until, check_cycles};
use super::words::{counted, time_text};
use crate::describe;
use crate::syntax::Diagnostic;
use crate::world::{Environment, Workers, World, spoken};

/// Where a session's text goes.
pub(crate) trait Screen {
    fn say(&mut self, text: &str);
    fn report(&mut self, diagnostic: &Diagnostic);
    /// Says how a command has left things. A test has no use for that.
    fn status(&mut self, _text: &str) {}
    fn hear(&mut self, _note: &Note) {}
}

pub(crate) struct Session {
    origin: Origin,
    /// The project's own, once a run has started it. From then on no step can be made again.
    environment: Option<Environment>,
    simulation: Simulation,
    history: History,
    /// The schedule as it was at the start.
    schedule: Schedule,
    workers: Workers,
    breakpoints: Breakpoints,
    observes: bool,
    shows_deliveries: bool,
    /// The simulation before the last command that moved it.
    before: Simulation,
    /// In a test, any fault ends the run, and so do this many cycles.
    most_steps: Option<u64>,
    /// A test pays for remembering the steps of an environment only if it has a use for them.
    may_ask_why: bool,
    /// What every `:test` starts from: the simulation as it was at the first.
    setup: Option<Simulation>,
    transcript: Transcript,
    interrupt: Arc<AtomicBool>,
    has_failed: bool,
}

impl Session {
    pub fn new(origin: Origin, schedule: Schedule) -> Session {
        let simulation = Simulation::new(origin.world.clone(), schedule.clone());
        Session {
            origin,
            environment: None,
            before: simulation.clone(),
            history: History::new(&simulation),
            simulation,
            schedule,
            workers: Workers::new(1),
            breakpoints: Breakpoints::default(),
            observes: false,
            shows_deliveries: false,
            most_steps: None,
            may_ask_why: false,
            setup: None,
            transcript: Transcript::default(),
            interrupt: Arc::default(),
            has_failed: false,
        }
    }

    pub fn world(&self) -> &World {
        self.simulation.world()
    }

    pub(super) fn simulation_mut(&mut self) -> &mut Simulation {
        &mut self.simulation
    }

    pub(super) fn into_simulation(self) -> Simulation {
        self.simulation
    }

    /// From now on the screen hears all that happens inside agents.
    pub(super) fn observe(&mut self) {
        self.observes = true;
    }

    /// Setting this flag stops a run.
    pub fn interrupt(&self) -> Arc<AtomicBool> {
        self.interrupt.clone()
    }

    #[cfg(feature = "http")]
    pub fn share_interrupt(&mut self, interrupt: Arc<AtomicBool>) {
        self.interrupt = interrupt;
    }

    /// Says that a person will go on from where the next test ends.
    pub fn expect_questions(&mut self) {
        self.may_ask_why = true;
    }

    /// Whether a test, an expectation or an invariant has failed.
    pub fn has_failed(&self) -> bool {
        self.has_failed
    }

    /// Stops at the first fault, and leaves the session there.
    pub fn run_test(
        &mut self,
        test: &Test,
        most_steps: u64,
        screen: &mut dyn Screen,
    ) -> Result<(), Diagnostic> {
        self.most_steps = Some(most_steps);
        self.may_ask_why |= test
            .lines
            .iter()
            .any(|line| matches!(line.command, Command::Show(View::Why(_))));
        let outcome = test
            .lines
            .iter()
            .try_for_each(|line| self.execute(line, screen));
        self.most_steps = None;
        let outcome = outcome.and_then(|()| self.simulation.expectations().check_end());
        self.has_failed |= outcome.is_err();
        outcome
    }

    /// After an error, all is as it was before the line.
    pub fn execute(&mut self, line: &Line, screen: &mut dyn Screen) -> Result<(), Diagnostic> {
        self.interrupt.store(false, Ordering::Relaxed);
        self.carry_out(line, screen).map_err(|error| {
            if self.simulation.expectations().first_fault().is_none() {
                line.blame(error)
            } else {
                error
            }
        })?;
        if matches!(
            line.command,
            Command::Change(_) | Command::Expect(_) | Command::Back(_) | Command::Reload
        ) {
            self.transcript.add(line.span.text());
        }
        Ok(())
    }

    fn carry_out(&mut self, line: &Line, screen: &mut dyn Screen) -> Result<(), Diagnostic> {
        self.simulation.expectations_mut().take_faults();
        self.simulation.set_takes_notes(true);
        match &line.command {
            Command::Load(file) => self.load(file, screen)?,
            Command::Reload => self.reload(line, screen)?,
            Command::Test(_) => {
                let first = self.simulation.clone();
                let setup = self.setup.get_or_insert(first).clone();
                self.history.check_repeatable()?;
                self.start_from(setup);
                self.transcript.add_test(line.span.text());
            }
            Command::Run(_) | Command::Step(_) | Command::Achieve(_) => self.run(line, screen)?,
            Command::Back(count) => self.back(*count, screen)?,
            Command::Change(change) => self.change(line, screen, |simulation, environment| {
                perform::change(simulation, environment, line, change)
            })?,
            Command::Expect(question) => {
                perform::expect(&mut self.simulation, line, question)?;
                match self.simulation.expectations().first_fault().is_none() {
                    true => screen.status("ok"),
                    false => self.has_failed = true,
                }
                self.pass_on(screen)?;
            }
            Command::Show(view) => {
                let inspector = Inspector {
                    simulation: &self.simulation,
                    before: &self.before,
                    history: &self.history,
                };
                for text in inspector.show(line.agent.as_ref(), view)? {
                    screen.say(&text);
                }
            }
            Command::Break(None) if self.breakpoints.is_empty() => screen.say("no breakpoints"),
            Command::Break(None) => self
                .breakpoints
                .list()
                .iter()
                .for_each(|text| screen.say(text)),
            Command::Break(Some(breakpoint)) => {
                let number = self
                    .breakpoints
                    .add(line, breakpoint, self.simulation.observer())?;
                screen.status(&format!("breakpoint {number} is set"));
            }
            Command::Unbreak(number) => self.breakpoints.remove(*number)?,
            Command::Watch(shows) => self.shows_deliveries = *shows,
            Command::Save(file) => {
                let saved = self.transcript.save(file, self.origin.path.as_deref())?;
                screen.status(&format!(
                    "saved {} to {}",
                    counted(saved, "command"),
                    file.display()
                ));
            }
            Command::Quit => {}
        }
        Ok(())
    }

    fn read_project(&self, path: &Path, screen: &mut dyn Screen) -> Result<Origin, Diagnostic> {
        let mut diagnostics = Vec::new();
        let origin = Origin::load(self.origin.files(), Some(path), &mut diagnostics);
        let last_error = diagnostics
            .iter()
            .rposition(Diagnostic::is_error)
            .map(|at| diagnostics.remove(at));
        diagnostics
            .iter()
            .for_each(|diagnostic| screen.report(diagnostic));
        last_error.map_or(Ok(origin), Err)
    }

    fn start_from(&mut self, simulation: Simulation) {
        self.history = History::new(&simulation);
        (self.before, self.simulation, self.environment) = (simulation.clone(), simulation, None);
    }

    fn load(&mut self, file: &Path, screen: &mut dyn Screen) -> Result<(), Diagnostic> {
        self.origin = self.read_project(file, screen)?;
        self.start_from(Simulation::new(
            self.origin.world.clone(),
            self.schedule.clone(),
        ));
        self.setup = None;
        self.transcript.clear();
        screen.status(&format!(
            "loaded {}",
            counted(self.world().population(), "agent")
        ));
        Ok(())
    }

    fn reload(&mut self, line: &Line, screen: &mut dyn Screen) -> Result<(), Diagnostic> {
        let path = self
            .origin
            .path
            .as_deref()
            .ok_or_else(|| Diagnostic::error("no file has been loaded"))?;
        let fresh = self.read_project(path, screen)?;
        self.change(line, screen, |simulation, _| {
            perform::reload(simulation, &fresh.world)
        })?;
        screen.status("the plans and rules have been read again");
        Ok(())
    }

    /// Starts the project's own environment, unless the script stands in for it, and lets in what it has done.
    fn meet_environment(&mut self) -> Result<(), Diagnostic> {
        if self.environment.is_none() && !self.simulation.has_stand_in() {
            self.environment = self.origin.start_environment(self.simulation.world_mut())?;
        }
        if let Some(environment) = &mut self.environment {
            self.history.mark_unrepeatable();
            if self.most_steps.is_none() || self.may_ask_why {
                self.simulation.world_mut().set_observed(true);
            }
            self.simulation.exchange(environment);
        }
        Ok(())
    }

    /// The change is made to a copy, so that an error leaves all as it was.
    fn change(
        &mut self,
        line: &Line,
        screen: &mut dyn Screen,
        change: impl FnOnce(&mut Simulation, Option<&mut Environment>) -> Result<(), Diagnostic>,
    ) -> Result<(), Diagnostic> {
        let mut changed = self.simulation.clone();
        changed.world_mut().set_observed(true);
        change(&mut changed, self.environment.as_mut())?;
        self.before = std::mem::replace(&mut self.simulation, changed);
        self.history.add_command(&self.simulation, line.span.text());
        self.pass_on(screen).map(drop)
    }

    /// Shows the notes and faults of the last step, and says whether an invariant broke in it. In a test, a fault is an error.
    fn pass_on(&mut self, screen: &mut dyn Screen) -> Result<bool, Diagnostic> {
        for note in self.simulation.take_notes() {
            screen.hear(&note);
            match &note.kind {
                NoteKind::Print(agent, text) => screen.say(&spoken(agent, text).to_string()),
                NoteKind::Said(text) => screen.say(text),
                NoteKind::Warning(warning) => screen.report(warning),
                _ if self.shows_deliveries => note.story().iter().for_each(|text| screen.say(text)),
                _ => {}
            }
        }
        let expectations = self.simulation.expectations_mut();
        if let Some(fault) = expectations
            .first_fault()
            .filter(|_| self.most_steps.is_some())
        {
            return Err(fault.clone());
        }
        let mut is_broken = false;
        for fault in expectations.take_faults() {
            is_broken |= expectations.is_about_invariant(&fault);
            screen.report(&fault);
        }
        self.has_failed |= is_broken;
        Ok(is_broken)
    }

    fn run(&mut self, line: &Line, screen: &mut dyn Screen) -> Result<(), Diagnostic> {
        self.before = self.simulation.clone();
        let from = self.simulation.steps();
        let Some(mut until) = Until::begin(&mut self.simulation, line)? else {
            return Ok(());
        };
        let deadline = self.simulation.deadline();
        if self.simulation.steps() > from {
            self.history.add_command(&self.simulation, line.span.text());
        } else if deadline.is_some() {
            self.history.fork(from);
        }

        self.simulation
            .world_mut()
            .set_observed(self.observes || !self.breakpoints.is_empty());
        let ended = self.run_until(line, &mut until, deadline, screen);
        let taken = self.simulation.steps() - from;
        // A test has no breakpoints and no Ctrl-C, so a run that was stopped is saved as the steps that it took.
        self.transcript.add(match (&ended, &line.command) {
            (Ok(Some("stopped" | "interrupted")), _) => format!(":step {taken}"),
            (_, Command::Achieve(goal)) => format!("!{goal}\n:run"),
            _ => line.span.text().into(),
        });
        let why = ended?.map_or(String::new(), |why| format!(": {why}"));
        screen.status(&format!("{}{why}", self.moment()));
        Ok(())
    }

    /// Gives the reason for stopping, unless it is that enough steps were taken.
    fn run_until(
        &mut self,
        line: &Line,
        until: &mut Until,
        deadline: Option<u64>,
        screen: &mut dyn Screen,
    ) -> Result<Option<&'static str>, Diagnostic> {
        let mut has_met_environment = false;
        while !until.is_reached(&self.simulation) {
            if let Some(most) = self.most_steps {
                check_cycles(&self.simulation, most)?;
            }
            if self.interrupt.swap(false, Ordering::Relaxed) {
                return Ok(Some("interrupted"));
            }
            let is_new = self.simulation.steps() >= self.history.end();
            let has_stepped = if is_new {
                self.simulation.set_deadline(deadline);
                if !std::mem::replace(&mut has_met_environment, true) {
                    self.meet_environment()?;
                }
                self.simulation
                    .step(&mut self.workers, self.environment.as_mut())
            } else {
                self.history.redo(&mut self.simulation, &mut self.workers)
            };
            if !has_stepped {
                until.judge_rest(&mut self.simulation, line);
                self.pass_on(screen)?;
                // A test says for itself what it expects of a failed plan.
                if self.most_steps.is_none() {
                    describe::unattended(self.world().agents())
                        .iter()
                        .for_each(|warning| screen.report(warning));
                }
                return Ok(Some(self.why_at_rest()));
            }
            until.count_step();
            if self.simulation.world().is_observed() {
                self.history.remember(&self.simulation);
            }
            let met = self
                .breakpoints
                .met(self.simulation.observer(), self.simulation.notes());
            let is_broken = self.pass_on(screen);
            if is_new {
                self.history.add_step(&self.simulation);
            }
            met.iter().for_each(|text| screen.say(text));
            if !met.is_empty() {
                return is_broken.map(|_| Some("stopped"));
            } else if is_broken? {
                return Ok(Some("an invariant is broken"));
            }
        }
        Ok(None)
    }

    fn why_at_rest(&self) -> &'static str {
        match &self.simulation {
            simulation if simulation.world().stopped().is_some() => "ended by .stopMAS",
            simulation if simulation.deadline().is_some() => "the time is up",
            simulation if simulation.network().has_held_mail() => {
                "nothing more can happen while mail is held"
            }
            _ => "nothing more can happen",
        }
    }

    /// `step 12, at 3 ms`.
    pub fn moment(&self) -> String {
        format!(
            "step {}, at {}",
            self.simulation.steps(),
            time_text(self.world().age())
        )
    }

    fn back(&mut self, count: u64, screen: &mut dyn Screen) -> Result<(), Diagnostic> {
        self.history.check_repeatable()?;
        let earlier = self
            .history
            .at(self.simulation.steps().saturating_sub(count));
        self.before = std::mem::replace(&mut self.simulation, earlier);
        self.breakpoints
            .met(self.simulation.observer(), self.simulation.notes());
        let undone = self
            .history
            .commands_in(self.simulation.steps(), self.before.steps());
        let undone = if undone == 0 {
            String::new()
        } else {
            format!(": {} undone", counted(undone, "command"))
        };
        screen.status(&format!("{}{undone}", self.moment()));
        Ok(())
    }
}
