//! One protocol message as the JSON object that a datagram carries.

use std::borrow::Cow;
use std::collections::HashMap;
use std::net::SocketAddr;
use std::sync::Arc;

use serde::Deserialize;
use serde_json::Value;
use serde_json::value::RawValue;

use crate::agent::{Agent, Message};
use crate::environment::parse_value;
use crate::json;
use crate::project::{LARGEST_DATAGRAM, UdpSettings};
use crate::protocol::adapter::{Adapter, LocalState};
use crate::protocol::{Schema, SchemaId, Slot};
use crate::term::{Sym, Term};
use crate::world::Origins;

/// Each doubles the work of finding a message's enactment.
const AMBIGUOUS_KEYS: usize = 4;

#[derive(Deserialize)]
struct Wire<'j> {
    #[serde(borrow)]
    schema: Cow<'j, str>,
    #[serde(borrow)]
    payload: Payload<'j>,
    #[serde(borrow)]
    meta: Meta<'j>,
}

#[derive(Deserialize)]
struct Meta<'j> {
    system: Value,
    /// From another ragent: the AgentSpeak text of each value that its JSON would not give back.
    #[serde(borrow)]
    terms: Option<&'j RawValue>,
}

/// Unlike a map, it keeps a repeated name, so that this can be refused.
struct Payload<'j>(Vec<(String, &'j RawValue)>);

impl<'de: 'j, 'j> Deserialize<'de> for Payload<'j> {
    fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct Members;
        impl<'de> serde::de::Visitor<'de> for Members {
            type Value = Payload<'de>;

            fn expecting(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
                f.write_str("an object")
            }

            fn visit_map<M: serde::de::MapAccess<'de>>(
                self,
                mut map: M,
            ) -> Result<Payload<'de>, M::Error> {
                std::iter::from_fn(|| map.next_entry().transpose())
                    .collect::<Result<_, _>>()
                    .map(Payload)
            }
        }
        deserializer.deserialize_map(Members)
    }
}

/// Why a message is dropped.
#[derive(Clone, Copy)]
pub(super) enum Fault {
    Malformed,
    Oversized,
    OutOfRole,
    Unsendable,
}

pub(super) struct Format<'u> {
    pub settings: &'u UdpSettings,
    pub outside: &'u HashMap<Sym, SocketAddr>,
}

