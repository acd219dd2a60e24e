//! A short cut: takes a plan's first steps before it has a frame, while nothing else could come between them.
//!
//! A short plan so ends with no frame, and no intention, ever made for it. The cycles, and all that happens
//! in them, are those that AddIM and ExecInt would give.

use super::context::Context;
use super::execute::{self, Next};
use super::{adopt, attempt, clear};
use crate::agent::circumstance::Event;
use crate::agent::enactment::Roles;
use crate::agent::host::Micros;
use crate::agent::intention::Id;
use crate::agent::state::State;
use crate::agent::trigger::Trigger;
use crate::compile::{Code, CodeRef, Held, Step, StepKind};
use crate::short_cuts::ShortCut;

/// Whether the chosen plan would take this cycle's step, and nobody could miss its frame.
#[inline]
fn is_next(
    state: &State,
    cx: &Context,
    code: &Code,
    trigger: &Trigger,
    intention: Option<Id>,
) -> bool {
    let circumstance = &state.circumstance;
    circumstance.ready().is_empty()
        && circumstance.atomic().is_none_or(|holder| Some(holder) == intention)
        && !circumstance.has_scopes()
        && !state.settings.options.requeues
        && !state.waits.is_watching_steps()
        && state.plans.changed().is_none()
        && !cx.program().plans.features().state_plans
        && !cx.effects.is_observed()
        && !cx.focus.has_commands()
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
    code.may_start_frameless
        && cx.allows(ShortCut::Frameless)
        && is_next(state, cx, code, &event.trigger, event.intention)
        && event.intention.is_none_or(has_room)
}

/// Gives the number of cycles taken: at least one, and at most `cycles`. Timers are due if they were at `now`.
#[inline(always)]
pub(super) fn start(
    state: &mut State,
    cx: &mut Context,
    code: &Code,
    event: Event,
    (cycles, now): (u32, Micros),
) -> u32 {
    let Event {
        trigger, intention, ..
    } = event;
    let (held, mut taken, mut step) = (Held::Program(code), 0, &code.steps[0]);
    let mut last = Ok(Next::Proceed);
    while step.needs_no_frame && (taken == 0 || taken < cycles && is_alone(state, cx, now)) {
        execute::measure(cx, code, step);
        cx.bindings.commit();
        taken += 1;
        match execute::perform_plain(state, cx, &held, step, trigger.vars) {
            Ok(Next::Proceed) if !cx.bindings.is_faulted() => step = &code.steps[taken as usize],
            unusual => {
                last = unusual;
                break;
            }
        }
    }
    if matches!(step.kind, StepKind::End) && end(state, cx, code, &trigger, intention) {
        if cx.allows(ShortCut::SpareTerms) {
            trigger.release(&cx.bindings.spares);
        }
    } else {
        let id = intention.unwrap_or_else(|| state.circumstance.start());
        adopt::push_frame(state, cx, held.to_ref(), trigger, id, taken);
        cx.focus.set_intention(Some(id));
        execute::after_step(
            state,
            cx,
            id,
            &code.steps[taken.saturating_sub(1) as usize],
            last,
        );
    }
    taken.max(1)
}

/// Whether the next cycle would have only this plan's step to take.
#[inline]
fn is_alone(state: &State, cx: &Context, now: Micros) -> bool {
    state.circumstance.queue().is_empty()
        && state.mailbox.is_empty()
        && !cx.effects.must_yield()
        && !state.waits.is_timer_due(now)
}

/// False if the results need a frame to be handed back.
#[inline]
fn end(
    state: &mut State,
    cx: &mut Context,
    plan: &Code,
    trigger: &Trigger,
    intention: Option<Id>,
) -> bool {
    let Some(id) = intention else {
        state.circumstance.skip_number();
        return true;
    };
    let is_done = state
        .circumstance
        .top_mut(id)
        .is_some_and(|caller| caller.take_ground_results(trigger, &cx.bindings.slots));
    if is_done {
        if plan.atomic {
            state.circumstance.enter_atomic(id);
        }
        clear::clear_intention(state, cx, id);
    }
    is_done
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
