//! The steps that post a goal: `!g`, `!!g`, and a `?g` that no belief answers.

use smallvec::SmallVec;

use super::at_hand::AtHand;
use super::context::Context;
use super::next::{Next, after_unheard_event};
use super::{attempt, tail};
use crate::agent::circumstance::Event;
use crate::agent::enactment::why_not_enabled;
use crate::agent::intention::Id;
use crate::agent::state::State;
use crate::agent::trigger::Trigger;
use crate::agent::{events, parse};
use crate::compile::Step;
use crate::query::{Error, Fallible};
use crate::term::{Annotations, Prefix, Renaming, Term};

/// Ends the step, with the event of the goal announced and at hand. False for an `!attempt` that needs none.
#[inline(always)]
pub(super) fn achieve(
    state: &mut State,
    cx: &mut Context,
    id: Id,
    (step, goal): (&Step, &Term),
    base: u32,
    event: &mut AtHand,
) -> Fallible<bool> {
    if let Some(roles) = cx.program().roles()
        && attempt::attempt_in_step(state, cx, roles, goal, base)?
    {
        return Ok(false);
    }
    let mut renaming = Renaming::default();
    let goal = goal_from(cx, Prefix::Goal, goal, base, &mut renaming)?;
    event.put(Event::new(goal, Some(id)));
    let goal = &mut event.trigger;
    if !(step.is_last && tail::take_over_frame(state, cx, id, goal, &mut renaming))
        && let Some(frame) = state.circumstance.top_mut(id)
    {
        if goal.vars > 0 {
            frame.awaiting = renaming.slots;
        }
        std::mem::swap(&mut frame.slots, &mut cx.bindings.slots);
    }
    cx.focus.end_step();
    events::announce(state, cx.program(), event);
    Ok(true)
}

#[inline(never)]
pub(super) fn achieve_by_queue(
    state: &mut State,
    cx: &mut Context,
    id: Id,
    step: (&Step, &Term),
    base: u32,
) -> Fallible<Next> {
    let event = &mut AtHand::blank();
    if !achieve(state, cx, id, step, base, event)? {
        return Ok(Next::Proceed);
    }
    state.circumstance.push_event(event.take());
    Ok(Next::Settled)
}

pub(super) fn spawn(state: &mut State, cx: &Context, goal: &Term, base: u32) -> Fallible<()> {
    events::check_room(&state.circumstance, cx.runtime.limits)?;
    let goal = goal_from(cx, Prefix::Goal, goal, base, &mut Renaming::default())?;
    events::post(state, cx.program(), goal);
    Ok(())
}

/// No belief answers a test goal, so a `+?` plan may.
#[inline(never)]
pub(super) fn test_by_plan(
    state: &mut State,
    cx: &Context,
    id: Id,
    formula: &Term,
    base: u32,
) -> Fallible<Next> {
    let (program, resolved) = (cx.program(), cx.bindings.resolve(formula, base));
    let may_have_plan = state
        .circumstance
        .scopes_of(id)
        .iter()
        .any(|it| it.has_relevant(Prefix::TestGoal, &resolved))
        || state
            .library(program)
            .is_relevant(Prefix::TestGoal, &resolved);
    if !resolved.is_literal() || !may_have_plan {
        let why = if resolved.is_literal() {
            "no belief matches"
        } else {
            "it is not so that"
        };
        // Arithmetic that has no value can only be shown as it is written.
        let shown = if cx.bindings.is_faulted() {
            formula
        } else {
            &resolved
        };
        let mut error = Error::new("test_goal_failed", format!("{why} `{}`", shown.brief()));
        let enacting = program.roles().zip(state.enactments.as_ref());
        error.hint = enacting.and_then(|(roles, enactments)| {
            why_not_enabled(roles, enactments, cx.runtime.name, &resolved)
        });
        return Err(error);
    }
    let mut renaming = Renaming::default();
    let goal = goal_from(cx, Prefix::TestGoal, formula, base, &mut renaming)?;
    Ok(raise(state, cx, id, goal, renaming.slots))
}

/// A free-standing goal. The renaming learns which slots its variables stand for.
#[inline(always)]
fn goal_from(
    cx: &Context,
    prefix: Prefix,
    literal: &Term,
    base: u32,
    renaming: &mut Renaming,
) -> Fallible<Trigger> {
    let literal = cx.checked(cx.bindings.export_literal(literal, base, renaming))?;
    let (literal, annots) = match &literal {
        Term::Compound(plain) if plain.is_plain_literal() => (literal, Annotations::own()),
        _ => split_goal(literal, cx)?,
    };
    Ok(Trigger {
        prefix,
        literal,
        annots,
        vars: renaming.count(),
        results: None,
    })
}

#[inline(never)]
fn split_goal(goal: Term, cx: &Context) -> Fallible<(Term, Annotations)> {
    let literal = match goal.is_literal() {
        true => goal,
        false => parse::literal_in(&goal, cx.runtime.limits)?,
    };
    let (literal, annots) = Annotations::split(literal);
    Ok((literal, annots.or_own()))
}

/// Puts the intention in an event, to wait for values for these slots.
#[inline]
pub(super) fn raise(
    state: &mut State,
    cx: &Context,
    id: Id,
    trigger: Trigger,
    awaiting: SmallVec<[u32; 4]>,
) -> Next {
    if !events::raise(state, cx.program(), Event::new(trigger, Some(id))) {
        return after_unheard_event(state);
    }
    if !awaiting.is_empty()
        && let Some(frame) = state.circumstance.top_mut(id)
    {
        frame.awaiting = awaiting;
    }
    Next::Settled
}
