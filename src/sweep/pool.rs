//! Shares a sweep's runs among threads, and hands on their outcomes in order.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Condvar, Mutex, PoisonError};

use super::plan::Plan;
use super::trial::{Ending, Outcome, Trials};
use crate::limits::{Alarm, Limits};
use crate::memory::Watch;
use crate::syntax::Diagnostic;
use crate::threads::locked;

/// How many runs each thread may be ahead of the oldest unfinished one. Their outcomes wait in memory.
const LEAD: u64 = 256;

type Taker<'t> = dyn FnMut(u64, Outcome) -> Result<(), Diagnostic> + Send + 't;

pub(crate) struct Pool<'p> {
    pub plan: &'p Plan,
    pub threads: usize,
    pub watch: &'p Watch,
    /// The limit on the memory of all the runs at one time.
    pub megabytes: Option<std::num::NonZeroU32>,
    pub interrupted: &'p AtomicBool,
}

struct Progress<'t, 'u> {
    /// The first run that has not been begun, and the first that has not been handed on.
    begun: u64,
    taken: u64,
    waiting: BTreeMap<u64, Outcome>,
    take: &'t mut Taker<'u>,
    is_halted: bool,
    error: Option<Diagnostic>,
}

impl Pool<'_> {
    /// Makes the runs from `next` on. False if it was interrupted.
    pub fn run(&self, mut next: u64, take: &mut Taker) -> Result<bool, Diagnostic> {
        // Runs share the memory. If it runs out, those under way are made again one by one, to find whose fault it is.
        let mut alone_until = 0;
        while next < self.plan.runs() && !self.interrupted.load(Relaxed) {
            let (threads, end) = match next < alone_until {
                true => (1, alone_until),
                false => (self.threads, self.plan.runs()),
            };
            let unfinished = self.share(next..end, threads, take)?;
            next = unfinished.start;
            if threads > 1 {
                alone_until = unfinished.end;
            } else if next < end && !self.interrupted.load(Relaxed) {
                let error = self
                    .watch
                    .error()
                    .unwrap_or_else(|| Diagnostic::error("it takes too much memory"));
                take(next, Outcome::failed(error))?;
                (next, alone_until) = (next + 1, 0);
            }
        }
        Ok(next == self.plan.runs())
    }

    /// Gives the runs that were begun, but not handed on.
    fn share(
        &self,
        runs: Range<u64>,
        threads: usize,
        take: &mut Taker,
    ) -> Result<Range<u64>, Diagnostic> {
        let limits = Limits::default();
        self.watch.guard(&limits, self.megabytes);
        let progress = Mutex::new(Progress {
            begun: runs.start,
            taken: runs.start,
            waiting: BTreeMap::new(),
            take,
            is_halted: false,
            error: None,
        });
        let moved = Condvar::new();
        let work = || {
            self.work(
                &progress,
                &moved,
                (runs.end, LEAD * threads as u64),
                &limits.alarm,
            )
        };
        std::thread::scope(|scope| {
            for _ in 1..(threads as u64).min(runs.end - runs.start) {
                // With fewer threads than were asked for, the results are the same.
                let _ = std::thread::Builder::new().spawn_scoped(scope, work);
            }
            work();
        });
        let progress = progress
            .into_inner()
            .unwrap_or_else(PoisonError::into_inner);
        progress
            .error
            .map_or(Ok(progress.taken..progress.begun), Err)
    }

    fn work(
        &self,
        shared: &Mutex<Progress>,
        moved: &Condvar,
        (end, lead): (u64, u64),
        alarm: &Alarm,
    ) {
        let mut trials = Trials::new(self.plan, alarm);
        let lock = || locked(shared);
        let mut progress = lock();
        loop {
            let is_far_ahead = |it: &mut Progress| it.begun >= it.taken + lead && !it.is_halted;
            progress =
                (moved.wait_while(progress, is_far_ahead)).unwrap_or_else(PoisonError::into_inner);
            if progress.begun == end || progress.is_halted {
                return;
            }
            let run = progress.begun;
            progress.begun += 1;
            drop(progress);
            let ending = trials.run(run, &|| self.interrupted.load(Relaxed));
            progress = lock();
            let was_full = progress.begun >= progress.taken + lead;
            match ending {
                Ending::Over(outcome) => progress.finish(run, outcome),
                Ending::Interrupted | Ending::OutOfMemory => progress.is_halted = true,
            }
            if was_full || progress.is_halted {
                moved.notify_all();
            }
        }
    }
}

impl Progress<'_, '_> {
    fn finish(&mut self, run: u64, outcome: Outcome) {
        self.waiting.insert(run, outcome);
        while self.error.is_none()
            && let Some(outcome) = self.waiting.remove(&self.taken)
        {
            self.error = (self.take)(self.taken, outcome).err();
            self.taken += 1;
        }
        self.is_halted |= self.error.is_some();
    }
}
