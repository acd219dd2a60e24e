//! Protocol messages as clients see and write them.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;
use serde_json::{Value, json};

use super::reply::{Reply, Served};
use super::values::{Object, comes_back_as};
use crate::agent::Agent;
use crate::agent::enactment::{Roles, SchemaRef, annotation, wrap};
use crate::json;
use crate::protocol::Slot;
use crate::protocol::adapter::{Draft, Membership};
use crate::syntax::Diagnostic;
use crate::term::{Sym, Term, names};

const CANDIDATES_SHOWN: usize = 100;
/// Each doubles the number of readings that are tried.
const MOST_AMBIGUOUS_KEYS: usize = 6;

/// One value for a message with one receiving role, and else an array.
fn per_role(mut values: Vec<Value>) -> Value {
    match values.len() {
        1 => values.remove(0),
        _ => values.into(),
    }
}

/// A message that may be sent.
#[derive(Serialize)]
pub(super) struct Form<'r> {
    message: &'r str,
    #[serde(skip_serializing_if = "Option::is_none")]
    protocol: Option<&'r str>,
    r#in: Object,
    out: Vec<&'r str>,
    receiver: Value,
    /// Who may be named, while a receiver is open.
    #[serde(skip_serializing_if = "Option::is_none")]
    candidates: Option<Value>,
    #[serde(skip_serializing_if = "Option::is_none")]
    keys: Option<Vec<&'r str>>,
}

impl<'r> Form<'r> {
    pub fn of(
        roles: &'r Roles,
        membership: &'r Membership,
        target: SchemaRef,
        mut draft: Draft,
    ) -> Form<'r> {
        let (adapter, schema) = (&roles.adapters[target.protocol], roles.schema(target));
        let current = membership.now(&adapter.players);
        adapter.fill_sole_players(current, &mut draft);
        let name = |slot: &'r Slot| slot.name.atom.as_str();
        let known = schema
            .slots
            .iter()
            .zip(&draft.values)
            .filter(|(slot, _)| !slot.out);
        let receivers = draft
            .receivers
            .iter()
            .map(|it| json!(it.as_ref().map(Sym::as_str)));
        let players = |&role: &usize| {
            let some = current.current(role).take(CANDIDATES_SHOWN);
            some.map(Sym::as_str).collect()
        };
        Form {
            message: &schema.name.atom,
            protocol: roles.qualifier(target).map(Sym::as_str),
            r#in: Object::new(known.map(|(slot, value)| (name(slot), value.as_ref()))),
            out: schema
                .slots
                .iter()
                .filter(|slot| slot.out)
                .map(name)
                .collect(),
            receiver: per_role(receivers.collect()),
            candidates: (draft.receivers.contains(&None))
                .then(|| per_role(schema.receivers.iter().map(players).collect())),
            keys: None,
        }
    }

    /// Each kind of message that these roles send, with no values.
    pub fn kinds(roles: &'r Roles, membership: &'r Membership) -> Vec<Form<'r>> {
        let own = roles
            .all()
            .filter(|it| roles.adapters[it.protocol].sends(it.schema));
        let kind = |target| {
            let blank = roles.draft(target, &roles.terms(target).sample, &names::SELF);
            let keys = roles
                .schema(target)
                .keys()
                .map(|slot| slot.name.atom.as_str());
            Form {
                keys: Some(keys.collect()),
                ..Form::of(roles, membership, target, blank)
            }
        };
        own.map(kind).collect()
    }
}

/// A kind of message, as [`Form::kinds`] writes it.
#[derive(Deserialize)]
pub(super) struct Kind {
    pub message: String,
    pub protocol: Option<String>,
    r#in: BTreeMap<String, Value>,
    out: Vec<String>,
    keys: Vec<String>,
    pub candidates: Option<Value>,
}

