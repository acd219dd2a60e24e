//! Samples schedules by probabilistic concurrency testing (PCT, Burckhardt and others, 2010).
//!
//! Items form chains: the first that a move makes continues its chain, and the others begin new ones. Each chain gets a
//! random priority, and the highest that can move does. At `depth - 1` random moves, the chain that moved falls below all others.
//! With `k` chains and `n` moves, a fault that needs `depth` pairs of moves in a certain order is then met with a
//! probability of at least `1 / (k * n^(depth - 1))`.

use rustc_hash::FxHashMap;

use super::dependence::Dependence;
use super::item::{Choice, Fate};
use super::knowledge::{Lens, Lesson, Traits};
use super::persistent::Selector;
use super::position::{Mover, Position};
use super::setting::{Mishaps, Progress, Resources};
use super::witness::{Witness, witness};
use crate::scenario::schedule::Pace;
use crate::scenario::schedule::{Schedule, mix};
use crate::syntax::Diagnostic;
use crate::world::Workers;

/// The greatest depth that is tried.
pub(super) const DEPTHS: usize = 3;
/// The runs between two looks at the clock. Every kind of run comes equally often in it.
const BATCH: u64 = 24;

#[derive(Default)]
pub(super) struct Sample {
    pub runs: u64,
    pub failure: Option<(Schedule, Diagnostic)>,
    /// No run had more chains or moves than these, among those that count for the guarantee.
    chains: u64,
    moves: u64,
    /// The runs of each depth since `moves` last grew.
    counted: [u64; DEPTHS],
    /// Delays make one order depend on others, which the guarantee knows nothing of.
    has_timed_delays: bool,
}

/// What one run is like.
#[derive(Clone, Copy)]
struct Kind {
    depth: usize,
    pace: Pace,
    has_faults: bool,
}

struct Run {
    path: Vec<Choice>,
    chains: u64,
    has_failed: bool,
    has_timers: bool,
    has_delays: bool,
}

impl Kind {
    /// Half of the runs count for the guarantee. The others have faults, or mail in the middle of plans.
    fn of(number: u64, only: Option<Pace>) -> Kind {
        let sort = number / DEPTHS as u64 % 4;
        Kind {
            depth: (number % DEPTHS as u64) as usize + 1,
            pace: only.unwrap_or(if sort == 3 { Pace::Rounds } else { Pace::Idle }),
            has_faults: sort >= 2,
        }
    }
}

impl Sample {
    /// For each depth, the least probability that some run has met a given fault of that depth.
    pub fn guarantee(&self) -> Option<[f64; DEPTHS]> {
        let chance = |at: usize| {
            let each = 1.0 / (self.chains.max(1) as f64 * (self.moves as f64).powi(at as i32));
            1.0 - (1.0 - each).powf(self.counted[at] as f64)
        };
        (!self.has_timed_delays).then(|| std::array::from_fn(chance))
    }
}

/// Runs until one of the bounds or the end of the time. The failure is that of the lowest run, whatever the threads.
pub(super) fn sample(
    resources: &Resources,
    only: Option<Pace>,
    (most_runs, most_moves): (u64, u64),
) -> Sample {
    let traits = Traits {
        has_timers: true,
        has_delays: true,
        keeps_timer_order: true,
        ..Traits::default()
    };
    let lens = traits.lens(Pace::Rounds, true);
    let mut sample = Sample::default();
    // How many moves a run has, rounded up so that it seldom changes.
    let (mut idle_moves, mut round_moves) = (1_u64, 1_u64);
    let mut all_moves = 0;
    while sample.runs < most_runs && all_moves < most_moves && resources.must_stop(1.0).is_none() {
        let numbers: Vec<u64> = (sample.runs..sample.runs + BATCH).collect();
        let runs = resources.map(numbers, |workers, number| {
            let kind = Kind::of(number, only);
            let moves = if kind.pace == Pace::Idle {
                idle_moves
            } else {
                round_moves
            };
            (
                kind,
                run(
                    &mover(resources, &lens, kind, number),
                    workers,
                    kind,
                    number,
                    moves,
                ),
            )
        });
        for (kind, run) in runs {
            let number = sample.runs;
            sample.runs += 1;
            all_moves += run.path.len() as u64;
            if run.has_failed
                && let Witness::Fails(schedule, fault) = witness(
                    &mover(resources, &lens, kind, number),
                    &Dependence::total(),
                    &run.path,
                )
            {
                sample.failure = Some((schedule, fault));
                return sample;
            }
            let moves = if kind.pace == Pace::Idle {
                &mut idle_moves
            } else {
                &mut round_moves
            };
            *moves = (run.path.len() as u64).next_power_of_two().max(*moves);
            sample.has_timed_delays |= run.has_timers && run.has_delays;
            if kind.pace == Pace::Idle && !kind.has_faults {
                sample.chains = sample.chains.max(run.chains);
                sample.counted[kind.depth - 1] += 1;
            }
        }
        if idle_moves > sample.moves {
            (sample.moves, sample.counted) = (idle_moves, [0; DEPTHS]);
        }
        (resources.setting.progress)(Progress::Schedules(sample.runs));
    }
    sample
}

