//! What a run does around each step: it waits, prints, and answers background actions.

use std::time::Duration;

use super::link::Link;
use crate::agent::Micros;
use crate::limits::Strikes;
use crate::syntax::Diagnostic;
use crate::term::Sym;
use crate::world::step::{self, Budget, Driver, Status};
use crate::world::{Bell, Calls, Environment, LAST_LINES, Output, Record, World};

/// A child that has fallen silent rings no bell, so its timeout is looked for this often.
const WHILE_CHILD_WORKS: Duration = Duration::from_millis(20);

/// Where a run's text goes.
pub(crate) trait Console {
    fn print(&mut self, agent: &Sym, line: &str);
    fn report(&mut self, diagnostic: &Diagnostic);
    fn record(&mut self, _record: Record) {}
    /// Makes what was printed visible. False once nobody reads it any more.
    fn flush(&mut self) -> bool;
}

/// What a run's driver keeps from one step to the next.
pub(super) struct Books {
    pub calls: Calls,
    strikes: Strikes,
    is_stuck: bool,
}

impl Books {
    /// The bell rings when a background action ends.
    pub fn new(bell: Bell) -> Books {
        Books {
            calls: Calls::new(bell),
            strikes: Strikes::default(),
            is_stuck: false,
        }
    }

    /// The exit status of a run that has ended so.
    pub fn status(&self, status: Status) -> u8 {
        match status {
            Status::Stopped(status) => status,
            Status::AtRest | Status::Running => self.strikes.was_too_large().into(),
            Status::Interrupted => self.is_stuck.into(),
        }
    }
}

pub(super) struct RunDriver<'r, L> {
    pub console: &'r mut dyn Console,
    pub link: &'r mut L,
    pub books: &'r mut Books,
    pub until: Option<Micros>,
    /// Why the link has ended the run, if it has failed.
    pub failure: Option<Box<Diagnostic>>,
}

impl<'r, L: Link> RunDriver<'r, L> {
    pub fn new(
        console: &'r mut dyn Console,
        link: &'r mut L,
        books: &'r mut Books,
        until: Option<Micros>,
    ) -> Self {
        RunDriver {
            console,
            link,
            books,
            until,
            failure: None,
        }
    }

    /// A virtual clock must not jump past the end, or what is due there would happen.
    #[cold]
    pub fn is_time_up(&self, world: &World, environment: Option<&Environment>) -> bool {
        let Some(left) = self.until.and_then(|until| until.checked_sub(world.age())) else {
            return true;
        };
        let would_jump = world.clock().is_virtual() && !world.is_busy() && !world.has_outputs();
        let due = step::next_timer(world, environment, self);
        // An environment that only keeps the run alive would keep that clock from ever moving.
        let is_only_kept_alive = || {
            environment.is_some_and(|it| it.is_live() && it.is_done_with_all())
                && !self.link.is_open()
                && !self.books.calls.is_under_way()
        };
        would_jump
            && due.map_or_else(is_only_kept_alive, |due| {
                due.saturating_sub(world.now()) > left
            })
    }

    /// Nothing more is committed, so with a store nothing more may be seen.
    pub fn give_up(&mut self, world: &mut World) {
        for output in world.take_outputs().into_iter().take(LAST_LINES) {
            if let (Output::Print(agent, line), false) = (output, self.link.is_durable()) {
                self.console.print(&agent, &line);
            }
        }
    }

    #[cold]
    fn answer_calls(&mut self, world: &mut World) {
        let is_virtual = world.clock().is_virtual();
        self.books.calls.collect();
        if is_virtual && !self.books.calls.is_virtually_due(world) {
            return;
        }
        while is_virtual && self.books.calls.is_under_way() && !self.link.is_interrupted() {
            self.link.wait(self.books.calls.patience());
            self.books.calls.collect();
        }
        self.books.calls.answer(world);
    }

    fn fail(&mut self, report: &Diagnostic) {
        self.console.report(report);
        if let Some(why) = self.books.strikes.count(&report.message) {
            self.console.report(&Diagnostic::error(why));
            self.books.is_stuck = true;
        }
    }
}

impl<L: Link> Driver for RunDriver<'_, L> {
    fn wait(
        &mut self,
        world: &mut World,
        environment: Option<&mut Environment>,
        due: Option<Micros>,
    ) -> bool {
        let pause = due.map_or(Duration::MAX, |due| {
            Duration::from_micros(due.saturating_sub(world.now()))
        });
        if world.is_out_of_memory() {
            return false;
        }
        self.books.strikes.rest();
        let left = self
            .until
            .map(|until| Duration::from_micros(until.saturating_sub(world.age())));
        let left = left
            .filter(|_| !world.clock().is_virtual())
            .unwrap_or(Duration::MAX);
        let pause = pause.min(self.books.calls.patience()).min(left);
        let has_other_news = self.link.is_open() || self.books.calls.is_under_way();
        match environment {
            // The environment rings the link's bell too.
            Some(environment) if has_other_news && environment.is_working() => {
                self.link.wait(pause.min(WHILE_CHILD_WORKS))
            }
            _ if has_other_news => self.link.wait(pause),
            Some(environment) if environment.is_live() => environment.perceive(world, pause),
            _ if due.is_some() => self.link.wait(pause),
            Some(environment) => return environment.await_actions(world),
            None => return false,
        }
        true
    }

    /// After a wait, what the link and the environment have brought comes in before any agent runs.
    fn begin_round(&mut self, world: &mut World, has_waited: bool) -> Option<Budget> {
        match has_waited {
            true => None,
            false => self.link.begin_round(world),
        }
    }

    fn commit(&mut self, world: &mut World) -> bool {
        self.link.exchange(world).unwrap_or_else(|error| {
            self.failure = Some(error);
            false
        })
    }

    fn take(&mut self, world: &mut World, output: Output) {
        match output {
            Output::Call {
                agent,
                ticket,
                call,
            } => self.books.calls.begin(world, agent, ticket, call),
            Output::Cancel { agent, ticket } => self.books.calls.cancel(&agent, Some(ticket)),
            Output::Gone(agent) => self.books.calls.cancel(&agent, None),
            Output::Print(agent, line) => self.console.print(&agent, &line),
            Output::Record(record) => self.console.record(record),
            Output::Warning(warning) => self.console.report(&warning),
            Output::Failure(_, failure) => self.fail(&failure.report),
            // Its receiver was killed in the round in which it was sent.
            Output::Mail(_) => {}
            Output::Act { .. }
            | Output::Save { .. }
            | Output::Born(_)
            | Output::Plays { .. }
            | Output::Resume { .. }
            | Output::Notice(..)
            | Output::Transition(..) => {}
        }
    }

    fn flush(&mut self) -> bool {
        self.console.flush() && !self.books.is_stuck
    }

    #[inline]
    fn end_step(&mut self, world: &mut World) {
        if self.books.calls.has_unanswered() {
            self.answer_calls(world);
        }
    }
}
