//! RelPl, ApplPl and SelAppl: finds the first relevant plan whose context holds.
//!
//! Jason's default selection takes the first option, so the three rules are one search that stops there.

use super::context::Context;
use crate::agent::host::Site;
use crate::agent::intention::Id;
use crate::agent::state::State;
use crate::agent::trigger::Trigger;
use crate::compile::{Code, CodeRef, Held};
use crate::query::{Fallible, OnError};
use crate::short_cuts::ShortCut;
use crate::term::{Bindings, Head, Term};

/// On success the bindings are those of the plan's new frame.
#[inline(always)]
pub(super) fn first_option(
    state: &mut State,
    cx: &mut Context,
    trigger: &Trigger,
    intention: Option<Id>,
) -> Fallible<Option<CodeRef>> {
    let program = cx.program();
    if let Some(id) = intention.filter(|_| state.circumstance.has_scopes())
        && let Some(plan) = first_subplan(state, cx, trigger, id)?
    {
        return Ok(Some(plan));
    }
    let library = state.plans.hold(&program.plans);
    for entry in library.candidates(trigger.prefix, &trigger.literal) {
        if is_applicable(state, cx, &entry.code, trigger)? {
            return Ok(Some(entry.code.clone()));
        }
    }
    Ok(None)
}

/// Whether a plan is relevant and its context holds. If so, the bindings are those of its new frame.
#[inline(always)]
pub(super) fn is_applicable(
    state: &mut State,
    cx: &mut Context,
    plan: &CodeRef,
    trigger: &Trigger,
) -> Fallible<bool> {
    let code = cx.program().code.hold(plan);
    measure(cx, &code);
    if !is_relevant(cx, &code, trigger) {
        cx.bindings.take_fault();
        return Ok(false);
    }
    cx.solve(state, &code, 0, trigger.vars, OnError::Warn)
}

/// Unifies the trigger with the plan's, in new bindings.
#[inline(always)]
fn is_relevant(cx: &mut Context, code: &Code, trigger: &Trigger) -> bool {
    if let Some((prefix, head)) = &code.head
        && cx.allows(ShortCut::PlanHead)
        && Head::suits(&trigger.literal)
    {
        let Some(args) = head
            .admit(&trigger.literal)
            .filter(|_| *prefix == trigger.prefix)
        else {
            return false;
        };
        cx.renew_bindings(trigger.vars + code.vars);
        return head.bind(args, &trigger.annots, cx.bindings, trigger.vars);
    }
    cx.renew_bindings(trigger.vars + code.vars);
    trigger.unifies_with(code.trigger(), cx.bindings)
}

#[inline]
fn measure(cx: &Context, plan: &Code) {
    if let Some(meter) = cx.runtime.meter {
        meter.enter(Site::Context, &plan.term, &Term::Nil, true);
    }
}

/// Searches the sub-plans of an intention's goals, innermost first.
#[inline(never)]
pub(super) fn first_subplan(
    state: &mut State,
    cx: &mut Context,
    trigger: &Trigger,
    id: Id,
) -> Fallible<Option<CodeRef>> {
    for id in state.circumstance.lineage(id).collect::<Vec<_>>() {
        for depth in (0..state.circumstance[id].frames.len()).rev() {
            let owner = cx
                .program()
                .code
                .hold(&state.circumstance[id].frames[depth].plan);
            for subplan in &owner.subplans {
                measure(cx, subplan);
                cx.renew_bindings(trigger.vars + subplan.vars);
                inherit(state, cx, (id, depth), subplan, trigger.vars);
                let code = Held::Made(subplan.clone());
                if !trigger.unifies_with(subplan.trigger(), cx.bindings) {
                    cx.bindings.take_fault();
                } else if cx.solve(state, &code, 0, trigger.vars, OnError::Warn)? {
                    return Ok(Some(code.to_ref()));
                }
            }
        }
    }
    Ok(None)
}

/// Gives a sub-plan the values of the variables in the triggers of the plans around it.
fn inherit(state: &State, cx: &mut Context, (id, depth): (Id, usize), subplan: &Code, base: u32) {
    let (mut inner, shared) = (&subplan.term, subplan.term.var_count());
    for frame in state.circumstance[id].frames[..=depth].iter().rev() {
        let owner = cx.program().code.get(&frame.plan);
        let Some(written) = owner
            .term
            .as_plan()
            .filter(|_| owner.subplans.iter().any(|plan| plan.term == *inner))
        else {
            continue;
        };
        let outer = Bindings::over(frame.slots.clone());
        written.trigger().each_var(|var| {
            if var.index() < shared {
                let value = cx
                    .bindings
                    .import(&outer.export(&Term::Var(var), frame.base));
                cx.bindings.unify(&Term::Var(var), base, &value, 0);
            }
        });
        inner = &owner.term;
    }
}
