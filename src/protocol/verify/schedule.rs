//! Puts a chosen set of events in an order in which they can happen, or explains why there is none.
//!
//! With the set fixed, each constraint only makes something wait: a reception for its emission, an
//! emission for its inputs, and an observation for the emissions that it would disable. So running
//! whatever is ready, in any order, finds a schedule if there is one.

use std::collections::VecDeque;

use super::ground::{Ground, Node, NodeId};

/// No run has all of `present` and none of `absent`.
pub(super) struct Deadlock {
    pub present: Vec<NodeId>,
    pub absent: Vec<NodeId>,
}

/// Why a node waits for another.
#[derive(Clone, Copy)]
enum Wait {
    /// It cannot happen without the other; or, for knowledge, without one of several.
    Cause(NodeId),
    /// It would disable the other, which happens in this run.
    Precedence(NodeId),
}

impl Wait {
    fn node(self) -> NodeId {
        let (Wait::Cause(node) | Wait::Precedence(node)) = self;
        node
    }
}

pub(super) fn schedule(ground: &Ground, happens: &[bool]) -> Result<Vec<NodeId>, Deadlock> {
    let chosen = || (0..happens.len()).filter(|&node| happens[node]);
    let mut waits = vec![Vec::new(); happens.len()];
    for node in chosen() {
        waits[node].extend(
            causes(ground, node)
                .filter(|&cause| happens[cause])
                .map(Wait::Cause),
        );
    }
    for event in chosen().take_while(|&node| node < ground.events.len()) {
        ground
            .disablers(event)
            .filter(|&node| happens[node])
            .for_each(|node| waits[node].push(Wait::Precedence(event)));
    }
    let mut waiting = vec![Vec::new(); happens.len()];
    let mut missing = vec![0; happens.len()];
    for node in chosen() {
        waits[node]
            .iter()
            .for_each(|wait| waiting[wait.node()].push(node));
        missing[node] = if matches!(ground.nodes[node], Node::Know(_)) {
            1
        } else {
            waits[node].len()
        };
    }
    let mut ready: VecDeque<_> = chosen().filter(|&node| missing[node] == 0).collect();
    let mut order = Vec::new();
    while let Some(node) = ready.pop_front() {
        order.push(node);
        for &next in &waiting[node] {
            if missing[next] == 1 {
                ready.push_back(next);
            }
            missing[next] = missing[next].saturating_sub(1);
        }
    }
    let Some(stuck) = chosen().find(|&node| missing[node] > 0) else {
        return Ok(order);
    };
    let mut ran = vec![false; happens.len()];
    order.iter().for_each(|&node| ran[node] = true);
    Err(explain(ground, happens, &ran, waits, stuck))
}

/// Finds a set of nodes in which each waits for another, so that none can be first.
fn explain(
    ground: &Ground,
    happens: &[bool],
    ran: &[bool],
    mut waits: Vec<Vec<Wait>>,
    stuck: NodeId,
) -> Deadlock {
    let is_knowledge = |node: NodeId| matches!(ground.nodes[node], Node::Know(_));
    let keep_unmet = |node: NodeId, waits: &mut Vec<Wait>| {
        waits.retain(|wait| !ran[wait.node()]);
        if !is_knowledge(node) {
            // One thing that never comes is reason enough.
            waits.truncate(1);
        }
    };
    waits
        .iter_mut()
        .enumerate()
        .for_each(|(node, waits)| keep_unmet(node, waits));
    let mut knot = reachable(&waits, stuck);
    loop {
        let inner = reachable(&waits, knot[knot.len() - 1]);
        if inner.len() == knot.len() {
            break;
        }
        knot = inner;
    }
    // Knowledge is shared by many events, so it rules out the most.
    let start = knot
        .iter()
        .copied()
        .find(|&node| is_knowledge(node))
        .unwrap_or(knot[0]);
    // What was not chosen would often wait as well. Saying so rules out all such variations at once.
    for node in (0..happens.len()).filter(|&node| !happens[node] || is_knowledge(node)) {
        waits[node] = causes(ground, node).map(Wait::Cause).collect();
        keep_unmet(node, &mut waits[node]);
    }
    let knot = reachable(&waits, start);
    let precedences = knot
        .iter()
        .flat_map(|&node| &waits[node])
        .filter(|wait| matches!(wait, Wait::Precedence(_)));
    let mut present: Vec<_> = precedences.map(|wait| wait.node()).collect();
    if present.is_empty() {
        present.push(start);
    }
    let absent = knot
        .iter()
        .copied()
        .filter(|&node| waits[node].is_empty() && !is_knowledge(node));
    Deadlock {
        present,
        absent: absent.collect(),
    }
}

fn causes(ground: &Ground, node: NodeId) -> impl Iterator<Item = NodeId> {
    let needs = ground
        .events
        .get(node)
        .into_iter()
        .flat_map(|event| &event.needs)
        .map(|(_, need)| *need);
    let emission = if let Node::Receive(event, _) = ground.nodes[node] {
        Some(event)
    } else {
        None
    };
    needs
        .chain(emission)
        .chain(ground.observations(node).iter().copied())
}

fn reachable(waits: &[Vec<Wait>], start: NodeId) -> Vec<NodeId> {
    let mut seen = vec![false; waits.len()];
    seen[start] = true;
    let (mut found, mut next) = (vec![start], 0);
    while let Some(&node) = found.get(next) {
        found.extend(
            waits[node]
                .iter()
                .map(|wait| wait.node())
                .filter(|&node| !std::mem::replace(&mut seen[node], true)),
        );
        next += 1;
    }
    found
}
