//! What a search is given, and what may end it early.

use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use rayon::prelude::*;

use crate::scenario::command::Line;
use crate::scenario::note::Note;
use crate::scenario::play::Play;
use crate::scenario::schedule::Pace;
use crate::scenario::schedule::{Grain, Schedule};
use crate::scenario::simulation::Simulation;
use crate::syntax::Diagnostic;
use crate::threads::locked;
use crate::world::{Workers, World};
use std::sync::Mutex;

const MEGABYTE: usize = 1 << 20;

#[derive(Clone, Copy)]
pub(crate) struct Bounds {
    /// `None` leaves it to the explorer, which then spends less on mail that arrives in the middle of a plan.
    pub states: Option<u64>,
    /// Moves in one run.
    pub depth: usize,
    /// In one run. With `None`, a fault counts if it takes one at most, and a proof is tried for any number.
    pub drops: Option<u32>,
    pub duplicates: Option<u32>,
    pub megabytes: usize,
    pub time: Option<Duration>,
    pub reduces: bool,
}

impl Bounds {
    pub const STATES: u64 = 1_000_000;

    /// `unless_set` stands in where the user has set no bound.
    pub(super) fn mishaps(&self, unless_set: u32) -> Mishaps {
        Mishaps {
            drops: self.drops.unwrap_or(unless_set),
            duplicates: self.duplicates.unwrap_or(unless_set),
        }
    }
}

/// How many more messages a run may lose and duplicate.
#[derive(Clone, Copy, PartialEq, Hash)]
pub(super) struct Mishaps {
    pub drops: u32,
    pub duplicates: u32,
}

impl Mishaps {
    pub const USUAL: u32 = 1;
    /// It is never used up, so that states do not differ by what is left of it.
    pub const ANY: u32 = u32::MAX;
}

impl Default for Bounds {
    fn default() -> Bounds {
        Bounds {
            states: None,
            depth: 10_000,
            drops: None,
            duplicates: None,
            megabytes: 2048,
            time: None,
            reduces: true,
        }
    }
}

pub(crate) enum Progress {
    Schedules(u64),
    /// `frontier` is the number of moves that wait to be tried.
    States {
        visited: u64,
        frontier: usize,
    },
}

/// Why a search has ended early.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(in crate::scenario) enum Cut {
    States,
    Depth,
    Memory,
    Time,
    Interrupt,
    /// It has met a fault for which it found no schedule with concrete times.
    Unconfirmed,
    /// Its pace cannot stand for what some agent does.
    Unsuited,
}

pub(in crate::scenario) struct Setting<'t> {
    pub lines: &'t [Line],
    /// As it is before the first line. A world can go to another thread, but not be shared with one.
    pub world: Mutex<World>,
    pub seed: u64,
    pub bounds: Bounds,
    pub most_steps: u64,
    pub threads: usize,
    /// Hears all that happens, in no particular order.
    pub hear: Option<&'t (dyn Fn(&Note) + Sync)>,
    pub progress: &'t (dyn Fn(Progress) + Sync),
    pub interrupt: &'t AtomicBool,
}

/// A setting in use.
pub(super) struct Resources<'t> {
    pub setting: &'t Setting<'t>,
    pool: Option<rayon::ThreadPool>,
    began: Instant,
    /// Bytes in use before the search. Earlier tests may have left some behind.
    memory_before: usize,
}

fn memory_in_use() -> usize {
    memory_stats::memory_stats().map_or(0, |stats| stats.physical_mem)
}

impl Setting<'_> {
    pub(super) fn world(&self) -> World {
        locked(&self.world).clone()
    }

    pub(super) fn start(&self, pace: Pace) -> Play {
        let schedule = Schedule::fixed(self.seed, Grain::Timed(pace), []);
        let mut simulation = Simulation::new(self.world(), schedule);
        simulation.set_takes_notes(self.hear.is_some());
        simulation.world_mut().set_observed(self.hear.is_some());
        Play::new(simulation)
    }

    /// The fault to which a schedule leads, if any.
    pub(super) fn replay(&self, schedule: &Schedule) -> Option<Diagnostic> {
        let mut play = Play::new(Simulation::new(self.world(), schedule.clone()));
        play.advance(
            self.lines,
            &mut Workers::new(1),
            self.most_steps,
            false,
            &mut |_| {},
        )
        .err()
    }
}

impl<'t> Resources<'t> {
    pub fn new(setting: &'t Setting<'t>) -> Resources<'t> {
        let threads = setting.world().settings().usable_threads(setting.threads);
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads);
        Resources {
            setting,
            // Without more threads, it only takes longer.
            pool: (threads > 1).then(|| pool.build().ok()).flatten(),
            began: Instant::now(),
            memory_before: memory_in_use(),
        }
    }

    /// Does some work so that [`Resources::map`] can use all threads.
    pub fn with_threads<T: Send>(&self, work: impl FnOnce() -> T + Send) -> T {
        match &self.pool {
            Some(pool) => pool.install(work),
            None => work(),
        }
    }

    /// The results are in the order of the jobs.
    pub fn map<J: Send, T: Send>(
        &self,
        jobs: Vec<J>,
        work: impl Fn(&mut Workers, J) -> T + Sync + Send,
    ) -> Vec<T> {
        if self.pool.is_some() && jobs.len() > 1 {
            return jobs
                .into_par_iter()
                .map_init(|| Workers::new(1), work)
                .collect();
        }
        let mut workers = Workers::new(1);
        jobs.into_iter()
            .map(|job| work(&mut workers, job))
            .collect()
    }

    /// Whether to stop now, for work that may use this share of the time.
    pub fn must_stop(&self, share: f64) -> Option<Cut> {
        if self.setting.interrupt.load(Ordering::Relaxed) {
            return Some(Cut::Interrupt);
        }
        let time = self.setting.bounds.time?;
        (self.began.elapsed() >= time.mul_f64(share)).then_some(Cut::Time)
    }

    pub fn is_out_of_memory(&self) -> bool {
        memory_in_use().saturating_sub(self.memory_before) / MEGABYTE
            >= self.setting.bounds.megabytes
    }
}
