//! Checks the design of Hermes interactions: names, the hierarchy, action maps and the flow of data.

mod data;
mod graph;
mod names;

use std::collections::BTreeSet;
use std::sync::Arc;

use self::graph::Graph;
use crate::hermes::design::{Action, Design, Link, Remedy};
use crate::syntax::Diagnostic;
use crate::term::{Prefix, Sym, Term};
use crate::world::World;

/// The errors in the designs of all agents, and a warning for each action that no agent has a plan for.
pub(crate) fn check(world: &World) -> Vec<Diagnostic> {
    let mut faults = Vec::new();
    let (mut programs, mut reported) = (BTreeSet::new(), BTreeSet::new());
    for agent in world
        .agents()
        .filter(|agent| programs.insert(Arc::as_ptr(&agent.program)))
    {
        let (design, mut errors) = Design::read(&agent.program);
        // Each stage relies on the one before, and would only echo its faults.
        for stage in [names::check, check_order, check_maps, data::check] {
            if errors.is_empty() {
                stage(&design, &mut errors);
            }
        }
        let unplanned = design
            .actions
            .iter()
            .filter_map(|action| lacks_plan(action, world));
        let found = errors.into_iter().chain(unplanned);
        // Agents share the design, and so its faults.
        faults.extend(found.filter(|fault| reported.insert(fault.to_string())));
    }
    faults
}

/// Any agent will do, since roles may be cast when an interaction begins.
fn lacks_plan(action: &Action, world: &World) -> Option<Diagnostic> {
    let arity = action.needs.len() + action.gives.len();
    let goal = Term::structure(&Sym::new(&action.name), (0..arity as u32).map(Term::var));
    if world
        .agents()
        .any(|agent| agent.program.library.is_relevant(Prefix::Goal, &goal))
    {
        return None;
    }
    let warning = Diagnostic::warning(format!(
        "no agent has a plan for the action `{}`",
        action.name
    ))
    .near(
        action.span.as_ref(),
        format!("`{}` would fail to perform it", action.role),
    )
    .hint(format!(
        "write a plan for `+!{}` with {arity} arguments",
        action.name
    ));
    Some(warning)
}

/// From each leaf to those that wait for it.
fn order(design: &Design) -> Graph<'_> {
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

fn check_order(design: &Design, errors: &mut Vec<Diagnostic>) {
    let order = order(design);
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

fn check_maps(design: &Design, errors: &mut Vec<Diagnostic>) {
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
