//! Carries out code that a person or a script gives to an agent from outside.

use super::adopt;
use super::context::Context;
use crate::agent::actions;
use crate::agent::beliefs::Insert;
use crate::agent::events;
use crate::agent::state::State;
use crate::agent::supplied::Deed;
use crate::agent::trigger::Trigger;
use crate::compile::{CodeRef, Held};
use crate::query::{Error, Fallible, OnError, compile_here};
use crate::term::{Annotations, Prefix, Step, Term, names};

/// A plan, a rule, one change of belief or one internal action takes effect at once; the action gives the
/// template as it bound it. Goals and bodies wait for the next cycle.
pub(in crate::agent) fn obey(
    state: &mut State,
    cx: &mut Context,
    code: &Term,
    template: &Term,
) -> Fallible<Option<Term>> {
    cx.renew_bindings(code.var_count());
    let step = match code.as_step() {
        Step::Sequence { first, rest } if rest.is_atom(&names::TRUE) => first,
        _ => code,
    };
    let (mut reviser, bindings) = cx.reviser(state);
    match step.as_step() {
        _ if step.as_plan().is_some() || step.as_rule().is_some() => {
            drop(reviser.change(Prefix::AddLast, step, 0, bindings)?)
        }
        Step::Prefixed(Prefix::Achieve | Prefix::Spawn, goal) if goal.is_literal() => {
            let goal = cx.checked(cx.bindings.export(goal, 0))?;
            events::post(state, cx.program(), Trigger::own(Prefix::Goal, goal));
        }
        Step::Prefixed(prefix, belief)
            if !matches!(prefix, Prefix::Achieve | Prefix::Spawn | Prefix::Test) =>
        {
            reviser
                .change(prefix, belief, 0, bindings)?
                .event()
                .into_iter()
                .for_each(|event| reviser.post(event))
        }
        _ if step.as_trigger().is_some() => {
            reviser.add_plan(step, &Term::from(&names::SELF), Insert::Last)?
        }
        Step::Relation => return check(state, cx, step, template).map(Some),
        Step::InternalAction if !blocks(cx, step) => {
            return check(state, cx, step, template).map(Some);
        }
        _ => start_body(state, cx, code),
    }
    Ok(None)
}

fn blocks(cx: &Context, call: &Term) -> bool {
    call.name().is_some_and(|name| {
        cx.runtime.host.is_background(name)
            || actions::builtin(name.as_str()).is_some_and(|action| action.blocks(call))
    })
}

fn check(state: &mut State, cx: &mut Context, step: &Term, template: &Term) -> Fallible<Term> {
    let (code, base) = compile_here(step, &cx.program().code, cx.bindings);
    if !cx.solve(state, &Held::Made(code), 0, base, OnError::Fail)? {
        return Err(Error::new(
            "ia_failed",
            format!("`{}` failed", step.brief()),
        ));
    }
    Ok(cx.bindings.export(template, 0))
}

fn start_body(state: &mut State, cx: &mut Context, body: &Term) {
    let goal = Trigger::new(Prefix::Goal, Term::atom("command"), Annotations::own());
    let code = cx
        .program()
        .code
        .compile(&Term::plan(goal.to_term(), body.clone()));
    cx.renew_bindings(code.vars);
    adopt::adopt(state, cx, CodeRef::Made(code), goal, None);
}

pub(in crate::agent) fn undergo(state: &mut State, cx: &mut Context, deed: Deed) {
    cx.reviser(state).0.undergo(deed);
}
