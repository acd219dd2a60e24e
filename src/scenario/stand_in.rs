//! An environment made of script lines. Unlike a process, it can be copied.

use std::collections::BTreeMap;

use super::patterns::{fits, steps};
use super::question::{Acted, Observer, Question};
use crate::agent::Input;
use crate::term::{Annotations, Bindings, Kind, Prefix, Relation, Step, Sym, Term};
use crate::world::World;

pub(super) const STAND_IN_HINT: &str =
    "script a stand-in with `:percept` and `:action` before the first `:run`";

#[derive(Clone, Default, Hash)]
pub(super) struct StandIn {
    is_used: bool,
    /// The `:action` lines, oldest first. Each is a plan whose trigger is the action, for one agent or for all.
    rules: Vec<(Option<Sym>, Term)>,
    percepts: BTreeMap<Sym, Vec<Term>>,
    acted: Acted,
}

impl StandIn {
    /// Whether the script has said anything about the environment.
    pub fn is_used(&self) -> bool {
        self.is_used
    }

    pub fn acted(&self) -> &Acted {
        &self.acted
    }

    /// Notes an action for `acted(Agent, Action)` to find.
    pub fn record(&mut self, agent: &Sym, action: &Term) {
        self.acted.insert((agent.clone(), action.clone()));
    }

    pub fn add_rule(&mut self, actor: Option<&Sym>, rule: Term) {
        self.is_used = true;
        self.rules.push((actor.cloned(), rule));
    }

    /// Carries out `+percept` and `-percept` steps, for `audience` unless a percept says `[to(Agent)]` or `[to(all)]`.
    /// After an error no percept has changed.
    pub fn change_percepts<'t>(
        &mut self,
        world: &mut World,
        audience: Option<&Sym>,
        steps: impl IntoIterator<Item = &'t Term>,
    ) -> Result<(), String> {
        self.is_used = true;
        let (mut percepts, observer) = (self.percepts.clone(), Observer::new(world, &self.acted));
        for step in steps {
            let Step::Prefixed(prefix, written) = step.as_step() else {
                return Err("the script makes it fail".into());
            };
            let (percept, named) = without_audience(written);
            if prefix != Prefix::Delete && !percept.is_ground() {
                return Err(format!(
                    "the percept `{}` has a variable with no value",
                    percept.brief()
                ));
            }
            let audience = match &named {
                Some(name) => Some(name).filter(|name| name.as_str() != "all"),
                None => audience,
            };
            let agents = match audience {
                Some(name) => vec![observer.agent(name).map_err(|error| error.message)?],
                None => world.agents().collect(),
            };
            for agent in agents {
                let perceived = percepts.entry(agent.name().clone()).or_default();
                perceived.retain(|old| match prefix {
                    Prefix::Replace => {
                        (old.name(), old.args().len()) != (percept.name(), percept.args().len())
                    }
                    _ => old.args().len() != percept.args().len() || !fits(&percept, old),
                });
                perceived.extend((prefix != Prefix::Delete).then(|| percept.clone()));
            }
        }
        for (agent, perceived) in &percepts {
            if self.percepts.get(agent) != Some(perceived) {
                world.notify(agent, Input::Percepts(perceived.clone()));
            }
        }
        self.percepts = percepts;
        Ok(())
    }

    pub fn act(&mut self, world: &mut World, agent: &Sym, action: &Term) -> Result<Term, String> {
        let steps = self.steps_for(Observer::new(world, &self.acted), agent, action)?;
        self.change_percepts(world, Some(agent), &steps)?;
        self.record(agent, action);
        Ok(Term::Nil)
    }

    /// The steps of the latest `:action` line that fits an action and whose condition holds in the agent,
    /// with their variables bound.
    fn steps_for(
        &self,
        observer: Observer,
        agent: &Sym,
        action: &Term,
    ) -> Result<Vec<Term>, String> {
        let own = self.rules.iter().rev();
        let own = own.filter(|(actor, _)| actor.as_ref().is_none_or(|actor| actor == agent));
        let mut is_known = false;
        for rule in own.filter_map(|(_, rule)| rule.as_plan()) {
            let Some(trigger) = rule.trigger().as_trigger() else {
                continue;
            };
            is_known |= trigger.literal.name() == action.name();
            let mut bindings = Bindings::default();
            bindings.allocate(rule.term().var_count());
            let is_it = Term::of_kind(
                Kind::Relation(Relation::Unify),
                [trigger.literal.clone(), bindings.import(action)],
            );
            let question = Question::new(Term::of_kind(Kind::And, [is_it, rule.context().clone()]));
            let percepts = Term::list(steps(rule.body()).map(|step| match step.as_step() {
                Step::Prefixed(_, percept) => percept.clone(),
                _ => Term::Nil,
            }));
            let answers = observer.ask(Some(agent), &question, &percepts, 1);
            if let Some(bound) = answers.map_err(|error| error.message)?.pop() {
                let steps = steps(rule.body()).zip(bound.items());
                return Ok(steps
                    .map(|(step, percept)| step.map_parts(|_| percept.clone()))
                    .collect());
            }
        }
        Err(match is_known {
            true => format!("no `:action` line applies to `{}`", action.brief()),
            false => format!(
                "`{}` is an action on the environment, and no `:action` line says what it does",
                action.brief()
            ),
        })
    }
}

/// A percept without its `to(Name)` annotation, and that name.
fn without_audience(written: &Term) -> (Term, Option<Sym>) {
    let ((bare, annots), to) = (Annotations::split(written.clone()), Sym::new("to"));
    let others = annots.to_vec().into_iter();
    let others = others.filter(|annot| annot.args_of(&to, 1).is_none());
    let named = annots
        .value_of(&to)
        .map(|name| name.to_name().unwrap_or_else(|| Sym::new(&name.brief())));
    (bare.with_annots(Term::list(others)), named)
}
