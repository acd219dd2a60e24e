//! `ragent sweep`.

use std::io::{self, Write};
use std::num::{NonZeroU32, NonZeroU64, NonZeroUsize};
use std::path::{Path, PathBuf};

use indicatif::{ProgressBar, ProgressStyle};
use signal_hook::consts::{SIGINT, SIGTERM};

use super::supervisor::Supervisor;
use super::terminal::{DOES_NOT_LOAD, print_all, print_aside};
use super::{render, values};
use crate::scenario::counted;
use crate::sources::{has_extension, is_source_name};
use crate::sweep::{Axis, Format, Journal, Outcome, Plan, Pool, Summary, Table};
use crate::syntax::Diagnostic;
use crate::threads::thread_count;
use crate::world::Clock;

/// As a shell reports a command that Ctrl-C has ended.
const INTERRUPTED: u8 = 130;
const FAILURES_SHOWN: u64 = 20;

/// Run every combination of parameters and seeds, and make a table of the results
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  ragent sweep --set beta=0.1,0.2 --seeds 20 -o out.csv\n  ragent sweep --set people=10..50:10 --set beta=0..1:0.25 --until 60s -o out.jsonl"
)]
pub(super) struct Sweep {
    /// A project file, or a folder with one
    #[arg(default_value = ".", hide_default_value = true)]
    file: PathBuf,
    /// The values of a parameter: a list such as 1,2,5, or a range such as 1..10 or 0..1:0.25
    #[arg(long, value_name = "NAME=VALUES", value_parser = values::assignment)]
    set: Vec<(String, String)>,
    /// How many seeds each combination is run with
    #[arg(long, default_value = "1", value_name = "N")]
    seeds: NonZeroU64,
    /// The first of those seeds
    #[arg(long, default_value_t = 0, value_name = "N")]
    seed: u64,
    /// End each run at this virtual time, such as 60s
    #[arg(long, value_name = "TIME", value_parser = values::time)]
    until: Option<u64>,
    /// Write the table here; the same command then resumes a sweep that was interrupted [default: standard output]
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    /// How to write the table [default: jsonl if the file's name ends so, or else csv]
    #[arg(long, value_name = "FORMAT", value_parser = ["csv", "jsonl"])]
    format: Option<String>,
    /// How many runs are made at once; the table is the same with any number [default: one per core]
    #[arg(long, value_name = "N")]
    threads: Option<NonZeroUsize>,
    /// Fail a run that takes this much memory [default: that of mas.toml, or most of what is available]
    #[arg(long, value_name = "MEGABYTES")]
    max_memory: Option<NonZeroU32>,
}

impl Sweep {
    pub fn execute(self) -> u8 {
        let Some(supervisor) = Supervisor::start(self.max_memory, INTERRUPTED) else {
            return 1;
        };
        let mut diagnostics = Vec::new();
        let mut plan = Plan::open(&self.file, &mut diagnostics);
        supervisor.guard(&plan.project.sources.limits);
        plan.project.world(0, Clock::Virtual(0), &mut diagnostics);
        if render::report_all(&diagnostics) {
            return DOES_NOT_LOAD;
        }
        let Ok(journal) = self.prepare(&mut plan).inspect_err(render::report) else {
            return DOES_NOT_LOAD;
        };
        self.run(&plan, journal, &supervisor)
            .inspect_err(render::report)
            .unwrap_or(1)
    }

    fn prepare(&self, plan: &mut Plan) -> Result<Journal, Diagnostic> {
        let axis = |(name, text): &(String, String)| Axis::parse(name, text, plan.parameters());
        let axes = self.set.iter().map(axis).collect::<Result<_, _>>()?;
        plan.vary(axes, self.seed, self.seeds.get())?;
        plan.until = self.until;
        if let Some(path) = self
            .output
            .as_ref()
            .filter(|path| is_source_name(path) || path.is_dir())
        {
            let what = if path.is_dir() {
                "a folder"
            } else {
                "the name of a source file"
            };
            return Err(
                Diagnostic::error(format!("{} is {what}, not a table", path.display()))
                    .hint("name the file to write, as in `-o results.csv`"),
            );
        }
        Journal::open(self.output_file().as_deref(), plan.fingerprint())
    }

    /// The output, if it is a plain file that can be replaced. A link is followed.
    fn output_file(&self) -> Option<PathBuf> {
        let path = self
            .output
            .as_ref()
            .filter(|path| *path != Path::new("-"))?;
        match path.metadata() {
            Ok(facts) if !facts.is_file() => None,
            // Such as /dev/stdout, whose file belongs to the shell.
            Ok(_)
                if path.is_symlink() && (path.starts_with("/dev") || path.starts_with("/proc")) =>
            {
                None
            }
            Ok(_) if path.is_symlink() => path.canonicalize().ok(),
            _ => Some(path.clone()),
        }
    }

