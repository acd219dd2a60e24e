//! Small pieces of text for people.

use crate::agent::{Message, Micros};
use crate::term::{Term, names};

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
