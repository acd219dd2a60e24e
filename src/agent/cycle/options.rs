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
    if (code.head.as_ref()).is_some_and(|head| !head.admits(trigger.literal.args())) {
        return Ok(false);
    }
    if !is_relevant(cx, &code, trigger) {
        cx.bindings.take_fault();
        return Ok(false);
    }
    cx.solve(state, &code, 0, trigger.vars, OnError::Warn)
}

/// Unifies the trigger with the plan's, in new bindings.
#[inline(always)]
pub(super) fn is_relevant(cx: &mut Context, code: &Code, trigger: &Trigger) -> bool {
    let (Some(head), literal) = (&code.head, &trigger.literal) else {
        cx.renew_bindings(trigger.vars + code.vars);
        return trigger.unifies_with(code.trigger(), cx.bindings);
    };
    let (own, args, base) = (head.literal(), literal.args(), trigger.vars);
    if code.prefix != Some(trigger.prefix)
        || (own.args().len(), own.is_negated()) != (args.len(), literal.is_negated())
        || own.name() != literal.name()
    {
        return false;
    }
    cx.renew_bindings(base + code.vars);
    head.bind(args, cx.bindings, base)
        && cx.bindings.unify_namespaces(own, base, literal, 0)
        && head.bind_annots(&trigger.annots, cx.bindings, base)
}

#[inline]
pub(super) fn measure(cx: &Context, plan: &Code) {
    if let Some(meter) = cx.runtime.meter {
        meter.enter(Site::Context, &plan.term, &Term::Nil, true);
    }
}
