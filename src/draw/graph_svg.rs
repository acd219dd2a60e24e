//! A graph as SVG.

use super::graph::{Course, Edge, Graph, Node, Shape, extent};
use super::lanes::HEADING;
use super::layout::{self, Direction, Layout};
use super::svg::{Anchor, FAINT, INK, LINE_HEIGHT, Panel, Pen, Point};
use crate::syntax::Diagnostic;

pub(super) fn draw(graph: &Graph, limit: usize) -> Result<Panel, Diagnostic> {
    let (boxes, arrows) = (graph.nodes.len(), graph.edges.len());
    if boxes.max(arrows) > limit {
        let error = Diagnostic::error(format!(
            "{}: the picture has {boxes} boxes and {arrows} arrows, and the limit for each is {limit}",
            graph.title
        ));
        return Err(error.hint("raise it with --limit"));
    }
    let layout = layout::arrange(graph);
    let mut panel = Panel::new(&graph.title, &graph.caption);
    panel.size = layout.size;
    for (name, &(left, wide)) in graph.lanes.iter().zip(&layout.lanes) {
        panel.rectangle(
            (left, 0.0),
            (wide, layout.size.1),
            0.0,
            Pen::new("#c9d1da"),
            "none",
        );
        panel.rectangle(
            (left, 0.0),
            (wide, HEADING),
            0.0,
            Pen::new("#c9d1da"),
            "#f1f4f7",
        );
        panel.text(
            (left + wide / 2.0, HEADING / 2.0),
            Anchor::Middle,
            INK,
            "name",
            name,
        );
    }
    for (edge, route) in graph.edges.iter().zip(&layout.routes) {
        if edge.course == Course::Aside {
            draw_aside(graph, edge, &layout, &mut panel);
            continue;
        }
        panel.path(&curve(&route.points, layout.direction), edge.pen);
        if let (Course::Arrow, [.., before, tip]) = (edge.course, &route.points[..]) {
            panel.arrowhead(*before, *tip, edge.pen.colour);
        }
    }
    for (edge, route) in graph
        .edges
        .iter()
        .zip(&layout.routes)
        .filter(|(edge, _)| !edge.label.is_empty())
    {
        let ((x, y), (wide, high)) = (route.label, extent(edge.label.iter()));
        panel.rectangle(
            (x - wide / 2.0, y - high / 2.0),
            (wide, high),
            0.0,
            Pen::new("none"),
            "#fff",
        );
        let colour = if edge.pen.colour == FAINT {
            INK
        } else {
            edge.pen.colour
        };
        for (line, y) in edge.label.iter().zip(rows(route.label.1, edge.label.len())) {
            panel.text((route.label.0, y), Anchor::Middle, colour, "label", line);
        }
    }
    graph
        .nodes
        .iter()
        .zip(&layout.centres)
        .for_each(|(node, centre)| draw_node(node, *centre, &mut panel));
    Ok(panel)
}

/// Straight between neighbours, and otherwise in an arc from the corners, around what lies between.
fn draw_aside(graph: &Graph, edge: &Edge, layout: &Layout, panel: &mut Panel) {
    let [from, to] = [edge.from, edge.to].map(|node| layout.centres[node]);
    let [from_size, to_size] = [edge.from, edge.to].map(|node| graph.nodes[node].size());
    let side = (to.0 - from.0).signum();
    let start = from.0 + side * from_size.0 / 2.0;
    let end = to.0 - side * to_size.0 / 2.0;
    let is_between =
        |other: &Point| other.1 == from.1 && (other.0 - from.0) * (other.0 - to.0) < 0.0;
    if from.1 == to.1 && layout.centres.iter().any(is_between) {
        let start = (start - side * 12.0, from.1 + from_size.1 / 2.0);
        let end = (end + side * 12.0, to.1 + to_size.1 / 2.0);
        let low = start.1.max(end.1) + 26.0;
        panel.path(
            &format!(
                "M{:.1} {:.1} C{0:.1} {low:.1} {2:.1} {low:.1} {2:.1} {3:.1}",
                start.0, start.1, end.0, end.1
            ),
            edge.pen,
        );
        panel.arrowhead((end.0 - side * 14.0, low), end, edge.pen.colour);
    } else {
        panel.line(&[(start, from.1), (end, to.1)], edge.pen);
        panel.arrowhead((start, from.1), (end, to.1), edge.pen.colour);
    }
}

/// The middles of so many lines of text around `y`.
fn rows(y: f64, count: usize) -> impl Iterator<Item = f64> {
    (0..count).map(move |at| y + (at as f64 - (count as f64 - 1.0) / 2.0) * LINE_HEIGHT)
}

/// A smooth line that runs in this direction at each point.
fn curve(points: &[Point], direction: Direction) -> String {
    let start = points.first().map(|(x, y)| format!("M{x:.1} {y:.1}"));
    let bends = points.windows(2).map(|pair| {
        let ((x1, y1), (x2, y2)) = (pair[0], pair[1]);
        if x1 == x2 || y1 == y2 {
            format!(" L{x2:.1} {y2:.1}")
        } else {
            let (from, to) = (direction.turn(pair[0]), direction.turn(pair[1]));
            let [(ax, ay), (bx, by)] =
                [from.0, to.0].map(|x| direction.turn((x, (from.1 + to.1) / 2.0)));
            format!(" C{ax:.1} {ay:.1} {bx:.1} {by:.1} {x2:.1} {y2:.1}")
        }
    });
    start.into_iter().chain(bends).collect()
}

fn draw_node(node: &Node, (x, y): Point, panel: &mut Panel) {
    let (wide, high) = node.size();
    let corner = (x - wide / 2.0, y - high / 2.0);
    match node.shape {
        Shape::Box => panel.rectangle(corner, (wide, high), 3.0, node.pen, node.fill),
        Shape::Round => panel.rectangle(corner, (wide, high), 15.0, node.pen, node.fill),
        Shape::Store => {
            panel.rectangle(corner, (wide, high), 0.0, Pen::new("none"), node.fill);
            [corner.1, corner.1 + high]
                .into_iter()
                .for_each(|y| panel.line(&[(corner.0, y), (corner.0 + wide, y)], node.pen));
        }
    }
    for (line, y) in node.lines().zip(rows(y, node.lines().count())) {
        panel.text(
            (x, y),
            Anchor::Middle,
            INK,
            if std::ptr::eq(line, &node.name) {
                "name"
            } else {
                "detail"
            },
            line,
        );
    }
}
