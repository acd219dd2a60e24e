//! The searches that make up a verdict, from the one with the simplest counterexamples to the finest.

use super::knowledge::Traits;
use super::persistent::Excluded;
use super::random::sample;
use super::search::{Ending, Findings, Plan, Probe, Search};
use super::setting::{Bounds, Cut, Mishaps, Resources, Setting};
use super::verdict::{Exploration, Gap};
use crate::agent::Host;
use crate::footprint::Sight;
use crate::scenario::command::Command;
use crate::scenario::schedule::Pace;

/// Unless the user sets a bound, a search of the middle of plans may take this many states,
/// and some more for each state of the first search.
const FINE_STATES: u64 = 30_000;
const FINE_STATES_PER_STATE: u64 = 200;
const MOST_FINE_STATES: u64 = 150_000;
/// All its passes together may take this many times as much.
const FINE_PASSES: u64 = 4;
/// Random schedules that are tried before the finest search, which reaches few faults of a large system.
const QUICK_RUNS: u64 = 240;
const QUICK_MOVES: u64 = 50_000;
/// With `--time`, this share goes to the systematic searches.
const SYSTEMATIC_SHARE: f64 = 0.5;

struct Stages<'s> {
    resources: &'s Resources<'s>,
    probe: Probe<'s>,
    mishaps: Mishaps,
    /// `None` for the usual bounds.
    most_states: Option<u64>,
    found: Exploration,
    /// The rest is gathered from the searches that have passed.
    traits: Traits,
    excluded: Excluded,
    most_cycles: u64,
}

pub(in crate::scenario) fn explore(setting: &Setting) -> Exploration {
    explore_with(setting, Probe::default())
}

pub(super) fn explore_with(setting: &Setting, probe: Probe) -> Exploration {
    let resources = &Resources::new(setting);
    let bounds = &setting.bounds;
    let search = |mishaps, most_states| {
        let mut stages = Stages {
            resources,
            probe,
            mishaps,
            most_states,
            found: Exploration::default(),
            traits: Traits::default(),
            excluded: Excluded::default(),
            most_cycles: 0,
        };
        stages.search_systematically();
        stages.found
    };
    resources.with_threads(|| {
        let mut found = search(bounds.mishaps(Mishaps::USUAL), bounds.states);
        let is_unasked = |gap: &Gap| match gap {
            Gap::Drops(_) => bounds.drops.is_none(),
            Gap::Duplicates(_) => bounds.duplicates.is_none(),
            _ => false,
        };
        let is_small = bounds.states.is_some() || found.states < FINE_STATES;
        if found.gaps.iter().any(is_unasked) && is_small && !found.gaps.contains(&Gap::MidPlan) {
            let wider = search(
                bounds.mishaps(Mishaps::ANY),
                bounds.states.or(Some(FINE_STATES)),
            );
            found.fails_beyond_bounds = wider.failure.is_some();
            if wider.cut == Some(Cut::Interrupt)
                || wider.failure.is_none()
                    && wider.is_complete()
                    && !wider.gaps.contains(&Gap::MidPlan)
            {
                found = wider;
            }
        }
        let has_more = found.cut.is_some_and(|cut| cut != Cut::Interrupt)
            || found.gaps.contains(&Gap::MidPlan);
        if has_more && found.failure.is_none() && setting.bounds.time.is_some() {
            let mut sample = sample(resources, None, (u64::MAX, u64::MAX));
            (found.failure, found.sample) = (sample.failure.take(), Some(sample));
        }
        found
    })
}

