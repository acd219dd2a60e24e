//! Steps a world to its end, against the clock, a console and a link.

use std::time::Duration;

use super::link::{Link, Unlinked};
use super::profile::Profile;
use crate::agent::Micros;
use crate::describe;
use crate::limits::Strikes;
use crate::syntax::Diagnostic;
use crate::term::Sym;
use crate::world::step::{self, Budget, Driver, Status};
use crate::world::{Backend, Calls, Environment, LAST_LINES, Output, Workers, World};

/// A child that has fallen silent rings no bell, so its timeout is looked for this often.
const WHILE_CHILD_WORKS: Duration = Duration::from_millis(20);

/// Where a run's text goes.
pub(crate) trait Console {
    fn print(&mut self, agent: &Sym, line: &str);
    fn report(&mut self, diagnostic: &Diagnostic);
    /// Makes what was printed visible. False once nobody reads it any more.
    fn flush(&mut self) -> bool;
}

pub(crate) struct Runner {
    world: World,
    workers: Workers,
    environment: Option<Environment>,
}

impl Runner {
    pub fn new(world: World, threads: usize) -> Runner {
        Runner {
            workers: Workers::new(world.settings().usable_threads(threads)),
            world,
            environment: None,
        }
    }

    pub fn world_mut(&mut self) -> &mut World {
        &mut self.world
    }

    /// This ends the environment.
    pub fn into_world(self) -> World {
        self.world
    }

    /// Times the agents' code from now on.
    pub fn profile(&mut self) -> Profile {
        let profile = Profile::default();
        self.workers.measure(Box::new(profile.clone()));
        profile
    }

    pub fn start_environment(&mut self, backend: Box<dyn Backend>) {
        self.environment = Some(Environment::start(backend, &mut self.world));
    }

    /// Runs until `.stopMAS`, or until nothing more can happen. Gives the exit status.
    pub fn run(&mut self, console: &mut dyn Console) -> u8 {
        self.run_linked(console, &mut Unlinked::new())
    }

    /// A link that fails ends the run with status 1. So does the limit on memory, which the caller reports.
    pub fn run_linked(&mut self, console: &mut dyn Console, link: &mut impl Link) -> u8 {
        let bell = link.bell();
        (self.environment.iter_mut()).for_each(|environment| environment.announce_by(&bell));
        let mut driver = RunDriver {
            calls: Calls::new(bell),
            console,
            link,
            failure: None,
            strikes: Strikes::default(),
            is_stuck: false,
        };
        self.drive(&mut driver).unwrap_or_else(|error| {
            driver.console.report(&error);
            1
        })
    }

    fn drive(&mut self, driver: &mut RunDriver<impl Link>) -> Result<u8, Box<Diagnostic>> {
        let Runner {
            world,
            workers,
            environment,
        } = self;
        let mut status = step::exchange(world, environment.as_mut(), driver);
        while status == Status::Running {
            status = step::step(world, workers, environment.as_mut(), driver);
        }
        if let Some(error) = driver.failure.take() {
            return Err(error);
        }
        if world.has_run_out() {
            driver.give_up(world);
            return Ok(1);
        }
        if status == Status::AtRest {
            let warnings = [
                describe::stranded(world.agents()),
                describe::unattended(world.agents()),
            ];
            warnings
                .iter()
                .flatten()
                .for_each(|warning| driver.console.report(warning));
        }
        if let Some(environment) = environment {
            environment.end(world);
        }
        let mut is_closed = false;
        while !is_closed {
            is_closed = driver.link.close(world)?;
            step::hand_over(world, environment.as_mut(), driver);
        }
        Ok(match status {
            Status::Stopped(status) => status,
            Status::AtRest => driver.strikes.was_too_large().into(),
            _ => driver.is_stuck.into(),
        })
    }
}

struct RunDriver<'r, L> {
    console: &'r mut dyn Console,
    link: &'r mut L,
    calls: Calls,
    /// Why the link has ended the run, if it has failed.
    failure: Option<Box<Diagnostic>>,
    strikes: Strikes,
    is_stuck: bool,
}

impl<L: Link> RunDriver<'_, L> {
    /// Nothing more is committed, so with a store nothing more may be seen.
    fn give_up(&mut self, world: &mut World) {
        for output in world.take_outputs().into_iter().take(LAST_LINES) {
            if let (Output::Print(agent, line), false) = (output, self.link.is_durable()) {
                self.console.print(&agent, &line);
            }
        }
    }

    #[cold]
    fn answer_calls(&mut self, world: &mut World) {
        let is_virtual = world.clock().is_virtual();
        self.calls.collect();
        if is_virtual && !self.calls.is_virtually_due(world) {
            return;
        }
        while is_virtual && self.calls.is_under_way() && !self.link.is_interrupted() {
            self.link.wait(self.calls.patience());
            self.calls.collect();
        }
        self.calls.answer(world);
    }

    fn fail(&mut self, report: &Diagnostic) {
        self.console.report(report);
        if let Some(why) = self.strikes.count(&report.message) {
            self.console.report(&Diagnostic::error(why));
            self.is_stuck = true;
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
        self.strikes.rest();
        let pause = pause.min(self.calls.patience());
        let has_other_news = self.link.is_open() || self.calls.is_under_way();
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
            } => self.calls.begin(world, agent, ticket, call),
            Output::Cancel { agent, ticket } => self.calls.cancel(&agent, Some(ticket)),
            Output::Gone(agent) => self.calls.cancel(&agent, None),
            Output::Print(agent, line) => self.console.print(&agent, &line),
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
        self.console.flush() && !self.is_stuck
    }

    #[inline]
    fn end_step(&mut self, world: &mut World) {
        if self.calls.has_unanswered() {
            self.answer_calls(world);
        }
    }
}
