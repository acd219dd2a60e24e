//! The event queue, and the events that are set aside.

use std::collections::VecDeque;

use super::{Circumstance, Event, Queued, place_in};
use crate::agent::enactment::EnactmentId;
use crate::agent::intention::Status;
use crate::agent::patterns::FEW;
use crate::agent::trigger::Trigger;
use crate::term::{Prefix, Term};

impl Circumstance {
    #[inline]
    pub fn queue(&self) -> &VecDeque<Queued> {
        &self.queue
    }

    pub fn events(&self) -> impl Iterator<Item = &Event> {
        self.queue.iter().filter_map(Queued::as_event)
    }

    pub fn triggers_mut(&mut self) -> impl Iterator<Item = &mut Trigger> {
        self.followers.note_requeued();
        self.queue.iter_mut().filter_map(|queued| match queued {
            Queued::Event(event) => Some(&mut event.trigger),
            Queued::Turn(_) => None,
        })
    }

    /// The state of a goal goes before all events but earlier states, and those of the atomic intention.
    pub fn push_state(&mut self, state: Trigger) {
        let goes_first = |event: &Event| {
            matches!(event.trigger.prefix, Prefix::GoalState | Prefix::TestState)
                || self.is_in_atomic(event.intention)
        };
        let at = (self.queue).partition_point(|queued| queued.as_event().is_some_and(goes_first));
        let state = Queued::Event(Event::new(state, None));
        self.note_queued(at, &state);
        self.queue.insert(at, state);
    }

    #[inline(always)]
    fn push_front(&mut self, queued: Queued) {
        self.note_queued(0, &queued);
        self.queue.push_front(queued);
    }

    #[inline(always)]
    fn push_back(&mut self, queued: Queued) {
        self.note_queued(self.queue.len(), &queued);
        self.queue.push_back(queued);
    }

    /// An event of the atomic intention goes before the others.
    #[inline(always)]
    pub fn push_event(&mut self, event: Event) {
        if let Some(id) = event.intention {
            self.set_status(id, Status::InEvent);
        }
        if self.is_in_atomic(event.intention) {
            self.push_front(Queued::Event(event));
        } else {
            self.push_back(Queued::Event(event));
        }
    }

    pub fn push_turn(&mut self, enactment: EnactmentId) {
        self.push_back(Queued::Turn(Some(enactment)));
    }

    pub fn push_sweep(&mut self) {
        self.push_back(Queued::Turn(None));
    }

    /// The sweep that has just been selected keeps its place.
    pub fn resume_sweep(&mut self) {
        self.push_front(Queued::Turn(None));
    }

    /// Takes an enactment's turn out of the queue. False if it is not there.
    pub fn take_turn(&mut self, enactment: &EnactmentId) -> bool {
        let is_it = |it: &Queued| matches!(it, Queued::Turn(Some(own)) if own == enactment);
        place_in(&self.queue, is_it).is_some_and(|at| self.take_queued(at).is_some())
    }

    #[inline]
    pub fn has_event(&self) -> bool {
        self.queue
            .front()
            .is_some_and(|next| self.atomic.is_none() || self.is_in_atomic(next.intention()))
    }

    /// Takes the next event, unless an atomic plan holds it back.
    #[inline(always)]
    pub fn select_event(&mut self) -> Option<Queued> {
        if !self.has_event() {
            return None;
        }
        let next = self.queue.pop_front()?;
        self.note_unqueued(0, &next);
        if let Some(id) = next.intention() {
            self.set_status(id, Status::Running);
        }
        Some(next)
    }

    /// Takes the events that `is_it` picks out of the queue.
    pub fn take_events(&mut self, mut is_it: impl FnMut(&Event) -> bool) -> Vec<Event> {
        let mut taken = Vec::new();
        self.followers.note_requeued();
        for queued in std::mem::take(&mut self.queue) {
            match queued {
                Queued::Event(event) if is_it(&event) => taken.push(event),
                kept => self.queue.push_back(kept),
            }
        }
        for id in taken.iter().filter_map(|event| event.intention) {
            self.set_status(id, Status::Running);
        }
        taken
    }

    /// The same, among the goals that may unify with a pattern.
    pub fn take_goal_events(
        &mut self,
        pattern: &Term,
        mut is_it: impl FnMut(&Event) -> bool,
    ) -> Vec<Event> {
        let mut places = self.places_of(pattern);
        places.retain(|&at| self.queue[at].as_event().is_some_and(&mut is_it));
        // Each gap moves up to half of the queue.
        if places.len() > FEW {
            return self.take_events(is_it);
        }
        let mut taken = Vec::new();
        for (gone, at) in places.into_iter().enumerate() {
            if let Some(Queued::Event(event)) = self.take_queued(at - gone) {
                (event.intention.iter()).for_each(|&id| _ = self.set_status(id, Status::Running));
                taken.push(event);
            }
        }
        taken
    }

    /// Makes this the next event to be selected.
    pub fn prefer_event(&mut self, at: usize) {
        if let Some(queued) = self.take_queued(at) {
            self.push_front(queued);
        }
    }

    pub fn drop_turns(&mut self) {
        self.followers.note_requeued();
        self.queue.retain(|queued| queued.as_event().is_some());
    }

    pub fn suspended_goals(&self) -> &[Trigger] {
        self.aside.as_ref().map_or(&[], |it| &it.suspended)
    }

    pub fn suspend_goal(&mut self, goal: Trigger) {
        self.aside.get_or_insert_default().suspended.push(goal);
    }

    pub fn requeued(&self) -> &[Trigger] {
        self.aside.as_ref().map_or(&[], |it| &it.requeued)
    }

    pub fn requeue(&mut self, event: Trigger) {
        self.aside.get_or_insert_default().requeued.push(event);
    }

    pub fn take_requeued(&mut self) -> Vec<Trigger> {
        (self.aside.as_mut()).map_or(Vec::new(), |it| std::mem::take(&mut it.requeued))
    }

    pub fn take_suspended_goals(
        &mut self,
        mut is_it: impl FnMut(&Trigger) -> bool,
    ) -> Vec<Trigger> {
        let Some(aside) = &mut self.aside else {
            return Vec::new();
        };
        aside.suspended.extract_if(.., |goal| is_it(goal)).collect()
    }
}
