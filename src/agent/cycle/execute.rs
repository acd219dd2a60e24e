//! ExecInt: takes one step of an intention, and sees to what follows from it.

use super::at_hand::AtHand;
use super::context::Context;
use super::next::Next;
use super::unqueued::{self, Carried};
use super::{clear, complete, failure, forks, frames, lifecycle, posting, steps};
use crate::agent::effect::Transition;
use crate::agent::events;
use crate::agent::focus::Command;
use crate::agent::host::Site;
use crate::agent::intention::Id;
use crate::agent::state::State;
use crate::compile::{Code, Step, StepKind};
use crate::query::Fallible;
use crate::term::deep;

/// Also takes the steps of the cycles that follow, for as long as they stay in one plan and have nothing else to do.
#[inline(never)]
pub(super) fn execute_intention(
    state: &mut State,
    cx: &mut Context,
    id: Id,
    event: &mut AtHand,
) -> Carried {
    let Some(frame) = state.circumstance.top_mut(id) else {
        lifecycle::end(state, cx, id);
        return Carried::Nothing;
    };
    let (code, base) = (cx.program().code.hold(&frame.plan), frame.base);
    let Some(mut step) = frame.advance(&code) else {
        clear::clear_intention(state, cx, id);
        return Carried::Nothing;
    };
    std::mem::swap(&mut frame.slots, &mut cx.bindings.slots);
    if frame.atomic {
        state.circumstance.enter_atomic(id);
    } else {
        // As in Jason, the first step after an atomic plan comes before anything else.
        state.circumstance.leave_atomic(id);
    }
    cx.focus.begin_step(id);
    let next = loop {
        measure(cx, &code, step);
        let table = &cx.program().code;
        (cx.effects).trace(|| Transition::step(Some(&state.circumstance[id]), table));
        cx.bindings.commit();
        if let (StepKind::Achieve(goal), true) = (&step.kind, step.is_ready()) {
            match posting::achieve(state, cx, id, (step, goal), base, event) {
                Ok(true) => {
                    lifecycle::recheck_goal_conditions(state, id);
                    return unqueued::carry_event(state, cx, event);
                }
                other => break other.map(|_| Next::Proceed),
            }
        }
        let next = match step.needs_no_frame {
            true => steps::perform_plain(state, cx, &code, step, base),
            false => steps::perform(state, cx, id, &code, step, base),
        };
        if is_usual(cx, &next)
            && unqueued::has_next_cycle(state, cx, Some(id))
            && let Some(frame) = state.circumstance.top_mut(id)
            && let Some(following) = frame.advance(&code)
        {
            std::mem::forget(next);
            cx.turn.cycles_left -= 1;
            step = following;
        } else {
            break next;
        }
    };
    frames::return_slots(state, cx, id);
    lifecycle::recheck_goal_conditions(state, id);
    after_step(state, cx, id, step, next).map_or(Carried::Nothing, Carried::Intention)
}

/// Whether the step has left nothing to see to. A command may be about this very plan, which must then not be popped first.
#[inline(always)]
fn is_usual(cx: &Context, next: &Fallible<Next>) -> bool {
    matches!(next, Ok(Next::Proceed))
        && !cx.focus.has_wait()
        && !cx.focus.has_commands()
        && !cx.bindings.is_faulted()
}

#[inline]
pub(super) fn measure(cx: &Context, plan: &Code, step: &Step) {
    if let Some(meter) = cx.runtime.meter {
        meter.enter(Site::Step, &plan.term, &step.source, true);
    }
}

/// Gives the intention if it is carried to the next cycle.
#[inline(always)]
pub(super) fn after_step(
    state: &mut State,
    cx: &mut Context,
    id: Id,
    step: &Step,
    next: Fallible<Next>,
) -> Option<Id> {
    if !is_usual(cx, &next) {
        after_unusual_step(state, cx, id, step, next);
        return None;
    }
    std::mem::forget(next);
    go_on(state, cx, id)
}

/// ClrInt. Gives the intention if it is carried to the next cycle.
#[inline(always)]
pub(super) fn go_on(state: &mut State, cx: &mut Context, id: Id) -> Option<Id> {
    if !clear::pop_ended(state, cx, id) {
        return None;
    }
    unqueued::carry_intention(state, cx, id)
}

/// The same, but the intention is queued.
fn settle(state: &mut State, cx: &mut Context, id: Id, step: &Step, next: Fallible<Next>) {
    if let Some(id) = after_step(state, cx, id, step, next) {
        lifecycle::make_ready(state, id);
    }
}

/// `execute_intention`, for the step of this cycle alone.
#[inline(never)]
pub(super) fn execute_once(state: &mut State, cx: &mut Context, id: Id) {
    let cycles_left = std::mem::take(&mut cx.turn.cycles_left);
    execute_intention(state, cx, id, &mut AtHand::blank());
    cx.turn.cycles_left = cycles_left;
}

#[inline(never)]
fn after_unusual_step(
    state: &mut State,
    cx: &mut Context,
    id: Id,
    step: &Step,
    next: Fallible<Next>,
) {
    match (next.and_then(|next| cx.checked(next)), cx.focus.take_wait()) {
        (Err(error), _) => failure::fail(state, cx, Some(id), None, error),
        (Ok(Next::Proceed), Some(wait)) => lifecycle::park(state, cx, id, wait),
        (Ok(Next::Requeue), _) if state.settings.options.new_focus => {
            settle(state, cx, id, step, Ok(Next::Proceed))
        }
        (Ok(Next::Proceed), None) => {
            lifecycle::make_ready(state, id);
            cx.put_off(Command::Clear(id));
        }
        (Ok(Next::Requeue), _) => lifecycle::make_ready(state, id),
        (Ok(Next::Raise(event)), _) if state.settings.options.new_focus => {
            let room = events::check_room(&state.circumstance, cx.runtime.limits);
            let next = room.map(|()| events::post(state, cx.program(), event.0));
            settle(state, cx, id, step, next.map(|()| Next::Proceed));
        }
        (Ok(Next::Raise(event)), _) => {
            let next = posting::raise(state, cx, id, event.0, event.1);
            settle(state, cx, id, step, Ok(next));
        }
        (Ok(Next::Settled), _) => {}
        (Ok(Next::Enter), _) => deep(|| execute_once(state, cx, id)),
        (Ok(Next::Fork), _) => forks::fork(state, cx, id, &step.kind),
        (Ok(Next::Join), _) => forks::join(state, cx, id),
        (Ok(Next::Complete), _) => complete::step(state, cx, id),
    }
}
