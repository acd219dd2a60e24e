//! How a run reaches a store, other processes and signals.

use std::time::Duration;

use crossbeam_channel::Receiver;

use crate::syntax::Diagnostic;
use crate::world::step::Budget;
use crate::world::{Bell, World};

pub(crate) trait Link {
    /// Called in every step, after the round. It may bring mail, take outputs, and give them back once they may be seen.
    /// It must store and send nothing of a world that is out of memory.
    /// False if the run must end now. After an error nothing more is asked.
    fn exchange(&mut self, world: &mut World) -> Result<bool, Box<Diagnostic>>;
    /// Whether mail may still come.
    fn is_open(&self) -> bool;
    /// Whether outputs may be seen only after a commit.
    fn is_durable(&self) -> bool;
    /// Returns after the pause, or sooner if there is something to exchange.
    fn wait(&mut self, pause: Duration);
    /// It ends a wait.
    fn bell(&self) -> Bell;
    /// Whether a signal has asked the run to end.
    fn is_interrupted(&self) -> bool;
    /// Some agent has work. `None` holds it back.
    #[inline]
    fn begin_round(&mut self, _world: &World) -> Option<Budget> {
        Some(Budget::WHOLE_TURNS)
    }
    /// Called at the end, until it says that it is done. By then it has given back all outputs.
    fn close(&mut self, world: &mut World) -> Result<bool, Box<Diagnostic>>;
}

/// For a run that is on its own.
pub(super) struct Unlinked {
    bell: Bell,
    rung: Receiver<()>,
    /// A wait ends after this, for a caller that must look at other things.
    pub longest_wait: Duration,
    pub rounds: u64,
}

impl Unlinked {
    pub fn new() -> Unlinked {
        let (bell, rung) = Bell::new();
        Unlinked {
            bell,
            rung,
            longest_wait: Duration::MAX,
            rounds: 0,
        }
    }
}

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
        let _ = self.rung.recv_timeout(pause.min(self.longest_wait));
    }

    #[inline]
    fn begin_round(&mut self, _: &World) -> Option<Budget> {
        self.rounds += 1;
        Some(Budget::WHOLE_TURNS)
    }

    fn bell(&self) -> Bell {
        self.bell.clone()
    }

    fn is_interrupted(&self) -> bool {
        false
    }

    fn close(&mut self, _: &mut World) -> Result<bool, Box<Diagnostic>> {
        Ok(true)
    }
}
