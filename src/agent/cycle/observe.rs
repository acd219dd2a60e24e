//! Raises the events that follow when the agent observes a protocol message, by receiving or by sending it.

use std::sync::Arc;

use super::context::Context;
use crate::agent::effect::Transition;
use crate::agent::enactment::{FormId, Roles, SchemaRef, wrap};
use crate::agent::events;
use crate::agent::mailbox::Message as Mail;
use crate::agent::state::State;
use crate::agent::trigger::Trigger;
use crate::agent::waits;
use crate::footprint;
use crate::protocol::adapter::{Change, Message, Reception, Violation};
use crate::term::{Annotations, Prefix, Sym, Term, names};

/// The mail's performative is the name of the protocol.
pub(super) fn receive(state: &mut State, cx: &mut Context, mail: Mail, message: &Arc<Message>) {
    let roles = cx.program().roles();
    let (Some(roles), Some(protocol)) = (
        roles,
        roles.and_then(|roles| roles.protocol_named(&mail.performative)),
    ) else {
        let why = format!("this agent plays no role in `{}`", mail.performative);
        return refuse(
            state,
            cx,
            Violation::Malformed.id(),
            mail.content,
            &mail.from,
            &why,
        );
    };
    let schema = SchemaRef {
        protocol,
        schema: message.schema,
    };
    let mut changes = cx.take_spare_changes();
    match state.enactments_mut().receive(
        roles,
        protocol,
        (&mail.from, message),
        &mut changes,
        cx.runtime.short_cuts,
    ) {
        Reception::Accepted => {
            note_activity(state, cx, roles, protocol, message);
            believe(
                state,
                cx,
                has_plan(state, cx, Prefix::Add, &roles.terms(schema).sample),
                |_| {
                    (
                        roles.literal_reusing(mail.content, schema, message),
                        roles.provenance(schema, &mail.from),
                    )
                },
            );
            note_changes(state, cx, roles, protocol, changes);
        }
        Reception::Duplicate => {
            let literal = roles
                .literal(schema, message)
                .with_annots(Term::list(roles.terms(schema).tag.clone()));
            let event = Trigger::new(
                Prefix::Add,
                wrap(&names::DUPLICATE, literal),
                Annotations::source(&mail.from),
            );
            events::post(state, cx.program(), event);
        }
        Reception::Refused(violation, why) => {
            refuse(state, cx, violation.id(), mail.content, &mail.from, &why)
        }
    }
}

/// Raises `+violation(Why, M)`. With no plan for that, it warns, so that nothing is dropped in silence.
pub(super) fn refuse(
    state: &mut State,
    cx: &mut Context,
    id: &str,
    content: Term,
    sender: &Sym,
    why: &str,
) {
    state.enactments_mut().count_violation();
    let violation = Term::structure(&names::VIOLATION, [Term::atom(id), content.clone()]);
    if !state
        .library(cx.program())
        .is_relevant(Prefix::Add, &violation)
    {
        cx.effects.warn(
            format!(
                "`{}` from {sender} is refused ({id}): {why}",
                content.brief()
            ),
            None,
        );
    }
    events::post(
        state,
        cx.program(),
        Trigger::new(Prefix::Add, violation, Annotations::source(sender)),
    );
}

/// For a message that is sent for the first time. `literal` is the message as a term.
pub(super) fn note_sent(
    state: &mut State,
    cx: &mut Context,
    roles: &Roles,
    schema: SchemaRef,
    (literal, message): (&Term, &Message),
) {
    note_activity(state, cx, roles, schema.protocol, message);
    believe(
        state,
        cx,
        has_plan(state, cx, Prefix::Add, &roles.terms(schema).sent),
        |_| (roles.as_sent(schema, literal, message), Annotations::own()),
    );
}

pub(super) fn note_changes(
    state: &mut State,
    cx: &mut Context,
    roles: &Roles,
    protocol: usize,
    mut changes: Vec<Change>,
) {
    let form = |schema, key| FormId {
        schema: SchemaRef { protocol, schema },
        key,
    };
    for change in changes.drain(..) {
        match change {
            Change::Enabled(schema, key) => {
                note_form(state, cx, roles, Prefix::Add, form(schema, key))
            }
            Change::Disabled(schema, key) => {
                note_form(state, cx, roles, Prefix::Delete, form(schema, key))
            }
            Change::Completed(key) => {
                let has_plan = has_plan(state, cx, Prefix::Add, roles.any_completed(protocol));
                believe(state, cx, has_plan, |state| {
                    (
                        state.enactments_mut().completed(roles, protocol, &key),
                        Annotations::own(),
                    )
                });
            }
        }
    }
    cx.keep_spare_changes(changes);
}

/// A message has become enabled, or has stopped being so.
fn note_form(state: &mut State, cx: &mut Context, roles: &Roles, prefix: Prefix, form: FormId) {
    let program = cx.program();
    let added = prefix == Prefix::Add;
    let has_plan = has_plan(state, cx, prefix, &roles.terms(form.schema).enabled);
    cx.effects.trace(|| {
        let message = roles.open_message(form.schema, &state.enactments_mut().form(roles, &form));
        Transition::Enabled { added, message }
    });
    if !added {
        state.waits.drop_pending(&form);
        state.enactments_mut().turns_mut().forget_failed(&form);
    }
    if footprint::is_recording() {
        let literal = roles.as_enabled(form.schema, &state.enactments_mut().form(roles, &form));
        waits::note_change(prefix, &literal);
    }
    if state.waits.is_watching() || !added && has_plan {
        let literal = roles.as_enabled(form.schema, &state.enactments_mut().form(roles, &form));
        let event = Trigger::new(prefix, literal, Annotations::own());
        events::belief_changed(state, program, &event.literal);
        if added {
            state.waits.event_raised(&event)
        } else {
            events::post(state, program, event)
        }
    }
    if added && has_plan {
        events::raise_enabled(state, roles, form);
    }
}

#[inline]
fn note_activity(
    state: &mut State,
    cx: &Context,
    roles: &Roles,
    protocol: usize,
    message: &Message,
) {
    let host = cx.runtime.host;
    if host.retire_after().is_some() {
        state
            .enactments_mut()
            .note_activity(roles, protocol, message, host.now());
    }
}

/// Whether some plan might take an event like this sample. The others are never made into terms.
#[inline]
fn has_plan(state: &State, cx: &Context, prefix: Prefix, sample: &Term) -> bool {
    state.circumstance.has_scopes() || state.library(cx.program()).has_candidate(prefix, sample)
}

/// Makes the belief into a term only if someone may care. For an observer alone no event is posted, as that
/// would take a cycle.
#[inline]
fn believe(
    state: &mut State,
    cx: &mut Context,
    has_plan: bool,
    belief: impl FnOnce(&mut State) -> (Term, Annotations),
) {
    let is_noticed = has_plan || state.waits.is_watching();
    if is_noticed || cx.effects.is_observed() || footprint::is_recording() {
        let (literal, annots) = belief(state);
        let (mut reviser, _) = cx.reviser(state);
        let event = reviser.changed(Prefix::Add, literal, annots);
        if is_noticed {
            reviser.post(event);
        }
    }
}
