//! Raises events, and tells those who wait what has changed.

use super::circumstance::{Circumstance, Event};
use super::enactment::{EnactmentId, FormId, Roles};
use super::goal_states;
use super::program::Program;
use super::state::State;
use super::trigger::Trigger;
use super::waits;
use crate::limits::Limits;
use crate::query::{Error, Fallible};
use crate::term::{Prefix, Term, names};

/// Queues an event that starts a new intention.
pub(super) fn post(state: &mut State, program: &Program, trigger: Trigger) {
    raise(state, program, Event::new(trigger, None));
}

/// Queues an event, unless it is a change of belief that no plan is about and that holds nothing up. Says whether it did.
#[inline]
pub(super) fn raise(state: &mut State, program: &Program, event: Event) -> bool {
    let is_heard = announce(state, program, &event);
    if is_heard {
        state.circumstance.push_event(event);
    }
    is_heard
}

/// All of `raise` but the queueing.
#[inline(always)]
pub(super) fn announce(state: &mut State, program: &Program, event: &Event) -> bool {
    let (trigger, plans) = (&event.trigger, state.plans.or(&program.plans));
    waits::note_event(trigger.prefix, &trigger.literal);
    if state.waits.is_watching_steps() {
        state.waits.event_raised(trigger);
    }
    let is_belief = matches!(trigger.prefix, Prefix::Add | Prefix::Delete);
    if is_belief
        && !state.circumstance.has_scopes()
        && !plans.is_relevant(trigger.prefix, &trigger.literal)
        && (event.intention.is_none() || !state.has_event_ahead())
    {
        return false;
    }
    goal_states::announce_pending(state, program, trigger);
    true
}

/// Fails if there is no room for another event or intention.
#[inline]
pub(super) fn check_room(circumstance: &Circumstance, limits: &Limits) -> Fallible<()> {
    if circumstance.queue().len() + circumstance.intention_count() < limits.intentions as usize {
        return Ok(());
    }
    Err(Error::limit(
        "the agent has too many intentions and events",
        "intentions",
        limits.intentions,
    ))
}

/// A belief that unifies with this literal may have come or gone.
#[inline]
pub(super) fn belief_changed(state: &mut State, program: &Program, literal: &Term) {
    if state.waits.is_watching() {
        state.waits.belief_changed(literal);
        retry_enabled(state, program);
    }
}

pub(super) fn rule_changed(state: &mut State, program: &Program, head: &Term) {
    state.has_own_choices |= head.name() == Some(&names::SELECT_OPTION);
    let (waits, analysis) = state.waits_and_analysis(program);
    waits.rule_changed(head, &analysis);
    retry_enabled(state, program);
}

/// Any rule, function or plan may have changed.
pub(super) fn code_changed(state: &mut State, program: &Program) {
    state.has_own_choices |= state.selects_options();
    let (waits, analysis) = state.waits_and_analysis(program);
    waits.code_changed(&analysis);
    retry_enabled(state, program);
}

/// Raises again the `+enabled` events whose wait a change has ended.
pub(super) fn retry_enabled(state: &mut State, program: &Program) {
    if let Some(roles) = program.roles() {
        state
            .waits
            .take_woken_enabled()
            .into_iter()
            .for_each(|form| raise_enabled(state, roles, form));
    }
}

/// The event comes when its enactment has its turn.
#[inline]
pub(super) fn raise_enabled(state: &mut State, roles: &Roles, form: FormId) {
    let turn = state
        .enactments_mut()
        .turns_mut()
        .make_due(roles.enactment_of(&form), form);
    queue_turn(&mut state.circumstance, turn);
}

#[inline]
pub(super) fn queue_turn(circumstance: &mut Circumstance, turn: Option<EnactmentId>) {
    if let Some(enactment) = turn {
        circumstance.push_turn(enactment);
    }
}
