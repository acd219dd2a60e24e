//! Messages refer to their protocol by numbers. A signature says what those stood for, so that a message
//! that was stored, or sent by another node, can be read after the protocol has been edited.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::message::{Casting, Message};
use super::{Adapter, Record};
use crate::protocol::{Schema, SchemaId};

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Signature {
    /// As in AgentSpeak, like all names in here.
    pub name: String,
    roles: Vec<String>,
    /// As in `seller -> buyer: offer[id key, item]`.
    schemas: Vec<String>,
    tables: Vec<Vec<String>>,
}

/// The numbers of one signature, in those of another.
pub(crate) struct Translation<'s> {
    from: &'s Signature,
    is_identity: bool,
    roles: Vec<Option<usize>>,
    schemas: Vec<Option<usize>>,
    tables: Vec<Option<usize>>,
}

impl Adapter {
    pub fn signature(&self) -> Signature {
        let protocol = &self.protocol;
        let roles: Vec<String> = protocol
            .roles
            .iter()
            .map(|role| role.name.atom.clone())
            .collect();
        let describe = |schema: &Schema| {
            let receivers: Vec<&str> = schema
                .receivers
                .iter()
                .map(|&role| roles[role].as_str())
                .collect();
            let slots = schema.slots.iter();
            let slots: Vec<String> = slots
                .map(|slot| format!("{}{}", slot.name.atom, if slot.key { " key" } else { "" }))
                .collect();
            let (sender, name) = (&roles[schema.sender], &schema.name.atom);
            format!(
                "{sender} -> {}: {name}[{}]",
                receivers.join(", "),
                slots.join(", ")
            )
        };
        let names = |keys: &[usize]| {
            keys.iter()
                .map(|&key| protocol.parameters[key].name.atom.clone())
                .collect()
        };
        Signature {
            name: protocol.name.atom.clone(),
            schemas: protocol.schemas.iter().map(describe).collect(),
            tables: self
                .layout
                .tables
                .iter()
                .map(|table| names(&table.keys))
                .collect(),
            roles,
        }
    }
}

/// Where each old item is among the new. Repeated ones are paired in order.
fn places<T: PartialEq>(old: &[T], new: &[T]) -> Vec<Option<usize>> {
    let place = |(at, item): (usize, &T)| {
        let earlier = old[..at].iter().filter(|other| *other == item).count();
        (0..new.len())
            .filter(|&place| new[place] == *item)
            .nth(earlier)
    };
    old.iter().enumerate().map(place).collect()
}

impl Signature {
    pub fn translation(&self, to: &Signature) -> Translation<'_> {
        Translation {
            from: self,
            is_identity: self == to,
            roles: places(&self.roles, &to.roles),
            schemas: places(&self.schemas, &to.schemas),
            tables: places(&self.tables, &to.tables),
        }
    }
}

impl Translation<'_> {
    pub fn schema(&self, old: SchemaId) -> Option<SchemaId> {
        *self.schemas.get(old)?
    }

    pub fn is_new(&self, schema: SchemaId) -> bool {
        !self.schemas.contains(&Some(schema))
    }

    /// The error says which message the protocol no longer has.
    pub fn message(&self, message: &mut Arc<Message>) -> Result<(), String> {
        if self.is_identity {
            return Ok(());
        }
        let casting = |old: &Casting| {
            let (role, table) = (
                (*self.roles.get(old.role)?)?,
                (*self.tables.get(old.table)?)?,
            );
            Some(Casting {
                role,
                table,
                agent: old.agent.clone(),
            })
        };
        let cast: Option<Vec<Casting>> = message.cast.iter().map(casting).collect();
        let (Some(schema), Some(mut cast)) = (self.schema(message.schema), cast) else {
            let schema = self
                .from
                .schemas
                .get(message.schema)
                .map_or("?", String::as_str);
            return Err(format!(
                "the protocol `{}` no longer has the message `{schema}`",
                self.from.name
            ));
        };
        cast.sort_by_key(|casting| casting.role);
        *message = Arc::new(Message {
            schema,
            values: message.values.clone(),
            cast: cast.into(),
        });
        Ok(())
    }

    pub fn record(&self, record: &mut Record) -> Result<(), String> {
        match record {
            Record::Observed(observation) => self.message(&mut observation.message),
            Record::Retired(_) | Record::Active(..) => Ok(()),
        }
    }
}
