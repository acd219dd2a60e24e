//! Takes one step of a plan's body.

use std::sync::Arc;

use smallvec::SmallVec;

use super::Run;
use crate::agent::code::{Code, CodeRef, Held, Op, Step, StepKind};
use crate::agent::error::{Error, Fallible};
use crate::agent::intention::{Event, Frame, Goal, Id, Loop, Status};
use crate::agent::solver::OnError;
use crate::agent::{Request, Site};
use crate::term::{Kind, Prefix, Renaming, Term};

/// What becomes of the intention after a step.
pub(super) enum Next {
    Proceed,
    /// It waits behind the event of its change of belief.
    Raise(Goal),
    /// It is in an event, or the step has seen to it.
    Settled,
    Fork,
    Join,
    Complete,
}

impl<'p> Run<'p> {
    #[inline(never)]
    pub(super) fn step(&mut self, id: Id) {
        let intention = &mut self.state.intentions[id];
        intention.set_status(Status::Running);
        let Some(frame) = intention.frames.last_mut() else {
            return self.end(id);
        };
        let (code, base) = (self.program.hold(&frame.plan), frame.base);
        while let StepKind::Jump(to) = code.steps[frame.next as usize].kind {
            frame.next = to;
        }
        let step = &code.steps[frame.next as usize];
        if matches!(step.kind, StepKind::End) {
            return self.proceed(id);
        }
        self.meter
            .inspect(|meter| meter.enter(Site::Step, &code.term, &step.source, true));
        frame.last = frame.next;
        frame.next += 1;
        // The step may give the slots back early, if it changes the stack.
        self.bindings.commit();
        std::mem::swap(&mut frame.slots, &mut self.bindings.slots);
        (self.current, self.in_step) = (Some(id), true);
        let next = self.perform_step(id, &code, step, base);
        self.return_slots(id);
        self.after_step(id, step, next);
    }

    #[inline(always)]
    pub(super) fn after_step(&mut self, id: Id, step: &Step, next: Fallible<Next>) {
        match next {
            // An order may be about this very plan, which must then not be popped first.
            Ok(Next::Proceed)
                if self.pause.is_none()
                    && self.orders.is_empty()
                    && !self.bindings.is_faulted() =>
            {
                std::mem::forget(next);
                self.proceed(id)
            }
            Ok(Next::Settled) if self.pause.is_none() => std::mem::forget(next),
            _ => self.after_unusual_step(id, step, next),
        }
    }

    #[inline(always)]
    fn return_slots(&mut self, id: Id) {
        if std::mem::take(&mut self.in_step) {
            self.swap_slots(id);
        }
    }

    #[inline(never)]
    fn after_unusual_step(&mut self, id: Id, step: &Step, next: Fallible<Next>) {
        match (next.and_then(|next| self.checked(next)), self.pause.take()) {
            (Err(error), _) => self.fail(Some(id), None, error),
            (Ok(Next::Proceed), Some(waiting)) => self.park(id, waiting),
            (Ok(Next::Proceed), None) => self.make_ready(id),
            (Ok(Next::Raise(goal)), _) => {
                let next = self.call_goal(id, goal, SmallVec::new());
                self.after_step(id, step, Ok(next));
            }
            (Ok(Next::Settled), _) => {}
            (Ok(Next::Fork), _) => self.fork(id, &step.kind),
            (Ok(Next::Join), _) => self.join(id),
            (Ok(Next::Complete), _) => self.go_on_completing(id),
        }
    }

    /// Parks the intention in an event, to wait for values for these slots.
    #[inline(always)]
    fn call_goal(&mut self, id: Id, goal: Goal, awaiting: SmallVec<[u32; 4]>) -> Next {
        if !awaiting.is_empty()
            && let Some(frame) = self.top(id)
        {
            frame.awaiting = awaiting;
        }
        if self.queue(Event {
            goal,
            intention: Some(id),
            failure: None,
        }) {
            Next::Settled
        } else {
            Next::Proceed
        }
    }

