//! A checked protocol, with its references flattened to one list of messages.

use crate::syntax::bspl::Adornment;
use crate::term::Span;

/// Positions in the lists of a [`Protocol`].
pub(crate) type RoleId = usize;
pub(crate) type ParameterId = usize;
pub(crate) type SchemaId = usize;

#[derive(Clone, Debug)]
pub(crate) struct Protocol {
    pub name: Name,
    pub roles: Vec<Role>,
    /// The public ones come first, in their declared order.
    pub parameters: Vec<Parameter>,
    pub schemas: Vec<Schema>,
    /// The protocol itself, and then each that it refers to, at any depth.
    pub uses: Vec<Use>,
    /// Another protocol of the same set refers to this one.
    pub is_part: bool,
    pub span: Span,
}

/// Where the roles and messages of a template are in a protocol that uses it.
#[derive(Clone, Debug)]
pub(crate) struct Use {
    pub template: String,
    /// The atom after `as`, in this reference or the nearest around it.
    pub alias: Option<String>,
    /// In the template's order.
    pub roles: Vec<RoleId>,
    /// Each with the atom that the template has for it.
    pub messages: Vec<(String, SchemaId)>,
}

#[derive(Clone, Debug)]
pub(crate) struct Role {
    pub name: Name,
    pub span: Span,
}

#[derive(Clone, Debug)]
pub(crate) struct Parameter {
    /// Private parameters of different references may share a name.
    pub name: Name,
    /// `None` for a private parameter.
    pub public: Option<Adornment>,
    /// Declared a key for the whole protocol. A single message may have further keys.
    pub key: bool,
    pub span: Span,
}

/// A kind of message.
#[derive(Clone, Debug)]
pub(crate) struct Schema {
    /// Distinct within the protocol: the second `Pay` is `Pay2`.
    pub name: Name,
    /// The innermost protocol and the message, as the Python toolkit names it: `Shop/Offer`.
    /// The second use of `Pay` is `Pay2`.
    pub wire_name: String,
    /// As ragent 0.1 named it, which numbered the message instead.
    pub former_wire_name: String,
    pub sender: RoleId,
    pub receivers: Vec<RoleId>,
    /// The `in` and `out` parameters, in order.
    pub slots: Vec<Slot>,
    pub nils: Vec<ParameterId>,
    pub span: Span,
}

#[derive(Clone, Debug)]
pub(crate) struct Slot {
    pub parameter: ParameterId,
    /// Distinct within the message.
    pub name: Name,
    /// As the innermost protocol writes it.
    pub wire_name: String,
    /// Adorned `out` rather than `in`.
    pub out: bool,
    pub key: bool,
    pub span: Span,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Name {
    /// As in the `.bspl` file and on the wire: `orderID`.
    pub written: String,
    /// As in AgentSpeak: `order_id`.
    pub atom: String,
}

impl Name {
    pub fn new(written: &str) -> Name {
        let mut atom = String::new();
        let mut after_small = false;
        for letter in written.chars() {
            if after_small && letter.is_uppercase() {
                atom.push('_');
            }
            match letter {
                '-' | ' ' => atom.push('_'),
                _ => atom.extend(letter.to_lowercase()),
            }
            after_small = letter.is_lowercase() || letter.is_ascii_digit();
        }
        Name {
            written: written.into(),
            atom,
        }
    }

    /// As an AgentSpeak variable: `OrderId`.
    pub fn variable(&self) -> String {
        let words = self
            .atom
            .split(|c: char| !c.is_ascii_alphanumeric())
            .filter(|word| !word.is_empty());
        let name: String = words
            .map(|word| word[..1].to_ascii_uppercase() + &word[1..])
            .collect();
        if name.starts_with(|c: char| c.is_ascii_uppercase()) {
            name
        } else {
            format!("P{name}")
        }
    }
}

impl std::fmt::Display for Name {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        f.write_str(&self.written)
    }
}

impl Protocol {
    pub fn public(&self) -> impl Iterator<Item = (ParameterId, &Parameter)> {
        self.parameters
            .iter()
            .enumerate()
            .take_while(|(_, parameter)| parameter.public.is_some())
    }

    pub fn adorned(&self, adornment: Adornment) -> impl Iterator<Item = ParameterId> {
        self.public()
            .filter(move |(_, parameter)| parameter.public == Some(adornment))
            .map(|(id, _)| id)
    }

    /// The public keys that identify an enactment; an optional key does not.
    pub fn keys(&self) -> impl Iterator<Item = ParameterId> {
        let optional = |adornment| matches!(adornment, Some(Adornment::Opt | Adornment::Nil));
        self.public()
            .filter(move |(_, parameter)| parameter.key && !optional(parameter.public))
            .map(|(id, _)| id)
    }
}

impl Schema {
    pub fn keys(&self) -> impl Iterator<Item = &Slot> {
        self.slots.iter().filter(|slot| slot.key)
    }

    /// As a term with a variable in each place: `offer(Id, Item)`.
    pub fn positional(&self) -> String {
        let slots = Vec::from_iter(self.slots.iter().map(|slot| slot.name.variable()));
        format!("{}({})", self.name.atom, slots.join(", "))
    }

    pub fn position(&self, parameter: ParameterId) -> Option<usize> {
        self.slots
            .iter()
            .position(|slot| slot.parameter == parameter)
    }

    pub fn carries(&self, parameter: ParameterId) -> bool {
        self.position(parameter).is_some()
    }

    pub fn binds(&self, parameter: ParameterId) -> bool {
        self.slots
            .iter()
            .any(|slot| slot.out && slot.parameter == parameter)
    }
}
