//! `ragent test`.

mod junit;
mod options;
mod report;

use std::num::NonZeroUsize;
use std::time::Instant;

use indicatif::{ProgressBar, ProgressStyle};

pub(super) use self::options::Options;
use self::report::{Finished, Report};
use super::render;
use super::terminal::DOES_NOT_LOAD;
use crate::scenario::{Coverage, Suite, Test, Trial, Verdict, discover, select};
use crate::sources::disk;
use crate::syntax::Diagnostic;

pub(super) fn execute(options: &Options) -> u8 {
    let mut diagnostics = Vec::new();
    let suites = load_suites(options, &mut diagnostics).unwrap_or_else(|error| {
        diagnostics.push(error);
        Vec::new()
    });
    // Tests that share a project share its mistakes.
    let mut seen = std::collections::HashSet::new();
    diagnostics.retain(|diagnostic| seen.insert(diagnostic.to_string()));
    if render::report_all(&diagnostics) {
        return DOES_NOT_LOAD;
    }
    let cases: Vec<(&Suite, &Test)> = suites
        .iter()
        .flat_map(|suite| suite.tests.iter().map(move |test| (suite, test)))
        .collect();
    let mut report = Report::begin(options, cases.len());
    let mut coverage = options.coverage.then(Coverage::default);
    for (suite, test) in cases {
        let (bar, began) = (progress_bar(options, &test.name), Instant::now());
        let threads = options
            .threads
            .or_else(|| std::thread::available_parallelism().ok())
            .map_or(1, NonZeroUsize::get);
        let progress = |done: u64| bar.set_position(done);
        let mut trial = Trial {
            mode: options.mode(),
            threads,
            most_steps: options.max_steps,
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
    if let Err(error) = write_files(options, &finished) {
        render::report(&error);
        return DOES_NOT_LOAD;
    }
    u8::from(
        finished
            .iter()
            .any(|test| test.outcome.verdict != Verdict::Passed),
    )
}

fn write_files(options: &Options, finished: &[Finished]) -> Result<(), Diagnostic> {
    if let Some(file) = &options.junit {
        if crate::sources::is_source_name(file) {
            return Err(Diagnostic::error(format!(
                "{} is the name of a source file, not of a report",
                file.display()
            ))
            .hint("name the file to write, as in `--junit results.xml`"));
        }
        let report = junit::document(finished, options).map_err(std::io::Error::other);
        report
            .and_then(|report| std::fs::write(file, report))
            .map_err(|why| Diagnostic::error(format!("cannot write {}: {why}", file.display())))?;
    }
    let failed = finished
        .iter()
        .find_map(|failed| Some((failed.test, failed.outcome.counterexample.as_ref()?)));
    match (&options.trace, failed) {
        (Some(file), Some((test, failure))) => {
            test.write_trace(failure.schedule.clone(), options.max_steps, file)?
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

/// It is drawn only on a terminal.
fn progress_bar(options: &Options, name: &str) -> ProgressBar {
    let (bar, template) = match options.seeds {
        Some(count) => (
            ProgressBar::new(count.get()),
            "{bar:30} {pos}/{len} schedules, {eta} left  {wide_msg}",
        ),
        None if options.explore => (
            ProgressBar::new_spinner(),
            "{spinner} {human_pos} states  {wide_msg}",
        ),
        None => return ProgressBar::hidden(),
    };
    let style =
        ProgressStyle::with_template(template).unwrap_or_else(|_| ProgressStyle::default_bar());
    bar.with_style(style).with_message(render::harmless(name))
}
