//! Ctrl-C and SIGTERM, and sleeping until one of them or mail comes.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use crossbeam_channel::Receiver;

use crate::world::Bell;

/// A signal handler cannot ring the bell, so a sleeper looks for itself this often.
const LONGEST_SLEEP: Duration = Duration::from_millis(100);

pub(super) struct Signals {
    interrupted: Arc<AtomicBool>,
    bell: Bell,
    rung: Receiver<()>,
}

impl Signals {
    pub fn new(interrupted: Arc<AtomicBool>) -> Signals {
        let (bell, rung) = Bell::new();
        Signals {
            interrupted,
            bell,
            rung,
        }
    }

    pub fn bell(&self) -> Bell {
        self.bell.clone()
    }

    #[inline]
    pub fn is_interrupted(&self) -> bool {
        self.interrupted.load(Ordering::Relaxed)
    }

    /// Says whether the bell has rung.
    pub fn wait(&self, pause: Duration) -> bool {
        !pause.is_zero() && self.sleep(pause.min(LONGEST_SLEEP))
    }

    /// The same, but only the bell ends it early.
    pub fn sleep(&self, pause: Duration) -> bool {
        self.rung.recv_timeout(pause).is_ok()
    }
}
