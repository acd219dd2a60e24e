//! Steps a world to its end, against the clock, a console and a link.

use super::driver::{Books, Console, RunDriver};
use super::link::{Link, Unlinked};
use super::profile::Profile;
use crate::agent::Micros;
use crate::describe;
use crate::syntax::Diagnostic;
use crate::world::step::{self, Status};
use crate::world::{Backend, Environment, Workers, World};

pub(crate) struct Runner {
    pub(super) world: World,
    workers: Workers,
    pub(super) environment: Option<Environment>,
    /// The age at which the world is left as it is.
    until: Option<Micros>,
}

impl Runner {
    pub fn new(world: World, threads: usize) -> Runner {
        Runner {
            workers: Workers::new(world.settings().usable_threads(threads)),
            world,
            environment: None,
            until: None,
        }
    }

    pub fn world_mut(&mut self) -> &mut World {
        &mut self.world
    }

    pub fn end_at(&mut self, age: Option<Micros>) {
        self.until = age;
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
        let mut books = self.open_books(link);
        let mut driver = RunDriver::new(console, link, &mut books, self.until);
        self.drive(&mut driver).unwrap_or_else(|error| {
            driver.console.report(&error);
            1
        })
    }

    pub(super) fn open_books(&mut self, link: &impl Link) -> Books {
        let bell = link.bell();
        (self.environment.iter_mut()).for_each(|environment| environment.announce_by(&bell));
        Books::new(bell)
    }

    /// Takes steps for as long as `goes_on` says so. It is still running if that, or the time, has ended them.
    #[inline]
    pub(super) fn advance<L: Link>(
        &mut self,
        driver: &mut RunDriver<L>,
        mut goes_on: impl FnMut(&L) -> bool,
    ) -> Status {
        let Runner {
            world,
            workers,
            environment,
            ..
        } = self;
        let mut status = step::exchange(world, environment.as_mut(), driver);
        while status == Status::Running && goes_on(driver.link) {
            if driver.until.is_some() && driver.is_time_up(world, environment.as_ref()) {
                break;
            }
            status = step::step(world, workers, environment.as_mut(), driver);
        }
        status
    }

    fn drive(&mut self, driver: &mut RunDriver<impl Link>) -> Result<u8, Box<Diagnostic>> {
        let status = self.advance(driver, |_| true);
        let (world, environment) = (&mut self.world, &mut self.environment);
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
        Ok(driver.books.status(status))
    }
}
