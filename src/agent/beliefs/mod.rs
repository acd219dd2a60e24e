//! The belief base: facts and rules by predicate. Cloning it copies one pointer.

mod accesses;
mod base;
mod index;
mod journal;
mod pages;
mod predicate;
mod ranks;
mod shards;
mod table;
#[cfg(test)]
mod tests;

pub(crate) use base::BeliefBase;
pub(crate) use predicate::{Insert, sample_of};
