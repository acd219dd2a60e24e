//! Takes in protocol messages, and raises the events that follow from each observation.

use std::sync::Arc;

use super::roles::wrap;
use super::{Roles, Target};
use crate::agent::code::Library;
use crate::agent::cycle::Run;
use crate::agent::error::{Error, Fallible};
use crate::agent::intention::Goal;
use crate::agent::{Message as Mail, Transition};
use crate::protocol::adapter::{Change, Message, Reception, Violation};
use crate::term::{Annotations, Prefix, Sym, Term, names};

/// For each event of a message, and for the completion of its protocol, whether there is a plan.
#[derive(Clone, Copy)]
pub(crate) struct Interest {
    received: bool,
    sent: bool,
    enabled: bool,
    disabled: bool,
    completed: bool,
}

impl Interest {
    fn of(roles: &Roles, target: Target, has_plan: impl Fn(Prefix, &Term) -> bool) -> Interest {
        let terms = roles.terms(target);
        Interest {
            received: has_plan(Prefix::Add, &terms.sample),
            sent: has_plan(Prefix::Add, &terms.sent),
            enabled: has_plan(Prefix::Add, &terms.enabled),
            disabled: has_plan(Prefix::Delete, &terms.enabled),
            completed: has_plan(Prefix::Add, &roles.protocols[target.part].completed),
        }
    }

    /// By protocol and message.
    pub fn table(roles: &Roles, plans: &Library) -> Vec<Vec<Interest>> {
        let mut table = vec![Vec::new(); roles.protocols.len()];
        for target in roles.all() {
            table[target.part].push(Interest::of(roles, target, |prefix, sample| {
                plans.has_candidate(prefix, sample)
            }));
        }
        table
    }
}

