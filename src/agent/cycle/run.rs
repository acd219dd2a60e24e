//! Runs cycles: ProcMsg, SelEv with the rules that follow it, SelInt, and ExecInt with ClrInt.

use super::at_hand::AtHand;
use super::context::Context;
use super::select::{self, Handled};
use super::unqueued::Carried;
use super::{clear, commands, execute, receive, wake};
use crate::agent::events;
use crate::agent::state::State;
use crate::agent::trigger::Trigger;
use crate::limits::Level;
use crate::term::{Prefix, Term, names};

/// Runs cycles until the agent is idle, must yield, or has used the budget. Says how many it ran.
#[inline]
pub(in crate::agent) fn run(state: &mut State, cx: &mut Context, budget: u32) -> u32 {
    cx.turn.now = state
        .waits
        .next_timer()
        .filter(|_| !cx.runtime.host.holds_timers() && !cx.runtime.host.is_catching_up())
        .map_or(0, |_| cx.runtime.host.now());
    if let Some(roles) = cx.program().roles() {
        cx.reviser(state).0.retire_by_age(roles);
    }
    if state.settings.options.requeues {
        return run_requeueing(state, cx, budget);
    }
    run_cycles(state, cx, budget)
}

/// Jason tries the events that it has put back all the time. Here that is after each cycle, so the agent can be idle.
#[cold]
fn run_requeueing(state: &mut State, cx: &mut Context, budget: u32) -> u32 {
    let mut cycles = 0;
    while cycles < budget && !cx.effects.must_yield() {
        let has_run = run_cycles(state, cx, 1) > 0;
        let handled = match state.circumstance.atomic() {
            None => select::retry_requeued(state, cx),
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

#[inline(never)]
fn run_cycles(state: &mut State, cx: &mut Context, budget: u32) -> u32 {
    cx.turn.cycles_left = budget;
    let (mut carried, event) = (Carried::Nothing, &mut AtHand::blank());
    loop {
        let handled = 'select: {
            let is_at_hand = match carried {
                Carried::Intention(id) => {
                    cx.turn.cycles_left -= 1;
                    break 'select Handled::Selected(id);
                }
                Carried::Event => true,
                _ if cx.turn.cycles_left == 0 || cx.effects.must_yield() => {
                    return end_turn(cx, budget);
                }
                _ if cx.runtime.limits.alarm.is_at(Level::Stop) => return end_turn(cx, budget),
                _ if has_news(state, cx) => receive::receive(state, cx, event),
                _ if state.is_busy() || fall_asleep(state, cx) => false,
                _ => return end_turn(cx, budget),
            };
            cx.turn.cycles_left -= 1;
            select::select_event(state, cx, event, is_at_hand)
        };
        carried = act(state, cx, handled, event);
    }
}

#[inline(always)]
fn has_news(state: &State, cx: &Context) -> bool {
    !state.mailbox.is_empty() || state.waits.is_timer_due(cx.turn.now)
}

/// Says how many cycles the turn has had.
#[inline(always)]
fn end_turn(cx: &mut Context, budget: u32) -> u32 {
    cx.runtime.meter.inspect(|meter| meter.pause());
    budget - std::mem::take(&mut cx.turn.cycles_left)
}

/// The rest of a cycle, after its event.
#[inline(always)]
fn act(state: &mut State, cx: &mut Context, handled: Handled, event: &mut AtHand) -> Carried {
    let has_adopted = matches!(handled, Handled::Something);
    let selected = match handled {
        Handled::Stepped(Some(id)) => return Carried::Intention(id),
        Handled::Stepped(None) => {
            finish_put_off(state, cx);
            return Carried::Nothing;
        }
        Handled::Selected(id) => Some(id),
        Handled::Nothing | Handled::Something => {
            finish_put_off(state, cx);
            if state.circumstance.has_scopes() {
                clear::end_achieved_goals(state, cx);
                finish_put_off(state, cx);
            }
            state.circumstance.select_intention()
        }
    };
    if let Some(id) = selected {
        match execute::execute_intention(state, cx, id, event) {
            Carried::Nothing => finish_put_off(state, cx),
            carried => return carried,
        }
    }
    if state.circumstance.has_scopes() && !state.is_busy() {
        clear::end_achieved_goals(state, cx);
        finish_put_off(state, cx);
    }
    if state.waits.is_watching_broadly() {
        end_cycle(state, cx, selected.is_some() || has_adopted);
    }
    Carried::Nothing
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
