//! SelEv, and what follows from it: finds a plan for the selected event, and adopts it.

use super::context::Context;
use super::enabled::{self, Turn};
use super::{adopt, complete, failure, frameless, options, preference, scopes, tail, unserved};
use crate::agent::circumstance::{Event, Queued};
use crate::agent::effect::Transition;
use crate::agent::enactment::{Roles, is_protocol_verb, plain_parts, schema_of};
use crate::agent::goal_states;
use crate::agent::host::Micros;
use crate::agent::state::State;
use crate::compile::CodeRef;
use crate::term::{Prefix, names};

/// What came of an event.
pub(super) enum Handled {
    /// The next may be taken in the same cycle.
    Nothing,
    /// The cycle goes on to its step.
    Something,
    /// The plan has started, and has taken the steps of this many cycles.
    Steps(u32),
}

/// Takes events until one comes to something. `room` is the most cycles to take, and the time for timers.
#[inline(always)]
pub(super) fn select_event(state: &mut State, cx: &mut Context, room: (u32, Micros)) -> Handled {
    while let Some(queued) = state.circumstance.select_event() {
        let handled = handle_queued(state, cx, queued, room);
        if !matches!(handled, Handled::Nothing) {
            return handled;
        }
    }
    Handled::Nothing
}

#[inline(always)]
pub(super) fn handle_queued(
    state: &mut State,
    cx: &mut Context,
    queued: Queued,
    room: (u32, Micros),
) -> Handled {
    match queued {
        Queued::Event(event) => handle(state, cx, event, room),
        Queued::Turn(turn) => match cx.program().roles().map(|roles| match turn {
            Some(enactment) => enabled::take_turn(state, cx, roles, enactment),
            None => enabled::sweep(state, cx, roles),
        }) {
            Some(Turn::Adopted) => Handled::Something,
            Some(Turn::Finished) => Handled::Steps(1),
            Some(Turn::NoPlan) | None => Handled::Nothing,
        },
    }
}

#[inline(always)]
pub(super) fn handle(
    state: &mut State,
    cx: &mut Context,
    mut event: Event,
    room: (u32, Micros),
) -> Handled {
    let (program, trigger) = (cx.program(), &event.trigger);
    cx.focus.set_intention(event.intention);
    if let Some(roles) = program.roles()
        && let Some(handled) = handle_for_protocols(state, cx, roles, &event)
    {
        return handled;
    }
    cx.effects
        .trace(|| Transition::Event(trigger.prefix, trigger.annotated()));
    if state.has_own_choices
        || state.library(program).features().context_observes_goals
        || state.beliefs.observes_goals()
    {
        return handle_with_more_choices(state, cx, event);
    }
    let chosen = options::first_option(state, cx, trigger);
    if matches!(chosen, Ok(Some(_))) {
        after_choice(state, cx, &mut event);
    }
    match chosen {
        Ok(Some(CodeRef::Program(index)))
            if let code = &program.code.all()[index as usize]
                && frameless::may_start(state, cx, code, &event) =>
        {
            return Handled::Steps(frameless::start(state, cx, code, event, room));
        }
        Ok(Some(plan))
            if let (Some(roles), None) = (program.roles(), event.intention)
                && frameless::attempt(state, cx, roles, &plan, &event.trigger) =>
        {
            return Handled::Steps(1);
        }
        Ok(Some(plan)) => adopt::adopt(state, cx, plan, event.trigger, event.intention),
        Ok(None) => {
            if !unserved::without_plan(state, cx, event) {
                return Handled::Nothing;
            }
        }
        Err(error) => failure::fail(state, cx, event.intention, Some(event.trigger), error),
    }
    Handled::Something
}

/// What comes between choosing a plan and adopting it.
#[inline]
fn after_choice(state: &mut State, cx: &mut Context, event: &mut Event) {
    if event.trigger.prefix == Prefix::Goal {
        goal_states::announce(state, cx.program(), &event.trigger, goal_states::EXECUTING);
    }
    tail::forget_recursive_caller(state, cx, event);
}

