//! Sending: defaults, viability and the reasons for a refusal.

use std::sync::Arc;

use smallvec::SmallVec;

use super::facts::{Facts, Known};
use super::message::{Casting, Message, Observation, Values, agent_in};
use super::{Adapter, Change, Draft, LocalState, Players};
use crate::footprint::Use;
use crate::protocol::{ParameterId, RoleId, Schema, SchemaId};
use crate::term::Sym;

/// Where several apply, the first in this list is reported.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Reason {
    NotEnabled,
    UnboundParameter,
    UnknownReceiver,
    Conflict,
}

impl Reason {
    pub fn id(self) -> &'static str {
        match self {
            Reason::NotEnabled => "not_enabled",
            Reason::UnboundParameter => "unbound_parameter",
            Reason::UnknownReceiver => "unknown_receiver",
            Reason::Conflict => "conflict",
        }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Refusal {
    pub reason: Reason,
    pub text: String,
}

impl Refusal {
    pub fn new(reason: Reason, schema: &Schema, why: impl std::fmt::Display) -> Refusal {
        Refusal {
            reason,
            text: format!("cannot send {}: {why}", schema.name.atom),
        }
    }
}

/// A message that may be sent from the state that approved it, along with the rest of its attempt.
pub(crate) struct Approved(Arc<Message>);

impl Approved {
    pub fn message(&self) -> &Arc<Message> {
        &self.0
    }
}

impl LocalState {
    /// `None` while an `in` key is open. Open `out` keys count as fresh.
    #[inline]
    fn facts_for<'a>(&'a self, adapter: &'a Adapter, draft: &Draft) -> Option<Facts<'a>> {
        adapter.note_message(Use::Read, draft.schema, |at| draft.values[at].as_ref());
        let shape = &adapter.layout.shapes[draft.schema];
        Some(match draft.key(&shape.home.positions) {
            Some(key) => self.facts(adapter, shape.view, &key, &[]),
            None => {
                let fresh = &adapter.conditions[draft.schema].fresh;
                self.facts(adapter, shape.in_view, &draft.key(&shape.in_keys)?, fresh)
            }
        })
    }

    /// Gives open `in` slots their known values, and open receivers the agents bound to their roles.
    pub fn fill_known(&self, adapter: &Adapter, draft: &mut Draft) {
        let Some(facts) = self.facts_for(adapter, draft) else {
            return;
        };
        let schema = &adapter.protocol.schemas[draft.schema];
        for (value, slot) in draft.values.iter_mut().zip(&schema.slots) {
            if value.is_none()
                && !slot.out
                && let Known::As(known) = facts.known(slot.parameter)
            {
                *value = Some(known.clone());
            }
        }
        for (receiver, &role) in draft.receivers.iter_mut().zip(&schema.receivers) {
            if receiver.is_none() {
                *receiver = facts.agent(role).cloned();
            }
        }
    }

    /// Why no way of filling the gaps of `draft` gives a message that is enabled; `None` if one may.
    pub fn why_not(&self, adapter: &Adapter, draft: &Draft) -> Option<String> {
        self.obstacle(adapter, draft, self.facts_for(adapter, draft).as_ref())
    }

    fn obstacle(&self, adapter: &Adapter, draft: &Draft, facts: Option<&Facts>) -> Option<String> {
        let schema = &adapter.protocol.schemas[draft.schema];
        let role = || adapter.role_name(schema.sender);
        let is_unbound = |facts: &Facts| facts.agent(schema.sender).is_none();
        if !adapter.plays(schema.sender)
            || !self.plays(schema.sender) && facts.is_some_and(is_unbound)
        {
            return Some(format!(
                "it is sent by the role {}, which {} does not play",
                role(),
                self.owner.name
            ));
        }
        let Some(facts) = facts else {
            return self.obstacle_with_open_key(adapter, draft);
        };
        if self.is_retired(adapter, draft.schema, |at| draft.values[at].clone()) {
            return Some("its enactment has been retired".into());
        }
        if let Some(agent) = facts
            .agent(schema.sender)
            .filter(|agent| **agent != self.owner.name)
        {
            return Some(format!(
                "the role {} is bound to {} in this enactment",
                role(),
                agent.as_str()
            ));
        }
        self.missing_input(adapter, draft, facts)
            .or_else(|| already_bound(adapter, draft, facts))
    }

    fn obstacle_with_open_key(&self, adapter: &Adapter, draft: &Draft) -> Option<String> {
        if self
            .enabled(adapter, draft.schema, &draft.values, None)
            .next()
            .is_some()
        {
            return None;
        }
        let slots = adapter.protocol.schemas[draft.schema]
            .slots
            .iter()
            .zip(&draft.values);
        let (open, _) = slots
            .into_iter()
            .find(|(slot, value)| slot.key && !slot.out && value.is_none())?;
        Some(format!("it is not enabled for any `{}`", open.name.atom))
    }

