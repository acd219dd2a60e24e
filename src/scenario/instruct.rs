//! The lines that change one agent. They work on any world, a live one too.

use super::command::Change;
use super::patterns::{is_plan_for, variables};
use super::question::{Acted, Observer, Question};
use super::words::{bindings_text, counted};
use crate::syntax::Diagnostic;
use crate::term::{Prefix, Step, Sym, Term};
use crate::world::World;

/// What the command has to say.
type Said = Result<Option<String>, Diagnostic>;

/// The agent must be there. After an error it is as it was.
pub(super) fn instruct(world: &mut World, name: &Sym, change: &Change) -> Said {
    match change {
        Change::Code(code) => run_code(world, name, code),
        Change::Drop(what) => match what.as_step() {
            Step::Prefixed(Prefix::Achieve, goal) => drop_goal(world, name, goal),
            _ => drop_plans(world, name, what),
        },
        _ => Ok(None),
    }
}

/// Gives an agent a plan or a rule, or makes it begin a body.
pub(crate) fn run_code(world: &mut World, name: &Sym, code: &Term) -> Said {
    if world.stopped().is_some() {
        return Err(Diagnostic::error(
            "the system has been ended by `.stopMAS`, so no agent acts any more",
        ));
    }
    let variables = variables(code);
    let values = world.visit(name, |agent, host, workspace| {
        let mut changed = agent.clone();
        let values = changed.obey(host, workspace, code, &variables);
        match values {
            Ok(_) => *agent = changed,
            Err(_) => workspace.effects.clear(),
        }
        values
    });
    let values = values.transpose()?.flatten();
    let text = values.map(|values| bindings_text(&variables, &values));
    Ok(text.filter(|text| !text.is_empty()))
}

fn drop_goal(world: &mut World, name: &Sym, goal: &Term) -> Said {
    let about_goal = |action| Term::structure(&Sym::new(action), [goal.clone()]);
    let desire = Question::new(about_goal(".desire"));
    if !Observer::new(world, &Acted::new()).holds(Some(name), &desire)? {
        let goal = goal.brief();
        return Err(Diagnostic::error(format!("{name} has no goal `{goal}`")));
    }
    run_code(world, name, &about_goal(".drop_desire"))
}

/// `what` is a label or a trigger.
fn drop_plans(world: &mut World, name: &Sym, what: &Term) -> Said {
    let what = &Observer::new(world, &Acted::new())
        .agent(name)?
        .expanded(what)?;
    let is_unwanted = |plan: &Term| {
        plan.as_plan().is_some_and(|plan| match what.as_atom() {
            Some(label) => plan.label().name() == Some(label),
            None => is_plan_for(what, plan),
        })
    };
    match world.visit(name, |agent, host, _| agent.drop_plans(host, is_unwanted)) {
        Some(dropped @ 1..) => Ok(Some(format!("removed {}", counted(dropped, "plan")))),
        _ => Err(Diagnostic::error(format!("{name} has no such plan"))),
    }
}
