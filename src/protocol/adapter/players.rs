//! Who may play each role.

use rustc_hash::FxHashSet;

use crate::protocol::RoleId;
use crate::term::Sym;

/// The agents that play each role of a protocol.
pub(crate) struct Players {
    by_role: Vec<Vec<Sym>>,
    pairs: FxHashSet<(RoleId, Sym)>,
}

impl Players {
    pub fn new(by_role: Vec<Vec<Sym>>) -> Players {
        let pairs = by_role
            .iter()
            .enumerate()
            .flat_map(|(role, agents)| agents.iter().map(move |a| (role, a.clone())));
        Players {
            pairs: pairs.collect(),
            by_role,
        }
    }

    pub fn of(&self, role: RoleId) -> &[Sym] {
        &self.by_role[role]
    }

    #[inline(always)]
    pub fn includes(&self, role: RoleId, agent: &Sym) -> bool {
        match self.of(role) {
            [only] => only == agent,
            _ => self.is_among_several(role, agent),
        }
    }

    fn is_among_several(&self, role: RoleId, agent: &Sym) -> bool {
        self.pairs.contains(&(role, agent.clone()))
    }
}
