//! The commands that change a simulation, or check it.

use std::sync::Arc;

use super::command::{Change, Line};
use super::patterns::{is_plan_for, steps, variables};
use super::question::Question;
use super::simulation::Simulation;
use super::stand_in::STAND_IN_HINT;
use super::words::{bindings_text, counted};
use crate::agent::{Agent, Workspace};
use crate::describe;
use crate::syntax::Diagnostic;
use crate::term::{Prefix, Step, Sym, Term};
use crate::world::{Environment, World};

/// `environment` is the project's own, if it is running.
pub(super) fn change(
    simulation: &mut Simulation,
    environment: Option<&mut Environment>,
    line: &Line,
    change: &Change,
) -> Result<(), Diagnostic> {
    simulation.count_command();
    carry_out(simulation, environment, line, change).map_err(|error| line.blame(error))
}

fn carry_out(
    simulation: &mut Simulation,
    environment: Option<&mut Environment>,
    line: &Line,
    change: &Change,
) -> Result<(), Diagnostic> {
    let (named, span) = (line.agent.as_ref(), line.span.clone());
    let observer = simulation.observer();
    if let Some(name) = named {
        observer.agent(name)?;
    }
    match change {
        Change::Code(code) => {
            let name = observer.addressed(named)?;
            run_code(simulation, environment, &name, code)?;
        }
        Change::Drop(what) => {
            let name = observer.addressed(named)?;
            match what.as_step() {
                Step::Prefixed(Prefix::Achieve, goal) => {
                    drop_goal(simulation, environment, &name, goal)?
                }
                _ => drop_plans(simulation, &name, what)?,
            }
        }
        Change::Always(question) => {
            let agent = observer.asked(named, question)?;
            let expectations = simulation.expectations_mut();
            expectations.add_invariant(span, agent, question.clone());
        }
        Change::ExpectFailure(goal) => {
            let agent = observer.addressed(named)?;
            // As a step, a goal such as `attempt(...)` has its named parameters put in order.
            let step = Term::prefixed(Prefix::Achieve, goal.clone());
            if let Step::Prefixed(_, goal) = observer.agent(&agent)?.expanded(&step)?.as_step() {
                let expectations = simulation.expectations_mut();
                expectations.expect_failure(span, agent, goal.clone());
            }
        }
        Change::Hold(name) => simulation.network_mut().hold(name),
        Change::Release(Some(name)) if simulation.network().holds().all(|held| held != name) => {
            return Err(Diagnostic::error(format!("no `:hold {name}` is in force"))
                .suggest(name.as_str(), simulation.network().holds().map(Sym::as_str)));
        }
        Change::Release(name) => simulation.release(name.as_ref()),
        Change::Network(setting) => simulation.network_mut().set(*setting),
        Change::Play(names) => names.iter().for_each(|name| play(simulation, name)),
        Change::Action(rule) if !rule.is_for_environment() => {
            let (stand_in, world) = simulation.stand_in_mut();
            let name = rule.action().and_then(Term::name).map_or("", Sym::as_str);
            if world.settings().background_of(name).is_none() {
                let error = Diagnostic::error(format!("there is no background action `{name}`"));
                return Err(error.hint("its table in mas.toml needs background = true"));
            }
            stand_in.add_rule(named, rule.clone());
        }
        Change::Percept(_) | Change::Action(_) if environment.is_some() => {
            let error = Diagnostic::error("the project's own environment is running already");
            return Err(error.hint(STAND_IN_HINT));
        }
        Change::Percept(body) => {
            let (stand_in, world) = simulation.stand_in_mut();
            stand_in.replace_environment();
            let changed = stand_in.change_percepts(world, named, steps(body));
            changed.map_err(Diagnostic::error)?;
        }
        Change::Action(rule) => {
            let (stand_in, _) = simulation.stand_in_mut();
            stand_in.add_rule(named, rule.clone());
        }
    }
    Ok(())
}