fn mover<'m>(resources: &'m Resources, lens: &'m Lens, kind: Kind, number: u64) -> Mover<'m> {
    Mover {
        setting: resources.setting,
        lens,
        pace: kind.pace,
        mishaps: resources.setting.bounds.mishaps(Mishaps::USUAL),
        is_late: number / BATCH % 2 == 1,
    }
}

fn run(mover: &Mover, workers: &mut Workers, kind: Kind, number: u64, moves: u64) -> Run {
    let (seed, bounds, total) = (
        mix(mover.setting.seed, number),
        &mover.setting.bounds,
        Dependence::total(),
    );
    let changes: Vec<u64> = (1..kind.depth as u64)
        .map(|change| mix(seed, change) % moves)
        .collect();
    // By the id of the item that a chain has come to.
    let mut priorities: FxHashMap<u64, u64> = FxHashMap::default();
    let mut lesson = Lesson::default();
    let mut position = Position::start(mover, workers, &mut lesson);
    let (mut path, mut chains, mut inherited) = (Vec::new(), 0, None);
    while let Some(here) = position.as_mut().ok().filter(|here| !here.has_ended()) {
        for item in here.items() {
            priorities.entry(item.cause.id).or_insert_with(|| {
                chains += u64::from(inherited.is_none());
                inherited
                    .take()
                    .unwrap_or_else(|| mix(seed, item.cause.id).max(DEPTHS as u64))
            });
        }
        let selector = Selector::new(here, mover.lens, &total);
        let all = selector.everything();
        let priority = |at: usize| priorities[&here.items()[at].cause.id];
        let Some(chosen) = all
            .ready
            .iter()
            .copied()
            .max_by_key(|&at| priority(at))
            .filter(|_| path.len() < bounds.depth)
        else {
            break;
        };
        let step = path.len() as u64;
        let fall = changes.iter().position(|change| *change == step);
        inherited = Some(fall.map_or(priority(chosen), |fall| fall as u64));
        // About two moves of a run go wrong, if the network and the bounds let them.
        let dice = mix(!seed, step);
        let goes_wrong = kind.has_faults && dice % moves < 2;
        let wrong = if dice >> 63 == 0 {
            Fate::Lost
        } else {
            Fate::Doubled
        };
        let (choices, _) = selector.choices(&all);
        let is_wanted =
            |choice: &&Choice| choice.item as usize == chosen && choice.fate == wrong && goes_wrong;
        let choice = choices.iter().find(is_wanted).copied().unwrap_or(Choice {
            item: chosen as u32,
            fate: Fate::Happens,
        });
        path.push(choice);
        here.put_first(mover, chosen, &all.members);
        lesson = Lesson {
            has_timers: lesson.has_timers,
            has_delays: lesson.has_delays,
            ..Lesson::default()
        };
        if let Err(fault) = here.make(mover, workers, choice, &mut lesson) {
            position = Err(fault);
        }
    }
    Run {
        path,
        chains,
        has_failed: position.is_err(),
        has_timers: lesson.has_timers,
        has_delays: lesson.has_delays,
    }
}