impl Stages<'_> {
    fn search_systematically(&mut self) {
        let Setting { lines, bounds, .. } = self.resources.setting;
        // A count of steps may run out between any two moves, so that none are independent.
        let counts_steps = lines
            .iter()
            .any(|line| matches!(line.command, Command::Step(_)));
        let idle = Plan {
            pace: Pace::Idle,
            mishaps: self.mishaps,
            reduces: bounds.reduces && !counts_steps,
            is_late: false,
            most_states: self.most_states.unwrap_or(Bounds::STATES),
            most_visits: u64::MAX,
            most_depth: bounds.depth,
            share: SYSTEMATIC_SHARE,
        };
        let first = self.search(idle);
        self.found.ends = first.ends;
        self.found.cut = self.take(first);
        if self.goes_on() && self.traits.reads_clock() && self.traits.has_delays {
            let late = self.search(Plan {
                is_late: true,
                ..idle
            });
            self.found.cut = self.take(late);
        }
        if self.goes_on() {
            self.search_inside_plans(idle);
        }
        if self.goes_on() {
            self.list_gaps();
        }
    }

    fn goes_on(&self) -> bool {
        self.found.cut.is_none() && self.found.failure.is_none()
    }

    fn search(&self, plan: Plan) -> Findings {
        Search::run(self.resources, self.probe, plan, self.traits.clone())
    }

    /// Counts a search towards the verdict, and says what cut it short.
    fn take(&mut self, findings: Findings) -> Option<Cut> {
        self.found.states += findings.states;
        match findings.ending {
            Ending::Cut(cut) => return Some(cut),
            Ending::Failed(schedule, fault) => self.found.failure = Some((schedule, *fault)),
            Ending::Passed => {
                self.traits = findings.traits;
                self.excluded.add(findings.excluded);
                self.most_cycles = self.most_cycles.max(findings.most_cycles);
            }
        }
        None
    }

    /// Tasks cover more than a run can do, and commute well. Rounds are exact, but nothing in them commutes.
    fn search_inside_plans(&mut self, idle: Plan) {
        let budget =
            (FINE_STATES + FINE_STATES_PER_STATE * self.found.states).min(MOST_FINE_STATES);
        let fine = Plan {
            most_states: self.most_states.unwrap_or(budget),
            most_visits: self.most_states.map_or(budget * FINE_PASSES, |_| u64::MAX),
            most_depth: usize::MAX,
            ..idle
        };
        if self.traits.has_stalled {
            return self.found.gaps.push(Gap::MidPlan);
        }
        if idle.reduces && !self.excluded.ties_with_deadline {
            let tasks = self.search(Plan {
                pace: Pace::Tasks,
                ..fine
            });
            // Whether a timer beats the end of a `:run` depends on single cycles, which tasks do not count.
            if matches!(tasks.ending, Ending::Passed) && !tasks.excluded.ties_with_deadline {
                self.take(tasks);
                return;
            }
        }
        self.found.failure = sample(
            self.resources,
            Some(Pace::Rounds),
            (QUICK_RUNS, QUICK_MOVES),
        )
        .failure;
        if self.goes_on() {
            let rounds = self.search(Plan {
                pace: Pace::Rounds,
                reduces: false,
                most_states: self.most_states.unwrap_or(FINE_STATES * 2),
                ..fine
            });
            match self.take(rounds) {
                Some(Cut::Interrupt) => self.found.cut = Some(Cut::Interrupt),
                Some(_) => self.found.gaps.push(Gap::MidPlan),
                None => {}
            }
        }
    }

    fn list_gaps(&mut self) {
        let (setting, traits) = (self.resources.setting, &self.traits);
        // A seeded run spends a microsecond on each round.
        let drift = self.most_cycles;
        let is_slow = traits.has_stalled
            || self
                .excluded
                .margin
                .is_some_and(|margin| margin as u64 <= drift);
        let is_clock_open = traits.has_seen(Sight::FineClock)
            || traits.reads_clock() && (traits.has_delays || drift >= 1000);
        let gaps = [
            (self.excluded.drops, Gap::Drops(self.mishaps.drops)),
            (
                self.excluded.duplicates,
                Gap::Duplicates(self.mishaps.duplicates),
            ),
            (traits.has_seen(Sight::Chance), Gap::Chance(setting.seed)),
            (is_clock_open, Gap::Clock),
            (is_slow, Gap::SlowCycles),
            (
                setting.world().view().retire_after().is_some(),
                Gap::Retirement,
            ),
            (traits.has_seen(Sight::UserAction), Gap::UserActions),
        ];
        self.found.gaps.extend(
            gaps.into_iter()
                .filter(|(applies, _)| *applies)
                .map(|(_, gap)| gap),
        );
    }
}
