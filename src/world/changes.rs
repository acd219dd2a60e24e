//! Which agents a store has to write or delete at its next commit.

use std::collections::BTreeSet;

use super::scheduler::{AgentId, Renumbering, Scheduler};
use crate::term::Sym;

#[derive(Clone, Default)]
pub(super) struct Changes {
    ran: BTreeSet<AgentId>,
    gone: Vec<Sym>,
}

/// A name in both lists is that of a new agent.
pub(crate) struct Changed {
    pub gone: Vec<Sym>,
    pub agents: Vec<Sym>,
}

impl Changes {
    pub fn note_run(&mut self, id: AgentId) {
        self.ran.insert(id);
    }

    pub fn note_gone(&mut self, name: Sym) {
        self.gone.push(name);
    }

    pub fn renumber(&mut self, new: &Renumbering) {
        self.ran = self.ran.iter().filter_map(|&id| new.of(id)).collect();
    }

    pub fn is_empty(&self) -> bool {
        self.ran.is_empty() && self.gone.is_empty()
    }

    /// Those who are about to run count too, as they may have got mail.
    pub fn into_names(mut self, scheduler: &Scheduler) -> Changed {
        self.ran.extend(scheduler.active_or_paused());
        let agents = self.ran.into_iter().filter_map(|id| scheduler.agent(id));
        Changed {
            gone: self.gone,
            agents: agents.map(|agent| agent.name().clone()).collect(),
        }
    }
}
