//! Carries out commands one by one, and remembers the way that it has come.

use std::io::Write;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use super::breakpoints::Breakpoints;
use super::command::{Command, Line};
use super::history::History;
use super::note::{Note, NoteKind, time_text};
use super::origin::STAND_IN_HINT;
use super::play::Until;
use super::{Origin, Schedule, Simulation, Test, counted};
use crate::environment::Environment;
use crate::syntax::Diagnostic;
use crate::world::Workers;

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
    pub(super) environment: Option<Environment>,
    pub simulation: Simulation,
    pub(super) history: History,
    /// The schedule as it was at the start.
    schedule: Schedule,
    workers: Workers,
    breakpoints: Breakpoints,
    /// Whether the screen hears all that happens inside agents.
    pub observes: bool,
    shows_deliveries: bool,
    /// The simulation before the last command that moved it.
    pub(super) before: Simulation,
    /// In a test, any fault ends the run, and so do this many cycles.
    most_steps: Option<u64>,
    setup: Option<Simulation>,
    typed: Vec<String>,
    saved_to: Vec<PathBuf>,
    /// Set from outside to stop a run.
    pub interrupt: Arc<AtomicBool>,
    /// An expectation or an invariant has failed.
    pub has_failed: bool,
}

/// A path that leads from a folder to a file.
fn relative_to(folder: &Path, file: &Path) -> PathBuf {
    let whole = |path: &Path| {
        Path::new(".")
            .join(path)
            .canonicalize()
            .unwrap_or_else(|_| path.to_owned())
    };
    pathdiff::diff_paths(whole(file), whole(folder)).unwrap_or_else(|| whole(file))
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
            setup: None,
            typed: Vec::new(),
            saved_to: Vec::new(),
            interrupt: Arc::default(),
            has_failed: false,
        }
    }

    /// Stops at the first fault, and leaves the session there.
    pub fn run_test(
        &mut self,
        test: &Test,
        most_steps: u64,
        screen: &mut dyn Screen,
    ) -> Result<(), Diagnostic> {
        self.most_steps = Some(most_steps);
        let outcome = test
            .lines
            .iter()
            .try_for_each(|line| self.execute(line, screen));
        self.most_steps = None;
        outcome.and_then(|()| self.simulation.unfinished().map_or(Ok(()), Err))
    }

    /// After an error, all is as it was before the line.
    pub fn execute(&mut self, line: &Line, screen: &mut dyn Screen) -> Result<(), Diagnostic> {
        self.interrupt.store(false, Ordering::Relaxed);
        self.carry_out(line, screen).map_err(|error| {
            if self.simulation.faults.is_empty() {
                line.blame(error)
            } else {
                error
            }
        })?;
        if matches!(
            line.command,
            Command::Change(_) | Command::Expect(_) | Command::Back(_) | Command::Reload
        ) {
            self.typed.push(line.span.text().into());
        }
        Ok(())
    }

    fn carry_out(&mut self, line: &Line, screen: &mut dyn Screen) -> Result<(), Diagnostic> {
        self.simulation.faults.clear();
        self.simulation.takes_notes = true;
        match &line.command {
            Command::Load(file) => self.load(file, screen)?,
            Command::Reload => self.reload(line, screen)?,
            Command::Test(_) => {
                // A test starts from the set-up, which is what was typed before the first.
                let first = self.simulation.clone();
                let setup = self.setup.get_or_insert(first).clone();
                self.check_repeatable()?;
                self.start_from(setup);
                self.typed.push(line.span.text().into());
            }
            Command::Run(_) | Command::Step(_) | Command::Achieve(_) => self.run(line, screen)?,
            Command::Back(count) => self.back(*count, screen)?,
            Command::Change(change) => {
                self.change(line, screen, |simulation| simulation.change(line, change))?
            }
            Command::Expect(question) => {
                self.simulation.expect(line, question)?;
                match self.simulation.faults.is_empty() {
                    true => screen.status("ok"),
                    false => self.has_failed = true,
                }
                self.pass_on(screen)?;
            }
            Command::Show(view) => self
                .show(line.agent.as_ref(), view)?
                .iter()
                .for_each(|text| screen.say(text)),
            Command::Break(None) if self.breakpoints.is_empty() => screen.say("no breakpoints"),
            Command::Break(None) => self
                .breakpoints
                .list()
                .iter()
                .for_each(|text| screen.say(text)),
            Command::Break(Some(breakpoint)) => {
                let number = self.breakpoints.add(line, breakpoint, &self.simulation)?;
                screen.status(&format!("breakpoint {number} is set"));
            }
            Command::Unbreak(number) => self.breakpoints.remove(*number)?,
            Command::Watch(shows) => self.shows_deliveries = *shows,
            Command::Save(file) => {
                self.save(file)?;
                screen.status(&format!(
                    "saved {} to {}",
                    counted(self.typed.len(), "command"),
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
        (self.setup, self.typed) = (None, Vec::new());
        screen.status(&format!(
            "loaded {}",
            counted(self.simulation.world.population(), "agent")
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
        self.change(line, screen, |simulation| simulation.reload(&fresh.world))?;
        screen.status("the plans and rules have been read again");
        Ok(())
    }

    pub(super) fn check_repeatable(&self) -> Result<(), Diagnostic> {
        match self.environment {
            Some(_) => Err(Diagnostic::error(
                "the environment is a process, which cannot be taken back in time",
            )
            .hint(STAND_IN_HINT)),
            None => Ok(()),
        }
    }

    /// Tells the project's own environment what agents have done, and lets in what it does. It is started if need be.
    fn exchange(&mut self) -> Result<(), Diagnostic> {
        let simulation = &mut self.simulation;
        if self.environment.is_none() && !simulation.stand_in.is_used {
            self.environment = self.origin.start_environment(&mut simulation.world)?;
        }
        let Some(environment) = &mut self.environment else {
            return Ok(());
        };
        for output in simulation
            .outside
            .take()
            .into_iter()
            .flat_map(|(told, _)| told)
        {
            environment.take(output, &mut simulation.world);
        }
        environment.exchange(&mut simulation.world, std::time::Duration::ZERO);
        simulation.outside = Some((Vec::new(), environment.next_timer()));
        simulation.take_outputs();
        Ok(())
    }

    fn change(
        &mut self,
        line: &Line,
        screen: &mut dyn Screen,
        change: impl FnOnce(&mut Simulation) -> Result<(), Diagnostic>,
    ) -> Result<(), Diagnostic> {
        let mut changed = self.simulation.clone();
        changed.world.set_observed(true);
        change(&mut changed)?;
        self.before = std::mem::replace(&mut self.simulation, changed);
        self.history.add_command(&self.simulation, line.span.text());
        self.pass_on(screen).map(drop)
    }

    /// Shows the notes and faults of the last step, and says whether an invariant broke in it. In a test, a fault is an error.
    fn pass_on(&mut self, screen: &mut dyn Screen) -> Result<bool, Diagnostic> {
        for note in self.simulation.notes.drain(..) {
            screen.hear(&note);
            match &note.kind {
                NoteKind::Print(agent, text) => screen.say(&format!("[{agent}] {text}")),
                NoteKind::Said(text) => screen.say(text),
                NoteKind::Warning(warning) => screen.report(warning),
                _ if self.shows_deliveries => note.story().iter().for_each(|text| screen.say(text)),
                _ => {}
            }
        }
        if let Some(fault) = self
            .simulation
            .faults
            .first()
            .filter(|_| self.most_steps.is_some())
        {
            return Err(fault.clone());
        }
        let mut is_broken = false;
        for fault in self.simulation.faults.drain(..) {
            is_broken |= self
                .simulation
                .invariants
                .iter()
                .any(|invariant| fault.span() == Some(&invariant.span));
            screen.report(&fault);
        }
        self.has_failed |= is_broken;
        Ok(is_broken)
    }

    fn run(&mut self, line: &Line, screen: &mut dyn Screen) -> Result<(), Diagnostic> {
        self.before = self.simulation.clone();
        let from = self.simulation.steps;
        let Some(mut until) = self.simulation.begin(line)? else {
            return Ok(());
        };
        let deadline = self.simulation.deadline;
        if self.simulation.steps > from {
            self.history.add_command(&self.simulation, line.span.text());
        } else if deadline.is_some() {
            self.history.fork(from);
        }

        self.simulation
            .world
            .set_observed(self.observes || !self.breakpoints.is_empty());
        let ended = self.run_until(line, &mut until, deadline, screen);
        let taken = self.simulation.steps - from;
        // A test has no breakpoints and no Ctrl-C, so a run that was stopped is saved as the steps that it took.
        self.typed.push(match (&ended, &line.command) {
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
        while !self.simulation.has_reached(until) {
            if let Some(most) = self.most_steps.filter(|most| self.simulation.work > *most) {
                return Err(self.simulation.runaway(most));
            }
            if self.interrupt.swap(false, Ordering::Relaxed) {
                return Ok(Some("interrupted"));
            }
            let is_new = self.simulation.steps >= self.history.end;
            let has_stepped = if is_new {
                self.simulation.deadline = deadline;
                self.exchange()?;
                self.simulation.step(&mut self.workers)
            } else {
                self.history.redo(&mut self.simulation, &mut self.workers)
            };
            if !has_stepped {
                self.simulation
                    .faults
                    .extend(self.simulation.stuck(line, until));
                self.pass_on(screen)?;
                return Ok(Some(self.why_at_rest()));
            }
            until.count_step();
            let met = self.breakpoints.met(&self.simulation);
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
            simulation if simulation.world.stopped().is_some() => "ended by .stopMAS",
            simulation if simulation.deadline.is_some() => "the time is up",
            simulation if !simulation.network.held.is_empty() => {
                "nothing more can happen while mail is held"
            }
            _ => "nothing more can happen",
        }
    }

    pub fn moment(&self) -> String {
        format!(
            "step {}, at {}",
            self.simulation.steps,
            time_text(self.simulation.now())
        )
    }

    fn back(&mut self, count: u64, screen: &mut dyn Screen) -> Result<(), Diagnostic> {
        self.check_repeatable()?;
        let earlier = self.history.at(self.simulation.steps.saturating_sub(count));
        self.before = std::mem::replace(&mut self.simulation, earlier);
        self.breakpoints.met(&self.simulation);
        let undone = self
            .history
            .commands_in(self.simulation.steps, self.before.steps);
        let undone = if undone == 0 {
            String::new()
        } else {
            format!(": {} undone", counted(undone, "command"))
        };
        screen.status(&format!("{}{undone}", self.moment()));
        Ok(())
    }

    fn save(&mut self, file: &Path) -> Result<(), Diagnostic> {
        if !crate::sources::has_extension(file, "scenario") {
            return Err(Diagnostic::error(
                "the name must end in `.scenario`, for `ragent test` to find it",
            ));
        }
        let folder = file.parent().unwrap_or(Path::new(""));
        let mut text = self.origin.path.as_ref().map_or(String::new(), |project| {
            format!(":load {}\n\n", relative_to(folder, project).display())
        });
        if self.setup.is_none() {
            text += &format!(":test {}\n", file.file_stem().unwrap_or_default().display());
        }
        text.extend(self.typed.iter().map(|line| {
            format!(
                "{line}\n{}",
                if super::is_unfinished(line) { "\n" } else { "" }
            )
        }));
        let is_ours = self.saved_to.iter().any(|earlier| earlier == file);
        let opened = std::fs::File::options()
            .write(true)
            .create(true)
            .truncate(true)
            .create_new(!is_ours)
            .open(file);
        opened
            .and_then(|mut opened| opened.write_all(text.as_bytes()))
            .map_err(|why| match why.kind() {
                std::io::ErrorKind::AlreadyExists => Diagnostic::error(format!(
                    "{} exists already; choose another name",
                    file.display()
                )),
                _ => Diagnostic::error(format!("cannot write {}: {why}", file.display())),
            })?;
        self.saved_to.push(file.to_owned());
        Ok(())
    }
}
