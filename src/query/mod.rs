//! Answers queries by backtracking.
//!
//! It knows no agent: beliefs are read through [`Knowledge`], and actions run through [`SolverHost`].
//! A [`Solver`] borrows nothing, so a search can be paused, copied, kept and resumed.

mod clauses;
mod determinate;
mod error;
mod gathering;
mod host;
mod lasting;
mod meta;
mod outcome;
mod relations;
mod restore_search;
mod save_search;
mod search;
mod solve;
mod solver;
mod stacks;
#[cfg(test)]
mod tests;

pub(crate) use error::{Error, Fallible, check_faults};
pub(crate) use host::{Call, Clause, FunctionValue, Knowledge, SolverHost};
pub(crate) use meta::compile_here;
pub(crate) use outcome::Outcome;
pub(crate) use save_search::Surroundings;
pub(crate) use search::{Search, Solution};
pub(crate) use solver::{OnError, Query, Solver};
