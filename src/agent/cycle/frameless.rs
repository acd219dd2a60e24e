//! A short cut: takes the steps of a plan without giving it a frame, while nothing else could come between them.
//!
//! A plan that posts no goal and does not wait so ends with no frame, and no intention, ever made for it.
//! The cycles, and all that happens in them, are those that AddIM and ExecInt would give.

use super::at_hand::AtHand;
use super::context::Context;
use super::next::Next;
use super::{adopt, attempt, execute, steps, unqueued};
use crate::agent::circumstance::Event;
use crate::agent::enactment::Roles;
use crate::agent::intention::Id;
use crate::agent::state::State;
use crate::agent::trigger::Trigger;
use crate::compile::{Code, CodeRef, Held, Step, StepKind};
use crate::query::Fallible;
use crate::short_cuts::ShortCut;

/// Whether the chosen plan would take this cycle's step, and nobody could miss its frame.
#[inline(always)]
fn is_next(
    state: &State,
    cx: &Context,
    code: &Code,
    trigger: &Trigger,
    intention: Option<Id>,
) -> bool {
    unqueued::has_this_step(state, cx, intention)
        && !state.settings.options.requeues
        && !state.waits.is_watching_steps()
        && state.plans.changed().is_none()
        && !cx.program().plans.features().state_plans
        && !cx.effects.is_observed()
        && adopt::is_plain(code, trigger)
        // After a step it is too late to copy the trigger as the head has bound it.
        && (code.steps.len() == 1 || !adopt::binds_trigger(cx.bindings, trigger))
}

#[inline(always)]
pub(super) fn may_start(state: &State, cx: &Context, code: &Code, event: &Event) -> bool {
    let has_room = |id: Id| {
        let intention = &state.circumstance[id];
        (1..cx.runtime.limits.goal_depth as usize).contains(&intention.frames.len())
            && !intention.suspended
    };
    code.needs_no_frame
        && cx.allows(ShortCut::Frameless)
        && is_next(state, cx, code, &event.trigger, event.intention)
        && event.intention.is_none_or(has_room)
}

/// Takes the step of this cycle, and perhaps those of the next. Gives the intention if it is carried to the one after.
#[inline(never)]
pub(super) fn start(
    state: &mut State,
    cx: &mut Context,
    code: &Code,
    event: &mut AtHand,
) -> Option<Id> {
    let (intention, base) = (event.intention, event.trigger.vars);
    let (held, mut taken, mut step) = (Held::Program(code), 0, &code.steps[0]);
    while step.needs_no_frame {
        if taken > 0 {
            if !unqueued::has_next_cycle(state, cx, intention) {
                break;
            }
            cx.turn.cycles_left -= 1;
        }
        execute::measure(cx, code, step);
        cx.bindings.commit();
        taken += 1;
        match steps::perform_plain(state, cx, &held, step, base) {
            usual @ Ok(Next::Proceed) if !cx.bindings.is_faulted() => {
                std::mem::forget(usual);
                step = &code.steps[taken as usize];
            }
            unusual => return go_on_in_frame(state, cx, (code, taken), event, unusual),
        }
    }
    if !matches!(step.kind, StepKind::End) || !hand_back(state, cx, &event.trigger, intention) {
        let last = Ok(Next::Proceed);
        return go_on_in_frame(state, cx, (code, taken), event, last);
    }
    event.take_trigger().release(&mut cx.bindings.spares);
    let id = intention?;
    if code.atomic {
        state.circumstance.enter_atomic(id);
    }
    execute::go_on(state, cx, id)
}

/// For a plan that has taken this many steps, of which the last came to `last`.
#[cold]
fn go_on_in_frame(
    state: &mut State,
    cx: &mut Context,
    (code, taken): (&Code, u32),
    event: &mut AtHand,
    last: Fallible<Next>,
) -> Option<Id> {
    let id = (event.intention).unwrap_or_else(|| state.circumstance.start_with(cx.new_stack()));
    adopt::push_frame(
        state,
        cx,
        Held::Program(code).to_ref(),
        event.take_trigger(),
        id,
        taken,
    );
    cx.focus.set_intention(Some(id));
    let step = &code.steps[taken.saturating_sub(1) as usize];
    execute::after_step(state, cx, id, step, last)
}

/// False if the results need a frame to be handed back.
#[inline(always)]
fn hand_back(state: &mut State, cx: &Context, trigger: &Trigger, intention: Option<Id>) -> bool {
    let Some(id) = intention else {
        state.circumstance.skip_number();
        return true;
    };
    let caller = state.circumstance.top_mut(id);
    caller.is_some_and(|caller| caller.take_ground_results(trigger, &cx.bindings.slots))
}

/// Runs the whole of a new intention that is one `!attempt`. False, with nothing done, for any other and for a refusal.
pub(super) fn attempt(
    state: &mut State,
    cx: &mut Context,
    roles: &Roles,
    plan: &CodeRef,
    trigger: &Trigger,
) -> bool {
    let code = cx.program().code.get(plan);
    let [
        step @ Step {
            kind: StepKind::Achieve(goal),
            prelude: None,
            ..
        },
        _end,
    ] = &code.steps[..]
    else {
        return false;
    };
    let is_done = cx.allows(ShortCut::FramelessAttempt)
        && is_next(state, cx, code, trigger, None)
        && attempt::attempt_flat(state, cx, roles, goal, trigger.vars);
    if is_done {
        execute::measure(cx, code, step);
        state.circumstance.skip_number();
    }
    is_done
}