impl Run<'_> {
    /// The mail's performative is the name of the protocol.
    pub(crate) fn receive_instance(&mut self, mail: Mail, message: &Arc<Message>) {
        let roles = self.program.roles.as_deref();
        let part = roles.and_then(|roles| {
            roles
                .protocols
                .iter()
                .position(|protocol| protocol.name == mail.performative)
        });
        let (Some(roles), Some(part)) = (roles, part) else {
            let why = format!("this agent plays no role in `{}`", mail.performative);
            return self.refuse(Violation::Malformed.id(), mail.content, &mail.from, &why);
        };
        let target = Target {
            part,
            schema: message.schema,
        };
        let mut changes = std::mem::take(&mut self.state.enacting().spare_changes);
        match self.state.enacting().states[part].receive(
            &roles.adapters[part],
            &mail.from,
            message,
            &mut changes,
        ) {
            Reception::Accepted => {
                self.note_activity(roles, part, message);
                self.believe(self.interest_in(roles, target).received, |_| {
                    let is_literal = mail.content.as_compound().is_some_and(|content| {
                        let is_bare = content.is_plain && !content.negated;
                        is_bare
                            && content.name == roles.terms(target).name
                            && content.args() == &message.values[..]
                    });
                    let literal = if is_literal {
                        mail.content
                    } else {
                        roles.literal(target, message)
                    };
                    (literal, roles.provenance(target, &mail.from))
                });
                self.note_changes(roles, part, changes);
            }
            Reception::Duplicate => {
                let literal = roles
                    .literal(target, message)
                    .with_annots(Term::list(roles.terms(target).tag.clone()));
                self.post(Goal::new(
                    Prefix::Add,
                    wrap(&names::DUPLICATE, literal),
                    Annotations::source(&mail.from),
                ));
            }
            Reception::Refused(violation, why) => {
                self.refuse(violation.id(), mail.content, &mail.from, &why)
            }
        }
    }

    /// Raises `+violation(Why, M)`. With no plan for that, it warns, so that nothing is dropped in silence.
    fn refuse(&mut self, id: &str, content: Term, sender: &Sym, why: &str) {
        self.state.enacting().violations += 1;
        let violation = Term::structure(&names::VIOLATION, [Term::atom(id), content]);
        if !self.plans().is_relevant(Prefix::Add, &violation) {
            self.warn(
                format!(
                    "`{}` from {sender} is refused ({id}): {why}",
                    violation.args()[1].brief()
                ),
                None,
            );
        }
        self.post(Goal::new(
            Prefix::Add,
            violation,
            Annotations::source(sender),
        ));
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
    fn is_anything_waiting(&self) -> bool {
        !self.state.watchers.is_empty() || self.state.has_pending_announcements()
    }

    /// Which of a message's events some plan might take.
    #[inline(always)]
    fn interest_in(&self, roles: &Roles, target: Target) -> Interest {
        match &self.state.library {
            _ if !self.state.scoped.is_empty() => Interest::of(roles, target, |_, _| true),
            None => self.program.interests[target.part][target.schema],
            Some(plans) => Interest::of(roles, target, |prefix, sample| {
                plans.has_candidate(prefix, sample)
            }),
        }
    }

    /// Makes the belief into a term only if someone may care. An observer gets no event posted, as that would take a cycle.
    #[inline]
    fn believe(&mut self, has_plan: bool, belief: impl FnOnce(&Self) -> (Term, Annotations)) {
        let is_noticed = self.is_anything_waiting() || has_plan;
        if is_noticed || self.is_observed {
            let (literal, annots) = belief(self);
            let event = self.changed(Prefix::Add, literal, annots);
            if is_noticed {
                self.post(event);
            }
        }
    }

    pub(super) fn note_sent(
        &mut self,
        roles: &Roles,
        target: Target,
        literal: &Term,
        message: &Message,
    ) {
        self.believe(self.interest_in(roles, target).sent, |_| {
            (roles.as_sent(target, literal, message), Annotations::own())
        });
    }

    pub(super) fn note_changes(&mut self, roles: &Roles, part: usize, mut changes: Vec<Change>) {
        for change in changes.drain(..) {
            let (prefix, schema, key) = match change {
                Change::Enabled(schema, key) => (Prefix::Add, schema, key),
                Change::Disabled(schema, key) => (Prefix::Delete, schema, key),
                Change::Completed(key) => {
                    self.believe(
                        self.interest_in(roles, Target { part, schema: 0 })
                            .completed,
                        |run| {
                            (
                                roles.as_completed(part, run.state, &key),
                                Annotations::own(),
                            )
                        },
                    );
                    continue;
                }
            };
            let announcement = (Target { part, schema }, key);
            self.note(|run| {
                let form = run.state.local_states()[part].form(
                    &roles.adapters[part],
                    schema,
                    &announcement.1,
                );
                Transition::Enabled {
                    added: prefix == Prefix::Add,
                    message: roles.open_message(announcement.0, &form),
                }
            });
            let interest = self.interest_in(roles, announcement.0);
            let has_plan = if prefix == Prefix::Add {
                interest.enabled
            } else {
                interest.disabled
            };
            if prefix == Prefix::Delete && self.state.has_pending_announcements() {
                self.state.enacting().drop_pending(&announcement);
            }
            if self.is_anything_waiting() || has_plan && prefix == Prefix::Delete {
                let form = self.state.local_states()[part].form(
                    &roles.adapters[part],
                    schema,
                    &announcement.1,
                );
                let event = Goal::new(
                    prefix,
                    roles.as_enabled(announcement.0, &form),
                    Annotations::own(),
                );
                self.stir_belief_waiters(&event.literal);
                self.retry_pending(&event.literal);
                if prefix == Prefix::Delete {
                    self.post(event)
                } else {
                    self.stir_event_waiters(&event)
                }
            }
            if has_plan && prefix == Prefix::Add {
                self.state.make_due(roles, announcement);
            }
        }
        self.state.enacting().spare_changes = changes;
    }
}
