//! A directed graph over names, whose arrows remember where they were declared.

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::fmt;

use crate::syntax::Diagnostic;
use crate::term::Span;

#[derive(Clone, Copy)]
struct Arrow<'d> {
    from: &'d str,
    to: &'d str,
    span: Option<&'d Span>,
}

#[derive(Default)]
pub(super) struct Graph<'d>(BTreeMap<&'d str, Vec<Arrow<'d>>>);

/// Arrows that follow on from each other.
pub(super) struct Path<'d>(Vec<Arrow<'d>>);

impl<'d> Graph<'d> {
    pub fn add(&mut self, from: &'d str, to: &'d str, span: &'d Option<Span>) {
        self.0.entry(from).or_default().push(Arrow {
            from,
            to,
            span: span.as_ref(),
        });
    }

    /// Each node that can be reached, with the arrow by which it is reached soonest.
    fn search(
        &self,
        starts: impl IntoIterator<Item = &'d str>,
    ) -> BTreeMap<&'d str, Option<Arrow<'d>>> {
        let mut pending: VecDeque<_> = starts.into_iter().collect();
        let mut reached: BTreeMap<_, _> = pending.iter().map(|&start| (start, None)).collect();
        while let Some(node) = pending.pop_front() {
            for &arrow in self.0.get(node).into_iter().flatten() {
                reached.entry(arrow.to).or_insert_with(|| {
                    pending.push_back(arrow.to);
                    Some(arrow)
                });
            }
        }
        reached
    }

    /// The starts included.
    pub fn reached_from(&self, starts: impl IntoIterator<Item = &'d str>) -> BTreeSet<&'d str> {
        self.search(starts).into_keys().collect()
    }

    /// A shortest one; empty if `end` is a start.
    pub fn path(&self, starts: impl IntoIterator<Item = &'d str>, end: &str) -> Option<Path<'d>> {
        let reached = self.search(starts);
        let mut arrows: Vec<_> =
            std::iter::successors(*reached.get(end)?, |arrow| reached[arrow.from]).collect();
        arrows.reverse();
        Some(Path(arrows))
    }

    /// One cycle for each group of nodes that all reach each other.
    pub fn cycles(&self) -> Vec<Path<'d>> {
        let mut cycles: Vec<Path> = Vec::new();
        for &arrow in self.0.values().flatten() {
            let is_linked = |a, b| self.path([a], b).is_some();
            let is_known = |cycle: &Path<'d>| {
                is_linked(cycle.0[0].from, arrow.from) && is_linked(arrow.from, cycle.0[0].from)
            };
            if let Some(Path(back)) = self.path([arrow.to], arrow.from)
                && !cycles.iter().any(is_known)
            {
                cycles.push(Path([arrow].into_iter().chain(back).collect()));
            }
        }
        cycles
    }
}

impl Path<'_> {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Marks each declaration on the path.
    pub fn label(&self, diagnostic: Diagnostic, text: &str) -> Diagnostic {
        self.0.iter().fold(diagnostic, |diagnostic, arrow| {
            diagnostic.near(arrow.span, text)
        })
    }
}

impl fmt::Display for Path<'_> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(self.0.first().map_or("", |arrow| arrow.from))?;
        self.0
            .iter()
            .try_for_each(|arrow| write!(f, " -> {}", arrow.to))
    }
}
