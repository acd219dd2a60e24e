//! Protocols inside an agent: the adapter's state as beliefs, its changes as events, sending as goals.
//!
//! None of this is in the belief base. Queries are answered from the local states, so the order in
//! which messages arrived leaves no mark.

mod announce;
mod attempt;
mod complete;
mod describe;
mod expand;
mod observe;
mod query;
mod retire;
mod roles;
mod simple;
mod written;

use std::collections::{BTreeMap, VecDeque};

use im::{OrdMap, OrdSet};
use serde::{Deserialize, Serialize, Serializer};

pub(crate) use self::complete::{Progress, completing_plan};
pub(crate) use self::observe::Interest;
pub(super) use self::query::all_beliefs;
pub(crate) use self::roles::Roles;
use super::State;
use super::code::Program;
use super::intention::Id;
use crate::protocol::SchemaId;
use crate::protocol::adapter::{Change, Key, LocalState};

/// A kind of message in one of the agent's protocols.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub(crate) struct Target {
    /// The place of the protocol among the agent's.
    pub part: usize,
    pub schema: SchemaId,
}

/// A message that has become enabled.
pub(super) type Announcement = (Target, Key);

/// A protocol's place, and the key of an enactment.
pub(super) type Enactment = (usize, Key);

/// What changes in an agent that plays roles.
#[derive(Clone, Default, Serialize, Deserialize)]
pub(crate) struct Enacting {
    /// One for each protocol.
    pub states: Vec<LocalState>,
    /// How many fresh key values have been made.
    pub fresh: u64,
    /// How many messages it has refused.
    pub(super) violations: u64,
    /// The `+enabled` events still to come, in order. An enactment is here while its turn is queued or taken.
    #[serde(serialize_with = "in_key_order")]
    pub(super) due: foldhash::HashMap<Enactment, VecDeque<Announcement>>,
    /// The intentions that later `+enabled` events of an enactment wait for.
    pub(super) turns: BTreeMap<Id, Enactment>,
    /// The `+enabled` events that no plan took, with the keys of the beliefs that might change that.
    pub(super) pending: OrdMap<Announcement, Vec<u64>>,
    pending_by_belief: OrdSet<(u64, Announcement)>,
    /// Always empty between steps; it is kept for its storage.
    #[serde(skip)]
    spare_changes: Vec<Change>,
}

/// The order of a hash map differs from run to run, and must leave no mark.
fn in_key_order<S: Serializer, V: Serialize>(
    map: &foldhash::HashMap<Enactment, V>,
    serializer: S,
) -> Result<S::Ok, S::Error> {
    map.iter().collect::<BTreeMap<_, _>>().serialize(serializer)
}

impl State {
    /// Only for an agent that plays a role.
    #[inline(always)]
    fn enacting(&mut self) -> &mut Enacting {
        &mut self.rare().enacting
    }

    /// Empty if the agent plays no role.
    #[inline]
    pub fn local_states(&self) -> &[LocalState] {
        self.rare.as_ref().map_or(&[], |rare| &rare.enacting.states)
    }

    /// Whether a change of belief might bring back a `+enabled` event.
    #[inline]
    pub fn has_pending_announcements(&self) -> bool {
        self.rare
            .as_ref()
            .is_some_and(|rare| !rare.enacting.pending.is_empty())
    }

    /// Gives the agent empty local states, and announces the messages that start an enactment.
    pub(super) fn take_roles(&mut self, program: &Program) {
        let Some(roles) = &program.roles else { return };
        *self.enacting() = Enacting::default();
        for (part, adapter) in roles.adapters.iter().enumerate() {
            let mut changes = Vec::new();
            let local = LocalState::new(adapter, self.name.clone(), &mut changes);
            self.enacting().states.push(local);
            for change in changes {
                if let Change::Enabled(schema, key) = change {
                    self.make_due(roles, (Target { part, schema }, key));
                }
            }
        }
    }
}
