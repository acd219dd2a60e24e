//! AddIM: puts the chosen plan on an intention's stack.

use super::context::Context;
use super::{failure, frames, lifecycle, unqueued};
use crate::agent::effect::Transition;
use crate::agent::intention::{Frame, FrameExtra, Id};
use crate::agent::scope::{Scope, Scopes};
use crate::agent::state::State;
use crate::agent::trigger::Trigger;
use crate::agent::waits::Timer;
use crate::compile::{Code, CodeRef};
use crate::query::Error;
use crate::short_cuts::ShortCut;
use crate::term::{Annotations, Bindings, Plan, Prefix, Renaming, Term, names};

/// Starts a plan, whose variables are the current bindings. With no intention it starts a new one.
pub(super) fn adopt(
    state: &mut State,
    cx: &mut Context,
    plan: CodeRef,
    trigger: Trigger,
    intention: Option<Id>,
) {
    adopt_within(state, cx, (plan, Scopes::new()), trigger, intention);
}

/// The same, but an intention that SelInt would take at once is given back instead of being queued.
#[inline(always)]
pub(super) fn adopt_and_select(
    state: &mut State,
    cx: &mut Context,
    plan: CodeRef,
    trigger: Trigger,
    intention: Option<Id>,
) -> Option<Id> {
    let id = start(state, cx, plan, trigger, intention)?;
    if cx.allows(ShortCut::Unqueued)
        && unqueued::has_this_step(state, cx, Some(id))
        && !state.circumstance[id].suspended
    {
        return Some(id);
    }
    lifecycle::make_ready(state, id);
    None
}

/// `adopt`, for a plan that is written within these scopes. Gives the intention, unless that has failed.
pub(super) fn adopt_within(
    state: &mut State,
    cx: &mut Context,
    (plan, scopes): (CodeRef, Scopes),
    trigger: Trigger,
    intention: Option<Id>,
) -> Option<Id> {
    let id = start(state, cx, plan, trigger, intention)?;
    lifecycle::make_ready(state, id);
    if !scopes.is_empty() {
        state
            .circumstance
            .top_mut(id)?
            .extra()
            .scopes
            .splice(..0, scopes);
    }
    Some(id)
}

#[inline(always)]
fn start(
    state: &mut State,
    cx: &mut Context,
    plan: CodeRef,
    trigger: Trigger,
    intention: Option<Id>,
) -> Option<Id> {
    let (program, most) = (cx.program(), cx.runtime.limits.goal_depth);
    cx.effects.trace(|| Transition::PlanChosen {
        plan: program.code.get(&plan).term.clone(),
    });
    let id = intention.unwrap_or_else(|| state.circumstance.start_with(cx.new_stack()));
    if state.circumstance[id].frames.len() >= most as usize {
        let what = format!("the goal `{}` recurses too deep", trigger.literal.brief());
        failure::fail(
            state,
            cx,
            Some(id),
            None,
            Error::limit(&what, "goal_depth", most),
        );
        return None;
    }
    push_frame(state, cx, plan, trigger, id, 0);
    Some(id)
}

/// Gives the current bindings a frame, for a plan that has taken this many steps.
#[inline(always)]
pub(super) fn push_frame(
    state: &mut State,
    cx: &mut Context,
    plan: CodeRef,
    trigger: Trigger,
    id: Id,
    taken: u32,
) {
    let program = cx.program();
    let code = program.code.get(&plan);
    if code.atomic {
        state.circumstance.enter_atomic(id);
    }
    let is_plain = taken > 0 || is_plain(code, &trigger) && !binds_trigger(cx.bindings, &trigger);
    let extra = if is_plain {
        None
    } else {
        prepare_extra(state, cx, id, code, &trigger)
    };
    cx.bindings.commit();
    // One event may start several atomic plans. The later ones take hold at their first step.
    let atomic = state.circumstance.atomic() == Some(id)
        || code.atomic && !state.circumstance.is_in_atomic(Some(id));
    let slots = std::mem::take(&mut cx.bindings.slots);
    let frame = Frame {
        next: taken,
        last: taken.saturating_sub(1),
        atomic,
        extra,
        ..Frame::new(plan, trigger, slots)
    };
    state.circumstance.frames_mut(id).push(frame);
    cx.effects.trace(|| {
        let intention = &state.circumstance[id];
        Transition::pushed(intention, intention.frames.len() - 1, &program.code)
    });
}

/// False if the plan opens a scope, or the goal may have a deadline.
#[inline]
pub(super) fn is_plain(code: &Code, trigger: &Trigger) -> bool {
    !code.has_scope() && trigger.annots.lone_source().is_some()
}

/// Whether the head or the context has bound a variable of the trigger.
#[inline]
pub(super) fn binds_trigger(bindings: &Bindings, trigger: &Trigger) -> bool {
    (0..trigger.vars).any(|slot| bindings.slots.get(slot).is_some())
}

/// Prepares what few frames need: a scope, a deadline, or the trigger as it is bound now.
#[inline(never)]
fn prepare_extra(
    state: &mut State,
    cx: &Context,
    id: Id,
    code: &Code,
    trigger: &Trigger,
) -> Option<Box<FrameExtra>> {
    let depth = state.circumstance[id].frames.len();
    let is_seen = binds_trigger(cx.bindings, trigger);
    let bound_trigger = is_seen
        .then(|| {
            as_bound(
                cx.bindings,
                trigger,
                state.circumstance[id].results_awaited(depth),
            )
        })
        .flatten();
    let millis = trigger
        .annots
        .value_of(&names::HARD_DEADLINE)
        .and_then(Term::as_number);
    let deadline = millis
        .filter(|_| trigger.prefix == Prefix::Goal)
        .map(|millis| {
            state.waits.set_timer(
                cx.runtime.after(millis),
                Timer::Deadline {
                    intention: id,
                    depth,
                },
            )
        });
    if code.has_scope() {
        state.circumstance.enter_scope(id);
        state.has_own_choices = true;
    }
    if let Some(condition) = code.term.as_plan().and_then(Plan::goal_condition) {
        let condition = cx.bindings.export_or_keep(condition, trigger.vars);
        let (waits, analysis) = state.waits_and_analysis(cx.program());
        waits.watch_goal(id, depth, condition, &analysis);
    }
    let scope = code
        .has_scope()
        .then(|| Scope::of(code, cx.bindings, trigger.vars));
    (bound_trigger.is_some() || deadline.is_some() || scope.is_some()).then(|| {
        Box::new(FrameExtra {
            bound_trigger,
            deadline,
            scopes: scope.into_iter().collect(),
            ..FrameExtra::default()
        })
    })
}

/// `None` if it cannot be copied, as when it contains itself.
fn as_bound(bindings: &Bindings, trigger: &Trigger, awaited: usize) -> Option<Trigger> {
    let mut renaming = Renaming::default();
    let (literal, annots) = match trigger.annots.var_count() {
        0 => {
            let literal = bindings.export_literal(&trigger.literal, 0, &mut renaming);
            (literal, trigger.annots.clone())
        }
        _ => Annotations::split(bindings.export_with(&trigger.annotated(), 0, &mut renaming)),
    };
    let results = Some(Box::new(
        frames::results(bindings, trigger, awaited, &mut renaming).into_vec(),
    ));
    let bound = Trigger {
        prefix: trigger.prefix,
        literal,
        annots,
        vars: renaming.count(),
        results,
    };
    bindings.take_fault().is_none().then_some(bound)
}
