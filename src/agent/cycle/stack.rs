//! Pushes and pops the frames of an intention, and moves it between queues.

use smallvec::SmallVec;

use super::Run;
use crate::agent::Transition;
use crate::agent::code::{Code, CodeRef, StepKind};
use crate::agent::error::Error;
use crate::agent::intention::{Event, Frame, FrameExtra, Goal, Id, Status, Timer, Wait, Waiting};
use crate::agent::solver::OnError;
use crate::term::{Args, Prefix, Renaming, Slots, Term, names};

/// How many emptied frames are kept for reuse, and the most slots that one of them may have.
const SPARE_SLOTS: usize = 32;

/// Makes the item in its place. `Vec::push` makes it first, and copies it after making room.
#[inline(always)]
fn push_with<T>(items: &mut Vec<T>, make: impl FnOnce() -> T) {
    items.reserve(1);
    if items.len() < items.capacity() {
        items.push(make());
    }
}

impl Run<'_> {
    /// Starts a plan, whose variables are the current bindings.
    #[inline(never)]
    pub(crate) fn adopt(&mut self, plan: CodeRef, goal: Goal, intention: Option<Id>) {
        self.note(|run| Transition::PlanChosen {
            plan: run.program.get(&plan).term.clone(),
        });
        let id = intention.unwrap_or_else(|| self.state.intentions.start());
        if self.state.intentions[id].frames.len() >= self.limits.goal_depth as usize {
            return self.overflow(id, &goal);
        }
        self.push_frame(plan, goal, Some(id), 0);
        self.make_ready(id);
    }

    /// Gives the current bindings a frame, for a plan that has taken this many steps.
    #[inline(always)]
    pub(super) fn push_frame(
        &mut self,
        plan: CodeRef,
        goal: Goal,
        intention: Option<Id>,
        taken: u32,
    ) -> Id {
        let id = intention.unwrap_or_else(|| self.state.intentions.start());
        let code = self.program.get(&plan);
        if code.atomic && !self.state.is_in_atomic(Some(id)) {
            self.state.atomic = Some(id);
        }
        let extra = if taken == 0 && self.is_special(code, &goal) {
            self.frame_extra(id, code, &goal)
        } else {
            None
        };
        self.announce(&goal, &["executing"]);
        self.bindings.commit();
        let (atomic, frames) = (
            self.state.atomic == Some(id),
            &mut self.state.intentions[id].frames,
        );
        let depth = frames.len();
        let (base, next, last) = (goal.vars, taken, taken.saturating_sub(1));
        push_with(frames, || {
            let slots = std::mem::take(&mut self.bindings.slots);
            Frame {
                plan,
                base,
                goal,
                slots,
                next,
                last,
                atomic,
                awaiting: SmallVec::new(),
                extra,
            }
        });
        self.note(|run| run.state.intentions[id].pushed(depth, run.program));
        id
    }

    /// Whether the plan's frame may need a [`FrameExtra`].
    #[inline(always)]
    pub(super) fn is_special(&self, code: &Code, goal: &Goal) -> bool {
        let may_be_seen = || {
            let plans = self.plans();
            plans.observes_goals || plans.has_failure_plans || !self.state.scoped.is_empty()
        };
        goal.vars > 0 && may_be_seen() || code.has_scope() || goal.annots.lone_source().is_none()
    }

    /// Prepares what few frames need: a scope, a deadline, or the goal as it is bound now.
    #[inline(never)]
    fn frame_extra(&mut self, id: Id, code: &Code, goal: &Goal) -> Option<Box<FrameExtra>> {
        let depth = self.state.intentions[id].frames.len();
        let is_seen =
            goal.vars > 0 && (self.plans().observes_goals || self.handles_failure_of(goal));
        let bound_goal = is_seen.then(|| self.goal_as_bound(goal, self.awaited(id, depth)));
        let millis = goal
            .annots
            .value_of(&names::HARD_DEADLINE)
            .and_then(Term::as_number)
            .filter(|_| goal.prefix == Prefix::Goal);
        let deadline = millis.map(|millis| {
            self.set_timer(
                millis,
                Timer::Deadline {
                    intention: id,
                    depth,
                },
            )
        });
        if code.has_scope() && !self.state.scoped.contains(&id) {
            self.state.scoped.push(id);
        }
        (bound_goal.is_some() || deadline.is_some()).then(|| {
            Box::new(FrameExtra {
                bound_goal,
                deadline,
                ..FrameExtra::default()
            })
        })
    }

    #[cold]
    fn overflow(&mut self, id: Id, goal: &Goal) {
        let what = format!("the goal `{}` recurses too deep", goal.literal.brief());
        self.fail(
            Some(id),
            None,
            Error::limit(&what, "goal_depth", self.limits.goal_depth),
        );
    }

    #[inline(always)]
    pub(super) fn handles_failure_of(&self, goal: &Goal) -> bool {
        (self.plans().has_failure_plans || !self.state.scoped.is_empty())
            && self.has_handler_for(goal)
    }

    fn has_handler_for(&self, goal: &Goal) -> bool {
        let plans = self.plans();
        goal.failure_prefix().is_some_and(|prefix| {
            plans.has_failure_plans && plans.is_relevant(prefix, &goal.literal)
                || !self.state.scoped.is_empty() && self.subplan_handles(prefix, goal)
        })
    }

    #[cold]
    fn subplan_handles(&self, prefix: Prefix, goal: &Goal) -> bool {
        let frames = self
            .current
            .iter()
            .flat_map(|&id| &self.state.intentions[id].frames);
        frames
            .flat_map(|frame| &self.program.get(&frame.plan).subplans)
            .any(|plan| {
                crate::agent::code::trigger_parts(plan.trigger()).is_some_and(
                    |(own_prefix, own)| {
                        own_prefix == prefix
                            && (!own.is_literal()
                                || crate::agent::beliefs::same_functor(own, &goal.literal))
                    },
                )
            })
    }

    /// How many results the frame at this depth owes. An asker gets the whole goal.
    #[inline]
    pub(super) fn awaited(&self, id: Id, depth: usize) -> usize {
        let intention = &self.state.intentions[id];
        match depth.checked_sub(1) {
            Some(below) => intention.frames[below].awaiting.len(),
            None => usize::from(intention.asker.is_some()),
        }
    }

    /// What the goal hands back, as the bindings now have it.
    #[inline]
    pub(super) fn results(&self, goal: &Goal, count: usize, renaming: &mut Renaming) -> Args {
        match &goal.results {
            Some(results) => results
                .iter()
                .map(|result| self.bindings.export_with(result, 0, renaming))
                .collect(),
            None => (0..count as u32)
                .map(|slot| self.bindings.export_with(&Term::var(slot), 0, renaming))
                .collect(),
        }
    }

    #[inline(always)]
    pub(super) fn make_ready(&mut self, id: Id) {
        let intention = &mut self.state.intentions[id];
        intention.set_status(Status::Ready);
        if intention.suspended || self.state.atomic == Some(id) {
            return;
        }
        if self.state.is_in_atomic(Some(id)) {
            self.state.ready.push_front(id)
        } else {
            self.state.ready.push_back(id)
        }
    }

    /// Goes on after a step: pops the plans that have ended, and queues what is left.
    #[inline(never)]
    pub(crate) fn proceed(&mut self, id: Id) {
        while let Some(frame) = self.state.intentions[id].frames.last() {
            let code = self.program.get(&frame.plan);
            if !matches!(code.steps[frame.next as usize].kind, StepKind::End) {
                return self.make_ready(id);
            }
            if code.goal_condition.is_some() {
                return self.park(id, Waiting::new(Wait::GoalCondition, self.host.now()));
            }
            if !self.finish_frame(id) {
                return;
            }
        }
        self.end(id);
    }

    /// Pops the top frame as achieved and hands its results back. False if that made the caller fail.
    #[inline(always)]
    pub(super) fn finish_frame(&mut self, id: Id) -> bool {
        let intention = &mut self.state.intentions[id];
        let is_handed_back = match &mut intention.frames[..] {
            [] => return true,
            [_] => intention.asker.is_none(),
            [.., caller, ended] => caller.take_ground_results(&ended.goal, &ended.slots),
        };
        let Some(mut frame) = self.pop_frame(id) else {
            return true;
        };
        self.announce(&frame.goal, &["achieved", "finished"]);
        if !is_handed_back && !self.export_results(id, &frame.goal, &mut frame.slots) {
            return false;
        }
        self.recycle(frame);
        self.release_atomic(id);
        true
    }

    #[inline(always)]
    pub(super) fn recycle(&mut self, frame: Frame) {
        let Frame {
            goal, mut slots, ..
        } = frame;
        if self.spare_slots.len() < SPARE_SLOTS && (1..=SPARE_SLOTS).contains(&slots.capacity()) {
            slots.unbind_all();
            self.spare_slots.push(slots);
        }
        goal.release(&self.bindings.spares);
    }

    /// Hands back results that have variables, or go to an asker. False if that made the caller fail.
    #[inline(never)]
    fn export_results(&mut self, id: Id, goal: &Goal, slots: &mut Slots) -> bool {
        let (awaited, mut renaming) = (
            self.awaited(id, self.state.intentions[id].frames.len()),
            Renaming::default(),
        );
        std::mem::swap(slots, &mut self.bindings.slots);
        let results = self.results(goal, awaited, &mut renaming);
        if let Err(error) = self.checked(()) {
            self.fail(Some(id), None, error);
            return false;
        }
        self.hand_back(id, results, renaming.count());
        true
    }

    fn hand_back(&mut self, id: Id, results: Args, free_vars: u32) {
        let Some(caller) = self.top(id) else {
            return self.answer_asker(id, results.into_iter().next());
        };
        let awaiting = std::mem::take(&mut caller.awaiting);
        self.swap_slots(id);
        let base = self.bindings.allocate(free_vars);
        for (slot, value) in awaiting.into_iter().zip(results) {
            let value = if value.is_ground() {
                value
            } else {
                self.bindings.instantiate(&value, base)
            };
            self.bindings.bind(slot, value);
        }
        self.swap_slots(id);
    }

    #[inline(always)]
    pub(crate) fn pop_frame(&mut self, id: Id) -> Option<Frame> {
        let frame = self.state.intentions[id].frames.pop()?;
        self.note(|run| run.state.intentions[id].popped());
        if frame.extra.is_some() || !self.state.scoped.is_empty() {
            self.tidy_after(id, &frame);
        }
        Some(frame)
    }

    #[inline(never)]
    fn tidy_after(&mut self, id: Id, frame: &Frame) {
        if let Some(deadline) = frame.extra.as_ref().and_then(|extra| extra.deadline) {
            self.state.timers.remove(&deadline);
        }
        if self.program.get(&frame.plan).has_scope() {
            let mut frames = self.state.intentions[id].frames.iter().rev();
            if !frames.any(|frame| self.program.get(&frame.plan).has_scope()) {
                self.state.scoped.retain(|&other| other != id);
            }
        }
    }

    /// Pops frames until `depth` are left, announcing each goal's fate.
    pub(super) fn unwind(&mut self, id: Id, depth: usize, states: &[&str]) {
        while self.state.intentions[id].frames.len() > depth
            && let Some(frame) = self.pop_frame(id)
        {
            self.announce(&frame.goal, states);
        }
    }

    #[inline(always)]
    pub(super) fn release_atomic(&mut self, id: Id) {
        if self.state.atomic == Some(id) && !self.top(id).is_some_and(|frame| frame.atomic) {
            self.state.atomic = None;
        }
    }

    /// Removes an intention that has no frames and is in no queue.
    #[inline]
    pub(super) fn end(&mut self, id: Id) {
        self.state.end_turn(id);
        self.release_atomic(id);
        if self.state.intentions[id].asker.is_some() {
            self.answer_asker(id, None);
        }
        self.state.intentions.remove(id);
    }

    /// Takes an intention out of whatever queue or wait it is in. Gives the event that it was parked in.
    pub(super) fn detach(&mut self, id: Id) -> Option<Event> {
        match std::mem::replace(&mut self.state.intentions[id].status, Status::Running) {
            Status::Ready => self.state.ready.retain(|&other| other != id),
            Status::InEvent => {
                let at = self
                    .state
                    .events
                    .iter()
                    .position(|event| event.intention == Some(id))?;
                return self.state.events.remove(at);
            }
            Status::Waiting(waiting) => {
                self.forget(&waiting);
                if let Wait::Branches { running, .. } = waiting.wait {
                    running
                        .into_iter()
                        .for_each(|branch| crate::term::deep(|| self.discard(branch)));
                }
            }
            Status::Running => {}
        }
        None
    }

    /// Drops an intention wherever it is.
    pub(super) fn discard(&mut self, id: Id) {
        if let Some(event) = self.detach(id) {
            self.announce(&event.goal, &["dropped", "finished"]);
        }
        self.unwind(id, 0, &["dropped", "finished"]);
        self.end(id);
    }

    /// Ends the goals whose `<:` condition holds.
    pub(super) fn end_achieved_goals(&mut self) {
        for id in self.state.scoped.clone() {
            if !self.state.intentions.contains(id) {
                continue;
            }
            let depths = 0..self.state.intentions[id].frames.len();
            if let Some(depth) = { depths }.find(|&depth| self.goal_condition_holds(id, depth)) {
                self.succeed_at(id, depth);
            }
        }
    }

    fn goal_condition_holds(&mut self, id: Id, depth: usize) -> bool {
        let frame = &mut self.state.intentions[id].frames[depth];
        let (code, base) = (self.program.hold(&frame.plan), frame.base);
        let Some(query) = code
            .goal_condition
            .filter(|_| frame.goal.prefix != Prefix::Spawn)
        else {
            return false;
        };
        self.bindings.commit();
        std::mem::swap(&mut frame.slots, &mut self.bindings.slots);
        let holds = self.solve_apart(&code, query, base, OnError::Warn);
        std::mem::swap(
            &mut self.state.intentions[id].frames[depth].slots,
            &mut self.bindings.slots,
        );
        holds.unwrap_or_else(|error| {
            self.warn(error.message, code.term.span());
            false
        })
    }

    /// Ends the goal at this depth as achieved, with whatever it was doing.
    pub(super) fn succeed_at(&mut self, id: Id, depth: usize) {
        self.detach(id);
        self.unwind(id, depth + 1, &["finished"]);
        self.state.intentions[id].suspended = false;
        if self.finish_frame(id) {
            self.proceed(id);
        }
    }
}
