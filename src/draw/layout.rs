//! Lays out the boxes and arrows of a graph. `dagre` finds the rows and their order.

use std::collections::BTreeMap;

use dagre::graph::GraphOptions;
use dagre::layout::types::LabelPos;
use dagre::{EdgeLabel, LayoutOptions, NodeLabel};

use super::graph::{Course, Graph, Node, Shape, extent};
use super::lanes;
use super::stops::{Stop, Way};
use super::svg::Point;

const BOTTOM_MARGIN: f64 = 14.0;
/// An arrow runs straight for this long before its head.
const APPROACH: f64 = 9.0;
/// dagre recurses along paths.
const STACK_PER_PART: usize = 8 << 10;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Direction {
    Down,
    Right,
}

impl Direction {
    /// The layout is computed from top to bottom. For a graph that runs right, this swaps the axes, in either direction.
    pub fn turn(self, (x, y): Point) -> Point {
        if self == Direction::Down {
            (x, y)
        } else {
            (y, x)
        }
    }
}

pub(super) struct Layout {
    pub direction: Direction,
    pub size: Point,
    pub centres: Vec<Point>,
    /// One for each edge; that of an aside is empty.
    pub routes: Vec<Route>,
    /// Left side and width.
    pub lanes: Vec<(f64, f64)>,
}

#[derive(Default)]
pub(super) struct Route {
    pub points: Vec<Point>,
    pub label: Point,
}

pub(super) fn arrange(graph: &Graph) -> Layout {
    let down = arrange_toward(graph, Direction::Down);
    let may_turn =
        graph.lanes.is_empty() && graph.edges.iter().all(|edge| edge.course != Course::Aside);
    let right = (may_turn && down.size.0 > super::svg::PRINTABLE_WIDTH)
        .then(|| arrange_toward(graph, Direction::Right));
    right
        .filter(|right| right.size.0 < down.size.0)
        .unwrap_or(down)
}

fn arrange_toward(graph: &Graph, direction: Direction) -> Layout {
    let stack = (100 + graph.nodes.len() + graph.edges.len()) * STACK_PER_PART;
    let (mut stops, mut ways) = stacker::maybe_grow(stack, stack, || layered(graph, direction));
    let lanes = if graph.lanes.is_empty() {
        Vec::new()
    } else {
        lanes::arrange(graph, &mut stops, &mut ways)
    };
    let heights = row_heights(&stops);
    ways.iter_mut()
        .for_each(|way| way.stops.retain(|&stop| heights[&stops[stop].row()] > 0.0));
    make_room(graph, &mut stops, &ways);
    let (heights, ports) = (row_heights(&stops), ports(graph, &stops, &ways));
    let route = |(id, way): (usize, &Way)| {
        let edge = &graph.edges[id];
        if edge.course == Course::Aside {
            return Route::default();
        }
        let (from, to) = (&stops[edge.from], &stops[edge.to]);
        let down = (to.at.1 - from.at.1).signum();
        let rim = |stop: &Stop, side: f64| stop.at.1 + side * heights[&stop.row()] / 2.0;
        let (exit, entry) = (ports[&(id, edge.from)], ports[&(id, edge.to)]);
        let mut points = vec![
            (exit, from.at.1 + down * from.size.1 / 2.0),
            (exit, rim(from, down)),
        ];
        let bends = way.stops.iter().map(|&stop| &stops[stop]);
        points
            .extend(bends.flat_map(|stop| [-down, down].map(|side| (stop.at.0, rim(stop, side)))));
        points.extend([
            (entry, rim(to, -down) - down * APPROACH),
            (entry, to.at.1 - down * to.size.1 / 2.0),
        ]);
        let label = direction.turn(way.label.map_or(from.at, |stop| stops[stop].at));
        Route {
            points: points
                .into_iter()
                .map(|point| direction.turn(point))
                .collect(),
            label,
        }
    };
    let routes = ways.iter().enumerate().map(route).collect();
    let nodes = &stops[..graph.nodes.len()];
    let used = nodes.iter().chain(
        ways.iter()
            .flat_map(|way| &way.stops)
            .map(|&stop| &stops[stop]),
    );
    let right = used
        .map(|stop| stop.at.0 + stop.size.0 / 2.0 + 2.0)
        .chain(lanes.last().map(|(left, wide)| left + wide));
    let bottom = nodes
        .iter()
        .map(|stop| stop.at.1 + stop.size.1 / 2.0)
        .fold(0.0, f64::max);
    let size = direction.turn((right.fold(0.0, f64::max), bottom + BOTTOM_MARGIN));
    Layout {
        direction,
        size,
        centres: nodes.iter().map(|stop| direction.turn(stop.at)).collect(),
        routes,
        lanes,
    }
}

fn row_heights(stops: &[Stop]) -> BTreeMap<i64, f64> {
    let mut heights = BTreeMap::new();
    for stop in stops {
        let height = heights.entry(stop.row()).or_insert(0.0);
        *height = stop.size.1.max(*height);
    }
    heights
}

