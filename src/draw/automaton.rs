//! The states that a role can be in during one enactment.
//!
//! A state is the set of messages that the role has seen, so all orders of arrival meet again.
//! What may arrive depends on the other roles, so the whole enactment is searched.

use std::collections::{BTreeMap, BTreeSet, HashSet, VecDeque};

use super::graph::{Course, Graph, Node, Shape};
use super::svg::{INK, Pen, tone, wrapped};
use crate::protocol::{ParameterId, Protocol, RoleId, Schema, SchemaId};
use crate::syntax::Diagnostic;
use crate::syntax::bspl::Adornment;

pub(crate) const MOST_STATES: usize = 200_000;

/// Messages, each with whether the role sent it.
type Seen = BTreeSet<(SchemaId, bool)>;

pub(crate) fn draw(
    protocol: &Protocol,
    role: RoleId,
    most_states: usize,
) -> Result<Graph, Diagnostic> {
    let mut graph = Graph::new(format!(
        "States of {} in {}",
        protocol.roles[role].name, protocol.name
    ));
    graph.caption.push(
        "! sends, ? receives. A state lists the messages seen; in a bold one the role knows the outcome."
            .into(),
    );
    let start = vec![Seen::new(); protocol.roles.len()];
    let mut nodes = BTreeMap::from([(Seen::new(), graph.add(state_node(protocol, &Seen::new())))]);
    let mut visited = HashSet::from([start.clone()]);
    let mut pending = VecDeque::from([start]);
    let mut linked = HashSet::new();
    while let Some(state) = pending.pop_front() {
        for (actor, event @ (schema, sends)) in moves(protocol, &state) {
            let mut next = state.clone();
            next[actor].insert(event);
            if actor == role && linked.insert((nodes[&state[role]], event)) {
                let to = *nodes
                    .entry(next[role].clone())
                    .or_insert_with(|| graph.add(state_node(protocol, &next[role])));
                let label = format!(
                    "{}{}",
                    if sends { '!' } else { '?' },
                    protocol.schemas[schema].name
                );
                graph.link(
                    nodes[&state[role]],
                    to,
                    vec![label],
                    Pen::new(tone(usize::from(!sends)).0),
                    Course::Arrow,
                );
            }
            if visited.insert(next.clone()) {
                pending.push_back(next);
            }
        }
        if visited.len() > most_states {
            return Err(Diagnostic::error(format!(
                "an enactment has more states than the limit of {most_states}"
            ))
            .at(&protocol.span, "too many orders of messages")
            .hint(
                "raise it with --max-states; `--view flow` shows the protocol without listing them",
            ));
        }
    }
    Ok(graph)
}

fn knows(protocol: &Protocol, seen: &Seen, parameter: ParameterId) -> bool {
    protocol.parameters[parameter].public == Some(Adornment::In)
        || seen
            .iter()
            .any(|&(id, _)| protocol.schemas[id].carries(parameter))
}

fn moves(protocol: &Protocol, state: &[Seen]) -> Vec<(RoleId, (SchemaId, bool))> {
    let is_enabled = |schema: &Schema| {
        let own = &state[schema.sender];
        // A key that is made anew, by whichever role, starts another enactment.
        let is_taken = |parameter| state.iter().any(|seen| knows(protocol, seen, parameter));
        !schema
            .nils
            .iter()
            .any(|&parameter| knows(protocol, own, parameter))
            && schema.slots.iter().all(|slot| {
                if slot.out && slot.key {
                    !is_taken(slot.parameter)
                } else {
                    slot.out != knows(protocol, own, slot.parameter)
                }
            })
    };
    let mut moves = Vec::new();
    for (id, schema) in protocol.schemas.iter().enumerate() {
        if state[schema.sender].contains(&(id, true)) {
            moves.extend(
                schema
                    .receivers
                    .iter()
                    .filter(|&&role| !state[role].contains(&(id, false)))
                    .map(|&role| (role, (id, false))),
            );
        } else if is_enabled(schema) {
            moves.push((schema.sender, (id, true)));
        }
    }
    moves
}

fn state_node(protocol: &Protocol, seen: &Seen) -> Node {
    let mut node = Node::new(
        if seen.is_empty() { "start" } else { "" },
        Shape::Round,
        (INK, "#f7f9fb"),
    );
    let ids: BTreeSet<SchemaId> = seen.iter().map(|(id, _)| *id).collect();
    node.details = wrapped(
        "",
        ids.into_iter().map(|id| &protocol.schemas[id].name.written),
        18,
    );
    if !seen.is_empty()
        && protocol
            .adorned(Adornment::Out)
            .all(|parameter| knows(protocol, seen, parameter))
    {
        (node.pen.colour, node.fill) = tone(2);
        node.pen.is_bold = true;
    }
    node
}
