//! Formulas about the whole system: `holds(Agent, Formula)` looks into any agent, and `acted(Agent, Action)` at the stand-in.

use std::collections::BTreeSet;
use std::sync::Arc;

use super::patterns::{fits, pair_of, variables};
use crate::agent::{Agent, Believer, Caller, Epoch, Host, Micros, Sources, Supplied};
use crate::footprint;
use crate::limits::Limits;
use crate::protocol::adapter::Membership;
use crate::syntax::Diagnostic;
use crate::term::{Kind, Sym, Term};
use crate::world::World;

/// Both become internal actions that only a question's host supplies, so they work inside `.count` and its kin.
const HOLDS: &str = "scenario.holds";
const ACTED: &str = "scenario.acted";

#[derive(Clone)]
pub(crate) struct Question {
    pub formula: Term,
    query: Term,
}

fn as_query(formula: &Term) -> Term {
    if let Some((agent, inner)) = pair_of(formula, "holds") {
        // In braces, its functions are left for the agent that is looked into.
        let quoted = Term::of_kind(Kind::Sequence, [as_query(inner), Term::boolean(true)]);
        return Term::structure(&Sym::new(HOLDS), [agent.clone(), quoted, variables(inner)]);
    }
    match pair_of(formula, "acted") {
        Some(_) => Term::structure(&Sym::new(ACTED), formula.args().to_vec()),
        None if formula.is_literal() && !formula.is_internal_action() => formula.clone(),
        None => formula.map_parts(as_query),
    }
}

impl Question {
    pub fn new(formula: Term) -> Question {
        Question {
            query: as_query(&formula),
            formula,
        }
    }

    /// Asks it in such a way that a footprint keeps what it reads apart from the step before.
    pub(super) fn aside<T>(&self, invariant: Option<usize>, ask: impl FnOnce() -> T) -> T {
        let gathers = || {
            let mut gathers = false;
            self.query.walk(|part| {
                gathers |= part.name().is_some_and(|name| name.as_str() == ".findall");
                !gathers
            });
            gathers
        };
        footprint::question(invariant, gathers, ask)
    }

    /// A belief that is not inside any `holds`, and so needs an agent to be asked of.
    pub(super) fn loose_belief(&self) -> Option<&Term> {
        let mut found = None;
        self.query.walk(|part| match part.kind() {
            Some(Kind::And | Kind::Or | Kind::Not) => true,
            _ => {
                let is_truth = [true, false].map(Term::boolean).contains(part);
                found = found.or(
                    (part.is_literal() && !part.is_internal_action() && !is_truth).then_some(part),
                );
                false
            }
        });
        found
    }
}

/// The actions on the environment so far, each with its agent.
pub(super) type Acted = BTreeSet<(Sym, Term)>;

thread_local! {
    /// Believes nothing. It gets the questions that are put to no agent.
    static NOBODY: Agent = Agent::new(Sym::intern("scenario"), Arc::default(), &[], &[], 0);
}

pub(crate) fn agent_called<'w>(world: &'w World, name: &Sym) -> Result<&'w Agent, Diagnostic> {
    world.agent(name).ok_or_else(|| {
        let names = || world.agents().map(|agent| agent.name().as_str());
        let some: Vec<_> = names().take(10).collect();
        Diagnostic::error(format!("there is no agent `{name}`"))
            .hint(format!("the agents are {}", some.join(", ")))
            .suggest(name.as_str(), names())
    })
}

/// Puts questions to the agents of a world, and changes nothing.
#[derive(Clone, Copy)]
pub(super) struct Observer<'s> {
    world: &'s World,
    acted: &'s Acted,
    /// They answer for the agents of their names.
    believers: &'s [Believer],
}

