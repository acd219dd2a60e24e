//! Takes in protocol messages, and raises the events that follow from each observation.

use std::sync::Arc;

use super::roles::wrap;
use super::{Roles, Target};
use crate::agent::cycle::Run;
use crate::agent::error::{Error, Fallible};
use crate::agent::intention::Goal;
use crate::agent::{Happening, Message as Mail};
use crate::protocol::adapter::{Change, Message, Reception, Violation};
use crate::term::{Annotations, Prefix, Sym, Term, names};

impl Run<'_> {
    /// The mail's performative is the name of the protocol.
    pub(crate) fn receive_instance(&mut self, mail: Mail, message: &Arc<Message>) {
        let roles = self.program.roles.as_deref();
        let part = roles
            .and_then(|roles| roles.protocols.iter().position(|protocol| protocol.name == mail.performative));
        let (Some(roles), Some(part)) = (roles, part) else {
            let why = format!("this agent plays no role in `{}`", mail.performative);
            return self.refuse(Violation::Malformed.id(), mail.content, &mail.from, &why);
        };
        let (target, mut changes) = (Target { part, schema: message.schema }, Vec::new());
        match self.state.enacting().states[part].receive(
            &roles.adapters[part],
            &mail.from,
            message,
            &mut changes,
        ) {
            Reception::Accepted => {
                self.note_activity(roles, part, message);
                self.believe(&roles.terms(target).sample, |_| {
                    (roles.literal(target, message), roles.provenance(target, &mail.from))
                });
                self.note_changes(roles, part, changes);
            }
            Reception::Duplicate => {
                let literal =
                    roles.literal(target, message).with_annots(Term::list(roles.terms(target).tag.clone()));
                self.post(Goal::new(
                    Prefix::Add,
                    wrap(&names::DUPLICATE, literal),
                    Annotations::source(&mail.from),
                ));
            }
            Reception::Refused(violation, why) => self.refuse(violation.id(), mail.content, &mail.from, &why),
        }
    }

    /// Raises `+violation(Why, M)`. With no plan for that, it warns, so that nothing is dropped in silence.
    fn refuse(&mut self, id: &str, content: Term, sender: &Sym, why: &str) {
        self.state.enacting().violations += 1;
        let violation = Term::structure(&names::VIOLATION, [Term::atom(id), content]);
        if !self.plans().is_relevant(Prefix::Add, &violation) {
            self.warn(
                format!("`{}` from {sender} is refused ({id}): {why}", violation.args()[1].brief()),
                None,
            );
        }
        self.post(Goal::new(Prefix::Add, violation, Annotations::source(sender)));
    }

    /// Refuses a KQML message that would forge a protocol's beliefs or send in this agent's name.
    pub(crate) fn refuses_forgery(
        &mut self,
        roles: &Roles,
        teller: &Term,
        performative: &Sym,
        content: &Term,
    ) -> bool {
        let is_forged = if *performative == names::ACHIEVE {
            roles.is_native_goal(content)
        } else {
            roles.is_read_only(content)
        };
        if let Some(sender) = teller.name().filter(|_| is_forged) {
            self.refuse(
                "not_protocol",
                content.clone(),
                sender,
                "protocol messages are sent with `!attempt`, not `.send`",
            );
        }
        is_forged
    }

    #[inline]
    pub(crate) fn check_writable(&self, literal: &Term) -> Fallible<()> {
        match &self.program.roles {
            Some(roles) if roles.is_read_only(literal) => Err(Error::new(
                "read_only",
                format!(
                    "`{}` is kept by the protocol, and changes only as messages are sent and received",
                    literal.brief()
                ),
            )),
            _ => Ok(()),
        }
    }

    #[inline]
    fn is_anything_waiting(&mut self) -> bool {
        !self.state.watchers.is_empty() || !self.state.enacting().pending.is_empty()
    }

    #[inline]
    pub(super) fn has_plan_for(&self, prefix: Prefix, sample: &Term) -> bool {
        !self.state.scoped.is_empty()
            || self.plans().is_relevant(prefix, sample)
                && self.plans().candidates(prefix, sample).next().is_some()
    }

    /// Makes the belief into a term only if someone may care. An observer gets no event posted, as that would take a cycle.
    #[inline]
    fn believe(&mut self, sample: &Term, belief: impl FnOnce(&Self) -> (Term, Annotations)) {
        let is_noticed = self.is_anything_waiting() || self.has_plan_for(Prefix::Add, sample);
        if is_noticed || self.is_observed {
            let (literal, annots) = belief(self);
            let event = self.changed(Prefix::Add, literal, annots);
            if is_noticed {
                self.post(event);
            }
        }
    }

    pub(super) fn note_sent(&mut self, roles: &Roles, target: Target, literal: &Term, message: &Message) {
        self.believe(&roles.terms(target).sent, |_| {
            (roles.as_sent(target, literal, message), Annotations::own())
        });
    }

    pub(super) fn note_changes(&mut self, roles: &Roles, part: usize, changes: Vec<Change>) {
        for change in changes {
            let (prefix, schema, key) = match change {
                Change::Enabled(schema, key) => (Prefix::Add, schema, key),
                Change::Disabled(schema, key) => (Prefix::Delete, schema, key),
                Change::Completed(key) => {
                    self.believe(&roles.protocols[part].completed, |run| {
                        (roles.as_completed(part, run.state, &key), Annotations::own())
                    });
                    continue;
                }
            };
            let announcement = (Target { part, schema }, key);
            self.note(|run| {
                let form =
                    run.state.local_states()[part].form(&roles.adapters[part], schema, &announcement.1);
                Happening::Enabled {
                    added: prefix == Prefix::Add,
                    message: roles.open_message(announcement.0, &form),
                }
            });
            let has_plan = self.has_plan_for(prefix, &roles.terms(announcement.0).enabled);
            if prefix == Prefix::Delete {
                self.state.enacting().drop_pending(&announcement);
            }
            if self.is_anything_waiting() || has_plan && prefix == Prefix::Delete {
                let form =
                    self.state.local_states()[part].form(&roles.adapters[part], schema, &announcement.1);
                let event = Goal::new(prefix, roles.as_enabled(announcement.0, &form), Annotations::own());
                self.stir_belief_waiters(&event.literal);
                self.retry_pending(&event.literal);
                if prefix == Prefix::Delete { self.post(event) } else { self.stir_event_waiters(&event) }
            }
            if has_plan && prefix == Prefix::Add {
                self.state.make_due(roles, announcement);
            }
        }
    }
}
