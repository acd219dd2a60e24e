//! The same diagrams as Mermaid text.

use super::graph::{Course, Graph, Node, Shape};
use super::sequence::{MarkKind, Note, Sequence};
use super::svg::{Dash, in_written_order, printable, shortened};
use crate::syntax::Diagnostic;

/// Mermaid shows an error in place of a longer text or of more arrows, unless the site that embeds it has raised these.
const MOST_CHARACTERS: usize = 50_000;
const MOST_EDGES: usize = 500;

pub(crate) fn check_size(text: &str) -> Option<Diagnostic> {
    let is_edge = |word: &&str| matches!(*word, "---" | "-->" | "-.-" | "-.->" | "~~~");
    let (characters, edges) = (
        text.encode_utf16().count(),
        text.split_whitespace().filter(is_edge).count(),
    );
    let excess = match () {
        _ if characters > MOST_CHARACTERS => {
            format!("{characters} characters, and Mermaid renders at most {MOST_CHARACTERS}")
        }
        _ if edges > MOST_EDGES => {
            format!("{edges} lines between boxes, and Mermaid renders at most {MOST_EDGES}")
        }
        _ => return None,
    };
    let hint = "draw less, write an .svg file, or raise `maxTextSize` and `maxEdges` where Mermaid is set up";
    Some(Diagnostic::warning(format!("the picture has {excess}")).hint(hint))
}

/// Anything that could mean something to Mermaid, Markdown or HTML becomes a character code.
fn quoted(text: &str) -> String {
    let characters = Vec::from_iter(in_written_order(text).chars().map(printable));
    let is_inside_word = |at: usize| {
        at > 0
            && [at - 1, at + 1]
                .iter()
                .all(|&near| characters.get(near).is_some_and(|c| c.is_alphanumeric()))
    };
    let quote = |(at, &c): (usize, &char)| match c {
        _ if c.is_alphanumeric()
            || " (),./!?=".contains(c)
            || "_-".contains(c) && is_inside_word(at) =>
        {
            c.to_string()
        }
        _ => format!("#{};", u32::from(c)),
    };
    characters.iter().enumerate().map(quote).collect()
}

/// Its arrows are always level, so an arrival out of order becomes a note.
pub(super) fn sequence(sequence: &Sequence) -> String {
    let mut lines = vec![
        "sequenceDiagram".to_owned(),
        format!("%% {}", quoted(&sequence.title)),
    ];
    lines.extend(
        sequence
            .caption
            .iter()
            .map(|line| format!("%% {}", quoted(line))),
    );
    lines.extend(
        sequence
            .lifelines
            .iter()
            .enumerate()
            .map(|(id, name)| format!("participant a{id} as {}", quoted(name))),
    );
    let mut has_arrived = vec![false; sequence.messages.len()];
    for mark in &sequence.marks {
        if let MarkKind::Receive(id, _) = mark.kind {
            has_arrived[id] = true;
        }
    }
    let label = |id: usize| quoted(&shortened(&sequence.messages[id].label));
    lines.extend(sequence.marks.iter().filter_map(|mark| match &mark.kind {
        MarkKind::Send(id) => {
            let message = &sequence.messages[*id];
            let line = if message.is_reply { "--" } else { "-" };
            let head = if has_arrived[*id] || message.may_arrive_unseen {
                ')'
            } else {
                'x'
            };
            Some(format!(
                "a{}{line}{head}a{}: {}",
                message.from,
                message.to,
                label(*id)
            ))
        }
        MarkKind::Receive(id, arrival) => Some(format!(
            "Note over a{}: {} arrives, {}",
            mark.lifeline,
            label(*id),
            arrival.remark()?
        )),
        MarkKind::Note(Note { text, .. }) => Some(format!(
            "Note over a{}: {}",
            mark.lifeline,
            quoted(&shortened(text))
        )),
    }));
    lines.join("\n  ") + "\n"
}

/// An arrow's label is a box with no border, as Mermaid lets real labels cover each other.
pub(super) fn flowchart(graphs: &[Graph]) -> String {
    const FRAME: &str = "fill:#fff,stroke:#c9d1da,color:#000";
    let mut lines = vec![
        "flowchart TB".to_owned(),
        "classDef words fill:#fff,stroke:none,color:#000".to_owned(),
    ];
    for (number, graph) in graphs.iter().enumerate() {
        lines.push(format!(
            "subgraph g{number} [\"{}\"]\n  direction TB",
            quoted(&graph.title)
        ));
        for lane in 0..graph.lanes.len().max(1) {
            let name = graph.lanes.get(lane);
            lines.extend(
                name.map(|name| format!("subgraph g{number}l{lane} [\"{}\"]", quoted(name))),
            );
            let nodes = graph
                .nodes
                .iter()
                .enumerate()
                .filter(|(_, node)| node.lane == lane);
            lines.extend(nodes.map(|(id, node)| declaration(&format!("g{number}n{id}"), node)));
            for (id, edge) in graph.edges.iter().enumerate() {
                if !edge.label.is_empty() && graph.nodes[edge.from].lane == lane {
                    lines.push(format!(
                        "g{number}e{id}[\"{}\"]:::words",
                        stacked(edge.label.iter())
                    ));
                }
            }
            lines.extend(name.map(|_| format!("end\n  style g{number}l{lane} {FRAME}")));
        }
        for (id, edge) in graph.edges.iter().enumerate() {
            let (line, arrow) = match (edge.course, edge.pen.dash) {
                (Course::Branch, _) => ("---", "---"),
                (_, Dash::Solid) => ("---", "-->"),
                _ => ("-.-", "-.->"),
            };
            let label = if edge.label.is_empty() {
                String::new()
            } else {
                format!(" {line} g{number}e{id}")
            };
            lines.push(format!(
                "g{number}n{}{label} {arrow} g{number}n{}",
                edge.from, edge.to
            ));
        }
        lines.push(format!("end\n  style g{number} {FRAME}"));
        // An invisible link puts each graph below the one before.
        lines.extend(
            number
                .checked_sub(1)
                .map(|above| format!("g{above} ~~~ g{number}")),
        );
    }
    lines.join("\n  ") + "\n"
}

fn stacked<'a>(lines: impl Iterator<Item = &'a String>) -> String {
    lines
        .filter(|line| !line.is_empty())
        .map(|line| quoted(line))
        .collect::<Vec<_>>()
        .join("<br>")
}

fn declaration(id: &str, node: &Node) -> String {
    let (open, close) = match node.shape {
        Shape::Box => ("[", "]"),
        Shape::Round => ("(", ")"),
        Shape::Store => ("[(", ")]"),
    };
    let text = stacked([&node.name].into_iter().chain(&node.details));
    let dash = if node.pen.dash == Dash::Solid {
        ""
    } else {
        ",stroke-dasharray:6 4"
    };
    format!(
        "{id}{open}\"{text}\"{close}\n  style {id} fill:{},stroke:{},color:#000,stroke-width:{}px{dash}",
        node.fill,
        node.pen.colour,
        node.pen.thickness()
    )
}
