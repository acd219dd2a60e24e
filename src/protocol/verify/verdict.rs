//! What the verifier finds.

use crate::protocol::{ParameterId, RoleId, SchemaId};

pub(crate) struct Verdict {
    pub safe: Answer,
    pub live: Answer,
    /// The messages that no run sends; `None` if undecided.
    pub dead: Option<Vec<SchemaId>>,
    /// How many values each sub-key was given. `None` if all messages have the same keys: enactments
    /// are then independent, and the answers hold for any number of them.
    pub bindings: Option<u8>,
}

pub(crate) enum Answer {
    Yes,
    No(Fault),
    Undecided(String),
}

pub(crate) struct Fault {
    /// Bound twice, or never to be bound.
    pub parameter: ParameterId,
    /// The two messages that bind it, or the messages that can no longer be sent.
    pub causes: Vec<(SchemaId, Cause)>,
    pub trace: Vec<Step>,
    /// False if the search for a shorter trace ran into its limit.
    pub is_shortest: bool,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Cause {
    Binds,
    /// Its sender knows this `out` or `nil` parameter.
    Disabled(ParameterId),
    /// Its sender knows several values of this `in` parameter, from different sub-keys.
    Ambiguous(ParameterId),
    /// Its sender can never learn this `in` parameter.
    Starved(ParameterId),
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Step {
    pub role: RoleId,
    pub sends: bool,
    pub schema: SchemaId,
    /// The values of its sub-keys, counted from 0.
    pub keys: Vec<(ParameterId, u8)>,
}

impl Answer {
    pub fn decided(&self) -> Option<bool> {
        match self {
            Answer::Yes => Some(true),
            Answer::No(_) => Some(false),
            Answer::Undecided(_) => None,
        }
    }
}
