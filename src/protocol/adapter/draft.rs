//! A message that an agent is putting together.

use smallvec::SmallVec;

use super::{Adapter, Key, Players};
use crate::protocol::{ParameterId, RoleId, SchemaId};
use crate::term::{Sym, Term};

/// A message that may still have gaps.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Draft {
    pub schema: SchemaId,
    /// One for each slot; values are ground.
    pub values: SmallVec<[Option<Term>; 6]>,
    /// One for each receiving role.
    pub receivers: SmallVec<[Option<Sym>; 1]>,
}

impl Draft {
    #[inline]
    pub(super) fn key(&self, slots: &[usize]) -> Option<Key> {
        match slots {
            [only] => self.values[*only].clone().map(Key::One),
            _ => slots.iter().map(|&at| self.values[at].clone()).collect(),
        }
    }
}

impl Adapter {
    /// The form of a message: its `in` slots and its receivers as far as they are known, and its `out` slots open.
    #[inline]
    pub(super) fn form<'a>(
        &self,
        schema: SchemaId,
        value_of: impl Fn(ParameterId) -> Option<Term>,
        agent_of: impl Fn(RoleId) -> Option<&'a Sym>,
    ) -> Draft {
        let definition = &self.protocol.schemas[schema];
        let mut form = Draft {
            schema,
            values: SmallVec::new(),
            receivers: SmallVec::new(),
        };
        for slot in &definition.slots {
            form.values.push(if slot.out {
                None
            } else {
                value_of(slot.parameter)
            });
        }
        for &role in &definition.receivers {
            form.receivers.push(agent_of(role).cloned());
        }
        form
    }

    /// Gives each open receiver the agent that plays its role, where only one does.
    pub fn fill_sole_players(&self, players: &Players, draft: &mut Draft) {
        for (receiver, &role) in draft
            .receivers
            .iter_mut()
            .zip(&self.protocol.schemas[draft.schema].receivers)
        {
            if receiver.is_none() {
                *receiver = players.default_receiver(role).cloned();
            }
        }
    }
}
