//! Chooses a plan for an event.

use super::Run;
use crate::agent::code::{Code, CodeRef, Held, trigger_parts};
use crate::agent::error::Fallible;
use crate::agent::intention::{Event, Goal, Id, Status};
use crate::agent::solver::OnError;
use crate::agent::{Site, Transition};
use crate::term::{Bindings, Head, Prefix, Renaming, Term, names};

/// What came of an event.
pub(crate) enum Selected {
    /// The next may be taken in the same cycle.
    Nothing,
    /// The cycle goes on to its step.
    Something,
    /// The plan has started, and taken the steps of this many cycles.
    Steps(u32),
}

impl<'p> Run<'p> {
    /// It takes the steps of at most `cycles` cycles.
    #[inline(always)]
    pub(super) fn select(&mut self, event: Event, cycles: u32) -> Selected {
        if let Some(roles) = &self.program.roles
            && let Some(selected) = self.select_natively(roles, &event)
        {
            return selected;
        }
        self.note(|_| Transition::Event(event.goal.prefix, event.goal.annotated()));
        self.current = event.intention;
        if let Some(id) = event.intention {
            self.state.intentions[id].set_status(Status::Running);
        }
        let served_in_scope = !self.state.scoped.is_empty()
            && event.intention.is_none()
            && self.offer_to_scopes(&event.goal);
        match self.first_applicable(&event.goal, event.intention) {
            Ok(Some(CodeRef::Program(number))) if self.may_run_ahead(number, &event) => {
                return Selected::Steps(self.run_ahead(
                    number,
                    event.goal,
                    event.intention,
                    cycles,
                ));
            }
            Ok(Some(plan))
                if let (Some(roles), None) = (&self.program.roles, event.intention)
                    && self.attempt_ahead(roles, &plan, &event.goal) =>
            {
                return Selected::Steps(1);
            }
            Ok(Some(plan)) => self.adopt(plan, event.goal, event.intention),
            Ok(None) => {
                if !self.without_plan(event) && !served_in_scope {
                    return Selected::Nothing;
                }
            }
            Err(error) => self.fail(event.intention, Some(event.goal), error),
        }
        Selected::Something
    }

    /// On success the bindings are those of the plan's new frame.
    #[inline(always)]
    fn first_applicable(
        &mut self,
        goal: &Goal,
        intention: Option<Id>,
    ) -> Fallible<Option<CodeRef>> {
        let program = self.program;
        let is_usual =
            self.state.library.is_none() && self.state.scoped.is_empty() && self.meter.is_none();
        let few = program.library.short_list(goal.prefix, &goal.literal);
        let Some(few) = few.filter(|_| is_usual && Head::suits(&goal.literal)) else {
            return self.search_plans(goal, intention);
        };
        for &at in few {
            if let CodeRef::Program(number) = program.library.entries()[at as usize].code
                && self.starts(&Held::Program(&program.code[number as usize]), goal)?
            {
                return Ok(Some(CodeRef::Program(number)));
            }
        }
        Ok(None)
    }

    #[inline(never)]
    fn search_plans(&mut self, goal: &Goal, intention: Option<Id>) -> Fallible<Option<CodeRef>> {
        if let Some(id) = intention.filter(|_| !self.state.scoped.is_empty())
            && let Some(plan) = self.first_subplan(goal, id)?
        {
            return Ok(Some(plan));
        }
        let library = self.library();
        for entry in library.candidates(goal.prefix, &goal.literal) {
            if self.try_plan(&entry.code, goal)? {
                return Ok(Some(entry.code.clone()));
            }
        }
        Ok(None)
    }

    /// Whether one plan applies. If so, the bindings are those of its new frame.
    #[inline(never)]
    pub(crate) fn try_plan(&mut self, plan: &CodeRef, goal: &Goal) -> Fallible<bool> {
        let code = self.program.hold(plan);
        if self.meter.is_none() && Head::suits(&goal.literal) {
            return self.starts(&code, goal);
        }
        self.renew_bindings(goal.vars + code.vars);
        self.applies(&code, goal)
    }

    /// The same, for a goal that suits a compiled head.
    #[inline(always)]
    fn starts(&mut self, code: &Held<'p, Code>, goal: &Goal) -> Fallible<bool> {
        let Some((prefix, head)) = &code.head else {
            self.renew_bindings(goal.vars + code.vars);
            return self.applies(code, goal);
        };
        let Some(args) = head.admit(&goal.literal).filter(|_| *prefix == goal.prefix) else {
            return Ok(false);
        };
        self.renew_bindings(goal.vars + code.vars);
        if !head.bind(args, &goal.annots, self.bindings, goal.vars) {
            self.bindings.take_fault();
            return Ok(false);
        }
        self.solve(code, 0, goal.vars, OnError::Warn)
    }

