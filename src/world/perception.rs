//! What each agent perceives. An agent gets its whole set once, and from then on only the changes.

use std::collections::HashMap;
use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::world::World;
use crate::agent::{Input, PerceptChange, Percepts};
use crate::term::{Sym, Term};

pub(crate) enum Edit {
    Replace(Vec<Term>),
    Change(PerceptChange),
}

impl Edit {
    fn added(&self) -> &[Term] {
        match self {
            Edit::Replace(percepts) => percepts,
            Edit::Change(change) => &change.added,
        }
    }
}

#[derive(Clone, Default)]
pub(super) struct Perception {
    common: Percepts,
    /// What an agent perceives beside the common percepts. Agents that were given one set share it.
    /// An agent that has an entry has had its whole set.
    own: FxHashMap<Sym, Arc<Percepts>>,
    /// The [`name_bits`] of all the own percepts that there have been.
    own_names: u64,
    /// Every agent has had its whole set, unless more than this many have been added to the world.
    shown_to: usize,
}

impl Perception {
    /// Gives the agent its whole set.
    pub fn show(&mut self, agent: &Sym, world: &mut World) {
        let own = self.own.entry(agent.clone()).or_default();
        let all = self.common.iter().chain(own.iter());
        world.notify(agent, Input::Percepts(all.cloned().collect()));
    }

    /// A restored agent may still have percepts from the environment of an earlier run.
    pub fn clear_leftovers(&mut self, world: &mut World) {
        let stale = (world.agents())
            .filter(|agent| agent.has_percepts() && !self.own.contains_key(agent.name()));
        for name in Vec::from_iter(stale.map(|agent| agent.name().clone())) {
            self.show(&name, world);
        }
    }

    pub fn forget(&mut self, agent: &Sym) {
        self.own.remove(agent);
    }

    pub fn edit_common(&mut self, edit: &Edit, world: &mut World) {
        let change = Arc::new(match edit {
            Edit::Change(change) => self.common.apply(change),
            Edit::Replace(percepts) => {
                let old = std::mem::replace(&mut self.common, percepts.iter().collect());
                old.change_to(&self.common)
            }
        });
        let has_new_agents = self.shown_to != world.agents_added();
        self.shown_to = world.agents_added();
        let is_same_for_all = name_bits(change.iter()) & self.own_names == 0;
        if is_same_for_all && !has_new_agents && !change.is_empty() {
            return world.notify_all(Input::PerceptChange(change));
        }
        for name in Vec::from_iter(world.agents().map(|agent| agent.name().clone())) {
            match self.own.get(&name) {
                Some(own) => tell(&name, beside(&change, own), world),
                None => self.show(&name, world),
            }
        }
    }

    pub fn edit_own(&mut self, agents: &[Sym], edit: &Edit, world: &mut World) {
        self.own_names |= name_bits(edit.added());
        match edit {
            Edit::Replace(percepts) => self.replace_own(agents, percepts, world),
            Edit::Change(change) => {
                for name in agents {
                    let is_first = !self.own.contains_key(name);
                    let own = Arc::make_mut(self.own.entry(name.clone()).or_default());
                    let change = Arc::new(own.apply(change));
                    match is_first {
                        true => self.show(name, world),
                        false => tell(name, beside(&change, &self.common), world),
                    }
                }
            }
        }
    }

    fn replace_own(&mut self, agents: &[Sym], percepts: &[Term], world: &mut World) {
        let new = Arc::new(Percepts::from_iter(percepts));
        // By the address of the old set, which is kept so that no other can get that address.
        let mut changes = HashMap::new();
        for name in agents {
            let Some(old) = self.own.insert(name.clone(), new.clone()) else {
                self.show(name, world);
                continue;
            };
            let (change, _) = (changes.entry(Arc::as_ptr(&old)))
                .or_insert_with(|| (beside(&Arc::new(old.change_to(&new)), &self.common), old));
            tell(name, change.clone(), world);
        }
    }
}

/// One bit for the name of each percept. Two sets that share no bit share no percept.
fn name_bits<'t>(percepts: impl IntoIterator<Item = &'t Term>) -> u64 {
    let bit = |percept: &Term| 1 << (percept.name().map_or(0, Sym::stable_hash) % 64);
    percepts
        .into_iter()
        .fold(0, |bits, percept| bits | bit(percept))
}

/// What is left of a change for an agent that has the other percepts as well.
fn beside(change: &Arc<PerceptChange>, other: &Percepts) -> Arc<PerceptChange> {
    if !change.iter().any(|percept| other.contains(percept)) {
        return change.clone();
    }
    let mut left = PerceptChange::clone(change);
    left.removed.retain(|percept| !other.contains(percept));
    left.added.retain(|percept| !other.contains(percept));
    Arc::new(left)
}

fn tell(name: &Sym, change: Arc<PerceptChange>, world: &mut World) {
    if !change.is_empty() || (world.agent(name)).is_some_and(|agent| agent.has_lost_percept()) {
        world.notify(name, Input::PerceptChange(change));
    }
}
