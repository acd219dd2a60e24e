//! What an exploration has found, and what it has not covered.

use super::random::Sample;
use super::setting::Cut;
use crate::scenario::schedule::Schedule;
use crate::scenario::words::counted;
use crate::syntax::Diagnostic;

/// Something that a seeded run of this test can do, and that the search has left out.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(in crate::scenario) enum Gap {
    MidPlan,
    Drops(u32),
    Duplicates(u32),
    Chance(u64),
    Clock,
    SlowCycles,
    Retirement,
    UserActions,
}

#[derive(Default)]
pub(in crate::scenario) struct Exploration {
    pub states: u64,
    /// The different states in which the test can end, if agents are idle at each delivery.
    pub ends: u64,
    pub cut: Option<Cut>,
    pub gaps: Vec<Gap>,
    /// A run that loses or duplicates more messages than the usual bounds allow is known to fail.
    pub fails_beyond_bounds: bool,
    pub failure: Option<(Schedule, Diagnostic)>,
    pub(super) sample: Option<Sample>,
}

impl Gap {
    fn text(self) -> String {
        match self {
            Gap::MidPlan => "mail and timers in the middle of a plan".into(),
            Gap::Drops(most) => format!("runs that lose more than {}", counted(most, "message")),
            Gap::Duplicates(most) => {
                format!("runs that duplicate more than {}", counted(most, "message"))
            }
            Gap::Chance(seed) => format!("random numbers but those of seed {seed}"),
            Gap::Clock => "all the times that a plan could read".into(),
            Gap::SlowCycles => "the time that reasoning takes".into(),
            Gap::Retirement => "retirement by age".into(),
            Gap::UserActions => "state inside the project's own actions".into(),
        }
    }
}

/// Rounded down, so that it claims no more than is so.
fn percent(chance: f64) -> String {
    format!("{}%", ((chance * 1000.0).floor() / 10.0).min(99.9))
}

impl Exploration {
    pub fn is_complete(&self) -> bool {
        self.cut.is_none()
    }

    /// Whether it has gone on to random schedules.
    pub fn has_sampled(&self) -> bool {
        self.sample.is_some()
    }

    pub fn summary(&self) -> String {
        let (states, ends) = (counted(self.states, "state"), counted(self.ends, "ending"));
        let runs = self
            .sample
            .as_ref()
            .map(|sample| counted(sample.runs, "random schedule"));
        if self.failure.is_some() {
            return format!(
                "found after {states}{}",
                runs.map_or(String::new(), |runs| format!(" and {runs}"))
            );
        }
        let gaps: Vec<String> = self.gaps.iter().map(|gap| gap.text()).collect();
        let warning = if self.fails_beyond_bounds {
            "; one with more losses or duplicates fails"
        } else {
            ""
        };
        let option = |option| format!("cut off by {option} after {states}");
        let searched = match self.cut {
            None if gaps.is_empty() => format!("exhaustive: {states}, {ends}"),
            None => format!(
                "{states}, {ends}; not searched: {}{warning}",
                gaps.join("; ")
            ),
            Some(Cut::States) => option("--max-states"),
            Some(Cut::Depth) => option("--max-depth"),
            Some(Cut::Memory) => option("--max-memory"),
            Some(Cut::Time) => option("--time"),
            Some(Cut::Interrupt) => {
                format!("interrupted after {states} and {ends}, with no fault so far")
            }
            Some(Cut::Unconfirmed | Cut::Unsuited) => {
                format!(
                    "one of {states} may be faulty, but no schedule with concrete times was found for it"
                )
            }
        };
        match (runs, self.sample.as_ref().and_then(Sample::guarantee)) {
            (None, _) if self.cut.is_some() => format!("{searched}; this proves nothing"),
            (None, _) => searched,
            (Some(runs), None) => format!("{searched}; then {runs} passed"),
            (Some(runs), Some([one, two, three])) => format!(
                "{searched}; then {runs} passed, which find a race of depth 1, 2 or 3 with a chance of at least {}, {} or {}",
                percent(one),
                percent(two),
                percent(three)
            ),
        }
    }
}