impl Kind {
    /// The JSON Schema of its parameters.
    pub fn schema(&self) -> Value {
        let (mut properties, mut required) = (serde_json::Map::new(), Vec::new());
        let ins = self.r#in.keys().map(|name| (name, false));
        for (name, is_out) in ins.chain(self.out.iter().map(|name| (name, true))) {
            let is_key = self.keys.contains(name);
            let description = match (is_out, is_key) {
                (false, true) => "Says which enactment this is part of: repeat the known value.",
                (false, false) => "Known already, so it may be left out.",
                (true, true) => "A new key. Leave it out to get a fresh one.",
                (true, false) => "Yours to choose.",
            };
            let types = ["string", "number", "boolean", "array", "object", "null"];
            properties.insert(
                name.clone(),
                json!({ "type": types, "description": description }),
            );
            required.extend((is_out != is_key).then_some(name));
        }
        json!({ "type": "object", "properties": properties, "required": required, "additionalProperties": false })
    }
}

/// The JSON Schema of `receiver`.
pub(super) fn receiver_schema() -> Value {
    json!({
        "type": ["string", "array", "null"],
        "items": { "type": ["string", "null"] },
        "description": "The agent to send it to, or one for each receiving role. Needed only where several could be meant.",
    })
}

#[derive(Deserialize)]
#[serde(
    untagged,
    expecting = "`receiver` must be the name of an agent, or an array of names"
)]
enum Receivers {
    One(String),
    Each(Vec<Option<String>>),
}

/// A message that a client wants sent.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Attempt {
    message: String,
    protocol: Option<String>,
    #[serde(default)]
    parameters: BTreeMap<String, Box<RawValue>>,
    receiver: Option<Receivers>,
}

impl Attempt {
    fn target(&self, roles: &Roles) -> Served<SchemaRef> {
        let name = &self.message;
        let is_meant = |target: &SchemaRef| {
            let protocol = roles.protocol_name(target.protocol).as_str();
            roles.terms(*target).name.as_str() == name
                && self.protocol.as_ref().is_none_or(|named| named == protocol)
        };
        let (own, others): (Vec<_>, Vec<_>) = (roles.all().filter(is_meant))
            .partition(|it| roles.adapters[it.protocol].sends(it.schema));
        match (&own[..], &others[..]) {
            // The adapter says best why this agent cannot send it.
            ([only], _) | ([], [only, ..]) => Ok(*only),
            ([], []) => {
                let error = Diagnostic::error(format!(
                    "this agent's protocols have no message `{name:.80}`"
                ));
                let known = roles.all().map(|target| roles.terms(target).name.as_str());
                Err(Reply::mistake(error.suggest(name, known)))
            }
            _ => Err(Reply::bad_request(format!(
                "several protocols have a message `{name}`; name one in `protocol`"
            ))),
        }
    }

    /// One for each slot.
    fn values(&self, roles: &Roles, target: SchemaRef) -> Served<Vec<Option<Term>>> {
        let names = || {
            roles
                .schema(target)
                .slots
                .iter()
                .map(|slot| slot.name.atom.as_str())
        };
        if let Some(wrong) = self
            .parameters
            .keys()
            .find(|given| names().all(|it| it != *given))
        {
            let error =
                Diagnostic::error(format!("`{}` has no parameter `{wrong:.80}`", self.message));
            let known = format!("its parameters are {}", Vec::from_iter(names()).join(", "));
            return Err(Reply::mistake(error.hint(known)));
        }
        let value = |slot: &Slot| {
            let name = &slot.name.atom;
            let read = |json: &RawValue| json::read(json.get(), slot.key && slot.out, false);
            let value = self.parameters.get(name).map(|json| read(json)).transpose();
            value.map_err(|why| Reply::bad_request(format!("`{name}`: {why}")))
        };
        roles.schema(target).slots.iter().map(value).collect()
    }