    #[inline(always)]
    fn renew_bindings(&mut self, slots: u32) {
        self.bindings.commit();
        if self.bindings.slots.capacity() == 0
            && let Some(spare) = self.spare_slots.pop()
        {
            std::mem::forget(std::mem::replace(&mut self.bindings.slots, spare));
        }
        self.bindings.slots.renew(slots as usize);
    }

    /// Like `starts`, for any trigger, and for variables that may have values already.
    #[inline(never)]
    fn applies(&mut self, code: &Held<'p, Code>, goal: &Goal) -> Fallible<bool> {
        self.meter
            .inspect(|meter| meter.enter(Site::Context, &code.term, &Term::Nil, true));
        if !trigger_unifies(self.bindings, code.trigger(), goal) {
            self.bindings.take_fault();
            return Ok(false);
        }
        self.solve_apart(code, 0, goal.vars, OnError::Warn)
    }

    /// Searches the sub-plans of an intention's goals, innermost first.
    #[inline(never)]
    fn first_subplan(&mut self, goal: &Goal, id: Id) -> Fallible<Option<CodeRef>> {
        let lineage: Vec<Id> =
            std::iter::successors(Some(id), |&id| self.state.intentions[id].parent).collect();
        for id in lineage {
            for depth in (0..self.state.intentions[id].frames.len()).rev() {
                let owner = self
                    .program
                    .hold(&self.state.intentions[id].frames[depth].plan);
                for subplan in &owner.subplans {
                    self.clear_bindings();
                    self.bindings.allocate(goal.vars + subplan.vars);
                    self.inherit(id, depth, subplan, goal.vars);
                    if self.applies(&Held::Made(subplan.clone()), goal)? {
                        return Ok(Some(CodeRef::Made(subplan.clone())));
                    }
                }
            }
        }
        Ok(None)
    }

    /// Gives a sub-plan the values of the variables in the triggers of the plans around it.
    fn inherit(&mut self, id: Id, depth: usize, subplan: &Code, base: u32) {
        let (mut inner, shared) = (subplan.term.clone(), subplan.term.var_count());
        for frame in self.state.intentions[id].frames[..=depth].iter().rev() {
            let owner = self.program.get(&frame.plan);
            if !owner.subplans.iter().any(|plan| plan.term == inner) {
                continue;
            }
            let outer = Bindings::over(frame.slots.clone());
            owner.trigger().each_var(|var| {
                if var.index() < shared {
                    let value = self
                        .bindings
                        .import(&outer.export(&Term::Var(var), frame.base));
                    self.bindings.unify(&Term::Var(var), base, &value, 0);
                }
            });
            inner = owner.term.clone();
        }
    }

    /// An external change of belief starts a sub-plan of each goal that has one for it.
    pub(crate) fn offer_to_scopes(&mut self, goal: &Goal) -> bool {
        let mut served = false;
        for id in self.state.scoped.clone() {
            if goal.prefix != Prefix::Goal
                && let Ok(Some(plan)) = self.first_subplan(goal, id)
            {
                self.adopt(plan, goal.clone(), None);
                served = true;
            }
        }
        served
    }

    /// The goal as the bindings now have it.
    pub(super) fn goal_as_bound(&self, goal: &Goal, awaited: usize) -> Goal {
        let mut renaming = Renaming::default();
        let (literal, annots) = crate::term::Annotations::split(self.bindings.export_with(
            &goal.annotated(),
            0,
            &mut renaming,
        ));
        let results = self.results(goal, awaited, &mut renaming);
        Goal {
            prefix: goal.prefix,
            literal,
            annots,
            vars: renaming.count(),
            results: Some(Box::new(results.into_vec())),
        }
    }
}

/// A message is not for plans that take any goal.
pub(super) fn is_message(goal: &Goal) -> bool {
    goal.literal.args_of(&names::KQML_RECEIVED, 4).is_some()
}

pub(crate) fn trigger_unifies(bindings: &Bindings, trigger: &Term, goal: &Goal) -> bool {
    let Some((_, own)) = trigger_parts(trigger).filter(|(prefix, _)| *prefix == goal.prefix) else {
        return false;
    };
    let (literal, base) = (&goal.literal, goal.vars);
    if !own.is_literal() {
        return !is_message(goal) && bindings.unify(own, base, &goal.annotated(), 0);
    }
    own.name() == literal.name()
        && own.args().len() == literal.args().len()
        && own.is_negated() == literal.is_negated()
        && bindings.match_head::<true>(own.args(), base, literal.args(), 0)
        && bindings.unify_namespaces(own, base, literal, 0)
        && goal.annots.cover(0, own.annots(), base, bindings)
}
