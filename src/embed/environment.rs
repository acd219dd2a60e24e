//! Environments written in Rust.

use std::time::Duration;

use send_wrapper::SendWrapper;

use super::value::Value;
use crate::syntax::Diagnostic;
use crate::term::Sym;
use crate::world::{Backend, Change, Edit, Moment, Stimulus, When};

/// What agents perceive and act on. Its methods run between the agents' rounds, so they should be quick.
pub trait Environment {
    /// Called once, before any agent runs.
    fn start(&mut self, _scene: &mut Scene) {}

    /// An intention waits until the action is given to [`Scene::finish`], now or in a later call.
    /// The agent's other intentions go on meanwhile.
    fn act(&mut self, action: Action, scene: &mut Scene);

    /// Called when a time given to [`Scene::wake_after`] has come.
    fn wake(&mut self, _scene: &mut Scene) {}
}

/// An action that an agent has begun.
#[derive(Debug)]
#[must_use = "its intention waits until it is finished"]
pub struct Action {
    id: u64,
    agent: Sym,
    term: Value,
}

impl Action {
    /// Who acts.
    pub fn agent(&self) -> &str {
        self.agent.as_str()
    }

    /// The step as the plan has it, such as `move(north)`.
    pub fn term(&self) -> &Value {
        &self.term
    }
}

/// What an environment sees of the running system, and can change in it.
pub struct Scene {
    agents: Vec<String>,
    changes: Vec<Change>,
}

impl Scene {
    /// The agents that are alive, oldest first.
    pub fn agents(&self) -> Vec<String> {
        self.agents.clone()
    }

    /// Replaces what one agent perceives, beside the common percepts. Percepts are literals.
    pub fn set_percepts(&mut self, agent: &str, percepts: impl IntoIterator<Item = Value>) {
        self.replace(Some(vec![Sym::new(agent)]), percepts);
    }

    /// Replaces what every agent perceives.
    pub fn set_common_percepts(&mut self, percepts: impl IntoIterator<Item = Value>) {
        self.replace(None, percepts);
    }

    fn replace(&mut self, agents: Option<Vec<Sym>>, percepts: impl IntoIterator<Item = Value>) {
        let edit = Edit::Replace(percepts.into_iter().map(|percept| percept.0).collect());
        self.changes.push(Change::Percepts(agents, edit));
    }

    /// Ends an action. An error fails its step with `error(action_failed)` and that message.
    pub fn finish(&mut self, action: Action, outcome: Result<(), String>) {
        self.changes.push(Change::Done(
            action.id..=action.id,
            outcome.map(|()| Vec::new()),
        ));
    }

    /// Asks for one call of [`Environment::wake`], on the run's clock.
    pub fn wake_after(&mut self, delay: Duration) {
        let delay = delay.as_micros().try_into().unwrap_or(u64::MAX);
        self.changes.push(Change::Wake(When::After(delay), None));
    }

    /// Ends the run with this status.
    pub fn stop(&mut self, status: u8) {
        self.changes.push(Change::Stop(status));
    }
}

struct InProcess<E> {
    /// It need not be `Send`, as [`System::run`](super::System::run) keeps it on the calling thread.
    environment: SendWrapper<E>,
    scene: Scene,
}

pub(super) fn backend(environment: impl Environment + 'static) -> Box<dyn Backend> {
    Box::new(InProcess {
        environment: SendWrapper::new(environment),
        scene: Scene {
            agents: Vec::new(),
            changes: Vec::new(),
        },
    })
}

impl<E: Environment> Backend for InProcess<E> {
    fn send(&mut self, stimulus: Stimulus) {
        let scene = &mut self.scene;
        match stimulus {
            Stimulus::Start { agents, .. } => {
                scene.agents = agents.iter().map(Sym::to_string).collect();
                self.environment.start(scene);
            }
            Stimulus::Act { id, agent, action } => self.environment.act(
                Action {
                    id,
                    agent,
                    term: Value(action),
                },
                scene,
            ),
            Stimulus::Clauses(..) | Stimulus::End => {}
            Stimulus::Wake(_) => self.environment.wake(scene),
            Stimulus::Born(agent) => scene.agents.push(agent.to_string()),
            Stimulus::Gone(agent) => scene.agents.retain(|other| other != agent.as_str()),
        }
    }

    fn receive(
        &mut self,
        _: Moment,
        _: Duration,
        changes: &mut Vec<Change>,
    ) -> Result<(), Diagnostic> {
        changes.append(&mut self.scene.changes);
        Ok(())
    }

    fn is_working(&self) -> bool {
        !self.scene.changes.is_empty()
    }

    fn is_spontaneous(&self) -> bool {
        false
    }
}
