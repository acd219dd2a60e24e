//! The commands that change a simulation, or check it.

use std::sync::Arc;

use super::command::{Change, Line};
use super::note::NoteKind;
use super::question::{Question, bindings_text, fits, variables};
use super::simulation::{ExpectedFailure, Invariant};
use super::{Simulation, counted};
use crate::agent::{Agent, Workspace};
use crate::syntax::Diagnostic;
use crate::term::{Kind, Prefix, Sym, Term};

impl Line {
    /// Gives an error this line as its place, unless it has one.
    pub(super) fn blame(&self, error: Diagnostic) -> Diagnostic {
        if error.span().is_some() {
            error
        } else {
            error.at(&self.span, "in this line")
        }
    }
}

/// Whether a plan's trigger is of this kind and could take such an event.
pub(super) fn is_plan_for(trigger: &Term, plan: &Term) -> bool {
    let own = &plan.args()[1];
    own.kind() == trigger.kind()
        && fits(
            &trigger.args()[0].without_annots(),
            &own.args()[0].without_annots(),
        )
}

impl Simulation {
    /// A change counts as a step, so that it can be taken back.
    pub(super) fn change(&mut self, line: &Line, change: &Change) -> Result<(), Diagnostic> {
        self.steps += 1;
        self.is_widely_changed = true;
        self.carry_out(line, change)
            .map_err(|error| line.blame(error))
    }

    fn carry_out(&mut self, line: &Line, change: &Change) -> Result<(), Diagnostic> {
        let (named, span) = (line.agent.as_ref(), line.span.clone());
        named.map(|name| self.agent(name)).transpose()?;
        match change {
            Change::Code(code) => self.obey(&self.addressed(named)?, code)?,
            Change::Drop(what) => self.drop_from(&self.addressed(named)?, what)?,
            Change::Always(question) => {
                let agent = self.asked(named, question)?;
                self.invariants.push(Invariant {
                    span,
                    agent,
                    question: question.clone(),
                    is_broken: false,
                });
            }
            Change::ExpectFailure(goal) => {
                let agent = self.addressed(named)?;
                let written = Term::of_kind(Kind::Prefixed(Prefix::Achieve), [goal.clone()]);
                let goal = self.agent(&agent)?.expanded(&written)?.args()[0].clone();
                self.expected_failures.push(ExpectedFailure {
                    span,
                    agent,
                    goal,
                    has_come: false,
                });
            }
            Change::Hold(name) => self.network.hold(name),
            Change::Release(Some(name)) if !self.network.holds.contains(name) => {
                return Err(Diagnostic::error(format!("no `:hold {name}` is in force"))
                    .suggest(name.as_str(), self.network.holds.iter().map(Sym::as_str)));
            }
            Change::Release(name) => self
                .network
                .release(name.as_ref())
                .into_iter()
                .for_each(|message| self.post(message)),
            Change::Network(setting) => self.network.set(*setting),
            Change::Play(names) => names.iter().for_each(|name| self.play(name)),
            Change::Percept(_) | Change::Action(_) if self.outside.is_some() => {
                return Err(
                    Diagnostic::error("the project's own environment is running already")
                        .hint(super::origin::STAND_IN_HINT),
                );
            }
            Change::Percept(body) => {
                self.stand_in.is_used = true;
                self.change_percepts(named, body)
                    .map_err(Diagnostic::error)?;
            }
            Change::Action(rule) => {
                self.stand_in.is_used = true;
                self.stand_in
                    .rules
                    .insert(0, (named.cloned(), rule.clone()));
            }
        }
        Ok(())
    }

    fn obey(&mut self, name: &Sym, code: &Term) -> Result<(), Diagnostic> {
        if self.world.stopped().is_some() {
            return Err(Diagnostic::error(
                "the system has been ended by `.stopMAS`, so no agent acts any more",
            ));
        }
        let (mut agent, mut workspace) = (self.agent(name)?.clone(), Workspace::default());
        workspace.is_observed = self.world.is_observed();
        let variables = variables(code);
        let values = agent.obey(&self.world.view(), &mut workspace, code, &variables)?;
        self.replace(agent);
        workspace
            .effects
            .into_iter()
            .for_each(|effect| self.world.apply(name, effect));
        self.take_outputs();
        if let Some(text) = values
            .map(|values| bindings_text(&variables, &values))
            .filter(|text| !text.is_empty())
        {
            self.note(|| NoteKind::Said(text));
        }
        Ok(())
    }

