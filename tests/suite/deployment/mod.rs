//! Durable state, HTTP, UDP and NATS: processes that are started, signalled and killed.

#![cfg(unix)]

mod durable;
mod edits;
mod format1;
mod format2;
mod growth;
#[cfg(feature = "http")]
mod live;
#[cfg(feature = "nats")]
mod nodes;
mod process;
mod samples;
mod signals;
mod udp;
