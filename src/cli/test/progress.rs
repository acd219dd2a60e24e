//! The line that shows how far a search has come. It is drawn only on a terminal.

use std::time::Instant;

use indicatif::{HumanCount, ProgressBar, ProgressStyle};

use super::options::Options;
use crate::cli::render::harmless;
use crate::scenario::Progress;

pub(super) struct ProgressLine {
    bar: ProgressBar,
    began: Instant,
}

impl ProgressLine {
    pub fn new(options: &Options, name: &str) -> ProgressLine {
        let (bar, template) = match options.seeds {
            Some(count) => (
                ProgressBar::new(count.get()),
                "{bar:30} {pos}/{len} schedules, {eta} left  {wide_msg}",
            ),
            None if options.explores() => {
                (ProgressBar::new_spinner(), "{spinner} {prefix}  {wide_msg}")
            }
            None => (ProgressBar::hidden(), ""),
        };
        let style =
            ProgressStyle::with_template(template).unwrap_or_else(|_| ProgressStyle::default_bar());
        ProgressLine {
            bar: bar.with_style(style).with_message(harmless(name)),
            began: Instant::now(),
        }
    }

    pub fn show(&self, progress: Progress) {
        match progress {
            _ if self.bar.is_hidden() => {}
            Progress::Schedules(done) if self.bar.length().is_some() => self.bar.set_position(done),
            Progress::Schedules(done) => self.say(format!("{} random schedules", HumanCount(done))),
            Progress::States { visited, frontier } => {
                let rate = visited as f64 / self.began.elapsed().as_secs_f64();
                let [visited, rate, frontier] =
                    [visited, rate as u64, frontier as u64].map(HumanCount);
                self.say(format!(
                    "{visited} states, {rate} a second, frontier {frontier}"
                ));
            }
        }
    }

    fn say(&self, text: String) {
        self.bar.set_prefix(text);
        self.bar.inc(1);
    }

    pub fn clear(&self) {
        self.bar.finish_and_clear();
    }
}