impl<'s> Observer<'s> {
    pub fn new(world: &'s World, acted: &'s Acted) -> Observer<'s> {
        Observer {
            world,
            acted,
            believers: &[],
        }
    }

    /// For questions that read only beliefs.
    pub fn asking(self, believers: &'s [Believer]) -> Observer<'s> {
        Observer { believers, ..self }
    }

    /// Looks at the agent of this name, or else at one that believes nothing. `None` if there is none.
    pub fn with_agent<T>(&self, name: Option<&Sym>, look: impl FnOnce(&Agent) -> T) -> Option<T> {
        match name {
            Some(name) => self.world.agent(name).map(look),
            None => Some(NOBODY.with(look)),
        }
    }

    fn answers_of(
        &self,
        agent: &Agent,
        (template, formula): (&Term, &Term),
        limit: usize,
    ) -> Result<Vec<Term>, Diagnostic> {
        match self.believers.iter().find(|it| it.name() == agent.name()) {
            Some(believer) => believer.answers(self, template, formula, limit),
            None => agent.answers(self, template, formula, limit),
        }
    }

    pub fn acted(&self) -> &'s Acted {
        self.acted
    }

    pub fn agents(&self) -> impl Iterator<Item = &'s Agent> + use<'s> {
        self.world.agents()
    }

    pub fn agent(&self, name: &Sym) -> Result<&'s Agent, Diagnostic> {
        agent_called(self.world, name)
    }

    /// The agent named, or else the only one.
    pub fn addressed(&self, name: Option<&Sym>) -> Result<Sym, Diagnostic> {
        let mut agents = self.world.agents().map(Agent::name);
        match (name, agents.next(), agents.next()) {
            (Some(name), ..) => self.agent(name).map(|_| name.clone()),
            (None, Some(only), None) => Ok(only.clone()),
            (None, None, _) => Err(Diagnostic::error("there is no agent left")),
            (None, Some(first), _) => {
                let hint = format!("put its name and a colon first, as in `{first}: ...`");
                Err(Diagnostic::error("there are several agents; say which one").hint(hint))
            }
        }
    }

    /// Whom a question is put to: the agent named, or else the only one if it needs any.
    pub fn asked(
        &self,
        agent: Option<&Sym>,
        question: &Question,
    ) -> Result<Option<Sym>, Diagnostic> {
        let is_needed =
            agent.is_some() || question.loose_belief().is_some() || self.world.population() == 1;
        is_needed.then(|| self.addressed(agent)).transpose()
    }

    /// The template at each of the first solutions. With no agent, the question is put to one that believes nothing.
    pub fn ask(
        &self,
        agent: Option<&Sym>,
        question: &Question,
        template: &Term,
        limit: usize,
    ) -> Result<Vec<Term>, Diagnostic> {
        match agent {
            Some(name) => self.answers_of(self.agent(name)?, (template, &question.query), limit),
            None => NOBODY.with(|nobody| nobody.answers(self, template, &question.query, limit)),
        }
    }

    pub fn holds(&self, agent: Option<&Sym>, question: &Question) -> Result<bool, Diagnostic> {
        self.ask(agent, question, &Term::Nil, 1)
            .map(|answers| !answers.is_empty())
    }

    /// Whether a term fits a pattern as this agent reads it, which may name the parameters of a message.
    pub fn fits_for(&self, agent: &Sym, pattern: &Term, term: &Term) -> bool {
        if pattern.name().is_some_and(|name| term.name() != Some(name)) {
            return false;
        }
        let expanded = self.agent(agent).and_then(|agent| agent.expanded(pattern));
        fits(expanded.as_ref().unwrap_or(pattern), term)
    }

    /// The answers to a call of [`HOLDS`].
    fn look_inside(&self, call: &Term) -> Result<Vec<Term>, Diagnostic> {
        let [who, quoted, variables] = call.args() else {
            return Ok(Vec::new());
        };
        let agents: Vec<&Agent> = match who.to_name() {
            Some(name) => vec![self.agent(&name)?],
            None if who.is_var() => self.world.agents().collect(),
            None => {
                return Err(Diagnostic::error(format!(
                    "`{}` is not the name of an agent",
                    who.brief()
                )));
            }
        };
        let mut answers = Vec::new();
        for agent in agents {
            let name = Term::from(agent.name());
            let is_named = Term::of_kind(
                Kind::Relation(crate::term::Relation::Unify),
                [who.clone(), name],
            );
            let formula = if who.is_var() {
                Term::of_kind(Kind::And, [is_named, quoted.clone()])
            } else {
                quoted.clone()
            };
            let template = Term::structure(
                &Sym::new(HOLDS),
                [who.clone(), Term::var(call.var_count()), variables.clone()],
            );
            answers.extend(self.answers_of(agent, (&template, &formula), usize::MAX)?);
        }
        Ok(answers)
    }
}

impl Host for Observer<'_> {
    fn now(&self) -> Micros {
        self.world.view().now()
    }

    fn epoch(&self) -> Epoch {
        self.world.view().epoch()
    }

    fn limits(&self) -> &Limits {
        self.world.limits()
    }

    fn sources(&self) -> &dyn Sources {
        &self.world.settings().sources
    }

    fn exists(&self, agent: &Sym) -> bool {
        self.world.view().exists(agent)
    }

    fn is_flooded(&self, agent: &Sym) -> bool {
        self.world.view().is_flooded(agent)
    }

    fn population(&self) -> usize {
        self.world.population()
    }

    fn agents(&self) -> Vec<Sym> {
        self.world.view().agents()
    }

    fn membership(&self) -> &Membership {
        self.world.membership()
    }

    fn has_directory(&self) -> bool {
        self.world.view().has_directory()
    }

    fn providers(&self, service: &Term) -> Vec<Sym> {
        self.world.view().providers(service)
    }

    fn call(
        &self,
        caller: &mut dyn Caller,
        call: &Term,
        is_function: bool,
    ) -> Option<Result<Supplied, String>> {
        match call.name()?.as_str() {
            // As an argument of `.eval` or the like, it is only a term.
            HOLDS | ACTED if is_function => None,
            // So is a background action, as in `acted(seller, prices.quote(book, _))`.
            name if is_function && self.world.settings().background_of(name).is_some() => None,
            HOLDS => Some(self.look_inside(call).map(Supplied::from).map_err(|error| {
                error
                    .hint
                    .iter()
                    .fold(error.message.clone(), |message, hint| {
                        format!("{message}; {hint}")
                    })
            })),
            ACTED => {
                let acted = self.acted.iter();
                Some(Ok(acted
                    .map(|(agent, action)| {
                        Term::structure(&Sym::new(ACTED), [agent.into(), action.clone()])
                    })
                    .collect::<Vec<_>>()
                    .into()))
            }
            _ => self.world.view().call(caller, call, is_function),
        }
    }
}