    /// Atoms and structures go out as text. Text that repeats a known value of an `in` parameter stands for that value.
    fn recognise(
        &self,
        agent: &Agent,
        roles: &Roles,
        target: SchemaRef,
        values: &mut [Option<Term>],
    ) {
        let (adapter, local) = (
            &roles.adapters[target.protocol],
            &agent.local_states()[target.protocol],
        );
        let slots = &roles.schema(target).slots;
        let other_reading = |(at, slot): (usize, &Slot)| {
            let json = self
                .parameters
                .get(&slot.name.atom)
                .filter(|_| slot.key && !slot.out)?;
            let term = json::read(json.get(), false, true).ok()?;
            (values[at].as_ref() != Some(&term)).then_some((at, term))
        };
        let others = slots.iter().enumerate().filter_map(other_reading);
        let others: Vec<_> = others.take(MOST_AMBIGUOUS_KEYS).collect();
        let reading = |choice: u32| {
            let mut draft = roles.draft(target, &roles.terms(target).sample, agent.name());
            for (at, _) in slots
                .iter()
                .enumerate()
                .filter(|(_, slot)| slot.key && !slot.out)
            {
                draft.values[at].clone_from(&values[at]);
            }
            for (_, (at, term)) in others
                .iter()
                .enumerate()
                .filter(|(bit, _)| choice >> bit & 1 == 1)
            {
                draft.values[*at] = Some(term.clone());
            }
            draft
        };
        let mut readings = (0..1 << others.len()).map(reading);
        let Some(mut known) = readings.find(|draft| local.why_not(adapter, draft).is_none()) else {
            return;
        };
        local.fill_known(adapter, &mut known);
        for (value, known) in values.iter_mut().zip(known.values) {
            if let (Some(given), Some(known)) = (value, known)
                && comes_back_as(&known, given)
            {
                *given = known;
            }
        }
    }

    /// The message as a plan would write it. Its gaps are variables, numbered on from `vars`.
    pub fn to_term(
        &self,
        agent: &Agent,
        roles: &Roles,
        vars: &mut u32,
    ) -> Served<(SchemaRef, Term)> {
        let target = self.target(roles)?;
        let mut values = self.values(roles, target)?;
        self.recognise(agent, roles, target, &mut values);
        let mut or_gap = |value: Option<Term>| {
            value.unwrap_or_else(|| {
                *vars += 1;
                Term::var(*vars - 1)
            })
        };
        let count = roles.schema(target).receivers.len();
        let mut receivers: Vec<Term> = match &self.receiver {
            None => (0..count).map(|_| or_gap(None)).collect(),
            Some(Receivers::One(name)) => vec![Term::string(name)],
            Some(Receivers::Each(names)) => {
                Vec::from_iter(names.iter().map(|it| or_gap(it.as_ref().map(Term::string))))
            }
        };
        let receiver = match receivers.len() {
            given if given != count => {
                let why = format!(
                    "`{}` takes {count} in `receiver`, not {given}",
                    self.message
                );
                return Err(Reply::bad_request(why));
            }
            1 => receivers.remove(0),
            _ => Term::list(receivers),
        };
        let terms = roles.terms(target);
        let annots = terms
            .tag
            .iter()
            .cloned()
            .chain([wrap(&names::RECEIVER, receiver)]);
        let message = Term::structure(&terms.name, values.into_iter().map(or_gap));
        Ok((target, message.with_annots(Term::list(annots))))
    }
}

/// A message that has been sent.
#[derive(Serialize)]
pub(super) struct Sent<'r> {
    message: &'r str,
    #[serde(skip_serializing_if = "Option::is_none")]
    protocol: Option<&'r str>,
    parameters: Object,
    receiver: Value,
}

impl<'r> Sent<'r> {
    pub fn of(roles: &'r Roles, target: SchemaRef, message: &Term) -> Sent<'r> {
        let schema = roles.schema(target);
        let names = schema.slots.iter().map(|slot| slot.name.atom.as_str());
        let receivers = annotation(message, &names::RECEIVER)
            .into_iter()
            .flat_map(Term::one_or_many);
        let name = |agent: &Term| json!(agent.to_name().as_ref().map(Sym::as_str));
        Sent {
            message: &schema.name.atom,
            protocol: roles.qualifier(target).map(Sym::as_str),
            parameters: Object::new(names.zip(message.args().iter().map(Some))),
            receiver: per_role(receivers.map(name).collect()),
        }
    }
}
