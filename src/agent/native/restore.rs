//! Rebuilds an agent's local states from their records, under protocols that may have been edited.

use std::collections::BTreeMap;

use super::{Announcement, Roles, Target};
use crate::agent::{Host, Program, State};
use crate::protocol::adapter::{Adapter, LocalState, Record, Signature, Translation};
use crate::term::names;

/// Where a stored protocol is among the agent's now, and how its numbers have changed.
type Successor<'s> = Option<(usize, Translation<'s>)>;

impl State {
    pub(in crate::agent) fn restore_enactments(
        &mut self,
        program: &Program,
        stored: &[Signature],
        records: Vec<Vec<Record>>,
        host: &dyn Host,
    ) -> Result<(), String> {
        let adapters = program.adapters();
        let current: Vec<Signature> = adapters.iter().map(Adapter::signature).collect();
        let successors: Vec<Successor> = stored
            .iter()
            .map(|old| {
                let part = current.iter().position(|new| new.name == old.name)?;
                Some((part, old.translation(&current[part])))
            })
            .collect();
        let new_state = |adapter| LocalState::new(adapter, self.name.clone(), &mut Vec::new());
        let (mut locals, mut changes): (Vec<LocalState>, _) =
            (adapters.iter().map(new_state).collect(), Vec::new());
        for ((old, successor), records) in stored.iter().zip(&successors).zip(records) {
            for mut record in records {
                let Some((part, translation)) = successor else {
                    return Err(format!(
                        "it has enactments of `{}`, and no longer plays a role in it",
                        old.name
                    ));
                };
                translation.record(&mut record)?;
                if !locals[*part].replay(&adapters[*part], record, &mut changes) {
                    return Err(format!(
                        "the keys of the protocol `{}` have changed",
                        old.name
                    ));
                }
                changes.clear();
            }
        }
        for mail in &mut self.mailbox {
            let old = stored
                .iter()
                .position(|old| old.name == mail.performative.as_str());
            if let (Some(instance), Some(Some((_, translation)))) =
                (&mut mail.instance, old.map(|at| &successors[at]))
            {
                translation.message(instance)?;
            }
        }
        if host.retire_after().is_some() {
            locals
                .iter_mut()
                .zip(adapters)
                .for_each(|(local, adapter)| local.start_ages(adapter, host.now()));
        }
        if let Some(roles) = &program.roles {
            self.enacting().states = locals;
            self.announce_again(roles, &successors, stored != current);
        }
        Ok(())
    }

    /// Pending `+enabled` events get another chance, as the plans may be new; so do messages that are new.
    fn announce_again(&mut self, roles: &Roles, successors: &[Successor], is_edited: bool) {
        let enacting = self.enacting();
        enacting.pending_by_belief.clear();
        let mut again: Vec<Announcement> = std::mem::take(&mut enacting.pending)
            .keys()
            .cloned()
            .collect();
        if is_edited {
            again.extend(
                enacting
                    .due
                    .drain()
                    .collect::<BTreeMap<_, _>>()
                    .into_values()
                    .flatten(),
            );
            enacting.turns.clear();
            let translated = |(target, key): Announcement| {
                let (part, translation) = successors.get(target.part)?.as_ref()?;
                Some((
                    Target {
                        part: *part,
                        schema: translation.schema(target.schema)?,
                    },
                    key,
                ))
            };
            again = again.into_iter().filter_map(translated).collect();
            let is_new = |target: &Target| {
                let mut known = successors
                    .iter()
                    .flatten()
                    .filter(|(part, _)| *part == target.part);
                known.all(|(_, translation)| translation.is_new(target.schema))
            };
            for target in roles.all().filter(is_new) {
                let given = vec![None; roles.schema(target).slots.len()];
                let keys = enacting.states[target.part].enabled(
                    &roles.adapters[target.part],
                    target.schema,
                    &given,
                    None,
                );
                again.extend(keys.map(|key| (target, key.clone())));
            }
            self.events
                .retain(|event| event.goal.literal.name() != Some(&names::TURN));
        }
        again
            .into_iter()
            .for_each(|announcement| self.make_due(roles, announcement));
    }
}
