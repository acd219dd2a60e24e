//! The adapter knows messages, roles and keys by number, and what is stored or sent knows them by name.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::journal::Record;
use super::key::Key;
use super::layout::TableId;
use super::message::{Casting, Message, Values};
use super::setup::Adapter;
use crate::protocol::{Name, ParameterId, Schema, SchemaId};
use crate::snapshot;
use crate::term::Sym;

/// The names for one adapter's numbers.
#[derive(Clone)]
pub(crate) struct Vocabulary {
    declaration: snapshot::Protocol,
    /// The keys of each table.
    tables: Vec<Vec<Sym>>,
    /// One for each schema.
    keys: Vec<MessageKeys>,
    enactment_keys: Vec<Sym>,
}

#[derive(Clone)]
struct MessageKeys {
    home: TableId,
    /// The tables whose keys are all among the message's.
    parents: Vec<TableId>,
    in_keys: Vec<Sym>,
}

fn atom(name: &Name) -> Sym {
    Sym::new(&name.atom)
}

fn named(names: &[Sym], key: &Key) -> snapshot::Key {
    names.iter().cloned().zip(key.iter().cloned()).collect()
}

/// The values in the order of the names. `None` unless the key has exactly these names.
fn ordered(names: &[Sym], key: &snapshot::Key) -> Option<Key> {
    let mut left: Vec<_> = key.iter().collect();
    let take = |name: &Sym| {
        Some(
            left.remove(left.iter().position(|(own, _)| own == name)?)
                .1
                .clone(),
        )
    };
    let values: Option<Key> = names.iter().map(take).collect();
    values.filter(|_| left.is_empty())
}

impl Vocabulary {
    pub fn of(adapter: &Adapter) -> Vocabulary {
        let (protocol, layout) = (&adapter.protocol, &adapter.layout);
        let role = |&role: &usize| atom(&protocol.roles[role].name);
        let declare = |schema: &Schema| snapshot::Schema {
            name: atom(&schema.name),
            sender: role(&schema.sender),
            receivers: schema.receivers.iter().map(role).collect(),
            parameters: schema
                .slots
                .iter()
                .map(|slot| snapshot::Parameter {
                    name: atom(&slot.name),
                    is_key: slot.key,
                })
                .collect(),
        };
        let names = |keys: &[ParameterId]| -> Vec<Sym> {
            keys.iter()
                .map(|&key| atom(&protocol.parameters[key].name))
                .collect()
        };
        let keys = layout.shapes.iter().map(|shape| MessageKeys {
            home: shape.home.table,
            parents: (0..layout.tables.len())
                .filter(|&table| layout.is_within(table, &layout.views[shape.view].keys))
                .collect(),
            in_keys: names(&layout.views[shape.in_view].keys),
        });
        let shared = layout
            .tables
            .iter()
            .find_map(|table| table.keys.get(..layout.root));
        Vocabulary {
            declaration: snapshot::Protocol {
                name: atom(&protocol.name),
                roles: protocol.roles.iter().map(|role| atom(&role.name)).collect(),
                messages: protocol.schemas.iter().map(declare).collect(),
            },
            tables: layout
                .tables
                .iter()
                .map(|table| names(&table.keys))
                .collect(),
            keys: keys.collect(),
            enactment_keys: names(shared.unwrap_or_default()),
        }
    }

    pub fn name(&self) -> &Sym {
        &self.declaration.name
    }

    pub fn declaration(&self) -> &snapshot::Protocol {
        &self.declaration
    }

    fn schema_named(&self, name: &Sym) -> Option<SchemaId> {
        self.declaration
            .messages
            .iter()
            .position(|schema| schema.name == *name)
    }

    /// `None` if the message is not of this protocol.
    pub fn write_message(&self, message: &Message) -> Option<snapshot::Instance> {
        Some(self.instance(message, self.role_bindings(message)?))
    }

    fn role_bindings(&self, message: &Message) -> Option<Arc<[snapshot::RoleBinding]>> {
        let home = self.keys.get(message.schema)?.home;
        let binding = |casting: &Casting| {
            let keys = self.tables.get(casting.table)?;
            Some(snapshot::RoleBinding {
                role: self.declaration.roles.get(casting.role)?.clone(),
                agent: casting.agent.clone(),
                keys: (casting.table != home).then(|| keys.clone()),
            })
        };
        message.cast.iter().map(binding).collect()
    }

