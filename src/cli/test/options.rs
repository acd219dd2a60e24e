//! The options of `ragent test`.

use std::num::{NonZeroU32, NonZeroU64, NonZeroUsize};
use std::path::PathBuf;
use std::time::Duration;

use crate::memory;
use crate::scenario::{Bounds, MOST_STEPS, Mode, Schedule};
use crate::syntax::parse_time;

/// Run *.scenario files and @[test] plans, once or under many schedules
#[derive(clap::Args)]
#[command(
    group = clap::ArgGroup::new("search").args(["explore", "time"]).multiple(true),
    after_help = "Examples:\n  ragent test\n  ragent test shop.scenario --seeds 1000\n  ragent test --explore --coverage"
)]
pub(crate) struct Options {
    /// Folders to search, .scenario files, or .asl files with @[test] plans
    #[arg(default_value = ".", hide_default_value = true, value_name = "PATH")]
    pub(super) paths: Vec<PathBuf>,
    /// Run only the test of this name, or else those whose names contain it
    #[arg(long, value_name = "NAME", allow_hyphen_values = true)]
    pub(super) only: Option<String>,
    /// Run each test under N seeded schedules
    #[arg(long, value_name = "N", conflicts_with = "explore")]
    pub(super) seeds: Option<NonZeroU64>,
    /// Run the schedule of this seed; with --seeds, start from it
    #[arg(long, value_name = "N")]
    pub(super) seed: Option<u64>,
    /// Run each test under every order of deliveries and timers that its network allows
    #[arg(long)]
    pub(super) explore: bool,
    /// Run the schedule that a failed test printed
    #[arg(long, value_name = "SCHEDULE", conflicts_with_all = ["seeds", "seed", "explore"])]
    pub(super) replay: Option<Schedule>,
    /// Write the results as JUnit XML
    #[arg(long, value_name = "FILE")]
    pub(super) junit: Option<PathBuf>,
    /// Write a trace of the first test that fails, for `ragent draw`
    #[arg(long, value_name = "FILE")]
    pub(super) trace: Option<PathBuf>,
    /// List the plans that never ran and the messages that were never sent
    #[arg(long)]
    pub(super) coverage: bool,
    /// Show what passing tests print, too
    #[arg(long)]
    pub(super) show_output: bool,
    /// How many threads search; the outcome is the same with any number [default: one per core]
    #[arg(long, value_name = "N")]
    pub(super) threads: Option<NonZeroUsize>,
    /// Fail a test that has not ended after this many reasoning cycles
    #[arg(long, value_name = "N", default_value_t = MOST_STEPS)]
    pub(super) max_steps: u64,
    /// Explore for this long, such as 30s or 5min; what cannot be searched in half of it is sampled in the rest
    #[arg(long, value_name = "TIME", value_parser = time, conflicts_with_all = ["seeds", "replay"])]
    pub(super) time: Option<Duration>,
    /// Give up exploring after this many states [default: 1000000]
    #[arg(long, value_name = "N", requires = "search")]
    pub(super) max_states: Option<u64>,
    /// Fail a test that takes this much memory, or give up exploring [default: as for `run`; exploring, at most 2048]
    #[arg(long, value_name = "MEGABYTES")]
    pub(super) max_memory: Option<NonZeroU32>,
    /// Follow no run for more deliveries than this
    #[arg(long, value_name = "N", default_value_t = Bounds::default().depth, requires = "search")]
    pub(super) max_depth: usize,
    /// How many messages one explored run may lose [default: 1]
    #[arg(long, value_name = "N", requires = "search")]
    pub(super) max_drops: Option<u32>,
    /// How many messages one explored run may duplicate [default: 1]
    #[arg(long, value_name = "N", requires = "search")]
    pub(super) max_duplicates: Option<u32>,
    /// Explore orders too that provably lead to the same state
    #[arg(long, requires = "search")]
    pub(super) no_reduction: bool,
}

fn time(text: &str) -> Result<Duration, &'static str> {
    // A bare number means milliseconds in a scenario, which nobody would mean here.
    let micros = parse_time(text).filter(|_| text.ends_with(char::is_alphabetic));
    micros
        .map(Duration::from_micros)
        .ok_or("expected a time with its unit, such as 30s or 5min")
}

impl Options {
    pub(super) fn explores(&self) -> bool {
        self.explore || self.time.is_some()
    }

    pub(super) fn mode(&self) -> Mode {
        let seed = self.seed.unwrap_or(0);
        let bounds = Bounds {
            states: self.max_states,
            depth: self.max_depth,
            drops: self.max_drops,
            duplicates: self.max_duplicates,
            megabytes: self.max_memory.map_or_else(
                || memory::affordable(Bounds::default().megabytes),
                |megabytes| megabytes.get() as usize,
            ),
            time: self.time,
            reduces: !self.no_reduction,
        };
        match (&self.replay, self.seeds, self.seed) {
            _ if self.explores() => Mode::Explore { seed, bounds },
            (Some(schedule), ..) => Mode::Once(schedule.clone()),
            (None, Some(count), _) => Mode::Seeds {
                first: seed,
                count: count.get(),
            },
            (None, None, Some(_)) => Mode::Seeds {
                first: seed,
                count: 1,
            },
            (None, None, None) => Mode::Once(Schedule::ordinary()),
        }
    }
}
