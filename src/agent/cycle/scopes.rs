//! Finds the sub-plans for an event, and starts them.

use super::context::Context;
use super::{adopt, options};
use crate::agent::intention::{Id, Reaction};
use crate::agent::scope::{Scope, Scopes};
use crate::agent::state::State;
use crate::agent::trigger::Trigger;
use crate::compile::CodeRef;
use crate::query::{Fallible, OnError};
use crate::term::{Bindings, Prefix};

/// A plan for an event. A sub-plan comes with the scopes that it is written in.
pub(super) type Chosen = (CodeRef, Scopes);

/// Each sub-plan, innermost scope first, with how many of the scopes it is written in.
pub(super) fn subplans(scopes: &[Scope]) -> impl Iterator<Item = (CodeRef, usize)> {
    let each = scopes.iter().enumerate().rev();
    each.flat_map(|(at, scope)| {
        scope
            .plans
            .iter()
            .map(move |it| (CodeRef::Made(it.clone()), at + 1))
    })
}

/// Unifies the trigger with a sub-plan's, in new bindings.
pub(super) fn is_relevant(
    cx: &mut Context,
    plan: &CodeRef,
    scope: &Scope,
    trigger: &Trigger,
) -> bool {
    let code = cx.program().code.get(plan);
    options::measure(cx, code);
    cx.renew_bindings(trigger.vars + code.vars);
    scope.bind(&code.term, cx.bindings, trigger.vars);
    trigger.unifies_with(code.trigger(), cx.bindings) & cx.bindings.take_fault().is_none()
}

/// On success the bindings are those of the plan's new frame.
pub(super) fn first_subplan(
    state: &mut State,
    cx: &mut Context,
    trigger: &Trigger,
    scopes: &[Scope],
) -> Fallible<Option<Chosen>> {
    for (plan, count) in subplans(scopes) {
        let code = cx.program().code.hold(&plan);
        if is_relevant(cx, &plan, &scopes[count - 1], trigger)
            && cx.solve(state, &code, 0, trigger.vars, OnError::Warn)?
        {
            return Ok(Some((plan, scopes[..count].to_vec())));
        }
    }
    Ok(None)
}

/// An external change of belief starts a sub-plan in each of these intentions that has one for it. Says whether any did.
pub(super) fn offer(state: &mut State, cx: &mut Context, trigger: &Trigger, scoped: &[Id]) -> bool {
    let mut is_served = false;
    if matches!(trigger.prefix, Prefix::Add | Prefix::Delete) {
        for &id in scoped {
            let mut depths = (0..state.circumstance[id].frames.len()).rev();
            is_served |= depths.any(|depth| react(state, cx, trigger, id, depth));
        }
    }
    is_served
}

/// Starts a sub-plan of the frame at this depth, in an intention of its own.
fn react(state: &mut State, cx: &mut Context, trigger: &Trigger, id: Id, depth: usize) -> bool {
    let frame = &state.circumstance[id].frames[depth];
    let owner = cx.program().code.get(&frame.plan);
    let is_relevant = |own: &Scope| own.has_relevant(trigger.prefix, &trigger.literal);
    if owner.subplans.is_empty()
        || !frame.is_plan()
        || !frame.scopes().last().is_some_and(is_relevant)
    {
        return false;
    }
    // Unlike a subgoal's plan, it also sees what the body has bound so far.
    let now = Scope::of(owner, &Bindings::over(frame.slots.clone()), frame.base);
    let scopes = frame.scopes().to_vec();
    let Ok(Some((plan, _))) = first_subplan(state, cx, trigger, &[now]) else {
        return false;
    };
    let Some(started) = adopt::adopt_within(state, cx, (plan, scopes), trigger.clone(), None)
    else {
        return true;
    };
    let circumstance = &mut state.circumstance;
    let top = circumstance[id]
        .frames
        .iter()
        .rfind(|frame| frame.is_plan());
    let reaction = Reaction {
        id: started,
        number: circumstance[started].number,
        goal: top
            .map(|frame| frame.pursued().to_term())
            .unwrap_or_default(),
    };
    circumstance.touch(id);
    let mut reactions = std::mem::take(&mut circumstance.frames_mut(id)[depth].extra().reactions);
    // Those that have ended are cleared out each time that the count doubles.
    if reactions.len().is_power_of_two() {
        reactions.retain(|it| circumstance.contains(it.id));
    }
    reactions.push(reaction);
    circumstance.frames_mut(id)[depth].extra().reactions = reactions;
    true
}
