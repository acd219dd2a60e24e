//! In each action map every action can be reached, one is final, and every loop has a limit.

use std::collections::BTreeSet;

use super::graph::Graph;
use crate::hermes::design::{Design, Remedy};
use crate::syntax::Diagnostic;

/// From each action to those that may come next, by success or by a remedy that `follows` accepts.
fn flow(design: &Design, follows: impl Fn(Option<u32>) -> bool) -> Graph<'_> {
    let mut graph = Graph::default();
    design
        .causes
        .iter()
        .for_each(|cause| graph.add(&cause.link.from, &cause.link.to, &cause.link.span));
    for failure in design
        .failures
        .iter()
        .filter(|failure| follows(failure.limit))
    {
        match &failure.remedy {
            Remedy::Try(other) => graph.add(&failure.action, other, &failure.span),
            Remedy::Retry => graph.add(&failure.action, &failure.action, &failure.span),
            Remedy::Rollback(_) | Remedy::Terminate => {}
        }
    }
    graph
}

pub(super) fn check(design: &Design, errors: &mut Vec<Diagnostic>) {
    let independent = design.actions.iter().filter(|action| action.is_independent);
    let reached =
        flow(design, |_| true).reached_from(independent.map(|action| action.name.as_str()));
    for action in design
        .actions
        .iter()
        .filter(|action| !reached.contains(action.name.as_str()))
    {
        errors.push(
            Diagnostic::error(format!("nothing causes the action `{}`", action.name))
                .near(
                    action.span.as_ref(),
                    "no path leads here from an independent action",
                )
                .hint(format!(
                    "add `causes(.., {})`, or declare it `independent`",
                    action.name
                )),
        );
    }
    let mut goals = BTreeSet::new();
    for first in design
        .actions
        .iter()
        .filter(|action| goals.insert(&action.goal))
    {
        if !design.actions_of(&first.goal).any(|action| action.is_final) {
            let error = Diagnostic::error(format!("the goal `{}` has no final action", first.goal));
            errors.push(error.near(first.span.as_ref(), "so this action map never achieves it"));
        }
    }
    for cycle in flow(design, |limit| limit.is_none()).cycles() {
        let error = Diagnostic::error(format!("unbounded retry: {cycle}"));
        errors.push(
            cycle.label(error, "no limit here").hint(
                "close the loop with a remedy that has a limit: `retry(3)` or `try(Action, 3)`",
            ),
        );
    }
    for failure in design
        .failures
        .iter()
        .filter(|failure| failure.limit.is_none())
    {
        if let Remedy::Rollback(goal) = &failure.remedy {
            errors.push(
                Diagnostic::error(format!(
                    "unbounded retry: `{}` rolls back to `{goal}`",
                    failure.action
                ))
                .near(failure.span.as_ref(), "no limit here")
                .hint(format!("say how often: `rollback({goal}, 2)`")),
            );
        }
    }
}
