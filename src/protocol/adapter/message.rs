//! A message as it travels, and as it is remembered.

use std::sync::Arc;

use smallvec::SmallVec;

use super::layout::TableId;
use crate::protocol::{RoleId, SchemaId};
use crate::term::{Sym, Term};

pub(super) type Values = SmallVec<[Term; 5]>;

/// Sender and receivers share one copy.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Message {
    pub schema: SchemaId,
    /// One for each slot of the schema.
    pub values: Values,
    /// The roles that the sender knows to be bound, its own and the receivers' among them, by role.
    pub(super) cast: Arc<[Casting]>,
}

/// A role is bound to an agent, for the values that the message gives to the keys of a table.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) struct Casting {
    pub role: RoleId,
    pub table: TableId,
    pub agent: Sym,
}

impl Message {
    pub fn agent(&self, role: RoleId) -> Option<&Sym> {
        agent_in(&self.cast, role)
    }
}

/// The agent that a cast binds to a role.
#[inline]
pub(super) fn agent_in(cast: &[Casting], role: RoleId) -> Option<&Sym> {
    let casting = cast.iter().find(|casting| casting.role == role)?;
    Some(&casting.agent)
}

/// A message to oneself is first sent, and later received too.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Observation {
    pub message: Arc<Message>,
    pub sent: bool,
    pub received: bool,
}

impl Observation {
    /// A copy that is filed in a table other than the home table of the message, which is that of exactly its keys.
    pub(super) fn witness(message: &Arc<Message>) -> Observation {
        Observation {
            message: message.clone(),
            sent: false,
            received: false,
        }
    }

    pub(super) fn is_at_home(&self) -> bool {
        self.sent || self.received
    }
}
