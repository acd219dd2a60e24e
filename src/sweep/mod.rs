//! Runs a project for every combination of some parameters and seeds, and makes a table of what it records.

mod axis;
mod journal;
mod plan;
mod pool;
mod row;
mod summary;
mod table;
mod trial;

pub(crate) use axis::Axis;
pub(crate) use journal::Journal;
pub(crate) use plan::Plan;
pub(crate) use pool::Pool;
#[cfg(feature = "python")]
pub(crate) use row::Row;
pub(crate) use summary::Summary;
pub(crate) use table::{Format, Table};
pub(crate) use trial::Outcome;
