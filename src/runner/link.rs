//! How a run reaches a store, other processes and signals.

use std::time::Duration;

use crate::syntax::Diagnostic;
use crate::world::World;

pub(crate) trait Link {
    /// Called in every step, after the round. It may bring mail, take outputs, and give them back once they may be seen.
    /// False if the run must end now. After an error nothing more is asked.
    fn exchange(&mut self, world: &mut World) -> Result<bool, Box<Diagnostic>>;
    /// Whether mail may still come.
    fn is_open(&self) -> bool;
    /// Whether outputs may be seen only after a commit.
    fn is_durable(&self) -> bool;
    /// Returns after the pause, or sooner if there is something to exchange.
    fn wait(&mut self, pause: Duration);
    /// Called at the end, until it says that it is done. By then it has given back all outputs.
    fn close(&mut self, world: &mut World) -> Result<bool, Box<Diagnostic>>;
}

/// For a run that is on its own.
pub(super) struct Unlinked;

impl Link for Unlinked {
    fn exchange(&mut self, _: &mut World) -> Result<bool, Box<Diagnostic>> {
        Ok(true)
    }

    fn is_open(&self) -> bool {
        false
    }

    fn is_durable(&self) -> bool {
        false
    }

    fn wait(&mut self, pause: Duration) {
        std::thread::sleep(pause);
    }

    fn close(&mut self, _: &mut World) -> Result<bool, Box<Diagnostic>> {
        Ok(true)
    }
}
