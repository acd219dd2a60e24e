//! One run of a sweep.

use std::cell::RefCell;

use serde::{Deserialize, Serialize};

use super::plan::Plan;
use super::row::Row;
use crate::limits::Alarm;
use crate::project::Project;
use crate::runner::{Console, Halt, Resumable};
use crate::syntax::Diagnostic;
use crate::term::Sym;
use crate::world::{Clock, Record, World};

#[derive(Default, Serialize, Deserialize)]
pub(crate) struct Outcome {
    /// None if it has failed, as half a run would pass for a whole one.
    pub rows: Vec<Row>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub failure: Option<String>,
}

impl Outcome {
    pub(super) fn failed(why: impl ToString) -> Outcome {
        let failure = Some(why.to_string());
        Outcome {
            rows: Vec::new(),
            failure,
        }
    }
}

pub(super) enum Ending {
    Over(Outcome),
    Interrupted,
    OutOfMemory,
}

/// The runs of one thread.
pub(super) struct Trials<'p> {
    plan: &'p Plan,
    alarm: Alarm,
    /// The latest combination, loaded. Its other seeds start from copies.
    loaded: Option<(u64, Project, World)>,
}

impl<'p> Trials<'p> {
    pub fn new(plan: &'p Plan, alarm: &Alarm) -> Trials<'p> {
        Trials {
            plan,
            alarm: alarm.clone(),
            loaded: None,
        }
    }

    pub fn run(&mut self, run: u64, is_interrupted: &dyn Fn() -> bool) -> Ending {
        let mut resumable = match self.start(run) {
            Ok(resumable) => resumable,
            Err(error) => return Ending::Over(Outcome::failed(error)),
        };
        let outcome = RefCell::new(Outcome::default());
        let goes_on = |_| outcome.borrow().failure.is_none() && !is_interrupted();
        let halt = resumable.advance(&mut Collector(&outcome), self.plan.until, goes_on);
        let outcome = outcome.into_inner();
        match (halt, outcome.failure) {
            (Halt::OutOfMemory, _) => Ending::OutOfMemory,
            _ if is_interrupted() => Ending::Interrupted,
            (_, Some(failure)) => Ending::Over(Outcome::failed(failure)),
            (Halt::Ended(status @ 1..), _) => Ending::Over(Outcome::failed(format!(
                "it has ended with status {status}"
            ))),
            (_, failure) => Ending::Over(Outcome {
                rows: outcome.rows,
                failure,
            }),
        }
    }

    fn start(&mut self, run: u64) -> Result<Resumable, Diagnostic> {
        let (combination, seed) = (self.plan.combination_of(run), self.plan.seed_of(run));
        let (project, mut world) = match self.loaded.take() {
            Some((same, project, world)) if same == combination => (project, world),
            _ => self.load(run)?,
        };
        let backend = project.start_environment()?;
        // A child that serves actions may keep state, so each run has its own.
        if project.suppliers.is_empty() {
            self.loaded = Some((combination, project, world.clone()));
        }
        world.reseed(seed);
        Ok(Resumable::start(world, 1, backend))
    }

    fn load(&self, run: u64) -> Result<(Project, World), Diagnostic> {
        let mut diagnostics = Vec::new();
        let mut project = self.plan.project_of(run, &mut diagnostics);
        project.sources.limits.alarm = self.alarm.clone();
        let world = project.world(0, Clock::Virtual(0), &mut diagnostics);
        let error = diagnostics.into_iter().find(Diagnostic::is_error);
        error.map_or(Ok((project, world)), Err)
    }
}

struct Collector<'o>(&'o RefCell<Outcome>);

impl Console for Collector<'_> {
    fn print(&mut self, _: &Sym, _: &str) {}

    fn report(&mut self, diagnostic: &Diagnostic) {
        if diagnostic.is_error() {
            self.0
                .borrow_mut()
                .failure
                .get_or_insert_with(|| diagnostic.to_string());
        }
    }

    fn record(&mut self, record: Record) {
        self.0.borrow_mut().rows.push(record.into());
    }

    fn flush(&mut self) -> bool {
        true
    }
}
