//! Reads format 1, which ragent 0.1 wrote. It is frozen: change it only to follow the types that it converts to.
//!
//! Format 1 was the interpreter's own structs in postcard. This module has copies of them, and of the rules by which
//! 0.1 numbered a plan's steps and a protocol's tables.

mod agent;
mod log;
mod mail;
mod protocols;
mod steps;
mod terms;
mod types;

pub(super) use log::read_log;
pub(super) use mail::{read_envelope, read_moving_agent, read_parcel};
