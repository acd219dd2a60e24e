//! An environment made of script lines. Unlike a process, it can be copied.

use std::collections::{BTreeMap, BTreeSet};

use super::Simulation;
use super::note::NoteKind;
use super::question::{Question, fits};
use crate::agent::Input;
use crate::term::{Annotations, Kind, Prefix, Relation, Sym, Term, names};

#[derive(Clone, Default, Hash)]
pub(super) struct StandIn {
    /// Whether the script has said anything about the environment.
    pub is_used: bool,
    /// Plans whose triggers are actions, each for one agent or for all. The latest comes first.
    pub rules: Vec<(Option<Sym>, Term)>,
    percepts: BTreeMap<Sym, Vec<Term>>,
    pub acted: BTreeSet<(Sym, Term)>,
}

pub(super) fn steps(body: &Term) -> impl Iterator<Item = &Term> {
    let sequences = std::iter::successors(Some(body), |rest| rest.args().get(1));
    sequences
        .take_while(|rest| rest.kind() == Some(Kind::Sequence))
        .map(|rest| &rest.args()[0])
}

impl Simulation {
    /// Carries out `+percept` and `-percept` steps, for `audience` unless a percept says `[to(Agent)]` or `[to(all)]`.
    pub(super) fn change_percepts(
        &mut self,
        audience: Option<&Sym>,
        body: &Term,
    ) -> Result<(), String> {
        let mut percepts = self.stand_in.percepts.clone();
        for step in steps(body) {
            let (Some(Kind::Prefixed(prefix)), [written]) = (step.kind(), step.args()) else {
                return Err("the script makes it fail".into());
            };
            let ((bare, annots), to) = (Annotations::split(written.clone()), Sym::new("to"));
            let others = annots
                .to_vec()
                .into_iter()
                .filter(|annot| annot.args_of(&to, 1).is_none());
            let percept = bare.with_annots(Term::list(others));
            if prefix != Prefix::Delete && !percept.is_ground() {
                return Err(format!(
                    "the percept `{}` has a variable with no value",
                    percept.brief()
                ));
            }
            let named = annots
                .value_of(&to)
                .map(|name| name.to_name().unwrap_or_else(|| Sym::new(&name.brief())));
            let agents = match named.as_ref().map_or(audience, |name| {
                Some(name).filter(|name| name.as_str() != "all")
            }) {
                Some(name) => vec![self.agent(name).map_err(|error| error.message)?],
                None => self.world.agents().collect(),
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
            if self.stand_in.percepts.get(agent) != Some(perceived) {
                self.world.notify(agent, Input::Percepts(perceived.clone()));
            }
        }
        self.stand_in.percepts = percepts;
        Ok(())
    }

    /// Answers an action with the latest `:action` line that fits it and whose condition holds in the agent.
    pub(super) fn act_in_stand_in(&mut self, agent: &Sym, action: &Term) -> Result<Term, String> {
        self.note(|| NoteKind::Acted(agent.clone(), action.clone()));
        let mut is_known = false;
        for (actor, rule) in self.stand_in.rules.clone() {
            let [_, trigger, condition, body, ..] = rule.args() else {
                continue;
            };
            if actor.is_some_and(|actor| actor != *agent) {
                continue;
            }
            is_known |= trigger.args()[0].name() == action.name();
            let mut bindings = crate::term::Bindings::default();
            bindings.allocate(rule.var_count());
            let is_it = Term::of_kind(
                Kind::Relation(Relation::Unify),
                [trigger.args()[0].clone(), bindings.import(action)],
            );
            let question = Question::new(Term::of_kind(Kind::And, [is_it, condition.clone()]));
            let effects = Term::list(
                steps(body).flat_map(|step| step.args().first().cloned().or(Some(Term::Nil))),
            );
            if let Some(bound) = self
                .ask(Some(agent), &question, &effects, 1)
                .map_err(|error| error.message)?
                .pop()
            {
                let bound_steps = steps(body)
                    .zip(bound.items())
                    .map(|(step, percept)| step.map_parts(|_| percept.clone()));
                let body = bound_steps
                    .collect::<Vec<_>>()
                    .into_iter()
                    .rfold(Term::from(&names::TRUE), |rest, step| {
                        Term::of_kind(Kind::Sequence, [step, rest])
                    });
                self.change_percepts(Some(agent), &body)?;
                self.stand_in.acted.insert((agent.clone(), action.clone()));
                return Ok(Term::Nil);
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
