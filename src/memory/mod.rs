//! The memory of the process: how much it may have, and the thread that holds a run to its limit.

mod room;
mod watch;

pub(crate) use room::affordable;
pub(crate) use watch::{Gauge, Watch};
