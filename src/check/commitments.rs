//! Commitments that load, and still cannot do what they seem to.

use super::{Finding, Lint};
use crate::commitment::{Commitment, Contract};
use crate::protocol::Protocol;
use crate::protocol::verify::may_happen_together;
use crate::syntax::Diagnostic;

pub(super) fn check(protocol: &Protocol, contract: &Contract, findings: &mut Vec<Finding>) {
    let ways = contract.ways_to_discharge();
    let mut answers = may_happen_together(protocol, ways.iter().flatten().flatten()).into_iter();
    for (commitment, ways) in contract.commitments.iter().zip(&ways) {
        blind_parties(protocol, commitment, findings);
        let label = &commitment.label;
        if !commitment.may_be_violated() {
            let warning = Diagnostic::warning(format!("{label} can never be violated"))
                .at(&commitment.span, "it is never too late to discharge this")
                .hint("give its discharge a deadline, as in `shipment[, payment + 10s]`");
            findings.push(Lint::NeverViolated.found(warning));
        }
        let Some(ways) = ways else { continue };
        let answers = Vec::from_iter(answers.by_ref().take(ways.len()));
        if answers.iter().all(|answer| *answer == Some(false)) {
            let names = |way: &std::collections::BTreeSet<usize>| {
                Vec::from_iter(
                    way.iter()
                        .map(|&it| format!("`{}`", protocol.schemas[it].name.atom)),
                )
            };
            let why = match ways.first() {
                Some(way) => format!("no enactment has all of {}", names(way).join(", ")),
                None => "a window ends before it begins".into(),
            };
            let warning =
                Diagnostic::warning(format!("no run of {} can discharge {label}", protocol.name));
            findings.push(Lint::NeverDischarged.found(warning.at(&commitment.span, why)));
        }
    }
}

fn blind_parties(protocol: &Protocol, commitment: &Commitment, findings: &mut Vec<Finding>) {
    let creditor = Some(commitment.creditor).filter(|&it| it != commitment.debtor);
    for party in [commitment.debtor].into_iter().chain(creditor) {
        for schema in commitment.evidence.iter().map(|&it| &protocol.schemas[it]) {
            if schema.sender != party && !schema.receivers.contains(&party) {
                let (role, name) = (&protocol.roles[party].name, &schema.name.atom);
                let warning = Diagnostic::warning(format!(
                    "{role} neither sends nor receives `{name}`, on which {} depends",
                    commitment.label
                ))
                .at(
                    &commitment.span,
                    format!("{role} will judge this as if `{name}` never came"),
                )
                .at(&schema.span, "the message")
                .hint(format!(
                    "make {role} one of its receivers, or name a message that {role} sees"
                ));
                findings.push(Lint::BlindParty.found(warning));
            }
        }
    }
}
