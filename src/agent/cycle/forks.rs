//! `|&|` and `|||`. Each branch is an intention of its own, which starts on a copy of the frame.

use super::context::Context;
use super::{clear, frames, lifecycle};
use crate::agent::intention::{Frame, Id};
use crate::agent::state::State;
use crate::agent::trigger::Trigger;
use crate::agent::waits::{Until, Wait};
use crate::compile::StepKind;
use crate::term::{Bindings, Prefix, Renaming, Term};

pub(super) fn fork(state: &mut State, cx: &Context, id: Id, fork: &StepKind) {
    let (
        StepKind::Fork {
            needs_all,
            branches,
            join,
        },
        Some(frame),
    ) = (fork, state.circumstance.top_mut(id))
    else {
        return;
    };
    frame.next = *join;
    // A branch remembers in `vars` how many slots it shares with its parent.
    let trigger = Trigger {
        vars: frame.slots.len(),
        ..Trigger::new(Prefix::Spawn, Term::boolean(true), Default::default())
    };
    let copy = Frame {
        base: frame.base,
        last: frame.last,
        ..Frame::new(frame.plan.clone(), trigger, frame.slots.clone())
    };
    let start = |&first: &u32| {
        state.circumstance.start_branch(
            id,
            Frame {
                next: first,
                ..copy.clone()
            },
        )
    };
    let running: Vec<Id> = branches.iter().map(start).collect();
    running
        .iter()
        .for_each(|&branch| lifecycle::make_ready(state, branch));
    let until = Until::Branches {
        running,
        needs_all: *needs_all,
    };
    lifecycle::park(state, cx, id, Wait::new(until, cx.runtime.host.now()));
}

pub(super) fn join(state: &mut State, cx: &mut Context, branch: Id) {
    let parent = state.circumstance[branch].parent;
    let frame = frames::pop(state, cx, branch);
    lifecycle::end(state, cx, branch);
    let (Some(parent), Some(frame)) = (parent, frame) else {
        return;
    };
    let (shared, mut renaming) = (frame.trigger.vars, Renaming::default());
    let theirs = Bindings::over(frame.slots);
    let values: Vec<Term> = (0..shared)
        .map(|slot| theirs.export_with(&Term::var(slot), 0, &mut renaming))
        .collect();
    frames::in_frame(state, cx, parent, |_, cx| {
        let base = cx.bindings.allocate(renaming.count());
        // Where two branches bound one variable differently, the first to finish wins.
        for (slot, value) in (0..).zip(&values) {
            cx.bindings.try_unify(&Term::var(slot), 0, value, base);
        }
    });
    lifecycle::recheck_goal_conditions(state, parent);
    if state.waits.branch_ended(parent, branch) {
        lifecycle::detach(state, cx, parent);
        clear::clear_intention(state, cx, parent);
    }
}
