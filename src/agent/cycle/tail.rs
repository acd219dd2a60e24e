//! Lets a goal in last position take over its caller's frame, so that a loop runs in constant memory.

use super::context::Context;
use super::{failure, frames};
use crate::agent::events;
use crate::agent::intention::{Frame, Id};
use crate::agent::state::State;
use crate::agent::trigger::Trigger;
use crate::compile::{StepKind, same_functor};
use crate::term::{Renaming, Term};

/// A goal in last position takes its caller's frame once the stack is this deep.
/// Shallow stacks stay whole, for failure reports and for `unachieve`.
const REUSE_DEPTH: usize = 64;
/// The same, when the program could tell: by a failure plan, or by looking at its goals.
const OBSERVED_REUSE_DEPTH: usize = 10_000;

/// Called during the step that posts the goal. If the top frame has nothing left to do, it is popped,
/// and the goal must hand back the results that the frame's caller awaits. Says whether it was.
#[inline]
pub(super) fn take_over_frame(
    state: &mut State,
    cx: &mut Context,
    id: Id,
    goal: &mut Trigger,
    renaming: &mut Renaming,
) -> bool {
    state.circumstance[id].frames.len() >= REUSE_DEPTH
        && take_over_deep_frame(state, cx, id, goal, renaming)
}

fn take_over_deep_frame(
    state: &mut State,
    cx: &mut Context,
    id: Id,
    goal: &mut Trigger,
    renaming: &mut Renaming,
) -> bool {
    let intention = &state.circumstance[id];
    let depth = intention.frames.len();
    let Some(frame) = intention
        .frames
        .last()
        .filter(|frame| is_spent(state, cx, id, frame, goal, depth))
    else {
        return false;
    };
    let awaited = intention.results_awaited(depth - 1);
    if awaited > 0 {
        let known = renaming.count();
        let results = frames::results(cx.bindings, &frame.trigger, awaited, renaming);
        // A result under construction would be copied at every call.
        if !results
            .iter()
            .all(|result| result.is_ground() || result.is_var())
        {
            renaming.truncate(known);
            return false;
        }
        let is_plain = results
            .iter()
            .zip(0..)
            .all(|(result, slot)| *result == Term::var(slot));
        (goal.vars, goal.results) = (
            renaming.count(),
            (!is_plain).then(|| Box::new(results.into_vec())),
        );
    }
    // The bindings keep the old frame's storage, for the new one.
    cx.focus.end_step();
    pop_spent_frames(state, cx, id, goal);
    true
}

/// Pops the top frame, and any spent ones below that were kept for their failure plans.
fn pop_spent_frames(state: &mut State, cx: &mut Context, id: Id, goal: &Trigger) {
    if let Some(frame) = frames::pop(state, cx, id) {
        frames::recycle(cx, frame);
    }
    while let frames = &state.circumstance[id].frames
        && frames.len() > OBSERVED_REUSE_DEPTH
        && frames[frames.len() - 2..]
            .iter()
            .all(|frame| frame.awaiting.is_empty())
        && frames
            .last()
            .is_some_and(|frame| is_spent(state, cx, id, frame, goal, frames.len()))
    {
        frames::pop(state, cx, id);
    }
}

/// Whether a frame has nothing left to do once `callee` is posted.
fn is_spent(
    state: &State,
    cx: &Context,
    id: Id,
    frame: &Frame,
    callee: &Trigger,
    depth: usize,
) -> bool {
    let code = cx.program().code.get(&frame.plan);
    let plans = state.library(cx.program());
    let is_handled = failure::has_handler(state, cx, &frame.trigger)
        || frame
            .scopes()
            .iter()
            .any(|it| failure::is_handled_in(it, &frame.trigger));
    let is_observed = is_handled
        || state.observes_goals(cx.program())
        || plans.features().state_plans
            && events::state_event(&frame.trigger, "achieved", plans).is_some();
    matches!(code.steps[frame.next as usize].kind, StepKind::End)
        && !code.has_scope()
        // The plan for the callee is looked for in the scopes of the frame that is then on top.
        && (!state.has_own_choices || has_callers_scopes(state, id, depth))
        && frame
            .extra
            .as_ref()
            .is_none_or(|extra| extra.deadline.is_none())
        && (!is_observed || depth >= OBSERVED_REUSE_DEPTH)
        && (!is_handled || same_functor(&frame.trigger.literal, &callee.literal))
}

/// Whether the top frame, which is the last of `depth`, has the same scopes as the one below it.
fn has_callers_scopes(state: &State, id: Id, depth: usize) -> bool {
    let frames = &state.circumstance[id].frames[..depth];
    let mut plans = frames
        .iter()
        .rev()
        .filter(|frame| frame.is_plan())
        .map(Frame::scopes);
    match frames.last() {
        Some(top) if top.is_plan() => plans.next() == Some(plans.next().unwrap_or_default()),
        _ => true,
    }
}