    fn run(
        &self,
        plan: &Plan,
        mut journal: Journal,
        supervisor: &Supervisor,
    ) -> Result<u8, Diagnostic> {
        let runs = plan.runs();
        if journal.runs() > 0 {
            print_aside(&format!(
                "going on after {} of {}\n",
                journal.runs(),
                counted(runs, "run")
            ));
        }
        let style = ProgressStyle::with_template("{bar:30} {pos}/{len} runs, {eta} left  {msg}");
        let bar = ProgressBar::new(runs).with_position(journal.runs());
        bar.set_style(style.unwrap_or_else(|_| ProgressStyle::default_bar()));
        bar.reset_eta();
        bar.tick();
        let pool = Pool {
            plan,
            threads: thread_count(self.threads),
            watch: supervisor.watch(),
            megabytes: self.max_memory.or(plan.project.sources.limits.memory),
            interrupted: &supervisor.catch(&[SIGINT, SIGTERM]),
        };
        let is_complete = pool.run(journal.runs(), &mut |_, outcome| {
            journal.add(&outcome)?;
            if outcome.failure.is_some() {
                bar.set_message(format!("{} failed", journal.failures()));
            }
            bar.inc(1);
            Ok(())
        });
        bar.finish_and_clear();
        if !is_complete? {
            let next = match journal.path() {
                Some(path) => format!(
                    "they are in {}, and the same command goes on from there",
                    path.display()
                ),
                None => "with `-o FILE`, a sweep can be resumed".into(),
            };
            print_aside(&format!(
                "interrupted after {} of {}; {next}\n",
                journal.runs(),
                counted(runs, "run")
            ));
            return Ok(INTERRUPTED);
        }
        self.conclude(plan, journal)
    }

    fn conclude(&self, plan: &Plan, mut journal: Journal) -> Result<u8, Diagnostic> {
        let (mut summary, mut rows, mut failures) = (Summary::new(plan), 0, 0);
        let written = self.write(|out| {
            let mut table = Table::begin(out, self.format(), plan, journal.width())?;
            journal.replay(|run, outcome: Outcome| {
                if let Some(why) = outcome.failure {
                    failures += 1;
                    if failures <= FAILURES_SHOWN {
                        let error = Diagnostic::error(format!("a run has failed: {why}"));
                        render::report(
                            &error.hint(format!("to repeat it: {}", plan.command_of(run))),
                        );
                    } else {
                        print_aside(&render::harmless(&format!(
                            "failed too: {}\n",
                            plan.command_of(run)
                        )));
                    }
                }
                rows += outcome.rows.len();
                summary.add(run, &outcome.rows);
                table.add(run, outcome.rows)
            })?;
            table.finish()
        });
        match written {
            Err(why) if why.kind() == io::ErrorKind::BrokenPipe => {
                return Ok(u8::from(journal.failures() > 0));
            }
            Err(why) => {
                let name = self
                    .output
                    .as_deref()
                    .map_or("the table".into(), Path::to_string_lossy);
                return Err(Diagnostic::error(format!("cannot write {name}: {why}")));
            }
            Ok(()) => journal.remove(),
        }
        let mut text = render::harmless(&summary.finish());
        text += &format!("{}, {}", counted(plan.runs(), "run"), counted(rows, "row"));
        text += &match (failures, rows) {
            (0, 0) => "; results are noted with `.record`\n".into(),
            (0, _) => "\n".into(),
            _ => format!("; {failures} failed, and what they recorded is left out\n"),
        };
        let status = match self.output_file() {
            Some(_) => print_all(&text),
            None => (print_aside(&text), 0).1,
        };
        Ok(status.max(u8::from(failures > 0)))
    }

    fn format(&self) -> Format {
        let has_name = |path: &Path| ["jsonl", "ndjson"].iter().any(|it| has_extension(path, it));
        match (self.format.as_deref(), self.output.as_deref()) {
            (Some("jsonl"), _) => Format::JsonLines,
            (None, Some(path)) if has_name(path) => Format::JsonLines,
            _ => Format::Csv,
        }
    }

    /// A file gets its name only when it is whole.
    fn write(&self, fill: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> io::Result<()> {
        let Some(path) = self.output_file() else {
            return match self.output.as_ref().filter(|path| *path != Path::new("-")) {
                Some(device) => fill(&mut std::fs::File::options().append(true).open(device)?),
                None => fill(&mut io::stdout().lock()),
            };
        };
        // The lock on the journal keeps other sweeps from this name.
        let unfinished = path.with_added_extension("partial-table");
        let mut file = std::fs::File::create(&unfinished)?;
        let written = fill(&mut file).and_then(|()| file.sync_all());
        (written.and_then(|()| std::fs::rename(&unfinished, path)))
            .inspect_err(|_| _ = std::fs::remove_file(&unfinished))
    }
}
