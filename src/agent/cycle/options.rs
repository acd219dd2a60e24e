//! RelPl, ApplPl and SelAppl: finds the first relevant plan whose context holds.
//!
//! Jason's default selection takes the first option, so the three rules are one search that stops there.

use super::context::Context;
use crate::agent::host::Site;
use crate::agent::state::State;
use crate::agent::trigger::Trigger;
use crate::compile::{Code, CodeRef};
use crate::query::{Fallible, OnError};
use crate::short_cuts::ShortCut;
use crate::term::{Head, Term};

/// On success the bindings are those of the plan's new frame.
#[inline(always)]
pub(super) fn first_option(
    state: &mut State,
    cx: &mut Context,
    trigger: &Trigger,
) -> Fallible<Option<CodeRef>> {
    let program = cx.program();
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
pub(super) fn is_relevant(cx: &mut Context, code: &Code, trigger: &Trigger) -> bool {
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
pub(super) fn measure(cx: &Context, plan: &Code) {
    if let Some(meter) = cx.runtime.meter {
        meter.enter(Site::Context, &plan.term, &Term::Nil, true);
    }
}
