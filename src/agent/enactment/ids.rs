//! How an agent refers to the messages and enactments of its protocols.

use crate::protocol::SchemaId;
use crate::protocol::adapter::Key;

/// A kind of message in one of the agent's protocols.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct SchemaRef {
    /// The index of the protocol among the agent's.
    pub protocol: usize,
    pub schema: SchemaId,
}

/// A form is a message that is enabled: its `in` parameters are bound, and its `out` ones still to be chosen.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct FormId {
    pub schema: SchemaRef,
    /// The values of its `in` keys.
    pub key: Key,
}

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct EnactmentId {
    pub protocol: usize,
    /// The values of the keys that all messages of the protocol share.
    pub key: Key,
}

impl FormId {
    /// The forms of an enactment follow each other in order, from this one on.
    pub fn first_in(schema: SchemaRef, enactment: &EnactmentId) -> FormId {
        FormId {
            schema,
            key: enactment.key.clone(),
        }
    }

    pub fn is_in(&self, schema: SchemaRef, enactment: &EnactmentId) -> bool {
        self.schema == schema && self.key.starts_with(&enactment.key)
    }
}
