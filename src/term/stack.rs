//! Recursion over input of any depth.

/// Recursion over a term of at most this many nodes needs no look at the stack.
pub(super) const SMALL: u32 = 48;

/// Runs one level of a recursion over input, on a stack that grows on the heap when it must.
#[inline]
pub(crate) fn deep<T>(level: impl FnOnce() -> T) -> T {
    stacker::maybe_grow(256 * 1024, 4 * 1024 * 1024, level)
}
