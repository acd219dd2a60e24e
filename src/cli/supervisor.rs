//! Ends the process when a run cannot end itself, because one step ignores a signal or the limit on memory.
//!
//! That is as safe as a crash: a commit is whole or absent, and nothing leaves the process before its commit.

use std::ffi::{c_int, c_void};
use std::io::Write;
use std::num::NonZeroU32;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant};

use signal_hook::flag;

use super::{log, render};
use crate::limits::Limits;
use crate::memory::{Gauge, Watch, affordable};
use crate::syntax::Diagnostic;

/// How long a run has to end by itself after a signal.
const GRACE: Duration = Duration::from_millis(1300);
/// How long the last words may take. Nobody may be reading them.
const LAST_WORDS: Duration = Duration::from_millis(100);
const ENOMEM: c_int = 12;

/// The allocator can reach only what is static.
static WATCH: OnceLock<Watch> = OnceLock::new();

#[derive(Clone)]
pub(super) struct Supervisor {
    watch: &'static Watch,
    /// `--max-memory`, which goes before a project's own limit.
    megabytes: Option<NonZeroU32>,
    interrupted: Arc<AtomicBool>,
}

impl Supervisor {
    /// A process has one. If a signal has to end the process, it ends with this status.
    pub fn start(megabytes: Option<NonZeroU32>, status: u8) -> Option<Supervisor> {
        let interrupted = Arc::new(AtomicBool::new(false));
        let (flag, mut since) = (interrupted.clone(), None);
        let started = Watch::start(move |gauge| {
            if gauge.is_far_over() {
                let gauge = gauge.clone();
                end_now(1, move || explain(&gauge));
            }
            if flag.load(Ordering::Relaxed)
                && since.get_or_insert_with(Instant::now).elapsed() >= GRACE
            {
                let message =
                    "the run has not come to its end in time, so what it was doing is abandoned";
                end_now(status, move || {
                    render::report(&Diagnostic::warning(message))
                });
            }
        });
        let cannot =
            |why| render::report(&Diagnostic::error(format!("cannot start a thread: {why}")));
        let watch = started.map_err(cannot).ok()?;
        let watch = WATCH.get_or_init(|| watch);
        // SAFETY: the function may be called on any thread, ignores the pointer, and neither allocates nor unwinds.
        #[expect(
            unsafe_code,
            reason = "Rust itself can only abort when an allocation fails"
        )]
        unsafe {
            libmimalloc_sys::mi_register_error(Some(allocator_failed), std::ptr::null_mut());
        }
        Some(Supervisor {
            watch,
            megabytes,
            interrupted,
        })
    }

    pub fn watch(&self) -> &'static Watch {
        self.watch
    }

    /// Holds the worlds that have these limits to theirs on memory.
    pub fn guard(&self, limits: &Limits) {
        self.watch.guard(limits, self.megabytes.or(limits.memory));
    }

    /// A search has its own bound, at which it gives up with a report. So only the machine's limit ends it,
    /// unless that bound is higher.
    pub fn guard_search(&self, limits: &Limits) {
        let is_high = |bound: &NonZeroU32| affordable(usize::MAX) < bound.get() as usize;
        let beyond = |bound: NonZeroU32| bound.saturating_add(bound.get() / 2);
        let megabytes = self.megabytes.filter(is_high).map(beyond);
        self.watch.guard(limits, megabytes);
    }

    /// The error, if a world has been stopped for its memory.
    pub fn error(&self) -> Option<Diagnostic> {
        self.watch.error()
    }

    /// The first of these signals sets the flag, to ask the run to end. A second ends the process at once.
    pub fn catch(&self, signals: &[c_int]) -> Arc<AtomicBool> {
        for &signal in signals {
            // Where a handler cannot be set, the signal ends the process as it always did.
            let _ = flag::register_conditional_default(signal, self.interrupted.clone());
            let _ = flag::register(signal, self.interrupted.clone());
        }
        self.interrupted.clone()
    }
}

fn explain(gauge: &Gauge) {
    let (mut stream, mut label) = (std::io::stderr().lock(), "Error");
    gauge.explain(|line| {
        let _ = match log::is_json() {
            true => log::write(&mut stream, "error", line, Default::default()),
            false => writeln!(stream, "{label}: {line}"),
        };
        label = "  Note";
    });
}

fn end_now(status: u8, last_words: impl FnOnce() + Send + 'static) -> ! {
    let (said, heard) = crossbeam_channel::bounded::<()>(0);
    let _ = std::thread::Builder::new().spawn(move || {
        last_words();
        drop(said);
    });
    crate::environment::kill_children();
    let _ = heard.recv_timeout(LAST_WORDS);
    // An ordinary exit would run destructors under the threads that still work.
    signal_hook::low_level::exit(status.into())
}

extern "C" fn allocator_failed(error: c_int, _: *mut c_void) {
    if let (ENOMEM, Some(watch)) = (error, WATCH.get()) {
        explain(&watch.gauge());
        signal_hook::low_level::exit(1);
    }
}
