//! Protocols, their messages, and what an agent has observed of them. Names are as AgentSpeak writes them.

use std::collections::BTreeSet;
use std::fmt;
use std::sync::Arc;

use minicbor::{Decode, Encode};

use super::terms::Terms;
use crate::term::{Sym, Term};

#[derive(Clone, Debug, PartialEq, Encode, Decode)]
pub(crate) struct Protocol {
    #[n(0)]
    pub name: Sym,
    #[n(1)]
    pub roles: Vec<Sym>,
    #[n(2)]
    pub messages: Vec<Schema>,
}

/// The declaration of a message.
#[derive(Clone, Debug, PartialEq, Encode, Decode)]
pub(crate) struct Schema {
    #[n(0)]
    pub name: Sym,
    #[n(1)]
    pub sender: Sym,
    #[n(2)]
    pub receivers: Vec<Sym>,
    #[n(3)]
    pub parameters: Vec<Parameter>,
}

#[derive(Clone, Debug, PartialEq, Encode, Decode)]
pub(crate) struct Parameter {
    #[n(0)]
    pub name: Sym,
    #[n(1)]
    pub is_key: bool,
}

/// Key parameters with their values.
pub(crate) type Key = Vec<(Sym, Term)>;

/// A message that was sent.
#[derive(Clone, Debug, PartialEq, Encode, Decode)]
#[cbor(context_bound = "AsMut<Terms>")]
pub(crate) struct Instance {
    #[n(0)]
    pub message: Sym,
    /// One for each parameter of its declaration.
    #[n(1)]
    pub values: Vec<Term>,
    /// Most messages share theirs with others.
    #[cbor(n(2), with = "shared")]
    pub roles: Arc<[RoleBinding]>,
}

/// An agent plays a role, for the values that a message gives to some keys.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Encode, Decode)]
pub(crate) struct RoleBinding {
    #[n(0)]
    pub role: Sym,
    #[n(1)]
    pub agent: Sym,
    /// `None` for all the keys of the message.
    #[n(2)]
    pub keys: Option<Vec<Sym>>,
}

/// A message may be listed twice, if the agent first sent it and then received it.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Observation {
    pub instance: Instance,
    pub is_sent: bool,
    pub is_received: bool,
    /// In milliseconds since 1970. ragent 0.1 kept none.
    pub time: Option<u64>,
}

/// What an agent knows of one protocol, or what a commit adds to that.
#[derive(Clone, Debug, PartialEq, Encode, Decode)]
#[cbor(context_bound = "AsMut<Terms>")]
pub(crate) struct LocalState {
    #[n(0)]
    pub protocol: Sym,
    /// Those of retired enactments no longer count.
    #[cbor(n(1), with = "observations")]
    pub observations: Vec<Observation>,
    #[n(2)]
    pub retired: Vec<Key>,
    /// When each enactment last saw a message. A later entry replaces an earlier one.
    #[n(3)]
    pub last_active: Vec<(Key, u64)>,
}

#[derive(Clone, Debug, PartialEq, Encode, Decode)]
#[cbor(context_bound = "AsMut<Terms>")]
pub(crate) struct Enactment {
    #[n(0)]
    pub protocol: Sym,
    /// The keys that all messages share. Empty for the messages that start an enactment.
    #[n(1)]
    pub key: Key,
}

/// A message that has become enabled.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Encode, Decode)]
#[cbor(context_bound = "AsMut<Terms>")]
pub(crate) struct Enabled {
    #[n(0)]
    pub protocol: Sym,
    #[n(1)]
    pub message: Sym,
    /// Its `in` keys.
    #[n(2)]
    pub key: Key,
}

impl Protocol {
    pub fn message(&self, name: &Sym) -> Option<&Schema> {
        self.messages.iter().find(|schema| schema.name == *name)
    }

    /// Whether a message of this protocol belongs to one of these enactments, whose keys all have the same names.
    pub fn is_among(&self, instance: &Instance, enactments: &BTreeSet<Key>) -> bool {
        let (Some(sample), Some(schema)) = (enactments.first(), self.message(&instance.message))
        else {
            return false;
        };
        let value_of = |(name, _): &(Sym, Term)| {
            let mut parameters = schema.parameters.iter().zip(&instance.values);
            let (_, value) = parameters.find(|(parameter, _)| parameter.name == *name)?;
            Some((name.clone(), value.clone()))
        };
        let key: Option<Key> = sample.iter().map(value_of).collect();
        key.is_some_and(|key| enactments.contains(&key))
    }
}

