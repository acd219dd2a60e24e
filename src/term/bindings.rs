//! The values of variables, and the trail that undoes them.
//!
//! Code is never renamed: it is read together with a `base`, which is added to its variable numbers.
//! The value in a slot always has base 0.

use std::cell::{Cell, RefCell};

use super::slots::store;
use super::{Function, Slots, Spares, Term, Var, VarName};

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
    #[inline(always)]
    pub fn allocate(&mut self, count: u32) -> u32 {
        let base = self.slots.len();
        self.slots.extend(count);
        base
    }

    /// Frees the slots from `first` on, as far as no older slot leads to them. No mark that may still be
    /// undone has more slots than `marked`.
    #[inline(always)]
    pub fn free_from(&mut self, first: u32, marked: u32) {
        self.trailed_below.set(marked);
        let kept = first.max(marked).max(self.pinned_below.get());
        self.slots.truncate(kept);
    }

    /// Keeps [`Bindings::free_from`] from the slots that there are now, since a term has been made over them.
    #[inline]
    pub fn pin(&self) {
        self.pinned_below.set(self.slots.len());
    }

    /// Follows variables to a value or to an unbound variable.
    #[inline(always)]
    pub fn deref<'a>(&'a self, mut term: &'a Term, mut base: u32) -> (&'a Term, u32) {
        while let Term::Var(var) = term {
            match self.slots.get(var.index() + base) {
                Some(value) => (term, base) = (value, 0),
                None => break,
            }
        }
        (term, base)
    }

    /// Follows a variable to its value, or else gives the unbound variable that it leads to. Both have base 0.
    #[inline(always)]
    pub fn follow(&self, var: Var, base: u32) -> Result<&Term, Var> {
        let mut var = var.shifted(base);
        loop {
            match self.slots.get(var.index()) {
                Some(Term::Var(older)) => var = *older,
                Some(value) => return Ok(value),
                None => return Err(var),
            }
        }
    }

    /// Binds an unbound variable, at base 0, to a value that leads to no younger slot.
    #[inline(always)]
    pub fn fill(&self, var: Var, value: Term) {
        let Some(cell) = self.slots.unbound(var.index()) else {
            return value.release();
        };
        store(cell, value);
        if var.index() < self.trailed_below.get() {
            self.trail.borrow_mut().push(var.index());
        }
    }

    /// The slot must be unbound, and the value have base 0.
    #[inline]
    pub fn bind(&self, slot: u32, value: Term) {
        let leads_back = matches!(value, Term::Var(var) if var.index() < slot);
        if !leads_back && !value.is_ground() {
            self.pin();
        }
        self.fill(Var::new(slot, VarName::ANONYMOUS), value);
    }

    #[inline(always)]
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
            self.slots.unbind(slot);
        }
        self.slots.truncate(mark.slots);
        self.trailed_below.set(mark.slots);
        self.pinned_below.update(|pinned| pinned.min(mark.slots));
    }

    /// Makes the bindings so far final. The slots may then be exchanged for others.
    #[inline(always)]
    pub fn commit(&mut self) {
        self.pinned_below.set(0);
        self.trail.get_mut().clear();
    }

    /// Leaves this many slots, all unbound.
    #[inline(always)]
    pub fn renew(&mut self, count: u32) {
        self.commit();
        self.trailed_below.set(0);
        self.slots.clear();
        self.slots.extend(count);
    }

    /// Forgets the slots from `length` on, and unbinds those named.
    pub fn reset(&mut self, length: u32, unbound: &[u32]) {
        self.slots.truncate(length);
        for &slot in unbound {
            self.slots.unbind(slot);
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
