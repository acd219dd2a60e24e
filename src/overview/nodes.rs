//! The nodes of a system, with where each agent starts and where it moves.

use std::collections::{BTreeMap, BTreeSet};

use super::system::group_name;
use crate::check::designs;
use crate::draw::graph::{Course, Graph, Node, Shape};
use crate::draw::svg::{Dash, INK, Pen, tone, wrapped};
use crate::project::Project;
use crate::trace::{Event, Record};

const LINE: usize = 36;
const MOST_NAMES: usize = 24;
/// Of a run that has no nodes.
const ONLY_NODE: &str = "one process";

/// The agents that start on each node, and who goes from which node to which.
#[derive(Default)]
struct Map {
    starts: BTreeMap<String, Vec<String>>,
    moves: BTreeMap<(String, String), Vec<String>>,
}

fn some(lead: &str, names: &[String]) -> Vec<String> {
    let more = (names.len() > MOST_NAMES).then(|| format!("{} more", names.len() - MOST_NAMES));
    wrapped(lead, names.iter().take(MOST_NAMES).chain(&more), LINE)
}

impl Map {
    fn draw(mut self, title: String, dash: Dash, caption: &str) -> Graph {
        let mut graph = Graph::new(title);
        let ends = Vec::from_iter(
            self.moves
                .keys()
                .flat_map(|(from, to)| [from.clone(), to.clone()]),
        );
        ends.into_iter()
            .for_each(|node| _ = self.starts.entry(node).or_default());
        let add = |(name, agents): (&String, &Vec<String>)| {
            let node = Node::new(name, Shape::Box, tone(graph.nodes.len()));
            (
                name.clone(),
                graph.add(Node {
                    details: some("starts ", agents),
                    ..node
                }),
            )
        };
        let nodes = BTreeMap::from_iter(self.starts.iter().map(add));
        for ((from, to), agents) in &self.moves {
            graph.link(
                nodes[from],
                nodes[to],
                some("", agents),
                Pen::new(INK).with(dash),
                Course::Arrow,
            );
        }
        graph
            .caption
            .extend((!self.moves.is_empty()).then(|| caption.into()));
        graph
    }
}

/// From the project alone.
pub(crate) fn placement(project: &Project) -> Graph {
    let (deployment, mut map) = (&project.deployment, Map::default());
    map.starts.extend(
        deployment
            .nodes
            .iter()
            .map(|it| (it.name.to_string(), Vec::new())),
    );
    for (group, design) in project.groups.iter().zip(designs(project)) {
        let mut by_node: BTreeMap<_, Vec<_>> = BTreeMap::new();
        for agent in group
            .agent_names()
            .take(project.sources.limits.agents as usize)
        {
            let node = deployment
                .placement
                .get(&agent)
                .map_or(ONLY_NODE, |it| it.as_str());
            by_node
                .entry(node.to_owned())
                .or_default()
                .push(agent.to_string());
        }
        let is_together = by_node.len() == 1;
        for (node, agents) in by_node {
            let names = if is_together {
                vec![group_name(group)]
            } else {
                agents
            };
            for to in design.moves.iter().filter(|to| **to != node) {
                map.moves
                    .entry((node.clone(), to.clone()))
                    .or_default()
                    .extend(names.iter().cloned());
            }
            map.starts.entry(node).or_default().extend(names);
        }
    }
    let title = format!("Nodes of {}", project.path.display());
    map.draw(
        title,
        Dash::Dashed,
        "An arrow leads from where an agent starts to a node that its code names in .move_to.",
    )
}

/// From the traces of one or several nodes.
#[derive(Default)]
pub(crate) struct Journeys {
    node: String,
    epoch: i64,
    nodes: BTreeSet<String>,
    /// For each agent, the time and the node at which it was first seen.
    first_seen: BTreeMap<String, (i128, String)>,
    /// Where an agent has asked to go. It has gone if its end comes next.
    leaving: BTreeMap<String, String>,
    /// For each agent: when, from where and to where.
    moves: BTreeMap<String, Vec<(i128, String, String)>>,
}

impl Journeys {
    pub fn take(&mut self, record: Record) {
        let (time, leaving) = (
            i128::from(self.epoch) * 1000 + i128::from(record.time),
            &mut self.leaving,
        );
        match record.event {
            Event::Begin(beginning) => {
                (self.node, self.epoch) = (
                    beginning.node.unwrap_or(ONLY_NODE.into()),
                    beginning.epoch.unwrap_or(0),
                );
                self.nodes.insert(self.node.clone());
                leaving.clear();
            }
            Event::Start { .. } => {
                let seen = (time, self.node.clone());
                let first = self.first_seen.entry(record.agent).or_insert(seen.clone());
                *first = seen.min(first.clone());
            }
            Event::Move { to } => _ = leaving.insert(record.agent, to),
            Event::End if let Some(to) = leaving.remove(&record.agent) => {
                self.moves
                    .entry(record.agent)
                    .or_default()
                    .push((time, self.node.clone(), to));
            }
            // It goes on here, so it has not been let go.
            Event::Pop { .. } | Event::Fail { .. } => _ = leaving.remove(&record.agent),
            _ => {}
        }
    }

    pub fn draw(mut self, title: &str) -> Graph {
        let mut map = Map::default();
        map.starts
            .extend(self.nodes.into_iter().map(|node| (node, Vec::new())));
        for (agent, (_, node)) in self.first_seen {
            let mut moves = self.moves.remove(&agent).unwrap_or_default();
            moves.sort();
            let count = moves.len();
            for (at, (_, from, to)) in moves.into_iter().enumerate() {
                let label = if count > 1 {
                    format!("{agent} ({})", at + 1)
                } else {
                    agent.clone()
                };
                map.moves.entry((from, to)).or_default().push(label);
            }
            map.starts.entry(node).or_default().push(agent);
        }
        map.draw(
            format!("Nodes of {title}"),
            Dash::Solid,
            "An arrow is a move. The moves of one agent are numbered in order.",
        )
    }
}
