//! Flat views, where all that is known for a key binding is in one row. Most protocols have no other.
//!
//! Sending and receiving then take one search, and conditions are bit sets. Whatever is unusual, a
//! refusal included, is left to the general code, which gives the same results.

use std::sync::Arc;

use smallvec::SmallVec;

use super::layout::ViewId;
use super::message::{Casting, Message, Observation, Values};
use super::table::Row;
use super::{Adapter, Change, Condition, Draft, Key, LocalState};
use crate::protocol::{ParameterId, RoleId, SchemaId};
use crate::term::{Sym, Term};

impl Row {
    #[inline]
    fn value_of(&self, adapter: &Adapter, parameter: ParameterId) -> Option<&Term> {
        self.observations
            .iter()
            .find_map(|Observation { message, .. }| {
                message
                    .values
                    .get(adapter.layout.shapes[message.schema].slots.get(parameter)?)
            })
    }

    #[inline]
    fn agent(&self, role: RoleId) -> Option<&Sym> {
        self.cast
            .as_deref()?
            .iter()
            .find(|casting| casting.role == role)
            .map(|casting| &casting.agent)
    }

    /// `parameters` are the schema's.
    #[inline]
    fn has(&self, schema: SchemaId, parameters: u64) -> bool {
        self.known & parameters == parameters
            && self
                .observations
                .iter()
                .any(|seen| seen.message.schema == schema)
    }

    /// Of a message that the row enables.
    pub(super) fn form(&self, adapter: &Adapter, schema: SchemaId) -> Draft {
        let definition = &adapter.protocol.schemas[schema];
        let mut form = Draft {
            schema,
            values: SmallVec::new(),
            receivers: SmallVec::new(),
        };
        for slot in &definition.slots {
            form.values.push(if slot.out {
                None
            } else {
                self.value_of(adapter, slot.parameter).cloned()
            });
        }
        definition
            .receivers
            .iter()
            .for_each(|&role| form.receivers.push(self.agent(role).cloned()));
        form
    }
}

impl Adapter {
    /// Works out which of the view's conditions a row meets, and reports those that have changed.
    #[inline]
    pub(super) fn review_row(
        &self,
        view: ViewId,
        key: &Key,
        row: &mut Row,
        owner: &Sym,
        changes: &mut Vec<Change>,
    ) {
        let known = row.known;
        for (bit, &index) in self.watched[view].iter().enumerate() {
            let Condition {
                known_bits,
                unknown_bits,
                sender,
                ..
            } = self.conditions[index];
            let holds = known & (known_bits | unknown_bits) == known_bits
                && sender
                    .and_then(|role| row.agent(role))
                    .is_none_or(|agent| agent == owner);
            if holds != (row.met >> bit & 1 == 1) {
                row.met ^= 1 << bit;
                changes.push(self.change(index, key, holds));
            }
        }
    }

    /// The cast for a message under a row, if it is all bound there already or not at all.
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
    /// Fills in the defaults, checks the message and records it as sent, if `accept` likes its values.
    /// With `None` the state is unchanged, and the attempt may still succeed by way of `approve`.
    #[inline]
    pub fn send_at_once(
        &mut self,
        adapter: &Adapter,
        draft: &Draft,
        changes: &mut Vec<Change>,
        accept: impl FnOnce(&[Term]) -> bool,
    ) -> Option<Arc<Message>> {
        let (schema, condition) = (
            &adapter.protocol.schemas[draft.schema],
            &adapter.conditions[draft.schema],
        );
        if !adapter.plays(schema.sender) || !adapter.players.includes(schema.sender, &self.owner) {
            return None;
        }
        let (key, mut sent) = (
            draft.key(&adapter.layout.shapes[draft.schema].home.positions)?,
            None,
        );
        self.add_to_row(adapter, draft.schema, key, changes, |row, owner| {
            let known = row.known;
            let is_enabled =
                known & (condition.known_bits | condition.unknown_bits) == condition.known_bits;
            if !is_enabled || known != 0 && !condition.fresh.is_empty() {
                return None;
            }
            let mut values = Values::new();
            for (slot, given) in schema.slots.iter().zip(&draft.values) {
                let value = if slot.out {
                    given.as_ref()?
                } else {
                    row.value_of(adapter, slot.parameter)?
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

    /// Records a well-formed message from a proper sender. False, with the state unchanged, if it needs a closer look.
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
                known >> parameter & 1 == 0 || row.value_of(adapter, parameter) == Some(value)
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

    /// Adds what `judge` makes of the key's row, which has no message of the schema. False if nothing was added.
    #[inline(always)]
    fn add_to_row(
        &mut self,
        adapter: &Adapter,
        schema: SchemaId,
        key: Key,
        changes: &mut Vec<Change>,
        judge: impl FnOnce(&Row, &Sym) -> Option<Observation>,
    ) -> bool {
        let (shape, first) = (&adapter.layout.shapes[schema], changes.len());
        let table = shape.home.table;
        let is_flat = adapter.sole_reader[table] == Some(shape.view) && shape.away.is_empty();
        let is_retired = || {
            adapter
                .enactment(&key)
                .is_some_and(|enactment| self.retired.contains(&enactment))
        };
        if !is_flat
            || !adapter.layout.tables[table].indexed.is_empty()
            || !self.retired.is_empty() && is_retired()
        {
            return false;
        }
        let (rows, mut new_row) = (&mut self.tables[table].rows, None);
        let row = rows
            .get_mut(&key)
            .unwrap_or_else(|| new_row.insert(Row::default()));
        let Some(observation) = Some(&*row)
            .filter(|row| !row.has(schema, shape.slots.bits))
            .and_then(|row| judge(row, &self.owner))
        else {
            return false;
        };
        row.learn_cast(table, &observation.message);
        let place = row
            .observations
            .iter()
            .rposition(|seen| seen.message.schema < schema)
            .map_or(0, |at| at + 1);
        row.known |= shape.slots.bits;
        row.observations.insert(place, observation);
        adapter.review_row(shape.view, &key, row, &self.owner, changes);
        if let Some(row) = new_row {
            rows.insert(key, row);
        }
        self.counts[schema] += 1;
        self.list(adapter, &changes[first..]);
        changes[first..].sort_unstable();
        true
    }
}
