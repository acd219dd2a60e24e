//! Commitments over a protocol: who owes what to whom, and by when. It knows no agents.
//!
//! A [`Contract`] is fixed at load. A [`Record`] holds what one agent has made of it, and follows from that agent's
//! messages, their times, and the time up to which it has judged. So it is never stored.

mod facts;
mod judge;
mod keys;
mod model;
mod prospects;
mod record;
mod resolve;
mod stages;
#[cfg(test)]
mod tests;
mod verdicts;

pub(crate) use facts::{Fact, News};
pub(crate) use judge::Evidence;
pub(crate) use keys::Binding;
pub(crate) use model::{Commitment, Contract};
pub(crate) use record::{Bulletin, Record, Standing};
pub(crate) use resolve::load;

pub(crate) use crate::syntax::cupid::Stage;
