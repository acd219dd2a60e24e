//! Boxes and arrows, in swim lanes if there are any.

use super::svg::{LINE_HEIGHT, Pen, Point, width};

/// Beyond this many boxes or arrows, a graph takes long to lay out and cannot be read.
pub(crate) const MOST_PARTS: usize = 600;

#[derive(Default)]
pub(crate) struct Graph {
    pub(crate) title: String,
    pub(crate) caption: Vec<String>,
    pub(crate) lanes: Vec<String>,
    pub(crate) nodes: Vec<Node>,
    pub(super) edges: Vec<Edge>,
}

pub(crate) struct Node {
    pub name: String,
    pub details: Vec<String>,
    pub pen: Pen,
    pub fill: &'static str,
    pub shape: Shape,
    pub lane: usize,
    /// In swim lanes, the node whose row it shares.
    pub beside: Option<usize>,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Shape {
    Box,
    Round,
    /// A data store: two lines, open at the sides.
    Store,
}

/// Its ends are different nodes.
pub(super) struct Edge {
    pub from: usize,
    pub to: usize,
    pub label: Vec<String>,
    pub pen: Pen,
    pub course: Course,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Course {
    Arrow,
    /// With no arrowhead.
    Branch,
    /// An arrow that does not affect the layout.
    Aside,
}

impl Node {
    pub fn new(
        name: impl Into<String>,
        shape: Shape,
        (colour, fill): (&'static str, &'static str),
    ) -> Node {
        Node {
            name: name.into(),
            details: Vec::new(),
            pen: Pen::new(colour),
            fill,
            shape,
            lane: 0,
            beside: None,
        }
    }

    pub(super) fn lines(&self) -> impl Iterator<Item = &String> + Clone {
        Some(&self.name)
            .filter(|name| !name.is_empty())
            .into_iter()
            .chain(&self.details)
    }

    pub fn size(&self) -> Point {
        let (wide, high) = extent(self.lines());
        (wide + 24.0, high + 14.0)
    }
}

pub(super) fn extent<'a>(lines: impl Iterator<Item = &'a String> + Clone) -> Point {
    (
        lines.clone().map(|line| width(line)).fold(0.0, f64::max),
        lines.count() as f64 * LINE_HEIGHT,
    )
}

impl Graph {
    pub(crate) fn new(title: String) -> Graph {
        Graph {
            title,
            ..Graph::default()
        }
    }

    pub(crate) fn add(&mut self, node: Node) -> usize {
        self.nodes.push(node);
        self.nodes.len() - 1
    }

    /// An arrow from a node to itself becomes a line of text in it.
    pub(crate) fn link(
        &mut self,
        from: usize,
        to: usize,
        label: Vec<String>,
        pen: Pen,
        course: Course,
    ) {
        if from == to {
            self.nodes[from]
                .details
                .push(format!("to itself {}", label.join(" ")).trim_end().into());
        } else {
            self.edges.push(Edge {
                from,
                to,
                label,
                pen,
                course,
            });
        }
    }
}
