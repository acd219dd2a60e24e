//! An agent's circumstance: its events, its intentions, and whose turn it is.

use std::collections::VecDeque;
use std::ops::Index;

use rustc_hash::FxHashMap;
use slotmap::SlotMap;

use super::enactment::EnactmentId;
use super::followers::Followers;
use super::goal_index::Clue;
use super::intention::{Asker, Failed, Frame, Id, Intention, Status};
use super::patterns::FEW;
use super::scope::Scope;
use super::scoped::Scoped;
use super::trigger::Trigger;
use crate::syntax::Diagnostic;
use crate::term::{Prefix, Term};

#[derive(Clone)]
pub(crate) struct Event {
    pub trigger: Trigger,
    /// The intention that cannot go on until a plan is chosen.
    pub intention: Option<Id>,
    /// For a failure: what to report if no handler applies.
    pub failure: Option<Box<Failure>>,
}

/// A goal that failed with no plan to handle it.
#[derive(Clone, Debug)]
pub(crate) struct Failure {
    /// The goal stack, innermost first, without annotations.
    pub goals: Vec<Term>,
    pub report: Diagnostic,
}

#[derive(Clone)]
pub(crate) enum Queued {
    Event(Event),
    /// The enactment may raise its next `+enabled` event. `None` is a sweep, which stands for the turns of many.
    Turn(Option<EnactmentId>),
}

#[derive(Clone)]
pub(crate) struct Circumstance {
    queue: VecDeque<Queued>,
    aside: Option<Box<Aside>>,
    intentions: SlotMap<Id, Intention>,
    /// How many intentions there have been.
    started: u64,
    /// The intentions that can take a step, but for the atomic one.
    ready: VecDeque<Id>,
    /// The intention inside an atomic plan. Only it and its branches run meanwhile.
    atomic: Option<Id>,
    scoped: Scoped,
    followers: Followers,
}

/// Events that are in no queue. Few agents have any.
#[derive(Clone, Default)]
struct Aside {
    /// Goals that were suspended before a plan was chosen.
    suspended: Vec<Trigger>,
    /// With `events=requeue`: the external events for which no plan has applied yet.
    requeued: Vec<Trigger>,
}

/// The part of a stored circumstance that refers to intentions.
pub(crate) struct Queues {
    pub events: VecDeque<Queued>,
    pub ready: VecDeque<Id>,
    pub atomic: Option<Id>,
    pub started: u64,
}

impl Event {
    #[inline]
    pub fn new(trigger: Trigger, intention: Option<Id>) -> Event {
        Event {
            trigger,
            intention,
            failure: None,
        }
    }
}

impl Queued {
    #[inline]
    pub fn as_event(&self) -> Option<&Event> {
        if let Queued::Event(event) = self {
            Some(event)
        } else {
            None
        }
    }

    #[inline]
    fn intention(&self) -> Option<Id> {
        self.as_event()?.intention
    }

    fn trigger(&self) -> Option<&Trigger> {
        Some(&self.as_event()?.trigger)
    }
}

/// Searches from both ends, which costs no more than to take the item out.
fn place_in<T>(queue: &VecDeque<T>, is_it: impl Fn(&T) -> bool) -> Option<usize> {
    let ends = (0..queue.len().div_ceil(2)).flat_map(|at| [at, queue.len() - 1 - at]);
    ends.into_iter().find(|&at| is_it(&queue[at]))
}

impl Default for Circumstance {
    fn default() -> Circumstance {
        Circumstance {
            queue: VecDeque::new(),
            aside: None,
            intentions: SlotMap::with_key(),
            started: 0,
            ready: VecDeque::new(),
            atomic: None,
            scoped: Scoped::default(),
            followers: Followers::default(),
        }
    }
}

impl Index<Id> for Circumstance {
    type Output = Intention;

    #[inline(always)]
    fn index(&self, id: Id) -> &Intention {
        &self.intentions[id]
    }
}

