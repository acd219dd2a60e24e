//! What a person or a script does to an agent from outside: asks it, and gives it beliefs, goals and plans.

use std::sync::Arc;

use super::beliefs::Place;
use super::code::{Code, CodeRef, Library, Program};
use super::cycle::{Run, Workspace};
use super::error::{Error, Fallible};
use super::intention::{Event, Goal, Status};
use super::{Agent, Effect, Host, State, actions};
use crate::syntax::Diagnostic;
use crate::term::{Annotations, Kind, Prefix, Term, names};

impl From<Box<Error>> for Diagnostic {
    fn from(error: Box<Error>) -> Diagnostic {
        Diagnostic {
            hint: error.hint,
            ..Diagnostic::error(error.message)
        }
    }
}

impl Agent {
    pub fn library(&self) -> &Library {
        self.state
            .library
            .as_deref()
            .unwrap_or(&self.program.library)
    }

    /// With every message that names its parameters written out in full.
    pub fn expanded(&self, term: &Term) -> Result<Term, Diagnostic> {
        let Some(roles) = &self.program.roles else {
            return Ok(term.clone());
        };
        let mut errors = Vec::new();
        let expanded = roles.expand(term, None, &mut errors);
        errors.into_iter().next().map_or(Ok(expanded), Err)
    }

    /// The template at each of the first solutions of a formula that shares its variables.
    /// It works on a copy, so asking changes nothing; and a fault is an error, where a plan would count it as false.
    pub fn answers(
        &self,
        host: &dyn Host,
        template: &Term,
        formula: &Term,
        limit: usize,
    ) -> Result<Vec<Term>, Diagnostic> {
        let both = self.expanded(&Term::cons(template.clone(), Term::list([formula.clone()])))?;
        let formula = both.items().last().unwrap_or(formula);
        let (mut copy, mut workspace) = (self.clone(), Workspace::default());
        let mut run = Run::new(&mut copy, host, &mut workspace);
        run.bindings.allocate(both.var_count());
        let answers = run.find_all(template, formula, limit)?;
        let fault = workspace
            .effects
            .into_iter()
            .find_map(|effect| match effect {
                Effect::Warning(warning) => Some(warning.message),
                _ => None,
            });
        match fault {
            Some(why) => Err(Diagnostic::error(
                why.trim_end_matches("; this counts as false"),
            )),
            None => Ok(answers),
        }
    }

    /// Carries out what may stand between braces. A plan, a rule, one change of belief or one internal action
    /// takes effect at once; the action gives the template as it bound it. Goals and bodies wait for the next cycle.
    pub fn obey(
        &mut self,
        host: &dyn Host,
        workspace: &mut Workspace,
        code: &Term,
        template: &Term,
    ) -> Result<Option<Term>, Diagnostic> {
        let code = self.expanded(code)?;
        let mut run = Run::new(self, host, workspace);
        run.bindings.allocate(code.var_count());
        let outcome = run.obey_code(&code, template);
        run.catch_up();
        Ok(outcome?)
    }

    /// Starts a goal in a new intention, and gives that intention's number.
    pub fn pursue(&mut self, goal: &Term) -> u64 {
        let id = self.state.intentions.start();
        self.state.intentions[id].status = Status::InEvent;
        let goal = Goal::own(Prefix::Goal, goal.clone());
        self.state.events.push_back(Event {
            goal,
            intention: Some(id),
            failure: None,
        });
        self.state.intentions[id].number
    }

    pub fn has_intention(&self, number: u64) -> bool {
        self.state
            .intentions
            .ids()
            .into_iter()
            .any(|id| self.state.intentions[id].number == number)
    }

    /// Removes the plans that `is_unwanted` picks, and says how many.
    pub fn drop_plans(&mut self, host: &dyn Host, is_unwanted: impl Fn(&Term) -> bool) -> usize {
        let before = self.library().entries().len();
        Run::new(self, host, &mut Workspace::default()).remove_plans(is_unwanted);
        before - self.library().entries().len()
    }

    /// An agent of the same name and roles that does nothing by itself.
    pub fn puppet(&self, seed: u64) -> Agent {
        let program = Program::only_playing(self.program.roles.as_ref());
        Agent::new(self.name().clone(), Arc::new(program), &[], &[], seed)
    }
}

impl State {
    /// Gives the random numbers of a run with this seed.
    pub fn reseed(&mut self, seed: u64) {
        self.random = super::random::Random::for_agent(seed, self.name.stable_hash());
    }
}

impl Run<'_> {
    fn obey_code(&mut self, code: &Term, template: &Term) -> Fallible<Option<Term>> {
        let step = match (code.kind(), code.args()) {
            (Some(Kind::Sequence), [only, rest]) if rest.is_atom(&names::TRUE) => only,
            _ => code,
        };
        match (step.kind(), step.args()) {
            (Some(Kind::Plan | Kind::Rule), _) => drop(self.change(Prefix::AddLast, step, 0)?),
            (Some(Kind::Prefixed(Prefix::Achieve | Prefix::Spawn)), [goal])
                if goal.is_literal() =>
            {
                let goal = self.bindings.export(goal, 0);
                let goal = self.checked(goal)?;
                self.post(Goal::own(Prefix::Goal, goal));
            }
            (Some(Kind::Prefixed(prefix)), [belief]) if !prefix.text().contains(['!', '?']) => self
                .change(prefix, belief, 0)?
                .into_iter()
                .for_each(|event| self.post(event)),
            (Some(Kind::Prefixed(prefix)), _) if prefix.is_trigger() => {
                self.add_plan(step, &Term::from(&names::SELF), Place::Last)?
            }
            _ if matches!(step.kind(), Some(Kind::Relation(_)))
                || step.is_internal_action() && !step.is_control() && !actions::blocks(step) =>
            {
                let (compiled, base) = self.compile_here(step, 0);
                if !self.solve(&compiled, 0, base, super::solver::OnError::Fail)? {
                    return Err(Error::new(
                        "ia_failed",
                        format!("`{}` failed", step.brief()),
                    ));
                }
                return Ok(Some(self.bindings.export(template, 0)));
            }
            _ => self.start_body(code),
        }
        Ok(None)
    }

    fn start_body(&mut self, body: &Term) {
        let goal = Goal::new(Prefix::Goal, Term::atom("command"), Annotations::own());
        let parts = [
            Term::Nil,
            goal.trigger(),
            Term::boolean(true),
            body.clone(),
            Term::Nil,
            Term::Nil,
        ];
        let code = Code::made(&Term::of_kind(Kind::Plan, parts));
        self.clear_bindings();
        self.bindings.allocate(code.vars);
        self.adopt(CodeRef::Made(code), goal, None);
    }
}
