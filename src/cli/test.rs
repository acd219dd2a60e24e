//! `ragent test`.

mod junit;
mod report;

use std::num::{NonZeroU64, NonZeroUsize};
use std::path::PathBuf;
use std::time::Instant;

use indicatif::{ProgressBar, ProgressStyle};

use self::report::{Finished, Report};
use super::{DOES_NOT_LOAD, render};
use crate::scenario::{
    Bounds, Coverage, MOST_STEPS, Mode, Schedule, Suite, Test as Case, Trial, Verdict, discover,
};
use crate::sources::disk;
use crate::syntax::Diagnostic;

/// Run *.scenario files and @[test] plans, once or under many schedules
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  ragent test\n  ragent test shop.scenario --seeds 1000\n  ragent test --explore --coverage"
)]
pub(super) struct Test {
    /// Folders to search, .scenario files, or .asl files with @[test] plans
    #[arg(default_value = ".", hide_default_value = true, value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// Run only the test of this name, or else those whose names contain it
    #[arg(long, value_name = "NAME", allow_hyphen_values = true)]
    only: Option<String>,
    /// Run each test under N seeded schedules
    #[arg(long, value_name = "N", conflicts_with = "explore")]
    seeds: Option<NonZeroU64>,
    /// Run the schedule of this seed; with --seeds, start from it
    #[arg(long, value_name = "N")]
    seed: Option<u64>,
    /// Run each test under every order of deliveries and timers that its network allows
    #[arg(long)]
    explore: bool,
    /// Run the schedule that a failed test printed
    #[arg(long, value_name = "SCHEDULE", conflicts_with_all = ["seeds", "seed", "explore"])]
    replay: Option<Schedule>,
    /// Write the results as JUnit XML
    #[arg(long, value_name = "FILE")]
    junit: Option<PathBuf>,
    /// Write a trace of the first test that fails, for `ragent draw`
    #[arg(long, value_name = "FILE")]
    trace: Option<PathBuf>,
    /// List the plans that never ran and the messages that were never sent
    #[arg(long)]
    coverage: bool,
    /// Show what passing tests print, too
    #[arg(long)]
    show_output: bool,
    /// How many threads run seeds; the outcome is the same with any number [default: one per core]
    #[arg(long, value_name = "N")]
    threads: Option<NonZeroUsize>,
    /// Fail a test that has not ended after this many reasoning cycles
    #[arg(long, value_name = "N", default_value_t = MOST_STEPS)]
    max_steps: u64,
    /// Give up exploring after this many states
    #[arg(long, value_name = "N", default_value_t = Bounds::default().states, requires = "explore")]
    max_states: u64,
    /// Follow no run for more deliveries than this
    #[arg(long, value_name = "N", default_value_t = Bounds::default().depth, requires = "explore")]
    max_depth: usize,
    /// How many messages one explored run may lose
    #[arg(long, value_name = "N", default_value_t = Bounds::default().drops, requires = "explore")]
    max_drops: u32,
    /// How many messages one explored run may duplicate
    #[arg(long, value_name = "N", default_value_t = Bounds::default().duplicates, requires = "explore")]
    max_duplicates: u32,
    /// Explore orders too that provably lead to the same state
    #[arg(long, requires = "explore")]
    no_reduction: bool,
}

/// Keeps the test of this name, or else those whose names contain it.
pub(super) fn select(suites: &mut [Suite], only: &str) -> Result<(), Diagnostic> {
    let names: Vec<String> = suites
        .iter()
        .flat_map(|suite| &suite.tests)
        .map(|test| test.name.clone())
        .collect();
    let is_exact = names.iter().any(|name| name == only);
    let is_wanted = |name: &str| {
        if is_exact {
            name == only
        } else {
            name.contains(only)
        }
    };
    suites
        .iter_mut()
        .for_each(|suite| suite.tests.retain(|test| is_wanted(&test.name)));
    match names.iter().any(|name| is_wanted(name)) {
        true => Ok(()),
        false => Err(Diagnostic::error(format!("no test is called `{only}`"))
            .suggest(only, names.iter().map(String::as_str))),
    }
}

