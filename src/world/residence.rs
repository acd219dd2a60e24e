//! What a store and a network need of a world: who has changed, and agents that come, go and pause.

use std::collections::BTreeSet;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::World;
use super::society::Directory;
use crate::agent::{Agent, Micros, Program};
use crate::term::{Sym, Term};

/// All that a world is, but for its agents.
#[derive(Serialize, Deserialize)]
pub(crate) struct Surroundings {
    now: Micros,
    stop: Option<(Micros, u8)>,
    doomed: BTreeSet<(Micros, Sym)>,
    directory: Option<Directory>,
}

#[derive(Clone, Default)]
pub(super) struct Tracked {
    pub ran: BTreeSet<u32>,
    pub gone: Vec<Sym>,
}

/// A name may be in both lists, and is then that of a new agent.
pub(crate) struct Changed {
    pub gone: Vec<Sym>,
    pub agents: Vec<Sym>,
}

/// An agent that waits to be moved to a node. Answer it with [`crate::agent::Input::Done`].
#[derive(Clone)]
pub(crate) struct Departure {
    pub agent: Sym,
    pub ticket: u64,
    pub node: Sym,
}

/// What the world knows of an agent that leaves.
#[derive(Serialize, Deserialize)]
pub(crate) struct Belongings {
    subscriptions: Vec<Term>,
    doom: Option<Micros>,
}

impl World {
    pub fn surroundings(&self) -> Surroundings {
        let directory = self.society.directory.clone();
        Surroundings {
            now: self.clock.now(),
            stop: self.stop,
            doomed: self.doomed.clone(),
            directory,
        }
    }

    pub fn set_surroundings(&mut self, stored: Surroundings) {
        self.clock.resume_from(stored.now);
        (self.stop, self.doomed) = (stored.stop, stored.doomed);
        Arc::make_mut(&mut self.society).directory = stored.directory;
    }

    pub fn track_changes(&mut self) {
        self.tracked = Some(Tracked::default());
    }

    pub fn has_changed(&self) -> bool {
        self.tracked
            .as_ref()
            .is_some_and(|tracked| !tracked.ran.is_empty() || !tracked.gone.is_empty())
    }

    /// Since the last call. Those who are to run count too, as they may have got mail.
    pub fn take_changed(&mut self) -> Changed {
        let Tracked { mut ran, gone } = self
            .tracked
            .as_mut()
            .map(std::mem::take)
            .unwrap_or_default();
        ran.extend(self.active.iter().chain(&self.paused));
        let name = |place: u32| {
            self.places[place as usize]
                .agent
                .as_ref()
                .map(|agent| agent.name().clone())
        };
        Changed {
            gone,
            agents: ran.into_iter().filter_map(name).collect(),
        }
    }

    /// Those that may have mail or events.
    pub fn waiting_agents(&self) -> impl Iterator<Item = &Agent> {
        self.active
            .iter()
            .chain(&self.paused)
            .filter_map(|&place| self.places[place as usize].agent.as_deref())
    }

    /// Unlike [`World::agent_mut`], this does not wake it.
    pub fn resident_mut(&mut self, name: &Sym) -> Option<&mut Agent> {
        self.places[self.society.place_of(name)? as usize]
            .agent
            .as_deref_mut()
    }

    /// Adds the agent, in the place of one with its name if there is one.
    pub fn put(&mut self, agent: Agent) {
        match self.agent_mut(agent.name()) {
            Some(place) => *place = agent,
            None => self.add(agent),
        }
    }

    /// The path that `.create_agent` loaded this program from.
    pub fn file_of(&self, program: &Arc<Program>) -> Option<&str> {
        self.programs
            .iter()
            .find(|(_, loaded)| Arc::ptr_eq(loaded, program))
            .map(|(path, _)| path.as_str())
    }

    /// Keeps an agent from running. It still gets mail.
    pub fn pause(&mut self, name: &Sym) {
        if let Some(place) = self
            .society
            .place_of(name)
            .filter(|&place| self.paused.insert(place))
        {
            // It counts as active all the while, so nothing puts it on the list.
            self.places[place as usize].is_active = true;
            self.active.retain(|&other| other != place);
        }
    }

    pub fn is_paused(&self, name: &Sym) -> bool {
        self.society
            .place_of(name)
            .is_some_and(|place| self.paused.contains(&place))
    }

    pub fn resume(&mut self, name: &Sym) {
        self.active.extend(
            self.society
                .place_of(name)
                .filter(|place| self.paused.remove(place)),
        );
    }

    /// Takes an agent out, to be known from now on as one in another process.
    pub fn send_away(&mut self, name: &Sym) -> Option<(Box<Agent>, Belongings)> {
        let agent = self.remove(name)?;
        let doom = self
            .doomed
            .iter()
            .find(|(_, other)| other == name)
            .map(|(due, _)| *due);
        let mut belongings = Belongings {
            subscriptions: Vec::new(),
            doom,
        };
        self.doomed.retain(|(_, other)| other != name);
        let society = Arc::make_mut(&mut self.society);
        society.elsewhere.insert(name.clone());
        if let Some(directory) = &mut society.directory {
            let own = directory
                .subscribers
                .iter()
                .filter(|(_, other)| other == name);
            belongings.subscriptions = own.map(|(service, _)| service.clone()).collect();
            directory.subscribers.retain(|(_, other)| other != name);
        }
        Some((agent, belongings))
    }

    pub fn welcome(&mut self, agent: Agent, belongings: Belongings) {
        let name = agent.name().clone();
        Arc::make_mut(&mut self.society).elsewhere.remove(&name);
        self.add(agent);
        self.doomed
            .extend(belongings.doom.map(|due| (due, name.clone())));
        belongings
            .subscriptions
            .into_iter()
            .for_each(|service| drop(self.subscribe(service, name.clone())));
    }
}
