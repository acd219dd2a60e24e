//! The values of variables, and the trail that undoes them.
//!
//! Code is never renamed: it is read together with a `base`, which is added to its variable numbers.
//! The value in a slot always has base 0.

use std::cell::{Cell, OnceCell, RefCell};

use super::chain::Numbers;
use super::{Function, Spares, Term};

/// The variables of one running plan.
#[derive(Clone, Default)]
pub(crate) struct Slots(Vec<OnceCell<Term>>);

impl Slots {
    #[inline]
    pub fn len(&self) -> u32 {
        self.0.len() as u32
    }

    #[inline]
    pub fn get(&self, slot: u32) -> Option<&Term> {
        self.0.get(slot as usize)?.get()
    }

    #[inline]
    pub fn unbound(&self, slot: u32) -> Option<&OnceCell<Term>> {
        self.0
            .get(slot as usize)
            .filter(|cell| cell.get().is_none())
    }

    pub fn iter(&self) -> impl Iterator<Item = Option<&Term>> {
        self.0.iter().map(OnceCell::get)
    }

    #[inline]
    fn truncate(&mut self, length: usize) {
        while self.0.len() > length
            && let Some(cell) = self.0.pop()
        {
            release(cell);
        }
    }

    #[inline]
    fn extend(&mut self, count: u32) {
        self.0.extend((0..count).map(|_| OnceCell::new()));
    }

    #[inline]
    pub fn clear(&mut self) {
        self.truncate(0);
    }

    /// Binds a slot without a trail entry, so it cannot be undone. A bound slot stays as it is.
    #[inline]
    pub fn settle(&mut self, slot: u32, value: Term) {
        match self.0.get_mut(slot as usize) {
            Some(cell) if cell.get().is_none() => {
                std::mem::forget(std::mem::replace(cell, value.into()))
            }
            _ => value.release(),
        }
    }

    #[inline]
    pub fn capacity(&self) -> usize {
        self.0.capacity()
    }
}

#[inline(always)]
fn release(cell: OnceCell<Term>) {
    if let Some(value) = cell.into_inner() {
        value.release();
    }
}

/// The cell must be empty. Unlike `OnceCell::set`, this compiles to two moves.
#[inline]
pub(super) fn store(cell: &OnceCell<Term>, value: Term) {
    std::mem::forget(cell.set(value));
}

/// Why an operation on terms has no answer.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Fault {
    NotANumber(Term),
    WrongArgument(Function, Term),
    DivisionByZero,
    TooDeep,
    TooLarge,
}

/// A point in the trail, which `Bindings::undo` goes back to.
#[derive(Clone, Copy, Default)]
pub(crate) struct Mark {
    trail: u32,
    pub slots: u32,
}

/// Slots are write-once cells, so unification can bind one while it reads another without copying terms.
#[derive(Clone)]
pub(crate) struct Bindings {
    pub slots: Slots,
    trail: RefCell<Vec<u32>>,
    /// Undoing drops the slots that are younger than its mark, so only those below this go on the trail.
    trailed_below: Cell<u32>,
    /// The value of an older slot may have a variable in any slot below this.
    pinned_below: Cell<u32>,
    faulted: Cell<bool>,
    /// Inside a plan that is only data, where bad arithmetic is not a fault until the plan runs.
    quoted: Cell<bool>,
    fault: RefCell<Option<Fault>>,
    pub spares: Spares,
    pub max_depth: u32,
    pub max_size: u32,
}

impl Default for Bindings {
    fn default() -> Bindings {
        Bindings {
            slots: Slots::default(),
            trail: RefCell::default(),
            trailed_below: Cell::new(0),
            pinned_below: Cell::new(0),
            faulted: Cell::new(false),
            quoted: Cell::new(false),
            fault: RefCell::new(None),
            spares: Spares::default(),
            max_depth: 200_000,
            max_size: 10_000_000,
        }
    }
}

impl Bindings {
    pub fn over(slots: Slots) -> Bindings {
        Bindings {
            slots,
            ..Bindings::default()
        }
    }

    /// Adds unbound slots, and gives the number of the first.
    #[inline]
    pub fn allocate(&mut self, count: u32) -> u32 {
        let base = self.slots.len();
        self.slots.extend(count);
        base
    }

    /// Frees the slots from `first` on, as far as no older slot leads to them. No mark that may still be
    /// undone has more slots than `marked`.
    #[inline]
    pub fn free_from(&mut self, first: u32, marked: u32) {
        self.trailed_below.set(marked);
        let kept = first.max(marked).max(self.pinned_below.get());
        self.slots.truncate(kept as usize);
    }

    /// Keeps [`Bindings::free_from`] from the slots that there are now, since a term has been made over them.
    #[inline]
    pub fn pin(&self) {
        self.pinned_below.set(self.slots.len());
    }

