//! Ctrl-C and SIGTERM, and the bell by which any thread wakes the one that runs the world.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use crossbeam_channel::{Receiver, Sender, bounded};
use signal_hook::consts::{SIGINT, SIGTERM};
use signal_hook::flag;

/// A signal handler cannot ring the bell, so a sleeper looks for itself this often.
const LONGEST_SLEEP: Duration = Duration::from_millis(100);

#[derive(Clone)]
pub(super) struct Bell(Sender<()>);

impl Bell {
    pub fn ring(&self) {
        // If it is full, it has been rung already.
        let _ = self.0.try_send(());
    }
}

pub(super) struct Signals {
    interrupted: Arc<AtomicBool>,
    bell: Bell,
    rung: Receiver<()>,
}

impl Signals {
    /// The first signal asks the run to end. A second ends the process at once.
    pub fn watch() -> Signals {
        let (interrupted, (bell, rung)) = (Arc::new(AtomicBool::new(false)), bounded(1));
        for signal in [SIGINT, SIGTERM] {
            // Where a handler cannot be set, the signal ends the process as it always did.
            let _ = flag::register_conditional_default(signal, interrupted.clone());
            let _ = flag::register(signal, interrupted.clone());
        }
        Signals {
            interrupted,
            bell: Bell(bell),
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