/// Gives an agent a plan or a rule, or makes it begin a body.
fn run_code(
    simulation: &mut Simulation,
    environment: Option<&mut Environment>,
    name: &Sym,
    code: &Term,
) -> Result<(), Diagnostic> {
    if simulation.world().stopped().is_some() {
        return Err(Diagnostic::error(
            "the system has been ended by `.stopMAS`, so no agent acts any more",
        ));
    }
    let (mut agent, mut workspace) = (simulation.agent(name)?.clone(), Workspace::default());
    let (world, variables) = (simulation.world_mut(), variables(code));
    workspace.is_observed = world.is_observed();
    let values = agent.obey(&world.view(), &mut workspace, code, &variables)?;
    world.put(agent);
    for effect in workspace.effects {
        world.apply(name, effect);
    }
    simulation.hand_over(environment);
    let text = values.map(|values| bindings_text(&variables, &values));
    if let Some(text) = text.filter(|text| !text.is_empty()) {
        simulation.say(text);
    }
    Ok(())
}

fn drop_goal(
    simulation: &mut Simulation,
    environment: Option<&mut Environment>,
    name: &Sym,
    goal: &Term,
) -> Result<(), Diagnostic> {
    let about_goal = |action| Term::structure(&Sym::new(action), [goal.clone()]);
    let desire = Question::new(about_goal(".desire"));
    if !simulation.observer().holds(Some(name), &desire)? {
        let goal = goal.brief();
        return Err(Diagnostic::error(format!("{name} has no goal `{goal}`")));
    }
    run_code(simulation, environment, name, &about_goal(".drop_desire"))
}

/// `what` is a label or a trigger.
fn drop_plans(simulation: &mut Simulation, name: &Sym, what: &Term) -> Result<(), Diagnostic> {
    let mut agent = simulation.agent(name)?.clone();
    let what = &agent.expanded(what)?;
    let dropped = agent.drop_plans(&simulation.world().view(), |plan| {
        plan.as_plan().is_some_and(|plan| match what.as_atom() {
            Some(label) => plan.label().name() == Some(label),
            None => is_plan_for(what, plan),
        })
    });
    if dropped == 0 {
        return Err(Diagnostic::error(format!("{name} has no such plan")));
    }
    simulation.world_mut().put(agent);
    simulation.say(format!("removed {}", counted(dropped, "plan")));
    Ok(())
}

/// Replaces or creates an agent that does only what the script says.
fn play(simulation: &mut Simulation, name: &Sym) {
    let world = simulation.world();
    let puppet = match world.agent(name) {
        Some(agent) => agent.puppet(world.seed()),
        None => Agent::new(name.clone(), Arc::default(), &[], &[], world.seed()),
    };
    simulation.add_puppet(puppet);
}

/// Gives the agents the plans and rules of those of the same name in a world just loaded, and adds its new agents.
pub(super) fn reload(simulation: &mut Simulation, fresh: &World) -> Result<(), Diagnostic> {
    simulation.count_command();
    for loaded in fresh.agents() {
        let world = simulation.world();
        let mut agent = world.agent(loaded.name()).unwrap_or(loaded).clone();
        if describe::protocol_texts(&agent) != describe::protocol_texts(loaded)
            || describe::role_names(&agent) != describe::role_names(loaded)
        {
            return Err(Diagnostic::error(format!(
                "the protocols or roles of {} have changed",
                agent.name()
            ))
            .hint("its enactments cannot carry over; start afresh with `:load`"));
        }
        if !simulation.is_puppet(loaded.name()) {
            agent
                .take_code_of(loaded.program().clone(), &world.view())
                .map_err(Diagnostic::error)?;
            simulation.world_mut().put(agent);
        }
    }
    Ok(())
}

/// An expectation that is not met is a fault; one that cannot be asked is an error.
pub(super) fn expect(
    simulation: &mut Simulation,
    line: &Line,
    question: &Question,
) -> Result<(), Diagnostic> {
    let (observer, blame) = (simulation.observer(), |error| line.blame(error));
    let agent = observer
        .asked(line.agent.as_ref(), question)
        .map_err(blame)?;
    if !question
        .aside(None, || observer.holds(agent.as_ref(), question))
        .map_err(blame)?
    {
        let explainer = simulation.explainer();
        let mut fault = explainer.unmet(
            "an expectation is not met",
            &line.span,
            agent.as_ref(),
            question,
        );
        if simulation.cycles() == 0 {
            fault = fault.hint("no agent has run yet; is a `:run` missing?");
        }
        simulation.expectations_mut().add_fault(fault);
    }
    Ok(())
}
