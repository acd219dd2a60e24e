//! The agent whose local state this is.

use smallvec::SmallVec;

use crate::protocol::RoleId;
use crate::term::Sym;

#[derive(Clone)]
pub(super) struct Owner {
    pub name: Sym,
    /// Those of the adapter's roles that it plays now, in order.
    pub roles: SmallVec<[RoleId; 2]>,
}

impl Owner {
    /// `bound` is the agent that an enactment has for the role. One that has left may finish what it is bound to.
    #[inline(always)]
    pub fn may_send(&self, role: RoleId, bound: Option<&Sym>) -> bool {
        match bound {
            Some(agent) => *agent == self.name,
            None => self.roles.contains(&role),
        }
    }
}
