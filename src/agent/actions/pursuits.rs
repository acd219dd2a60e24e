//! Finds the goals that an action's pattern names, in the order in which Jason does.

use rustc_hash::FxHashSet;

use super::context::{Call, Inspector};
use crate::agent::intention::{Id, Intention, Status};
use crate::term::{Prefix, Term};

/// Puts intentions, given oldest first, as Jason lists them: the current one, those in events, those that wait,
/// and those that are ready.
pub(super) fn in_order(agent: &Inspector, mut ids: Vec<Id>) -> Vec<Id> {
    let (circumstance, group) = (&agent.state.circumstance, |id: &Id| group_of(agent, *id));
    ids.sort_by_key(group);
    for same in ids.chunk_by_mut(|a, b| group(a) == group(b)) {
        match group(&same[0]) {
            Group::InEvent => as_in(circumstance.events().filter_map(|it| it.intention), same),
            Group::Ready => as_in(circumstance.ready().iter().copied(), same),
            Group::Current | Group::Waiting => {}
        }
    }
    ids
}

#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Group {
    Current,
    InEvent,
    Waiting,
    Ready,
}

fn group_of(agent: &Inspector, id: Id) -> Group {
    let circumstance = &agent.state.circumstance;
    match circumstance[id].status {
        _ if Some(id) == agent.focus.intention() => Group::Current,
        Status::InEvent => Group::InEvent,
        Status::Ready if !circumstance[id].suspended && circumstance.atomic() != Some(id) => {
            Group::Ready
        }
        _ => Group::Waiting,
    }
}

/// Puts intentions in the order that they have in a queue.
fn as_in(queue: impl Iterator<Item = Id>, ids: &mut [Id]) {
    if ids.len() > 1 {
        let wanted: FxHashSet<Id> = ids.iter().copied().collect();
        let queued = queue.filter(|id| wanted.contains(id));
        ids.iter_mut().zip(queued).for_each(|(own, id)| *own = id);
    }
}

/// The intentions with a goal that may match, in that order.
pub(super) fn pursuers(agent: &Inspector, wanted: &Term) -> Vec<Id> {
    among(agent, agent.state.circumstance.pursuers(wanted), wanted)
}

fn among(agent: &Inspector, mut ids: Vec<Id>, wanted: &Term) -> Vec<Id> {
    let circumstance = &agent.state.circumstance;
    ids.retain(|&id| (circumstance[id].goals()).any(|(_, goal)| goal.may_be(wanted)));
    in_order(agent, ids)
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
    // Nothing younger comes before a match that waits.
    let mut is_enough = |id: Id| {
        let mut goals = pursued(&circumstance[id], wanted);
        is_first(&id)
            && group_of(agent, id) == Group::Waiting
            && goals.any(|goal| call.bindings.matches(wanted, 0, &goal))
    };
    let ids = among(
        agent,
        circumstance.first_pursuers(wanted, suspended, &mut is_enough),
        wanted,
    );
    let (first, last): (Vec<Id>, Vec<Id>) = ids.into_iter().partition(is_first);
    let planned = (first.into_iter().chain(last))
        .map(|id| &circumstance[id])
        .filter(|intention| intention.suspended || !suspended)
        .flat_map(|intention| pursued(intention, wanted));
    let queued = circumstance
        .goal_events(wanted)
        .map(|event| &event.trigger)
        .filter(|goal| !suspended && goal.prefix == Prefix::Goal);
    let held = circumstance.suspended_goals().iter().filter(|_| suspended);
    let unplanned = queued.chain(held).map(|goal| goal.annotated());
    bind_to_any(call, wanted, planned.chain(unplanned));
}
