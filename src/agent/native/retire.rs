//! Forgets enactments, when asked to or by age.

use super::{Roles, Target};
use crate::agent::cycle::Run;
use crate::agent::error::{Error, Fallible};
use crate::agent::{Agent, State};
use crate::protocol::adapter::{Census, Key, Message};
use crate::term::Term;

impl State {
    fn retire(&mut self, roles: &Roles, part: usize, enactment: &Key) {
        let enacting = self.enacting();
        enacting.states[part].retire(&roles.adapters[part], enactment);
        for schema in 0..roles.protocols[part].messages.len() {
            let target = Target { part, schema };
            let from = enacting
                .pending
                .range((target, enactment.clone())..)
                .map(|(announcement, _)| announcement);
            let pending: Vec<_> = from
                .take_while(|(other, key)| *other == target && key.starts_with(enactment))
                .cloned()
                .collect();
            pending
                .iter()
                .for_each(|announcement| enacting.drop_pending(announcement));
        }
    }
}

impl Run<'_> {
    /// `.retire`.
    pub(crate) fn retire(&mut self, message: &Term) -> Fallible<()> {
        let wrong = || Error::expected("a message of this agent's protocols", message);
        let roles = self.program.roles.as_deref().ok_or_else(wrong)?;
        let named = super::roles::annotation(message, &crate::term::names::PROTOCOL);
        let is_meant = |target: &Target| {
            named.is_none_or(|name| name.is_atom(&roles.protocols[target.part].name))
        };
        let target = match roles.targets(message).filter(is_meant).collect::<Vec<_>>()[..] {
            [] => return Err(wrong()),
            [only] => only,
            _ => {
                return Err(Error::wrong_arguments(
                    "several protocols have this message; name one with [protocol(P)]",
                ));
            }
        };
        let Some(enactment) =
            roles.adapters[target.part].enactment_of(target.schema, message.args())
        else {
            return Err(Error::wrong_arguments(
                "the messages of this protocol have no key in common",
            ));
        };
        if !enactment.iter().all(Term::is_ground) {
            return Err(Error::expected("a message whose key is bound", message));
        }
        self.state.retire(roles, target.part, &enactment);
        Ok(())
    }

    #[inline]
    pub(super) fn note_activity(&mut self, roles: &Roles, part: usize, message: &Message) {
        if self.host.retire_after().is_some() {
            self.state.enacting().states[part].note_activity(
                &roles.adapters[part],
                message,
                self.host.now(),
            );
        }
    }

    /// No timer is needed: only an agent that runs could tell that an enactment is still there.
    #[inline]
    pub(crate) fn retire_by_age(&mut self, roles: &Roles) {
        let Some(limit) = self
            .host
            .retire_after()
            .and_then(|age| self.host.now().checked_sub(age))
        else {
            return;
        };
        for part in 0..roles.adapters.len() {
            while let Some((_, enactment)) = self.state.local_states()[part]
                .quietest()
                .filter(|(since, _)| *since <= limit)
                .cloned()
            {
                self.state.retire(roles, part, &enactment);
            }
        }
    }
}

impl Agent {
    /// For each of its protocols.
    pub fn censuses(&self) -> impl Iterator<Item = Census> {
        self.state
            .local_states()
            .iter()
            .zip(self.program.adapters())
            .map(|(local, adapter)| local.census(adapter))
    }

    pub fn violations(&self) -> u64 {
        self.state
            .rare
            .as_ref()
            .map_or(0, |rare| rare.enacting.violations)
    }
}