impl Test {
    pub fn execute(self) -> u8 {
        let mut diagnostics = Vec::new();
        let suites = self.suites(&mut diagnostics).unwrap_or_else(|error| {
            diagnostics.push(error);
            Vec::new()
        });
        // Tests that share a project share its mistakes.
        let mut seen = std::collections::HashSet::new();
        diagnostics.retain(|diagnostic| seen.insert(diagnostic.to_string()));
        if render::report_all(&diagnostics) {
            return DOES_NOT_LOAD;
        }
        let cases: Vec<(&Suite, &Case)> = suites
            .iter()
            .flat_map(|suite| suite.tests.iter().map(move |test| (suite, test)))
            .collect();
        let (mut report, mut coverage) = (
            Report::begin(&self, cases.len()),
            self.coverage.then(Coverage::default),
        );
        for (suite, test) in cases {
            let (bar, began) = (self.progress_bar(&test.name), Instant::now());
            let threads = self
                .threads
                .or_else(|| std::thread::available_parallelism().ok())
                .map_or(1, NonZeroUsize::get);
            let progress = |done: u64| bar.set_position(done);
            let mut trial = Trial {
                mode: self.mode(),
                threads,
                most_steps: self.max_steps,
                coverage,
                progress: &progress,
            };
            let outcome = trial.run(test);
            coverage = trial.coverage;
            bar.finish_and_clear();
            report.add(Finished {
                file: &suite.path,
                test,
                outcome,
                time: began.elapsed(),
            });
        }
        let finished = report.end(coverage.as_ref());
        if let Err(error) = self.write_files(&finished) {
            render::report(&error);
            return DOES_NOT_LOAD;
        }
        u8::from(
            finished
                .iter()
                .any(|test| test.outcome.verdict != Verdict::Passed),
        )
    }

    fn write_files(&self, finished: &[Finished]) -> Result<(), Diagnostic> {
        if let Some(file) = &self.junit {
            if crate::sources::is_source_name(file) {
                return Err(Diagnostic::error(format!(
                    "{} is the name of a source file, not of a report",
                    file.display()
                ))
                .hint("name the file to write, as in `--junit results.xml`"));
            }
            std::fs::write(file, junit::document(finished, self)).map_err(|why| {
                Diagnostic::error(format!("cannot write {}: {why}", file.display()))
            })?;
        }
        let failed = finished
            .iter()
            .find_map(|failed| Some((failed.test, failed.outcome.counterexample.as_ref()?)));
        match (&self.trace, failed) {
            (Some(file), Some((test, failure))) => {
                test.write_trace(failure.schedule.clone(), self.max_steps, file)?
            }
            (Some(_), None) => render::report(&Diagnostic::warning(
                "no test failed, so no trace was written",
            )),
            (None, _) => {}
        }
        Ok(())
    }

    fn suites(&self, diagnostics: &mut Vec<Diagnostic>) -> Result<Vec<Suite>, Diagnostic> {
        let mut suites: Vec<Suite> = discover(&disk(), &self.paths)?
            .iter()
            .map(|path| Suite::open(&disk(), path, diagnostics))
            .collect();
        if crate::syntax::has_errors(diagnostics) {
            return Ok(Vec::new());
        }
        if suites.iter().all(|suite| suite.tests.is_empty()) {
            let paths: Vec<String> = self
                .paths
                .iter()
                .map(|path| path.display().to_string())
                .collect();
            return Err(Diagnostic::error(format!("there are no tests in {}", paths.join(", "))).hint(
                "a test is a `:test` in a .scenario file, or a plan labelled @[test]; see docs/testing.md",
            ));
        }
        suites
            .iter_mut()
            .for_each(|suite| suite.accumulate(self.max_steps));
        self.only
            .iter()
            .try_for_each(|only| select(&mut suites, only))?;
        Ok(suites)
    }

    fn mode(&self) -> Mode {
        let seed = self.seed.unwrap_or(0);
        let bounds = Bounds {
            states: self.max_states,
            depth: self.max_depth,
            drops: self.max_drops,
            duplicates: self.max_duplicates,
            reduces: !self.no_reduction,
        };
        match (&self.replay, self.seeds, self.seed) {
            _ if self.explore => Mode::Explore { seed, bounds },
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

    /// It is drawn only on a terminal.
    fn progress_bar(&self, name: &str) -> ProgressBar {
        let (bar, template) = match self.seeds {
            Some(count) => (
                ProgressBar::new(count.get()),
                "{bar:30} {pos}/{len} schedules, {eta} left  {wide_msg}",
            ),
            None if self.explore => (
                ProgressBar::new_spinner(),
                "{spinner} {human_pos} states  {wide_msg}",
            ),
            None => return ProgressBar::hidden(),
        };
        let style =
            ProgressStyle::with_template(template).unwrap_or_else(|_| ProgressStyle::default_bar());
        bar.with_style(style).with_message(render::harmless(name))
    }
}
