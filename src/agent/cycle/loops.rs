//! `while` and `for`. Each round starts with the variables as they were when the loop began.

use std::sync::Arc;

use super::context::Context;
use crate::agent::intention::{Id, Loop};
use crate::agent::state::State;
use crate::compile::{Code, Held};
use crate::query::{Error, Fallible, OnError, Query};

/// A `for` has a query, all of whose solutions are found now.
pub(super) fn enter(
    state: &mut State,
    cx: &mut Context,
    id: Id,
    query: Option<Query>,
) -> Fallible<()> {
    let (mark, most, mut solutions) = (cx.bindings.mark(), cx.runtime.limits.term_size, Vec::new());
    if let Some(query) = query {
        cx.solve_all(state, query, |bindings| {
            solutions.push(bindings.solution(mark));
            solutions.len() <= most as usize
        })?;
    }
    if solutions.len() > most as usize {
        return Err(Error::limit(
            "the condition of a `for` has too many answers",
            "term_size",
            most,
        ));
    }
    let unbound = (0..mark.slots)
        .filter(|&slot| cx.bindings.slots.get(slot).is_none())
        .collect();
    if let Some(frame) = state.circumstance.top_mut(id) {
        frame.extra().loops.push(Loop {
            slot_count: mark.slots,
            unbound,
            solutions: Arc::new(solutions),
            taken: 0,
        });
    }
    Ok(())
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
    let frame = state.circumstance.top_mut(id);
    let Some(current) = frame.and_then(|frame| frame.extra().loops.last_mut()) else {
        return Ok(false);
    };
    cx.bindings.reset(current.slot_count, &current.unbound);
    let goes_on = match query {
        Some(query) => cx.solve(state, code, query, base, OnError::Warn)?,
        None => {
            current.taken += 1;
            current
                .solutions
                .get(current.taken - 1)
                .map(|solution| cx.bindings.restore(solution))
                .is_some()
        }
    };
    if !goes_on && let Some(frame) = state.circumstance.top_mut(id) {
        frame.extra().loops.pop();
    }
    Ok(goes_on)
}
