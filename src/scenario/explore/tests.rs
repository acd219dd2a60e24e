//! The explorer against seeded runs, and against itself without the reduction, on small random systems.

mod systems;

use std::collections::BTreeSet;
use std::sync::Mutex;
use std::sync::atomic::AtomicBool;

use self::systems::System;
use super::knowledge::{Lesson, Traits};
use super::position::Position;
use super::search::{Ending, Plan, Probe, Search};
use super::setting::{Bounds, Cut, Mishaps, Resources, Setting};
use super::stages::explore_with;
use crate::footprint::{Region, Sight, Use};
use crate::scenario::play::Play;
use crate::scenario::schedule::Pace;
use crate::scenario::schedule::Schedule;
use crate::scenario::simulation::Simulation;
use crate::scenario::suite::Test;
use crate::world::{Workers, World};

const MOST_STEPS: u64 = 20_000;
const SEEDS: u64 = 24;

/// What a run leaves behind. Programs put into beliefs whatever order they see.
type Outcome = BTreeSet<String>;
type Fault = fn(&mut Lesson);
type Damage = Option<Fault>;

/// `EXPLORER_SYSTEMS=15..2000 cargo test --release --lib explore::` tries others.
fn systems(usual: u64) -> impl Iterator<Item = System> {
    let range = std::env::var("EXPLORER_SYSTEMS").ok().map(|text| {
        let (first, end) = text.split_once("..").expect("a range");
        first.parse().unwrap()..end.parse().unwrap()
    });
    range.unwrap_or(0..usual).map(System::random)
}

/// By how much to raise the bounds on states. A run over other systems is meant to be thorough.
fn effort() -> u64 {
    if std::env::var_os("EXPLORER_SYSTEMS").is_some() {
        8
    } else {
        1
    }
}

fn outcome(world: &World) -> Outcome {
    let facts = world.agents().flat_map(|agent| {
        agent
            .beliefs()
            .facts()
            .map(|fact| format!("{}: {fact}", agent.name()))
    });
    facts.collect()
}

fn keep_outcome(end: &Position, outcomes: &Mutex<BTreeSet<Outcome>>) {
    let outcome = outcome(end.simulation().world());
    outcomes.lock().unwrap().insert(outcome);
}

fn setting(test: &Test, states: u64, threads: usize) -> Setting<'_> {
    static NEVER: AtomicBool = AtomicBool::new(false);
    Setting {
        lines: &test.lines,
        world: Mutex::new(test.origin.world.clone()),
        seed: 0,
        bounds: Bounds {
            states: Some(states),
            drops: Some(Mishaps::ANY),
            duplicates: Some(Mishaps::ANY),
            ..Bounds::default()
        },
        most_steps: MOST_STEPS,
        threads,
        hear: None,
        progress: &|_| {},
        interrupt: &NEVER,
    }
}

/// The outcomes of one search: `Some(None)` if it finds a fault, and `None` if it is cut off.
fn searched(
    test: &Test,
    pace: Pace,
    reduces: bool,
    damage: Damage,
) -> Option<Option<BTreeSet<Outcome>>> {
    let most_states = if reduces { 2000 } else { 500 } * effort();
    let (setting, outcomes) = (setting(test, most_states, 1), Mutex::new(BTreeSet::new()));
    let plan = Plan {
        pace,
        mishaps: setting.bounds.mishaps(Mishaps::ANY),
        reduces,
        is_late: false,
        most_states,
        most_visits: u64::MAX,
        most_depth: 1000,
        share: 1.0,
    };
    let on_pass = || outcomes.lock().unwrap().clear();
    let on_end = |end: &Position| keep_outcome(end, &outcomes);
    let probe = Probe {
        on_pass: Some(&on_pass),
        on_end: Some(&on_end),
        on_lesson: damage,
        runs_ahead: true,
    };
    let traits = Traits {
        keeps_timer_order: test.name == "ordered",
        ..Traits::default()
    };
    match Search::run(&Resources::new(&setting), probe, plan, traits).ending {
        Ending::Passed => Some(Some(outcomes.into_inner().unwrap())),
        Ending::Failed(..) => Some(None),
        Ending::Cut(Cut::Unconfirmed) if pace == Pace::Tasks => Some(None),
        Ending::Cut(Cut::Unconfirmed) if damage.is_none() => {
            panic!("a fault does not replay")
        }
        Ending::Cut(_) => None,
    }
}

/// Whether the reduced search agrees with the unreduced one. `None` if either is cut off.
fn agrees(system: &System, pace: Pace, damage: Damage) -> Option<bool> {
    let test = system.test();
    let full = searched(&test, pace, false, None)?;
    Some(searched(&test, pace, true, damage)? == full)
}

fn seeded(test: &Test, seed: u64) -> Option<Outcome> {
    let mut play = Play::new(Simulation::new(
        test.origin.world.clone(),
        Schedule::seeded(seed),
    ));
    let ended = play.advance(
        &test.lines,
        &mut Workers::new(1),
        MOST_STEPS,
        false,
        &mut |_| {},
    );
    ended.ok().map(|_| outcome(play.simulation().world()))
}

#[test]
fn the_reduction_keeps_every_outcome_and_fault() {
    for pace in [Pace::Idle, Pace::Tasks] {
        let mut compared = 0;
        for system in systems(if pace == Pace::Idle { 30 } else { 8 }) {
            let agrees = agrees(&system, pace, None);
            assert_ne!(agrees, Some(false), "at the pace {pace:?}:\n{system}");
            compared += u32::from(agrees.is_some());
        }
        assert!(
            compared >= 3,
            "only {compared} systems were small enough at the pace {pace:?}"
        );
        println!("{compared} compared at the pace {pace:?}");
    }
}

