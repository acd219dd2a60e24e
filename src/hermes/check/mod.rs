//! Checks the design of Hermes interactions: names, the hierarchy, action maps and the flow of data.

mod data;
mod graph;
mod maps;
mod names;
mod order;

use std::collections::BTreeSet;
use std::sync::Arc;

use crate::hermes::design::{Action, Design};
use crate::syntax::Diagnostic;
use crate::term::{Prefix, Sym, Term};
use crate::world::World;

/// The errors in the designs of all agents, and a warning for each action that no agent has a plan for.
pub(crate) fn check(world: &World) -> Vec<Diagnostic> {
    let mut faults = Vec::new();
    let (mut programs, mut reported) = (BTreeSet::new(), BTreeSet::new());
    for agent in world
        .agents()
        .filter(|agent| programs.insert(Arc::as_ptr(agent.program())))
    {
        let (design, mut errors) = Design::read(agent.program());
        // Each stage relies on the one before, and would only echo its faults.
        for stage in [names::check, order::check, maps::check, data::check] {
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
        .any(|agent| agent.program().plans.is_relevant(Prefix::Goal, &goal))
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
