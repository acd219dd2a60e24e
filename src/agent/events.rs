//! Raises events, and tells those who wait what has changed.

use super::circumstance::{Circumstance, Event};
use super::enactment::{EnactmentId, FormId, Roles};
use super::goal_states;
use super::program::Program;
use super::state::State;
use super::trigger::Trigger;
use super::waits::{self, Retry};
use crate::limits::Limits;
use crate::query::{Error, Fallible};
use crate::term::{Annotations, Prefix, Term, names};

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

/// A fact has gained or lost these annotations. If it has come or gone, they must be all that it has.
#[inline]
pub(super) fn fact_changed(
    state: &mut State,
    program: &Program,
    literal: &Term,
    annots: &Annotations,
) {
    if state.waits.is_watching() {
        let fact = || state.beliefs.predicate(literal)?.fact(literal);
        let is_whole = || fact().is_none_or(|fact| fact.annots == *annots);
        state.waits.fact_changed(literal, annots, is_whole);
        retry_enabled(state, program);
    }
}

/// A rule whose head is as general as this, or less, has come or gone.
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
    let pending = state.waits.take_all_pending();
    raise_each_enabled(state, program, pending);
}

/// Raises again the `+enabled` events whose wait a change has ended.
#[inline]
pub(super) fn retry_enabled(state: &mut State, program: &Program) {
    match state.waits.take_woken_enabled() {
        Some(Retry::Each(forms)) => raise_each_enabled(state, program, forms),
        Some(Retry::Sweep) => start_sweep(state, program),
        None => {}
    }
}

fn start_sweep(state: &mut State, program: &Program) {
    state.circumstance.push_sweep();
    // An enactment that has a turn needs no other. Of many, each finds its events when that turn is taken.
    let open = state.enactments_mut().turns().few_with_turns();
    for (roles, enactment) in program
        .roles()
        .into_iter()
        .flat_map(|roles| open.iter().map(move |it| (roles, it)))
    {
        make_swept_due(state, roles, enactment);
    }
}

fn swept_in(state: &mut State, roles: &Roles, enactment: &EnactmentId) -> Vec<FormId> {
    let schemas = roles.schemas_of(enactment.protocol);
    (schemas.flat_map(|schema| state.waits.swept_in(schema, enactment))).collect()
}

/// Takes the events of an enactment that has a turn out of the sweeps.
pub(super) fn make_swept_due(state: &mut State, roles: &Roles, enactment: &EnactmentId) {
    for form in swept_in(state, roles, enactment) {
        state.waits.drop_pending(&form);
        raise_enabled(state, roles, form);
    }
}

fn raise_each_enabled(state: &mut State, program: &Program, forms: Vec<FormId>) {
    if let Some(roles) = program.roles() {
        (forms.into_iter()).for_each(|form| raise_enabled(state, roles, form));
    }
}

/// The event comes when its enactment has its turn.
#[inline]
pub(super) fn raise_enabled(state: &mut State, roles: &Roles, form: FormId) {
    let turn = state
        .enactments_mut()
        .turns_mut()
        .make_due(roles.enactment_of(&form), form);
    if let Some(enactment) = turn.as_ref().filter(|_| state.waits.has_sweeps()) {
        let swept = swept_in(state, roles, enactment);
        (swept.into_iter()).for_each(|form| state.waits.stop_sweep_at(form));
    }
    queue_turn(&mut state.circumstance, turn);
}

#[inline]
pub(super) fn queue_turn(circumstance: &mut Circumstance, turn: Option<EnactmentId>) {
    if let Some(enactment) = turn {
        circumstance.push_turn(enactment);
    }
}
