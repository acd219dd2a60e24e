//! RelPl, ApplPl and SelAppl: finds the first relevant plan whose context holds.
//!
//! Jason's default selection takes the first option, so the three rules are one search that stops there.

use super::context::Context;
use crate::agent::host::Site;
use crate::agent::state::State;
use crate::agent::trigger::Trigger;
use crate::compile::{Code, CodeRef};
use crate::query::{Fallible, OnError};
use crate::term::Term;

/// On success the bindings are those of the plan's new frame.
#[inline(always)]
pub(super) fn first_option(
    state: &mut State,
    cx: &mut Context,
    trigger: &Trigger,
) -> Fallible<Option<CodeRef>> {
    let program = cx.program();
    let library = state.plans.hold(&program.plans);
    for entry in library.listed(trigger.prefix, &trigger.literal) {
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
    let held = cx.program().code.hold(plan);
    let code = &*held;
    measure(cx, code);
    let passed = match &code.head {
        Some(head) => head.guards_passed(trigger.literal.args()),
        None => Some(0),
    };
    let Some(start) = passed else {
        return Ok(false);
    };
    if !is_relevant(cx, code, trigger) {
        cx.bindings.take_fault();
        return Ok(false);
    }
    if code.ends_at(start) {
        return Ok(true);
    }
    cx.solve(state, &held, start, trigger.vars, OnError::Warn)
}

/// Unifies the trigger with the plan's, in new bindings.
#[inline(always)]
pub(super) fn is_relevant(cx: &mut Context, code: &Code, trigger: &Trigger) -> bool {
    let (literal, base) = (&trigger.literal, trigger.vars);
    cx.renew_bindings(base + code.vars);
    match &code.head {
        Some(head) if let Some(args) = head.args_of(literal) => {
            code.prefix == Some(trigger.prefix)
                && head.bind(args, cx.bindings, base)
                && head.bind_annots(&trigger.annots, cx.bindings, base)
        }
        _ => trigger.unifies_with(code.trigger(), cx.bindings),
    }
}

#[inline]
pub(super) fn measure(cx: &Context, plan: &Code) {
    if let Some(meter) = cx.runtime.meter {
        meter.enter(Site::Context, &plan.term, &Term::Nil, true);
    }
}
