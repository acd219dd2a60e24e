//! Rebuilds an agent's local states and `+enabled` events, under protocols that may have been edited.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use crate::agent::enactment::{Attendance, EnactmentId, Enactments, FormId, SchemaRef};
use crate::agent::events;
use crate::agent::host::Host;
use crate::agent::intention::Id;
use crate::agent::mailbox::Message;
use crate::agent::program::Program;
use crate::agent::state::State;
use crate::protocol::adapter::{Adapter, LocalState, Observation, Record, Stamp, Vocabulary};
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

    /// Says whether a stored message of a protocol is part of a retired enactment.
    fn retired(
        &self,
        local_states: &[stored::LocalState],
    ) -> impl Fn(&Sym, &stored::Instance) -> bool {
        let retired: BTreeMap<Sym, BTreeSet<stored::Key>> = local_states
            .iter()
            .map(|local| {
                (
                    local.protocol.clone(),
                    local.retired.iter().cloned().collect(),
                )
            })
            .collect();
        move |protocol, instance| {
            self.old(protocol)
                .zip(retired.get(protocol))
                .is_some_and(|(old, retired)| old.is_among(instance, retired))
        }
    }

    /// `None` if the agent plays no role. Nothing of a retired enactment has to fit the protocol any more.
    pub fn enactments(
        &self,
        agent: &Sym,
        local_states: &[stored::LocalState],
        counters: stored::Counters,
        host: &dyn Host,
    ) -> Result<Option<Box<Enactments>>, String> {
        let (adapters, is_retired) = (self.program.adapters(), self.retired(local_states));
        let empty = |adapter: &Adapter| {
            let players = host.membership().now(&adapter.players);
            LocalState::new(adapter, agent.clone(), players, &mut Vec::new())
        };
        let mut locals: Vec<LocalState> = adapters.iter().map(empty).collect();
        for local in local_states {
            let open = local
                .observations
                .iter()
                .filter(|it| !is_retired(&local.protocol, &it.instance));
            self.replay(local, open.collect(), host.timestamp(), &mut locals)?;
        }
        if host.retire_after().is_some() {
            locals
                .iter_mut()
                .zip(adapters)
                .for_each(|(local, adapter)| local.start_ages(adapter, host.now()));
        }
        let mut enactments = Enactments::restored(locals, counters.fresh_keys, counters.violations);
        Ok(self.program.roles().map(|roles| {
            // Commitments that are new to the project raise no events for the past.
            let has_past = local_states.iter().any(|it| !it.observations.is_empty());
            let first = if has_past { host.timestamp() } else { 0 };
            enactments.judge_anew(roles, counters.judged_until.unwrap_or(first));
            Box::new(enactments)
        }))
    }

    /// A message that no longer fits its protocol is dropped if its enactment is retired, and an error otherwise.
    pub fn mail(
        &self,
        local_states: &[stored::LocalState],
        stored: Vec<stored::Message>,
    ) -> Result<Vec<Message>, String> {
        let (is_retired, mut mail) = (self.retired(local_states), Vec::new());
        for message in stored {
            let is_late = message
                .instance
                .as_ref()
                .is_some_and(|it| is_retired(&message.performative, it));
            match Message::from_stored(message, self.old, &self.vocabularies) {
                Ok(message) => mail.push(message),
                Err(_) if is_late => {}
                Err(why) => return Err(why),
            }
        }
        Ok(mail)
    }

    /// A message that was stored without a time counts from `now`.
    fn replay(
        &self,
        local: &stored::LocalState,
        open: Vec<&stored::Observation>,
        now: u64,
        locals: &mut [LocalState],
    ) -> Result<(), String> {
        let name = &local.protocol;
        let (Some((protocol, vocabulary)), Some(old)) = (self.current(name), self.old(name)) else {
            return match open[..] {
                [] => Ok(()),
                _ => Err(format!(
                    "it has enactments of `{name}`, and no longer plays a role in it"
                )),
            };
        };
        let mut replay = |record| {
            locals[protocol].replay(&self.program.adapters()[protocol], record, &mut Vec::new())
        };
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
                time: Stamp::of(seen.time.unwrap_or(now)),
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

    /// `None` if the protocol has no such message any more, or this agent does not send it.
    fn form(&self, enabled: &stored::Enabled) -> Option<FormId> {
        let (protocol, vocabulary) = self.current(&enabled.protocol)?;
        let (schema, key) = vocabulary.read_enabled(enabled)?;
        let is_sent = self.program.adapters()[protocol].sends(schema);
        is_sent.then_some(FormId {
            schema: SchemaRef { protocol, schema },
            key,
        })
    }

    /// Opens an enactment's turn, which the caller must queue or give to an intention.
    pub fn restore_turn(
        &self,
        state: &mut State,
        stored: &stored::Enactment,
    ) -> Option<EnactmentId> {
        let (protocol, vocabulary) = self.current(&stored.protocol)?;
        let enactment = EnactmentId {
            protocol,
            key: vocabulary.read_enactment(&stored.key)?,
        };
        state
            .enactments_mut()
            .turns_mut()
            .restore_turn(enactment.clone())
            .then_some(enactment)
    }

    pub fn restore_attendance(
        &self,
        state: &mut State,
        id: Id,
        form: Option<stored::Enabled>,
        turn: Option<stored::Enactment>,
    ) {
        let form = form.and_then(|form| self.form(&form));
        let turn = turn.and_then(|turn| self.restore_turn(state, &turn));
        if form.is_some() || turn.is_some() {
            state
                .enactments_mut()
                .turns_mut()
                .attend(id, Attendance { form, turn });
        }
    }

    /// Makes these `+enabled` events due, the pending ones too, as the plans may be new. So are those of new messages.
    pub fn raise_enabled_again(&self, state: &mut State, lists: [&[stored::Enabled]; 2]) {
        let Some(roles) = self.program.roles() else {
            return;
        };
        let mut again: Vec<FormId> = lists
            .into_iter()
            .flatten()
            .filter_map(|it| self.form(it))
            .collect();
        again.sort();
        for schema in roles.all().filter(|&schema| self.is_new(schema)) {
            let given = vec![None; roles.schema(schema).slots.len()];
            let local = &state.enactments_mut().locals()[schema.protocol];
            let keys = local.enabled(
                &roles.adapters[schema.protocol],
                schema.schema,
                &given,
                None,
            );
            again.extend(keys.map(|key| FormId {
                schema,
                key: key.clone(),
            }));
        }
        again
            .into_iter()
            .for_each(|form| events::raise_enabled(state, roles, form));
    }

    /// Keeps those that are still enabled.
    pub fn note_failed(&self, state: &mut State, failed: &[stored::Enabled]) {
        let Some(roles) = self.program.roles() else {
            return;
        };
        for form in failed.iter().filter_map(|it| self.form(it)) {
            state.enactments_mut().note_failed(roles, form);
        }
    }

    fn is_new(&self, schema: SchemaRef) -> bool {
        let protocol = self.vocabularies[schema.protocol].declaration();
        self.old(&protocol.name)
            .is_none_or(|old| !old.messages.contains(&protocol.messages[schema.schema]))
    }
}
