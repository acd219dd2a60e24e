//! Mistakes in how a protocol binds a role, which matter once several agents play it.

use std::collections::{BTreeMap, BTreeSet};

use super::{Finding, Lint};
use crate::protocol::adapter::Adapter;
use crate::protocol::verify::{Answer, verify};
use crate::protocol::{Name, Parameter, ParameterId, Protocol, RoleId, Schema, SchemaId, Slot};
use crate::syntax::Diagnostic;

type Keys = BTreeSet<ParameterId>;

/// Finding out whether two messages exclude each other takes a run of the verifier.
const PAIRS_TRIED: usize = 32;

pub(super) fn check(
    adapter: &Adapter,
    may_join: impl Fn(RoleId) -> bool,
    findings: &mut Vec<Finding>,
) {
    let protocol = &*adapter.protocol;
    let keys: Vec<Keys> = protocol
        .schemas
        .iter()
        .map(|schema| schema.keys().map(|slot| slot.parameter).collect())
        .collect();
    let mut known = BTreeMap::new();
    let has_several = |&role: &RoleId| adapter.players.declared(role).len() > 1 || may_join(role);
    for role in (0..protocol.roles.len()).filter(has_several) {
        let mut chooses = |id: &SchemaId| {
            let known = known
                .entry(&keys[*id])
                .or_insert_with(|| surely_bound(protocol, &keys, &keys[*id]));
            let schema = &protocol.schemas[*id];
            schema.receivers.contains(&role) && schema.sender != role && !known[*id].contains(&role)
        };
        let choosers: Vec<SchemaId> = (0..protocol.schemas.len())
            .filter(|id| chooses(id))
            .collect();
        let pairs = || {
            choosers
                .iter()
                .flat_map(|&a| choosers.iter().map(move |&b| (a, b)))
        };
        let mut reported = None;
        for (parent, child) in
            pairs().filter(|&(a, b)| keys[a].len() < keys[b].len() && keys[a].is_subset(&keys[b]))
        {
            if reported.replace(parent) != Some(parent) {
                findings.push(only_under_sub_key(protocol, role, parent, child));
            }
        }
        let rivals = pairs().filter(|&(a, b)| {
            a < b && keys[a] == keys[b] && protocol.schemas[a].sender != protocol.schemas[b].sender
        });
        let race = rivals
            .take(PAIRS_TRIED)
            .find(|&(a, b)| can_both_be_sent(protocol, [a, b]));
        findings.extend(race.map(|(a, b)| bound_twice(protocol, role, [a, b])));
    }
}

/// For each message, the roles that its sender must have seen bound under some of the keys in `scope`.
///
/// Each `in` parameter reached the sender in some message, which also carried the roles that its own sender knew.
fn surely_bound(protocol: &Protocol, keys: &[Keys], scope: &Keys) -> Vec<BTreeSet<RoleId>> {
    let everyone: BTreeSet<RoleId> = (0..protocol.roles.len()).collect();
    let mut known = vec![everyone.clone(); protocol.schemas.len()];
    loop {
        let carried = |id: SchemaId| {
            let schema = &protocol.schemas[id];
            let own = schema
                .receivers
                .iter()
                .chain([&schema.sender])
                .filter(|_| keys[id].is_subset(scope));
            known[id]
                .iter()
                .chain(own)
                .copied()
                .collect::<BTreeSet<_>>()
        };
        let learnt = |schema: &Schema, parameter| {
            let informs = |other: &Schema| {
                other.receivers.contains(&schema.sender) && other.carries(parameter)
                    || other.sender == schema.sender && other.binds(parameter)
            };
            let informers =
                (0..protocol.schemas.len()).filter(|&id| informs(&protocol.schemas[id]));
            informers.fold(everyone.clone(), |common, id| &common & &carried(id))
        };
        let before = |schema: &Schema| {
            schema
                .slots
                .iter()
                .filter(|slot| !slot.out)
                .flat_map(|slot| learnt(schema, slot.parameter))
                .collect()
        };
        let next: Vec<BTreeSet<RoleId>> = protocol.schemas.iter().map(before).collect();
        if next == known {
            return known;
        }
        known = next;
    }
}

/// Makes both bind a new parameter, and asks the verifier whether it can be bound twice.
fn can_both_be_sent(protocol: &Protocol, pair: [SchemaId; 2]) -> bool {
    let (mut probe, parameter) = (protocol.clone(), protocol.parameters.len());
    let (name, span) = (Name::new("receiver"), &protocol.span);
    probe.parameters.push(Parameter {
        name: name.clone(),
        public: None,
        key: false,
        span: span.clone(),
    });
    for id in pair {
        probe.schemas[id].slots.push(Slot {
            wire_name: String::new(),
            parameter,
            name: name.clone(),
            out: true,
            key: false,
            span: span.clone(),
        });
    }
    matches!(verify(&probe).safe, Answer::No(fault) if fault.parameter == parameter)
}

fn bound_twice(protocol: &Protocol, role: RoleId, pair: [SchemaId; 2]) -> Finding {
    let [first, second] = pair.map(|id| &protocol.schemas[id]);
    let [one, other, role] =
        [first.sender, second.sender, role].map(|role| &protocol.roles[role].name);
    let warning = Diagnostic::warning(format!(
        "{one} and {other} may bind the role {role} to different agents"
    ))
    .at(&second.span, format!("{other} chooses a {role} here"))
    .at(&first.span, format!("{one} chooses a {role} here"))
    .note(format!(
        "several agents play {role}, and neither sender is sure to have heard of the other's choice"
    ))
    .hint(format!(
        "give one message an `in` parameter that can be known only after {role} is bound"
    ));
    Lint::RoleRace.found(warning)
}

fn only_under_sub_key(
    protocol: &Protocol,
    role: RoleId,
    parent: SchemaId,
    child: SchemaId,
) -> Finding {
    let parent = &protocol.schemas[parent];
    let child = &protocol.schemas[child];
    let role = &protocol.roles[role].name;
    let further: Vec<_> = child
        .keys()
        .filter(|slot| !parent.carries(slot.parameter))
        .map(|slot| slot.name.written.as_str())
        .collect();
    let further = further.join(", ");
    let warning = Diagnostic::warning(format!(
        "`{}` goes to {role}, which is bound only under the sub-key {further}",
        parent.name
    ))
    .at(
        &parent.span,
        format!("this reaches one {role}, and binds the role for every sub-key"),
    )
    .at(&child.span, format!("{role} is bound here"))
    .hint(format!("add `in {further} key` to `{}`", parent.name));
    Lint::SubKeyRole.found(warning)
}
