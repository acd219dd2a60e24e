//! Moves an intention between the ready queue, the registry of waits and its end.

use super::context::Context;
use super::{frames, report};
use crate::agent::circumstance::Event;
use crate::agent::effect::Notice;
use crate::agent::intention::Id;
use crate::agent::state::State;
use crate::agent::waits::{Timer, Until, Wait};
use crate::agent::{events, goal_states};
use crate::snapshot::Answer;
use crate::term::{Annotations, Sym, Term, deep, names};

#[inline(always)]
pub(super) fn make_ready(state: &mut State, id: Id) {
    state.circumstance.make_ready(id);
    recheck_goal_conditions(state, id);
}

/// A goal condition is tried again whenever its intention has moved, as it may read what no change announces.
#[inline]
pub(super) fn recheck_goal_conditions(state: &mut State, id: Id) {
    if state.circumstance.has_scopes() {
        state.waits.intention_moved(id);
    }
}

pub(super) fn park(state: &mut State, cx: &Context, id: Id, wait: Wait) {
    pass_turn(state, id);
    let timer = wait.timeout.map(|millis| {
        state
            .waits
            .set_timer(cx.runtime.after(millis), Timer::Timeout(id))
    });
    if goal_states::are_followed(state, cx.program()) && wait.is_announced() {
        let intention = &state.circumstance[id];
        let reason = match (&wait.until, intention.frames.last()) {
            (Until::Request { .. }, Some(frame)) => {
                let action = report::last_step(&cx.runtime, frame);
                Some(Term::structure(&Sym::new("action"), [action]))
            }
            _ => goal_states::wait_reason(intention, &wait),
        };
        goal_states::announce_top(state, cx.program(), id, (&["waiting"], reason));
    }
    state.circumstance.set_waiting(id);
    let (waits, analysis) = state.waits_and_analysis(cx.program());
    waits.park(id, wait, timer, &analysis);
    recheck_goal_conditions(state, id);
}

/// Lets the next `+enabled` of an enactment come, if this intention was holding it back.
pub(super) fn pass_turn(state: &mut State, id: Id) {
    let turn = state
        .enactments
        .as_mut()
        .and_then(|enactments| enactments.turns_mut().intention_blocked(id));
    events::queue_turn(&mut state.circumstance, turn);
}

/// Takes an intention out of whatever queue or wait it is in, and drops the branches that it waits for.
/// Gives the event that held it, if one did.
pub(super) fn detach(state: &mut State, cx: &mut Context, id: Id) -> Option<Event> {
    let event = state.circumstance.withdraw(id);
    match state.waits.unpark(id).map(|wait| wait.until) {
        Some(Until::Branches { running, .. }) => running
            .into_iter()
            .for_each(|branch| deep(|| discard(state, cx, branch))),
        Some(until) if let Some((ticket, _)) = until.call() => cx.effects.cancel(ticket),
        _ => {}
    }
    event
}

/// Drops an intention wherever it is.
pub(super) fn discard(state: &mut State, cx: &mut Context, id: Id) {
    goal_states::announce_all(state, cx.program(), id, (&["dropped", "finished"], None));
    abandon(state, cx, id);
}

/// The same, without a word to the plans that follow its goals.
pub(super) fn abandon(state: &mut State, cx: &mut Context, id: Id) {
    frames::drop_reactions(state, cx, id, 0);
    detach(state, cx, id);
    frames::unwind(state, cx, id, 0);
    end(state, cx, id);
}

/// Drops an intention, with the one that it is a branch of.
pub(super) fn discard_whole(state: &mut State, cx: &mut Context, id: Id) {
    discard(state, cx, state.circumstance.root_of(id));
}

/// Removes an intention that has no frames and is in no queue.
#[inline]
pub(super) fn end(state: &mut State, cx: &mut Context, id: Id) {
    if let Some(enactments) = &mut state.enactments {
        events::queue_turn(
            &mut state.circumstance,
            enactments.turns_mut().intention_ended(id),
        );
    }
    if state.circumstance[id].asker.is_some() {
        answer_asker(state, cx, id, None);
    }
    cx.recycle_stack(state.circumstance.remove(id));
}

/// Sends what a `+?` plan found, or else `false`.
pub(super) fn answer_asker(state: &mut State, cx: &mut Context, id: Id, answer: Option<Term>) {
    let Some(asker) = state.circumstance.take_asker(id) else {
        return;
    };
    if asker.is_client() {
        let dropped = || Answer::refused("dropped", "the goal was dropped before it ended");
        let answer = answer.map_or_else(dropped, Answer::Achieved);
        return (cx.effects).notify(Notice::Ended(state.circumstance[id].number, answer));
    }
    let performative = if answer.is_some() {
        &names::TELL
    } else {
        &names::UNTELL
    };
    cx.outbox(state).reply(
        &asker.agent,
        performative,
        answer.unwrap_or(asker.question),
        asker.message,
    );
}

/// If a client waits for this intention, tells it why its goal has failed.
pub(super) fn fail_client(state: &mut State, cx: &mut Context, id: Id, details: &Annotations) {
    let intention = &state.circumstance[id];
    if intention.asker.as_ref().is_some_and(|it| it.is_client()) {
        let detail = |name| details.value_of(name).map(Term::to_plain);
        let error = detail(&names::ERROR).unwrap_or_else(|| "failed".into());
        let answer = Answer::refused(&error, detail(&names::ERROR_MSG).unwrap_or_default());
        cx.effects.notify(Notice::Ended(intention.number, answer));
        state.circumstance.take_asker(id);
    }
}
