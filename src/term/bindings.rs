//! The values of variables, and the trail that undoes them.
//!
//! Code is never renamed: it is read together with a `base`, which is added to its variable numbers.
//! The value in a slot always has base 0.

use std::cell::{Cell, OnceCell, RefCell};

use super::chain::Numbers;
use super::{Function, Spares, Term};
use crate::short_cuts::ShortCuts;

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
        while self.0.len() > length {
            self.0.last_mut().into_iter().for_each(unbind);
            std::mem::forget(self.0.pop());
        }
    }

    /// Leaves this many slots, all unbound.
    #[inline]
    pub fn renew(&mut self, length: usize) {
        self.truncate(length);
        self.unbind_all();
        while self.0.len() < length {
            self.0.push(OnceCell::new());
        }
    }

    #[inline]
    pub fn unbind_all(&mut self) {
        self.0.iter_mut().for_each(unbind);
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

/// Most values own nothing, so their destructor is skipped. docs/performance.md has the measured gain.
#[inline]
fn unbind(cell: &mut OnceCell<Term>) {
    match cell.get() {
        Some(Term::Atom(_) | Term::Str(_) | Term::Cons(_) | Term::Compound(_)) => {
            *cell = OnceCell::new()
        }
        _ => std::mem::forget(std::mem::take(cell)),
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
    faulted: Cell<bool>,
    /// Inside a plan that is only data, where bad arithmetic is not a fault until the plan runs.
    quoted: Cell<bool>,
    fault: RefCell<Option<Fault>>,
    pub spares: Spares,
    pub short_cuts: ShortCuts,
    pub max_depth: u32,
    pub max_size: u32,
}

impl Default for Bindings {
    fn default() -> Bindings {
        Bindings {
            slots: Slots::default(),
            trail: RefCell::default(),
            faulted: Cell::new(false),
            quoted: Cell::new(false),
            fault: RefCell::new(None),
            spares: Spares::default(),
            short_cuts: ShortCuts::default(),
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
        self.slots.0.reserve(count as usize);
        (0..count).for_each(|_| self.slots.0.push(OnceCell::new()));
        base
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

    /// The slot must be unbound, and the value have base 0.
    #[inline]
    pub fn bind(&self, slot: u32, value: Term) {
        if let Some(cell) = self.slots.unbound(slot) {
            store(cell, value);
            self.trail.borrow_mut().push(slot);
        }
    }

    #[inline]
    pub fn mark(&self) -> Mark {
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
            self.slots
                .0
                .get_mut(slot as usize)
                .into_iter()
                .for_each(unbind);
        }
        self.slots.truncate(mark.slots as usize);
    }

    /// Makes the bindings so far final.
    #[inline]
    pub fn commit(&mut self) {
        self.trail.get_mut().clear();
    }

    /// Leaves this many slots, all unbound.
    #[inline]
    pub fn renew(&mut self, count: u32) {
        self.commit();
        self.slots.renew(count as usize);
    }

    /// Forgets the slots from `length` on, and unbinds those named.
    pub fn reset(&mut self, length: u32, unbound: &[u32]) {
        self.slots.0.truncate(length as usize);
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
