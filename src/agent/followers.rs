//! What must hear of changes to an agent's intentions or to its event queue: a store, and the indexes of goals.

use std::cell::{OnceCell, RefCell};

use rustc_hash::FxHashMap;
use slotmap::SlotMap;

use super::goal_index::{Clue, IntentionIndex, QueueIndex};
use super::intention::{Id, Intention};
use super::patterns::FEW;
use super::trigger::Trigger;
use crate::term::Term;

/// Most agents never have any, and then this is one null pointer. A search may make an index while it only reads.
#[derive(Clone, Default)]
pub(super) struct Followers(OnceCell<Box<All>>);

#[derive(Clone, Default)]
struct All {
    /// While a store wants to know: the intentions that have started, changed or ended, with their numbers.
    changed: Option<FxHashMap<Id, u64>>,
    intentions: RefCell<Option<IntentionIndex>>,
    queue: RefCell<Option<QueueIndex>>,
}

impl Followers {
    /// If not, nothing needs to be noted.
    #[inline(always)]
    pub fn are_there(&self) -> bool {
        self.0.get().is_some()
    }

    fn all(&self) -> &All {
        self.0.get_or_init(Box::default)
    }

    /// Lets them go if none is left afterwards.
    fn tell(&mut self, news: impl FnOnce(&mut All)) {
        let Some(all) = self.0.get_mut() else {
            return;
        };
        news(all);
        all.queue.get_mut().take_if(|index| index.is_empty());
        let has_index = all.intentions.get_mut().is_some() || all.queue.get_mut().is_some();
        if !has_index && all.changed.is_none() {
            self.0.take();
        }
    }

    /// An intention is about to change.
    #[cold]
    pub fn note_changed(&mut self, id: Id, number: u64) {
        self.tell(|all| {
            (all.changed.iter_mut()).for_each(|changed| _ = changed.insert(id, number));
            all.intentions.get_mut().take_if(|index| !index.stir(id));
        });
    }

    #[cold]
    pub fn note_ended(&mut self, id: Id, number: u64, is_last: bool) {
        self.note_changed(id, number);
        self.tell(|all| match all.intentions.get_mut() {
            Some(index) if !is_last => index.forget(id),
            index => *index = None,
        });
    }

    /// `None` stands for what is no event.
    #[cold]
    pub fn note_queued(&mut self, at: usize, event: Option<&Trigger>) {
        self.tell(|all| (all.queue.get_mut().iter_mut()).for_each(|it| it.insert(at, event)));
    }

    #[cold]
    pub fn note_unqueued(&mut self, at: usize, event: Option<&Trigger>) {
        self.tell(|all| (all.queue.get_mut().iter_mut()).for_each(|it| it.remove(at, event)));
    }

    /// The queue is about to change in some other way.
    pub fn note_requeued(&mut self) {
        self.tell(|all| *all.queue.get_mut() = None);
    }

    /// As [`IntentionIndex::find`]. `None` if the intentions are too few for an index.
    pub fn find_intentions(
        &self,
        clue: Clue,
        intentions: &SlotMap<Id, Intention>,
        is_enough: Option<&mut dyn FnMut(Id) -> bool>,
    ) -> Option<Vec<Id>> {
        let has_index = (self.0.get()).is_some_and(|all| all.intentions.borrow().is_some());
        (has_index || intentions.len() > FEW).then(|| {
            let mut index = self.all().intentions.borrow_mut();
            let index = index.get_or_insert_with(|| IntentionIndex::new(intentions));
            index.find(clue, intentions, is_enough)
        })
    }

    /// The places in the queue of the goals that may unify with a pattern, in order.
    pub fn find_queued<'q>(
        &self,
        pattern: &Term,
        queue: impl ExactSizeIterator<Item = Option<&'q Trigger>>,
    ) -> Vec<usize> {
        if queue.len() <= FEW || !pattern.is_literal() {
            return (0..queue.len()).collect();
        }
        let mut index = self.all().queue.borrow_mut();
        let index = index.get_or_insert_with(|| {
            let mut index = QueueIndex::default();
            queue.enumerate().for_each(|(at, it)| index.insert(at, it));
            index
        });
        index.find(pattern)
    }

    pub fn changed(&self) -> Option<&FxHashMap<Id, u64>> {
        self.0.get()?.changed.as_ref()
    }

    /// Starts a new list, or with `false` keeps none.
    pub fn replace_changed(&mut self, goes_on: bool) -> Option<FxHashMap<Id, u64>> {
        let mut changed = goes_on.then(FxHashMap::default);
        self.all();
        self.tell(|all| std::mem::swap(&mut all.changed, &mut changed));
        changed
    }
}
