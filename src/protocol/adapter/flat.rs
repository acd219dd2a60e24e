//! A short cut for flat views, where all that is known for a key binding is in one row. Most protocols have no other.
//!
//! Sending and receiving then take one search. Whatever is unusual, a refusal included, is left to `emit` and
//! `receive`, which give the same results. Both short cuts go through `add_to_row`.

use std::sync::Arc;

use super::layout::Layout;
use super::message::{Casting, Message, Observation, Values, agent_in};
use super::table::Row;
use super::{Adapter, Change, Key, LocalState, Players};
use crate::protocol::{ParameterId, RoleId, SchemaId};
use crate::term::{Sym, Term};

/// What is known under the key of a message that is being sent.
#[derive(Clone, Copy)]
pub(crate) struct KnownValues<'a>(&'a Row, &'a Layout);

impl<'a> KnownValues<'a> {
    #[inline(always)]
    pub fn of(self, parameter: ParameterId) -> Option<&'a Term> {
        self.0.value_of(self.1, parameter)
    }
}

#[inline(always)]
fn is_same(a: &Term, b: &Term) -> bool {
    match (a, b) {
        (Term::Num(a), Term::Num(b)) if a.get() == b.get() => true,
        (Term::Compound(a), Term::Compound(b)) if a.address() == b.address() => true,
        _ => a == b,
    }
}

impl Adapter {
    /// The slots of a message's keys, in the order of a [`Key`].
    #[inline]
    pub fn key_slots(&self, schema: SchemaId) -> &[usize] {
        &self.layout.shapes[schema].home.positions
    }

    /// The cast for a message under a row, if the row binds all of its roles or none. `named` is for a sole receiver.
    #[inline(always)]
    fn cast_in(
        &self,
        row: &Row,
        id: SchemaId,
        (named, players): (Option<&Sym>, &Players),
        owner: &Sym,
    ) -> Option<Arc<[Casting]>> {
        let schema = &self.protocol.schemas[id];
        if let Some(cast) = &row.cast {
            let agrees = |&role: &RoleId| {
                agent_in(cast, role).is_some_and(|it| named.is_none_or(|named| named == it))
            };
            return (agent_in(cast, schema.sender) == Some(owner)
                && schema.receivers.iter().all(agrees))
            .then(|| cast.clone());
        }
        let &[role] = &schema.receivers[..] else {
            return None;
        };
        let agent = match named {
            Some(named) => Some(named).filter(|it| players.may_receive(role, it))?,
            None => players.default_receiver(role)?,
        };
        let table = self.layout.shapes[id].home.table;
        let [own, other] = [(schema.sender, owner), (role, agent)].map(|(role, agent)| Casting {
            role,
            table,
            agent: agent.clone(),
        });
        let cast = if schema.sender < role {
            [own, other]
        } else {
            [other, own]
        };
        (role != schema.sender).then(|| cast.into())
    }
}

impl LocalState {
    /// If a message is enabled under a key, records as sent the literal that `fill` makes. That must be ground and
    /// bare, and have the key and the known value in each `in` slot. `receiver` may name a sole receiver.
    ///
    /// With `None` the state is unchanged, and the attempt may still succeed by way of `approve`.
    #[inline(always)]
    pub fn send_at_once(
        &mut self,
        (adapter, players): (&Adapter, &Players),
        (schema, key, receiver): (SchemaId, &Key, Option<&Sym>),
        changes: &mut Vec<Change>,
        fill: impl FnOnce(KnownValues) -> Option<Term>,
    ) -> Option<Arc<Message>> {
        adapter.note_new_key(key);
        let (condition, time, mut sent) = (&adapter.conditions[schema], self.now, None);
        let is_player = self.plays(condition.sender?);
        let is_enabled = |row: &Row| match condition.in_rows {
            _ if !condition.fresh.is_empty() => {
                row.known == 0 && condition.known.is_empty() && adapter.sends(schema)
            }
            Some((_, bit)) => row.met >> bit & 1 == 1,
            None => false,
        };
        self.add_to_row(adapter, schema, key, changes, |row, owner| {
            let cast = (is_player && is_enabled(row))
                .then(|| adapter.cast_in(row, schema, (receiver, players), owner))??;
            let values = Values(fill(KnownValues(row, &adapter.layout))?);
            let message = sent.insert(Arc::new(Message {
                schema,
                values,
                cast,
            }));
            Some(Observation {
                message: message.clone(),
                sent: true,
                received: false,
                time,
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
        let (key, time) = (
            Key::project(&message.values, &shape.home.positions),
            self.now,
        );
        self.add_to_row(adapter, message.schema, &key, changes, |row, _| {
            // The row is that of the message's keys.
            let unchecked = row.known & !shape.key_bits;
            let agrees = |(&parameter, value): (&ParameterId, &Term)| {
                unchecked >> parameter & 1 == 0
                    || row
                        .value_of(&adapter.layout, parameter)
                        .is_some_and(|it| is_same(it, value))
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
                    time,
                }
            })
        })
    }

    /// If the key's row has no message of the schema, adds the one that `observation_for` gives. False if nothing was added.
    #[inline(always)]
    fn add_to_row(
        &mut self,
        adapter: &Adapter,
        schema: SchemaId,
        key: &Key,
        changes: &mut Vec<Change>,
        observation_for: impl FnOnce(&Row, &Sym) -> Option<Observation>,
    ) -> bool {
        let (shape, first) = (&adapter.layout.shapes[schema], changes.len());
        let table = shape.home.table;
        let is_flat = adapter.sole_reader[table] == Some(shape.view) && shape.away.is_empty();
        let is_retired = || {
            adapter
                .enactment(key)
                .is_some_and(|enactment| self.retired.contains(&enactment))
        };
        if !is_flat {
            return false;
        }
        let is_added = self.tables[table].edit(key, &adapter.layout.tables[table], |row| {
            let Some(observation) = Some(&*row)
                .filter(|row| !row.has_message(schema, shape.slots.bits))
                .filter(|row| row.known != 0 || self.retired.is_empty() || !is_retired())
                .and_then(|row| observation_for(row, &self.owner.name))
            else {
                return false;
            };
            // The row has the message's cast already, or none.
            if row.cast.is_none() {
                row.learn_cast(table, &observation.message);
            }
            row.known |= shape.slots.bits;
            row.observations.push(observation);
            let mut at = row.observations.len() - 1;
            while at > 0 && row.observations[at - 1].message.schema > schema {
                row.observations.swap(at - 1, at);
                at -= 1;
            }
            adapter.review_row(
                shape.view,
                (key, row),
                (&self.owner, &mut self.rows_meeting),
                changes,
            );
            true
        });
        if !is_added {
            return false;
        }
        self.counts[schema] += 1;
        self.update_met(adapter, &changes[first..]);
        true
    }
}
