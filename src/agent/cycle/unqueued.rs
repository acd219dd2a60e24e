//! A short cut: an intention or an event that is sure to be selected next goes past the queues.

use super::at_hand::AtHand;
use super::context::Context;
use super::lifecycle;
use crate::agent::intention::Id;
use crate::agent::state::State;
use crate::limits::Level;
use crate::short_cuts::ShortCut;

/// What a cycle hands to the next.
#[derive(Clone, Copy)]
pub(super) enum Carried {
    Nothing,
    /// The one that is [`AtHand`].
    Event,
    Intention(Id),
}

/// Whether SelEv would take an external event that came now, with nothing to do before.
#[inline(always)]
pub(super) fn has_this_event(state: &State, cx: &Context) -> bool {
    state.circumstance.queue().is_empty()
        && state.circumstance.atomic().is_none()
        && !state.waits.is_timer_due(cx.turn.now)
        && cx.allows(ShortCut::Unqueued)
}

/// Whether SelInt would take this intention now, with nothing to do before. `None` is one that is yet to start.
#[inline(always)]
pub(super) fn has_this_step(state: &State, cx: &Context, id: Option<Id>) -> bool {
    let circumstance = &state.circumstance;
    let is_first = match circumstance.atomic() {
        None => circumstance.ready().is_empty(),
        holder => holder == id,
    };
    is_first && !circumstance.has_scopes() && !cx.focus.has_commands() && !state.waits.has_woken()
}

/// Whether the turn has another cycle, in which nothing but this intention has anything to do.
#[inline(always)]
pub(super) fn has_next_cycle(state: &State, cx: &Context, id: Option<Id>) -> bool {
    state.mailbox.is_empty()
        && cx.turn.cycles_left > 0
        && !state.circumstance.has_event()
        && has_this_step(state, cx, id)
        && !cx.effects.must_yield()
        && !state.waits.is_timer_due(cx.turn.now)
        && !state.waits.is_watching_broadly()
        && !cx.runtime.limits.alarm.is_at(Level::Stop)
        && cx.allows(ShortCut::Unqueued)
}

/// Ends a cycle with an intention that has more steps to take. Gives it back if it is carried to the next.
#[inline(always)]
pub(super) fn carry_intention(state: &mut State, cx: &Context, id: Id) -> Option<Id> {
    if has_next_cycle(state, cx, Some(id)) {
        return Some(id);
    }
    lifecycle::make_ready(state, id);
    None
}

/// Ends a cycle with the event of an intention's goal.
#[inline(always)]
pub(super) fn carry_event(state: &mut State, cx: &Context, event: &mut AtHand) -> Carried {
    if has_next_cycle(state, cx, event.intention) {
        return Carried::Event;
    }
    state.circumstance.push_event(event.take());
    Carried::Nothing
}
