//! The parts of a cycle, one at a time and in any order.
//!
//! Unrelated work shifts the cycles in which an agent gets to its events and intentions. Trying them in every
//! order covers all such shifts, without trying every place for the unrelated work.

use super::at_hand::AtHand;
use super::context::Context;
use super::{execute, receive, select};
use crate::agent::intention::Id;
use crate::agent::state::State;

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Task {
    /// Takes in inputs, a message and released timers.
    Receive,
    /// Finds a plan for the event at this place in the queue.
    Event(usize),
    Step(Id),
}

/// Each with whether an atomic plan holds it back.
pub(in crate::agent) fn tasks(state: &State) -> impl Iterator<Item = (Task, bool)> {
    let circumstance = &state.circumstance;
    let is_held = |id| circumstance.atomic().is_some() && !circumstance.is_in_atomic(id);
    let has_news = !state.mailbox.is_empty() || state.waits.is_timer_due(0);
    let events = circumstance
        .queue()
        .iter()
        .enumerate()
        .map(move |(at, queued)| {
            let intention = queued.as_event().and_then(|event| event.intention);
            (Task::Event(at), is_held(intention))
        });
    let holder = circumstance
        .atomic()
        .filter(|&id| circumstance[id].can_step());
    let steps = holder
        .into_iter()
        .chain(circumstance.ready().iter().copied());
    (has_news.then_some((Task::Receive, false)).into_iter())
        .chain(events)
        .chain(steps.map(move |id| (Task::Step(id), is_held(Some(id)))))
}

pub(in crate::agent) fn perform(state: &mut State, cx: &mut Context, task: Task) {
    match task {
        Task::Receive => {
            let event = &mut AtHand::blank();
            if receive::receive(state, cx, event) {
                state.circumstance.push_event(event.take());
            }
        }
        Task::Event(at) => {
            state.circumstance.prefer_event(at);
            if let Some(queued) = state.circumstance.select_event() {
                select::handle_queued(state, cx, queued);
            }
        }
        Task::Step(id) => {
            state.circumstance.withdraw(id);
            execute::execute_once(state, cx, id);
        }
    }
}