/// For an agent with sub-plans or a `select__option` rule, or whose contexts may ask for this very goal.
#[inline(never)]
fn handle_with_more_choices(state: &mut State, cx: &mut Context, mut event: Event) -> Handled {
    let trigger = &event.trigger;
    cx.focus.selected = (trigger.prefix == Prefix::Goal).then(|| Box::new(trigger.clone()));
    let (scopes, offered_to) = match event.intention {
        Some(id) => (state.circumstance.scopes_of(id).to_vec(), Vec::new()),
        None => (Vec::new(), state.circumstance.reacting_to(trigger)),
    };
    let chosen = match state.has_own_choices && state.selects_options() {
        true => preference::preferred_option(state, cx, &event, &scopes),
        false => match scopes::first_subplan(state, cx, trigger, &scopes) {
            Ok(None) => {
                options::first_option(state, cx, trigger).map(|plan| Some((plan?, Vec::new())))
            }
            found => found,
        },
    };
    cx.focus.selected = None;
    if matches!(chosen, Ok(Some(_))) {
        after_choice(state, cx, &mut event);
    }
    let trigger = &event.trigger;
    match chosen {
        Ok(Some(chosen)) => {
            adopt::adopt_within(state, cx, chosen, trigger.clone(), event.intention);
            scopes::offer(state, cx, trigger, &offered_to);
        }
        Ok(None) if scopes::offer(state, cx, trigger, &offered_to) => {}
        Ok(None) => {
            if !unserved::without_plan(state, cx, event) {
                return Handled::Nothing;
            }
        }
        Err(error) => failure::fail(state, cx, event.intention, Some(event.trigger), error),
    }
    Handled::Something
}

/// Tries the events that have been put back for want of a plan, until one gets one.
#[cold]
pub(super) fn retry_requeued(state: &mut State, cx: &mut Context, room: (u32, Micros)) -> Handled {
    let mut waiting = state.circumstance.take_requeued().into_iter();
    let handled = waiting
        .by_ref()
        .map(|trigger| handle(state, cx, Event::new(trigger, None), room))
        .find(|handled| !matches!(handled, Handled::Nothing));
    waiting.for_each(|trigger| state.circumstance.requeue(trigger));
    handled.unwrap_or(Handled::Nothing)
}

/// `None` unless the event is `-enabled` of a message, or one of the goals that send or complete messages.
fn handle_for_protocols(
    state: &mut State,
    cx: &mut Context,
    roles: &Roles,
    event: &Event,
) -> Option<Handled> {
    let (trigger, (name, args)) = (&event.trigger, plain_parts(&event.trigger.literal)?);
    let option = match (trigger.prefix, args) {
        (Prefix::Goal, [_, ..]) if is_protocol_verb(name) => {
            complete::built_in_option(state, cx, trigger)
                .transpose()?
                .map(|plan| Some((plan, trigger.clone())))
        }
        (Prefix::Delete, [message]) if *name == names::ENABLED && event.intention.is_none() => {
            let schema =
                schema_of(roles, state.enactments.as_ref()?, cx.runtime.name, message).ok()?;
            let draft = roles.draft(schema, message, cx.runtime.name);
            enabled::first_option(state, cx, roles, Prefix::Delete, (schema, &draft))
        }
        _ => return None,
    };
    cx.effects
        .trace(|| Transition::Event(trigger.prefix, trigger.annotated()));
    match option {
        Ok(Some((plan, trigger))) => {
            goal_states::announce(state, cx.program(), &trigger, goal_states::EXECUTING);
            adopt::adopt(state, cx, plan, trigger, event.intention)
        }
        Ok(None) => return Some(Handled::Nothing),
        Err(error) => failure::fail(state, cx, event.intention, Some(trigger.clone()), error),
    }
    Some(Handled::Something)
}
