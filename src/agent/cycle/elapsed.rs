//! How long a `.wait` has taken, when the explorer decides which timers expire and the clock is only a sample.

use super::context::Context;
use crate::agent::host::Micros;
use crate::agent::intention::Id;
use crate::agent::state::State;
use crate::footprint::{self, Sight};
use crate::term::{Function, Kind, Relation, Term};

/// The timeout if that has ended the wait, and else some shorter time. `None` unless the plan asks for it.
#[inline]
pub(super) fn if_timers_are_held(state: &State, cx: &Context, id: Id) -> Option<Micros> {
    let host = cx.runtime.host;
    let wait = host.holds_timers().then(|| state.waits.of(id))??;
    wait.elapsed.as_ref()?;
    let timeout = wait
        .timeout
        .map(|millis| (millis * 1000.0).ceil() as Micros);
    let (_, timer) = state.waits.arrival_of(id)?;
    if timer.is_some_and(|timer| !state.waits.has_timer(timer)) {
        return timeout;
    }
    let plan = state.circumstance[id]
        .frames
        .last()
        .map(|frame| &cx.program().code.get(&frame.plan).term);
    if footprint::is_recording() && !plan.is_some_and(only_asks_for_timeouts) {
        footprint::note_sight(Sight::Clock);
    }
    let longest = timeout.map_or(Micros::MAX, |timeout| {
        (timeout / 1000 * 1000).saturating_sub(1)
    });
    Some(host.now().saturating_sub(wait.since).min(longest))
}

/// Whether a plan does nothing with the time that it has waited but compare it with the timeout.
fn only_asks_for_timeouts(plan: &Term) -> bool {
    let is_wait = |part: &Term| part.name().is_some_and(|name| name.as_str() == ".wait");
    let mut is_so = true;
    plan.walk(|part| {
        if let ([_, timeout, elapsed], true) = (part.args(), is_wait(part)) {
            is_so &= elapsed.is_var() && other_uses(plan, elapsed, timeout) == 1;
        }
        is_so
    });
    is_so
}

/// How often a variable occurs outside tests such as `Elapsed < Timeout`.
fn other_uses(plan: &Term, elapsed: &Term, timeout: &Term) -> usize {
    let is_timeout = |limit: &Term| {
        limit == timeout
            || limit.kind() == Some(Kind::Function(Function::Floor))
                && limit.args() == [timeout.clone()]
    };
    let mut uses = 0;
    plan.walk(|part| match (part.kind(), part.args()) {
        (Some(Kind::Relation(Relation::Less | Relation::AtLeast)), [left, limit])
            if left == elapsed && is_timeout(limit) =>
        {
            false
        }
        _ => {
            uses += usize::from(part == elapsed);
            true
        }
    });
    uses
}
