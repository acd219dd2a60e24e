//! ProcMsg, and perception: takes in what has reached the agent since the last cycle.

use super::context::Context;
use super::{kqml, observe, wake};
use crate::agent::circumstance::Event;
use crate::agent::effect::Transition;
use crate::agent::events;
use crate::agent::host::Micros;
use crate::agent::mailbox::Input;
use crate::agent::state::State;
use crate::agent::trigger::Trigger;
use crate::short_cuts::ShortCut;
use crate::term::{Annotations, Prefix, Term, names};

/// All inputs, one message, and the timers that were due at `now`.
pub(super) fn receive(state: &mut State, cx: &mut Context, now: Micros) {
    if let Some(inputs) = state.mailbox.take_inputs() {
        inputs
            .into_iter()
            .for_each(|input| take_input(state, cx, input));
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
    while let Some(timer) = state.waits.take_due_timer(now) {
        wake::fire(state, cx, timer);
    }
}

#[inline(never)]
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

/// Whether `take_mailed_goal` may serve this agent at all.
#[inline]
pub(super) fn may_take_mailed_goals(cx: &Context) -> bool {
    let features = cx.program().plans.features();
    cx.allows(ShortCut::MailedGoal)
        && !cx.effects.is_observed()
        && cx.program().protocols.is_none()
        && !(features.state_plans || features.kqml_plans || features.sleep_plans)
}

/// A short cut: takes the next message, if it is a plain `achieve` whose goal would be the event of this cycle.
#[inline]
pub(super) fn take_mailed_goal(state: &mut State, cx: &Context) -> Option<Event> {
    let next = state.mailbox.messages().front()?;
    let is_goal =
        next.performative == names::ACHIEVE && next.reply_to == 0 && next.instance.is_none();
    let is_bare = next.content.is_literal() && matches!(next.content.annots(), Term::Nil);
    let is_quiet = state.circumstance.queue().is_empty()
        && !state.waits.is_watching()
        && state.waits.next_timer().is_none();
    let is_usual = state.circumstance.atomic().is_none()
        && state.plans.changed().is_none()
        && !state.mailbox.has_inputs();
    if !(is_goal && is_bare && is_quiet && is_usual) {
        return None;
    }
    let message = state.mailbox.take_message()?;
    let teller = if message.from == *cx.runtime.name {
        &names::SELF
    } else {
        &message.from
    };
    Some(Event::new(
        Trigger::new(Prefix::Goal, message.content, Annotations::source(teller)),
        None,
    ))
}
