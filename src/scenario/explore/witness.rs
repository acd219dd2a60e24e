//! Turns a path of a search into a schedule with concrete times, and runs that to see whether it fails.

use rustc_hash::FxHashMap;

use super::dependence::{Dependence, Extent};
use super::item::{Choice, Fate, Item, What};
use super::knowledge::Lesson;
use super::persistent::Selector;
use super::position::{Mover, Position};
use super::zone::Duration;
use crate::agent::Micros;
use crate::scenario::schedule::{Grain, Schedule};
use crate::syntax::Diagnostic;
use crate::world::Workers;

pub(super) enum Witness {
    Fails(Schedule, Diagnostic),
    /// The path lets a timer overtake one of the same agent and length, which no run does.
    BreaksTimerOrder,
    NotFound,
}

/// A move of the path, by the id of its item.
struct Step {
    id: u64,
    fate: Fate,
    phase: u32,
}

/// That the first item comes at most this long after the second.
type Constraint = (u64, u64, Duration);

/// After the path, the schedule makes only uneventful moves.
pub(super) fn witness(mover: &Mover, dependence: &Dependence, path: &[Choice]) -> Witness {
    let (mut steps, constraints) = retrace(mover, dependence, path);
    let mut outcome = Witness::NotFound;
    for is_late in [false, true] {
        let Some(times) = solve(&constraints, is_late) else {
            break;
        };
        steps.sort_by_key(|(order, step)| (step.phase, times[&step.id], *order));
        let timed = steps.iter().map(|(_, step)| (step, times[&step.id]));
        match follow(mover, timed) {
            Some(schedule) if let Some(fault) = mover.setting.replay(&schedule) => {
                return Witness::Fails(schedule, fault);
            }
            Some(_) => {}
            None => outcome = Witness::BreaksTimerOrder,
        }
    }
    outcome
}

/// The steps of a path, each with its place in it, and what their times must meet.
fn retrace(
    mover: &Mover,
    dependence: &Dependence,
    path: &[Choice],
) -> (Vec<(usize, Step)>, Vec<Constraint>) {
    let (workers, mut steps, mut constraints) = (&mut Workers::new(1), Vec::new(), Vec::new());
    let mut position = Position::start(mover, workers, &mut Lesson::default()).ok();
    let mut known = rustc_hash::FxHashSet::default();
    for (order, &choice) in path.iter().enumerate() {
        let chosen = choice.item as usize;
        let Some(here) = position.as_mut().filter(|here| chosen < here.items().len()) else {
            break;
        };
        let (items, selector) = (here.items(), Selector::new(here, mover.lens, dependence));
        for cause in items
            .iter()
            .map(|item| item.cause)
            .filter(|cause| known.insert(cause.id))
        {
            constraints.push((cause.earliest.0, cause.id, -cause.earliest.1));
            constraints.push((cause.id, cause.latest.0, cause.latest.1));
        }
        let is_later = |&other: &usize| {
            selector.depends(chosen, other, (Extent::Move, Extent::Ever))
                || here.waits_for(mover.lens, other, chosen)
        };
        let later: Vec<usize> = (0..items.len()).filter(is_later).collect();
        let id = items[chosen].cause.id;
        constraints.extend(later.iter().map(|&other| (id, items[other].cause.id, 0)));
        let (fate, (phase, _)) = (choice.fate, here.phase());
        steps.push((order, Step { id, fate, phase }));
        here.put_first(mover, chosen, &later);
        if here
            .make(mover, workers, choice, &mut Lesson::default())
            .is_err()
        {
            break;
        }
    }
    (steps, constraints)
}

/// The earliest or the latest time of each item, by Bellman and Ford's method. `None` if there are no such times.
fn solve(constraints: &[Constraint], is_late: bool) -> Option<FxHashMap<u64, Duration>> {
    // The earliest times are the latest ones with time running backwards.
    let turned = |&(a, b, most): &Constraint| if is_late { (a, b, most) } else { (b, a, most) };
    let mut times = FxHashMap::from_iter([(0, 0 as Duration)]);
    for _ in 0..=constraints.len() {
        let mut has_changed = false;
        for (a, b, most) in constraints
            .iter()
            .chain(constraints.iter().rev())
            .map(turned)
        {
            let Some(bound) = times.get(&b).map(|time| time.saturating_add(most)) else {
                continue;
            };
            if times.get(&a).is_none_or(|time| bound < *time) {
                times.insert(a, bound);
                has_changed = true;
            }
        }
        if times[&0] < 0 {
            break;
        } else if !has_changed {
            times
                .values_mut()
                .filter(|_| !is_late)
                .for_each(|time| *time = -*time);
            return Some(times);
        }
    }
    None
}

/// When an item must happen at the latest, on the clock of its simulation.
fn due(position: &Position, item: &Item) -> Micros {
    let simulation = position.simulation();
    match &item.what {
        What::Mail(at) => simulation
            .network()
            .parcel(*at)
            .map_or(Micros::MAX, |parcel| parcel.latest()),
        What::Timer(timer) => timer.due(),
        What::Deadline => simulation
            .deadline()
            .map_or(Micros::MAX, |time| time.saturating_sub(1)),
        What::Task(..) | What::Round => simulation.now(),
    }
}

/// Makes the steps at their times on a real clock, and writes down the draws. `None` if a timer would overtake its like.
fn follow<'s>(
    mover: &Mover,
    steps: impl Iterator<Item = (&'s Step, Duration)>,
) -> Option<Schedule> {
    let (workers, mut draws, mut steps) = (&mut Workers::new(1), Vec::new(), steps.peekable());
    let mut position = Position::start(mover, workers, &mut Lesson::default()).ok();
    while let (Some(here), Some(&(step, time))) = (&mut position, steps.peek()) {
        let (items, now) = (here.items(), here.simulation().now());
        let Some(wanted) = items.iter().position(|item| item.cause.id == step.id) else {
            steps.next();
            continue;
        };
        let time = here.phase().1.saturating_add_signed(time);
        // The path leaves out moves that make no difference to it, but the clock cannot pass them.
        let urgent = (0..items.len()).min_by_key(|&at| due(here, &items[at]));
        let (at, fate, wait) =
            match urgent.filter(|&at| at != wanted && due(here, &items[at]) < time) {
                Some(urgent) => (urgent, Fate::Happens, 0),
                None => {
                    steps.next();
                    let is_mail = matches!(items[wanted].what, What::Mail(_));
                    (
                        wanted,
                        step.fate,
                        if is_mail { time.saturating_sub(now) } else { 0 },
                    )
                }
            };
        if items[at].is_timer()
            && items[..at]
                .iter()
                .any(|other| other.queue.is_some() && other.queue == items[at].queue)
        {
            return None;
        }
        let (chosen, simulation) = (items[at].as_move(fate), here.simulation_mut());
        simulation.wait(wait);
        let Some(index) = simulation
            .timed_moves()
            .iter()
            .position(|other| *other == chosen)
        else {
            break;
        };
        simulation.jump_for(&chosen);
        draws.extend([wait, index as u64]);
        let choice = Choice {
            item: at as u32,
            fate,
        };
        if here
            .make(mover, workers, choice, &mut Lesson::default())
            .is_err()
        {
            break;
        }
    }
    Some(Schedule::fixed(
        mover.setting.seed,
        Grain::Timed(mover.pace),
        (0..).zip(draws),
    ))
}
