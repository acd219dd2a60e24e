//! Receiving: it waits for nothing, and refuses only what contradicts the local state.

use std::sync::Arc;

use super::facts::Known;
use super::message::{Message, Observation};
use super::{Adapter, Change, Key, LocalState};
use crate::protocol::RoleId;
use crate::short_cuts::{ShortCut, ShortCuts};
use crate::term::Sym;

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Reception {
    Accepted,
    /// Seen before, or part of a retired enactment.
    Duplicate,
    Refused(Violation, String),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Violation {
    Integrity,
    WrongSender,
    Malformed,
}

impl Violation {
    pub fn id(self) -> &'static str {
        match self {
            Violation::Integrity => "integrity",
            Violation::WrongSender => "wrong_sender",
            Violation::Malformed => "malformed",
        }
    }
}

impl Adapter {
    fn wrong_sender(&self, from: &Sym, role: RoleId) -> Reception {
        let why = format!(
            "{} is not the {} of this enactment",
            from.as_str(),
            self.role_name(role)
        );
        Reception::Refused(Violation::WrongSender, why)
    }
}

impl LocalState {
    /// Only an accepted message changes the state.
    pub fn receive(
        &mut self,
        adapter: &Adapter,
        from: &Sym,
        message: &Arc<Message>,
        changes: &mut Vec<Change>,
        short_cuts: ShortCuts,
    ) -> Reception {
        if let Some(refusal) = self.misaddressed(adapter, from, message) {
            return refusal;
        }
        adapter.note_new(message.schema, |at| message.values.get(at));
        if short_cuts.allow(ShortCut::FlatReceive)
            && self.receive_at_once(adapter, message, changes)
        {
            return Reception::Accepted;
        }
        let reception = self.check_integrity(adapter, from, message);
        if matches!(reception, Reception::Accepted) {
            self.record(
                adapter,
                Observation {
                    message: message.clone(),
                    sent: false,
                    received: true,
                    time: self.now,
                },
                changes,
            );
        }
        reception
    }

    /// What is wrong with a message whatever the state.
    fn misaddressed(&self, adapter: &Adapter, from: &Sym, message: &Message) -> Option<Reception> {
        let malformed = |why| Some(Reception::Refused(Violation::Malformed, why));
        if !adapter.is_well_formed(message) {
            return malformed(format!("it is no message of {}", adapter.protocol.name));
        }
        let schema = &adapter.protocol.schemas[message.schema];
        if !schema
            .receivers
            .iter()
            .any(|&role| adapter.plays(role) && message.agent(role) == Some(&self.owner.name))
        {
            return malformed(format!("it is not meant for {}", self.owner.name));
        }
        // Whether it plays the role was checked as it sent this, or as this came from its node. It may have left since.
        (message.agent(schema.sender) != Some(from))
            .then(|| adapter.wrong_sender(from, schema.sender))
    }

    fn check_integrity(&self, adapter: &Adapter, from: &Sym, message: &Message) -> Reception {
        use {Reception::Refused, Violation::Integrity};
        let schema = &adapter.protocol.schemas[message.schema];
        let shape = &adapter.layout.shapes[message.schema];
        let key = Key::project(&message.values, &shape.home.positions);
        let facts = self.facts(adapter, shape.view, &key, &[]);
        if facts
            .agent(schema.sender)
            .is_some_and(|bound| bound != from)
        {
            return adapter.wrong_sender(from, schema.sender);
        }
        if self.is_retired(adapter, message.schema, |at| {
            Some(message.values[at].clone())
        }) {
            return Reception::Duplicate;
        }
        if facts
            .related()
            .any(|old| old.schema == message.schema && old.values == message.values)
        {
            let row = self.tables[shape.home.table].rows.get(&key);
            let mut same = row
                .into_iter()
                .flat_map(|row| row.at_home())
                .filter(|old| old.message.schema == message.schema);
            return if same.any(|old| old.received) {
                Reception::Duplicate
            } else {
                Reception::Accepted
            };
        }
        for (slot, value) in schema.slots.iter().zip(&message.values) {
            let known = match facts.known(slot.parameter) {
                Known::As(known) if known != value => known.brief(),
                Known::Severally => "several values".into(),
                _ => continue,
            };
            return Refused(
                Integrity,
                format!(
                    "`{}` is {}, but is known as {known}",
                    slot.name.atom,
                    value.brief()
                ),
            );
        }
        match facts.miscast(adapter, message) {
            Some(role) => Refused(
                Integrity,
                format!(
                    "the role {} is bound to another agent",
                    adapter.role_name(role)
                ),
            ),
            None => Reception::Accepted,
        }
    }
}
