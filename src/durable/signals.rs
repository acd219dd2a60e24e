//! Ctrl-C and SIGTERM, and sleeping until one of them or mail comes.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use crossbeam_channel::Receiver;
use signal_hook::consts::{SIGINT, SIGTERM};
use signal_hook::flag;

use crate::net::Bell;

/// A signal handler cannot ring the bell, so a sleeper looks for itself this often.
const LONGEST_SLEEP: Duration = Duration::from_millis(100);

pub(super) struct Signals {
    interrupted: Arc<AtomicBool>,
    bell: Bell,
    rung: Receiver<()>,
}

impl Signals {
    /// The first signal asks the run to end. A second ends the process at once.
    pub fn watch() -> Signals {
        let (interrupted, (bell, rung)) = (Arc::new(AtomicBool::new(false)), Bell::new());
        for signal in [SIGINT, SIGTERM] {
            // Where a handler cannot be set, the signal ends the process as it always did.
            let _ = flag::register_conditional_default(signal, interrupted.clone());
            let _ = flag::register(signal, interrupted.clone());
        }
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

    pub fn wait(&self, pause: Duration) {
        if !pause.is_zero() {
            let _ = self.rung.recv_timeout(pause.min(LONGEST_SLEEP));
        }
    }
}
