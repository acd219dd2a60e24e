//! `while` and `for`. Each round starts with the variables as they were when the loop began.

use super::context::Context;
use crate::agent::intention::{Id, Loop};
use crate::agent::state::State;
use crate::compile::{Code, Held};
use crate::query::{Fallible, OnError, Query, Search};

/// A solution that takes more steps ends the agent's turn. Those of an endless generator may take ever more,
/// and a whole turn of them would keep the run from noticing a signal.
const LONG_SEARCH: u32 = 1000;

/// A `for` has a query, which is asked for one solution at the start of each round.
pub(super) fn enter(state: &mut State, cx: &Context, id: Id, query: Option<Query>) {
    let slots = &cx.bindings.slots;
    if let Some(frame) = state.circumstance.top_mut(id) {
        frame.extra().loops.push(Loop {
            slot_count: slots.len(),
            unbound: (0..slots.len())
                .filter(|&slot| slots.get(slot).is_none())
                .collect(),
            search: query.map(|query| Box::new(Search::new(query, cx.bindings))),
            solutions: Default::default(),
            taken: 0,
        });
    }
}

/// Frees the variables of the last round, and binds them for the next if there is one. A `while` has a query.
pub(super) fn start_round(
    state: &mut State,
    cx: &mut Context,
    id: Id,
    code: &Held<Code>,
    query: Option<u32>,
    base: u32,
) -> Fallible<bool> {
    let Some(current) = innermost(state, id) else {
        return Ok(false);
    };
    cx.bindings.reset(current.slot_count, &current.unbound);
    let goes_on = match query {
        Some(query) => cx.solve(state, code, query, base, OnError::Warn)?,
        None => bind_next(state, cx, id)?,
    };
    if !goes_on && let Some(frame) = state.circumstance.top_mut(id) {
        frame.extra().loops.pop();
    }
    Ok(goes_on)
}

fn innermost(state: &mut State, id: Id) -> Option<&mut Loop> {
    state.circumstance.top_mut(id)?.extra().loops.last_mut()
}

fn bind_next(state: &mut State, cx: &mut Context, id: Id) -> Fallible<bool> {
    let Some(current) = innermost(state, id) else {
        return Ok(false);
    };
    current.taken += 1;
    let Some(mut search) = current.search.take() else {
        let known = current.solutions.get(current.taken - 1);
        return Ok(known.map(|it| cx.bindings.restore(it)).is_some());
    };
    let unbound = std::mem::take(&mut current.unbound);
    let found = cx.bind_next(state, &mut search, &unbound);
    if search.steps() > LONG_SEARCH {
        cx.effects.yield_to_world();
    }
    if let Some(current) = innermost(state, id) {
        current.unbound = unbound;
        current.search = Some(search).filter(|search| !search.is_exhausted());
    }
    found
}
