//! A verdict in words, with the offending lines marked.

use super::{Answer, Cause, Fault, Step, Verdict};
use crate::protocol::Protocol;
use crate::syntax::Diagnostic;

/// A long chain of starved messages would bury the cause.
const MAX_MARKS: usize = 8;

impl Verdict {
    /// An error for each fault; a warning for each dead message and each open question.
    pub fn diagnostics(&self, protocol: &Protocol) -> Vec<Diagnostic> {
        let undecided = |answer: &Answer, property: &str| {
            let Answer::Undecided(why) = answer else {
                return None;
            };
            let message = format!("cannot decide whether {} is {property}", protocol.name);
            Some(
                Diagnostic::warning(message)
                    .at(&protocol.span, "undecided")
                    .note(why),
            )
        };
        let safety = self
            .unsafety(protocol)
            .or_else(|| undecided(&self.safe, "safe"));
        let liveness = self
            .deadlock(protocol)
            .or_else(|| undecided(&self.live, "live"));
        (safety
            .into_iter()
            .chain(liveness)
            .chain(self.dead_messages(protocol)))
        .collect()
    }

    pub fn unsafety(&self, protocol: &Protocol) -> Option<Diagnostic> {
        self.safe.error(protocol, "safe", "can be bound twice")
    }

    pub fn deadlock(&self, protocol: &Protocol) -> Option<Diagnostic> {
        self.live.error(protocol, "live", "may never be bound")
    }

    pub fn dead_messages(&self, protocol: &Protocol) -> impl Iterator<Item = Diagnostic> {
        self.dead.iter().flatten().map(|&id| {
            let schema = &protocol.schemas[id];
            let message = format!("`{}` can never be sent in {}", schema.name, protocol.name);
            Diagnostic::warning(message).at(&schema.span, "no run enables it")
        })
    }
}

impl Answer {
    fn error(&self, protocol: &Protocol, property: &str, fate: &str) -> Option<Diagnostic> {
        let Answer::No(fault) = self else {
            return None;
        };
        let (name, parameter) = (&protocol.name, &protocol.parameters[fault.parameter].name);
        let error = Diagnostic::error(format!("{name} is not {property}: `{parameter}` {fate}"));
        Some(fault.describe(error, protocol))
    }
}

impl Fault {
    fn describe(&self, mut error: Diagnostic, protocol: &Protocol) -> Diagnostic {
        for &(schema, cause) in self.causes.iter().take(MAX_MARKS) {
            let schema = &protocol.schemas[schema];
            let (sender, name) = (&protocol.roles[schema.sender].name, &schema.name);
            let (parameter, label) = match cause {
                Cause::Binds => (self.parameter, format!("{sender} binds it in `{name}`")),
                Cause::Disabled(p) => (
                    p,
                    format!(
                        "`{name}` is ruled out once `{}` is bound",
                        protocol.parameters[p].name
                    ),
                ),
                Cause::Ambiguous(p) => (
                    p,
                    format!(
                        "`{name}` cannot be sent once {sender} knows several values of `{}`",
                        protocol.parameters[p].name
                    ),
                ),
                Cause::Starved(p) => (
                    p,
                    format!(
                        "{sender} can never learn `{}` for `{name}`",
                        protocol.parameters[p].name
                    ),
                ),
            };
            error = error.at(
                schema
                    .position(parameter)
                    .map_or(&schema.span, |at| &schema.slots[at].span),
                label,
            );
        }
        if self.causes.is_empty() {
            error = error.at(
                &protocol.parameters[self.parameter].span,
                "completion needs this",
            );
        }
        if self.trace.is_empty() {
            return error.note("no enactment completes");
        }
        let steps = self
            .trace
            .iter()
            .enumerate()
            .map(|(at, step)| format!("\n{:3}. {}", at + 1, step.describe(protocol)));
        let heading = if self.is_shortest {
            "a shortest trace"
        } else {
            "a trace"
        };
        error.note(format!("{heading}:{}", steps.collect::<String>()))
    }
}

impl Step {
    /// As in `Buyer sends payment` or `Cook receives Order (dishID = 2)`.
    pub fn describe(&self, protocol: &Protocol) -> String {
        let verb = if self.sends { "sends" } else { "receives" };
        let text = format!(
            "{} {verb} {}",
            protocol.roles[self.role].name, protocol.schemas[self.schema].name
        );
        let keys = self
            .keys
            .iter()
            .map(|&(key, value)| format!("{} = {}", protocol.parameters[key].name, value + 1));
        if self.keys.is_empty() {
            text
        } else {
            format!("{text} ({})", keys.collect::<Vec<_>>().join(", "))
        }
    }
}
