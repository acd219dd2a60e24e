//! What a driver that steps, copies and compares worlds needs of one.

use std::hash::{Hash, Hasher};

use super::World;
use crate::agent::{Agent, Input};
use crate::term::{Sym, Term};

impl World {
    pub fn agent(&self, name: &Sym) -> Option<&Agent> {
        self.places[self.society.place_of(name)? as usize]
            .agent
            .as_deref()
    }

    /// Makes a world that has not run yet the one that this seed would have given.
    pub fn reseed(&mut self, seed: u64) {
        self.seed = seed;
        self.places
            .iter_mut()
            .flat_map(|place| &mut place.agent)
            .for_each(|agent| agent.state.reseed(seed));
    }

    /// Whether an agent is in its period of grace.
    pub fn has_doomed(&self) -> bool {
        !self.doomed.is_empty()
    }

    /// Hashes what belongs to no agent, but for the time.
    pub fn hash_shared(&self, hasher: &mut impl Hasher) {
        (
            &self.society.directory,
            &self.doomed,
            self.stop,
            self.places.len(),
        )
            .hash(hasher);
    }

    /// Carries out an [`Output::Save`](super::Output::Save).
    pub fn save(&mut self, agent: &Sym, ticket: u64, path: &str, text: &str) {
        let written = std::fs::write(self.society.disk.folder.join(path), text);
        let result = written
            .map(|()| Term::Nil)
            .map_err(|why| format!("cannot write {path}: {why}"));
        self.notify(agent, Input::Done { ticket, result });
    }
}
