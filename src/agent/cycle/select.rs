//! SelEv, and what follows from it: finds a plan for the selected event, and adopts it.

use super::at_hand::AtHand;
use super::context::Context;
use super::enabled::{self, Turn};
use super::{
    adopt, complete, failure, frameless, lifecycle, options, preference, scopes, tail, unserved,
};
use crate::agent::circumstance::{Event, Queued};
use crate::agent::effect::Transition;
use crate::agent::enactment::{Roles, is_protocol_verb, plain_parts, schema_of};
use crate::agent::goal_states;
use crate::agent::intention::Id;
use crate::agent::state::State;
use crate::compile::CodeRef;
use crate::query::Error;
use crate::term::{Prefix, names};

/// What came of an event.
pub(super) enum Handled {
    /// The next may be taken in the same cycle.
    Nothing,
    /// The cycle goes on to its step.
    Something,
    /// The same, and the step is that of this intention, which is in no queue.
    Selected(Id),
    /// The plan has taken the cycle's step too. Its intention may be carried to the next cycle.
    Stepped(Option<Id>),
}

/// Takes events until one comes to something. The first may be at hand already.
#[inline(always)]
pub(super) fn select_event(
    state: &mut State,
    cx: &mut Context,
    event: &mut AtHand,
    is_at_hand: bool,
) -> Handled {
    if !is_at_hand {
        match state.circumstance.select_event() {
            Some(Queued::Event(first)) => event.put(first),
            Some(turn) => return select_from(state, cx, Some(turn)),
            None => return Handled::Nothing,
        }
    }
    match handle(state, cx, event) {
        Handled::Nothing => select_from(state, cx, None),
        handled => handled,
    }
}

/// The same, for all but the usual first event.
#[inline(never)]
fn select_from(state: &mut State, cx: &mut Context, mut first: Option<Queued>) -> Handled {
    while let Some(queued) = first.take().or_else(|| state.circumstance.select_event()) {
        let handled = handle_queued(state, cx, queued);
        if !matches!(handled, Handled::Nothing) {
            return handled;
        }
    }
    Handled::Nothing
}

#[inline(never)]
pub(super) fn handle_queued(state: &mut State, cx: &mut Context, queued: Queued) -> Handled {
    match queued {
        Queued::Event(queued) => {
            let event = &mut AtHand::blank();
            event.put(queued);
            handle(state, cx, event)
        }
        Queued::Turn(turn) => match cx.program().roles().map(|roles| match turn {
            Some(enactment) => enabled::take_turn(state, cx, roles, enactment),
            None => enabled::sweep(state, cx, roles),
        }) {
            Some(Turn::Adopted) => Handled::Something,
            Some(Turn::Finished) => Handled::Stepped(None),
            Some(Turn::NoPlan) | None => Handled::Nothing,
        },
    }
}

/// Takes the event.
#[inline(never)]
fn handle(state: &mut State, cx: &mut Context, event: &mut AtHand) -> Handled {
    let (program, trigger, intention) = (cx.program(), &event.trigger, event.intention);
    cx.focus.set_intention(intention);
    (cx.effects)
        .trace(|| Transition::step(intention.map(|id| &state.circumstance[id]), &program.code));
    if let Some(roles) = program.roles()
        && let Some(handled) = handle_for_protocols(state, cx, roles, event)
    {
        event.take();
        return handled;
    }
    cx.effects
        .trace(|| Transition::Event(trigger.prefix, trigger.annotated()));
    if state.has_own_choices
        || state.library(program).features().context_observes_goals
        || state.beliefs.observes_goals()
    {
        return handle_with_more_choices(state, cx, event.take());
    }
    let plan = match options::first_option(state, cx, trigger) {
        Ok(Some(plan)) => plan,
        Ok(None) => return without_plan(state, cx, event.take(), None),
        Err(error) => return without_plan(state, cx, event.take(), Some(error)),
    };
    after_choice(state, cx, event);
    if let CodeRef::Program(index) = plan
        && let code = &program.code.all()[index as usize]
        && frameless::may_start(state, cx, code, event)
    {
        return Handled::Stepped(frameless::start(state, cx, code, event));
    }
    if let (Some(roles), None) = (program.roles(), intention)
        && frameless::attempt(state, cx, roles, &plan, &event.trigger)
    {
        event.take();
        return Handled::Stepped(None);
    }
    match adopt::adopt_and_select(state, cx, plan, event.take_trigger(), intention) {
        Some(id) => Handled::Selected(id),
        None => Handled::Something,
    }
}

/// No plan applies, or looking for one has had an error.
#[inline(never)]
fn without_plan(
    state: &mut State,
    cx: &mut Context,
    event: Event,
    error: Option<Box<Error>>,
) -> Handled {
    if let Some(error) = error {
        failure::fail(state, cx, event.intention, Some(event.trigger), error);
    } else if !unserved::without_plan(state, cx, event) {
        return Handled::Nothing;
    }
    Handled::Something
}

/// What comes between choosing a plan and adopting it.
#[inline(always)]
fn after_choice(state: &mut State, cx: &mut Context, event: &mut Event) {
    if event.trigger.prefix == Prefix::Goal {
        goal_states::announce(state, cx.program(), &event.trigger, goal_states::EXECUTING);
    }
    tail::forget_recursive_caller(state, cx, event);
}

/// For an agent with sub-plans or a `select__option` rule, or whose contexts may ask for this very goal.
#[cold]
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
        Ok(None) => return without_plan(state, cx, event, None),
        Err(error) => return without_plan(state, cx, event, Some(error)),
    }
    Handled::Something
}

/// Tries the events that have been put back for want of a plan, until one gets one.
#[cold]
pub(super) fn retry_requeued(state: &mut State, cx: &mut Context) -> Handled {
    let mut waiting = state.circumstance.take_requeued().into_iter();
    let handled = waiting
        .by_ref()
        .map(|trigger| handle_queued(state, cx, Queued::Event(Event::new(trigger, None))))
        .find(|handled| !matches!(handled, Handled::Nothing));
    waiting.for_each(|trigger| state.circumstance.requeue(trigger));
    if let Some(Handled::Selected(id)) = handled {
        lifecycle::make_ready(state, id);
    }
    handled.unwrap_or(Handled::Nothing)
}

/// `None` unless the event is `-enabled` of a message, or one of the goals that send or complete messages.
#[inline(never)]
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
