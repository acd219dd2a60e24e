//! The commands that change a simulation, or check it.

use std::sync::Arc;

use super::command::{Change, Line};
use super::instruct::instruct;
use super::patterns::steps;
use super::question::Question;
use super::simulation::Simulation;
use super::stand_in::STAND_IN_HINT;
use crate::agent::Agent;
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
        Change::Code(_) | Change::Drop(_) => {
            let name = observer.addressed(named)?;
            let said = instruct(simulation.world_mut(), &name, change)?;
            simulation.hand_over(environment);
            said.into_iter().for_each(|text| simulation.say(text));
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

/// Replaces or creates an agent that does only what the script says.
fn play(simulation: &mut Simulation, name: &Sym) {
    let world = simulation.world();
    let puppet = match world.agent(name) {
        Some(agent) => agent.puppet(world.seed(), &world.view()),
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
        let parts = |agent: &Agent| {
            Vec::from_iter(agent.program().roles().iter().flat_map(|it| it.parts()))
        };
        if describe::protocol_texts(&agent) != describe::protocol_texts(loaded)
            || parts(&agent) != parts(loaded)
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