    /// Follows variables to a value or to an unbound variable.
    #[inline]
    pub fn deref<'a>(&'a self, mut term: &'a Term, mut base: u32) -> (&'a Term, u32) {
        while let Term::Var(var) = term {
            match self.slots.get(var.index() + base) {
                Some(value) => (term, base) = (value, 0),
                None => break,
            }
        }
        (term, base)
    }

    /// The unbound slot that a term leads to, if it does.
    #[inline(always)]
    pub fn open_slot<'a>(&'a self, mut term: &'a Term, mut base: u32) -> Option<(u32, &'a OnceCell<Term>)> {
        while let Term::Var(var) = term {
            let slot = var.index() + base;
            let cell = self.slots.0.get(slot as usize)?;
            match cell.get() {
                Some(value) => (term, base) = (value, 0),
                None => return Some((slot, cell)),
            }
        }
        None
    }

    /// The slot must be unbound, and the value have base 0.
    #[inline]
    pub fn bind(&self, slot: u32, value: Term) {
        let leads_back = matches!(value, Term::Var(var) if var.index() < slot);
        if !leads_back && !value.is_ground() {
            self.pin();
        }
        if let Some(cell) = self.slots.unbound(slot) {
            self.fill(slot, cell, value);
        }
    }

    /// `bind`, for the empty cell of a slot and a value that leads to no younger slot.
    #[inline(always)]
    pub fn fill(&self, slot: u32, cell: &OnceCell<Term>, value: Term) {
        store(cell, value);
        if slot < self.trailed_below.get() {
            self.trail.borrow_mut().push(slot);
        }
    }

    #[inline]
    pub fn mark(&self) -> Mark {
        self.trailed_below.set(self.slots.len());
        Mark {
            trail: self.trail.borrow().len() as u32,
            slots: self.slots.len(),
        }
    }

    #[inline]
    pub fn undo(&mut self, mark: Mark) {
        let trail = self.trail.get_mut();
        while trail.len() > mark.trail as usize
            && let Some(slot) = trail.pop()
        {
            if let Some(cell) = self.slots.0.get_mut(slot as usize) {
                release(std::mem::take(cell));
            }
        }
        self.slots.truncate(mark.slots as usize);
        self.trailed_below.set(mark.slots);
        self.pinned_below.update(|pinned| pinned.min(mark.slots));
    }

    /// Makes the bindings so far final. The slots may then be exchanged for others.
    #[inline]
    pub fn commit(&mut self) {
        self.pinned_below.set(0);
        self.trail.get_mut().clear();
    }

    /// Leaves this many slots, all unbound.
    #[inline]
    pub fn renew(&mut self, count: u32) {
        self.commit();
        self.trailed_below.set(0);
        self.slots.clear();
        self.slots.extend(count);
    }

    /// Forgets the slots from `length` on, and unbinds those named.
    pub fn reset(&mut self, length: u32, unbound: &[u32]) {
        self.slots.truncate(length as usize);
        for &slot in unbound {
            if let Some(cell) = self.slots.0.get_mut(slot as usize) {
                cell.take();
            }
        }
    }

    /// The slots that existed at the mark and have been bound since.
    pub fn bound_since(&self, mark: Mark) -> impl Iterator<Item = u32> + use<> {
        let trail = self.trail.borrow();
        let older = trail[mark.trail as usize..]
            .iter()
            .copied()
            .filter(|&slot| slot < mark.slots);
        older.collect::<smallvec::SmallVec<[u32; 8]>>().into_iter()
    }

    #[cold]
    pub fn raise(&self, fault: Fault) {
        let counts = !self.quoted.get() || matches!(fault, Fault::TooDeep | Fault::TooLarge);
        if counts && !self.faulted.replace(true) {
            self.fault.replace(Some(fault));
        }
    }

    /// Works on the parts of a compound, which are quoted if it is code.
    #[inline]
    pub(super) fn inside<T>(&self, kind: Option<super::Kind>, work: impl FnOnce() -> T) -> T {
        let outer = self
            .quoted
            .replace(self.quoted.get() || kind.is_some_and(super::Kind::is_code));
        let result = work();
        self.quoted.set(outer);
        result
    }

    #[inline]
    pub fn is_faulted(&self) -> bool {
        self.faulted.get()
    }

    /// The first fault since the last call. Terms computed since the fault must be discarded.
    #[inline]
    pub fn take_fault(&self) -> Option<Fault> {
        if self.faulted.get() {
            self.faulted.set(false);
            self.fault.take()
        } else {
            None
        }
    }

    #[inline]
    pub(super) fn is_shallow(&self, depth: u32) -> bool {
        depth < 16 && depth < self.max_depth
    }

    /// Enters one more level of a term. With no occurs check a term may contain itself, so this is bounded.
    #[inline]
    pub(super) fn descend<T: Default>(&self, depth: u32, level: impl FnOnce() -> T) -> T {
        if self.is_shallow(depth) {
            level()
        } else if depth >= self.max_depth || self.is_faulted() {
            self.raise(Fault::TooDeep);
            T::default()
        } else {
            super::deep(level)
        }
    }
}

impl Numbers for Bindings {
    #[inline]
    fn number_in(&self, slot: u32) -> Option<f64> {
        self.slots.get(slot)?.as_number()
    }

    #[inline]
    fn number_behind(&self, slot: u32) -> Option<f64> {
        self.deref(self.slots.get(slot)?, 0).0.as_number()
    }
}
