//! ClrInt: pops the plans that have ended, and hands their results to their callers.

use super::context::Context;
use super::{failure, frames, lifecycle, trial};
use crate::agent::goal_states;
use crate::agent::host::Site;
use crate::agent::intention::{Frame, Id};
use crate::agent::scope::Scope;
use crate::agent::state::State;
use crate::agent::waits::{Until, Wait};
use crate::compile::StepKind;
use crate::query::OnError;
use crate::term::{Args, Renaming, Term};

/// Goes on after a step: pops the plans that have ended, and queues what is left.
pub(super) fn clear_intention(state: &mut State, cx: &mut Context, id: Id) {
    if pop_ended(state, cx, id) {
        lifecycle::make_ready(state, id);
    }
}

/// Says whether the intention has a step to take. If so, it is in no queue.
#[inline(always)]
pub(super) fn pop_ended(state: &mut State, cx: &mut Context, id: Id) -> bool {
    while let Some(frame) = state.circumstance[id].frames.last() {
        let code = cx.program().code.get(&frame.plan);
        if !matches!(code.steps[frame.next as usize].kind, StepKind::End) {
            return true;
        }
        if code.goal_condition.is_some() {
            await_goal_condition(state, cx, id);
            return false;
        }
        if !finish_frame(state, cx, id) {
            return false;
        }
    }
    lifecycle::end(state, cx, id);
    false
}

#[cold]
fn await_goal_condition(state: &mut State, cx: &Context, id: Id) {
    state.circumstance.leave_finished_atomic(id);
    let wait = Wait::new(Until::GoalCondition, cx.runtime.host.now());
    lifecycle::park(state, cx, id, wait);
}

/// The same for an intention that has been queued already.
pub(super) fn clear_if_ended(state: &mut State, cx: &mut Context, id: Id) {
    let intention = &state.circumstance[id];
    let has_ended = |frame: &Frame| {
        let code = cx.program().code.get(&frame.plan);
        matches!(code.steps[frame.next as usize].kind, StepKind::End)
    };
    if intention.can_step() && intention.frames.last().is_some_and(has_ended) {
        state.circumstance.withdraw(id);
        clear_intention(state, cx, id);
    }
}

/// Pops the top frame as achieved and hands its results back. False if that made the caller fail.
#[inline(never)]
fn finish_frame(state: &mut State, cx: &mut Context, id: Id) -> bool {
    let is_handed_back = match &mut state.circumstance.frames_mut(id)[..] {
        [] => return true,
        [_] => state.circumstance[id].asker.is_none(),
        [.., caller, ended] => caller.take_ground_results(&ended.trigger, &ended.slots),
    };
    let Some(mut frame) = frames::pop(state, cx, id) else {
        return true;
    };
    goal_states::announce(state, cx.program(), frame.pursued(), goal_states::ACHIEVED);
    if !is_handed_back && !export_results(state, cx, id, &mut frame) {
        return false;
    }
    frames::recycle(cx, frame);
    true
}

/// Hands back results that have variables, or go to an asker. False if that made the caller fail.
#[inline(never)]
fn export_results(state: &mut State, cx: &mut Context, id: Id, ended: &mut Frame) -> bool {
    let (intention, mut renaming) = (&state.circumstance[id], Renaming::default());
    let awaited = intention.results_awaited(intention.frames.len());
    std::mem::swap(&mut ended.slots, &mut cx.bindings.slots);
    match cx.checked(frames::results(
        cx.bindings,
        &ended.trigger,
        awaited,
        &mut renaming,
    )) {
        Ok(results) => hand_back(state, cx, id, results, renaming.count()),
        Err(error) => {
            failure::fail(state, cx, Some(id), None, error);
            return false;
        }
    }
    true
}

fn hand_back(state: &mut State, cx: &mut Context, id: Id, results: Args, free_vars: u32) {
    let Some(caller) = state.circumstance.top_mut(id) else {
        return lifecycle::answer_asker(state, cx, id, results.into_iter().next());
    };
    let awaiting = std::mem::take(&mut caller.awaiting);
    frames::swap_slots(state, cx.bindings, id);
    let base = cx.bindings.allocate(free_vars);
    for (slot, value) in awaiting.into_iter().zip(results) {
        let value = if value.is_ground() {
            value
        } else {
            cx.bindings.instantiate(&value, base)
        };
        cx.bindings.bind(slot, value);
    }
    frames::swap_slots(state, cx.bindings, id);
}

/// Ends the goal at this depth as achieved, with whatever it was doing.
pub(super) fn succeed_at(state: &mut State, cx: &mut Context, id: Id, depth: usize) {
    frames::drop_reactions(state, cx, id, depth);
    end_at(state, cx, id, depth);
}

/// The same, but the sub-plans that react to events for it run on.
pub(super) fn end_at(state: &mut State, cx: &mut Context, id: Id, depth: usize) {
    lifecycle::detach(state, cx, id);
    frames::unwind(state, cx, id, depth + 1);
    state.circumstance.set_suspended(id, false);
    if finish_frame(state, cx, id) {
        state.circumstance.leave_finished_atomic(id);
        clear_intention(state, cx, id);
    }
}

/// Ends the goals whose `<:` condition has come to hold.
pub(super) fn end_achieved_goals(state: &mut State, cx: &mut Context) {
    for (id, depths) in trial::woken_goals(state) {
        if let Some(depth) = depths
            .into_iter()
            .find(|&depth| trial::try_goal(state, cx, (id, depth), goal_condition_holds))
        {
            succeed_at(state, cx, id, depth);
        }
    }
}

/// As in Jason, the condition does not see what the body has bound.
fn goal_condition_holds(state: &mut State, cx: &mut Context, id: Id, depth: usize) -> bool {
    let frame = &state.circumstance[id].frames[depth];
    let code = cx.program().code.hold(&frame.plan);
    let Some((query, scope)) = code.goal_condition.zip(frame.scopes().last()) else {
        return false;
    };
    cx.runtime
        .meter
        .inspect(|meter| meter.enter(Site::Context, &code.term, &Term::Nil, false));
    cx.renew_bindings(code.vars);
    scope.bind(&code.term, cx.bindings, 0);
    let holds = cx.solve(state, &code, query, 0, OnError::Warn);
    let holds = holds.unwrap_or_else(|error| {
        cx.effects.warn(error.message, code.term.span());
        false
    });
    if holds {
        let solution = Scope::of(&code, cx.bindings, 0);
        keep_solution(state, cx, id, depth, solution);
    }
    holds
}

/// What the condition has bound is among the goal's results, unless the body has bound it otherwise.
fn keep_solution(state: &mut State, cx: &mut Context, id: Id, depth: usize, solution: Scope) {
    state.circumstance.touch(id);
    let frame = &mut state.circumstance.frames_mut(id)[depth];
    cx.bindings.commit();
    std::mem::swap(&mut frame.slots, &mut cx.bindings.slots);
    let values = cx.bindings.import(&solution.values);
    for (number, value) in (0..).zip(values.items()) {
        cx.bindings
            .try_unify(value, 0, &Term::var(number), frame.base);
    }
    cx.bindings.take_fault();
    std::mem::swap(&mut frame.slots, &mut cx.bindings.slots);
}
