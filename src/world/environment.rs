//! The environment as a world sees it: the actions under way, and the changes that it makes.

use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use super::backend::{Backend, Change, Moment, Stimulus, When};
use super::bell::Bell;
use super::output::Output;
use super::perception::Perception;
use super::wakes::Wakes;
use super::world::World;
use crate::agent::{Effect, Micros};
use crate::syntax::Diagnostic;
use crate::term::{Bindings, Sym, Term};

pub(crate) struct Environment {
    /// After it has failed, the reason.
    backend: Result<Box<dyn Backend>, String>,
    perception: Perception,
    /// Actions mostly end in the order in which they began, and then a tree stays in the cache.
    pending: BTreeMap<u64, Pending>,
    actions_begun: u64,
    wakes: Wakes,
}

/// An unfinished action.
#[derive(Clone)]
struct Pending {
    agent: Sym,
    ticket: u64,
    action: Term,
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
        let mut environment = Environment {
            backend: Ok(backend),
            perception: Perception::default(),
            pending: BTreeMap::new(),
            actions_begun: 0,
            wakes: Wakes::default(),
        };
        environment.perceive(world, Duration::ZERO);
        environment.await_answers(world);
        environment.perception.clear_leftovers(world);
        environment
    }

    /// The same environment for a copy of the world. The backend must be a copy of this one's.
    #[cfg(feature = "python")]
    pub fn fork(&self, backend: Box<dyn Backend>) -> Environment {
        Environment {
            backend: self
                .backend
                .as_ref()
                .map(|_| backend)
                .map_err(String::clone),
            perception: self.perception.clone(),
            pending: self.pending.clone(),
            actions_begun: self.actions_begun,
            wakes: self.wakes.clone(),
        }
    }

    /// Tells it that the run is over, and lets in its last words.
    pub fn end(&mut self, world: &mut World) {
        let Ok(backend) = &mut self.backend else {
            return;
        };
        backend.send(Stimulus::End);
        let deadline = Instant::now() + backend.time_to_end();
        while self.is_working() && Instant::now() < deadline {
            self.receive(world, LONGEST_WAIT);
        }
    }

    /// Begins an action. The agent gets its answer when the backend has finished it.
    pub(super) fn act(&mut self, world: &mut World, agent: &Sym, ticket: u64, action: &Term) {
        match &mut self.backend {
            Ok(backend) => {
                self.actions_begun += 1;
                let id = self.actions_begun;
                let pending = Pending {
                    agent: agent.clone(),
                    ticket,
                    action: action.clone(),
                };
                self.pending.insert(id, pending);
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
            self.perception.show(agent, world);
        }
    }

    pub(super) fn remove_agent(&mut self, agent: &Sym) {
        if let Ok(backend) = &mut self.backend {
            backend.send(Stimulus::Gone(agent.clone()));
            self.perception.forget(agent);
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

    /// Whether nothing that the agents have asked of it is still to be done.
    pub fn is_done_with_all(&self) -> bool {
        self.pending.is_empty() && !self.is_working()
    }

    pub fn announce_by(&mut self, bell: &Bell) {
        if let Ok(backend) = &mut self.backend {
            backend.announce_by(bell);
        }
    }

    /// For when nothing else can happen: waits a little for the actions under way. False if none may end any more.
    pub fn await_actions(&mut self, world: &mut World) -> bool {
        self.pending.retain(|_, Pending { agent, ticket, .. }| {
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
            && let Some(token) = self.wakes.pop_due(now)
        {
            backend.send(Stimulus::Wake(token));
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
        let moment = Moment {
            time: world.age(),
            is_virtual: world.clock().is_virtual(),
            is_traced: world.is_traced(),
        };
        let outcome = backend.receive(moment, wait, &mut changes);
        // A crowd runs much faster in the order in which it lies in memory than in that of its own changes.
        let is_for_all = |change: &Change| matches!(change, Change::Percepts(None, _));
        if world.is_crowd() && changes.iter().any(is_for_all) {
            world.parts_for_round().0.wake_all();
        }
        changes
            .into_iter()
            .for_each(|change| self.apply(change, world));
        if let Err(error) = outcome {
            for Pending { agent, ticket, .. } in std::mem::take(&mut self.pending).into_values() {
                world.answer(&agent, ticket, Err(error.message.clone()));
            }
            self.backend = Err(error.message.clone());
            self.wakes = Wakes::default();
            world.push_output(Output::Warning(Box::new(error)));
        }
    }

    fn apply(&mut self, change: Change, world: &mut World) {
        let own_name = || Sym::new("environment");
        match change {
            Change::Percepts(Some(agents), edit) => self.perception.edit_own(&agents, &edit, world),
            Change::Percepts(None, edit) => self.perception.edit_common(&edit, world),
            Change::Done(ids, outcome) => {
                for (_, pending) in self.pending.extract_if(ids, |_, _| true) {
                    let values = outcome.as_deref().map_err(String::clone);
                    let result = values.and_then(|values| with_values(&pending.action, values));
                    world.answer(&pending.agent, pending.ticket, result);
                }
            }
            Change::Wake(when, token) => {
                let delay = match when {
                    When::After(delay) => delay,
                    When::At(time) => time.saturating_sub(world.age()),
                };
                // A delay of 0 would freeze a virtual clock.
                let due = world.now().saturating_add(delay.max(1));
                self.wakes.set(due.min(Micros::MAX / 2), token);
            }
            Change::CancelWake(token) => self.wakes.cancel(token),
            Change::Print(None, line) => world.apply(&own_name(), Effect::Print(line)),
            Change::Print(Some(name), line) => {
                world.apply(&own_name(), Effect::PrintAs(name, line))
            }
            Change::Record(result) => world.apply(&own_name(), Effect::Record(result)),
            Change::Draw(picture) => world.trace_picture(&own_name(), picture),
            Change::Report(diagnostic) => world.apply(&own_name(), Effect::Warning(diagnostic)),
            Change::Stop(status) => world.apply(&own_name(), Effect::Stop { after: 0, status }),
            Change::Deed(name, deed) => {
                world.visit(&name, |agent, host, work| agent.undergo(host, work, deed));
            }
            Change::Obey(name, step) => {
                let obeyed = world.visit(&name, |it, host, work| {
                    it.obey(host, work, &step, &Term::Nil)
                });
                if let Some(Err(error)) = obeyed {
                    warn(world, format!("[{name}] {}", error.message));
                }
            }
            Change::Create(name, source) => {
                if let Err(why) = world.create_plain(&name, source) {
                    warn(
                        world,
                        format!("the agent `{name}` cannot be created: {why}"),
                    );
                }
            }
            Change::Kill(name) => world.kill(&name),
            Change::AskClauses(id, name, like) => {
                let clauses = world.agent(&name).map(|agent| agent.clauses(like.as_ref()));
                if let Ok(backend) = &mut self.backend {
                    backend.send(Stimulus::Clauses(id, clauses));
                }
            }
        }
    }
}

fn warn(world: &mut World, message: String) {
    world.push_output(Output::Warning(Box::new(Diagnostic::warning(message))));
}

/// The action with these values for its variables. With no values, an answer that binds nothing.
fn with_values(action: &Term, values: &[Term]) -> Result<Term, String> {
    let count = action.var_count();
    if values.is_empty() {
        return Ok(Term::Nil);
    }
    if values.len() != count as usize {
        return Err(format!(
            "the environment has given {} values for the {count} unbound variables of `{}`",
            values.len(),
            action.brief()
        ));
    }
    let mut bindings = Bindings::default();
    bindings.allocate(count);
    let values = bindings.import(&Term::list(values.iter().cloned()));
    bindings.unify(&Term::list((0..count).map(Term::var)), 0, &values, 0);
    Ok(bindings.export(action, 0))
}
