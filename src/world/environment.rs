//! The environment as a world sees it: what each agent perceives, and the actions under way.

use std::collections::BTreeMap;
use std::time::Duration;

use super::alarms::Alarms;
use super::bell::Bell;
use super::output::Output;
use super::world::World;
use crate::agent::{Effect, Input, Micros};
use crate::syntax::Diagnostic;
use crate::term::{Sym, Term};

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

/// The user's environment, in this process or another: it is sent stimuli, and gives back changes.
pub(crate) trait Backend {
    fn send(&mut self, stimulus: Stimulus);
    /// The changes so far, waiting at most this long for the first. After an error nothing more is asked.
    fn receive(&mut self, wait: Duration, changes: &mut Vec<Change>) -> Result<(), Diagnostic>;
    /// Whether it is still dealing with a stimulus.
    fn is_working(&self) -> bool;
    /// Whether it may change with no stimulus.
    fn is_spontaneous(&self) -> bool;
    /// Whether it may yet finish an action with no further stimulus. The error says why it is waited for no longer.
    fn may_finish_later(&self) -> Result<bool, Diagnostic> {
        Ok(false)
    }
    /// From now on it rings when it has changes.
    fn announce_by(&mut self, _bell: &Bell) {}
}

pub(crate) struct Environment {
    /// After it has failed, the reason.
    backend: Result<Box<dyn Backend>, String>,
    /// What every agent perceives, and what each one perceives beside that.
    common: Vec<Term>,
    own: BTreeMap<Sym, Vec<Term>>,
    /// Unfinished actions: the agent and its ticket.
    pending: BTreeMap<u64, (Sym, u64)>,
    actions_begun: u64,
    /// The times at which it has asked to be woken.
    wakes: Alarms<u64>,
    wakes_asked: u64,
}

/// A wait for an environment ends after this, so that the caller can look at other things.
const LONGEST_WAIT: Duration = Duration::from_millis(20);

impl Environment {
    /// Returns once the first percepts are with the agents, so that initial goals can count on them.
    pub fn start(mut backend: Box<dyn Backend>, world: &mut World) -> Environment {
        backend.send(Stimulus::Start {
            agents: world.agents().map(|agent| agent.name().clone()).collect(),
            seed: world.seed(),
        });
        let (own, pending, wakes) = Default::default();
        let mut environment = Environment {
            backend: Ok(backend),
            common: Vec::new(),
            own,
            pending,
            actions_begun: 0,
            wakes,
            wakes_asked: 0,
        };
        environment.perceive(world, Duration::ZERO);
        environment.await_answers(world);
        environment
    }

    /// Begins an action. The agent gets its answer when the backend has finished it.
    pub(super) fn act(&mut self, world: &mut World, agent: &Sym, ticket: u64, action: &Term) {
        match &mut self.backend {
            Ok(backend) => {
                self.actions_begun += 1;
                let id = self.actions_begun;
                self.pending.insert(id, (agent.clone(), ticket));
                backend.send(Stimulus::Act {
                    id,
                    agent: agent.clone(),
                    action: action.clone(),
                });
            }
            Err(why) => world.answer(agent, ticket, Err(why.clone())),
        }
    }

    pub(super) fn add_agent(&mut self, world: &mut World, agent: &Sym) {
        if let Ok(backend) = &mut self.backend {
            backend.send(Stimulus::Born(agent.clone()));
            self.show(agent, world);
        }
    }

    pub(super) fn remove_agent(&mut self, agent: &Sym) {
        if let Ok(backend) = &mut self.backend {
            backend.send(Stimulus::Gone(agent.clone()));
            self.own.remove(agent);
        }
    }

    /// When it wants to be woken.
    pub fn next_timer(&self) -> Option<Micros> {
        self.wakes.earliest()
    }

    /// Whether something may still come from it, timers aside.
    pub fn is_live(&self) -> bool {
        self.backend
            .as_ref()
            .is_ok_and(|backend| backend.is_working() || backend.is_spontaneous())
    }

    /// Whether it is still dealing with a stimulus.
    pub fn is_working(&self) -> bool {
        self.backend
            .as_ref()
            .is_ok_and(|backend| backend.is_working())
    }

    pub fn announce_by(&mut self, bell: &Bell) {
        if let Ok(backend) = &mut self.backend {
            backend.announce_by(bell);
        }
    }

    /// For when nothing else can happen: waits a little for the actions under way. False if none may end any more.
    pub fn await_actions(&mut self, world: &mut World) -> bool {
        self.pending.retain(|_, (agent, ticket)| {
            let agent = world.agent(agent);
            agent.is_some_and(|agent| agent.waits().holder_of(*ticket).is_some())
        });
        let backend = self.backend.as_ref().ok();
        match backend
            .filter(|_| !self.pending.is_empty())
            .map(|it| it.may_finish_later())
        {
            Some(Ok(true)) => self.perceive(world, LONGEST_WAIT),
            Some(Err(warning)) => {
                self.pending.clear();
                world.push_output(Output::Warning(Box::new(warning)));
            }
            _ => return false,
        }
        true
    }

    /// Wakes it if it is time, and applies what it has done, waiting at most `wait` for that.
    /// Virtual time stands still until it has answered, so that runs repeat.
    pub fn perceive(&mut self, world: &mut World, wait: Duration) {
        let now = world.now();
        while let Ok(backend) = &mut self.backend
            && self.wakes.pop_due(now).is_some()
        {
            backend.send(Stimulus::Wake);
        }
        self.receive(world, wait.min(LONGEST_WAIT));
        if world.clock().is_virtual() {
            self.await_answers(world);
        }
    }

    fn await_answers(&mut self, world: &mut World) {
        while self.is_working() && !world.is_out_of_memory() {
            self.receive(world, LONGEST_WAIT);
        }
    }

    fn receive(&mut self, world: &mut World, wait: Duration) {
        let Ok(backend) = &mut self.backend else {
            return;
        };
        let mut changes = Vec::new();
        let outcome = backend.receive(wait, &mut changes);
        changes
            .into_iter()
            .for_each(|change| self.apply(change, world));
        if let Err(error) = outcome {
            for (agent, ticket) in std::mem::take(&mut self.pending).into_values() {
                world.answer(&agent, ticket, Err(error.message.clone()));
            }
            self.backend = Err(error.message.clone());
            self.wakes = Alarms::default();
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
                    world.answer(&agent, ticket, result.map(|()| Term::Nil));
                }
            }
            Change::WakeAfter(delay) => {
                // A delay of 0 would freeze a virtual clock. Two requests for one time must both wake it.
                let due = world.now().saturating_add(delay.max(1));
                self.wakes_asked += 1;
                self.wakes.set(due.min(Micros::MAX / 2), self.wakes_asked);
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