#[test]
fn what_is_called_exhaustive_has_every_outcome_of_a_seeded_run() {
    let (mut passed, mut failed) = (0, 0);
    for system in systems(15) {
        let (test, outcomes) = (system.test(), Mutex::new(BTreeSet::new()));
        let on_end = |end: &Position| keep_outcome(end, &outcomes);
        let probe = Probe {
            on_end: Some(&on_end),
            ..Probe::default()
        };
        let setting = setting(&test, 1000 * effort(), 1);
        let found = explore_with(&setting, probe);
        if let Some((schedule, fault)) = &found.failure {
            let again = setting.replay(&schedule.to_string().parse().unwrap());
            assert_eq!(
                again.as_ref(),
                Some(fault),
                "{schedule} does not replay:\n{system}"
            );
            failed += 1;
        } else if found.summary().starts_with("exhaustive") {
            let outcomes = outcomes.lock().unwrap();
            for seed in 0..SEEDS {
                let outcome = seeded(&test, seed);
                assert!(
                    outcome.as_ref().is_some_and(|it| outcomes.contains(it)),
                    "seed {seed} gives {outcome:?}:\n{system}"
                );
            }
            passed += 1;
        }
    }
    assert!(passed >= 8, "{passed} passed and {failed} failed");
    println!("{passed} passed and {failed} failed");
}

/// These are too large for a search without the reduction.
#[test]
fn tasks_in_any_order_have_every_outcome_of_idle_agents() {
    let outcomes = |system: &System| {
        [Pace::Idle, Pace::Tasks].map(|pace| searched(&system.test(), pace, true, None))
    };
    // One part of it begins atomic plans while it is ahead in time.
    let [idle, tasks] = outcomes(&System::with_two_tenders()).map(|found| found.flatten().unwrap());
    assert_eq!(
        (idle.len(), tasks.len(), idle.is_subset(&tasks)),
        (1, 4, true)
    );
    for system in systems(4).map(|system| system.larger()) {
        if let [Some(idle), Some(Some(tasks))] = outcomes(&system) {
            assert!(idle.is_some_and(|idle| idle.is_subset(&tasks)), "{system}");
        }
    }
}

#[test]
fn the_threads_change_neither_verdict_nor_counterexample() {
    for system in systems(4) {
        let test = system.test();
        let [alone, shared] = [1, 3].map(|threads| {
            let found = explore_with(&setting(&test, 300, threads), Probe::default());
            (
                found.summary(),
                found.failure.map(|(schedule, _)| schedule.to_string()),
            )
        });
        assert_eq!(alone, shared, "{system}");
    }
}

fn forget(lesson: &mut Lesson, is_it: fn(Region, Use) -> bool) {
    lesson
        .accesses
        .retain(|access| !is_it(access.place.region, access.how));
}

/// Each makes the reduction overlook one way in which moves depend on each other.
/// The number is that of the first system that showed it, where the search for one begins.
const FAULTS: &[(&str, u64, Fault)] = &[
    ("reads of beliefs", 2, |lesson| {
        forget(lesson, |region, how| {
            matches!((region, how), (Region::Belief(_), Use::Read))
        })
    }),
    ("the order of beliefs", 1, |lesson| {
        let scans = lesson
            .accesses
            .iter_mut()
            .chain(lesson.asked.iter_mut().map(|(_, access)| access));
        scans
            .filter(|access| access.how == Use::Scan)
            .for_each(|access| access.how = Use::Read);
    }),
    ("what a move leads to", 33, |lesson| lesson.made.clear()),
    ("waits for events", 109, |lesson| {
        forget(lesson, |region, _| matches!(region, Region::Event(_)))
    }),
    ("answers", 112, |lesson| {
        forget(lesson, |region, _| matches!(region, Region::Answer(_)));
        lesson.cancelled.clear();
    }),
    ("the order of mail", 67, |lesson| {
        forget(lesson, |region, _| matches!(region, Region::Route(_)))
    }),
    ("enactments", 388, |lesson| {
        forget(lesson, |region, _| region == Region::Enactment)
    }),
    ("invariants", 33, |lesson| {
        lesson.asked.retain(|(invariant, _)| invariant.is_none())
    }),
    ("what agents share", 370, |lesson| lesson.is_wide = false),
    ("plans and collections", 26, |lesson| {
        forget(lesson, |region, _| region == Region::Agent)
    }),
    ("other intentions", 23, |lesson| {
        lesson
            .sights
            .retain(|(_, sight)| *sight != Sight::Intentions)
    }),
    ("numbers", 9, |lesson| {
        lesson.sights.retain(|(_, sight)| *sight != Sight::Numbers)
    }),
    ("the text of ids", 329, |lesson| {
        lesson.sights.retain(|(_, sight)| *sight != Sight::IdText)
    }),
    ("delays", 9, |lesson| lesson.has_delays = false),
];

#[test]
fn a_fault_in_the_reduction_is_caught() {
    for &(overlooked, first, fault) in FAULTS {
        let mut systems = (first..first + 1000).map(System::random);
        let shows_it = |system: System| agrees(&system, Pace::Idle, Some(fault)) == Some(false);
        assert!(
            systems.any(shows_it),
            "no system shows a reduction that overlooks {overlooked}"
        );
    }
}
