//! Lets a goal in last position take over its caller's frame, so that a loop runs in constant memory.

use super::Run;
use crate::agent::code::StepKind;
use crate::agent::intention::{Frame, Goal, Id};
use crate::term::{Renaming, Term};

/// A goal in last position takes its caller's frame once the stack is this deep.
/// Shallow stacks stay whole, for failure reports and for `unachieve`.
const REUSE_DEPTH: usize = 64;
/// The same, when the program could tell: by a failure plan, or by looking at its goals.
const OBSERVED_REUSE_DEPTH: usize = 10_000;

impl Run<'_> {
    /// For a goal in last position, called while the step's bindings are current:
    /// if it can take over the top frame, gives it that frame's debts.
    #[inline(always)]
    pub(super) fn take_over_frame(
        &mut self,
        id: Id,
        goal: &mut Goal,
        renaming: &mut Renaming,
    ) -> bool {
        self.state.intentions[id].frames.len() >= REUSE_DEPTH
            && self.take_over_deep_frame(id, goal, renaming)
    }

    fn take_over_deep_frame(&mut self, id: Id, goal: &mut Goal, renaming: &mut Renaming) -> bool {
        let frames = &self.state.intentions[id].frames;
        let Some(frame) = frames.last() else {
            return false;
        };
        if !self.is_spent(frame, goal, frames.len()) {
            return false;
        }
        let awaited = self.awaited(id, frames.len() - 1);
        if awaited > 0 {
            let known = renaming.count();
            let results = self.results(&frame.goal, awaited, renaming);
            // A result under construction would be copied at every call.
            if !results
                .iter()
                .all(|result| result.is_ground() || result.is_var())
            {
                renaming.truncate(known);
                return false;
            }
            let is_plain = results
                .iter()
                .zip(0..)
                .all(|(result, slot)| *result == Term::var(slot));
            (goal.vars, goal.results) = (
                renaming.count(),
                (!is_plain).then(|| Box::new(results.into_vec())),
            );
        }
        true
    }

    /// Pops the frame that `take_over_frame` chose, and any spent ones that were kept for their failure plans.
    pub(super) fn pop_spent_frames(&mut self, id: Id, goal: &Goal) {
        if let Some(frame) = self.pop_frame(id) {
            self.recycle(frame);
        }
        while let frames = &self.state.intentions[id].frames
            && frames.len() > OBSERVED_REUSE_DEPTH
            && frames[frames.len() - 2..]
                .iter()
                .all(|frame| frame.awaiting.is_empty())
            && frames
                .last()
                .is_some_and(|frame| self.is_spent(frame, goal, frames.len()))
        {
            self.pop_frame(id);
        }
    }

    /// Whether a frame has nothing left to do once `callee` is posted.
    fn is_spent(&self, frame: &Frame, callee: &Goal, depth: usize) -> bool {
        let (code, plans) = (self.program.get(&frame.plan), self.plans());
        let is_handled = self.handles_failure_of(&frame.goal);
        let is_observed = is_handled
            || plans.observes_goals
            || frame.goal.state_event("achieved", plans).is_some();
        matches!(code.steps[frame.next as usize].kind, StepKind::End)
            && !code.has_scope()
            && frame
                .extra
                .as_ref()
                .is_none_or(|extra| extra.deadline.is_none())
            && (!is_observed || depth >= OBSERVED_REUSE_DEPTH)
            && (!is_handled
                || crate::agent::beliefs::same_functor(&frame.goal.literal, &callee.literal))
    }
}
