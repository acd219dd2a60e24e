//! A value that copies of a world, and the threads of a round, share until one of them changes it.

use std::ops::Deref;
use std::sync::Arc;

#[derive(Clone, Default)]
pub(super) struct Shared<T> {
    value: Arc<T>,
    edits: u64,
}

impl<T: Clone> Shared<T> {
    pub fn new(value: T) -> Shared<T> {
        Shared {
            value: Arc::new(value),
            edits: 0,
        }
    }

    pub fn edit(&mut self) -> &mut T {
        self.edits += 1;
        Arc::make_mut(&mut self.value)
    }

    /// How often [`Shared::edit`] has been called.
    pub fn edits(&self) -> u64 {
        self.edits
    }
}

impl<T> Deref for Shared<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.value
    }
}
