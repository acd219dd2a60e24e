//! Small pieces of text for people.

use crate::agent::{Host, Message, Micros, Timer, Until};
use crate::term::{Term, names};
use crate::world::{HeldTimer, World};

/// `1 state`, `2 states`.
pub(crate) fn counted(count: impl TryInto<u64>, noun: &str) -> String {
    let count = count.try_into().unwrap_or(u64::MAX);
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// `buyer -> seller: accept(1)`. A performative is shown unless it is `tell` or a protocol's.
pub(super) fn message_text(message: &Message) -> String {
    let is_plain = message.performative == names::TELL || message.instance.is_some();
    let performative = if is_plain {
        String::new()
    } else {
        format!("{} ", message.performative)
    };
    format!(
        "{} -> {}: {performative}{}",
        message.from,
        message.to,
        message.content.brief()
    )
}

pub(super) fn time_text(time: Micros) -> String {
    match time {
        0..1_000_000 => format!("{} ms", (time / 100) as f64 / 10.0),
        _ => format!("{} s", (time / 1000) as f64 / 1000.0),
    }
}

/// Milliseconds since 1970, as the time since the run began.
pub(super) fn moment_text(world: &World, millis: u64) -> String {
    let host = world.view();
    time_text(
        host.time_of(millis)
            .saturating_sub(host.began() / 1000 * 1000),
    )
}

/// What it means that this timer expires.
pub(super) fn expiry_text(world: &World, timer: &HeldTimer) -> Option<String> {
    let (name, key) = match timer {
        HeldTimer::Agent(name, key) => (name, key),
        HeldTimer::Shutdown(name, _) => return Some(format!("{name} is killed")),
        HeldTimer::Stop(_) => return Some("`.stopMAS` ends the run".into()),
    };
    let waits = world.agent(name)?.waits();
    let id = match waits.timers().find(|(other, _)| *other == key)?.1 {
        Timer::Timeout(id) => *id,
        Timer::Post(event) => {
            return Some(format!(
                "{name} gets `{}` from `.at`",
                event.literal.brief()
            ));
        }
        Timer::Commitments(_) => {
            return Some(format!("{name} sees the deadline of a commitment pass"));
        }
        Timer::Deadline { .. } => return Some(format!("{name} misses the deadline of a goal")),
    };
    let wait = waits.of(id)?;
    let length = time_text((wait.timeout? * 1000.0) as Micros);
    Some(match &wait.until {
        Until::Event(what) | Until::Condition(what) => {
            format!("{name} has waited {length} in vain for `{}`", what.brief())
        }
        Until::Answer(_) => format!("{name} has waited {length} in vain for an answer"),
        Until::Request { .. } => format!("the action of {name} ends after {length}"),
        _ => format!("{name} has waited {length}"),
    })
}

/// `X = 1, Y = a`, for those variables that have a value.
pub(super) fn bindings_text(variables: &Term, values: &Term) -> String {
    let bound = variables
        .items()
        .zip(values.items())
        .filter(|(_, value)| !value.is_var());
    bound
        .map(|(variable, value)| format!("{variable} = {value}"))
        .collect::<Vec<_>>()
        .join(", ")
}
