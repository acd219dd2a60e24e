//! Which agents exist, here and in other processes.

use std::collections::BTreeSet;

use rustc_hash::FxHashMap;

use super::scheduler::{AgentId, Renumbering};
use crate::term::Sym;

#[derive(Clone, Default)]
pub(super) struct Roster {
    here: FxHashMap<Sym, AgentId>,
    elsewhere: BTreeSet<Sym>,
    /// The agents whose mailboxes are at the limit.
    flooded: BTreeSet<Sym>,
}

impl Roster {
    #[inline]
    pub fn id_of(&self, name: &Sym) -> Option<AgentId> {
        self.here.get(name).copied()
    }

    /// Whether there is such an agent, here or elsewhere.
    #[inline(always)]
    pub fn knows(&self, name: &Sym) -> bool {
        self.here.contains_key(name) || self.elsewhere.contains(name)
    }

    /// How many agents are here.
    pub fn population(&self) -> usize {
        self.here.len()
    }

    /// Those here, oldest first, and then those elsewhere.
    pub fn names(&self) -> Vec<Sym> {
        let mut here: Vec<_> = self.here.iter().collect();
        here.sort_unstable_by_key(|(_, id)| **id);
        let here = here.into_iter().map(|(name, _)| name);
        here.chain(&self.elsewhere).cloned().collect()
    }

    pub fn add(&mut self, name: Sym, id: AgentId) {
        self.here.insert(name, id);
    }

    pub fn remove(&mut self, name: &Sym) -> Option<AgentId> {
        self.clear_flooded(name);
        self.here.remove(name)
    }

    pub fn renumber(&mut self, new: &Renumbering) {
        // A new table, as one that has had many removals stays large.
        let here = std::mem::take(&mut self.here).into_iter();
        self.here = here
            .filter_map(|(name, id)| Some((name, new.of(id)?)))
            .collect();
    }

    pub fn elsewhere(&self) -> &BTreeSet<Sym> {
        &self.elsewhere
    }

    pub fn add_elsewhere(&mut self, name: Sym) {
        self.elsewhere.insert(name);
    }

    pub fn remove_elsewhere(&mut self, name: &Sym) {
        self.elsewhere.remove(name);
    }

    pub fn has_flooded(&self) -> bool {
        !self.flooded.is_empty()
    }

    pub fn is_flooded(&self, name: &Sym) -> bool {
        self.flooded.contains(name)
    }

    pub fn mark_flooded(&mut self, name: Sym) {
        self.flooded.insert(name);
    }

    pub fn clear_flooded(&mut self, name: &Sym) {
        self.flooded.remove(name);
    }
}
