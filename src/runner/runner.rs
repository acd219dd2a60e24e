//! Drives a world to its end, against the clock, the disk and a console.

use std::time::Duration;

use super::link::{Link, Unlinked};
use crate::agent::Input;
use crate::environment::{Environment, Medium};
use crate::syntax::Diagnostic;
use crate::term::Sym;
use crate::world::{BUDGET, Output, Workers, World};

/// A run that ends with more intentions waiting than this counts the rest.
const STRANDED_SHOWN: usize = 10;

/// How long an environment is waited for while mail may come too.
const TURN: Duration = Duration::from_millis(2);

/// Where a run's text goes.
pub(crate) trait Console {
    fn print(&mut self, agent: &Sym, line: &str);
    fn report(&mut self, diagnostic: &Diagnostic);
    /// Makes what was printed visible. False once nobody reads it any more.
    fn flush(&mut self) -> bool;
}

pub(crate) struct Runner {
    pub world: World,
    workers: Workers,
    environment: Option<Environment>,
}

impl Runner {
    pub fn new(world: World, threads: usize) -> Runner {
        let threads = world.settings().usable_threads(threads);
        Runner {
            world,
            workers: Workers::new(threads),
            environment: None,
        }
    }

    /// Times the agents' code from now on.
    pub fn profile(&mut self) -> super::Profile {
        let profile = super::Profile::default();
        self.workers.measure(Box::new(profile.clone()));
        profile
    }

    /// Gives the agents an environment.
    pub fn surround(&mut self, medium: Box<dyn Medium>) {
        self.environment = Some(Environment::start(medium, &mut self.world));
    }

    /// Runs until `.stopMAS`, or until nothing more can happen. Gives the exit status.
    pub fn run(&mut self, console: &mut dyn Console) -> u8 {
        self.run_linked(console, &mut Unlinked)
    }

    /// A link that fails ends the run with status 1.
    pub fn run_linked(&mut self, console: &mut dyn Console, link: &mut impl Link) -> u8 {
        let ended = self.drive(console, link).and_then(|status| {
            loop {
                let is_closed = link.close(&mut self.world)?;
                self.pass_on_outputs(console);
                if is_closed {
                    break Ok(status);
                }
            }
        });
        ended.unwrap_or_else(|error| {
            console.report(&error);
            1
        })
    }

    fn drive(
        &mut self,
        console: &mut dyn Console,
        link: &mut impl Link,
    ) -> Result<u8, Box<Diagnostic>> {
        while link.exchange(&mut self.world)? {
            if self.world.has_outputs() && !self.pass_on_outputs(console) {
                break;
            }
            if let Some(status) = self.world.stopped() {
                return Ok(status);
            }
            if let Some(environment) = &mut self.environment {
                environment.exchange(&mut self.world, Duration::ZERO);
            }
            if self.world.is_busy() {
                self.world.round(&mut self.workers, BUDGET);
            } else if !self.world.has_outputs() && !self.idle(link) {
                self.report_stranded(console);
                break;
            }
        }
        Ok(0)
    }

    /// Waits for the next timer, the environment or the link. False if there is nothing to wait for.
    fn idle(&mut self, link: &mut impl Link) -> bool {
        let wake = self.environment.as_ref().and_then(Environment::next_timer);
        let due = self.world.next_timer().into_iter().chain(wake).min();
        due.into_iter()
            .for_each(|due| self.world.clock_mut().advance_to(due));
        let pause = due.map_or(Duration::MAX, |due| {
            Duration::from_micros(due.saturating_sub(self.world.now()))
        });
        match self
            .environment
            .as_mut()
            .filter(|environment| environment.is_live())
        {
            Some(environment) if link.is_open() => {
                environment.exchange(&mut self.world, pause.min(TURN))
            }
            Some(environment) => environment.exchange(&mut self.world, pause),
            None if due.is_some() || link.is_open() => link.wait(pause),
            None => return false,
        }
        true
    }

    /// False if the console has been closed.
    fn pass_on_outputs(&mut self, console: &mut dyn Console) -> bool {
        for output in self.world.take_outputs() {
            let Some(output) = (match &mut self.environment {
                Some(environment) => environment.take(output, &mut self.world),
                None => Some(output),
            }) else {
                continue;
            };
            match output {
                Output::Print(agent, line) => console.print(&agent, &line),
                Output::Warning(warning) => console.report(&warning),
                Output::Failure(_, failure) => console.report(&failure.report),
                Output::Act {
                    agent,
                    ticket,
                    action,
                } => {
                    let result = Err(format!(
                        "`{}` is an action on the environment, and there is none",
                        action.brief()
                    ));
                    self.world.notify(&agent, Input::Done { ticket, result });
                }
                Output::Save {
                    agent,
                    ticket,
                    path,
                    text,
                } => self.world.save(&agent, ticket, &path, &text),
                // The receiver was killed in the round in which this was sent.
                Output::Mail(_) => {}
                Output::Born(_) | Output::Gone(_) | Output::Transition(..) => {}
            }
        }
        console.flush()
    }

    fn report_stranded(&self, console: &mut dyn Console) {
        let mut stranded = self.world.agents().flat_map(|agent| agent.stranded());
        stranded
            .by_ref()
            .take(STRANDED_SHOWN)
            .for_each(|warning| console.report(&warning));
        match stranded.count() {
            0 => {}
            more => console.report(&Diagnostic::warning(format!(
                "{more} more intentions are still waiting"
            ))),
        }
    }
}
