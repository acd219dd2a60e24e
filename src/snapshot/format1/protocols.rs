//! Turns the numbers by which 0.1 knew a protocol's messages, roles and keys into names.

use super::terms::terms;
use super::types::{Instance, Key, Message, Record, Signature};
use crate::snapshot::{agent, enactment as new};
use crate::term::{Sym, Term};

/// A protocol, with the keys of each of its tables.
pub(super) struct Numbering {
    pub protocol: new::Protocol,
    tables: Vec<Vec<Sym>>,
}

fn schema(text: &str) -> Option<new::Schema> {
    let (sender, rest) = text.split_once(" -> ")?;
    let (receivers, rest) = rest.split_once(": ")?;
    let (name, parameters) = rest.strip_suffix(']')?.split_once('[')?;
    let parameter = |text: &str| {
        let key = text.strip_suffix(" key");
        new::Parameter {
            name: Sym::new(key.unwrap_or(text)),
            is_key: key.is_some(),
        }
    };
    Some(new::Schema {
        name: Sym::new(name),
        sender: Sym::new(sender),
        receivers: receivers.split_terminator(", ").map(Sym::new).collect(),
        parameters: parameters.split_terminator(", ").map(parameter).collect(),
    })
}

fn sorted_keys(schema: &new::Schema) -> Vec<Sym> {
    let keys = schema
        .parameters
        .iter()
        .filter(|parameter| parameter.is_key);
    let mut names: Vec<Sym> = keys.map(|parameter| parameter.name.clone()).collect();
    names.sort();
    names
}

pub(super) fn values(key: Key) -> Vec<Term> {
    match key {
        Key::One(value) => vec![value.0],
        Key::Other(values) => terms(values),
    }
}

impl Numbering {
    pub fn of_signature(signature: Signature) -> Result<Numbering, String> {
        let names = |names: Vec<_>| {
            names
                .into_iter()
                .map(|super::terms::Name(name)| name)
                .collect()
        };
        let messages: Option<_> = signature.schemas.iter().map(|text| schema(text)).collect();
        Ok(Numbering {
            protocol: new::Protocol {
                name: signature.name.0,
                roles: names(signature.roles),
                messages: messages.ok_or("the declaration of a message is unreadable")?,
            },
            tables: signature.tables.into_iter().map(names).collect(),
        })
    }

    /// Enough for mail, which names only the first tables: one for each set of keys that a message has, in order.
    pub fn of_declaration(protocol: &new::Protocol) -> Numbering {
        let mut tables = Vec::new();
        for keys in protocol.messages.iter().map(sorted_keys) {
            if !tables.contains(&keys) {
                tables.push(keys);
            }
        }
        Numbering {
            protocol: protocol.clone(),
            tables,
        }
    }

    fn instance(&self, old: Instance) -> Option<new::Instance> {
        let schema = self.protocol.messages.get(old.schema)?;
        let mut roles = Vec::new();
        for casting in old.cast {
            let keys = self.tables.get(casting.table)?;
            let own_count = schema
                .parameters
                .iter()
                .filter(|parameter| parameter.is_key)
                .count();
            roles.push(new::RoleBinding {
                role: self.protocol.roles.get(casting.role)?.clone(),
                agent: casting.agent.0,
                // The keys are among those of the message.
                keys: (keys.len() != own_count).then(|| keys.clone()),
            });
        }
        Some(new::Instance {
            message: schema.name.clone(),
            values: terms(old.values),
            roles: roles.into(),
        })
    }

    /// The keys that all messages share come first in every table.
    pub fn enactment(&self, values: Vec<Term>) -> Option<new::Enactment> {
        let names = self.tables.iter().find(|keys| keys.len() >= values.len())?;
        Some(new::Enactment {
            protocol: self.protocol.name.clone(),
            key: names.iter().cloned().zip(values).collect(),
        })
    }

    /// Format 1 does not say which keys are `in`, but they are those of some table. So this gives a reading for each
    /// table of the right size. Restoring keeps the one that fits the protocol.
    pub fn enabled(&self, schema: usize, values: &[Term]) -> Option<Vec<new::Enabled>> {
        let message = &self.protocol.messages.get(schema)?.name;
        let reading = |names: &[Sym]| new::Enabled {
            protocol: self.protocol.name.clone(),
            message: message.clone(),
            key: names.iter().cloned().zip(values.iter().cloned()).collect(),
        };
        if values.is_empty() {
            return Some(vec![reading(&[])]);
        }
        let fitting = self.tables.iter().filter(|keys| keys.len() == values.len());
        Some(fitting.map(|keys| reading(keys)).collect())
    }

    pub fn local_state(&self, records: Vec<Record>) -> Option<new::LocalState> {
        let (mut observations, mut retired, mut last_active) = (Vec::new(), Vec::new(), Vec::new());
        for record in records {
            match record {
                Record::Observed {
                    message,
                    sent,
                    received,
                } => observations.push(new::Observation {
                    time: None,
                    instance: self.instance(message)?,
                    is_sent: sent,
                    is_received: received,
                }),
                Record::Retired(key) => retired.push(self.enactment(values(key))?.key),
                Record::Active(key, time) => {
                    last_active.push((self.enactment(values(key))?.key, time))
                }
            }
        }
        Some(new::LocalState {
            protocol: self.protocol.name.clone(),
            observations,
            retired,
            last_active,
        })
    }
}

/// `numbering` is that of the protocol that the performative names.
pub(super) fn message(
    old: Message,
    numbering: Option<&Numbering>,
) -> Result<agent::Message, String> {
    let instance = old.instance.map(|instance| {
        let converted = numbering.and_then(|numbering| numbering.instance(instance));
        converted.ok_or_else(|| {
            format!(
                "`{}` is no message of `{}`",
                old.content.0.brief(),
                old.performative.0
            )
        })
    });
    Ok(agent::Message {
        instance: instance.transpose()?,
        from: old.from.0,
        to: old.to.0,
        performative: old.performative.0,
        content: old.content.0,
        id: old.id,
        reply_to: old.reply_to,
        waited_since: None,
    })
}
