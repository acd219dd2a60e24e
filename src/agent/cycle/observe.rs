//! Raises the events that follow when the agent observes a protocol message, by receiving or by sending it.

use std::num::NonZeroU64;
use std::sync::Arc;

use super::context::Context;
use super::players;
use crate::agent::effect::{Notice, Transition};
use crate::agent::enactment::{
    FormId, Interest, Part, Roles, SchemaRef, TimeUse, observed_at_any_time, wrap,
};
use crate::agent::events;
use crate::agent::mailbox::Message as Mail;
use crate::agent::state::State;
use crate::agent::trigger::Trigger;
use crate::agent::waits;
use crate::footprint;
use crate::protocol::adapter::{Change, Message, Reception, Violation};
use crate::short_cuts::ShortCut;
use crate::snapshot::Letter;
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
    set_time(state, cx, roles, mail.waited_since);
    let mut changes = cx.take_spare_changes();
    match state.enactments_mut().receive(
        roles,
        protocol,
        (&mail.from, message),
        &mut changes,
        cx.runtime.short_cuts,
    ) {
        Reception::Accepted => {
            if cx.program().is_outside {
                pass_on(cx, roles, schema, &mail.from, message);
            }
            note_activity(state, cx, roles, protocol, message);
            let interest = interest_in(state, cx, roles, schema);
            believe(state, cx, interest.received, |_| {
                (
                    message.values.literal().clone(),
                    roles.provenance(schema, &mail.from),
                )
            });
            note_partners(state, cx, (roles, protocol), message, interest);
            note_time(state, cx, (roles, protocol), message);
            note_changes(state, cx, roles, protocol, changes);
        }
        Reception::Duplicate => {
            let literal =
                (message.values.literal()).with_annots(Term::list(roles.terms(schema).tag.clone()));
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

/// Tells the client that plays this agent.
#[cold]
fn pass_on(cx: &mut Context, roles: &Roles, schema: SchemaRef, sender: &Sym, message: &Message) {
    let (terms, slots) = (roles.terms(schema), &roles.schema(schema).slots);
    let names = slots.iter().map(|slot| Sym::intern(&slot.name.atom));
    cx.effects.notify(Notice::Arrived(Letter {
        message: terms.name.clone(),
        protocol: roles.qualifier(schema).cloned(),
        parameters: names.zip(message.values.iter().cloned()).collect(),
        source: sender.clone(),
    }));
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

/// For a message that is sent for the first time.
#[inline(always)]
pub(super) fn note_sent(
    state: &mut State,
    cx: &mut Context,
    roles: &Roles,
    schema: SchemaRef,
    message: &Message,
) {
    note_activity(state, cx, roles, schema.protocol, message);
    let interest = interest_in(state, cx, roles, schema);
    believe(state, cx, interest.sent, |_| {
        (roles.as_sent(schema, message), Annotations::own())
    });
    note_partners(state, cx, (roles, schema.protocol), message, interest);
    note_time(state, cx, (roles, schema.protocol), message);
}

/// Before a message is observed. Reading the clock costs as much as a cycle, so unless the program can tell,
/// that is done once in a turn.
#[inline(always)]
pub(super) fn set_time(
    state: &mut State,
    cx: &mut Context,
    roles: &Roles,
    waited_since: Option<NonZeroU64>,
) {
    if !cx.turn.has_set_time || waited_since.is_some() {
        cx.turn.has_set_time = waited_since.is_none()
            && roles.contracts.is_empty()
            && cx.program().time_use != TimeUse::Asks;
        cx.reviser(state).0.set_message_time(roles, waited_since);
    }
}

/// What follows from the time of a message: `observed_at`, and the verdicts on commitments.
#[inline(always)]
fn note_time(
    state: &mut State,
    cx: &mut Context,
    (roles, protocol): (&Roles, usize),
    message: &Message,
) {
    if cx.turn.has_set_time {
        return;
    }
    if cx.program().time_use == TimeUse::Asks {
        let pattern = observed_at_any_time(message.values.literal());
        waits::note_change(Prefix::Add, &pattern);
        events::belief_changed(state, cx.program(), &pattern);
    }
    if let Some((contract, _)) = roles.contract_over(protocol) {
        cx.reviser(state).0.judge_message(roles, contract, message);
    }
}

#[inline(always)]
fn note_partners(
    state: &mut State,
    cx: &Context,
    (roles, protocol): (&Roles, usize),
    message: &Message,
    interest: Interest,
) {
    if interest.died || state.enactments_mut().locals()[protocol].lists_partners() {
        players::note_partners(state, cx, (roles, protocol), message);
    }
}

/// The agent itself takes up a role or leaves it.
pub(in crate::agent) fn set_playing(
    state: &mut State,
    cx: &mut Context,
    (in_project, role): Part,
    is_playing: bool,
) {
    if let Some(roles) = cx.program().roles()
        && let Some(protocol) = roles.protocol_numbered(in_project)
    {
        let mut changes = Vec::new();
        let local = state.enactments_mut().local_mut(protocol);
        local.set_playing(&roles.adapters[protocol], role, is_playing, &mut changes);
        note_changes(state, cx, roles, protocol, changes);
    }
}

pub(super) fn note_changes(
    state: &mut State,
    cx: &mut Context,
    roles: &Roles,
    protocol: usize,
    mut changes: Vec<Change>,
) {
    for change in &changes {
        let (prefix, schema, key) = match change {
            Change::Enabled(schema, key) => (Prefix::Add, *schema, key),
            Change::Disabled(schema, key) => (Prefix::Delete, *schema, key),
            Change::Completed(key) => {
                let has_plan = interest_in(
                    state,
                    cx,
                    roles,
                    SchemaRef {
                        protocol,
                        schema: 0,
                    },
                )
                .completed;
                believe(state, cx, has_plan, |state| {
                    (
                        state.enactments_mut().completed(roles, protocol, key),
                        Annotations::own(),
                    )
                });
                continue;
            }
        };
        let schema = SchemaRef { protocol, schema };
        let (interest, form) = (interest_in(state, cx, roles, schema), || FormId {
            schema,
            key: key.clone(),
        });
        if prefix == Prefix::Delete && has_unattended_forms(state) {
            state.waits.drop_pending(&form());
            state.enactments_mut().turns_mut().forget_failed(&form());
        }
        let has_plan = prefix == Prefix::Delete && interest.disabled;
        if has_plan || is_followed(state, cx) {
            announce_form(state, cx, roles, (prefix, &form()), has_plan);
        }
        if prefix == Prefix::Add && interest.enabled {
            events::raise_enabled(state, roles, form());
        }
    }
    changes.clear();
    cx.keep_spare_changes(changes);
}

/// Whether any `+enabled` event is pending, or has failed.
#[inline(always)]
fn has_unattended_forms(state: &State) -> bool {
    state.waits.has_pending()
        || (state.enactments.as_ref()).is_some_and(|all| !all.turns().failed().is_empty())
}

/// Whether more than plans may care about a change.
#[inline(always)]
fn is_followed(state: &State, cx: &Context) -> bool {
    state.waits.is_watching() || cx.effects.is_observed() || footprint::is_recording()
}

/// A message has become enabled, or has stopped being so. `has_plan` is about the latter.
#[inline(never)]
fn announce_form(
    state: &mut State,
    cx: &mut Context,
    roles: &Roles,
    (prefix, form): (Prefix, &FormId),
    has_plan: bool,
) {
    let (program, added) = (cx.program(), prefix == Prefix::Add);
    let draft = state.enactments_mut().form(roles, form);
    cx.effects.trace(|| Transition::Enabled {
        added,
        message: roles.open_message(form.schema, &draft),
    });
    let event = Trigger::new(
        prefix,
        roles.as_enabled(form.schema, &draft),
        Annotations::own(),
    );
    waits::note_change(prefix, &event.literal);
    if state.waits.is_watching() || has_plan {
        events::belief_changed(state, program, &event.literal);
        if added {
            state.waits.event_raised(&event)
        } else {
            events::post(state, program, event)
        }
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

/// Which of a message's events some plan might take.
#[inline(always)]
fn interest_in(state: &State, cx: &Context, roles: &Roles, schema: SchemaRef) -> Interest {
    #[inline(never)]
    fn as_it_is_now(state: &State, cx: &Context, roles: &Roles, schema: SchemaRef) -> Interest {
        Interest::of(roles, schema, |prefix, sample| {
            state.circumstance.has_scopes()
                || state.library(cx.program()).has_candidate(prefix, sample)
        })
    }
    match (state.plans.changed(), &cx.program().protocols) {
        (None, Some(protocols))
            if !state.circumstance.has_scopes() && cx.allows(ShortCut::Interests) =>
        {
            protocols.interests[schema.protocol][schema.schema]
        }
        _ => as_it_is_now(state, cx, roles, schema),
    }
}

/// Makes the belief into a term only if someone may care. For an observer alone no event is posted, as that
/// would take a cycle.
#[inline(always)]
fn believe(
    state: &mut State,
    cx: &mut Context,
    has_plan: bool,
    belief: impl FnOnce(&mut State) -> (Term, Annotations),
) {
    if has_plan || is_followed(state, cx) {
        let is_noticed = has_plan || state.waits.is_watching();
        let (literal, annots) = belief(state);
        let (mut reviser, _) = cx.reviser(state);
        let event = reviser.changed(Prefix::Add, literal, annots);
        if is_noticed {
            reviser.post(event);
        }
    }
}
