//! What every part that uses threads needs.

use std::num::NonZeroUsize;
use std::sync::{Mutex, MutexGuard, PoisonError};

/// One for each core, unless the user has asked for a number.
pub(crate) fn thread_count(asked: Option<NonZeroUsize>) -> usize {
    (asked.or_else(|| std::thread::available_parallelism().ok())).map_or(1, NonZeroUsize::get)
}

/// A panic on another thread is reported there, so it need not end this one too.
pub(crate) fn locked<T: ?Sized>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
