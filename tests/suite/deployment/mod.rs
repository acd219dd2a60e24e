//! Durable state, HTTP, UDP and NATS: processes that are started, signalled and killed.

#![cfg(unix)]

mod deadlines;
mod durable;
mod edits;
mod format1;
mod format2;
mod growth;
#[cfg(feature = "http")]
mod live;
#[cfg(feature = "nats")]
mod names;
#[cfg(feature = "nats")]
mod nats;
#[cfg(feature = "nats")]
mod nodes;
#[cfg(feature = "nats")]
mod open;
mod players;
mod process;
#[cfg(feature = "nats")]
mod relay;
mod samples;
#[cfg(feature = "nats")]
mod servers;
mod signals;
#[cfg(feature = "nats")]
mod soak;
mod udp;
