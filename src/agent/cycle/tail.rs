//! Lets a goal in last position take over its caller's frame, so that a loop runs in constant memory.

use super::context::Context;
use super::{failure, frames};
use crate::agent::circumstance::Event;
use crate::agent::goal_states;
use crate::agent::intention::{Frame, Id};
use crate::agent::state::State;
use crate::agent::trigger::Trigger;
use crate::compile::{StepKind, same_functor};
use crate::term::{Args, Bindings, Prefix, Renaming, Term, Var, VarName};

/// A goal in last position takes its caller's frame once the stack is this deep.
/// Shallow stacks stay whole, for failure reports and for `unachieve`.
const REUSE_DEPTH: usize = 64;
/// The same, when the program could tell: by a failure plan, or by looking at its goals.
const OBSERVED_REUSE_DEPTH: usize = 10_000;

/// Jason forgets a plan that ends by calling its own goal, once that call has a plan. This does the same if the
/// program could tell. The bindings are those of the new plan.
#[inline]
pub(super) fn forget_recursive_caller(state: &mut State, cx: &mut Context, event: &mut Event) {
    let Some(id) = event.intention else { return };
    let features = state.library(cx.program()).features();
    let could_tell = features.failure_plans
        || features.state_plans
        || state.observes_goals(cx.program())
        || state.circumstance.atomic().is_some();
    if could_tell {
        forget_caller(state, cx, id, &mut event.trigger);
    }
}

#[inline(never)]
fn forget_caller(state: &mut State, cx: &mut Context, id: Id, goal: &mut Trigger) {
    let intention = &state.circumstance[id];
    let (depth, is_goal) = (intention.frames.len(), |it: &Trigger| {
        matches!(it.prefix, Prefix::Goal | Prefix::TestGoal)
    });
    let Some(caller) = intention.frames.last().filter(|caller| {
        is_goal(goal)
            && is_goal(&caller.trigger)
            && same_functor(&caller.trigger.literal, &goal.literal)
            && !state.settings.options.keeps_recursion
            && is_finished(state, cx, id, caller, depth)
    }) else {
        return;
    };
    let awaited = intention.results_awaited(depth - 1);
    if awaited > 0 {
        // The goal has taken over a frame already, so this caller awaits other results than its variables.
        if goal.results.is_some() || caller.awaiting.len() != goal.vars as usize {
            return;
        }
        let (bindings, mut renaming) = (Bindings::over(caller.slots.clone()), Renaming::default());
        renaming.slots = caller.awaiting.clone();
        let results = frames::results(&bindings, &caller.trigger, awaited, &mut renaming);
        // The new plan has no room for more variables.
        if bindings.is_faulted() || renaming.count() > goal.vars || !hand_over(goal, results) {
            return;
        }
    }
    if let Some(caller) = frames::pop(state, cx, id) {
        goal_states::announce(state, cx.program(), caller.pursued(), goal_states::ACHIEVED);
    }
    state.circumstance.leave_finished_atomic(id);
}

/// Makes these the results of the goal. False for a result under construction, which every call would copy.
fn hand_over(goal: &mut Trigger, results: Args) -> bool {
    if !results.iter().all(|it| it.is_ground() || it.is_var()) {
        return false;
    }
    let is_plain = (results.iter().zip(0..)).all(|(result, slot)| *result == Term::var(slot));
    goal.results = (!is_plain).then(|| Box::new(results.into_vec()));
    true
}

/// Called during the step that posts the goal. If the top frame has nothing left to do, it is popped,
/// and the goal must hand back the results that the frame's caller awaits. Says whether it was.
#[inline(always)]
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

#[inline(never)]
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
    if awaited > 0 && !passes_results_on(cx.bindings, &frame.trigger, awaited, renaming) {
        let known = renaming.count();
        let results = frames::results(cx.bindings, &frame.trigger, awaited, renaming);
        if !hand_over(goal, results) {
            renaming.truncate(known);
            return false;
        }
        goal.vars = renaming.count();
    }
    // The bindings keep the old frame's storage, for the new one.
    pop_spent_frames(state, cx, id, goal);
    true
}

/// Whether the caller's results are just the first variables of the goal, as those of an accumulating loop are.
#[inline(always)]
fn passes_results_on(
    bindings: &Bindings,
    caller: &Trigger,
    awaited: usize,
    renaming: &Renaming,
) -> bool {
    let leads_to = |(&passed, result)| {
        let result = bindings.follow(Var::new(result, VarName::ANONYMOUS), 0);
        result.is_err_and(|unbound| unbound.index() == passed)
    };
    let passed = renaming
        .slots
        .get(..awaited)
        .filter(|_| caller.results.is_none());
    passed.is_some_and(|passed| passed.iter().zip(0..).all(leads_to))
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
#[inline(always)]
fn is_spent(
    state: &State,
    cx: &Context,
    id: Id,
    frame: &Frame,
    callee: &Trigger,
    depth: usize,
) -> bool {
    let plans = state.library(cx.program());
    let is_handled = plans.features().failure_plans
        && failure::has_handler(state, cx, &frame.trigger)
        || frame
            .scopes()
            .iter()
            .any(|it| failure::is_handled_in(it, &frame.trigger));
    let is_observed = is_handled
        || state.observes_goals(cx.program())
        || plans.features().state_plans && goal_states::prefix_for(&frame.trigger, plans).is_some();
    is_finished(state, cx, id, frame, depth)
        && (!is_observed || depth >= OBSERVED_REUSE_DEPTH)
        && (!is_handled || same_functor(&frame.trigger.literal, &callee.literal))
}

/// Whether a frame has taken its last step, and holds nothing that its callee needs.
#[inline(always)]
fn is_finished(state: &State, cx: &Context, id: Id, frame: &Frame, depth: usize) -> bool {
    let code = cx.program().code.get(&frame.plan);
    matches!(code.steps[frame.next as usize].kind, StepKind::End)
        && !code.has_scope()
        // The plan for the callee is looked for in the scopes of the frame that is then on top.
        && (!state.has_own_choices || has_callers_scopes(state, id, depth))
        && frame
            .extra
            .as_ref()
            .is_none_or(|extra| extra.deadline.is_none())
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
