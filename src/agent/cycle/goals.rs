//! Finds the goals that a pattern names, on stacks and among events.

use crate::agent::circumstance::{Circumstance, Event};
use crate::agent::intention::Id;
use crate::agent::trigger::Trigger;
use crate::term::{Bindings, Term};

/// The pattern is free-standing. The bindings are only scratch space.
pub(super) fn is_goal(pattern: &Term, goal: &Trigger, bindings: &mut Bindings) -> bool {
    goal.may_be(pattern) && {
        bindings.renew(pattern.var_count());
        bindings.matches(pattern, 0, &goal.annotated())
    }
}

/// The depth of the frame that pursues the goal, if the intention is still there. As in Jason, the innermost
/// match decides which goal is meant, and if that goal calls itself the outermost call counts.
pub(super) fn depth_of(
    circumstance: &Circumstance,
    id: Id,
    pattern: &Term,
    bindings: &mut Bindings,
) -> Option<usize> {
    let intention = circumstance.contains(id).then(|| &circumstance[id])?;
    // A goal whose failure plan is still to be chosen has no frame to end.
    let mut goals = intention
        .goals()
        .filter(|(depth, _)| *depth < intention.frames.len());
    let (innermost, found) = goals.find(|(_, goal)| is_goal(pattern, goal, bindings))?;
    let meant = &found.literal;
    let outer = goals
        .filter(|(_, goal)| is_goal(meant, goal, bindings) && is_goal(pattern, goal, bindings));
    Some(outer.last().map_or(innermost, |(depth, _)| depth))
}

/// Takes the matching goals that have no plan yet out of the queue and out of suspension.
pub(super) fn take_unplanned(
    circumstance: &mut Circumstance,
    pattern: &Term,
    bindings: &mut Bindings,
) -> Vec<Event> {
    let mut taken =
        circumstance.take_goal_events(pattern, |event| is_goal(pattern, &event.trigger, bindings));
    let suspended = circumstance.take_suspended_goals(|goal| is_goal(pattern, goal, bindings));
    taken.extend(suspended.into_iter().map(|goal| Event::new(goal, None)));
    taken
}
