//! The one step by which every driver moves a world on: `ragent run`, an embedding program, a test,
//! the explorer and the REPL. What differs between them is in their [`Driver`].

use std::time::Duration;

use super::environment::Environment;
use super::output::Output;
use super::workers::Workers;
use super::world::World;
use crate::agent::Micros;
use crate::term::{Sym, Term};

/// What a step asks of whoever drives the world, in the order in which it asks.
pub(crate) trait Driver {
    /// When the driver next has something for the world.
    fn next_timer(&self) -> Option<Micros> {
        None
    }

    /// Nothing is due before `due`, and a virtual clock has jumped there. Waits for that time or for news.
    /// False if there is nothing to wait for.
    fn wait(
        &mut self,
        world: &mut World,
        environment: Option<&mut Environment>,
        due: Option<Micros>,
    ) -> bool;

    /// May deliver mail. `None` if this step is to have no round.
    fn begin_round(&mut self, world: &mut World, has_waited: bool) -> Option<Budget>;

    /// May take outputs out of the world, and put them back once they may be seen. False ends the run.
    fn commit(&mut self, _world: &mut World) -> bool {
        true
    }

    /// Begins an action when there is no environment. The agent waits for an answer with this ticket.
    fn act(&mut self, world: &mut World, agent: &Sym, ticket: u64, action: &Term) {
        let why = format!(
            "`{}` is an action on the environment, and there is none",
            action.brief()
        );
        world.answer(agent, ticket, Err(why));
    }

    /// Gets every output, in order. Actions and files to save have been dealt with already.
    fn take(&mut self, world: &mut World, output: Output);

    /// Follows the last output of a step. False ends the run.
    fn flush(&mut self) -> bool {
        true
    }

    /// Ends a step. May give agents what they have waited for.
    fn end_step(&mut self, _world: &mut World) {}
}

/// How much happens in a round.
#[derive(Clone, Copy)]
pub(crate) struct Budget {
    /// For each agent.
    pub cycles: u32,
    /// Whether those cycles move a virtual clock.
    pub takes_time: bool,
}

