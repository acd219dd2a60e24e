//! `.suspend` and `.resume`.

use super::context::Context;
use super::goals::{depth_of, is_goal};
use super::lifecycle;
use crate::agent::circumstance::Event;
use crate::agent::goal_states::{
    EXECUTING, News, announce, announce_pending, announce_top, because, wait_reason,
};
use crate::agent::intention::{Id, Status};
use crate::agent::state::State;
use crate::term::{Term, deep};

fn suspended() -> News<'static> {
    because(&["suspended"], "suspend_ia")
}

fn resumed() -> News<'static> {
    because(&["resumed"], "resume_ia")
}

pub(super) fn suspend_goals(state: &mut State, cx: &mut Context, pattern: &Term) {
    for id in state.circumstance.pursuers(pattern) {
        if depth_of(&state.circumstance, id, pattern, cx.bindings).is_some() {
            suspend(state, cx, id);
        }
    }
    // A subgoal still gets its plan, and then its intention does not run. Any other goal leaves the queue.
    let held = queued_goals(state, cx, pattern);
    for id in held.iter().filter_map(|event| event.intention) {
        state.circumstance.set_suspended(id, true);
        lifecycle::pass_turn(state, id);
    }
    let is_held =
        |event: &Event| event.intention.is_none() && is_goal(pattern, &event.trigger, cx.bindings);
    for event in state.circumstance.take_goal_events(pattern, is_held) {
        state.circumstance.suspend_goal(event.trigger);
    }
    for event in held {
        announce(state, cx.program(), &event.trigger, suspended());
    }
}

pub(super) fn suspend(state: &mut State, cx: &Context, id: Id) {
    if state.circumstance.set_suspended(id, true) {
        lifecycle::pass_turn(state, id);
        // Otherwise nothing could ever resume it.
        state.circumstance.leave_atomic(id);
        announce_top(state, cx.program(), id, suspended());
        for branch in state.waits.branches_of(id).to_vec() {
            deep(|| suspend(state, cx, branch));
        }
    }
}

pub(super) fn resume_goals(state: &mut State, cx: &mut Context, pattern: &Term) {
    for id in state.circumstance.pursuers(pattern) {
        if depth_of(&state.circumstance, id, pattern, cx.bindings).is_some() {
            resume(state, cx, id);
        }
    }
    for id in queued_goals(state, cx, pattern)
        .into_iter()
        .filter_map(|event| event.intention)
    {
        resume(state, cx, id);
    }
    for goal in state
        .circumstance
        .take_suspended_goals(|goal| is_goal(pattern, goal, cx.bindings))
    {
        announce(state, cx.program(), &goal, resumed());
        announce_pending(state, cx.program(), &goal);
        state.circumstance.push_event(Event::new(goal, None));
    }
}

fn resume(state: &mut State, cx: &Context, id: Id) {
    if !state.circumstance.set_suspended(id, false) {
        return;
    }
    announce_top(state, cx.program(), id, resumed());
    match state.circumstance[id].status {
        Status::Ready => {
            let is_atomic = state.circumstance[id]
                .frames
                .last()
                .is_some_and(|frame| frame.atomic);
            if is_atomic {
                state.circumstance.enter_atomic(id);
            }
            announce_top(state, cx.program(), id, EXECUTING);
            lifecycle::make_ready(state, id);
        }
        Status::Waiting => {
            let wait = state.waits.of(id).filter(|wait| wait.is_announced());
            if let Some(reason) = wait.map(|wait| wait_reason(&state.circumstance[id], wait)) {
                announce_top(state, cx.program(), id, (&["waiting"], reason));
            }
        }
        Status::Running | Status::InEvent => {}
    }
    for branch in state.waits.branches_of(id).to_vec() {
        deep(|| resume(state, cx, branch));
    }
}

fn queued_goals(state: &State, cx: &mut Context, pattern: &Term) -> Vec<Event> {
    state
        .circumstance
        .goal_events(pattern)
        .filter(|event| is_goal(pattern, &event.trigger, cx.bindings))
        .cloned()
        .collect()
}
