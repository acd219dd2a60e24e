//! A short cut for flat views, where all that is known for a key binding is in one row. Most protocols have no other.
//!
//! Sending and receiving then take one search. Whatever is unusual, a refusal included, is left to `emit` and
//! `receive`, which give the same results. Both short cuts go through `add_to_row`.

use std::sync::Arc;

use super::message::{Casting, Message, Observation, Values};
use super::table::Row;
use super::{Adapter, Change, Draft, Key, LocalState};
use crate::protocol::{ParameterId, RoleId, SchemaId};
use crate::term::{Sym, Term};

impl Adapter {
    /// The cast for a message under a row, if the row binds all of its roles or none.
    #[inline]
    fn cast_in(&self, row: &Row, draft: &Draft, owner: &Sym) -> Option<Arc<[Casting]>> {
        let schema = &self.protocol.schemas[draft.schema];
        let mut receivers = schema.receivers.iter().zip(&draft.receivers);
        if let Some(cast) = &row.cast {
            let agrees = |(&role, named): (&RoleId, &Option<Sym>)| {
                row.agent(role)
                    .is_some_and(|bound| named.as_ref().is_none_or(|named| named == bound))
            };
            return (row.agent(schema.sender) == Some(owner) && receivers.all(agrees))
                .then(|| cast.clone());
        }
        let (Some((&role, named)), None) = (receivers.next(), receivers.next()) else {
            return None;
        };
        let agent = match (named, self.players.of(role)) {
            (Some(named), _) if self.players.includes(role, named) => named,
            (None, [only]) => only,
            _ => return None,
        };
        let table = self.layout.shapes[draft.schema].home.table;
        let [own, other] = [(schema.sender, owner), (role, agent)].map(|(role, agent)| Casting {
            role,
            table,
            agent: agent.clone(),
        });
        (role != schema.sender).then(|| {
            if schema.sender < role {
                [own, other]
            } else {
                [other, own]
            }
            .into()
        })
    }
}

impl LocalState {
    /// Fills in the defaults, checks the message and records it as sent, if `accept` is true of its values.
    /// With `None` the state is unchanged, and the attempt may still succeed by way of `approve`.
    #[inline]
    pub fn send_at_once(
        &mut self,
        adapter: &Adapter,
        draft: &Draft,
        changes: &mut Vec<Change>,
        accept: impl FnOnce(&[Term]) -> bool,
    ) -> Option<Arc<Message>> {
        let schema = &adapter.protocol.schemas[draft.schema];
        let condition = &adapter.conditions[draft.schema];
        if !adapter.plays(schema.sender) || !adapter.players.includes(schema.sender, &self.owner) {
            return None;
        }
        let key = draft.key(&adapter.layout.shapes[draft.schema].home.positions)?;
        adapter.note_new(draft.schema, |at| draft.values[at].as_ref());
        let mut sent = None;
        self.add_to_row(adapter, draft.schema, key, changes, |row, owner| {
            let known = row.known;
            if !condition.accepts(known) || known != 0 && !condition.fresh.is_empty() {
                return None;
            }
            let mut values = Values::new();
            for (slot, given) in schema.slots.iter().zip(&draft.values) {
                let value = if slot.out {
                    given.as_ref()?
                } else {
                    row.value_of(&adapter.layout, slot.parameter)?
                };
                if !slot.out && given.as_ref().is_some_and(|given| given != value) {
                    return None;
                }
                values.push(value.clone());
            }
            let cast = adapter
                .cast_in(row, draft, owner)
                .filter(|_| accept(&values))?;
            let message = sent
                .insert(Arc::new(Message {
                    schema: draft.schema,
                    values,
                    cast,
                }))
                .clone();
            Some(Observation {
                message,
                sent: true,
                received: false,
            })
        });
        sent
    }

    /// Records a well-formed message from a proper sender. False, with the state unchanged, if the general code must decide.
    #[inline]
    pub(super) fn receive_at_once(
        &mut self,
        adapter: &Adapter,
        message: &Arc<Message>,
        changes: &mut Vec<Change>,
    ) -> bool {
        let shape = &adapter.layout.shapes[message.schema];
        let key = Key::project(&message.values, &shape.home.positions);
        self.add_to_row(adapter, message.schema, key, changes, |row, _| {
            let known = row.known;
            let agrees = |(&parameter, value): (&ParameterId, &Term)| {
                known >> parameter & 1 == 0
                    || row.value_of(&adapter.layout, parameter) == Some(value)
            };
            let is_cast_alike = row
                .cast
                .as_ref()
                .is_none_or(|cast| Arc::ptr_eq(cast, &message.cast) || *cast == message.cast);
            (is_cast_alike && shape.parameters.iter().zip(&message.values).all(agrees)).then(|| {
                Observation {
                    message: message.clone(),
                    sent: false,
                    received: true,
                }
            })
        })
    }

    /// If the key's row has no message of the schema, adds the one that `observation_for` gives. False if nothing was added.
    #[inline]
    fn add_to_row(
        &mut self,
        adapter: &Adapter,
        schema: SchemaId,
        key: Key,
        changes: &mut Vec<Change>,
        observation_for: impl FnOnce(&Row, &Sym) -> Option<Observation>,
    ) -> bool {
        let (shape, first) = (&adapter.layout.shapes[schema], changes.len());
        let table = shape.home.table;
        let is_flat = adapter.sole_reader[table] == Some(shape.view) && shape.away.is_empty();
        let is_retired = || {
            adapter
                .enactment(&key)
                .is_some_and(|enactment| self.retired.contains(&enactment))
        };
        if !is_flat || !self.retired.is_empty() && is_retired() {
            return false;
        }
        let is_added = self.tables[table].edit(&key, &adapter.layout.tables[table], |row| {
            let Some(observation) = Some(&*row)
                .filter(|row| !row.has_message(schema, shape.slots.bits))
                .and_then(|row| observation_for(row, &self.owner))
            else {
                return false;
            };
            row.learn_cast(table, &observation.message);
            let index = row
                .observations
                .iter()
                .rposition(|seen| seen.message.schema < schema)
                .map_or(0, |at| at + 1);
            row.known |= shape.slots.bits;
            row.observations.insert(index, observation);
            adapter.review_row(shape.view, &key, row, &self.owner, changes);
            true
        });
        if !is_added {
            return false;
        }
        self.counts[schema] += 1;
        self.update_met(adapter, &changes[first..]);
        changes[first..].sort_unstable();
        true
    }
}
