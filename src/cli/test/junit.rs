//! The results of tests, as build servers read them.

use super::options::Options;
use super::report::Finished;
use crate::scenario::Verdict;

/// XML has no way to write most control characters.
fn escaped(text: &str) -> String {
    let mut escaped = String::new();
    for letter in text.chars() {
        match letter {
            '&' => escaped += "&amp;",
            '<' => escaped += "&lt;",
            '>' => escaped += "&gt;",
            '"' => escaped += "&quot;",
            '\n' | '\t' => escaped.push(letter),
            '\0'..' ' | '\u{fffe}' | '\u{ffff}' => escaped.push(char::REPLACEMENT_CHARACTER),
            _ => escaped.push(letter),
        }
    }
    escaped
}

fn totals(tests: &[Finished]) -> String {
    let count = |verdict| {
        tests
            .iter()
            .filter(|test| test.outcome.verdict == verdict)
            .count()
    };
    let time: f64 = tests.iter().map(|test| test.time.as_secs_f64()).sum();
    format!(
        r#"tests="{}" failures="{}" errors="{}" time="{time:.3}""#,
        tests.len(),
        count(Verdict::Failed),
        count(Verdict::Incomplete)
    )
}

pub(super) fn document(tests: &[Finished], options: &Options) -> String {
    let mut xml = format!(
        "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites {}>\n",
        totals(tests)
    );
    for suite in tests.chunk_by(|a, b| a.file == b.file) {
        let file = escaped(&suite[0].file.to_string_lossy());
        xml += &format!("  <testsuite name=\"{file}\" {}>\n", totals(suite));
        for finished in suite {
            let (name, time, outcome) = (
                escaped(&finished.test.name),
                finished.time.as_secs_f64(),
                &finished.outcome,
            );
            xml += &format!(
                "    <testcase name=\"{name}\" classname=\"{file}\" time=\"{time:.3}\">\n"
            );
            if let Some(failure) = &outcome.counterexample {
                let (message, details) = (
                    escaped(&failure.fault.message),
                    escaped(&finished.details(options, false)),
                );
                xml += &format!("      <failure message=\"{message}\">{details}</failure>\n");
            } else if outcome.verdict == Verdict::Incomplete {
                xml += &format!(
                    "      <error message=\"{}\"/>\n",
                    escaped(outcome.summary.as_deref().unwrap_or_default())
                );
            }
            if !outcome.output.is_empty() {
                xml += &format!(
                    "      <system-out>{}</system-out>\n",
                    escaped(&finished.output(usize::MAX))
                );
            }
            xml += "    </testcase>\n";
        }
        xml += "  </testsuite>\n";
    }
    xml + "</testsuites>\n"
}
