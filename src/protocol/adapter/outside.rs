//! Messages from agents that do not say who plays which role, because each role has one player.

use std::sync::Arc;

use super::facts::Known;
use super::message::{Casting, Message, Values};
use super::{Adapter, Key, LocalState};
use crate::protocol::SchemaId;
use crate::term::Term;

impl Adapter {
    /// A message between the first players of its roles. `None` if one has no player.
    pub fn among_sole_players(&self, schema: SchemaId, values: &[Term]) -> Option<Message> {
        let definition = &self.protocol.schemas[schema];
        let table = self.layout.shapes[schema].home.table;
        let takes_part =
            |role: &usize| *role == definition.sender || definition.receivers.contains(role);
        let casting = |role| {
            Some(Casting {
                role,
                table,
                agent: self.players.declared(role).first()?.clone(),
            })
        };
        let cast: Option<Arc<[Casting]>> = (0..self.protocol.roles.len())
            .filter(takes_part)
            .map(casting)
            .collect();
        Some(Message {
            schema,
            values: Values::new(&self.names[schema], values.iter().cloned()),
            cast: cast?,
        })
    }
}

impl LocalState {
    /// For each slot of a message with these values, what is already known under its key.
    pub fn known_slots(
        &self,
        adapter: &Adapter,
        schema: SchemaId,
        values: &[Term],
    ) -> Vec<Option<Term>> {
        let shape = &adapter.layout.shapes[schema];
        let facts = self.facts(
            adapter,
            shape.view,
            &Key::project(values, &shape.home.positions),
            &[],
        );
        let known = |&parameter: &usize| match facts.known(parameter) {
            Known::As(value) => Some(value.clone()),
            Known::No | Known::Severally => None,
        };
        shape.parameters.iter().map(known).collect()
    }
}