/// As in `seller -> buyer: offer[id key, item]`.
impl fmt::Display for Schema {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let receivers: Vec<&str> = self.receivers.iter().map(Sym::as_str).collect();
        let parameter =
            |it: &Parameter| format!("{}{}", it.name, if it.is_key { " key" } else { "" });
        let parameters: Vec<String> = self.parameters.iter().map(parameter).collect();
        write!(
            f,
            "{} -> {}: {}[{}]",
            self.sender,
            receivers.join(", "),
            self.name,
            parameters.join(", ")
        )
    }
}

/// A shared list is written as any other.
mod shared {
    use std::sync::Arc;

    use minicbor::decode::Error as ReadError;
    use minicbor::encode::{Error as WriteError, Write};
    use minicbor::{Decode, Decoder, Encode, Encoder};

    pub fn encode<C, T: Encode<C>, W: Write>(
        items: &[T],
        encoder: &mut Encoder<W>,
        context: &mut C,
    ) -> Result<(), WriteError<W::Error>> {
        items.encode(encoder, context)
    }

    pub fn decode<'b, C, T: Decode<'b, C>>(
        decoder: &mut Decoder<'b>,
        context: &mut C,
    ) -> Result<Arc<[T]>, ReadError> {
        Vec::decode(decoder, context).map(Arc::from)
    }
}

/// Observations are most of a busy state, and mostly differ only in their values. So the rest is written once.
mod observations {
    use std::sync::Arc;

    use minicbor::decode::Error as ReadError;
    use minicbor::encode::{Error as WriteError, Write};
    use minicbor::{Decode, Decoder, Encode, Encoder};
    use rustc_hash::FxHashMap;

    use super::{Instance, Observation, RoleBinding, Sym, Term, Terms, shared};

    #[derive(Encode, Decode)]
    struct Header {
        #[n(0)]
        message: Sym,
        #[cbor(n(1), with = "shared")]
        roles: Arc<[RoleBinding]>,
        #[n(2)]
        is_sent: bool,
        #[n(3)]
        is_received: bool,
    }

    #[derive(Decode)]
    #[cbor(context_bound = "AsMut<Terms>")]
    struct Written {
        #[n(0)]
        rows: Vec<(usize, Vec<Term>)>,
        #[n(1)]
        headers: Vec<Header>,
        #[n(2)]
        times: Option<Vec<i64>>,
    }

    pub fn encode<C: AsMut<Terms>, W: Write>(
        observations: &[Observation],
        encoder: &mut Encoder<W>,
        context: &mut C,
    ) -> Result<(), WriteError<W::Error>> {
        let (mut headers, mut indexes) = (Vec::new(), FxHashMap::default());
        let times: Option<Vec<u64>> = observations.iter().map(|it| it.time).collect();
        encoder.array(3)?.array(observations.len() as u64)?;
        for &Observation {
            ref instance,
            is_sent,
            is_received,
            time: _,
        } in observations
        {
            let Instance {
                message,
                values,
                roles,
            } = instance;
            let index = *indexes
                .entry((message, roles, is_sent, is_received))
                .or_insert_with(|| {
                    let (message, roles) = (message.clone(), roles.clone());
                    headers.push(Header {
                        message,
                        roles,
                        is_sent,
                        is_received,
                    });
                    headers.len() - 1
                });
            (index, values).encode(encoder, context)?;
        }
        headers.encode(encoder, context)?;
        // Each as its difference from the one before, which mostly takes a byte.
        let mut last = 0;
        let step = |time: u64| time.wrapping_sub(std::mem::replace(&mut last, time)) as i64;
        (times.map(|times| Vec::from_iter(times.into_iter().map(step)))).encode(encoder, context)
    }

    pub fn decode<C: AsMut<Terms>>(
        decoder: &mut Decoder,
        context: &mut C,
    ) -> Result<Vec<Observation>, ReadError> {
        let Written {
            rows,
            headers,
            times,
        } = decoder.decode_with(context)?;
        if times
            .as_ref()
            .is_some_and(|times| times.len() != rows.len())
        {
            return Err(ReadError::message(
                "messages and their times differ in number",
            ));
        }
        let mut times = times.into_iter().flatten().scan(0_u64, |time, step| {
            *time = time.wrapping_add(step as u64);
            Some(*time)
        });
        let observation = |(index, values): (usize, Vec<Term>)| {
            let header = headers
                .get(index)
                .ok_or_else(|| ReadError::message("a message has no header"))?;
            let (message, roles) = (header.message.clone(), header.roles.clone());
            Ok(Observation {
                instance: Instance {
                    message,
                    values,
                    roles,
                },
                is_sent: header.is_sent,
                is_received: header.is_received,
                time: times.next(),
            })
        };
        rows.into_iter().map(observation).collect()
    }
}