// Events.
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

    fn take_queued(&mut self, at: usize) -> Option<Queued> {
        let queued = self.queue.remove(at)?;
        self.note_unqueued(at, &queued);
        Some(queued)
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

// Intentions.
impl Circumstance {
    #[inline]
    pub fn contains(&self, id: Id) -> bool {
        self.intentions.contains_key(id)
    }

    #[inline]
    pub fn intention_count(&self) -> usize {
        self.intentions.len()
    }

    /// Oldest first.
    pub fn ids(&self) -> Vec<Id> {
        // The map never shrinks, so the search must stop at the last that is left.
        let mut ids: Vec<Id> = self.intentions.keys().take(self.intentions.len()).collect();
        ids.sort_unstable_by_key(|&id| self[id].number);
        ids
    }

    /// Those that queued events hold, oldest first.
    pub fn ids_in_events(&self) -> Vec<Id> {
        let mut ids: Vec<Id> = self.queue.iter().filter_map(Queued::intention).collect();
        ids.sort_unstable_by_key(|&id| self[id].number);
        ids
    }

    /// Oldest first.
    pub fn intentions(&self) -> impl Iterator<Item = (Id, &Intention)> {
        self.ids().into_iter().map(|id| (id, &self[id]))
    }

    /// An intention, then the one whose branch it is, and so on.
    pub fn lineage(&self, id: Id) -> impl Iterator<Item = Id> {
        std::iter::successors(Some(id), |&id| self[id].parent)
    }

    pub fn root_of(&self, id: Id) -> Id {
        self.lineage(id).last().unwrap_or(id)
    }

    /// A new intention, with no frame and in no queue.
    #[inline]
    pub fn start(&mut self) -> Id {
        self.start_with(Vec::with_capacity(1))
    }

    /// The same, with this empty list for its frames.
    #[inline]
    pub fn start_with(&mut self, frames: Vec<Frame>) -> Id {
        self.started += 1;
        let id = self.intentions.insert(Intention {
            number: self.started,
            frames,
            status: Status::Running,
            suspended: false,
            parent: None,
            asker: None,
            failures: None,
        });
        self.touch(id);
        id
    }

    pub fn start_branch(&mut self, parent: Id, frame: Frame) -> Id {
        let id = self.start();
        self.intentions[id].parent = Some(parent);
        self.intentions[id].frames.push(frame);
        id
    }

    pub fn start_answering(&mut self, asker: Asker) -> Id {
        let id = self.start();
        self.intentions[id].asker = Some(Box::new(asker));
        id
    }

    /// Uses up a number, for an intention that ended before it needed a frame.
    #[inline]
    pub fn skip_number(&mut self) {
        self.started += 1;
    }

    /// The intention must be in no queue. Gives its list of frames.
    #[inline]
    pub fn remove(&mut self, id: Id) -> Vec<Frame> {
        if self.followers.are_there() {
            (self.followers).note_ended(id, self.intentions[id].number, self.intentions.len() == 1);
        }
        self.atomic.take_if(|holder| *holder == id);
        self.intentions
            .remove(id)
            .map_or(Vec::new(), |it| it.frames)
    }

    /// The caller must have changed the intention's status in this cycle, or have touched it.
    #[inline]
    pub fn frames_mut(&mut self, id: Id) -> &mut Vec<Frame> {
        debug_assert!(
            self.followers
                .changed()
                .is_none_or(|changed| changed.contains_key(&id))
        );
        &mut self.intentions[id].frames
    }

    #[inline]
    pub fn top_mut(&mut self, id: Id) -> Option<&mut Frame> {
        self.frames_mut(id).last_mut()
    }

    /// The scopes in which the plans for an intention's next event are looked for.
    pub fn scopes_of(&self, id: Id) -> &[Scope] {
        if let Some(failed) = self[id].failure_at(self[id].frames.len()) {
            return &failed.scopes;
        }
        let mut frames = self.lineage(id).flat_map(|id| self[id].frames.iter().rev());
        frames
            .find(|frame| frame.is_plan())
            .map_or(&[], Frame::scopes)
    }

    pub fn note_failure(&mut self, id: Id, failed: Failed) {
        self.intentions[id]
            .failures
            .get_or_insert_default()
            .push(failed);
    }

    /// Forgets the failures whose plans are no longer on the stack.
    #[cold]
    pub fn forget_failures(&mut self, id: Id) {
        let Intention {
            frames, failures, ..
        } = &mut self.intentions[id];
        if let Some(all) = failures {
            all.truncate(all.partition_point(|it| it.depth < frames.len()));
        }
        failures.take_if(|all| all.is_empty());
    }

    pub fn take_asker(&mut self, id: Id) -> Option<Box<Asker>> {
        self.intentions[id].asker.take()
    }

    #[inline]
    fn set_status(&mut self, id: Id, status: Status) -> &Intention {
        self.touch(id);
        let intention = &mut self.intentions[id];
        intention.status = status;
        intention
    }

    #[inline]
    pub fn set_waiting(&mut self, id: Id) {
        self.set_status(id, Status::Waiting);
    }

    /// Takes an intention out of the queue that it is in. Gives the event that held it, if one did.
    pub fn withdraw(&mut self, id: Id) -> Option<Event> {
        let status = self[id].status;
        self.set_status(id, Status::Running);
        match status {
            Status::Ready => self.unready(id, self[id].suspended),
            Status::InEvent => {
                let at = place_in(&self.queue, |queued| queued.intention() == Some(id))?;
                if let Some(Queued::Event(event)) = self.take_queued(at) {
                    return Some(event);
                }
            }
            Status::Waiting | Status::Running => {}
        }
        None
    }

    /// Says whether that changed anything. An intention that is ready must then be made ready again.
    pub fn set_suspended(&mut self, id: Id, suspended: bool) -> bool {
        self.touch(id);
        let is_new = std::mem::replace(&mut self.intentions[id].suspended, suspended) != suspended;
        if is_new && suspended && self[id].status == Status::Ready {
            self.unready(id, false);
        }
        is_new
    }

    /// Takes an intention that is ready out of the queue of those. One that was suspended is not in it,
    /// nor is the atomic one.
    fn unready(&mut self, id: Id, was_suspended: bool) {
        if !was_suspended
            && self.atomic != Some(id)
            && let Some(at) = place_in(&self.ready, |&other| other == id)
        {
            self.ready.remove(at);
        }
    }
}

// Whose turn it is.
impl Circumstance {
    #[inline]
    pub fn ready(&self) -> &VecDeque<Id> {
        &self.ready
    }

    #[inline(always)]
    pub fn make_ready(&mut self, id: Id) {
        if self.set_status(id, Status::Ready).suspended || self.atomic == Some(id) {
            return;
        }
        if self.is_in_atomic(Some(id)) {
            self.ready.push_front(id)
        } else {
            self.ready.push_back(id)
        }
    }

    #[inline]
    pub fn has_ready(&self) -> bool {
        match self.atomic {
            None => !self.ready.is_empty(),
            Some(holder) => {
                self[holder].can_step() || self.is_in_atomic(self.ready.front().copied())
            }
        }
    }

    /// Takes the intention whose turn it is.
    #[inline]
    pub fn select_intention(&mut self) -> Option<Id> {
        let id = match self.atomic {
            Some(holder) if self[holder].can_step() => holder,
            Some(_) if !self.has_ready() => return None,
            _ => self.ready.pop_front()?,
        };
        self.set_status(id, Status::Running);
        Some(id)
    }

    #[inline]
    pub fn atomic(&self) -> Option<Id> {
        self.atomic
    }

    /// Whether this is the atomic intention, or a branch of one of its forks.
    #[inline]
    pub fn is_in_atomic(&self, intention: Option<Id>) -> bool {
        match (self.atomic, intention) {
            (Some(holder), Some(id)) => id == holder || self.descends_from(id, holder),
            _ => false,
        }
    }

    #[inline(never)]
    fn descends_from(&self, id: Id, ancestor: Id) -> bool {
        self.lineage(id).any(|id| id == ancestor)
    }

    /// Holds the others back, unless an atomic plan is doing so already.
    #[inline]
    pub fn enter_atomic(&mut self, id: Id) {
        self.atomic.get_or_insert(id);
    }

    /// Lets the others run, if this intention held them back.
    #[inline]
    pub fn leave_atomic(&mut self, id: Id) {
        self.atomic.take_if(|holder| *holder == id);
    }

    /// The same, unless its top frame is still inside an atomic plan.
    #[inline]
    pub fn leave_finished_atomic(&mut self, id: Id) {
        if self.atomic == Some(id) && !self[id].frames.last().is_some_and(|frame| frame.atomic) {
            self.atomic = None;
        }
    }

    #[inline]
    pub fn scoped(&self) -> &Scoped {
        &self.scoped
    }

    /// Whether any intention has a goal condition or sub-plans on its stack.
    #[inline]
    pub fn has_scopes(&self) -> bool {
        !self.scoped.is_empty()
    }

    pub fn enter_scope(&mut self, id: Id) {
        self.scoped.enter(id);
    }

    pub fn leave_scopes(&mut self, id: Id) {
        self.scoped.leave(id);
    }

    /// The intentions that may have a sub-plan for an external event, in order.
    pub fn reacting_to(&mut self, event: &Trigger) -> Vec<Id> {
        self.scoped.reacting_to(event, &self.intentions)
    }

    /// Frees the storage of the queues that are empty.
    pub fn shed_spare_room(&mut self) {
        if self.queue.is_empty() {
            self.queue = VecDeque::new();
        }
        if self.ready.is_empty() {
            self.ready = VecDeque::new();
        }
        // A new map gives out the old ids again, which would confuse the list of changes.
        if self.intentions.is_empty()
            && self.intentions.capacity() > 0
            && self.followers.changed().is_none()
        {
            self.intentions = SlotMap::with_key();
        }
    }
}

// Searches. Each may name too many, so the caller must look at what it gets.
impl Circumstance {
    /// The intentions that pursue a goal which unifies with the pattern, oldest first.
    pub fn pursuers(&self, pattern: &Term) -> Vec<Id> {
        match pattern.is_literal() {
            true => self.search(Clue::Goal(pattern), None),
            false => self.ids(),
        }
    }

    /// The same, perhaps only among the suspended. If `is_enough` picks any, it may leave out all but the oldest of those.
    pub fn first_pursuers(
        &self,
        pattern: &Term,
        suspended: bool,
        is_enough: &mut dyn FnMut(Id) -> bool,
    ) -> Vec<Id> {
        match (pattern.is_literal(), suspended) {
            (true, true) => self.search(Clue::Suspended(pattern), Some(is_enough)),
            (true, false) => self.search(Clue::Goal(pattern), Some(is_enough)),
            (false, _) => self.ids(),
        }
    }

    pub fn numbered(&self, number: u64) -> Option<Id> {
        let found = self.search(Clue::Number(number), None);
        found.into_iter().find(|&id| self[id].number == number)
    }

    /// The intentions for which a sub-plan reacts to an event in this one.
    pub fn owners_of(&self, reaction: Id) -> Vec<Id> {
        match self.has_scopes() {
            true => self.search(Clue::Reaction(self[reaction].number), None),
            false => Vec::new(),
        }
    }

    /// Oldest first.
    fn search(&self, clue: Clue, is_enough: Option<&mut dyn FnMut(Id) -> bool>) -> Vec<Id> {
        let found = self
            .followers
            .find_intentions(clue, &self.intentions, is_enough);
        let mut found = found.unwrap_or_else(|| self.intentions.keys().collect());
        found.sort_unstable_by_key(|&id| self[id].number);
        found.dedup();
        found
    }

    /// The queued events of the goals that unify with the pattern, in order.
    pub fn goal_events(&self, pattern: &Term) -> impl Iterator<Item = &Event> + use<'_> {
        let places = self.places_of(pattern).into_iter();
        places.filter_map(|at| self.queue[at].as_event())
    }

    fn places_of(&self, pattern: &Term) -> Vec<usize> {
        (self.followers).find_queued(pattern, self.queue.iter().map(Queued::trigger))
    }
}