    #[inline(always)]
    fn perform_step(
        &mut self,
        id: Id,
        code: &Held<'p, Code>,
        step: &Step,
        base: u32,
    ) -> Fallible<Next> {
        if let Some(prelude) = step.prelude {
            self.solve_apart(code, prelude, base, OnError::Fail)?;
        }
        match &step.kind {
            StepKind::Achieve(literal) => {
                if let Some(roles) = &self.program.roles
                    && self.attempt_at_once(roles, literal, base)?
                {
                    return Ok(Next::Proceed);
                }
                let (mut goal, mut renaming) = self.goal_from(Prefix::Goal, literal, base)?;
                if self.take_over_frame(id, &mut goal, &mut renaming) {
                    // The bindings keep the old frame's storage for the new one.
                    self.in_step = false;
                    self.pop_spent_frames(id, &goal);
                    renaming.slots.clear();
                }
                return Ok(self.call_goal(id, goal, renaming.slots));
            }
            StepKind::Spawn(literal) => {
                self.check_room()?;
                let (goal, _) = self.goal_from(Prefix::Goal, literal, base)?;
                self.post(goal);
            }
            StepKind::Test(query, formula)
                if !self.solve_apart(code, *query, base, OnError::Warn)? =>
            {
                return self.test_by_plan(id, formula, base);
            }
            StepKind::Change(..) | StepKind::Check(_) | StepKind::Send { .. } => {
                return self.perform_frameless(code, step, base);
            }
            StepKind::Act(action) => self.act(self.bindings.export(action, base))?,
            StepKind::Dynamic(variable) => return self.run_inline(id, variable, base),
            StepKind::If { query, otherwise }
                if !self.solve_apart(code, *query, base, OnError::Warn)? =>
            {
                self.jump(id, *otherwise)
            }
            StepKind::Enter(query) => {
                self.enter_loop(id, code, *query, base)?;
                let round = self.top(id).map_or(0, |frame| frame.next);
                self.jump(id, round + 1);
                if let StepKind::Round { query, exit } = code.steps[round as usize].kind
                    && !self.start_round(id, code, query, base)?
                {
                    self.jump(id, exit);
                }
            }
            StepKind::Round { query, exit } if !self.start_round(id, code, *query, base)? => {
                self.jump(id, *exit)
            }
            StepKind::Fork { .. } => return self.check_room().map(|()| Next::Fork),
            StepKind::Join => return Ok(Next::Join),
            StepKind::Complete => return Ok(Next::Complete),
            _ => {}
        }
        Ok(Next::Proceed)
    }

    /// The kinds of step that may be taken with no frame.
    #[inline(always)]
    pub(super) fn perform_frameless(
        &mut self,
        code: &Held<'p, Code>,
        step: &Step,
        base: u32,
    ) -> Fallible<Next> {
        let (query, holds) = match &step.kind {
            StepKind::Change(prefix, belief) => {
                return Ok(self
                    .change(*prefix, belief, base)?
                    .map_or(Next::Proceed, Next::Raise));
            }
            StepKind::Send {
                to,
                performative,
                content,
                ..
            } if self.send_at_once(to, performative, content, base) => {
                return Ok(Next::Proceed);
            }
            &StepKind::Send { query, .. } => {
                (query, self.solve_apart(code, query, base, OnError::Fail)?)
            }
            &StepKind::Check(query) => (query, self.solve(code, query, base, OnError::Fail)?),
            _ => return Ok(Next::Proceed),
        };
        if holds {
            Ok(Next::Proceed)
        } else {
            Err(self.check_failed(code, query, step, base))
        }
    }

    #[inline]
    fn jump(&mut self, id: Id, to: u32) {
        if let Some(frame) = self.top(id) {
            frame.next = to;
        }
    }

    #[inline]
    pub(crate) fn check_room(&self) -> Fallible<()> {
        if self.state.events.len() + self.state.intentions.len() < self.limits.intentions as usize {
            return Ok(());
        }
        Err(Error::limit(
            "the agent has too many intentions and events",
            "intentions",
            self.limits.intentions,
        ))
    }

    #[inline(always)]
    fn goal_from(
        &mut self,
        prefix: Prefix,
        literal: &Term,
        base: u32,
    ) -> Fallible<(Goal, Renaming)> {
        let mut renaming = Renaming::default();
        let literal = self.bindings.export_literal(literal, base, &mut renaming);
        let literal = self.checked(literal)?;
        let literal = if literal.is_literal() {
            literal
        } else {
            self.literal_in(&literal)?
        };
        let (literal, annots) = crate::term::Annotations::split(literal);
        Ok((
            Goal {
                prefix,
                literal,
                annots: annots.or_own(),
                vars: renaming.count(),
                results: None,
            },
            renaming,
        ))
    }

    /// A string may stand where a goal or a belief is expected.
    #[cold]
    pub(super) fn literal_in(&self, term: &Term) -> Fallible<Term> {
        let parsed = term.as_str().and_then(|text| self.parse_term(text).ok());
        parsed
            .filter(|literal| literal.is_literal() && literal.is_ground())
            .ok_or_else(|| Error::expected("a literal", term))
    }

    #[inline(never)]
    fn test_by_plan(&mut self, id: Id, formula: &Term, base: u32) -> Fallible<Next> {
        let resolved = self.bindings.resolve(formula, base);
        let may_have_plan =
            !self.state.scoped.is_empty() || self.plans().is_relevant(Prefix::TestGoal, &resolved);
        if !resolved.is_literal() || !may_have_plan {
            let why = if resolved.is_literal() {
                "no belief matches"
            } else {
                "it is not so that"
            };
            let mut error = Error::new("test_goal_failed", format!("{why} `{}`", resolved.brief()));
            error.hint = self.why_not_enabled(&resolved);
            return Err(error);
        }
        let (goal, renaming) = self.goal_from(Prefix::TestGoal, formula, base)?;
        Ok(self.call_goal(id, goal, renaming.slots))
    }

