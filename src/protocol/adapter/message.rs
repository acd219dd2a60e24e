//! A message as it travels, and as it is remembered.

use std::ops::Deref;
use std::sync::Arc;

use super::layout::TableId;
use crate::protocol::{RoleId, SchemaId};
use crate::term::{Sym, Term};

/// The arguments of the literal that agents know a message by, which so is made only once.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Values(pub(super) Term);

impl Values {
    pub(super) fn new(name: &Sym, values: impl IntoIterator<Item = Term>) -> Values {
        Values(Term::structure(name, values))
    }

    #[inline]
    pub fn literal(&self) -> &Term {
        &self.0
    }
}

impl Deref for Values {
    type Target = [Term];

    #[inline]
    fn deref(&self) -> &[Term] {
        self.0.args()
    }
}

impl<'a> IntoIterator for &'a Values {
    type Item = &'a Term;
    type IntoIter = std::slice::Iter<'a, Term>;

    fn into_iter(self) -> Self::IntoIter {
        self.iter()
    }
}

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

    /// All whom it names for a role.
    pub fn agents(&self) -> impl Iterator<Item = &Sym> {
        self.cast.iter().map(|casting| &casting.agent)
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
    /// When it was sent, or else first received.
    pub time: Stamp,
}

/// Milliseconds since 1970, in the six bytes that an observation has to spare.
#[derive(Clone, Copy, Debug, Default, PartialEq, Hash)]
pub(crate) struct Stamp([u16; 3]);

impl Stamp {
    #[inline]
    pub fn of(millis: u64) -> Stamp {
        let millis = millis.min((1 << 48) - 1);
        Stamp([millis as u16, (millis >> 16) as u16, (millis >> 32) as u16])
    }

    #[inline]
    pub fn millis(self) -> u64 {
        let [low, middle, high] = self.0.map(u64::from);
        low | middle << 16 | high << 32
    }
}

impl Observation {
    /// A copy that is filed in a table other than the home table of the message, which is that of exactly its keys.
    pub(super) fn witness(message: &Arc<Message>) -> Observation {
        Observation {
            message: message.clone(),
            sent: false,
            received: false,
            time: Stamp::default(),
        }
    }

    pub(super) fn is_at_home(&self) -> bool {
        self.sent || self.received
    }
}
