//! The points that a layout moves about: the nodes, and the bends of the edges.

use super::svg::Point;

/// A node, or a point where an edge passes through a row.
pub(super) struct Stop {
    pub at: Point,
    pub size: Point,
}

/// The stops of an edge between its ends, and which of them has its label.
#[derive(Default)]
pub(super) struct Way {
    pub stops: Vec<usize>,
    pub label: Option<usize>,
}

impl Stop {
    pub fn row(&self) -> i64 {
        self.at.1.round() as i64
    }
}
