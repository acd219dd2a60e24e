//! What a store and a network need of a world: its state apart from the agents, and agents that come and go.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use super::World;
use super::directory::Directory;
use crate::agent::{Agent, Micros};
use crate::term::{Sym, Term};

/// All that a world is, but for its agents.
#[derive(Serialize, Deserialize)]
pub(crate) struct Surroundings {
    now: Micros,
    stop: Option<(Micros, u8)>,
    doomed: BTreeSet<(Micros, Sym)>,
    directory: Option<Directory>,
}

/// What the world knows of an agent that leaves.
#[derive(Serialize, Deserialize)]
pub(crate) struct Belongings {
    subscriptions: Vec<Term>,
    doom: Option<Micros>,
}

impl World {
    pub fn surroundings(&self) -> Surroundings {
        Surroundings {
            now: self.now(),
            stop: self.stop(),
            doomed: self
                .shutdowns()
                .map(|(due, name)| (due, name.clone()))
                .collect(),
            directory: self.directory().cloned(),
        }
    }

    pub fn set_surroundings(&mut self, stored: Surroundings) {
        self.clock_mut().resume_from(stored.now);
        self.set_stop(stored.stop);
        self.set_shutdowns(stored.doomed);
        self.set_directory(stored.directory);
    }

    /// Takes an agent out, to be known from now on as one in another process.
    pub fn send_away(&mut self, name: &Sym) -> Option<(Box<Agent>, Belongings)> {
        let agent = self.remove(name)?;
        self.add_elsewhere(name.clone());
        let belongings = Belongings {
            subscriptions: self.unsubscribe(name),
            doom: self.cancel_shutdown(name),
        };
        Some((agent, belongings))
    }

    pub fn welcome(&mut self, agent: Agent, belongings: Belongings) {
        let name = agent.name().clone();
        self.remove_elsewhere(&name);
        self.add(agent);
        if let Some(due) = belongings.doom {
            self.schedule_shutdown(due, name.clone());
        }
        for service in belongings.subscriptions {
            self.subscribe(service, name.clone());
        }
    }
}
