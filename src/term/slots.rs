//! The cells that hold the values of variables.

use std::cell::OnceCell;

use super::Term;
use super::chain::Numbers;

/// The variables of one running plan, or of a search.
#[derive(Default)]
pub(crate) struct Slots {
    /// Those from `len` on are empty, so that adding a slot writes nothing.
    cells: Box<[OnceCell<Term>]>,
    len: u32,
}

impl Clone for Slots {
    fn clone(&self) -> Slots {
        Slots {
            cells: self.cells[..self.len as usize].into(),
            len: self.len,
        }
    }
}

impl Slots {
    #[inline(always)]
    pub fn len(&self) -> u32 {
        self.len
    }

    #[inline(always)]
    pub fn capacity(&self) -> usize {
        self.cells.len()
    }

    #[inline(always)]
    pub fn get(&self, slot: u32) -> Option<&Term> {
        self.cells.get(slot as usize)?.get()
    }

    #[inline(always)]
    pub fn unbound(&self, slot: u32) -> Option<&OnceCell<Term>> {
        let cell = self.cells.get(slot as usize);
        cell.filter(|cell| cell.get().is_none() && slot < self.len)
    }

    /// The cell of a slot that has just been added.
    #[inline(always)]
    pub(super) fn new_cell(&self, slot: u32) -> &OnceCell<Term> {
        debug_assert!(self.unbound(slot).is_some());
        &self.cells[slot as usize]
    }

    pub fn iter(&self) -> impl Iterator<Item = Option<&Term>> {
        self.cells[..self.len as usize].iter().map(OnceCell::get)
    }

    /// Adds unbound slots.
    #[inline(always)]
    pub(super) fn extend(&mut self, count: u32) {
        self.len += count;
        if self.len as usize > self.cells.len() {
            self.grow();
        }
    }

    #[inline(never)]
    fn grow(&mut self) {
        let mut cells = std::mem::take(&mut self.cells).into_vec();
        let capacity = (self.len as usize).max(cells.len() + cells.len() / 2);
        cells.reserve_exact(capacity - cells.len());
        cells.resize_with(capacity, OnceCell::new);
        self.cells = cells.into_boxed_slice();
    }

    #[inline(always)]
    pub(super) fn truncate(&mut self, len: u32) {
        if len < self.len {
            let freed = len as usize..std::mem::replace(&mut self.len, len) as usize;
            for cell in &mut self.cells[freed] {
                empty(cell);
            }
        }
    }

    #[inline(always)]
    pub fn clear(&mut self) {
        self.truncate(0);
    }

    #[inline(always)]
    pub(super) fn unbind(&mut self, slot: u32) {
        if let Some(cell) = self.cells.get_mut(slot as usize) {
            empty(cell);
        }
    }

    /// Binds a slot without a trail entry, so it cannot be undone. A bound slot stays as it is.
    #[inline(always)]
    pub fn settle(&mut self, slot: u32, value: Term) {
        match self.unbound(slot) {
            Some(cell) => store(cell, value),
            None => value.release(),
        }
    }
}

/// Most values own nothing, so their destructor is skipped. docs/performance.md has the measured gain.
#[inline(always)]
fn empty(cell: &mut OnceCell<Term>) {
    match cell.get() {
        Some(Term::Atom(_) | Term::Str(_) | Term::Cons(_) | Term::Compound(_)) => {
            *cell = OnceCell::new()
        }
        _ => std::mem::forget(std::mem::take(cell)),
    }
}

/// The cell must be empty. Unlike `OnceCell::set`, this compiles to two moves.
#[inline(always)]
pub(super) fn store(cell: &OnceCell<Term>, value: Term) {
    std::mem::forget(cell.set(value));
}

impl Numbers for Slots {
    #[inline(always)]
    fn number_in(&self, mut slot: u32) -> f64 {
        loop {
            match self.get(slot) {
                Some(Term::Num(number)) => return number.get(),
                Some(Term::Var(var)) => slot = var.index(),
                _ => return f64::NAN,
            }
        }
    }
}
