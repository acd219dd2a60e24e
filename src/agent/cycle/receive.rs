//! ProcMsg, and perception: takes in what has reached the agent since the last cycle.

use super::context::Context;
use super::{kqml, observe, wake};
use crate::agent::effect::Transition;
use crate::agent::events;
use crate::agent::mailbox::Input;
use crate::agent::state::State;
use crate::agent::trigger::Trigger;
use crate::term::{Prefix, Term, names};

/// All inputs, one message, and the timers that are due.
#[inline(always)]
pub(super) fn receive(state: &mut State, cx: &mut Context) {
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
        match message.instance.take() {
            Some(instance) => observe::receive(state, cx, message, &instance),
            None => kqml::receive(state, cx, message),
        }
    }
    while let Some(timer) = state.waits.take_due_timer(cx.turn.now) {
        wake::fire(state, cx, timer);
    }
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
