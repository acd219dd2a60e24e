//! Ends waits: by a timer, by an answer, or because what was waited for has come.

use super::context::Context;
use super::{elapsed, failure, frames, lifecycle, trial};
use crate::agent::effect::Request;
use crate::agent::intention::Id;
use crate::agent::state::State;
use crate::agent::waits::{Timer, Until, Waiter};
use crate::agent::{events, goal_states};
use crate::query::{Error, Fallible};
use crate::term::{Term, names};

/// Ends a wait, well or badly.
fn wake(state: &mut State, cx: &mut Context, id: Id, outcome: Fallible<()>) {
    let waited = elapsed::if_timers_are_held(state, cx, id);
    let Some(wait) = state.waits.unpark(id) else {
        return;
    };
    state.circumstance.withdraw(id);
    if let Err(error) = outcome {
        return failure::fail(state, cx, Some(id), None, error);
    }
    if let Some(elapsed) = &wait.elapsed {
        let millis =
            waited.unwrap_or_else(|| cx.runtime.host.now().saturating_sub(wait.since)) / 1000;
        frames::bind_in_frame(state, cx, id, elapsed, &Term::num(millis as f64));
    }
    if wait.is_announced() && !state.circumstance[id].suspended {
        goal_states::announce_top(state, cx.program(), id, goal_states::EXECUTING);
    }
    lifecycle::make_ready(state, id);
}

pub(super) fn fire(state: &mut State, cx: &mut Context, timer: Timer) {
    match timer {
        Timer::Post(event) => events::post(state, cx.program(), event),
        Timer::Commitments(deadline) => cx.reviser(state).0.meet_deadline(deadline),
        Timer::Timeout(id) => time_out(state, cx, id),
        Timer::Deadline { intention, depth } => {
            let error = Error::new("deadline_reached", "the goal's deadline has passed");
            failure::fail_at(state, cx, intention, depth, error);
        }
    }
}

fn time_out(state: &mut State, cx: &mut Context, id: Id) {
    let Some(wait) = state.waits.of(id) else {
        return;
    };
    let outcome = match (&wait.until, &wait.elapsed) {
        (Until::Answer(ask), _) => {
            let (pattern, gathered) = (ask.pattern.clone(), ask.gathered.clone());
            cx.renew_bindings(0);
            // Of several agents, the answers so far.
            let answer = gathered.map_or(Term::from(&names::TIMEOUT), |answers| {
                Term::list(answers.iter().map(|answer| cx.bindings.import(answer)))
            });
            // The plan goes on even if this does not unify.
            frames::bind_in_frame(state, cx, id, &pattern, &answer);
            Ok(())
        }
        (&Until::Request { ticket, .. }, _) => {
            state.circumstance.touch(id);
            if let Some(sequel) = state.waits.set_sequel(id, None) {
                cx.effects.request(ticket, Request::Resume(sequel));
            }
            return;
        }
        (Until::Event(what) | Until::Condition(what), None) => Err(Error::new(
            "wait_timeout",
            format!("the time to wait for `{}` has run out", what.brief()),
        )),
        _ => Ok(()),
    };
    wake(state, cx, id, outcome);
}

/// Wakes an intention if its condition holds now, or if this is the event that it waits for.
pub(super) fn look_again(state: &mut State, cx: &mut Context, id: Id, event: Option<Term>) {
    let is_over = match (state.waits.of(id).map(|wait| wait.until.clone()), event) {
        (Some(Until::Event(wanted)), Some(event)) => {
            Ok(frames::bind_in_frame(state, cx, id, &wanted, &event))
        }
        (Some(Until::Condition(formula)), _) if state.waits.take_untried(id) => {
            if let Some((false, asked)) = trial::holds_aside(state, cx, &formula) {
                let (waits, analysis) = state.waits_and_analysis(cx.program());
                waits.has_asked(Waiter::Intention(id), asked, &analysis);
            }
            return;
        }
        (Some(Until::Condition(formula)), _) => {
            trial::track(state, cx, Waiter::Intention(id), |state, cx| {
                frames::in_frame(state, cx, id, |state, cx| cx.holds(state, &formula))
            })
        }
        _ => Ok(false),
    };
    // An action in the condition may have asked to wait, and the intention is waiting already.
    cx.focus.take_wait();
    if !matches!(is_over, Ok(false)) {
        wake(state, cx, id, is_over.map(drop));
    }
}

/// Ends the wait of an ask.
pub(super) fn take_answer(
    state: &mut State,
    cx: &mut Context,
    id: Id,
    pattern: Term,
    answer: Term,
) {
    let outcome = if frames::bind_in_frame(state, cx, id, &pattern, &answer) {
        Ok(())
    } else {
        Err(Error::new(
            "ask_failed",
            format!(
                "the answer `{}` does not unify with `{}`",
                answer.brief(),
                pattern.brief()
            ),
        ))
    };
    wake(state, cx, id, outcome);
}

pub(super) fn postpone(state: &mut State, cx: &Context, ticket: u64, millis: f64, sequel: Term) {
    if let Some(id) = state.waits.holder_of(ticket) {
        let due = cx.runtime.after(millis);
        let timer = state.waits.set_timer(due, Timer::Timeout(id));
        state.waits.set_sequel(id, Some((sequel, millis, timer)));
        state.circumstance.touch(id);
    }
}

/// The world has done what an intention asked, or says why not.
pub(super) fn request_done(
    state: &mut State,
    cx: &mut Context,
    ticket: u64,
    outcome: Result<Term, String>,
) {
    let Some(id) = state.waits.holder_of(ticket) else {
        return;
    };
    let Some(Until::Request {
        result, is_action, ..
    }) = state.waits.of(id).map(|wait| wait.until.clone())
    else {
        return;
    };
    let outcome = match (outcome, result) {
        (Err(why), _) => Err(Error::new(
            if is_action {
                "action_failed"
            } else {
                "internal_action"
            },
            why,
        )),
        // An action that has no result leaves its variables as they are.
        (Ok(Term::Nil), _) if is_action => Ok(()),
        (Ok(value), Some(call)) if call.is_internal_action() && value.is_atom(&names::FALSE) => {
            Err(Error::new(
                "ia_failed",
                format!("`{}` failed", call.brief()),
            ))
        }
        (Ok(value), Some(result)) if !frames::bind_in_frame(state, cx, id, &result, &value) => {
            Err(Error::new(
                "ia_failed",
                format!(
                    "`{}` does not unify with `{}`",
                    value.brief(),
                    result.brief()
                ),
            ))
        }
        _ => Ok(()),
    };
    wake(state, cx, id, outcome);
}
