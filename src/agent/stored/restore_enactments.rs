//! Rebuilds an agent's local states and `+enabled` events, under protocols that may have been edited.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use crate::agent::code::Program;
use crate::agent::intention::Id;
use crate::agent::native::{Announcement, Target};
use crate::agent::{Host, Message, State};
use crate::protocol::adapter::{LocalState, Observation, Record, Vocabulary};
use crate::snapshot as stored;
use crate::term::Sym;

/// An agent's protocols as they were stored, and as they are.
pub(super) struct Protocols<'s> {
    old: &'s [stored::Protocol],
    program: Arc<Program>,
    vocabularies: Vec<Vocabulary>,
}

impl<'s> Protocols<'s> {
    pub fn new(old: &'s [stored::Protocol], program: Arc<Program>) -> Protocols<'s> {
        Protocols {
            old,
            vocabularies: program.vocabularies(),
            program,
        }
    }

    fn old(&self, name: &Sym) -> Option<&stored::Protocol> {
        self.old.iter().find(|protocol| protocol.name == *name)
    }

    fn current(&self, name: &Sym) -> Option<(usize, &Vocabulary)> {
        self.vocabularies
            .iter()
            .enumerate()
            .find(|(_, it)| it.name() == name)
    }

    /// Fills the local states and the mailbox. Nothing of a retired enactment has to fit the protocol any more.
    pub fn restore_messages(
        &self,
        state: &mut State,
        local_states: &[stored::LocalState],
        mailbox: Vec<stored::Message>,
        host: &dyn Host,
    ) -> Result<(), String> {
        let retired: BTreeMap<&Sym, BTreeSet<stored::Key>> = local_states
            .iter()
            .map(|local| (&local.protocol, local.retired.iter().cloned().collect()))
            .collect();
        let is_retired = |protocol: &Sym, instance: &stored::Instance| {
            self.old(protocol)
                .zip(retired.get(protocol))
                .is_some_and(|(old, retired)| old.is_among(instance, retired))
        };
        let adapters = self.program.adapters();
        let empty = |adapter| LocalState::new(adapter, state.name.clone(), &mut Vec::new());
        let mut locals: Vec<LocalState> = adapters.iter().map(empty).collect();
        for local in local_states {
            let open = local
                .observations
                .iter()
                .filter(|it| !is_retired(&local.protocol, &it.instance));
            self.replay(local, open.collect(), &mut locals)?;
        }
        if host.retire_after().is_some() {
            locals
                .iter_mut()
                .zip(adapters)
                .for_each(|(local, adapter)| local.start_ages(adapter, host.now()));
        }
        if !locals.is_empty() {
            state.rare().enacting.states = locals;
        }
        for message in mailbox {
            let is_late = message
                .instance
                .as_ref()
                .is_some_and(|it| is_retired(&message.performative, it));
            match Message::from_stored(message, self.old, &self.vocabularies) {
                Ok(message) => state.mailbox.push_back(message),
                Err(_) if is_late => {}
                Err(why) => return Err(why),
            }
        }
        Ok(())
    }

    fn replay(
        &self,
        local: &stored::LocalState,
        open: Vec<&stored::Observation>,
        locals: &mut [LocalState],
    ) -> Result<(), String> {
        let name = &local.protocol;
        let (Some((part, vocabulary)), Some(old)) = (self.current(name), self.old(name)) else {
            return match open[..] {
                [] => Ok(()),
                _ => Err(format!(
                    "it has enactments of `{name}`, and no longer plays a role in it"
                )),
            };
        };
        let mut replay =
            |record| locals[part].replay(&self.program.adapters()[part], record, &mut Vec::new());
        let mut keys_fit = true;
        for key in &local.retired {
            keys_fit &= vocabulary
                .read_enactment(key)
                .is_some_and(|key| replay(Record::Retired(key)));
        }
        for seen in &open {
            let message = Arc::new(vocabulary.read_message(&seen.instance, old)?);
            if !replay(Record::Observed(Observation {
                message,
                sent: seen.is_sent,
                received: seen.is_received,
            })) {
                return Err(format!(
                    "a stored `{}` lacks a value or a role of `{name}`",
                    seen.instance.message
                ));
            }
        }
        for (key, time) in &local.last_active {
            keys_fit &= vocabulary
                .read_enactment(key)
                .is_some_and(|key| replay(Record::Active(key, *time)));
        }
        if keys_fit || open.is_empty() {
            return Ok(());
        }
        Err(format!("the keys of the protocol `{name}` have changed"))
    }

    /// Gives an enactment's turn to the intention that held it, or else queues it.
    pub fn restore_turn(&self, state: &mut State, stored: &stored::Enactment, holder: Option<Id>) {
        let current = self.current(&stored.protocol);
        let Some(enactment) =
            current.and_then(|(part, it)| Some((part, it.read_enactment(&stored.key)?)))
        else {
            return;
        };
        state
            .rare()
            .enacting
            .due
            .entry(enactment.clone())
            .or_default();
        match holder {
            Some(id) => drop(state.rare().enacting.turns.insert(id, enactment)),
            None => state.queue_turn(enactment),
        }
    }

    /// Makes these `+enabled` events due, the pending ones too, as the plans may be new. So are those of new messages.
    pub fn announce_again(&self, state: &mut State, lists: [&[stored::Enabled]; 2]) {
        let Some(roles) = &self.program.roles else {
            return;
        };
        let read = |enabled: &stored::Enabled| {
            let (part, vocabulary) = self.current(&enabled.protocol)?;
            let (schema, key) = vocabulary.read_enabled(enabled)?;
            roles.adapters[part]
                .sends(schema)
                .then_some((Target { part, schema }, key))
        };
        let mut again: Vec<Announcement> = lists.into_iter().flatten().filter_map(read).collect();
        again.sort();
        for target in roles.all().filter(|&target| self.is_new(target)) {
            let given = vec![None; roles.schema(target).slots.len()];
            let keys = state.local_states()[target.part].enabled(
                &roles.adapters[target.part],
                target.schema,
                &given,
                None,
            );
            again.extend(keys.map(|key| (target, key.clone())));
        }
        again
            .into_iter()
            .for_each(|announcement| state.make_due(roles, announcement));
    }

    fn is_new(&self, target: Target) -> bool {
        let protocol = self.vocabularies[target.part].declaration();
        self.old(&protocol.name)
            .is_none_or(|old| !old.messages.contains(&protocol.messages[target.schema]))
    }
}