impl Format<'_> {
    pub(super) fn read(&self, text: &str, agent: &Agent) -> Result<Message, (Fault, String)> {
        let malformed = |why: String| (Fault::Malformed, why);
        let wire: Wire = serde_json::from_str(text).map_err(|why| malformed(why.to_string()))?;
        if wire.meta.system != self.settings.system {
            return Err(malformed(format!(
                "the system is {}, not {}",
                self.settings.system, wire.meta.system
            )));
        }
        let adapters = agent.program().adapters();
        let schemas = adapters.iter().enumerate().flat_map(|(part, adapter)| {
            adapter
                .protocol
                .schemas
                .iter()
                .enumerate()
                .map(move |(id, schema)| (part, id, schema))
        });
        let is_present = |(.., schema): &(_, _, &Schema)| schema.wire_name == wire.schema;
        let is_former = |(.., schema): &(_, _, &Schema)| schema.former_wire_name == wire.schema;
        let mut named = (schemas.clone().filter(is_present))
            .chain(schemas.filter(is_former))
            .peekable();
        named
            .peek()
            .ok_or_else(|| malformed(format!("there is no message `{}`", wire.schema)))?;
        let fitting = named.find_map(|(part, id, schema)| {
            let from = adapters[part]
                .players
                .declared(schema.sender)
                .first()
                .filter(|sender| self.outside.contains_key(sender))?;
            schema
                .receivers
                .iter()
                .any(|&role| adapters[part].plays(role))
                .then_some((part, id, schema, from))
        });
        let out_of_role = || {
            (
                Fault::OutOfRole,
                format!("no outside agent sends `{}` to this one", wire.schema),
            )
        };
        let (part, id, schema, from) = fitting.ok_or_else(out_of_role)?;
        let mut values = self
            .values(schema, &wire.payload)
            .map_err(|why| malformed(format!("in `{}`, {why}", wire.schema)))?;
        self.restore_terms(&mut values, schema, wire.meta.terms);
        self.recognise(
            &mut values,
            &adapters[part],
            id,
            &agent.local_states()[part],
        );
        Ok(Message {
            from: from.clone(),
            to: agent.name().clone(),
            performative: Sym::new(&adapters[part].protocol.name.atom),
            instance: Some(Arc::new(
                adapters[part]
                    .among_sole_players(id, &values)
                    .ok_or_else(out_of_role)?,
            )),
            content: Term::structure(&Sym::new(&schema.name.atom), values),
            id: 0,
            reply_to: 0,
            waited_since: None,
        })
    }

    fn values(&self, schema: &Schema, Payload(members): &Payload) -> Result<Vec<Term>, String> {
        let mut values = Vec::with_capacity(schema.slots.len());
        let has_all = |name: fn(&Slot) -> &String| {
            (schema.slots.iter()).all(|slot| members.iter().any(|(given, _)| given == name(slot)))
        };
        // ragent 0.1 wrote the names of the outermost protocol.
        let is_former = !has_all(|slot| &slot.wire_name) && has_all(|slot| &slot.name.written);
        for slot in &schema.slots {
            let name = if is_former {
                &slot.name.written
            } else {
                &slot.wire_name
            };
            let (_, text) = members
                .iter()
                .find(|(other, _)| other == name)
                .ok_or_else(|| format!("`{name}` is missing"))?;
            values.push(
                json::read(text.get(), slot.key, self.settings.read_terms)
                    .map_err(|why| format!("`{name}`: {why}"))?,
            );
        }
        if members.len() > values.len() {
            return Err(format!(
                "there are {} parameters, not {}",
                members.len(),
                values.len()
            ));
        }
        Ok(values)
    }

    /// A text counts only if it agrees with the payload, as a peer may pass on the `meta` of another message.
    fn restore_terms(&self, values: &mut [Term], schema: &Schema, terms: Option<&RawValue>) {
        let terms = terms.and_then(|terms| serde_json::from_str(terms.get()).ok());
        let terms: HashMap<String, String> = terms.unwrap_or_default();
        for (slot, value) in schema.slots.iter().zip(values) {
            if let Some(Ok(term)) = terms.get(&slot.wire_name).map(|text| parse_value(text))
                && term.is_ground()
                && json::comes_back_as(&term, value, self.settings.read_terms)
            {
                *value = term;
            }
        }
    }

    /// The atom `book` goes out as "book". Where a value is only an echo of a known one, it becomes that one.
    fn recognise(
        &self,
        values: &mut Vec<Term>,
        adapter: &Adapter,
        schema: SchemaId,
        local: &LocalState,
    ) {
        let slots = &adapter.protocol.schemas[schema].slots;
        let twin = |value: &Term| match value.as_str() {
            Some(text) => json::printed_as(text),
            None => (self.settings.read_terms && value.is_literal())
                .then(|| Term::string(value.to_string())),
        };
        let keys = (0..slots.len()).filter(|&at| slots[at].key);
        let twins: Vec<(usize, Term)> = keys
            .filter_map(|at| Some((at, twin(&values[at])?)))
            .take(AMBIGUOUS_KEYS)
            .collect();
        if !twins.is_empty() {
            let reading = |choice: u32| {
                let mut reading = values.clone();
                let chosen = twins
                    .iter()
                    .enumerate()
                    .filter(|(bit, _)| choice >> bit & 1 == 1);
                chosen.for_each(|(_, (at, twin))| reading[*at] = twin.clone());
                reading
            };
            let unknown = |reading: &Vec<Term>| {
                local
                    .known_slots(adapter, schema, reading)
                    .iter()
                    .filter(|known| known.is_none())
                    .count()
            };
            *values = (0..1 << twins.len())
                .map(reading)
                .min_by_key(unknown)
                .unwrap_or_default();
        }
        for (known, value) in local
            .known_slots(adapter, schema, values)
            .into_iter()
            .zip(values)
        {
            if let Some(known) = known.filter(|known| {
                known != value && json::comes_back_as(known, value, self.settings.read_terms)
            }) {
                *value = known;
            }
        }
    }

    pub(super) fn write(&self, message: &Message, origins: &Origins) -> Result<Vec<u8>, String> {
        let adapters = origins
            .declared_program(&message.from)
            .map_or(&[][..], |program| program.adapters());
        let adapter = adapters
            .iter()
            .find(|adapter| adapter.protocol.name.atom == message.performative.as_str());
        let (instance, adapter) = message
            .instance
            .as_ref()
            .zip(adapter)
            .ok_or("only protocol messages travel over UDP")?;
        let schema = &adapter.protocol.schemas[instance.schema];
        let mut text = Vec::with_capacity(256);
        text.extend(b"{\"schema\":");
        json::write_text(&schema.wire_name, &mut text);
        text.extend(b",\"payload\":");
        for (at, (slot, value)) in schema.slots.iter().zip(&instance.values).enumerate() {
            text.push(if at == 0 { b'{' } else { b',' });
            json::write_text(&slot.wire_name, &mut text);
            text.push(b':');
            json::write(value, slot.key, &mut text)
                .map_err(|why| format!("`{}`: {why}", slot.name.atom))?;
        }
        text.extend(b"},\"meta\":{\"system\":");
        text.extend(self.settings.system.to_string().bytes());
        let is_changed = |(_, value): &(_, &Term)| {
            let is_plain = value.as_number().is_some()
                || value.as_str().is_some() && !self.settings.read_terms;
            !is_plain && !json::comes_back_as(value, value, self.settings.read_terms)
        };
        let changed = schema.slots.iter().zip(&instance.values).filter(is_changed);
        let terms = changed
            .map(|(slot, value)| (slot.wire_name.clone(), value.readable().to_string().into()));
        let terms = serde_json::Map::from_iter(terms);
        if !terms.is_empty() {
            text.extend(format!(",\"terms\":{}", Value::Object(terms)).bytes());
        }
        text.extend(b"}}");
        if text.len() + 2 > LARGEST_DATAGRAM {
            return Err(format!("a datagram holds {LARGEST_DATAGRAM} bytes at most"));
        }
        Ok(text)
    }
}
