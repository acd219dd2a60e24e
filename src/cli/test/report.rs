//! The results of tests, as people read them.

use std::io::Write;
use std::path::Path;
use std::time::{Duration, Instant};

use super::options::Options;
use crate::cli::render::{harmless, render, wants_colour};
use crate::scenario::{
    Counterexample, Coverage, MOST_STEPS, Note, Outcome, Test, Verdict, counted,
};

/// A failure shows this many of its last deliveries, and of its last lines of output.
const LINES_SHOWN: usize = 40;

pub(super) struct Finished<'t> {
    pub file: &'t Path,
    pub test: &'t Test,
    pub outcome: Outcome,
    pub time: Duration,
}

pub(super) struct Report<'t> {
    options: &'t Options,
    finished: Vec<Finished<'t>>,
    /// How many tests there are. After Ctrl-C, fewer finish.
    count: usize,
    began: Instant,
    colour: bool,
}

/// A closed pipe must not stop the tests: their status and their JUnit file still count.
fn print(text: &str) {
    let _ = writeln!(std::io::stdout(), "{text}");
}

/// One word for a POSIX shell, whatever it holds.
fn quoted(word: &str) -> String {
    match !word.is_empty()
        && word
            .chars()
            .all(|c| c.is_ascii_alphanumeric() || "_-./".contains(c))
    {
        true => word.into(),
        false => format!("'{}'", word.replace('\'', r"'\''")),
    }
}

impl Finished<'_> {
    fn title(&self) -> String {
        harmless(&format!("{}: {}", self.file.display(), self.test.name))
    }

    fn replay(&self, failure: &Counterexample, options: &Options) -> String {
        let file = self.file.to_string_lossy();
        let mut words = format!(
            "{}{} --only {}",
            if file.starts_with('-') { "./" } else { "" },
            quoted(&file),
            quoted(&self.test.name)
        );
        if !failure.schedule.is_ordinary() {
            words += &format!(" --replay {}", failure.schedule);
        }
        if options.max_steps != MOST_STEPS {
            words += &format!(" --max-steps {}", options.max_steps);
        }
        if let Some(megabytes) = options.max_memory.filter(|_| !options.explores()) {
            words += &format!(" --max-memory {megabytes}");
        }
        format!("replay it:   ragent test {words}\nlook inside: ragent repl {words}\n")
    }

    pub fn output(&self, most: usize) -> String {
        let lines = &self.outcome.output;
        let skipped = lines.len().saturating_sub(most);
        let gap = (skipped > 0).then(|| "...".to_owned());
        gap.iter()
            .chain(lines.iter().skip(skipped))
            .map(|line| format!("  {line}\n"))
            .collect()
    }

    /// All that there is to say about a test that failed.
    pub fn details(&self, options: &Options, colour: bool) -> String {
        let Some(failure) = &self.outcome.counterexample else {
            return String::new();
        };
        let mut text = String::new();
        let hidden = failure.story.len().saturating_sub(LINES_SHOWN);
        if !failure.story.is_empty() {
            text += "what happened:\n";
        }
        if hidden > 0 {
            text += &format!("  ... {} earlier\n", failure.skipped + hidden);
        }
        let story = failure.story.iter().skip(hidden).filter_map(Note::story);
        text.extend(
            story
                .zip(failure.skipped + hidden + 1..)
                .map(|(line, number)| format!("{number:>3}. {line}\n")),
        );
        if !self.outcome.output.is_empty() {
            text += &format!(
                "output:\n{}",
                self.output(if options.show_output {
                    usize::MAX
                } else {
                    LINES_SHOWN
                })
            );
        }
        render(&failure.fault, colour) + &harmless(&(text + &self.replay(failure, options)))
    }
}

impl<'t> Report<'t> {
    pub fn begin(options: &'t Options, count: usize) -> Report<'t> {
        print(&format!("running {}", counted(count, "test")));
        Report {
            options,
            finished: Vec::new(),
            count,
            began: Instant::now(),
            colour: wants_colour(&std::io::stdout()),
        }
    }

    fn word(&self, verdict: Verdict) -> String {
        let (word, tint) = match verdict {
            Verdict::Passed => ("ok", 32),
            Verdict::Failed => ("FAILED", 31),
            Verdict::Incomplete => ("INCOMPLETE", 33),
        };
        if self.colour {
            format!("\x1b[{tint}m{word}\x1b[0m")
        } else {
            word.into()
        }
    }

    pub fn add(&mut self, finished: Finished<'t>) {
        let outcome = &finished.outcome;
        let summary = outcome
            .summary
            .as_ref()
            .map_or(String::new(), |summary| format!(" ({summary})"));
        print(&format!(
            "test {} ... {}{summary}",
            finished.title(),
            self.word(outcome.verdict)
        ));
        if self.options.show_output
            && outcome.verdict == Verdict::Passed
            && !outcome.output.is_empty()
        {
            print(harmless(&finished.output(usize::MAX)).trim_end());
        }
        crate::cli::render::report_all(&outcome.warnings);
        self.finished.push(finished);
    }

    pub fn end(self, coverage: Option<&Coverage>) -> Vec<Finished<'t>> {
        let with = |verdict| {
            self.finished
                .iter()
                .filter(move |test| test.outcome.verdict == verdict)
        };
        if with(Verdict::Failed).next().is_some() {
            print("\nfailures:");
        }
        for failed in with(Verdict::Failed) {
            print(
                format!(
                    "\n---- {} ----\n{}",
                    failed.title(),
                    failed.details(self.options, self.colour)
                )
                .trim_end(),
            );
        }
        let has_sampled = self.finished.iter().any(|test| test.outcome.has_sampled);
        coverage
            .filter(|_| self.options.coverage || has_sampled)
            .iter()
            .for_each(|coverage| print(harmless(&format!("\n{}", coverage.report())).trim_end()));
        self.remark()
            .iter()
            .for_each(|remark| print(&format!("\n{remark}")));
        let [passed, failed, incomplete] = [Verdict::Passed, Verdict::Failed, Verdict::Incomplete]
            .map(|verdict| with(verdict).count());
        let not_run = self.count - self.finished.len();
        let verdict = match (failed, incomplete + not_run) {
            (0, 0) => Verdict::Passed,
            (0, _) => Verdict::Incomplete,
            _ => Verdict::Failed,
        };
        let others = [(incomplete, "incomplete"), (not_run, "not run")].into_iter();
        let rest: String = others
            .filter(|(count, _)| *count > 0)
            .map(|(count, what)| format!("; {count} {what}"))
            .collect();
        let time = self.began.elapsed().as_secs_f64();
        print(&format!(
            "\ntest result: {}. {passed} passed; {failed} failed{rest}; finished in {time:.2}s",
            self.word(verdict)
        ));
        self.finished
    }

    /// What the verdicts do not cover.
    fn remark(&self) -> Option<String> {
        let Options {
            seeds,
            seed,
            replay,
            ..
        } = self.options;
        let is_cut = |test: &Finished| {
            test.outcome
                .summary
                .as_ref()
                .is_some_and(|summary| summary.starts_with("cut off"))
        };
        if self.options.time.is_none() && self.finished.iter().any(is_cut) {
            return Some("To sample what is too large to search, add --time 1min.".into());
        }
        let is_ordinary =
            !self.options.explores() && seeds.is_none() && seed.is_none() && replay.is_none();
        (is_ordinary
            && self
                .finished
                .iter()
                .any(|finished| finished.test.may_reorder()))
        .then(|| {
            "This run tried one order of messages. To try others, add --seeds 100 or --explore."
                .into()
        })
    }
}
