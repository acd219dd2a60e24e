//! The environment: what agents perceive, and what their actions do.

mod child;
mod json;
mod process;

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

#[cfg(any(test, feature = "internals"))]
pub(crate) use self::child::change_in;
pub(crate) use self::child::{ChildActions, ChildEnvironment};
pub(crate) use self::json::parse as parse_value;
pub(crate) use self::process::{PYTHON_HELPER, Program};
use crate::agent::{Effect, Input, Micros};
use crate::syntax::Diagnostic;
use crate::term::{Sym, Term};
use crate::world::{Output, World};

/// What an environment is told.
pub(crate) enum Stimulus {
    Start {
        agents: Vec<Sym>,
        seed: u64,
    },
    Act {
        id: u64,
        agent: Sym,
        action: Term,
    },
    /// A time that it asked for has come.
    Wake,
    Born(Sym),
    Gone(Sym),
}

/// What an environment does.
pub(crate) enum Change {
    /// Replaces the percepts of one agent, or those common to all.
    Percepts(Option<Sym>, Vec<Term>),
    Done(u64, Result<(), String>),
    WakeAfter(Micros),
    Print(String),
    Stop(u8),
}

/// Carries stimuli to an environment, and its changes back.
pub(crate) trait Medium {
    fn send(&mut self, stimulus: Stimulus);
    /// The changes so far, waiting at most this long for the first. After an error nothing more is asked.
    fn receive(&mut self, wait: Duration, changes: &mut Vec<Change>) -> Result<(), Diagnostic>;
    /// Whether it is still dealing with a stimulus.
    fn is_working(&self) -> bool;
    /// Whether it may change with no stimulus.
    fn is_spontaneous(&self) -> bool;
}

pub(crate) struct Environment {
    /// Or else why it is gone.
    medium: Result<Box<dyn Medium>, String>,
    common: Vec<Term>,
    own: BTreeMap<Sym, Vec<Term>>,
    /// Unfinished actions: the agent and its ticket.
    pending: BTreeMap<u64, (Sym, u64)>,
    actions_begun: u64,
    wakes: BTreeSet<Micros>,
}

/// How long one wait for an environment lasts before the caller gets a look at other things.
const PATIENCE: Duration = Duration::from_millis(20);

impl Environment {
    /// Returns once the first percepts are with the agents, so that initial goals can count on them.
    pub fn start(mut medium: Box<dyn Medium>, world: &mut World) -> Environment {
        medium.send(Stimulus::Start {
            agents: world.agents().map(|agent| agent.name().clone()).collect(),
            seed: world.seed(),
        });
        let (own, pending, wakes) = Default::default();
        let mut environment = Environment {
            medium: Ok(medium),
            common: Vec::new(),
            own,
            pending,
            actions_begun: 0,
            wakes,
        };
        environment.exchange(world, Duration::ZERO);
        environment.settle(world);
        environment
    }

    /// Takes the outputs that are meant for an environment, and gives the others back.
    pub fn take(&mut self, output: Output, world: &mut World) -> Option<Output> {
        match (&mut self.medium, output) {
            (
                Ok(medium),
                Output::Act {
                    agent,
                    ticket,
                    action,
                },
            ) => {
                self.actions_begun += 1;
                self.pending
                    .insert(self.actions_begun, (agent.clone(), ticket));
                medium.send(Stimulus::Act {
                    id: self.actions_begun,
                    agent,
                    action,
                });
                None
            }
            (Err(why), Output::Act { agent, ticket, .. }) => {
                world.notify(
                    &agent,
                    Input::Done {
                        ticket,
                        result: Err(why.clone()),
                    },
                );
                None
            }
            (Ok(medium), Output::Born(agent)) => {
                medium.send(Stimulus::Born(agent.clone()));
                self.show(&agent, world);
                Some(Output::Born(agent))
            }
            (Ok(medium), Output::Gone(agent)) => {
                medium.send(Stimulus::Gone(agent.clone()));
                self.own.remove(&agent);
                Some(Output::Gone(agent))
            }
            (_, other) => Some(other),
        }
    }

    /// When it wants to be woken.
    pub fn next_timer(&self) -> Option<Micros> {
        self.wakes.first().copied()
    }

    /// Whether something may still come from it, timers aside.
    pub fn is_live(&self) -> bool {
        self.medium
            .as_ref()
            .is_ok_and(|medium| medium.is_working() || medium.is_spontaneous())
    }

    /// Wakes it if it is time, and applies what it has done, waiting at most `wait` for that.
    /// Virtual time stands still until it has answered, so that runs repeat.
    pub fn exchange(&mut self, world: &mut World, wait: Duration) {
        let now = world.now();
        while let (Ok(medium), true) = (
            &mut self.medium,
            self.wakes.first().is_some_and(|due| *due <= now),
        ) {
            self.wakes.pop_first();
            medium.send(Stimulus::Wake);
        }
        self.receive(world, wait.min(PATIENCE));
        if world.clock().is_virtual() {
            self.settle(world);
        }
    }

    fn settle(&mut self, world: &mut World) {
        while self.medium.as_ref().is_ok_and(|medium| medium.is_working()) {
            self.receive(world, PATIENCE);
        }
    }

    fn receive(&mut self, world: &mut World, wait: Duration) {
        let Ok(medium) = &mut self.medium else { return };
        let mut changes = Vec::new();
        let outcome = medium.receive(wait, &mut changes);
        changes
            .into_iter()
            .for_each(|change| self.apply(change, world));
        if let Err(error) = outcome {
            for (agent, ticket) in std::mem::take(&mut self.pending).into_values() {
                world.notify(
                    &agent,
                    Input::Done {
                        ticket,
                        result: Err(error.message.clone()),
                    },
                );
            }
            self.medium = Err(error.message.clone());
            self.wakes.clear();
            world.push_output(Output::Warning(Box::new(error)));
        }
    }

    fn apply(&mut self, change: Change, world: &mut World) {
        let speaker = || Sym::new("environment");
        match change {
            Change::Percepts(Some(agent), percepts) => {
                self.own.insert(agent.clone(), percepts);
                self.show(&agent, world);
            }
            Change::Percepts(None, percepts) => {
                self.common = percepts;
                let everyone: Vec<Sym> = world.agents().map(|agent| agent.name().clone()).collect();
                everyone.iter().for_each(|agent| self.show(agent, world));
            }
            Change::Done(id, result) => {
                if let Some((agent, ticket)) = self.pending.remove(&id) {
                    world.notify(
                        &agent,
                        Input::Done {
                            ticket,
                            result: result.map(|()| Term::Nil),
                        },
                    );
                }
            }
            Change::WakeAfter(delay) => {
                // Two requests for one time are two wakes, and no time at all would stop a virtual clock.
                let mut due = world
                    .now()
                    .saturating_add(delay.max(1))
                    .min(Micros::MAX / 2);
                while !self.wakes.insert(due) {
                    due += 1;
                }
            }
            Change::Print(line) => world.apply(&speaker(), Effect::Print(line)),
            Change::Stop(status) => world.apply(&speaker(), Effect::Stop { after: 0, status }),
        }
    }

    fn show(&self, agent: &Sym, world: &mut World) {
        let percepts = self
            .common
            .iter()
            .chain(self.own.get(agent).into_iter().flatten());
        world.notify(agent, Input::Percepts(percepts.cloned().collect()));
    }
}
