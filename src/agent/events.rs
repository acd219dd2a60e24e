//! Raises events, and tells those who wait what has changed.

use super::circumstance::{Circumstance, Event};
use super::enactment::{EnactmentId, FormId, Roles};
use super::intention::Id;
use super::plans::PlanLibrary;
use super::program::Program;
use super::state::State;
use super::trigger::Trigger;
use super::waits;
use crate::limits::Limits;
use crate::query::{Error, Fallible};
use crate::term::{Annotations, Prefix, Term, names};

/// Queues an event that starts a new intention.
pub(super) fn post(state: &mut State, program: &Program, trigger: Trigger) {
    raise(state, program, Event::new(trigger, None));
}

/// Queues an event, unless it is a change of belief that no plan is about. Says whether it did.
#[inline]
pub(super) fn raise(state: &mut State, program: &Program, event: Event) -> bool {
    let (trigger, plans) = (&event.trigger, state.plans.or(&program.plans));
    waits::note_event(trigger.prefix, &trigger.literal);
    if state.waits.is_watching_steps() {
        state.waits.event_raised(trigger);
    }
    let is_belief = matches!(trigger.prefix, Prefix::Add | Prefix::Delete);
    if is_belief
        && !state.circumstance.has_scopes()
        && !plans.is_relevant(trigger.prefix, &trigger.literal)
    {
        return false;
    }
    if plans.features().state_plans {
        push_pending(&mut state.circumstance, plans, event);
    } else {
        state.circumstance.push_event(event);
    }
    true
}

/// Queues an event, and then `^!goal[state(pending)]` if a plan could take that.
#[cold]
pub(super) fn push_pending(circumstance: &mut Circumstance, plans: &PlanLibrary, event: Event) {
    let pending = state_event(&event.trigger, "pending", plans);
    circumstance.push_event(event);
    pending
        .into_iter()
        .for_each(|pending| circumstance.push_event(Event::new(pending, None)));
}

/// `^!goal[state(State)]`, if a plan could take it.
pub(super) fn state_event(goal: &Trigger, state: &str, plans: &PlanLibrary) -> Option<Trigger> {
    let prefix = match goal.prefix {
        _ if !plans.features().state_plans => return None,
        Prefix::Goal => Prefix::GoalState,
        Prefix::TestGoal => Prefix::TestState,
        _ => return None,
    };
    plans.is_relevant(prefix, &goal.literal).then(|| {
        let state = Annotations::new([Term::structure(&names::STATE, [Term::atom(state)])]);
        Trigger::new(prefix, goal.literal.clone(), goal.annots.union(&state))
    })
}

/// Raises `^!goal[state(..)]` for each of the states.
#[inline]
pub(super) fn announce(state: &mut State, program: &Program, goal: &Trigger, states: &[&str]) {
    let plans = state.plans.or(&program.plans);
    if plans.features().state_plans {
        push_states(&mut state.circumstance, plans, goal, states);
    }
}

#[cold]
fn push_states(
    circumstance: &mut Circumstance,
    plans: &PlanLibrary,
    goal: &Trigger,
    states: &[&str],
) {
    // A failure plan stands in for its goal.
    let prefix = match goal.prefix {
        Prefix::GoalFailure => Prefix::Goal,
        Prefix::TestFailure => Prefix::TestGoal,
        other => other,
    };
    let goal = Trigger {
        prefix,
        ..goal.clone()
    };
    for event in states
        .iter()
        .filter_map(|state| state_event(&goal, state, plans))
    {
        circumstance.push_event(Event::new(event, None));
    }
}

/// Announces a state of every goal of an intention, innermost first.
pub(super) fn announce_stack(state: &mut State, program: &Program, id: Id, goal_state: &str) {
    if state.library(program).features().state_plans {
        let goals: Vec<Trigger> = state.circumstance[id]
            .frames
            .iter()
            .rev()
            .map(|frame| frame.trigger.clone())
            .collect();
        goals
            .iter()
            .for_each(|goal| announce(state, program, goal, &[goal_state]));
    }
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
