//! Who talked to whom.

use std::collections::{BTreeMap, BTreeSet};

use super::Picture;
use super::graph::{Course, Graph, Node, Shape};
use super::run::{Names, Run, Selection};
use super::svg::{FAINT, Pen, tone};
use crate::syntax::Diagnostic;

/// With more agents, those whose names differ only in a number share a box.
const MOST_AGENTS: usize = 16;
const MOST_KINDS: usize = 5;

pub(crate) fn draw(run: &Run, selection: &Selection) -> Result<Picture, Diagnostic> {
    let ids = run.selected(selection)?;
    let messages = || ids.iter().map(|&id| &run.sequence.messages[id]);
    let agents: BTreeSet<usize> = messages()
        .flat_map(|message| [message.from, message.to])
        .collect();
    let mut graph = Graph::new(format!("Who talked to whom in {}", run.sequence.title));
    graph
        .caption
        .extend(ids.is_empty().then(|| "No message was sent.".into()));
    let mut stems = Names::default();
    let mut members = BTreeMap::<usize, Vec<usize>>::new();
    let mut node_of = BTreeMap::new();
    for &agent in &agents {
        let name = run.agents.list[agent].as_str();
        let stem = if agents.len() > MOST_AGENTS {
            name.trim_end_matches(|c: char| c.is_ascii_digit() || c == '_')
        } else {
            name
        };
        node_of.insert(agent, stems.number(stem));
        members.entry(node_of[&agent]).or_default().push(agent);
    }
    let mut roles = Names::default();
    for (node, members) in members {
        let lifeline = &run.sequence.lifelines[members[0]];
        let role = &lifeline[run.agents.list[members[0]].len()..];
        let name = match members.len() {
            1 => lifeline.clone(),
            count => format!("{count} × {}{role}", stems.list[node]),
        };
        graph.add(Node::new(name, Shape::Round, tone(roles.number(role))));
    }
    let mut kinds = Names::default();
    let mut counts: BTreeMap<(usize, usize), BTreeMap<usize, usize>> = BTreeMap::new();
    for message in messages() {
        let kind = kinds.number(
            message
                .label
                .split(['(', '[', '"', '{'])
                .next()
                .unwrap_or_default()
                .trim_end_matches([' ', ':']),
        );
        *counts
            .entry((node_of[&message.from], node_of[&message.to]))
            .or_default()
            .entry(kind)
            .or_default() += 1;
    }
    for ((from, to), counts) in counts {
        let mut label: Vec<_> = counts
            .iter()
            .take(MOST_KINDS)
            .map(|(&kind, count)| format!("{count} × {}", kinds.list[kind]))
            .collect();
        let others: usize = counts.values().skip(MOST_KINDS).sum();
        label.extend((others > 0).then(|| format!("{others} more")));
        graph.link(from, to, label, Pen::new(FAINT), Course::Arrow);
    }
    Ok(Picture::Graphs(vec![graph]))
}
