//! Learns from a condition that fails what it has asked for. Only a change to that can make it hold.

use super::context::{Context, Workspace};
use crate::agent::intention::Id;
use crate::agent::state::State;
use crate::agent::waits::Waiter;
use crate::query::Fallible;
use crate::term::Term;

/// Runs a repeatable query and leaves no mark. Also gives the literals that it has asked for, unless they were
/// too many. `None` if it has a fault, which a real try must report.
pub(super) fn aside<T>(
    state: &mut State,
    cx: &Context,
    variables: u32,
    query: impl FnOnce(&mut State, &mut Context) -> Fallible<T>,
) -> Option<(T, Option<Vec<Term>>)> {
    let mut workspace = Workspace::default();
    let mut aside = Context::new(
        cx.runtime.name,
        cx.program(),
        cx.runtime.host,
        &mut workspace,
    );
    aside.renew_bindings(variables);
    aside.focus.begin_asking();
    let found = (query(state, &mut aside).ok()?, aside.focus.end_asking());
    workspace.effects.is_empty().then_some(found)
}

/// The same for a free-standing condition.
pub(super) fn holds_aside(
    state: &mut State,
    cx: &Context,
    formula: &Term,
) -> Option<(bool, Option<Vec<Term>>)> {
    aside(state, cx, formula.var_count(), |state, cx| {
        cx.holds(state, formula)
    })
}

/// Has `try_it` try a waiter's condition. If that fails, the waiter is filed under what it has asked for.
pub(super) fn track<'p>(
    state: &mut State,
    cx: &mut Context<'p>,
    waiter: Waiter,
    try_it: impl FnOnce(&mut State, &mut Context<'p>) -> Fallible<bool>,
) -> Fallible<bool> {
    if !state.waits.is_tracked(waiter) {
        return try_it(state, cx);
    }
    cx.focus.begin_asking();
    let holds = try_it(state, cx);
    let asked = cx.focus.end_asking();
    if matches!(holds, Ok(false)) {
        let (waits, analysis) = state.waits_and_analysis(cx.program());
        waits.has_asked(waiter, asked, &analysis);
    }
    holds
}

/// The intentions with a goal whose condition has come to hold must end it. This gives those that may have one,
/// in the order in which they got a scope, each with the depths of those goals, outermost first.
pub(super) fn woken_goals(state: &mut State) -> Vec<(Id, Vec<usize>)> {
    let (mut woken, scoped) = (state.waits.take_woken_goals(), state.circumstance.scoped());
    woken.sort_by_key(|&(id, depth)| (scoped.place_of(id), id, depth));
    woken.dedup();
    let each = woken.chunk_by(|a, b| a.0 == b.0);
    each.map(|own| (own[0].0, own.iter().map(|(_, depth)| *depth).collect()))
        .collect()
}

/// Has `holds` try the condition of a goal, unless the goal has ended meanwhile.
pub(super) fn try_goal(
    state: &mut State,
    cx: &mut Context,
    (id, depth): (Id, usize),
    holds: fn(&mut State, &mut Context, Id, usize) -> bool,
) -> bool {
    let try_it = |state: &mut State, cx: &mut Context| Ok(holds(state, cx, id, depth));
    state.waits.watches_goal(id, depth)
        && track(state, cx, Waiter::GoalCondition(id, depth), try_it).is_ok_and(|holds| holds)
}
