//! The agents that may care when players join, leave or die. With it, such news in a crowd visits only them.

use std::collections::BTreeSet;

use super::changes::Changes;
use super::scheduler::Scheduler;
use crate::term::Sym;

#[derive(Clone)]
pub(super) struct Audience {
    members: BTreeSet<Sym>,
    /// Those who may have begun or ceased to care.
    pub since: Changes,
}

impl Audience {
    pub fn of(scheduler: &Scheduler) -> Audience {
        let members = scheduler.agents().filter(|it| it.may_heed_players());
        Audience {
            members: members.map(|agent| agent.name().clone()).collect(),
            since: Changes::default(),
        }
    }

    /// `may_heed` says that of an agent as it is now.
    pub fn members(
        &mut self,
        scheduler: &Scheduler,
        may_heed: impl Fn(&Sym) -> bool,
    ) -> &BTreeSet<Sym> {
        let changed = std::mem::take(&mut self.since).into_names(scheduler);
        for name in changed.gone.into_iter().chain(changed.agents) {
            match may_heed(&name) {
                true => self.members.insert(name),
                false => self.members.remove(&name),
            };
        }
        &self.members
    }
}