    fn missing_input(&self, adapter: &Adapter, draft: &Draft, facts: &Facts) -> Option<String> {
        let shape = &adapter.layout.shapes[draft.schema];
        // Under a new sub-key, the parent key may be known from siblings alone.
        let parent = (shape.view != shape.in_view && !shape.in_keys.is_empty())
            .then(|| Some(self.facts(adapter, shape.in_view, &draft.key(&shape.in_keys)?, &[])))
            .flatten();
        let slots = adapter.protocol.schemas[draft.schema]
            .slots
            .iter()
            .zip(&draft.values);
        slots
            .filter(|(slot, _)| !slot.out)
            .find_map(|(slot, given)| {
                let name = &slot.name.atom;
                let known = match &parent {
                    Some(parent) if slot.key => parent.known(slot.parameter),
                    _ => facts.known(slot.parameter),
                };
                match (known, given) {
                    (Known::No, Some(value)) if slot.key => Some(format!(
                        "no message with `{name}` {} is known",
                        value.brief()
                    )),
                    (Known::No, _) => Some(format!(
                        "`{name}` is not known{}",
                        suppliers(adapter, draft.schema, slot.parameter)
                    )),
                    (Known::Severally, _) => {
                        Some(format!("`{name}` has several values under this key"))
                    }
                    (Known::As(known), Some(value)) if known != value => Some(format!(
                        "`{name}` is known to be {}, not {}",
                        known.brief(),
                        value.brief()
                    )),
                    (Known::As(_), _) => None,
                }
            })
    }

    /// Checks an attempt: each message against this state, and all against each other.
    pub fn approve<'a>(
        &self,
        adapter: &Adapter,
        players: &Players,
        drafts: impl IntoIterator<Item = &'a Draft>,
    ) -> Result<Vec<Approved>, Refusal> {
        let drafts: Vec<&Draft> = drafts.into_iter().collect();
        let mut messages = Vec::new();
        let mut refusal: Option<Refusal> = None;
        for draft in &drafts {
            match self.approve_one(adapter, players, draft) {
                Ok(message) => messages.push(message),
                Err(new) if refusal.as_ref().is_none_or(|old| new.reason < old.reason) => {
                    refusal = Some(new)
                }
                Err(_) => {}
            }
        }
        if refusal.is_none() && drafts.len() > 1 {
            // In both orders, since a `nil` parameter conflicts only with the messages before it.
            let pairs = || drafts.iter().copied().zip(&messages);
            refusal = self
                .conflict(adapter, pairs())
                .or_else(|| self.conflict(adapter, pairs().rev()));
        }
        refusal.map_or(Ok(messages), Err)
    }

    /// Checks an attempt of one message.
    pub fn approve_one(
        &self,
        adapter: &Adapter,
        players: &Players,
        draft: &Draft,
    ) -> Result<Approved, Refusal> {
        let schema = &adapter.protocol.schemas[draft.schema];
        let facts = self.facts_for(adapter, draft);
        if let Some(why) = self.obstacle(adapter, draft, facts.as_ref()) {
            return Err(Refusal::new(Reason::NotEnabled, schema, why));
        }
        let Some(facts) = facts.filter(|_| draft.values.iter().all(Option::is_some)) else {
            let open = schema
                .slots
                .iter()
                .zip(&draft.values)
                .filter(|(_, value)| value.is_none());
            let open = open
                .min_by_key(|(slot, _)| !slot.key)
                .map_or("", |(slot, _)| &slot.name.atom);
            return Err(Refusal::new(
                Reason::UnboundParameter,
                schema,
                format_args!("`{open}` has no value"),
            ));
        };
        let cast = self
            .cast(adapter, players, draft, &facts)
            .map_err(|why| Refusal::new(Reason::UnknownReceiver, schema, why))?;
        let values = draft.values.iter().map(|it| it.clone().unwrap_or_default());
        let values = Values::new(&adapter.names[draft.schema], values);
        Ok(Approved(Arc::new(Message {
            schema: draft.schema,
            values,
            cast,
        })))
    }

