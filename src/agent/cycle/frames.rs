//! Works on the frames of an intention: their variables, their results, and popping them.

use super::context::Context;
use crate::agent::effect::Transition;
use crate::agent::focus::Command;
use crate::agent::intention::{Frame, Id};
use crate::agent::state::State;
use crate::agent::trigger::Trigger;
use crate::term::{Args, Bindings, Renaming, Term};

/// Exchanges the bindings with the slots of an intention's top frame.
#[inline]
pub(super) fn swap_slots(state: &mut State, bindings: &mut Bindings, id: Id) {
    bindings.commit();
    if let Some(frame) = state.circumstance.top_mut(id) {
        std::mem::swap(&mut frame.slots, &mut bindings.slots);
    }
}

/// Runs something on the variables of an intention's top frame.
pub(super) fn in_frame<'p, T>(
    state: &mut State,
    cx: &mut Context<'p>,
    id: Id,
    work: impl FnOnce(&mut State, &mut Context<'p>) -> T,
) -> T {
    state.circumstance.touch(id);
    swap_slots(state, cx.bindings, id);
    cx.focus.begin_step(id);
    let result = work(state, cx);
    cx.focus.end_step();
    swap_slots(state, cx.bindings, id);
    result
}

/// Unifies a term of the intention's top frame with a free-standing one.
pub(super) fn bind_in_frame(
    state: &mut State,
    cx: &mut Context,
    id: Id,
    pattern: &Term,
    value: &Term,
) -> bool {
    in_frame(state, cx, id, |_, cx| {
        let mark = cx.bindings.mark();
        let base = cx.bindings.allocate(value.var_count());
        let unified =
            cx.bindings.unify(pattern, 0, value, base) & cx.bindings.take_fault().is_none();
        if !unified {
            cx.bindings.undo(mark);
        }
        unified
    })
}

/// What a goal hands back to its caller, as the bindings now have it.
#[inline]
pub(super) fn results(
    bindings: &Bindings,
    goal: &Trigger,
    count: usize,
    renaming: &mut Renaming,
) -> Args {
    match &goal.results {
        Some(results) => results
            .iter()
            .map(|result| bindings.export_with(result, 0, renaming))
            .collect(),
        None => (0..count as u32)
            .map(|slot| bindings.export_with(&Term::var(slot), 0, renaming))
            .collect(),
    }
}

#[inline(always)]
pub(super) fn pop(state: &mut State, cx: &mut Context, id: Id) -> Option<Frame> {
    let frame = state.circumstance.frames_mut(id).pop()?;
    cx.effects.trace(|| {
        let intention = &state.circumstance[id];
        Transition::Popped {
            intention: intention.number,
            depth: intention.frames.len(),
        }
    });
    if state.circumstance[id].failures.is_some() {
        state.circumstance.forget_failures(id);
    }
    if frame.extra.is_some() || state.circumstance.has_scopes() {
        end_deadline_and_scope(state, cx, id, &frame);
    }
    Some(frame)
}

#[inline(never)]
fn end_deadline_and_scope(state: &mut State, cx: &Context, id: Id, frame: &Frame) {
    if let Some(deadline) = frame.extra.as_ref().and_then(|extra| extra.deadline) {
        state.waits.cancel_timer(deadline);
    }
    let has_scope = |frame: &Frame| cx.program().code.get(&frame.plan).has_scope();
    if has_scope(frame) {
        state
            .waits
            .unwatch_goal(id, state.circumstance[id].frames.len());
        if !state.circumstance[id].frames.iter().rev().any(has_scope) {
            state.circumstance.leave_scopes(id);
        }
    }
}

/// Drops a frame, keeping its storage for another.
#[inline(always)]
pub(super) fn recycle(cx: &mut Context, frame: Frame) {
    let Frame {
        trigger,
        slots,
        extra,
        ..
    } = frame;
    if let Some(extra) = extra {
        drop(extra);
    }
    cx.recycle(slots);
    trigger.release(&mut cx.bindings.spares);
}

/// Pops frames until `depth` are left.
pub(super) fn unwind(state: &mut State, cx: &mut Context, id: Id, depth: usize) {
    while state.circumstance[id].frames.len() > depth {
        pop(state, cx, id);
    }
}

/// The goals from this depth up are being cut short, and so are the sub-plans that they have running.
pub(super) fn drop_reactions(state: &State, cx: &mut Context, id: Id, depth: usize) {
    if state.circumstance.has_scopes() {
        let frames = state.circumstance[id].frames.iter().skip(depth);
        for reaction in frames.flat_map(|frame| frame.reactions()) {
            cx.put_off(Command::Drop(reaction.id));
        }
    }
}

/// Gives the bindings back to the top frame. A step that changes the stack has done that already.
#[inline(always)]
pub(super) fn return_slots(state: &mut State, cx: &mut Context, id: Id) {
    if cx.focus.end_step() {
        swap_slots(state, cx.bindings, id);
    }
}
