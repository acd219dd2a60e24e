//! Waits for long work without the GIL, and stays open to Ctrl-C.

use std::time::Duration;

use crossbeam_channel::{RecvTimeoutError, bounded};
use pyo3::prelude::*;

use super::guest::refuse;

/// How often Python gets to handle its signals.
pub(super) const LOOK: Duration = Duration::from_millis(50);

/// Does the work on a thread of its own. If a signal's handler raises, the caller must tell that thread to end.
pub(super) fn on_thread<T: Send + 'static>(
    py: Python,
    work: impl FnOnce() -> T + Send + 'static,
) -> PyResult<T> {
    let (sender, receiver) = bounded(1);
    let thread = std::thread::Builder::new().spawn(move || drop(sender.send(work())));
    thread.map_err(|why| refuse(format!("cannot start a thread: {why}")))?;
    loop {
        match py.detach(|| receiver.recv_timeout(LOOK)) {
            Ok(result) => return Ok(result),
            Err(RecvTimeoutError::Timeout) => py.check_signals()?,
            Err(RecvTimeoutError::Disconnected) => {
                return Err(refuse("ragent has a fault, which it has reported"));
            }
        }
    }
}
