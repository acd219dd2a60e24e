//! An agent's circumstance: its events, its intentions, and whose turn it is.

mod events;
mod intentions;
mod searches;

use std::collections::VecDeque;
use std::ops::Index;

use rustc_hash::FxHashMap;
use slotmap::SlotMap;

use super::enactment::EnactmentId;
use super::followers::Followers;
use super::intention::{Id, Intention, Status};
use super::scoped::Scoped;
use super::trigger::Trigger;
use crate::syntax::Diagnostic;
use crate::term::Term;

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

// What the events and the intentions both need.
impl Circumstance {
    /// Oldest first.
    pub fn ids(&self) -> Vec<Id> {
        // The map never shrinks, so the search must stop at the last that is left.
        let mut ids: Vec<Id> = self.intentions.keys().take(self.intentions.len()).collect();
        ids.sort_unstable_by_key(|&id| self[id].number);
        ids
    }

    /// An intention, then the one whose branch it is, and so on.
    pub fn lineage(&self, id: Id) -> impl Iterator<Item = Id> {
        std::iter::successors(Some(id), |&id| self[id].parent)
    }

    #[inline]
    fn set_status(&mut self, id: Id, status: Status) -> &Intention {
        self.touch(id);
        let intention = &mut self.intentions[id];
        intention.status = status;
        intention
    }

    fn take_queued(&mut self, at: usize) -> Option<Queued> {
        let queued = self.queue.remove(at)?;
        self.note_unqueued(at, &queued);
        Some(queued)
    }

    fn places_of(&self, pattern: &Term) -> Vec<usize> {
        (self.followers).find_queued(pattern, self.queue.iter().map(Queued::trigger))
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