    fn cast(
        &self,
        adapter: &Adapter,
        players: &Players,
        draft: &Draft,
        facts: &Facts,
    ) -> Result<Arc<[Casting]>, String> {
        let schema = &adapter.protocol.schemas[draft.schema];
        let table = adapter.layout.shapes[draft.schema].home.table;
        let is_bound = |(&role, receiver): (&RoleId, &Option<Sym>)| {
            receiver.is_some() && facts.agent(role) == receiver.as_ref()
        };
        if let Some(cast) = facts.whole_cast()
            && facts.agent(schema.sender).is_some()
            && schema.receivers.iter().zip(&draft.receivers).all(is_bound)
        {
            return Ok(cast.clone());
        }
        let mut cast: SmallVec<[Casting; 4]> = facts.castings().cloned().collect();
        if facts.agent(schema.sender).is_none() {
            cast.push(Casting {
                role: schema.sender,
                table,
                agent: self.owner.name.clone(),
            });
        }
        for (&role, receiver) in schema.receivers.iter().zip(&draft.receivers) {
            let name = adapter.role_name(role);
            match (receiver, agent_in(&cast, role)) {
                (Some(agent), Some(bound)) if agent != bound => {
                    return Err(format!(
                        "the role {name} is bound to {}, not {}",
                        bound.as_str(),
                        agent.as_str()
                    ));
                }
                (_, Some(_)) => {}
                (Some(agent), None) if players.may_receive(role, agent) => {
                    cast.push(Casting {
                        role,
                        table,
                        agent: agent.clone(),
                    });
                }
                (Some(agent), None) => {
                    return Err(format!("{} does not play the role {name}", agent.as_str()));
                }
                (None, None) if players.count(role) == 0 => {
                    return Err(format!("nobody plays the role {name}"));
                }
                (None, None) => {
                    return Err(format!(
                        "several agents play the role {name}; name one with [receiver(A)]"
                    ));
                }
            }
        }
        cast.sort_by_key(|casting| casting.role);
        cast.dedup_by_key(|casting| casting.role);
        Ok(cast[..].into())
    }

    /// Sends the messages in an empty state, so that any refusal comes from a conflict among them.
    fn conflict<'a>(
        &self,
        adapter: &Adapter,
        batch: impl Iterator<Item = (&'a Draft, &'a Approved)>,
    ) -> Option<Refusal> {
        let mut changes = Vec::new();
        let owner = self.owner.name.clone();
        let mut alone = LocalState::new(adapter, owner, &adapter.players, &mut changes);
        for (draft, approved) in batch {
            let facts = alone.facts_for(adapter, draft)?;
            let why = already_bound(adapter, draft, &facts).or_else(|| {
                let role = adapter.role_name(facts.miscast(adapter, &approved.0)?);
                Some(format!("the role {role} is bound to another agent"))
            });
            if let Some(why) = why {
                let schema = &adapter.protocol.schemas[draft.schema];
                return Some(Refusal::new(
                    Reason::Conflict,
                    schema,
                    format_args!("{why} in the same attempt"),
                ));
            }
            drop(facts);
            alone.send(adapter, approved, &mut changes);
        }
        None
    }

    /// Records a message as sent; the caller transmits it. False if it had been sent before,
    /// which can happen to a message with no `out` parameter.
    pub fn send(
        &mut self,
        adapter: &Adapter,
        approved: &Approved,
        changes: &mut Vec<Change>,
    ) -> bool {
        adapter.note_new(approved.0.schema, |at| approved.0.values.get(at));
        self.record(
            adapter,
            Observation {
                message: approved.0.clone(),
                sent: true,
                received: false,
                time: self.now,
            },
            changes,
        )
    }
}

/// The first `out` or `nil` parameter that is known, or a binding of the `out` keys that is in use.
fn already_bound(adapter: &Adapter, draft: &Draft, facts: &Facts) -> Option<String> {
    let condition = &adapter.conditions[draft.schema];
    let carrier = |parameters: &[ParameterId]| {
        let mut schemas = facts
            .related()
            .map(|message| &adapter.protocol.schemas[message.schema]);
        schemas
            .find(|schema| {
                parameters
                    .iter()
                    .all(|&parameter| schema.carries(parameter))
            })
            .map(|schema| &schema.name.atom)
    };
    if !condition.fresh.is_empty()
        && let Some(by) = carrier(&condition.fresh)
    {
        let slots = adapter.protocol.schemas[draft.schema]
            .slots
            .iter()
            .zip(&draft.values);
        let keys = slots.filter(|(slot, _)| slot.key && slot.out);
        let keys = keys.filter_map(|(slot, value)| {
            Some(format!("`{}` {}", slot.name.atom, value.as_ref()?.brief()))
        });
        return Some(format!(
            "{} is already used by {by}",
            keys.collect::<Vec<_>>().join(" with ")
        ));
    }
    let &parameter = condition
        .unknown
        .iter()
        .find(|&&parameter| !matches!(facts.known(parameter), Known::No))?;
    Some(format!(
        "`{}` is already bound by {}",
        adapter.parameter_name(parameter),
        carrier(&[parameter])?
    ))
}

/// Names the messages from which this agent could learn a parameter.
fn suppliers(adapter: &Adapter, wanting: SchemaId, parameter: ParameterId) -> String {
    let supplies = |(id, schema): &(SchemaId, &Schema)| {
        let hears = schema.receivers.iter().any(|&role| adapter.plays(role));
        *id != wanting
            && ((adapter.sends(*id) && schema.binds(parameter))
                || (hears && schema.carries(parameter)))
    };
    let schemas = adapter.protocol.schemas.iter().enumerate().filter(supplies);
    let names: Vec<_> = schemas
        .map(|(_, schema)| schema.name.atom.as_str())
        .collect();
    if names.is_empty() {
        ", and no message brings it to this agent".into()
    } else {
        format!(" yet; it comes with {}", names.join(" or "))
    }
}