// Keeping the followers informed.
impl Circumstance {
    /// Notes that an intention is about to change, although its status stays.
    #[inline(always)]
    pub fn touch(&mut self, id: Id) {
        if self.followers.are_there() {
            self.followers.note_changed(id, self.intentions[id].number);
        }
    }

    #[inline(always)]
    fn note_queued(&mut self, at: usize, queued: &Queued) {
        if self.followers.are_there() {
            self.followers.note_queued(at, queued.trigger());
        }
    }

    #[inline(always)]
    fn note_unqueued(&mut self, at: usize, queued: &Queued) {
        if self.followers.are_there() {
            self.followers.note_unqueued(at, queued.trigger());
        }
    }
}

// What a store needs.
impl Circumstance {
    pub fn started(&self) -> u64 {
        self.started
    }

    /// The intentions that have started, changed or ended since the last call, with their numbers.
    /// `None` at the first call, which starts the tracking.
    pub fn take_changed(&mut self) -> Option<FxHashMap<Id, u64>> {
        self.followers.replace_changed(true)
    }

    /// Adds an intention as it was stored. It is in no queue until [`Circumstance::restore_queues`].
    pub fn restore_intention(&mut self, intention: Intention) -> Id {
        self.intentions.insert(intention)
    }

    /// The queues must agree with the status of each intention.
    pub fn restore_queues(&mut self, queues: Queues) {
        Queues {
            events: self.queue,
            ready: self.ready,
            atomic: self.atomic,
            started: self.started,
        } = queues;
    }

    pub fn stop_tracking(&mut self) {
        self.followers.replace_changed(false);
    }
}
