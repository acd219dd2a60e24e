//! What all agents can read while they run: who exists, the directory, the files and the limits.

use std::collections::BTreeSet;
use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::Clock;
use crate::agent::{Epoch, Host, Limits, Micros, Program, Setting, Sources};
use crate::sources::Disk;
use crate::syntax::Diagnostic;
use crate::term::{Source, Sym, Term};

/// The user's own internal actions and functions.
pub(crate) trait Supplier: Send + Sync {
    fn supplies(&self, name: &str) -> bool;
    /// See [`Host::call`].
    fn call(&self, agent: &Sym, call: &Term, is_function: bool) -> Result<Vec<Term>, String>;
}

#[derive(Clone)]
pub(crate) struct Society {
    pub disk: Disk,
    /// Each agent's place in the world. Places are given out in rising order and never reused.
    pub(super) places: FxHashMap<Sym, u32>,
    /// Agents whose mailboxes are over the limit.
    pub(super) flooded: Vec<Sym>,
    pub directory: Option<Directory>,
    pub suppliers: Vec<Arc<dyn Supplier>>,
    /// The agents in other processes.
    pub elsewhere: BTreeSet<Sym>,
    pub nodes: Vec<Sym>,
    /// The one of them that this world is, unless it is all of them.
    pub node: Option<Sym>,
    pub incarnation: u64,
    pub retire_after: Option<Micros>,
}

/// Pairs of a service, as a list of its name and maybe its type, and an agent.
#[derive(Clone, Default, Hash, serde::Serialize, serde::Deserialize)]
pub(crate) struct Directory {
    pub providers: BTreeSet<(Term, Sym)>,
    pub subscribers: BTreeSet<(Term, Sym)>,
}

/// Asking without a type finds services of any type.
pub(super) fn is_wanted(wanted: &Term, offered: &Term) -> bool {
    wanted == offered
        || wanted.items().count() == 1 && wanted.items().next() == offered.items().next()
}

impl Society {
    pub fn new(disk: Disk) -> Society {
        Society {
            disk,
            places: FxHashMap::default(),
            flooded: Vec::new(),
            directory: None,
            suppliers: Vec::new(),
            elsewhere: BTreeSet::new(),
            nodes: Vec::new(),
            node: None,
            incarnation: 0,
            retire_after: None,
        }
    }

    #[inline]
    pub fn place_of(&self, agent: &Sym) -> Option<u32> {
        self.places.get(agent).copied()
    }

    /// Whether there is such an agent, here or elsewhere.
    #[inline(always)]
    pub fn knows(&self, agent: &Sym) -> bool {
        self.places.contains_key(agent) || self.elsewhere.contains(agent)
    }

    pub fn population(&self) -> usize {
        self.places.len()
    }

    pub fn load_program(&self, sources: &[Arc<Source>]) -> (Program, Vec<Diagnostic>) {
        self.load_program_playing(sources, None)
    }

    pub fn load_program_playing(
        &self,
        sources: &[Arc<Source>],
        roles: Option<&Arc<crate::agent::Roles>>,
    ) -> (Program, Vec<Diagnostic>) {
        let supplies = |name: &str| {
            self.suppliers
                .iter()
                .any(|supplier| supplier.supplies(name))
        };
        Program::load(
            sources,
            Setting {
                files: &self.disk,
                limits: &self.disk.limits,
                supplies: &supplies,
                at_load: true,
                roles,
            },
        )
    }
}

/// The society at one time.
pub(crate) struct View<'w> {
    pub society: &'w Society,
    pub clock: &'w Clock,
}

impl Host for View<'_> {
    fn now(&self) -> Micros {
        self.clock.now()
    }

    fn epoch(&self) -> Epoch {
        self.clock.epoch()
    }

    fn incarnation(&self) -> u64 {
        self.society.incarnation
    }

    fn retire_after(&self) -> Option<Micros> {
        self.society.retire_after
    }

    fn limits(&self) -> &Limits {
        &self.society.disk.limits
    }

    fn sources(&self) -> &dyn Sources {
        &self.society.disk
    }

    fn exists(&self, agent: &Sym) -> bool {
        self.society.knows(agent)
    }

    fn is_flooded(&self, agent: &Sym) -> bool {
        self.society.flooded.contains(agent)
    }

    fn takes_mail(&self, agent: &Sym) -> bool {
        self.society.flooded.is_empty() && self.society.knows(agent)
    }

    fn agents(&self) -> Vec<Sym> {
        let mut all: Vec<(u32, &Sym)> = self
            .society
            .places
            .iter()
            .map(|(name, place)| (*place, name))
            .collect();
        all.sort_unstable_by_key(|(place, _)| *place);
        all.into_iter()
            .map(|(_, name)| name)
            .chain(&self.society.elsewhere)
            .cloned()
            .collect()
    }

    fn has_directory(&self) -> bool {
        self.society.directory.is_some()
    }

    fn providers(&self, service: &Term) -> Vec<Sym> {
        let entries = self
            .society
            .directory
            .iter()
            .flat_map(|directory| &directory.providers);
        let found: BTreeSet<&Sym> = entries
            .filter(|(offered, _)| is_wanted(service, offered))
            .map(|(_, agent)| agent)
            .collect();
        found.into_iter().cloned().collect()
    }

    fn call(
        &self,
        agent: &Sym,
        call: &Term,
        is_function: bool,
    ) -> Option<Result<Vec<Term>, String>> {
        let name = call.name()?.as_str();
        let supplier = self
            .society
            .suppliers
            .iter()
            .find(|supplier| supplier.supplies(name))?;
        Some(supplier.call(agent, call, is_function))
    }
}
