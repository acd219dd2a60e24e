//! Formulas about the whole system: `holds(Agent, Formula)` looks into any agent, and `acted(Agent, Action)` at the stand-in.

use std::collections::BTreeMap;

use super::Simulation;
use crate::agent::{Agent, Epoch, Host, Limits, Micros, Sources};
use crate::syntax::Diagnostic;
use crate::term::{Bindings, Kind, Sym, Term, VarName};
use crate::world::View;

/// Both become internal actions that only a question's host supplies, so they work inside `.count` and its kin.
const HOLDS: &str = "scenario.holds";
const ACTED: &str = "scenario.acted";

#[derive(Clone)]
pub(crate) struct Question {
    pub formula: Term,
    query: Term,
}

/// The arguments, if this is a literal of that name with two.
pub(super) fn pair_of<'t>(term: &'t Term, name: &str) -> Option<(&'t Term, &'t Term)> {
    match term.args() {
        [first, second] if term.is_literal() && term.name()?.as_str() == name => {
            Some((first, second))
        }
        _ => None,
    }
}

/// The named variables of a term, as a list.
pub(super) fn variables(term: &Term) -> Term {
    let mut named = BTreeMap::new();
    term.each_var(|var| {
        named.extend((var.name() != VarName::ANONYMOUS).then_some((var.index(), Term::Var(var))))
    });
    Term::list(named.into_values())
}

/// `X = 1, Y = a`, for those variables that have a value.
pub(super) fn bindings_text(variables: &Term, values: &Term) -> String {
    let bound = variables
        .items()
        .zip(values.items())
        .filter(|(_, value)| !value.is_var());
    bound
        .map(|(variable, value)| format!("{variable} = {value}"))
        .collect::<Vec<_>>()
        .join(", ")
}

/// Whether two free-standing terms unify. A pattern that is a bare name stands for any arguments.
pub(super) fn fits(pattern: &Term, term: &Term) -> bool {
    let mut bindings = Bindings::default();
    bindings.allocate(pattern.var_count());
    pattern
        .as_atom()
        .is_some_and(|name| term.name() == Some(name))
        || bindings.matches(pattern, 0, term)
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

    /// The agents that it looks into; `None` if that could be any.
    pub(super) fn looks_into(&self) -> Option<Vec<Sym>> {
        let mut agents = Vec::new();
        self.formula.walk(|part| {
            agents.extend(pair_of(part, "holds").map(|(agent, _)| agent.to_name()));
            true
        });
        agents.into_iter().collect()
    }
}

struct Observer<'s> {
    simulation: &'s Simulation,
    view: View<'s>,
}

impl Observer<'_> {
    fn holds(&self, call: &Term) -> Result<Vec<Term>, Diagnostic> {
        let [who, quoted, variables] = call.args() else {
            return Ok(Vec::new());
        };
        let agents: Vec<&Agent> = match who.to_name() {
            Some(name) => vec![self.simulation.agent(&name)?],
            None if who.is_var() => self.simulation.world.agents().collect(),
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
            answers.extend(agent.answers(self, &template, &formula, usize::MAX)?);
        }
        Ok(answers)
    }
}

impl Host for Observer<'_> {
    fn now(&self) -> Micros {
        self.view.now()
    }

    fn epoch(&self) -> Epoch {
        self.view.epoch()
    }

    fn limits(&self) -> &Limits {
        self.view.limits()
    }

    fn sources(&self) -> &dyn Sources {
        self.view.sources()
    }

    fn exists(&self, agent: &Sym) -> bool {
        self.view.exists(agent)
    }

    fn is_flooded(&self, agent: &Sym) -> bool {
        self.view.is_flooded(agent)
    }

    fn agents(&self) -> Vec<Sym> {
        self.view.agents()
    }

    fn has_directory(&self) -> bool {
        self.view.has_directory()
    }

    fn providers(&self, service: &Term) -> Vec<Sym> {
        self.view.providers(service)
    }

    fn call(
        &self,
        agent: &Sym,
        call: &Term,
        is_function: bool,
    ) -> Option<Result<Vec<Term>, String>> {
        match call.name()?.as_str() {
            // As an argument of `.eval` or the like, it is only a term.
            HOLDS | ACTED if is_function => None,
            HOLDS => Some(self.holds(call).map_err(|error| {
                error
                    .hint
                    .iter()
                    .fold(error.message.clone(), |message, hint| {
                        format!("{message}; {hint}")
                    })
            })),
            ACTED => {
                let acted = self.simulation.stand_in.acted.iter();
                Some(Ok(acted
                    .map(|(agent, action)| {
                        Term::structure(&Sym::new(ACTED), [agent.into(), action.clone()])
                    })
                    .collect()))
            }
            _ => self.view.call(agent, call, is_function),
        }
    }
}

impl Simulation {
    /// The template at each of the first solutions. With no agent, the question is put to one that believes nothing.
    pub(super) fn ask(
        &self,
        agent: Option<&Sym>,
        question: &Question,
        template: &Term,
        limit: usize,
    ) -> Result<Vec<Term>, Diagnostic> {
        let asked = agent.map_or(Ok(&*self.nobody), |name| self.agent(name))?;
        asked.answers(
            &Observer {
                simulation: self,
                view: self.world.view(),
            },
            template,
            &question.query,
            limit,
        )
    }

    pub(super) fn holds(
        &self,
        agent: Option<&Sym>,
        question: &Question,
    ) -> Result<bool, Diagnostic> {
        self.ask(agent, question, &Term::Nil, 1)
            .map(|answers| !answers.is_empty())
    }

    /// Whom a question is put to: the agent named, or else the only one if it needs any.
    pub(super) fn asked(
        &self,
        agent: Option<&Sym>,
        question: &Question,
    ) -> Result<Option<Sym>, Diagnostic> {
        let is_needed =
            agent.is_some() || question.loose_belief().is_some() || self.world.population() == 1;
        is_needed.then(|| self.addressed(agent)).transpose()
    }
}
