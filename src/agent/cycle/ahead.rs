//! Takes a plan's first steps before it has a frame, while nothing else could come between them.
//!
//! A short plan so ends with no frame, and no intention, ever made for it. The cycles, and all that
//! happens in them, are those that `adopt` and `step` would give, which is how an observed agent runs.

use super::Run;
use super::step::Next;
use crate::agent::Roles;
use crate::agent::code::{Code, CodeRef, Held, Step, StepKind};
use crate::agent::intention::{Event, Goal, Id};

impl Run<'_> {
    /// Whether the chosen plan would take this cycle's step, and nobody could miss its frame.
    #[inline(always)]
    fn is_next(&self, code: &Code, goal: &Goal, intention: Option<Id>) -> bool {
        let state = &*self.state;
        self.is_unwatched
            && state.ready.is_empty()
            && (state.atomic.is_none() || state.atomic == intention)
            && self.orders.is_empty()
            && self.stirred.is_empty()
            && state.watchers.is_empty()
            && state.scoped.is_empty()
            && state.library.is_none()
            && !self.is_special(code, goal)
    }

    #[inline(always)]
    pub(super) fn may_run_ahead(&self, plan: u32, event: &Event) -> bool {
        let code = &self.program.code[plan as usize];
        let has_room = |id: Id| {
            let intention = &self.state.intentions[id];
            (1..self.limits.goal_depth as usize).contains(&intention.frames.len())
                && !intention.suspended
        };
        code.may_start_frameless
            && self.is_next(code, &event.goal, event.intention)
            && event.intention.is_none_or(has_room)
    }

    /// Runs the whole of a new intention that is one `!attempt`. False, with nothing done, for any other and for a refusal.
    pub(crate) fn attempt_ahead(&mut self, roles: &Roles, plan: &CodeRef, goal: &Goal) -> bool {
        let code = self.program.get(plan);
        let [
            Step {
                kind: StepKind::Achieve(attempt),
                prelude: None,
                ..
            },
            _end,
        ] = &code.steps[..]
        else {
            return false;
        };
        let is_done =
            self.is_next(code, goal, None) && self.attempt_simply(roles, attempt, goal.vars);
        if is_done {
            self.state.intentions.count_passing();
        }
        is_done
    }

    /// Gives the number of steps taken: at least one, and at most `cycles`.
    #[inline(always)]
    pub(super) fn run_ahead(
        &mut self,
        plan: u32,
        goal: Goal,
        intention: Option<Id>,
        cycles: u32,
    ) -> u32 {
        let (code, base) = (&self.program.code[plan as usize], goal.vars);
        let (mut taken, mut step) = (0, &code.steps[0]);
        let unusual = loop {
            if !step.needs_no_frame || taken > 0 && !(taken < cycles && self.is_alone()) {
                break None;
            }
            self.bindings.commit();
            taken += 1;
            match self.perform_frameless(&Held::Program(code), step, base) {
                Ok(Next::Proceed) if !self.bindings.is_faulted() => {
                    step = &code.steps[taken as usize]
                }
                next => break Some(next),
            }
        };
        if matches!(step.kind, StepKind::End) && self.end_frameless(&goal, intention) {
            goal.release(&self.bindings.spares);
            self.catch_up();
            std::mem::forget(unusual);
            return taken.max(1);
        }
        let id = self.push_frame(CodeRef::Program(plan), goal, intention, taken);
        self.current = Some(id);
        self.after_step(
            id,
            &code.steps[taken.saturating_sub(1) as usize],
            unusual.unwrap_or(Ok(Next::Proceed)),
        );
        self.catch_up();
        taken.max(1)
    }

    /// Whether the next cycle would have only this plan's step to take.
    #[inline(always)]
    fn is_alone(&self) -> bool {
        self.state.events.is_empty() && !self.state.has_input() && !self.is_timer_due()
    }

    /// False if the results need a frame to be handed back.
    #[inline(always)]
    fn end_frameless(&mut self, goal: &Goal, intention: Option<Id>) -> bool {
        let Some(id) = intention else {
            self.state.intentions.count_passing();
            return true;
        };
        let caller = self.state.intentions[id].frames.last_mut();
        let is_done =
            caller.is_some_and(|caller| caller.take_ground_results(goal, &self.bindings.slots));
        if is_done {
            self.release_atomic(id);
            self.proceed(id);
        }
        is_done
    }
}