/// Widens the space above each row by how far edges must go sideways in it, or they would lie on top of each other.
fn make_room(graph: &Graph, stops: &mut [Stop], ways: &[Way]) {
    let mut room: BTreeMap<i64, f64> = BTreeMap::new();
    for (edge, way) in graph
        .edges
        .iter()
        .zip(ways)
        .filter(|(edge, _)| edge.course != Course::Aside)
    {
        let path = [&[edge.from], &way.stops[..], &[edge.to]].concat();
        for (a, b) in path
            .windows(2)
            .map(|pair| (&stops[pair[0]], &stops[pair[1]]))
        {
            let needed = room.entry(a.row().max(b.row())).or_default();
            *needed = ((a.at.0 - b.at.0).abs() / 8.0)
                .min(70.0)
                .round()
                .max(*needed);
        }
    }
    for stop in stops {
        stop.at.1 += room.range(..=stop.row()).map(|(_, room)| room).sum::<f64>();
    }
}

/// The nodes come first among the stops.
fn layered(graph: &Graph, direction: Direction) -> (Vec<Stop>, Vec<Way>) {
    let mut layers = dagre::graph::Graph::with_options(GraphOptions {
        directed: true,
        multigraph: true,
        compound: true,
    });
    for (id, node) in graph
        .nodes
        .iter()
        .enumerate()
        .filter(|(_, node)| node.beside.is_none())
    {
        let (width, height) = direction.turn(node.size());
        layers.set_node(
            id.to_string(),
            Some(NodeLabel {
                width,
                height,
                ..NodeLabel::default()
            }),
        );
    }
    let ranked = || {
        graph
            .edges
            .iter()
            .enumerate()
            .filter(|(_, edge)| edge.course != Course::Aside)
    };
    for (id, edge) in ranked() {
        let (width, height) = direction.turn(extent(edge.label.iter()));
        let label = EdgeLabel {
            width,
            height,
            labelpos: LabelPos::Center,
            ..EdgeLabel::default()
        };
        layers.set_edge(
            edge.from.to_string(),
            edge.to.to_string(),
            Some(label),
            Some(&id.to_string()),
        );
    }
    let has_labels = graph.edges.iter().any(|edge| !edge.label.is_empty());
    let ranksep = if has_labels { 52.0 } else { 46.0 };
    let options = LayoutOptions {
        nodesep: if direction == Direction::Down {
            40.0
        } else {
            20.0
        },
        edgesep: if direction == Direction::Down {
            16.0
        } else {
            8.0
        },
        ranksep,
        marginx: 2.0,
        marginy: 2.0,
        tie_keep_first: true,
        ..LayoutOptions::default()
    };
    if !graph.nodes.is_empty() {
        dagre::layout(&mut layers, Some(options));
    }
    let node_stop = |(id, node): (usize, &Node)| {
        let (x, y) = layers
            .node(&node.beside.unwrap_or(id).to_string())
            .and_then(|positioned| positioned.x.zip(positioned.y))
            .unwrap_or_default();
        Stop {
            at: (if node.beside.is_some() { x + 1.0 } else { x }, y),
            size: direction.turn(node.size()),
        }
    };
    let mut stops: Vec<Stop> = graph.nodes.iter().enumerate().map(node_stop).collect();
    let mut ways: Vec<Way> = graph.edges.iter().map(|_| Way::default()).collect();
    for (id, edge) in ranked() {
        let Some(positioned) = layers.edge(
            &edge.from.to_string(),
            &edge.to.to_string(),
            Some(&id.to_string()),
        ) else {
            continue;
        };
        let inner = positioned
            .points
            .get(1..positioned.points.len().saturating_sub(1))
            .unwrap_or_default();
        for point in inner {
            let is_label =
                !edge.label.is_empty() && positioned.y.is_some_and(|y| (y - point.y).abs() < 0.5);
            ways[id].label = ways[id].label.or(is_label.then_some(stops.len()));
            ways[id].stops.push(stops.len());
            let size = if is_label {
                direction.turn(extent(edge.label.iter()))
            } else {
                (0.0, 0.0)
            };
            stops.push(Stop {
                at: (point.x, point.y),
                size,
            });
        }
    }
    (stops, ways)
}

/// Where each edge meets each of its nodes: spread along the top or bottom, in the order in which they fan out.
fn ports(graph: &Graph, stops: &[Stop], ways: &[Way]) -> BTreeMap<(usize, usize), f64> {
    let mut sides: BTreeMap<(usize, bool), Vec<(Point, usize)>> = BTreeMap::new();
    for (id, (edge, way)) in graph
        .edges
        .iter()
        .zip(ways)
        .enumerate()
        .filter(|(_, (edge, _))| edge.course != Course::Aside)
    {
        for (node, next, far) in [
            (edge.from, way.stops.first(), edge.to),
            (edge.to, way.stops.last(), edge.from),
        ] {
            let toward = stops[next.copied().unwrap_or(far)].at;
            sides
                .entry((node, toward.1 > stops[node].at.1))
                .or_default()
                .push(((toward.0, stops[far].at.0), id));
        }
    }
    let mut ports = BTreeMap::new();
    for ((node, _), mut edges) in sides {
        edges.sort_by(|(a, _), (b, _)| a.0.total_cmp(&b.0).then(a.1.total_cmp(&b.1)));
        let room = stops[node].size.0
            - if graph.nodes[node].shape == Shape::Round {
                24.0
            } else {
                10.0
            };
        let (count, step) = (edges.len() as f64, (room / edges.len() as f64).min(26.0));
        for (at, (_, id)) in edges.into_iter().enumerate() {
            let offset = if graph.edges[id].course == Course::Branch {
                0.0
            } else {
                (at as f64 - (count - 1.0) / 2.0) * step
            };
            ports.insert((id, node), stops[node].at.0 + offset);
        }
    }
    ports
}