impl Budget {
    /// That of `ragent run`.
    pub const WHOLE_TURNS: Budget = Budget {
        cycles: 4096,
        takes_time: true,
    };
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Status {
    Running,
    /// Nothing more can happen, and the step did nothing.
    AtRest,
    /// By `.stopMAS` or the environment, with this exit status.
    Stopped(u8),
    /// By the driver.
    Interrupted,
}

/// Waits if no agent has work, runs a round, hands over its outputs, and lets the agents perceive.
#[inline]
pub(crate) fn step(
    world: &mut World,
    workers: &mut Workers,
    mut environment: Option<&mut Environment>,
    driver: &mut impl Driver,
) -> Status {
    let must_wait = !world.is_busy() && !world.has_outputs();
    if must_wait {
        let due = next_timer(world, environment.as_deref(), driver);
        if let Some(due) = due {
            world.clock_mut().advance_to(due);
        }
        if !driver.wait(world, environment.as_deref_mut(), due) {
            return Status::AtRest;
        }
    }
    if let Some(budget) = driver.begin_round(world, must_wait) {
        let clock = *world.clock();
        world.round(workers, budget.cycles);
        if !budget.takes_time {
            *world.clock_mut() = clock;
        }
    }
    exchange(world, environment, driver)
}

/// When something next happens by itself.
pub(crate) fn next_timer(
    world: &World,
    environment: Option<&Environment>,
    driver: &impl Driver,
) -> Option<Micros> {
    let wake = environment.and_then(Environment::next_timer);
    [world.next_timer(), wake, driver.next_timer()]
        .into_iter()
        .flatten()
        .min()
}

/// The part of a step that follows its round. A driver also calls it before the first step.
#[inline(always)]
pub(crate) fn exchange(
    world: &mut World,
    mut environment: Option<&mut Environment>,
    driver: &mut impl Driver,
) -> Status {
    if !driver.commit(world) {
        return Status::Interrupted;
    }
    if world.has_outputs() && !hand_over(world, environment.as_deref_mut(), driver) {
        return Status::Interrupted;
    }
    if let Some(status) = world.stopped() {
        return Status::Stopped(status);
    }
    if let Some(environment) = environment {
        environment.perceive(world, Duration::ZERO);
    }
    driver.end_step(world);
    Status::Running
}

/// Carries out the world's outputs, and gives them to the driver. False if the driver ends the run.
pub(crate) fn hand_over(
    world: &mut World,
    mut environment: Option<&mut Environment>,
    driver: &mut impl Driver,
) -> bool {
    for output in world.take_outputs() {
        match (&output, environment.as_deref_mut()) {
            (
                Output::Act {
                    agent,
                    ticket,
                    action,
                },
                environment,
            ) => match environment {
                Some(environment) => environment.act(world, agent, *ticket, action),
                None => driver.act(world, agent, *ticket, action),
            },
            (
                Output::Save {
                    agent,
                    ticket,
                    path,
                    text,
                },
                _,
            ) => {
                let result = save(world, path, text);
                world.answer(agent, *ticket, result);
            }
            (Output::Born(agent), Some(environment)) => environment.add_agent(world, agent),
            (Output::Gone(agent), Some(environment)) => environment.remove_agent(agent),
            _ => {}
        }
        driver.take(world, output);
    }
    driver.flush()
}

fn save(world: &World, path: &str, text: &str) -> Result<Term, String> {
    match std::fs::write(world.settings().sources.folder.join(path), text) {
        Ok(()) => Ok(Term::Nil),
        Err(why) => Err(format!("cannot write {path}: {why}")),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::project::Project;
    use crate::sources::in_memory;
    use crate::world::Clock;

    /// Writes down what a step asks of it.
    struct Recorder {
        calls: Vec<String>,
        takes_time: bool,
        commits: bool,
    }

    impl Driver for Recorder {
        fn wait(
            &mut self,
            world: &mut World,
            _: Option<&mut Environment>,
            due: Option<Micros>,
        ) -> bool {
            self.calls
                .push(format!("wait at {} s", world.now() / 1_000_000));
            due.is_some()
        }

        fn begin_round(&mut self, _: &mut World, _: bool) -> Option<Budget> {
            let takes_time = self.takes_time;
            Some(Budget {
                cycles: 100,
                takes_time,
            })
        }

        fn commit(&mut self, _: &mut World) -> bool {
            self.commits
        }

        fn act(&mut self, world: &mut World, agent: &Sym, ticket: u64, action: &Term) {
            self.calls.push(format!("act {action}"));
            world.answer(agent, ticket, Ok(Term::Nil));
        }

        fn take(&mut self, _: &mut World, output: Output) {
            if let Output::Print(_, line) = output {
                self.calls.push(format!("print {line}"));
            }
        }
    }

    fn run(program: &str, takes_time: bool, commits: bool) -> (Status, Vec<String>, World) {
        let (files, mut diagnostics) = (in_memory(&[("a.asl", program)]), Vec::new());
        let project = Project::open(&files, "a.asl".as_ref(), &mut diagnostics);
        let mut world = project.world(0, Clock::Virtual(0), &mut diagnostics);
        assert_eq!(diagnostics, []);
        let mut driver = Recorder {
            calls: Vec::new(),
            takes_time,
            commits,
        };
        let mut workers = Workers::new(1);
        let mut steps = (0..100).map(|_| step(&mut world, &mut workers, None, &mut driver));
        let status = steps.find(|status| *status != Status::Running).unwrap();
        (status, driver.calls, world)
    }

    const ERRAND: &str = "!go. +!go <- .print(start); knock; .wait(5000); .print(done).";

    #[test]
    fn steps_act_wait_and_come_to_rest() {
        let (status, calls, world) = run(ERRAND, true, true);
        assert_eq!(status, Status::AtRest);
        assert_eq!(
            calls,
            [
                "print start",
                "act knock",
                "wait at 5 s",
                "print done",
                "wait at 5 s"
            ]
        );
        assert!(world.now() > 5_000_000);
    }

    #[test]
    fn rounds_that_take_no_time_leave_the_clock_to_the_timers() {
        let (.., world) = run(ERRAND, false, true);
        assert_eq!(world.now(), 5_000_000);
    }

    #[test]
    fn nothing_is_handed_over_unless_the_driver_commits() {
        let (status, calls, world) = run(ERRAND, true, false);
        assert_eq!((status, calls.len()), (Status::Interrupted, 0));
        assert!(world.has_outputs());
    }

    #[test]
    fn what_is_printed_before_a_stop_is_handed_over() {
        let (status, calls, _) = run("!go. +!go <- .print(bye); .stopMAS(0, 3).", true, true);
        assert_eq!(
            (status, calls),
            (Status::Stopped(3), vec!["print bye".into()])
        );
    }
}
