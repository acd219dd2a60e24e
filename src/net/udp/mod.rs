//! Trades protocol messages with outside agents, in the UDP and JSON format of the Python `bspl` toolkit.

mod socket;
mod wire;

pub(crate) use socket::Udp;
