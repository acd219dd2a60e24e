//! An environment and background actions made of script lines. Unlike a process, they can be copied.

use std::collections::BTreeMap;

use super::command::ActionRule;
use super::patterns::{fits, steps};
use super::question::{Acted, Observer, Question};
use crate::agent::{Input, Micros};
use crate::footprint::{self, Sight};
use crate::term::{Annotations, Bindings, Kind, Prefix, Relation, Step, Sym, Term};
use crate::world::World;

pub(super) const STAND_IN_HINT: &str =
    "script a stand-in with `:percept` and `:action` before the first `:run`";

#[derive(Clone, Default, Hash)]
pub(super) struct StandIn {
    is_used: bool,
    /// The `:action` lines, oldest first. Each is for one agent or for all.
    rules: Vec<(Option<Sym>, ActionRule)>,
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

    pub fn add_rule(&mut self, actor: Option<&Sym>, rule: ActionRule) {
        self.is_used |= rule.is_for_environment();
        self.rules.push((actor.cloned(), rule));
    }

    pub fn replace_environment(&mut self) {
        self.is_used = true;
    }

    /// Carries out `+percept` and `-percept` steps, for `audience` unless a percept says `[to(Agent)]` or `[to(all)]`.
    /// After an error no percept has changed.
    pub fn change_percepts<'t>(
        &mut self,
        world: &mut World,
        audience: Option<&Sym>,
        steps: impl IntoIterator<Item = &'t Term>,
    ) -> Result<(), String> {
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

    /// Begins an action on the environment or a call of a background action.
    pub fn act(&mut self, world: &mut World, agent: &Sym, ticket: u64, action: &Term) {
        let name = action.name().map_or("", Sym::as_str);
        let background = world.settings().background_of(name);
        let is_scripted = |(_, rule): &(_, ActionRule)| {
            rule.action().is_some_and(|own| own.name() == action.name())
        };
        if let Some(background) = background.filter(|_| !self.rules.iter().any(is_scripted)) {
            footprint::note_sight(Sight::UserAction);
            footprint::note_ids_in([action]);
            let solution = background.wait_for(agent, action);
            self.record(agent, action);
            return world.answer_call(agent, ticket, solution);
        }
        let (mut after, mut sequel) =
            match self.sequel_of(Observer::new(world, &self.acted), agent, action) {
                Ok(found) => found,
                Err(why) => return world.answer(agent, ticket, Err(why)),
            };
        if let Some(background) = background
            && u128::from(after) > background.timeout().as_micros()
        {
            after = background.timeout().as_micros() as Micros;
            sequel = Term::string(background.too_slow(action));
        }
        if after == 0 {
            return self.resume(world, agent, ticket, &sequel);
        }
        let millis = after.div_ceil(1000);
        let input = Input::Postpone {
            ticket,
            millis,
            sequel,
        };
        world.notify(agent, input);
    }

    /// Ends an action. Its sequel is a list of the action and its steps, or else a string that says why it fails.
    pub fn resume(&mut self, world: &mut World, agent: &Sym, ticket: u64, sequel: &Term) {
        let Some((action, steps)) = sequel.uncons() else {
            return world.answer(agent, ticket, Err(sequel.to_plain()));
        };
        let changed = match steps {
            Term::Nil => Ok(()),
            _ => self.change_percepts(world, Some(agent), steps.items()),
        };
        if changed.is_ok() {
            self.record(agent, action);
        }
        world.answer(agent, ticket, changed.map(|()| action.clone()));
    }

    /// The duration and the sequel, by the latest `:action` line that fits an action and whose condition holds
    /// in the agent.
    fn sequel_of(
        &self,
        observer: Observer,
        agent: &Sym,
        action: &Term,
    ) -> Result<(Micros, Term), String> {
        let own = self.rules.iter().rev();
        let own = own.filter(|(actor, _)| actor.as_ref().is_none_or(|actor| actor == agent));
        let mut is_known = false;
        for (_, rule) in own {
            let (Some(plan), Some(written)) = (rule.plan.as_plan(), rule.action()) else {
                continue;
            };
            is_known |= written.name() == action.name();
            if (written.is_internal_action() || action.is_internal_action())
                && written.name() != action.name()
            {
                continue;
            }
            let mut bindings = Bindings::default();
            bindings.allocate(rule.plan.var_count());
            let (equations, changes): (Vec<&Term>, Vec<&Term>) =
                steps(plan.body()).partition(|step| matches!(step.as_step(), Step::Relation));
            let imported = bindings.import(action);
            let is_it = equation(written, &imported);
            let conditions = [plan.context()].into_iter().chain(equations).cloned();
            let formula = conditions.fold(is_it, |all, next| Term::of_kind(Kind::And, [all, next]));
            let percepts = changes.iter().map(|step| match step.as_step() {
                Step::Prefixed(_, percept) => percept.clone(),
                _ => Term::Nil,
            });
            let template = Term::cons(as_data(&imported), Term::list(percepts));
            let answers = observer.ask(Some(agent), &Question::new(formula), &template, 1);
            let bound = answers.map_err(|error| error.message)?.pop();
            if let Some((args, percepts)) = bound.as_ref().and_then(Term::uncons) {
                let solved = match action.is_internal_action() {
                    true => action.edited(|call| call.args = args.items().cloned().collect()),
                    false => action.clone(),
                };
                let steps = changes.iter().zip(percepts.items());
                let steps = steps.map(|(step, percept)| step.map_parts(|_| percept.clone()));
                return Ok((rule.after, Term::cons(solved, Term::list(steps))));
            }
        }
        Err(match is_known || action.is_internal_action() {
            true => format!("no `:action` line applies to `{}`", action.brief()),
            false => format!(
                "`{}` is an action on the environment, and no `:action` line says what it does",
                action.brief()
            ),
        })
    }
}

/// The arguments of an action. As a part of a formula, a dotted name would be called.
fn as_data(action: &Term) -> Term {
    Term::list(action.args().iter().cloned())
}

fn equation(written: &Term, action: &Term) -> Term {
    let sides = match written.is_internal_action() {
        true => [as_data(written), as_data(action)],
        false => [written.clone(), action.clone()],
    };
    Term::of_kind(Kind::Relation(Relation::Unify), sides)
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
