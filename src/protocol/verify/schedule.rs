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
        match &ground.nodes[node] {
            Node::Send => {
                waits[node].extend(ground.events[node].needs.iter().map(|(_, need)| Wait::Cause(*need)))
            }
            Node::Receive(event, _) => waits[node].push(Wait::Cause(*event)),
            Node::Know(through) => {
                waits[node].extend(through.iter().filter(|&&o| happens[o]).map(|&o| Wait::Cause(o)))
            }
        }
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
        waits[node].iter().for_each(|wait| waiting[wait.node()].push(node));
        missing[node] = if matches!(ground.nodes[node], Node::Know(_)) { 1 } else { waits[node].len() };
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
    let Some(stuck) = chosen().find(|&node| missing[node] > 0) else { return Ok(order) };
    for node in chosen() {
        waits[node].retain(|wait| missing[wait.node()] > 0);
        if !matches!(ground.nodes[node], Node::Know(_)) {
            // One thing that never comes is reason enough.
            waits[node].truncate(1);
        }
    }
    Err(explain(ground, happens, &waits, stuck))
}

/// Finds a small set of nodes in which each waits for another, so that none can be first.
fn explain(ground: &Ground, happens: &[bool], waits: &[Vec<Wait>], stuck: NodeId) -> Deadlock {
    let mut knot = reachable(waits, stuck);
    loop {
        let inner = reachable(waits, knot[knot.len() - 1]);
        if inner.len() == knot.len() {
            break;
        }
        knot = inner;
    }
    let precedences =
        knot.iter().flat_map(|&node| &waits[node]).filter(|wait| matches!(wait, Wait::Precedence(_)));
    let mut present: Vec<_> = precedences.map(|wait| wait.node()).collect();
    if present.is_empty() {
        // Knowledge is shared by many events, so it rules out the most.
        present.extend(knot.iter().find(|&&node| matches!(ground.nodes[node], Node::Know(_))));
    }
    let absent =
        knot.iter().flat_map(|&node| ground.observations(node)).copied().filter(|&node| !happens[node]);
    Deadlock { present, absent: absent.collect() }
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
