//! The results of tests, as build servers read them.

use std::time::Duration;

use quick_junit::{NonSuccessKind, Report, SerializeError, TestCase, TestCaseStatus, TestSuite};

use super::options::Options;
use super::report::Finished;
use crate::cli::render::render;
use crate::scenario::Verdict;
use crate::syntax::Diagnostic;

/// XML cannot hold most control characters. The library would drop some unseen, and let two others through.
fn visible(text: &str) -> String {
    let is_illegal =
        |letter: char| letter < ' ' && letter != '\n' || matches!(letter, '\u{fffe}' | '\u{ffff}');
    text.replace('\t', " ").replace(is_illegal, "\u{fffd}")
}

fn total_time(tests: &[Finished]) -> Duration {
    tests.iter().map(|test| test.time).sum()
}

fn status(finished: &Finished, options: &Options) -> TestCaseStatus {
    let outcome = &finished.outcome;
    if let Some(failure) = &outcome.counterexample {
        let mut status = TestCaseStatus::non_success(NonSuccessKind::Failure);
        status.set_message(visible(&failure.fault.message));
        status.set_description(visible(&finished.details(options, false)));
        status
    } else if outcome.verdict == Verdict::Incomplete {
        let mut status = TestCaseStatus::non_success(NonSuccessKind::Error);
        status.set_message(visible(outcome.summary.as_deref().unwrap_or_default()));
        status
    } else {
        TestCaseStatus::success()
    }
}

/// The tests of one file.
fn suite(tests: &[Finished], options: &Options) -> TestSuite {
    let file = visible(&tests[0].file.to_string_lossy());
    let mut suite = TestSuite::new(&file);
    suite.set_time(total_time(tests));
    for finished in tests {
        let mut case = TestCase::new(visible(&finished.test.name), status(finished, options));
        case.set_classname(&file).set_time(finished.time);
        if !finished.outcome.output.is_empty() {
            case.set_system_out(visible(&finished.output(usize::MAX)));
        }
        suite.add_test_case(case);
    }
    suite
}

pub(super) fn document(tests: &[Finished], options: &Options) -> Result<String, SerializeError> {
    let mut report = Report::unnamed();
    let files = tests.chunk_by(|a, b| a.file == b.file);
    report.set_time(total_time(tests));
    report.add_test_suites(files.map(|tests| suite(tests, options)));
    text_of(&report)
}

/// One test in error for each error that kept the tests from running.
pub(super) fn load_failure(diagnostics: &[Diagnostic]) -> Result<String, SerializeError> {
    let mut suite = TestSuite::new("loading");
    for error in diagnostics
        .iter()
        .filter(|diagnostic| diagnostic.is_error())
    {
        let mut status = TestCaseStatus::non_success(NonSuccessKind::Error);
        status.set_message(visible(&error.message));
        status.set_description(visible(&render(error, false)));
        let place = error.span().map_or("the tests".into(), ToString::to_string);
        let mut case = TestCase::new(visible(&format!("loading {place}")), status);
        case.set_classname(visible(
            error.span().map_or("loading", |span| &span.source.name),
        ));
        suite.add_test_case(case);
    }
    let mut report = Report::unnamed();
    report.add_test_suite(suite);
    text_of(&report)
}

fn text_of(report: &Report) -> Result<String, SerializeError> {
    // Scripts search the report as text, so the totals and the names stay spelled as in the first release.
    Ok(report
        .to_string()?
        .replace(" skipped=\"0\"", "")
        .replace("&apos;", "'"))
}
