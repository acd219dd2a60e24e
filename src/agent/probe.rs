//! What a person or a script does to an agent from outside: asks it, and gives it beliefs, goals and plans.

use std::collections::BTreeSet;
use std::sync::Arc;

use super::circumstance::Event;
use super::cycle::{self, Context, Task, Workspace};
use super::effect::Effect;
use super::handle::Agent;
use super::host::{Host, TimerKey};
use super::mailbox::Input;
use super::program::Program;
use super::state::State;
use super::supplied::Deed;
use super::trigger::Trigger;
use crate::footprint;
use crate::syntax::Diagnostic;
use crate::term::{Bindings, Prefix, Term};

impl Agent {
    /// With every message that names its parameters written out in full.
    pub fn expanded(&self, term: &Term) -> Result<Term, Diagnostic> {
        let Some(roles) = self.program.roles() else {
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
        self.answers_in(&mut self.state.clone(), host, template, formula, limit)
    }

    /// The same, given the copy.
    pub(super) fn answers_in(
        &self,
        copy: &mut State,
        host: &dyn Host,
        template: &Term,
        formula: &Term,
        limit: usize,
    ) -> Result<Vec<Term>, Diagnostic> {
        let both = self.expanded(&Term::cons(template.clone(), Term::list([formula.clone()])))?;
        let formula = both.items().last().unwrap_or(formula);
        let mut workspace = Workspace::default();
        let answers = footprint::returning(|| {
            let mut cx = Context::new(&self.name, &self.program, host, &mut workspace);
            cx.renew_bindings(both.var_count());
            let answers = cx.find_all(copy, template, formula, limit);
            host.limits().alarm.blame_if_cut(&self.name);
            answers
        })?;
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

    /// Carries out what may stand between braces. A lone action or relation gives the template as it bound it.
    pub fn obey(
        &mut self,
        host: &dyn Host,
        workspace: &mut Workspace,
        code: &Term,
        template: &Term,
    ) -> Result<Option<Term>, Diagnostic> {
        let code = self.expanded(code)?;
        let outcome = self.within_cycle(host, workspace, |state, cx| {
            cycle::obey(state, cx, &code, template)
        });
        host.limits().alarm.blame_if_cut(&self.name);
        Ok(outcome?)
    }

    /// Starts a goal in a new intention, and gives that intention's number.
    pub fn pursue(&mut self, goal: &Term) -> u64 {
        let circumstance = &mut self.state.circumstance;
        let id = circumstance.start();
        circumstance.push_event(Event::new(
            Trigger::own(Prefix::Goal, goal.clone()),
            Some(id),
        ));
        circumstance[id].number
    }

    /// Whether it has mail, an event or a step to take.
    pub fn has_task(&self) -> bool {
        self.state.is_busy() || self.state.lacks_start_values || self.waits().is_timer_due(0)
    }

    /// Does one part of a cycle, out of turn. The workspace must allow only one rule at a time.
    pub fn perform(&mut self, host: &dyn Host, workspace: &mut Workspace, task: Task) {
        let lacks_start_values = std::mem::take(&mut self.state.lacks_start_values);
        self.within_cycle(host, workspace, |state, cx| {
            if lacks_start_values {
                cycle::compute_start_values(state, cx);
            }
            cycle::perform(state, cx, task)
        });
    }

    /// Makes a held timer expire in the next cycle.
    pub fn release_timer(&mut self, key: TimerKey) {
        self.state.waits.release_timer(key);
    }

    /// The background actions that it has no answer from, each with its ticket. The calls are free-standing.
    pub fn unanswered_calls(&self) -> Vec<(u64, Term)> {
        let answered = self.mailbox().inputs().filter_map(|input| match input {
            Input::Done { ticket, .. } => Some(*ticket),
            _ => None,
        });
        let answered: BTreeSet<u64> = answered.collect();
        let calls = self.circumstance().ids().into_iter().filter_map(|id| {
            let (ticket, call) = self.waits().of(id)?.until.call()?;
            let bindings = Bindings::over(self.circumstance()[id].frames.last()?.slots.clone());
            (!answered.contains(&ticket)).then(|| (ticket, bindings.export(call, 0)))
        });
        calls.collect()
    }

    pub fn has_intention(&self, number: u64) -> bool {
        self.circumstance().numbered(number).is_some()
    }

    /// Removes the plans that `is_unwanted` picks, and says how many.
    pub fn drop_plans(&mut self, host: &dyn Host, is_unwanted: impl Fn(&Term) -> bool) -> usize {
        let before = self.library().entries().len();
        self.within_cycle(host, &mut Workspace::default(), |state, cx| {
            cx.reviser(state)
                .0
                .remove_plans(|entry| is_unwanted(&entry.term))
        });
        before - self.library().entries().len()
    }

    /// An agent of the same name and roles that does nothing by itself.
    pub fn puppet(&self, seed: u64, host: &dyn Host) -> Agent {
        let program = Program::only_playing(self.program.roles());
        Agent::created(
            self.name.clone(),
            Arc::new(program),
            seed,
            host.membership(),
        )
    }
}

/// For the clients of a live system.
#[cfg(feature = "http")]
impl Agent {
    /// Sends all of a list of messages or none, and gives the list with its defaults filled in.
    pub fn attempt(
        &mut self,
        host: &dyn Host,
        workspace: &mut Workspace,
        roles: &super::enactment::Roles,
        messages: &Term,
    ) -> crate::query::Fallible<Term> {
        self.within_cycle(host, workspace, |state, cx| {
            cycle::attempt_for_client(state, cx, roles, messages)
        })
    }

    /// Starts a goal, and gives the number of its intention. A notice tells how it ends, and what became of the template.
    pub fn pursue_for_client(
        &mut self,
        host: &dyn Host,
        workspace: &mut Workspace,
        (goal, template): (Term, Term),
    ) -> crate::query::Fallible<u64> {
        self.within_cycle(host, workspace, |state, cx| {
            cycle::pursue_for_client(state, cx, goal, template)
        })
    }
}

/// For its environment.
impl Agent {
    pub fn has_percepts(&self) -> bool {
        (self.state.percepts.as_ref()).is_some_and(|percepts| !percepts.is_empty())
    }

    /// Whether it has deleted a belief that it still perceives.
    pub fn has_lost_percept(&self) -> bool {
        self.state.has_lost_percept
    }

    /// See [`Caller::clauses`](super::supplied::Caller::clauses).
    pub fn clauses(&self, like: Option<&Term>) -> Vec<Term> {
        self.state.clauses(&self.program, like)
    }

    pub fn undergo(&mut self, host: &dyn Host, workspace: &mut Workspace, deed: Deed) {
        self.within_cycle(host, workspace, |state, cx| cycle::undergo(state, cx, deed));
    }
}
