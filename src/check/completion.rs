//! What keeps an enactment from completing: a role that nobody plays, or a message that no plan attempts.

use super::code::Unit;
use super::sending::{Attempt, attempts};
use super::{Finding, Lint};
use crate::protocol::adapter::Adapter;
use crate::protocol::verify::{Verdict, verify};
use crate::protocol::{Protocol, RoleId, Schema, SchemaId};
use crate::syntax::Diagnostic;

/// Finding out whether a message is needed takes a run of the verifier.
const MESSAGES_TRIED: usize = 32;

pub(super) fn unplayed_roles(
    protocol: &Protocol,
    adapter: Option<&Adapter>,
    may_join: impl Fn(RoleId) -> bool,
    findings: &mut Vec<Finding>,
) {
    for (id, role) in protocol.roles.iter().enumerate() {
        let takes_part = protocol
            .schemas
            .iter()
            .any(|schema| schema.sender == id || schema.receivers.contains(&id));
        if takes_part
            && !may_join(id)
            && adapter.is_none_or(|adapter| adapter.players.declared(id).is_empty())
        {
            let warning = Diagnostic::warning(format!(
                "nobody plays the role {} of {}",
                role.name, protocol.name
            ))
            .at(&role.span, "no agent has this role")
            .hint(format!(
                "give an agent `roles = [\"{}\"]` in the project file",
                role.name
            ));
            findings.push(Lint::UnplayedRole.found(warning));
        }
    }
}

/// Verifies the protocol as the programs enact it, that is, without the messages that none attempts.
pub(super) fn unsent_messages(
    protocol: &Protocol,
    verdict: &Verdict,
    units: &[Unit],
    findings: &mut Vec<Finding>,
) {
    let senders = units.iter().filter_map(|unit| {
        let adapter = unit
            .roles
            .as_ref()?
            .adapters
            .iter()
            .find(|adapter| adapter.protocol.name == protocol.name)?;
        Some((unit, adapter, attempts(unit)))
    });
    let senders: Vec<_> = senders.collect();
    let players = |id: SchemaId| {
        senders
            .iter()
            .filter(move |(_, adapter, _)| adapter.sends(id))
    };
    let is_unsent = |&id: &SchemaId| {
        players(id).next().is_some()
            && !players(id).any(|(unit, _, attempts)| {
                unit.is_remote || attempts(&protocol.schemas[id]) != Attempt::None
            })
    };
    let unsent: Vec<SchemaId> = (0..protocol.schemas.len()).filter(is_unsent).collect();
    let is_written = |id: SchemaId| {
        players(id).any(|(unit, _, attempts)| {
            !unit.is_remote && attempts(&protocol.schemas[id]) == Attempt::Written
        })
    };
    if unsent.is_empty() {
        return;
    }
    // A sender that always takes the other branch has made a choice, and what follows from that is no slip.
    let is_declined = |id: &&SchemaId| {
        let mut rivals = (0..protocol.schemas.len())
            .filter(|&other| are_rivals(&protocol.schemas[**id], &protocol.schemas[other]));
        rivals.any(is_written)
    };
    let (_, foregone) = verify_without(
        protocol,
        &Vec::from_iter(unsent.iter().filter(is_declined).copied()),
    );
    let without = |left_out: &[SchemaId]| {
        let (is_live, dead) = verify_without(protocol, left_out);
        if is_live == Some(false) && verdict.live.decided() == Some(true) {
            return Some(Loss::Completion);
        }
        (dead
            .into_iter()
            .find(|id| !foregone.contains(id) && is_written(*id)))
        .map(Loss::Message)
    };
    if without(&unsent).is_none() {
        return;
    }
    let mut dispensable = Vec::new();
    for &id in unsent.iter().take(MESSAGES_TRIED) {
        dispensable.push(id);
        let Some(loss) = without(&dispensable) else {
            continue;
        };
        dispensable.pop();
        let schema = &protocol.schemas[id];
        let (name, role) = (&schema.name.atom, &protocol.roles[schema.sender].name);
        let message = format!("no plan for the role {role} attempts `{name}`, so");
        let mut warning = match loss {
            Loss::Completion => {
                Diagnostic::warning(format!("{message} {} may never complete", protocol.name))
                    .at(&schema.span, "needed for completion")
            }
            Loss::Message(later) => {
                let later = &protocol.schemas[later];
                Diagnostic::warning(format!(
                    "{message} the plans that send `{}` never can",
                    later.name.atom
                ))
                .at(&schema.span, "nobody sends this")
                .at(&later.span, "this waits for it")
            }
        };
        for span in players(id)
            .filter_map(|(unit, ..)| unit.span.as_ref())
            .take(3)
        {
            warning = warning.at(span, format!("this agent plays {role}"));
        }
        let hint = format!("add a plan such as `+enabled({name}[..]) <- !enact({name}[..]).`");
        findings.push(Lint::NeverSent.found(warning.hint(hint)));
    }
}

/// What cannot happen without some messages.
enum Loss {
    Completion,
    /// One that a plan attempts.
    Message(SchemaId),
}

/// Whether it is still live, and which of the other messages can never be sent.
fn verify_without(protocol: &Protocol, left_out: &[SchemaId]) -> (Option<bool>, Vec<SchemaId>) {
    let kept = Vec::from_iter((0..protocol.schemas.len()).filter(|id| !left_out.contains(id)));
    let verdict = verify(&Protocol {
        schemas: kept
            .iter()
            .map(|&id| protocol.schemas[id].clone())
            .collect(),
        ..protocol.clone()
    });
    let dead = verdict.dead.iter().flatten().map(|&at| kept[at]);
    (verdict.live.decided(), dead.collect())
}

/// One role sends both, and the second rules out the first.
fn are_rivals(first: &Schema, second: &Schema) -> bool {
    let outs = first
        .slots
        .iter()
        .filter(|it| it.out && !it.key)
        .map(|it| it.parameter);
    first.sender == second.sender
        && outs
            .chain(first.nils.iter().copied())
            .any(|it| second.binds(it))
}
