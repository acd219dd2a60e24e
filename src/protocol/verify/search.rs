//! Searches for a run with a given property, and for a shortest one.

use std::collections::BTreeSet;

use super::Step;
use super::ground::{Ground, Node, NodeId};
use super::sat::{Exhausted, Lit, Sat};
use super::schedule::schedule;

pub(super) struct Search<'a> {
    pub ground: &'a Ground<'a>,
    pub sat: Sat,
    /// For each node: it happens in the run.
    pub happens: Vec<Lit>,
}

pub(super) struct Run {
    pub order: Vec<NodeId>,
    /// By node.
    pub happened: Vec<bool>,
}

impl<'a> Search<'a> {
    /// States what holds of every run, whatever its order.
    pub fn new(ground: &'a Ground<'a>) -> Search<'a> {
        let mut sat = Sat::new();
        let happens: Vec<_> = ground.nodes.iter().map(|_| sat.variable()).collect();
        for (id, node) in ground.nodes.iter().enumerate() {
            match node {
                Node::Send => {}
                Node::Receive(event, _) => sat.clause([!happens[id], happens[*event]]),
                Node::Know(through) => {
                    sat.clause(
                        through
                            .iter()
                            .map(|&node| happens[node])
                            .chain([!happens[id]]),
                    );
                    through
                        .iter()
                        .for_each(|&node| sat.clause([!happens[node], happens[id]]));
                }
            }
        }
        let disablers: Vec<BTreeSet<_>> = (0..ground.events.len())
            .map(|id| ground.disablers(id).collect())
            .collect();
        for (id, event) in ground.events.iter().enumerate() {
            if event.is_impossible {
                sat.clause([!happens[id]]);
            }
            event
                .needs
                .iter()
                .for_each(|(_, need)| sat.clause([!happens[id], happens[*need]]));
            let exclusive = disablers[id]
                .range(..id)
                .filter(|&&other| disablers[other].contains(&id));
            for &other in exclusive.chain(event.rivals.iter().filter(|&&rival| rival < id)) {
                sat.clause([!happens[id], !happens[other]]);
            }
        }
        Search {
            ground,
            sat,
            happens,
        }
    }

    /// A run in which all of `goal` holds.
    pub fn find(&mut self, goal: &[Lit]) -> Result<Option<Run>, Exhausted> {
        while self.sat.solve(goal)? {
            let happened: Vec<_> = self
                .happens
                .iter()
                .map(|&node| self.sat.holds(node))
                .collect();
            match schedule(self.ground, &happened) {
                Ok(order) => return Ok(Some(Run { order, happened })),
                Err(deadlock) => {
                    let present = deadlock.present.iter().map(|&node| !self.happens[node]);
                    self.sat.clause(
                        present.chain(deadlock.absent.iter().map(|&node| self.happens[node])),
                    );
                }
            }
        }
        Ok(None)
    }

    /// A run with the fewest emissions and receptions, for a goal that some run meets.
    ///
    /// It assumes that nothing happens, and each time that is refuted it allows one more of the steps
    /// to blame (MaxSAT resolution). Independent parts of a protocol thus add up and do not multiply.
    pub fn shortest(&mut self, goal: &[Lit]) -> Result<Run, Exhausted> {
        let steps = self
            .ground
            .nodes
            .iter()
            .zip(&self.happens)
            .filter(|(node, _)| !matches!(node, Node::Know(_)));
        let mut avoided: Vec<_> = steps.map(|(_, &step)| !step).collect();
        goal.iter().for_each(|&literal| self.sat.clause([literal]));
        // Substitutes wait until the rest is satisfiable, which keeps the refutations small.
        let mut substitutes = Vec::new();
        loop {
            match self.find(&avoided)? {
                Some(run) if substitutes.is_empty() => return Ok(run),
                Some(_) => avoided.append(&mut substitutes),
                None => {
                    let blamed = self.essential(&avoided)?;
                    avoided.retain(|assumption| !blamed.contains(assumption));
                    let (&first, rest) = blamed.split_first().ok_or(Exhausted)?;
                    let mut all_before = first;
                    for &next in rest {
                        substitutes.push(self.sat.some([all_before, next]));
                        all_before = self.sat.all([all_before, next]);
                    }
                }
            }
        }
    }

    /// Of assumptions just refuted, a set that no run meets and from which none can be dropped.
    /// A needless assumption in it would tie independent parts of the protocol together.
    fn essential(&mut self, refuted: &[Lit]) -> Result<Vec<Lit>, Exhausted> {
        let mut suspects: Vec<_> = refuted
            .iter()
            .copied()
            .filter(|&literal| self.sat.is_blamed(literal))
            .collect();
        let mut essential = Vec::new();
        while let Some(suspect) = suspects.pop() {
            let others = [&essential[..], &suspects].concat();
            if others.is_empty() || self.find(&others)?.is_some() {
                essential.push(suspect);
            } else {
                suspects.retain(|&literal| self.sat.is_blamed(literal));
            }
        }
        Ok(essential)
    }

    pub fn trace(&self, run: &Run) -> Vec<Step> {
        let ground = self.ground;
        let step = |&node: &NodeId| {
            let (event, receiver) = match ground.nodes[node] {
                Node::Send => (&ground.events[node], None),
                Node::Receive(event, role) => (&ground.events[event], Some(role)),
                Node::Know(_) => return None,
            };
            Some(Step {
                role: receiver.unwrap_or(ground.protocol.schemas[event.schema].sender),
                sends: receiver.is_none(),
                schema: event.schema,
                keys: event
                    .values
                    .iter()
                    .copied()
                    .filter(|(key, _)| ground.varies[*key])
                    .collect(),
            })
        };
        run.order.iter().filter_map(step).collect()
    }
}
