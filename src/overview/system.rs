//! The system overview: agents, the protocols and interactions in which they meet, their plain messages, and the environment.

use std::collections::{BTreeMap, BTreeSet};

use crate::check::{Design, designs};
use crate::draw::graph::{Course, Graph, Node, Shape};
use crate::draw::svg::{Dash, FAINT, INK, Pen, tone, wrapped};
use crate::hermes;
use crate::project::{Group, Project};
use crate::world::World;

const LINE: usize = 34;
const MOST_LINES: usize = 6;

fn listed<'t>(lead: &str, items: impl IntoIterator<Item = &'t String>) -> Vec<String> {
    let mut lines = wrapped(lead, items, LINE);
    if lines.len() > MOST_LINES {
        lines.splice(MOST_LINES - 1.., ["and more".to_owned()]);
    }
    lines
}

pub(super) fn file_name(path: &str) -> &str {
    path.rsplit(['/', '\\']).next().unwrap_or(path)
}

pub(super) fn group_name(group: &Group) -> String {
    match group.count {
        Some(count) => format!("{count} × {}", group.name.text),
        None => group.name.text.clone(),
    }
}

pub(crate) fn system(project: &Project, world: &World) -> Graph {
    let (designs, mut graph) = (
        designs(project),
        Graph::new(format!("System overview of {}", project.path.display())),
    );
    for (at, design) in designs.iter().enumerate() {
        let (name, detail) = match project.groups.get(at) {
            Some(group) if group.is_outside || group.address.is_some() => {
                (group_name(group), "played from outside")
            }
            Some(group) => (group_name(group), file_name(&design.file)),
            None => (file_name(&design.file).into(), "created at run time"),
        };
        graph.add(Node {
            details: vec![detail.into()],
            ..Node::new(name, Shape::Round, tone(0))
        });
    }
    add_protocols(&mut graph, project, &designs);
    add_interactions(&mut graph, project, world);
    add_mail(&mut graph, &designs);
    add_environment(&mut graph, project, &designs);
    graph.caption.push("Round boxes are agents. A line joins an agent to what it has a role in, dashed if it joins later.".into());
    graph
        .caption
        .push("An arrow shows what may be sent with .send, done or perceived.".into());
    graph
}

fn add_protocols(graph: &mut Graph, project: &Project, designs: &[Design]) {
    let protocols = project.load_protocols(&mut Vec::new());
    let contracts = project.load_contracts(&protocols, &mut Vec::new());
    for (at, (protocol, contract)) in protocols.iter().zip(contracts).enumerate() {
        let is_played = designs
            .iter()
            .flat_map(|it| it.roles.iter().chain(&it.joins))
            .any(|(own, _)| *own == at);
        if protocol.is_part && !is_played {
            continue;
        }
        let mut details = listed("", protocol.schemas.iter().map(|it| &it.name.atom));
        details.extend(listed(
            "commitments: ",
            contract
                .iter()
                .flat_map(|it| &it.commitments)
                .map(|it| &it.label.written),
        ));
        let node = graph.add(Node {
            details,
            ..Node::new(format!("protocol {}", protocol.name), Shape::Box, tone(2))
        });
        for (agent, design) in designs.iter().enumerate() {
            for (parts, dash) in [(&design.roles, Dash::Solid), (&design.joins, Dash::Dashed)] {
                let roles = parts.iter().filter(|part| {
                    part.0 == at && (dash == Dash::Solid || !design.roles.contains(part))
                });
                let label = listed(
                    "",
                    roles.map(|(_, role)| &protocol.roles[*role].name.written),
                );
                if !label.is_empty() {
                    graph.link(
                        agent,
                        node,
                        label,
                        Pen::new(tone(2).0).with(dash),
                        Course::Branch,
                    );
                }
            }
        }
    }
}

/// An agent takes part in a Hermes interaction if its program has the design.
fn add_interactions(graph: &mut Graph, project: &Project, world: &World) {
    let mut nodes = BTreeMap::new();
    for (at, group) in project.groups.iter().enumerate() {
        let agent = group
            .agent_names()
            .next()
            .and_then(|name| world.agent(&name));
        let design = agent
            .map(|it| hermes::Design::read(it.program()).0)
            .unwrap_or_default();
        for interaction in &design.interactions {
            let node = *nodes.entry(interaction.goal.clone()).or_insert_with(|| {
                let details = listed(
                    "roles: ",
                    BTreeSet::from_iter(design.actions.iter().map(|it| &it.role)),
                );
                graph.add(Node {
                    details,
                    ..Node::new(
                        format!("interaction {}", interaction.goal),
                        Shape::Box,
                        tone(3),
                    )
                })
            });
            graph.link(at, node, Vec::new(), Pen::new(tone(3).0), Course::Branch);
        }
    }
}

fn add_mail(graph: &mut Graph, designs: &[Design]) {
    for (from, design) in designs.iter().enumerate() {
        let mut by_receiver: BTreeMap<_, Vec<_>> = BTreeMap::new();
        design
            .mail
            .iter()
            .for_each(|(to, text)| by_receiver.entry(*to).or_default().push(text));
        for (to, texts) in by_receiver {
            match to.filter(|to| *to != from) {
                Some(to) => graph.link(from, to, listed("", texts), Pen::new(FAINT), Course::Arrow),
                None => graph.nodes[from].details.extend(listed(
                    if to.is_some() {
                        "to its own kind: "
                    } else {
                        "to anyone: "
                    },
                    texts,
                )),
            }
        }
    }
}

fn add_environment(graph: &mut Graph, project: &Project, designs: &[Design]) {
    if !project.has_environment() && designs.iter().all(|it| it.actions.is_empty()) {
        return;
    }
    let node = graph.add(Node::new("environment", Shape::Store, tone(1)));
    for (agent, design) in designs.iter().enumerate() {
        for (from, to, lead, names) in [
            (agent, node, "does ", &design.actions),
            (node, agent, "perceives ", &design.percepts),
        ] {
            if !names.is_empty() {
                graph.link(from, to, listed(lead, names), Pen::new(INK), Course::Arrow);
            }
        }
    }
}
