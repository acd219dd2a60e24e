//! Finds the goals that an action's pattern names, in the order in which Jason does.

use super::context::{Call, Inspector};
use crate::agent::intention::{Id, Intention, Status};
use crate::term::{Prefix, Term};

/// The intentions as Jason lists them: the current one, those in events, those that wait, and those that are ready.
pub(super) fn in_order<'a>(agent: &Inspector<'a>) -> impl Iterator<Item = Id> + 'a {
    let (circumstance, current) = (&agent.state.circumstance, agent.focus.intention());
    let in_events = circumstance.events().filter_map(|event| event.intention);
    let is_queued = move |id: &Id| match circumstance[*id].status {
        Status::InEvent => true,
        Status::Ready => !circumstance[*id].suspended && circumstance.atomic() != Some(*id),
        Status::Running | Status::Waiting => false,
    };
    let waiting = circumstance.ids().into_iter();
    let others = in_events
        .chain(waiting.filter(move |id| !is_queued(id)))
        .chain(circumstance.ready().iter().copied());
    (current.into_iter()).chain(others.filter(move |&id| Some(id) != current))
}

/// Each goal of an intention that may match, innermost first.
pub(super) fn pursued<'r>(
    intention: &'r Intention,
    wanted: &'r Term,
) -> impl Iterator<Item = Term> + 'r {
    let goals = intention.goals().map(|(_, goal)| goal);
    goals
        .filter(|goal| goal.may_be(wanted))
        .map(|goal| goal.annotated())
}

/// Unifies with the first of these free-standing goals that fits.
pub(super) fn bind_to_any(call: &mut Call, wanted: &Term, goals: impl Iterator<Item = Term>) {
    for goal in goals {
        let goal = call.bindings.import(&goal);
        if call.bindings.try_unify(wanted, 0, &goal, 0) {
            break;
        }
    }
}

/// As in Jason, `.resume(job(_))` is about one job, which lets goals queue up and go one by one.
/// The caller's own goals, and those that wait for a subgoal's plan, are looked at last.
pub(super) fn bind_to_first(call: &mut Call, agent: &Inspector, wanted: &Term, suspended: bool) {
    let circumstance = &agent.state.circumstance;
    let is_first = |&id: &Id| matches!(circumstance[id].status, Status::Waiting | Status::Ready);
    let (first, last): (Vec<Id>, Vec<Id>) = in_order(agent).partition(is_first);
    let planned = (first.into_iter().chain(last))
        .map(|id| &circumstance[id])
        .filter(|intention| intention.suspended == suspended)
        .flat_map(|intention| pursued(intention, wanted));
    let queued = circumstance
        .events()
        .map(|event| &event.trigger)
        .filter(|goal| !suspended && goal.prefix == Prefix::Goal);
    let held = circumstance.suspended_goals().iter().filter(|_| suspended);
    let unplanned = queued.chain(held).map(|goal| goal.annotated());
    bind_to_any(call, wanted, planned.chain(unplanned));
}
