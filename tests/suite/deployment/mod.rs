//! Durable state, UDP and NATS: processes that are started, signalled and killed.

#![cfg(unix)]

mod durable;
mod format1;
#[cfg(feature = "nats")]
mod nodes;
mod process;
mod samples;
mod udp;