    #[cold]
    fn check_failed(&self, code: &Code, query: u32, step: &Step, base: u32) -> Box<Error> {
        let last = code.ops[query as usize..]
            .iter()
            .take_while(|op| !matches!(op, Op::Exit))
            .last();
        let written = self.bindings.resolve(step.term(), base).brief();
        self.bindings.take_fault();
        match last {
            Some(Op::Unify(..) | Op::Relate(..)) => {
                Error::new("constraint_failed", format!("`{written}` does not hold"))
            }
            _ => Error::new("ia_failed", format!("`{written}` failed")),
        }
    }

    #[inline(never)]
    fn act(&mut self, action: Term) -> Fallible<()> {
        let action = self.checked(action)?;
        if !action.is_literal() {
            return Err(Error::new(
                "action_failed",
                format!(
                    "`{}` is not an action; to test it, put `?` before it",
                    action.brief()
                ),
            ));
        }
        self.request(Request::Act(action), None);
        Ok(())
    }

    /// Runs a body held in a variable, in a frame that is no goal.
    #[inline(never)]
    fn run_inline(&mut self, id: Id, variable: &Term, base: u32) -> Fallible<Next> {
        let mut renaming = Renaming::default();
        let body = self.checked(self.bindings.export_with(variable, base, &mut renaming))?;
        if body.is_var() || body.kind() == Some(Kind::Decorated) {
            return Err(Error::new(
                "action_failed",
                format!("`{variable}` stands for a step, and is not bound"),
            ));
        }
        let marker = Term::of_kind(Kind::Prefixed(Prefix::Goal), [Term::boolean(true)]);
        let code = Code::made(&Term::of_kind(
            Kind::Plan,
            [
                Term::Nil,
                marker,
                Term::boolean(true),
                body.clone(),
                Term::Nil,
                Term::Nil,
            ],
        ));
        if self.state.intentions[id].frames.len() >= self.limits.goal_depth as usize {
            return Err(Error::limit(
                "a body runs itself without end",
                "goal_depth",
                self.limits.goal_depth,
            ));
        }
        self.return_slots(id);
        self.clear_bindings();
        self.bindings.allocate(code.vars);
        let goal = Goal::new(Prefix::Test, Term::boolean(true), Default::default());
        let (slots, atomic) = (
            std::mem::take(&mut self.bindings.slots),
            self.state.atomic == Some(id),
        );
        let frames = &mut self.state.intentions[id].frames;
        if let Some(caller) = frames.last_mut() {
            caller.awaiting = renaming.slots;
        }
        frames.push(Frame {
            plan: CodeRef::Made(code),
            goal,
            slots,
            base: 0,
            next: 0,
            last: 0,
            atomic,
            awaiting: SmallVec::new(),
            extra: None,
        });
        self.proceed(id);
        Ok(Next::Settled)
    }

    #[inline(never)]
    fn enter_loop(
        &mut self,
        id: Id,
        code: &Held<'p, Code>,
        query: Option<u32>,
        base: u32,
    ) -> Fallible<()> {
        let (mark, most) = (self.bindings.mark(), self.limits.term_size);
        let mut solutions = Vec::new();
        if let Some(query) = query {
            self.solve_all(code, query, base, |run| {
                solutions.push(run.bindings.solution(mark));
                solutions.len() <= most as usize
            })?;
        }
        if solutions.len() > most as usize {
            return Err(Error::limit(
                "the condition of a `for` has too many answers",
                "term_size",
                most,
            ));
        }
        let unbound = (0..mark.slots)
            .filter(|&slot| self.bindings.slots.get(slot).is_none())
            .collect();
        if let Some(frame) = self.top(id) {
            frame.extra().loops.push(Loop {
                slot_count: mark.slots,
                unbound,
                solutions: Arc::new(solutions),
                taken: 0,
            });
        }
        Ok(())
    }

    /// Frees the variables of the last round, and binds them for the next if there is one.
    #[inline(never)]
    fn start_round(
        &mut self,
        id: Id,
        code: &Held<'p, Code>,
        query: Option<u32>,
        base: u32,
    ) -> Fallible<bool> {
        let frame = self.state.intentions[id].frames.last_mut();
        let Some(current) = frame.and_then(|frame| frame.extra().loops.last_mut()) else {
            return Ok(false);
        };
        self.bindings.reset(current.slot_count, &current.unbound);
        let goes_on = match query {
            Some(query) => self.solve_apart(code, query, base, OnError::Warn)?,
            None => {
                current.taken += 1;
                current
                    .solutions
                    .get(current.taken - 1)
                    .map(|solution| self.bindings.restore(solution))
                    .is_some()
            }
        };
        if !goes_on && let Some(frame) = self.top(id) {
            frame.extra().loops.pop();
        }
        Ok(goes_on)
    }
}
