//! Drops, ends, suspends and resumes goals from outside their plans.

use super::Run;
use crate::agent::code::StepKind;
use crate::agent::error::Error;
use crate::agent::intention::{Event, Goal, Id, Status, Timer, Wait};
use crate::term::{Prefix, Term};

/// Patterns are free-standing.
pub(crate) enum Order {
    DropIntention(Term),
    DropEvent(Term),
    DropDesire(Term),
    /// Intentions that will post the goal later.
    DropFuture(Term),
    Drop(Id),
    DropAll {
        intentions: bool,
        events: bool,
        spared: Option<Id>,
    },
    Succeed(Term),
    Fail(Term),
    /// `.done`: ends the innermost goal that has a condition.
    Done(Id),
    Suspend(Term),
    SuspendSelf(Id),
    Resume(Term),
}

impl Run<'_> {
    pub(super) fn carry_out(&mut self, order: Order) {
        match order {
            Order::DropIntention(pattern) => {
                self.for_each_pursuit(&pattern, |run, id, _| run.discard(run.root_of(id)))
            }
            Order::DropEvent(pattern) => self
                .take_events(&pattern)
                .into_iter()
                .for_each(|event| self.drop_event(event)),
            Order::DropDesire(pattern) => {
                self.carry_out(Order::DropEvent(pattern.clone()));
                self.carry_out(Order::DropIntention(pattern));
            }
            Order::DropFuture(pattern) => self.drop_future(&pattern),
            Order::Drop(id) | Order::Done(id) | Order::SuspendSelf(id)
                if !self.state.intentions.contains(id) => {}
            Order::Drop(id) => self.discard(self.root_of(id)),
            Order::DropAll {
                intentions,
                events,
                spared,
            } => self.drop_all(intentions, events, spared),
            Order::Succeed(pattern) => {
                self.for_each_pursuit(&pattern, Run::succeed_at);
                for event in self.take_events(&pattern) {
                    self.announce(&event.goal, &["achieved", "finished"]);
                    event.intention.into_iter().for_each(|id| self.proceed(id));
                }
            }
            Order::Fail(pattern) => {
                let error = || {
                    Box::new(Error {
                        id: None,
                        ..*Error::new("", "`.fail_goal` was called")
                    })
                };
                self.for_each_pursuit(&pattern, |run, id, depth| run.fail_at(id, depth, error()));
                self.take_events(&pattern)
                    .into_iter()
                    .for_each(|event| self.fail(event.intention, Some(event.goal), error()));
            }
            Order::Done(id) => self.finish_scope(id),
            Order::Suspend(pattern) => self.suspend_goals(&pattern),
            Order::SuspendSelf(id) => self.suspend(id),
            Order::Resume(pattern) => self.resume_goals(&pattern),
        }
    }

    fn is_goal(&mut self, pattern: &Term, goal: &Goal) -> bool {
        if !goal.may_be(pattern) {
            return false;
        }
        self.clear_bindings();
        self.bindings.allocate(pattern.var_count());
        self.bindings.matches(pattern, 0, &goal.annotated())
    }

    /// Calls `act` for each intention that pursues the goal, with the depth of its innermost match.
    fn for_each_pursuit(&mut self, pattern: &Term, mut act: impl FnMut(&mut Self, Id, usize)) {
        for id in self.state.intentions.ids() {
            let frames = if self.state.intentions.contains(id) {
                self.state.intentions[id].frames.len()
            } else {
                0
            };
            let found = (0..frames).rfind(|&depth| {
                let goal = self.state.intentions[id].frames[depth].pursued();
                goal.may_be(pattern) && self.is_goal(pattern, &goal.clone())
            });
            if let Some(depth) = found {
                act(self, id, depth);
            }
        }
    }

    /// Takes the matching goals that have no plan yet out of the queue and out of suspension.
    fn take_events(&mut self, pattern: &Term) -> Vec<Event> {
        let queued = std::mem::take(&mut self.state.events);
        let (mut taken, kept): (Vec<Event>, Vec<Event>) = queued
            .into_iter()
            .partition(|event| self.is_goal(pattern, &event.goal));
        self.state.events = kept.into();
        for id in taken.iter().filter_map(|event| event.intention) {
            self.state.intentions[id].status = Status::Running;
        }
        taken.extend(
            self.take_suspended(pattern)
                .into_iter()
                .map(Event::external),
        );
        taken
    }

    fn take_suspended(&mut self, pattern: &Term) -> Vec<Goal> {
        let Some(suspended) = self
            .state
            .rare
            .as_mut()
            .map(|rare| std::mem::take(&mut rare.suspended))
        else {
            return Vec::new();
        };
        let (taken, kept) = suspended
            .into_iter()
            .partition(|goal| self.is_goal(pattern, goal));
        self.state.rare().suspended = kept;
        taken
    }

    fn drop_event(&mut self, event: Event) {
        self.announce(&event.goal, &["dropped", "finished"]);
        if let Some(id) = event
            .intention
            .filter(|&id| self.state.intentions.contains(id))
        {
            self.discard(self.root_of(id));
        }
    }

    fn drop_all(&mut self, intentions: bool, events: bool, spared: Option<Id>) {
        if events {
            self.state.drop_announcements();
        }
        let spared = spared
            .filter(|&id| self.state.intentions.contains(id))
            .map(|id| self.root_of(id));
        if events {
            let (kept, external): (Vec<Event>, Vec<Event>) = self
                .state
                .events
                .drain(..)
                .partition(|event| event.intention.is_some());
            self.state.events = kept.into();
            self.state
                .timers
                .retain(|_, timer| !matches!(timer, Timer::Post(_)));
            let suspended = self
                .state
                .rare
                .as_mut()
                .map(|rare| std::mem::take(&mut rare.suspended))
                .unwrap_or_default();
            external
                .into_iter()
                .chain(suspended.into_iter().map(Event::external))
                .for_each(|event| self.drop_event(event));
        }
        for id in self.state.intentions.ids() {
            let is_doomed =
                intentions || matches!(self.state.intentions[id].status, Status::InEvent);
            if self.state.intentions.contains(id) && is_doomed && Some(self.root_of(id)) != spared {
                self.discard(self.root_of(id));
            }
        }
    }

    fn drop_future(&mut self, pattern: &Term) {
        for id in self.state.intentions.ids() {
            let mut future = Vec::new();
            for frame in self.state.intentions[id].frames.iter() {
                let bindings = crate::term::Bindings::over(frame.slots.clone());
                for step in &self.program.get(&frame.plan).steps[frame.next as usize..] {
                    if let StepKind::Achieve(goal) | StepKind::Spawn(goal) = &step.kind {
                        future.push(Goal::own(Prefix::Goal, bindings.export(goal, frame.base)));
                    }
                }
            }
            if future.iter().any(|goal| self.is_goal(pattern, goal)) {
                self.discard(self.root_of(id));
            }
        }
        self.carry_out(Order::DropEvent(pattern.clone()));
    }

    fn finish_scope(&mut self, id: Id) {
        let innermost = |id: Id| {
            let frames = &self.state.intentions[id].frames;
            let depth = frames.iter().rposition(|frame| {
                frame.goal.prefix.is_trigger()
                    && self.program.get(&frame.plan).goal_condition.is_some()
            });
            depth.map(|depth| (id, depth))
        };
        let mut lineage = std::iter::successors(Some(id), |&id| self.state.intentions[id].parent);
        // A sub-plan for a belief runs in an intention of its own, and ends the goal that it is written in.
        let owner = || {
            let own = &self
                .program
                .get(&self.state.intentions[id].frames.first()?.plan)
                .term;
            self.state.scoped.iter().find_map(|&other| {
                let owns = |frame: &crate::agent::intention::Frame| {
                    self.program
                        .get(&frame.plan)
                        .subplans
                        .iter()
                        .any(|plan| plan.term == *own)
                };
                self.state.intentions[other]
                    .frames
                    .iter()
                    .rposition(owns)
                    .map(|depth| (other, depth))
            })
        };
        let top = || {
            self.state.intentions[id]
                .frames
                .iter()
                .rposition(|frame| frame.goal.prefix.is_trigger())
                .map(|depth| (id, depth))
        };
        if let Some((id, depth)) = lineage.find_map(innermost).or_else(owner).or_else(top) {
            self.succeed_at(id, depth);
        }
    }

    fn suspend_goals(&mut self, pattern: &Term) {
        self.for_each_pursuit(pattern, |run, id, _| run.suspend(id));
        let mut held = Vec::new();
        for event in std::mem::take(&mut self.state.events) {
            let is_held = self.is_goal(pattern, &event.goal);
            match (is_held, event.intention) {
                (true, None) => self.state.rare().suspended.push(event.goal.clone()),
                (true, Some(id)) => {
                    self.state.intentions[id].suspended = true;
                    self.state.end_turn(id);
                }
                (false, _) => {}
            }
            held.extend(is_held.then(|| event.goal.clone()));
            if !is_held || event.intention.is_some() {
                self.state.events.push_back(event);
            }
        }
        held.iter()
            .for_each(|goal| self.announce(goal, &["suspended"]));
    }

    fn branches_of(&mut self, id: Id) -> Vec<Id> {
        match self.waiting(id).map(|waiting| &waiting.wait) {
            Some(Wait::Branches { running, .. }) => running.clone(),
            _ => Vec::new(),
        }
    }

    fn suspend(&mut self, id: Id) {
        if !std::mem::replace(&mut self.state.intentions[id].suspended, true) {
            self.state.end_turn(id);
            self.state.ready.retain(|&other| other != id);
            // Otherwise nothing could ever resume it.
            self.state.atomic.take_if(|holder| *holder == id);
            self.announce_stack(id, "suspended");
            self.branches_of(id)
                .into_iter()
                .for_each(|branch| crate::term::deep(|| self.suspend(branch)));
        }
    }

    fn resume_goals(&mut self, pattern: &Term) {
        self.for_each_pursuit(pattern, |run, id, _| run.resume(id));
        let parked: Vec<Event> = self
            .state
            .events
            .iter()
            .filter(|event| event.intention.is_some())
            .cloned()
            .collect();
        for event in parked {
            if let Some(id) = event
                .intention
                .filter(|_| self.is_goal(pattern, &event.goal))
            {
                self.resume(id);
            }
        }
        for goal in self.take_suspended(pattern) {
            self.announce(&goal, &["resumed"]);
            self.state.events.push_back(Event::external(goal));
        }
    }

    fn resume(&mut self, id: Id) {
        if !std::mem::take(&mut self.state.intentions[id].suspended) {
            return;
        }
        self.announce_stack(id, "resumed");
        match self.state.intentions[id].status {
            Status::Ready => {
                if self.state.atomic.is_none() && self.top(id).is_some_and(|frame| frame.atomic) {
                    self.state.atomic = Some(id);
                }
                self.announce_stack(id, "executing");
                self.make_ready(id);
            }
            Status::Waiting(_) => self.announce_stack(id, "waiting"),
            _ => {}
        }
        self.branches_of(id)
            .into_iter()
            .for_each(|branch| crate::term::deep(|| self.resume(branch)));
    }
}
