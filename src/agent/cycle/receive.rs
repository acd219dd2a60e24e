//! ProcMsg, and perception: takes in what has reached the agent since the last cycle.

use super::at_hand::AtHand;
use super::context::Context;
use super::players::{self, RoleNews};
use super::{kqml, observe, unqueued, wake};
use crate::agent::effect::Transition;
use crate::agent::events;
use crate::agent::mailbox::Input;
use crate::agent::state::State;
use crate::agent::trigger::Trigger;
use crate::term::{Prefix, Term, names};

/// All inputs, one message, and the timers that are due.
/// True if the event of the message is the one to select now, and so is at hand instead of in the queue.
#[inline(always)]
pub(super) fn receive(state: &mut State, cx: &mut Context, event: &mut AtHand) -> bool {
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
    if let Some(message) = state.mailbox.messages().front() {
        cx.effects.trace(|| Transition::Received(message.clone()));
        if message.instance.is_some() || !kqml::is_one_literal(state, cx, message) {
            take_other_message(state, cx);
        } else if let Some(message) = state.mailbox.take_message()
            && kqml::receive_literal(state, cx, message, event)
        {
            if !events::announce(state, cx.program(), event) {
                event.take();
            } else if unqueued::has_this_event(state, cx) {
                return true;
            } else {
                state.circumstance.push_event(event.take());
            }
        }
    }
    while let Some(timer) = state.waits.take_due_timer(cx.turn.now) {
        wake::fire(state, cx, timer);
    }
    false
}

#[inline(never)]
fn take_other_message(state: &mut State, cx: &mut Context) {
    if let Some(mut message) = state.mailbox.take_message() {
        match message.instance.take() {
            Some(instance) => observe::receive(state, cx, message, &instance),
            None => match RoleNews::of(&message) {
                Some(news) => players::receive(state, cx, news, &message),
                None => kqml::receive(state, cx, message),
            },
        }
    }
}

#[inline(never)]
fn take_inputs(state: &mut State, cx: &mut Context) {
    for input in state.mailbox.take_inputs() {
        take_input(state, cx, input);
    }
}

fn take_input(state: &mut State, cx: &mut Context, input: Input) {
    match input {
        Input::Percepts(percepts) => {
            let (mut reviser, bindings) = cx.reviser(state);
            reviser.perceive(&percepts, bindings);
        }
        Input::PerceptChange(change) => {
            let (mut reviser, bindings) = cx.reviser(state);
            reviser.perceive_change(&change, bindings);
        }
        Input::Done { ticket, result } => wake::request_done(state, cx, ticket, result),
        Input::Postpone {
            ticket,
            millis,
            sequel,
        } => wake::postpone(state, cx, ticket, millis as f64, sequel),
        Input::Event(prefix, literal) => {
            events::post(state, cx.program(), Trigger::own(prefix, literal))
        }
    }
}
