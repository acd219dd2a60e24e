//! The built-in plan for the goals `!attempt`, `!resend`, `!complete` and `!enact`.
//!
//! Completing runs the agent's own plans, so it has a frame: one whose only step is taken again after each.

use super::context::Context;
use super::{adopt, attempt, clear, failure, frames, options};
use crate::agent::enactment::{Messages, Roles};
use crate::agent::intention::{Completing, Id};
use crate::agent::query_host::drafting;
use crate::agent::state::State;
use crate::agent::trigger::Trigger;
use crate::compile::CodeRef;
use crate::query::Fallible;
use crate::term::{Annotations, Prefix, Renaming, Term, names};

/// Like `options::first_option`, for these goals. `None` if this is none of them.
pub(super) fn built_in_option(
    state: &mut State,
    cx: &mut Context,
    goal: &Trigger,
) -> Fallible<Option<CodeRef>> {
    let Some(protocols) = &cx.program().protocols else {
        return Ok(None);
    };
    let (roles, mut open) = (&protocols.roles, Vec::new());
    cx.renew_bindings(goal.vars + 1);
    let Some((verb, messages)) = attempt::protocol_goal(state, cx, roles, &goal.literal, 0)? else {
        return Ok(None);
    };
    if *verb == names::ATTEMPT {
        attempt::attempt(state, cx, roles, &messages)?;
    } else if *verb == names::RESEND {
        attempt::resend(state, cx, roles, &messages)?;
    } else {
        let mut drafting = drafting(state, &cx.runtime, roles, cx.bindings);
        for message in &messages {
            let message = drafting.opened(
                &drafting.bindings.resolve(message, 0),
                *verb == names::ENACT,
            )?;
            drafting.fill(&message, false)?;
            open.push(message);
        }
    }
    cx.bindings.bind(goal.vars, Term::list(open));
    Ok(Some(protocols.completing.clone()))
}

/// Takes the step of the built-in plan: starts the next of the agent's plans, or finishes.
pub(super) fn step(state: &mut State, cx: &mut Context, id: Id) {
    let next = cx
        .program()
        .roles()
        .map_or(Ok(None), |roles| next_plan(state, cx, roles, id));
    match next {
        Ok(Some((plan, goal))) => adopt::adopt(state, cx, plan, goal, Some(id)),
        Ok(None) => clear::clear_intention(state, cx, id),
        Err(error) => {
            // The fault is that of the goal, and not of a plan that nobody wrote.
            let goal = frames::pop(state, cx, id).map(|frame| frame.pursued().clone());
            failure::fail(state, cx, Some(id), goal, error);
        }
    }
}

fn next_plan(
    state: &mut State,
    cx: &mut Context,
    roles: &Roles,
    id: Id,
) -> Fallible<Option<(CodeRef, Trigger)>> {
    let Some(frame) = state.circumstance[id].frames.last() else {
        return Ok(None);
    };
    let base = frame.base;
    let sends = frame.trigger.literal.name() == Some(&names::ENACT);
    let mut progress = frame
        .extra
        .as_ref()
        .map_or(Completing::Start, |extra| extra.completing);
    let messages = frames::in_frame(state, cx, id, |_, cx| {
        cx.bindings.resolve(&Term::var(0), base)
    });
    let messages: Messages = cx.checked(messages)?.items().cloned().collect();
    loop {
        let (subject, first, index) = match progress {
            Completing::Start if !messages.is_empty() => (&messages[..], 0, 0),
            Completing::Message { index, plan } if index < messages.len() => {
                if !drafting(state, &cx.runtime, roles, cx.bindings)
                    .has_gap(&messages[index], messages.len() > 1)
                {
                    progress = Completing::Message {
                        index: index + 1,
                        plan: 0,
                    };
                    continue;
                }
                (&messages[index..=index], plan, index)
            }
            _ => {
                return frames::in_frame(state, cx, id, |state, cx| {
                    finish(state, cx, roles, &messages, sends)
                })
                .map(|()| None);
            }
        };
        let mut renaming = Renaming::default();
        let literal = Term::structure(&names::COMPLETE, subject.iter().cloned());
        let literal = frames::in_frame(state, cx, id, |_, cx| {
            cx.bindings.export_with(&literal, 0, &mut renaming)
        });
        let goal = Trigger::new(Prefix::Goal, literal, Annotations::own());
        let Some((at, plan)) = completion_plan(state, cx, &goal, first)? else {
            progress = Completing::Message {
                index: index + usize::from(subject.len() == 1),
                plan: 0,
            };
            continue;
        };
        if let Some(frame) = state.circumstance.top_mut(id) {
            let is_joint = subject.len() > 1;
            frame.extra().completing = if is_joint {
                Completing::Defaults
            } else {
                Completing::Message {
                    index,
                    plan: at + 1,
                }
            };
            (frame.next, frame.awaiting) = (0, renaming.slots);
        }
        return Ok(Some((plan, goal)));
    }
}

/// The first applicable `+!complete` plan from the candidate numbered `first` on.
fn completion_plan(
    state: &mut State,
    cx: &mut Context,
    goal: &Trigger,
    first: usize,
) -> Fallible<Option<(usize, CodeRef)>> {
    let library = state.plans.hold(&cx.program().plans);
    for (at, entry) in library
        .candidates(goal.prefix, &goal.literal)
        .enumerate()
        .skip(first)
    {
        if entry.trigger().is_some_and(|own| own.literal.is_literal())
            && options::is_applicable(state, cx, &entry.code, goal)?
        {
            return Ok(Some((at, entry.code.clone())));
        }
    }
    Ok(None)
}

fn finish(
    state: &mut State,
    cx: &mut Context,
    roles: &Roles,
    messages: &[Term],
    sends: bool,
) -> Fallible<()> {
    if sends {
        return attempt::attempt(state, cx, roles, messages);
    }
    let mut drafting = drafting(state, &cx.runtime, roles, cx.bindings);
    for message in messages {
        drafting.fill(&drafting.bindings.resolve(message, 0), true)?;
    }
    Ok(())
}
