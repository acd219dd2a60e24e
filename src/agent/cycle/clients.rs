//! What the clients of a live system have an agent do, between its turns.

use super::attempt;
use super::context::Context;
use crate::agent::circumstance::Event;
use crate::agent::enactment::Roles;
use crate::agent::events;
use crate::agent::intention::Asker;
use crate::agent::state::State;
use crate::agent::trigger::Trigger;
use crate::query::Fallible;
use crate::term::{Prefix, Term};

/// Sends all of a list of messages or none, and gives the list with its defaults filled in.
pub(in crate::agent) fn attempt_for_client(
    state: &mut State,
    cx: &mut Context,
    roles: &Roles,
    list: &Term,
) -> Fallible<Term> {
    cx.renew_bindings(list.var_count());
    let messages: Vec<Term> = list.items().cloned().collect();
    attempt::attempt(state, cx, roles, &messages)?;
    Ok(cx.bindings.export(list, 0))
}

/// Starts an intention, and gives its number. At its end a notice gives the template, which shares the goal's variables.
pub(in crate::agent) fn pursue_for_client(
    state: &mut State,
    cx: &mut Context,
    goal: Term,
    template: Term,
) -> Fallible<u64> {
    events::check_room(&state.circumstance, cx.runtime.limits)?;
    let goal = Trigger {
        results: Some(Box::new(vec![template.clone()])),
        ..Trigger::own(Prefix::Goal, goal)
    };
    let asker = Asker::client(cx.runtime.name.clone(), template);
    let id = state.circumstance.start_answering(asker);
    let number = state.circumstance[id].number;
    events::raise(state, cx.program(), Event::new(goal, Some(id)));
    Ok(number)
}
