//! A run that its caller can pause and take up again.

use std::time::Duration;

use super::driver::{Books, Console, RunDriver};
use super::link::Unlinked;
use super::runner::Runner;
use crate::agent::Micros;
use crate::world::step::{self, Status};
use crate::world::{Backend, World};

/// The caller is asked at least this often whether to go on, unless one step takes longer.
const LONGEST_WAIT: Duration = Duration::from_millis(50);

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Halt {
    /// The time is up, or the caller has said so.
    Paused,
    /// Nothing more can happen by itself.
    AtRest,
    /// For good, with this exit status.
    Ended(u8),
    OutOfMemory,
}

pub(crate) struct Resumable {
    runner: Runner,
    link: Unlinked,
    books: Books,
    ended: Option<u8>,
}

impl Resumable {
    pub fn start(world: World, threads: usize, backend: Option<Box<dyn Backend>>) -> Resumable {
        let mut runner = Runner::new(world, threads);
        if let Some(backend) = backend {
            runner.start_environment(backend);
        }
        Resumable::of(runner)
    }

    fn of(mut runner: Runner) -> Resumable {
        let mut link = Unlinked::new();
        link.longest_wait = LONGEST_WAIT;
        let books = runner.open_books(&link);
        Resumable {
            runner,
            link,
            books,
            ended: None,
        }
    }

    /// Runs until the world has this age. Before each step, `goes_on` is told how many rounds there have been.
    pub fn advance(
        &mut self,
        console: &mut dyn Console,
        until: Option<Micros>,
        mut goes_on: impl FnMut(u64) -> bool,
    ) -> Halt {
        if let Some(status) = self.ended {
            return Halt::Ended(status);
        }
        self.link.rounds = 0;
        let mut driver = RunDriver::new(console, &mut self.link, &mut self.books, until);
        let status = (self.runner).advance(&mut driver, |link| goes_on(link.rounds));
        let Runner {
            world, environment, ..
        } = &mut self.runner;
        if world.has_run_out() {
            return Halt::OutOfMemory;
        }
        if let (Status::Stopped(_), Some(environment)) = (status, environment.as_mut()) {
            environment.end(world);
        }
        // What the environment has just printed belongs to this call.
        step::hand_over(world, environment.as_mut(), &mut driver);
        match (status, self.books.status(status)) {
            (Status::Running, _) => Halt::Paused,
            (Status::AtRest, 0) => Halt::AtRest,
            (_, status) => Halt::Ended(*self.ended.insert(status)),
        }
    }
}

#[cfg(feature = "python")]
impl Resumable {
    pub fn world(&self) -> &World {
        &self.runner.world
    }

    pub fn world_mut(&mut self) -> &mut World {
        &mut self.runner.world
    }

    pub fn ended(&self) -> Option<u8> {
        self.ended
    }

    pub fn has_environment(&self) -> bool {
        self.runner.environment.is_some()
    }

    pub fn has_calls_under_way(&self) -> bool {
        self.books.calls.has_unanswered()
    }

    /// The backend must be a copy of this run's.
    pub fn fork(&self, threads: usize, backend: Option<Box<dyn Backend>>) -> Resumable {
        let mut runner = Runner::new(self.world().clone(), threads);
        let both = self.runner.environment.as_ref().zip(backend);
        runner.environment = both.map(|(environment, backend)| environment.fork(backend));
        Resumable {
            ended: self.ended,
            ..Resumable::of(runner)
        }
    }
}
