//! Moves a laid-out graph sideways into swim lanes. Rows stay as they are.

use std::collections::{BTreeMap, BTreeSet};

use super::graph::Graph;
use super::stops::{Stop, Way};
use super::svg::width;

pub(super) const HEADING: f64 = 28.0;
const PADDING: f64 = 14.0;
/// Between boxes, with room for an arrow.
const GAP: f64 = 30.0;
/// Between the long edges that run down the side of a lane.
const TRACK: f64 = 12.0;

/// Gives the left side and the width of each lane.
pub(super) fn arrange(graph: &Graph, stops: &mut [Stop], ways: &mut [Way]) -> Vec<(f64, f64)> {
    let node_rows: BTreeSet<i64> = stops[..graph.nodes.len()].iter().map(Stop::row).collect();
    let mut tracks: BTreeMap<(usize, bool), Vec<usize>> = BTreeMap::new();
    for (id, (edge, way)) in graph.edges.iter().zip(ways.iter_mut()).enumerate() {
        // A label moves up to its source, and an edge bends only to pass a row of boxes.
        if let (Some(label), Some(&first)) = (&mut way.label, way.stops.first()) {
            stops[first].size = std::mem::take(&mut stops[*label].size);
            *label = first;
        }
        way.stops
            .retain(|&stop| way.label == Some(stop) || node_rows.contains(&stops[stop].row()));
        let (from, to) = (graph.nodes[edge.from].lane, graph.nodes[edge.to].lane);
        if way.stops.len() > usize::from(way.label.is_some()) {
            tracks.entry((from, to >= from)).or_default().push(id);
        }
    }
    let (mut lanes, mut left) = (Vec::new(), 0.0);
    for (lane, name) in graph.lanes.iter().enumerate() {
        let mut rows: BTreeMap<i64, Vec<usize>> = BTreeMap::new();
        for node in (0..graph.nodes.len()).filter(|&node| graph.nodes[node].lane == lane) {
            rows.entry(stops[node].row()).or_default().push(node);
        }
        let needed = |row: &[usize], stops: &[Stop]| {
            row.iter()
                .map(|&node| stops[node].size.0 + GAP)
                .sum::<f64>()
                - GAP
        };
        let inner = rows
            .values()
            .map(|row| needed(row, stops))
            .fold(width(name), f64::max)
            + 2.0 * PADDING;
        let [before, after] =
            [false, true].map(|is_right| tracks.remove(&(lane, is_right)).unwrap_or_default());
        let start = left + before.len() as f64 * TRACK;
        for row in rows.values_mut() {
            row.sort_by(|&a, &b| stops[a].at.0.total_cmp(&stops[b].at.0));
            let mut x = start + (inner - needed(row, stops)) / 2.0;
            for &node in row.iter() {
                stops[node].at.0 = x + stops[node].size.0 / 2.0;
                x += stops[node].size.0 + GAP;
            }
        }
        for (edges, first) in [(&before, left + TRACK), (&after, start + inner)] {
            for (number, &id) in edges.iter().enumerate() {
                ways[id]
                    .stops
                    .iter()
                    .for_each(|&stop| stops[stop].at.0 = first + number as f64 * TRACK);
            }
        }
        let right = start + inner + after.len() as f64 * TRACK;
        lanes.push((left, right - left));
        left = right;
    }
    position_labels(graph, stops, ways);
    stops
        .iter_mut()
        .for_each(|stop| stop.at.1 += HEADING + PADDING);
    lanes
}

/// Halfway along the first stretch of each edge, or as near to that as its neighbours allow.
fn position_labels(graph: &Graph, stops: &mut [Stop], ways: &[Way]) {
    let mut labels = Vec::new();
    for (edge, way) in graph.edges.iter().zip(ways) {
        if let Some(label) = way.label {
            let next = way.stops.get(1).unwrap_or(&edge.to);
            stops[label].at.0 = (stops[edge.from].at.0 + stops[*next].at.0) / 2.0;
            labels.push(label);
        }
    }
    labels.sort_by(|&a, &b| stops[a].at.0.total_cmp(&stops[b].at.0));
    let mut taken = BTreeMap::new();
    for label in labels {
        let row = stops[label].row();
        let half = stops[label].size.0 / 2.0 + PADDING / 2.0;
        let reach = taken.entry(row).or_insert(0.0);
        stops[label].at.0 = stops[label].at.0.max(*reach + half);
        *reach = stops[label].at.0 + half;
    }
}
