//! Protocols, their messages, and what an agent has observed of them. Names are as AgentSpeak writes them.

use std::collections::BTreeSet;
use std::fmt;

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
    #[n(2)]
    pub roles: Vec<RoleBinding>,
}

/// An agent plays a role, for the values that a message gives to some keys.
#[derive(Clone, Debug, PartialEq, Encode, Decode)]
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
#[derive(Clone, Debug, PartialEq, Encode, Decode)]
#[cbor(context_bound = "AsMut<Terms>")]
pub(crate) struct Observation {
    #[n(0)]
    pub instance: Instance,
    #[n(1)]
    pub is_sent: bool,
    #[n(2)]
    pub is_received: bool,
}

/// What an agent knows of one protocol, or what a commit adds to that.
#[derive(Clone, Debug, PartialEq, Encode, Decode)]
#[cbor(context_bound = "AsMut<Terms>")]
pub(crate) struct LocalState {
    #[n(0)]
    pub protocol: Sym,
    /// Those of retired enactments no longer count.
    #[n(1)]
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
