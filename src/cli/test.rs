//! `ragent test`.

mod junit;
mod options;
mod progress;
mod report;

use std::path::Path;
use std::sync::atomic::Ordering;
use std::time::Instant;

use signal_hook::consts::SIGINT;

pub(super) use self::options::Options;
use self::progress::ProgressLine;
use self::report::{Finished, Report};
use super::render;
use super::supervisor::Supervisor;
use super::terminal::DOES_NOT_LOAD;
use crate::scenario::{
    Counterexample, Coverage, Outcome, Schedule, Suite, Test, Trial, Verdict, discover, select,
};
use crate::sources::disk;
use crate::syntax::Diagnostic;
use crate::threads::thread_count;

pub(super) fn execute(options: &Options) -> u8 {
    let Some(supervisor) = Supervisor::start(options.max_memory, 1) else {
        return 1;
    };
    let mut diagnostics = Vec::new();
    let suites = load_suites(options, &mut diagnostics).unwrap_or_else(|error| {
        diagnostics.push(error);
        Vec::new()
    });
    // Tests that share a project share its mistakes.
    let mut seen = std::collections::HashSet::new();
    diagnostics.retain(|diagnostic| seen.insert(diagnostic.to_string()));
    if render::report_all(&diagnostics) {
        // A build server would otherwise show the report of the run before.
        let written = write_junit(options, || junit::load_failure(&diagnostics));
        written.err().iter().for_each(render::report);
        return DOES_NOT_LOAD;
    }
    let cases: Vec<(&Suite, &Test)> = suites
        .iter()
        .flat_map(|suite| suite.tests.iter().map(move |test| (suite, test)))
        .collect();
    let mut report = Report::begin(options, cases.len());
    let mut coverage = (options.coverage || options.time.is_some()).then(Coverage::default);
    // Ctrl-C ends a search with a report.
    let searches = options.explores() || options.seeds.is_some();
    let interrupt = supervisor.catch(if searches { &[SIGINT] } else { &[] });
    let count = cases.len();
    for (suite, test) in cases {
        if interrupt.load(Ordering::Relaxed) {
            break;
        }
        let world = &test.origin.world;
        match options.explores() {
            true => supervisor.guard_search(world.limits()),
            false => supervisor.guard(world.limits()),
        }
        let (line, began) = (ProgressLine::new(options, &test.name), Instant::now());
        let threads = thread_count(options.threads);
        let progress = |progress| line.show(progress);
        let mut trial = Trial {
            mode: options.mode(),
            threads,
            most_steps: options.max_steps,
            coverage,
            progress: &progress,
            interrupt: &interrupt,
        };
        let mut outcome = trial.run(test);
        let error = world.has_run_out().then(|| supervisor.error()).flatten();
        let is_last = error.is_some();
        if let Some(error) = error {
            outcome = out_of_memory(outcome, error);
        }
        coverage = trial.coverage;
        line.clear();
        report.add(Finished {
            file: &suite.path,
            test,
            outcome,
            time: began.elapsed(),
        });
        if is_last {
            break;
        }
    }
    let finished = report.end(coverage.as_ref());
    if let Err(error) = write_files(options, &finished) {
        render::report(&error);
        return DOES_NOT_LOAD;
    }
    let has_passed = |test: &Finished| test.outcome.verdict == Verdict::Passed;
    u8::from(finished.len() < count || !finished.iter().all(has_passed))
}

/// What the run said of its own end is wrong, as it was ended from outside.
fn out_of_memory(outcome: Outcome, fault: Diagnostic) -> Outcome {
    let failure = outcome.counterexample;
    Outcome {
        verdict: Verdict::Failed,
        summary: None,
        counterexample: Some(Counterexample {
            fault,
            schedule: failure.map_or_else(Schedule::ordinary, |failure| failure.schedule),
            story: Default::default(),
            skipped: 0,
        }),
        ..outcome
    }
}

fn write_junit(
    options: &Options,
    document: impl FnOnce() -> Result<String, quick_junit::SerializeError>,
) -> Result<(), Diagnostic> {
    let Some(file) = &options.junit else {
        return Ok(());
    };
    if crate::sources::is_source_name(file) {
        return Err(Diagnostic::error(format!(
            "{} is the name of a source file, not of a report",
            file.display()
        ))
        .hint("name the file to write, as in `--junit results.xml`"));
    }
    let write = || {
        std::fs::create_dir_all(file.parent().unwrap_or(Path::new("")))?;
        std::fs::write(file, document().map_err(std::io::Error::other)?)
    };
    write().map_err(|why| Diagnostic::error(format!("cannot write {}: {why}", file.display())))
}

fn write_files(options: &Options, finished: &[Finished]) -> Result<(), Diagnostic> {
    write_junit(options, || junit::document(finished, options))?;
    let failed = finished
        .iter()
        .find_map(|failed| Some((failed.test, failed.outcome.counterexample.as_ref()?)));
    match (&options.trace, failed) {
        (Some(file), Some((test, failure))) => {
            test.write_trace(failure, options.max_steps, file)?
        }
        (Some(_), None) => render::report(&Diagnostic::warning(
            "no test failed, so no trace was written",
        )),
        (None, _) => {}
    }
    Ok(())
}

fn load_suites(
    options: &Options,
    diagnostics: &mut Vec<Diagnostic>,
) -> Result<Vec<Suite>, Diagnostic> {
    let mut suites: Vec<Suite> = discover(&disk(), &options.paths)?
        .iter()
        .map(|path| Suite::open(&disk(), path, diagnostics))
        .collect();
    if crate::syntax::has_errors(diagnostics) {
        return Ok(Vec::new());
    }
    if suites.iter().all(|suite| suite.tests.is_empty()) {
        let paths: Vec<String> = options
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
        .for_each(|suite| suite.accumulate(options.max_steps));
    options
        .only
        .iter()
        .try_for_each(|only| select(&mut suites, only))?;
    Ok(suites)
}
