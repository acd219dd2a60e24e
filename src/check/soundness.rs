//! What the verifier finds wrong with a protocol, as warnings.

use super::{Finding, Lint};
use crate::protocol::Protocol;
use crate::protocol::verify::Verdict;
use crate::syntax::{Diagnostic, Severity};

pub(super) fn check(protocol: &Protocol, verdict: &Verdict, findings: &mut Vec<Finding>) {
    let as_warning = |error: Diagnostic| Diagnostic {
        severity: Severity::Warning,
        ..error
    };
    let dead = Vec::from_iter(verdict.dead_messages(protocol));
    findings.extend(verdict.unsafety(protocol).map(|error| {
        let hint = "make the messages exclude each other, with `nil` or a shared `out` parameter that one role decides";
        Lint::UnsafeProtocol.found(as_warning(error).hint(hint))
    }));
    // A message that can never be sent is the plainer cause.
    findings.extend(
        verdict
            .deadlock(protocol)
            .filter(|_| dead.is_empty())
            .map(|error| {
                let hint = "every branch must be able to bind each public `out` parameter";
                Lint::StuckProtocol.found(as_warning(error).hint(hint))
            }),
    );
    // The others most likely wait for the first.
    let mut dead = verdict.dead.iter().flatten().zip(dead);
    if let Some((&id, mut warning)) = dead.next() {
        let (schema, all) = (&protocol.schemas[id], &protocol.schemas);
        let role = &protocol.roles[schema.sender].name;
        let is_seen = |parameter| {
            let mut others = all.iter().enumerate().filter(|(at, _)| *at != id);
            others.any(|(_, it)| {
                it.carries(parameter)
                    && (it.sender == schema.sender || it.receivers.contains(&schema.sender))
            })
        };
        if let Some(slot) = schema
            .slots
            .iter()
            .find(|it| !it.out && !is_seen(it.parameter))
        {
            warning = warning
                .at(&slot.span, format!("no message brings this to {role}"))
                .hint(format!(
                    "send `{}` to {role}, or check the receivers of the messages that carry it",
                    slot.name
                ));
        }
        for (&id, _) in dead.take(5) {
            warning = warning.at(&all[id].span, "nor this");
        }
        findings.push(Lint::DeadMessage.found(warning));
    }
}
