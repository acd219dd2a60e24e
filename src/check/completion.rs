//! What keeps an enactment from completing: a role that nobody plays, or a message that no plan attempts.

use super::code::Unit;
use super::sending::attempts;
use super::{Finding, Lint};
use crate::protocol::adapter::Adapter;
use crate::protocol::verify::verify;
use crate::protocol::{Protocol, RoleId, SchemaId};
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
pub(super) fn unsent_messages(protocol: &Protocol, units: &[Unit], findings: &mut Vec<Finding>) {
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
            && !players(id)
                .any(|(unit, _, attempts)| unit.is_remote || attempts(&protocol.schemas[id]))
    };
    let unsent: Vec<SchemaId> = (0..protocol.schemas.len()).filter(is_unsent).collect();
    let is_live_without = |left_out: &[SchemaId]| {
        let kept = protocol
            .schemas
            .iter()
            .enumerate()
            .filter(|(id, _)| !left_out.contains(id));
        verify(&Protocol {
            schemas: kept.map(|(_, schema)| schema.clone()).collect(),
            ..protocol.clone()
        })
        .live
        .decided()
    };
    if unsent.is_empty()
        || is_live_without(&unsent) != Some(false)
        || is_live_without(&[]) != Some(true)
    {
        return;
    }
    let mut dispensable = Vec::new();
    for &id in unsent.iter().take(MESSAGES_TRIED) {
        dispensable.push(id);
        if is_live_without(&dispensable) != Some(false) {
            continue;
        }
        dispensable.pop();
        let schema = &protocol.schemas[id];
        let (name, role) = (&schema.name.atom, &protocol.roles[schema.sender].name);
        let mut warning = Diagnostic::warning(format!(
            "no plan of a {role} attempts `{name}`, so {} may never complete",
            protocol.name
        ))
        .at(&schema.span, "needed for completion")
        .hint(format!(
            "add a plan such as `+enabled({name}[..]) <- !enact({name}[..]).`"
        ));
        for span in players(id)
            .filter_map(|(unit, ..)| unit.span.as_ref())
            .take(3)
        {
            warning = warning.at(span, format!("this agent plays {role}"));
        }
        findings.push(Lint::NeverSent.found(warning));
    }
}
