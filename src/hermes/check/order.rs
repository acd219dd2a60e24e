//! The temporal constraints have no cycle, and a rollback leads to an earlier goal.

use super::graph::Graph;
use crate::hermes::design::{Design, Link, Remedy};
use crate::syntax::Diagnostic;

/// From each leaf to those that wait for it.
pub(super) fn graph(design: &Design) -> Graph<'_> {
    let mut graph = Graph::default();
    for Link { from, to, span } in &design.constraints {
        for first in design.leaves(from) {
            design
                .leaves(to)
                .into_iter()
                .for_each(|then| graph.add(first, then, span));
        }
    }
    graph
}

pub(super) fn check(design: &Design, errors: &mut Vec<Diagnostic>) {
    let order = graph(design);
    for cycle in order.cycles() {
        let error = Diagnostic::error(format!("the temporal constraints form a cycle: {cycle}"));
        errors.push(
            cycle
                .label(error, "part of the cycle")
                .note("none of these goals could ever begin"),
        );
    }
    for failure in &design.failures {
        let (Remedy::Rollback(goal), Some(action)) =
            (&failure.remedy, design.action(&failure.action))
        else {
            continue;
        };
        if !order
            .reached_from(design.leaves(goal))
            .contains(action.goal.as_str())
        {
            let error =
                Diagnostic::error(format!("`{}` cannot roll back to `{goal}`", action.name));
            let why = format!(
                "that goal neither contains `{}` nor comes before it",
                action.goal
            );
            errors.push(error.near(failure.span.as_ref(), why));
        }
    }
}
