//! `!attempt` and `!resend`: sends protocol messages.

use std::sync::Arc;

use super::context::Context;
use super::observe;
use crate::agent::enactment::{Messages, Roles, SchemaRef, is_protocol_verb, plain_parts};
use crate::agent::mailbox::Message as Mail;
use crate::agent::query_host::drafting;
use crate::agent::state::State;
use crate::protocol::adapter::{Change, Message};
use crate::query::Fallible;
use crate::short_cuts::ShortCut;
use crate::term::{Prefix, Sym, Term, names};

/// The verb and the messages of `attempt`, `resend`, `complete` or `enact`, if the goal is one of those.
pub(super) fn protocol_goal<'t>(
    state: &mut State,
    cx: &mut Context,
    roles: &Roles,
    goal: &'t Term,
    base: u32,
) -> Fallible<Option<(&'t Sym, Messages)>> {
    let Some((verb, args)) = plain_parts(goal).filter(|(name, _)| is_protocol_verb(name)) else {
        return Ok(None);
    };
    let is_taken =
        *verb != names::COMPLETE && state.library(cx.program()).has_named(Prefix::Goal, goal);
    let messages =
        drafting(state, &cx.runtime, roles, cx.bindings).messages_in(args, base, is_taken)?;
    Ok(messages.map(|messages| (verb, messages)))
}

/// Carries out an `!attempt` within the step that asks for it. False if the goal is none, or is refused:
/// it then becomes an event, and so fails like any goal.
#[inline]
pub(super) fn attempt_in_step(
    state: &mut State,
    cx: &mut Context,
    roles: &Roles,
    goal: &Term,
    base: u32,
) -> Fallible<bool> {
    if goal.name() != Some(&names::ATTEMPT) || state.library(cx.program()).features().state_plans {
        return Ok(false);
    }
    if attempt_flat(state, cx, roles, goal, base) {
        return Ok(true);
    }
    let messages = protocol_goal(state, cx, roles, goal, base)?;
    Ok(messages.is_some_and(|(_, messages)| attempt(state, cx, roles, &messages).is_ok()))
}

/// The short cut for the usual attempt. False, with nothing done, for any other and for a refusal.
pub(super) fn attempt_flat(
    state: &mut State,
    cx: &mut Context,
    roles: &Roles,
    goal: &Term,
    base: u32,
) -> bool {
    if !cx.allows(ShortCut::FlatSend) {
        return false;
    }
    observe::set_time(state, cx, roles, None);
    let mut changes = cx.take_spare_changes();
    let sent = drafting(state, &cx.runtime, roles, cx.bindings).send_flat(goal, base, &mut changes);
    sent.map(|(schema, message)| emit(state, cx, roles, (schema, &message), true, changes))
        .is_some()
}

/// Sends all of the messages or none. A refused attempt binds nothing.
pub(super) fn attempt(
    state: &mut State,
    cx: &mut Context,
    roles: &Roles,
    messages: &[Term],
) -> Fallible<()> {
    observe::set_time(state, cx, roles, None);
    for (schema, approved) in drafting(state, &cx.runtime, roles, cx.bindings).approve(messages)? {
        let mut changes = cx.take_spare_changes();
        let is_new = state
            .enactments_mut()
            .send(roles, schema.protocol, &approved, &mut changes);
        emit(
            state,
            cx,
            roles,
            (schema, approved.message()),
            is_new,
            changes,
        );
    }
    Ok(())
}

/// Each pattern stands for the first sent message that it matches. If one has none, nothing is sent.
pub(super) fn resend(
    state: &mut State,
    cx: &mut Context,
    roles: &Roles,
    patterns: &[Term],
) -> Fallible<()> {
    for (schema, message) in drafting(state, &cx.runtime, roles, cx.bindings).find_sent(patterns)? {
        transmit(state, cx, roles, (schema, &message));
    }
    Ok(())
}

/// Transmits a message that has been recorded, and raises the events that follow.
#[inline(always)]
fn emit(
    state: &mut State,
    cx: &mut Context,
    roles: &Roles,
    (schema, message): (SchemaRef, &Arc<Message>),
    is_new: bool,
    changes: Vec<Change>,
) {
    if is_new {
        observe::note_sent(state, cx, roles, schema, message);
    }
    transmit(state, cx, roles, (schema, message));
    observe::note_changes(state, cx, roles, schema.protocol, changes);
}

/// An agent that plays several of the receiving roles gets one copy.
#[inline(always)]
fn transmit(
    state: &mut State,
    cx: &mut Context,
    roles: &Roles,
    (schema, message): (SchemaRef, &Arc<Message>),
) {
    let receivers = &roles.schema(schema).receivers;
    let id = state.mailbox.next_message_id(false);
    for (at, &role) in receivers.iter().enumerate() {
        let is_first = |to: &&Sym| {
            receivers[..at]
                .iter()
                .all(|&other| message.agent(other) != Some(to))
        };
        let Some(to) = message.agent(role).filter(is_first) else {
            continue;
        };
        cx.effects.send(Mail {
            from: cx.runtime.name.clone(),
            to: to.clone(),
            performative: roles.protocol_name(schema.protocol).clone(),
            content: message.values.literal().clone(),
            id,
            reply_to: 0,
            waited_since: None,
            instance: Some(message.clone()),
        });
    }
}
