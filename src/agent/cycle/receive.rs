//! ProcMsg, and perception: takes in what has reached the agent since the last cycle.

use super::context::Context;
use super::{kqml, observe, unqueued, wake};
use crate::agent::circumstance::Event;
use crate::agent::effect::Transition;
use crate::agent::events;
use crate::agent::mailbox::Input;
use crate::agent::state::State;
use crate::agent::trigger::Trigger;
use crate::term::{Prefix, Term, names};

/// All inputs, one message, and the timers that are due.
/// Gives the event of the message, if that is the one to select now and so has not been queued.
#[inline(always)]
pub(super) fn receive(state: &mut State, cx: &mut Context) -> Option<Event> {
    if state.mailbox.has_inputs() {
        take_inputs(state, cx);
    }
    if std::mem::take(&mut state.asleep) {
        events::post(
            state,
            cx.program(),
            Trigger::own(Prefix::Add, Term::from(&names::AWAKING)),
        );
    }
    if let Some(mut message) = state.mailbox.take_message() {
        cx.effects.trace(|| Transition::Received(message.clone()));
        if let Some(instance) = message.instance.take() {
            observe::receive(state, cx, message, &instance);
        } else if let Some(trigger) = kqml::receive(state, cx, message)
            && let event = Event::new(trigger, None)
            && events::announce(state, cx.program(), &event)
        {
            if unqueued::has_this_event(state, cx) {
                return Some(event);
            }
            state.circumstance.push_event(event);
        }
    }
    while let Some(timer) = state.waits.take_due_timer(cx.turn.now) {
        wake::fire(state, cx, timer);
    }
    None
}

#[inline(never)]
fn take_inputs(state: &mut State, cx: &mut Context) {
    for input in state.mailbox.take_inputs().into_iter().flatten() {
        take_input(state, cx, input);
    }
}

fn take_input(state: &mut State, cx: &mut Context, input: Input) {
    match input {
        Input::Percepts(percepts) => {
            let (mut reviser, bindings) = cx.reviser(state);
            reviser.perceive(percepts, bindings);
        }
        Input::Done { ticket, result } => wake::request_done(state, cx, ticket, result),
        Input::Event(prefix, literal) => {
            events::post(state, cx.program(), Trigger::own(prefix, literal))
        }
    }
}
