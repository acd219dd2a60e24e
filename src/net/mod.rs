//! Moves mail between processes: to other nodes through NATS, and to outside agents over UDP.
//!
//! Nothing leaves or is acknowledged until the caller releases it, so that the caller can store it first.

mod border;
mod broker;
mod channel;
mod diagnostics;
#[cfg(any(test, feature = "internals"))]
pub(crate) mod fuzz;
mod intake;
mod ledger;
#[cfg(feature = "nats")]
mod nats;
mod node;
mod outbox;
mod udp;

pub(crate) use diagnostics::Fallible;
pub(crate) use intake::Intake;
pub(crate) use node::{Node, keep_own_agents};
pub(crate) use udp::Udp;
