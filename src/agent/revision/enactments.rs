//! Forgets enactments, and raises again the `+enabled` events that came to nothing.

use super::reviser::Reviser;
use crate::agent::enactment::{EnactmentId, FormId, Roles, SchemaRef, annotation};
use crate::agent::events;
use crate::footprint::{self, Place, Region, Use};
use crate::query::{Error, Fallible};
use crate::term::{Bindings, Term, names};

/// The one enactment in which a pattern can be enabled, if it gives all its keys and starts none.
fn named_enactment(roles: &Roles, pattern: &Term) -> Option<(SchemaRef, EnactmentId)> {
    let schema = roles.sole_schema_for(pattern)?;
    let (protocol, adapter) = (schema.protocol, &roles.adapters[schema.protocol]);
    let key = adapter.enactment_of(schema.schema, pattern.args())?;
    let is_named = key.iter().all(Term::is_ground) && !adapter.has_out_keys(schema.schema);
    is_named.then_some((schema, EnactmentId { protocol, key }))
}

fn not_a_message(term: &Term) -> Box<Error> {
    Error::expected("a message of this agent's protocols", term)
}

impl Reviser<'_, '_> {
    /// Forgets the enactment of a message.
    pub fn retire(&mut self, message: &Term) -> Fallible<()> {
        let roles = self
            .runtime
            .program
            .roles()
            .ok_or_else(|| not_a_message(message))?;
        let named = annotation(message, &names::PROTOCOL);
        let mut meant = roles.schemas_for(message).filter(|target| {
            named.is_none_or(|name| name.is_atom(roles.protocol_name(target.protocol)))
        });
        let target = meant.next().ok_or_else(|| not_a_message(message))?;
        if meant.next().is_some() {
            return Err(Error::wrong_arguments(
                "several protocols have this message; name one with [protocol(P)]",
            ));
        }
        let Some(key) = roles.adapters[target.protocol].enactment_of(target.schema, message.args())
        else {
            return Err(Error::wrong_arguments(
                "the messages of this protocol have no key in common",
            ));
        };
        if !key.iter().all(Term::is_ground) {
            return Err(Error::expected("a message whose key is bound", message));
        }
        self.forget(
            roles,
            &EnactmentId {
                protocol: target.protocol,
                key,
            },
        );
        Ok(())
    }

    /// No timer is needed: only an agent that runs could tell that an enactment is still there.
    pub fn retire_by_age(&mut self, roles: &Roles) {
        let host = self.runtime.host;
        let Some(limit) = host
            .retire_after()
            .and_then(|age| host.now().checked_sub(age))
        else {
            return;
        };
        while let Some(enactment) = self.state.enactments_mut().quiet_since(limit) {
            let now = host.now().max(limit + 1);
            if !(self.state.enactments_mut()).keep_if_open(roles, &enactment, now) {
                self.forget(roles, &enactment);
            }
        }
    }

    fn forget(&mut self, roles: &Roles, enactment: &EnactmentId) {
        self.state.enactments_mut().retire(roles, enactment);
        if !roles.contracts.is_empty() {
            footprint::note(Use::Write, || Place::whole(Region::Agent));
            self.set_deadline_timer();
        }
        roles
            .schemas_of(enactment.protocol)
            .for_each(|schema| self.state.waits.drop_pending_in(schema, enactment));
        if self.state.waits.is_watching() {
            for pattern in roles.beliefs_in(enactment) {
                events::belief_changed(self.state, self.runtime.program, &pattern);
            }
        }
    }

    /// For each enabled message that unifies with the pattern, and whose plan failed or for which none applied.
    pub fn retry_enabled(
        &mut self,
        pattern: Option<&Term>,
        bindings: &mut Bindings,
    ) -> Fallible<()> {
        let roles = self.runtime.program.roles();
        if let Some(wrong) = pattern
            .filter(|term| !term.is_var() && !roles.is_some_and(|roles| roles.is_message(term)))
        {
            return Err(not_a_message(wrong));
        }
        let (Some(roles), Some(enactments)) = (roles, &self.state.enactments) else {
            return Ok(());
        };
        let wanted = pattern.map(|pattern| Term::structure(&names::ENABLED, [pattern.clone()]));
        let is_meant = |form: &FormId| {
            let Some((pattern, wanted)) = pattern.zip(wanted.as_ref()) else {
                return true;
            };
            let (draft, membership) =
                (enactments.form(roles, form), self.runtime.host.membership());
            let enabled = roles.fitted(form.schema, &draft, pattern, None, membership);
            enabled.is_some_and(|enabled| bindings.matches(wanted, 0, &enabled))
        };
        let (waits, turns) = (&self.state.waits, enactments.turns());
        let mut forms: Vec<FormId> = match pattern.and_then(|it| named_enactment(roles, it)) {
            Some((schema, it)) => {
                [waits.pending_in(schema, &it), turns.failed_in(schema, &it)].concat()
            }
            None => waits.pending().chain(turns.failed()).cloned().collect(),
        };
        forms.retain(is_meant);
        forms.sort();
        for form in forms {
            self.state.waits.drop_pending(&form);
            self.state.enactments_mut().turns_mut().forget_failed(&form);
            events::raise_enabled(self.state, roles, form);
        }
        Ok(())
    }
}