    pub(super) fn replace(&mut self, agent: Agent) {
        match self.world.agent_mut(&agent.name().clone()) {
            Some(old) => *old = agent,
            None => self.world.add(agent),
        }
    }

    fn drop_from(&mut self, name: &Sym, what: &Term) -> Result<(), Diagnostic> {
        if what.kind() == Some(Kind::Prefixed(Prefix::Achieve)) {
            let about_goal = |action| Term::structure(&Sym::new(action), what.args().to_vec());
            if !self.holds(Some(name), &Question::new(about_goal(".desire")))? {
                return Err(Diagnostic::error(format!(
                    "{name} has no goal `{}`",
                    what.args()[0].brief()
                )));
            }
            return self.obey(name, &about_goal(".drop_desire"));
        }
        let mut agent = self.agent(name)?.clone();
        let what = &agent.expanded(what)?;
        let dropped = agent.drop_plans(&self.world.view(), |plan| match what.as_atom() {
            Some(label) => plan.args()[0].name() == Some(label),
            None => is_plan_for(what, plan),
        });
        if dropped == 0 {
            return Err(Diagnostic::error(format!("{name} has no such plan")));
        }
        self.replace(agent);
        self.note(|| NoteKind::Said(format!("removed {}", counted(dropped, "plan"))));
        Ok(())
    }

    /// Gives the agents the plans and rules of those of the same name in a world just loaded, and adds its new agents.
    pub(super) fn reload(&mut self, fresh: &crate::world::World) -> Result<(), Diagnostic> {
        self.steps += 1;
        for loaded in fresh.agents() {
            let mut agent = self.world.agent(loaded.name()).unwrap_or(loaded).clone();
            if agent.protocol_texts() != loaded.protocol_texts()
                || agent.role_names() != loaded.role_names()
            {
                return Err(Diagnostic::error(format!(
                    "the protocols or roles of {} have changed",
                    agent.name()
                ))
                .hint("its enactments cannot carry over; start afresh with `:load`"));
            }
            if !self.puppets.contains(loaded.name()) {
                agent
                    .take_code_of(loaded.program.clone(), &self.world.view())
                    .map_err(Diagnostic::error)?;
                self.replace(agent);
            }
        }
        Ok(())
    }

    fn play(&mut self, name: &Sym) {
        self.puppets.push(name.clone());
        let seed = self.world.seed();
        let stranger = || Agent::new(name.clone(), Arc::default(), &[], &[], seed);
        self.replace(
            self.world
                .agent(name)
                .map_or_else(stranger, |agent| agent.puppet(seed)),
        );
    }

    /// An expectation that is not met is a fault; one that cannot be asked is an error.
    pub(super) fn expect(&mut self, line: &Line, question: &Question) -> Result<(), Diagnostic> {
        let agent = self
            .asked(line.agent.as_ref(), question)
            .map_err(|error| line.blame(error))?;
        if !self
            .holds(agent.as_ref(), question)
            .map_err(|error| line.blame(error))?
        {
            let mut fault = self.unmet(
                "an expectation is not met",
                &line.span,
                agent.as_ref(),
                question,
            );
            if self.work == 0 {
                fault = fault.hint("no agent has run yet; is a `:run` missing?");
            }
            self.faults.push(fault);
        }
        Ok(())
    }

    /// What is wrong with ending a test here.
    pub(super) fn unfinished(&self) -> Option<Diagnostic> {
        let expected = self
            .expected_failures
            .iter()
            .find(|expected| !expected.has_come)?;
        let message = format!(
            "the goal `{}` of {} was expected to fail, and did not",
            expected.goal.brief(),
            expected.agent
        );
        Some(Diagnostic::error(message).at(&expected.span, "expected here"))
    }

    /// Says what is going on in a run that does not end.
    pub(super) fn runaway(&self, most: u64) -> Diagnostic {
        let doing = self.world.agents().flat_map(|agent| {
            agent
                .activity()
                .map(|text| format!("\n  {}: {text}", agent.name()))
        });
        let fault = Diagnostic::error(format!(
            "the run has not ended after {most} reasoning cycles"
        ))
        .hint("run for a time instead, as in `:run 5s`, or raise --max-steps");
        match doing.take(5).collect::<String>() {
            doing if doing.is_empty() => fault,
            doing => fault.note(format!("still going on:{doing}")),
        }
    }
}