    fn instance(
        &self,
        message: &Message,
        roles: Arc<[snapshot::RoleBinding]>,
    ) -> snapshot::Instance {
        snapshot::Instance {
            message: self.declaration.messages[message.schema].name.clone(),
            values: message.values.to_vec(),
            roles,
        }
    }

    /// `theirs` is the protocol as the message's writer declared it. The error names a message that has changed since.
    pub fn read_message(
        &self,
        instance: &snapshot::Instance,
        theirs: &snapshot::Protocol,
    ) -> Result<Message, String> {
        let declared = theirs.message(&instance.message);
        let is_same = |&schema: &SchemaId| {
            let ours = &self.declaration.messages[schema];
            declared == Some(ours) && ours.parameters.len() == instance.values.len()
        };
        let message = self
            .schema_named(&instance.message)
            .filter(is_same)
            .and_then(|schema| {
                let cast = instance
                    .roles
                    .iter()
                    .map(|binding| self.casting(schema, binding));
                let mut cast: Vec<Casting> = cast.collect::<Option<_>>()?;
                cast.sort_by_key(|casting| casting.role);
                Some(Message {
                    schema,
                    values: Values::new(&instance.message, instance.values.iter().cloned()),
                    cast: cast.into(),
                })
            });
        message.ok_or_else(|| {
            let message = declared.map_or(instance.message.to_string(), ToString::to_string);
            format!(
                "the protocol `{}` no longer has the message `{message}`",
                self.name()
            )
        })
    }

    fn casting(&self, schema: SchemaId, binding: &snapshot::RoleBinding) -> Option<Casting> {
        let table = match &binding.keys {
            None => self.keys[schema].home,
            Some(names) => *self.keys[schema].parents.iter().find(|&&table| {
                let own = &self.tables[table];
                own.len() == names.len() && own.iter().all(|name| names.contains(name))
            })?,
        };
        let role = self
            .declaration
            .roles
            .iter()
            .position(|role| *role == binding.role)?;
        Some(Casting {
            role,
            table,
            agent: binding.agent.clone(),
        })
    }

    pub fn write_enactment(&self, key: &Key) -> snapshot::Enactment {
        snapshot::Enactment {
            protocol: self.name().clone(),
            key: named(&self.enactment_keys, key),
        }
    }

    /// `None` if other keys identify an enactment now. The empty key stands for one that has not begun.
    pub fn read_enactment(&self, key: &snapshot::Key) -> Option<Key> {
        ordered(
            if key.is_empty() {
                &[]
            } else {
                &self.enactment_keys
            },
            key,
        )
    }

    pub fn write_enabled(&self, schema: SchemaId, key: &Key) -> snapshot::Enabled {
        snapshot::Enabled {
            protocol: self.name().clone(),
            message: self.declaration.messages[schema].name.clone(),
            key: named(&self.keys[schema].in_keys, key),
        }
    }

    /// `None` if the protocol has no such message, or it has other `in` keys.
    pub fn read_enabled(&self, enabled: &snapshot::Enabled) -> Option<(SchemaId, Key)> {
        let schema = self.schema_named(&enabled.message)?;
        Some((schema, ordered(&self.keys[schema].in_keys, &enabled.key)?))
    }

    pub fn write_records(&self, records: Vec<Record>) -> snapshot::LocalState {
        let mut observations = Vec::with_capacity(records.len());
        let (mut retired, mut last_active) = (Vec::new(), Vec::new());
        let mut bindings = FxHashMap::default();
        for record in &records {
            match record {
                Record::Observed(seen) => {
                    let message = &*seen.message;
                    let roles = bindings
                        .entry((message.schema, &message.cast[..]))
                        .or_insert_with(|| self.role_bindings(message));
                    observations.extend(roles.clone().map(|roles| snapshot::Observation {
                        instance: self.instance(message, roles),
                        is_sent: seen.sent,
                        is_received: seen.received,
                        time: Some(seen.time.millis()),
                    }));
                }
                Record::Retired(key) => retired.push(named(&self.enactment_keys, key)),
                Record::Active(key, time) => {
                    last_active.push((named(&self.enactment_keys, key), *time))
                }
            }
        }
        snapshot::LocalState {
            protocol: self.name().clone(),
            observations,
            retired,
            last_active,
        }
    }
}
