//! The adapter: what one agent has observed of one protocol, and what it may send next.
//!
//! An [`Adapter`] is fixed at load and shared. A [`LocalState`] is plain data that is cheap to clone.

mod accesses;
mod ages;
mod change;
mod draft;
mod emit;
mod facts;
mod flat;
mod journal;
mod key;
mod layout;
mod message;
mod outside;
mod owner;
mod partners;
mod players;
mod receive;
mod retire;
mod retired;
mod rows;
mod setup;
mod state;
mod table;
#[cfg(test)]
mod tests;
mod times;
mod turnover;
mod vocabulary;

pub(crate) use change::Change;
pub(crate) use draft::Draft;
pub(crate) use emit::{Approved, Reason, Refusal};
pub(crate) use flat::KnownValues;
pub(crate) use journal::Record;
pub(crate) use key::Key;
pub(crate) use message::{Message, Observation, Stamp};
pub(crate) use players::{Membership, Players, Standings};
pub(crate) use receive::{Reception, Violation};
pub(crate) use retire::Census;
pub(crate) use rows::Rows;
pub(crate) use setup::Adapter;
pub(crate) use state::LocalState;
pub(crate) use vocabulary::Vocabulary;
