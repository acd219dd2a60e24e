//! Runs cycles: ProcMsg, SelEv with the rules that follow it, SelInt, and ExecInt with ClrInt.

use super::context::Context;
use super::select::{self, Handled};
use super::{clear, commands, execute, receive, wake};
use crate::agent::events;
use crate::agent::host::Micros;
use crate::agent::state::State;
use crate::agent::trigger::Trigger;
use crate::limits::Level;
use crate::term::{Prefix, Term, names};

/// Runs cycles until the agent is idle, must yield, or has used the budget. Says how many it ran.
#[inline]
pub(in crate::agent) fn run(state: &mut State, cx: &mut Context, budget: u32) -> u32 {
    // Reading the clock costs as much as a cycle, so timers go by the time at which this turn began.
    let now = state
        .waits
        .next_timer()
        .filter(|_| !cx.runtime.host.holds_timers())
        .map_or(0, |_| cx.runtime.host.now());
    if let Some(roles) = cx.program().roles() {
        cx.reviser(state).0.retire_by_age(roles);
    }
    if state.settings.options.requeues {
        return run_requeueing(state, cx, budget, now);
    }
    run_cycles(state, cx, budget, now)
}

/// Jason tries the events that it has put back all the time. Here that is after each cycle, so the agent can be idle.
#[cold]
fn run_requeueing(state: &mut State, cx: &mut Context, budget: u32, now: Micros) -> u32 {
    let mut cycles = 0;
    while cycles < budget && !cx.effects.must_yield() {
        let has_run = run_cycles(state, cx, 1, now) > 0;
        let handled = match state.circumstance.atomic() {
            None => select::retry_requeued(state, cx, (1, now)),
            Some(_) => Handled::Nothing,
        };
        finish_put_off(state, cx);
        if !has_run && matches!(handled, Handled::Nothing) {
            break;
        }
        cycles += 1;
    }
    cycles
}

#[inline(always)]
fn run_cycles(state: &mut State, cx: &mut Context, budget: u32, now: Micros) -> u32 {
    let (mut cycles, takes_mailed_goals) = (0, receive::may_take_mailed_goals(cx));
    let alarm = &cx.runtime.limits.alarm;
    while cycles < budget && !cx.effects.must_yield() && !alarm.is_at(Level::Stop) {
        let (room, mut handled) = ((budget - cycles, now), Handled::Nothing);
        if takes_mailed_goals && let Some(event) = receive::take_mailed_goal(state, cx) {
            handled = select::handle(state, cx, event, room);
        } else if !state.mailbox.is_empty() || state.waits.is_timer_due(now) {
            receive::receive(state, cx, now);
        } else if !state.is_busy() && !fall_asleep(state, cx) {
            break;
        }
        cycles += match handled {
            Handled::Steps(cycles) => {
                finish_put_off(state, cx);
                cycles
            }
            handled => deliberate_and_act(state, cx, handled, room),
        };
    }
    cx.runtime.meter.inspect(|meter| meter.pause());
    cycles
}

/// The rest of a cycle. Says how many cycles that makes, as a short cut may take several.
#[inline(never)]
fn deliberate_and_act(
    state: &mut State,
    cx: &mut Context,
    mut handled: Handled,
    room: (u32, Micros),
) -> u32 {
    if matches!(handled, Handled::Nothing) {
        handled = select::select_event(state, cx, room);
    }
    finish_put_off(state, cx);
    if let Handled::Steps(cycles) = handled {
        return cycles;
    }
    if state.circumstance.has_scopes() {
        clear::end_achieved_goals(state, cx);
        finish_put_off(state, cx);
    }
    let selected = state.circumstance.select_intention();
    if let Some(id) = selected {
        execute::execute_intention(state, cx, id);
        finish_put_off(state, cx);
    }
    if state.circumstance.has_scopes() && !state.is_busy() {
        clear::end_achieved_goals(state, cx);
        finish_put_off(state, cx);
    }
    if state.waits.is_watching_broadly() {
        end_cycle(
            state,
            cx,
            selected.is_some() || matches!(handled, Handled::Something),
        );
    }
    1
}

/// Tries the conditions that no particular change announces.
fn end_cycle(state: &mut State, cx: &mut Context, intentions_changed: bool) {
    if intentions_changed {
        state.waits.intentions_changed();
        events::retry_enabled(state, cx.program());
    }
    state.waits.cycle_ended();
    finish_put_off(state, cx);
}

/// Does what could not be done during a step or a query: commands, and the waking of intentions.
#[inline]
pub(in crate::agent) fn finish_put_off(state: &mut State, cx: &mut Context) {
    if cx.focus.has_commands() || state.waits.has_woken() {
        work_off(state, cx);
    }
    cx.focus.set_intention(None);
}

#[inline(never)]
fn work_off(state: &mut State, cx: &mut Context) {
    while cx.focus.has_commands() || state.waits.has_woken() {
        for command in cx.focus.take_commands() {
            commands::carry_out(state, cx, command);
        }
        for (id, event) in state.waits.take_woken() {
            wake::look_again(state, cx, id, event);
        }
    }
}

/// Raises `+jag_sleeping`, if a plan wants it and it has not been raised yet.
#[inline]
fn fall_asleep(state: &mut State, cx: &Context) -> bool {
    let falls = !state.asleep && state.library(cx.program()).features().sleep_plans;
    if falls {
        state.asleep = true;
        events::post(
            state,
            cx.program(),
            Trigger::own(Prefix::Add, Term::from(&names::SLEEPING)),
        );
    }
    falls
}
