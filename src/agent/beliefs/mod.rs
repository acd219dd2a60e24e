//! The belief base: facts and rules by predicate. Cloning it copies one pointer.

mod accesses;
mod base;
mod journal;
mod predicate;

pub(crate) use base::BeliefBase;
pub(crate) use predicate::{Insert, sample_of};
