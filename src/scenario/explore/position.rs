//! One state of a search: a script in progress, what can happen next, and when.

mod stock;

use std::hash::{BuildHasher, Hash, Hasher};

use foldhash::quality::FixedState;

use super::item::{Choice, Fate, Item, What, hash_of};
use super::knowledge::{Lens, Lesson};
use super::setting::{Mishaps, Setting};
use super::zone::{Duration, Moment, Zone};
use crate::agent::{Agent, Micros};
use crate::footprint::{self, Access, Place, Region, Sight, Use, is_like_generated_id};
use crate::scenario::network::Parcel;
use crate::scenario::play::{Pause, Play};
use crate::scenario::schedule::Pace;
use crate::scenario::simulation::Simulation;
use crate::syntax::Diagnostic;
use crate::world::{Clock, Workers, World};

/// A longer time counts as this one, so that sums cannot overflow. It is about 36 years.
const LONGEST: Micros = 1 << 50;

/// What it takes to make a move.
pub(super) struct Mover<'m> {
    pub setting: &'m Setting<'m>,
    pub lens: &'m Lens,
    pub pace: Pace,
    pub mishaps: Mishaps,
    /// Where a move has a choice of times, the clock shows the latest instead of the earliest.
    pub is_late: bool,
}

#[derive(Clone)]
pub(super) struct Position {
    play: Play,
    /// Oldest first.
    items: Vec<Item>,
    zone: Zone,
    /// The time of the zone's origin. A new zone begins whenever all has come to rest.
    origin: Micros,
    /// How many zones came before.
    phase: u32,
    /// The hash of the name of each agent, and its fingerprint.
    agents: Vec<(u64, u64)>,
    pub mishaps: Mishaps,
    /// How many moves have led here.
    pub depth: u32,
    has_ended: bool,
}

/// Where new items come from: a move, or the lines of the script.
struct Source {
    at: Moment,
    /// What the clock showed.
    clock: Micros,
    /// This long after the item with this id.
    after: (u64, Duration),
    /// From which the ids of its items are made.
    name: u64,
    focus: u32,
    made: u32,
}

fn duration(time: Micros) -> Duration {
    time.min(LONGEST) as Duration
}

/// All that agents share, and that no agent reports a change of.
fn shared(world: &World) -> impl PartialEq + use<> {
    (
        world.common_edits(),
        world.stop(),
        world.shutdowns().count(),
    )
}

impl Position {
    /// Runs the script up to its first choice.
    pub fn start(
        mover: &Mover,
        workers: &mut Workers,
        lesson: &mut Lesson,
    ) -> Result<Position, Diagnostic> {
        let mut position = Position {
            play: mover.setting.start(mover.pace),
            items: Vec::new(),
            zone: Zone::default(),
            origin: 0,
            phase: 0,
            agents: Vec::new(),
            mishaps: mover.mishaps,
            depth: 0,
            has_ended: false,
        };
        let ((), footprint) =
            footprint::record(|| position.world().agents().for_each(Agent::note_named_ids));
        lesson.add_lines(footprint);
        if mover
            .setting
            .lines
            .iter()
            .any(|line| is_like_generated_id(line.span.text()))
        {
            lesson.sights.push((0, Sight::IdText));
        }
        position.follow_script(mover, workers, (Moment::ORIGIN, (0, 0)), lesson)?;
        Ok(position)
    }

    pub fn simulation(&self) -> &Simulation {
        self.play.simulation()
    }

    pub fn simulation_mut(&mut self) -> &mut Simulation {
        self.play.simulation_mut()
    }

    fn world(&self) -> &World {
        self.simulation().world()
    }

    pub fn items(&self) -> &[Item] {
        &self.items
    }

    pub fn zone(&self) -> &Zone {
        &self.zone
    }

    /// How many zones came before this one, and the time of its origin.
    pub fn phase(&self) -> (u32, Micros) {
        (self.phase, self.origin)
    }

    pub fn has_ended(&self) -> bool {
        self.has_ended
    }

    /// Marks the items that the search is to finish with before it turns to others.
    pub fn focus_on(&mut self, items: &[usize]) {
        items
            .iter()
            .for_each(|&at| self.items[at].focus = self.depth + 1);
    }

    /// Whether an item is the next task of an atomic plan that has begun.
    pub fn holds_lock(&self, at: usize) -> bool {
        let What::Task(name, _) = &self.items[at].what else {
            return false;
        };
        let agent = self.world().agent(name);
        !self.items[at].is_held
            && agent.is_some_and(|agent| agent.circumstance().atomic().is_some())
    }

    /// Whether one item has to wait for the other, whatever the time.
    pub fn waits_for(&self, lens: &Lens, later: usize, earlier: usize) -> bool {
        let (item, other) = (&self.items[later], &self.items[earlier]);
        earlier < later
            && item.queue.is_some()
            && item.queue == other.queue
            && (lens.keeps_timer_order || !item.is_timer())
    }

    /// Equal for positions that can go on in the same ways.
    pub fn fingerprint(&self, lens: &Lens) -> u64 {
        let hasher = &mut FixedState::default().build_hasher();
        (&self.agents, self.play.progress()).hash(hasher);
        self.simulation()
            .hash_surroundings(lens.orders_agents, hasher);
        if self.has_ended {
            return hasher.finish();
        }
        let describe = |(at, item): (usize, &Item)| {
            let ahead = (0..at)
                .filter(|&earlier| self.waits_for(lens, at, earlier))
                .count();
            (hash_of((item.label, item.identity, ahead)), at)
        };
        let mut items: Vec<(u64, usize)> = self.items.iter().enumerate().map(describe).collect();
        items.sort_unstable();
        items.iter().for_each(|(hash, _)| hash.hash(hasher));
        let items = items.iter().map(|&(_, at)| &self.items[at]);
        let mut moments: Vec<Moment> = items
            .flat_map(|item| item.copy_by.into_iter().chain([item.at]))
            .collect();
        if lens.reads_clock {
            self.origin.hash(hasher);
            moments.push(Moment::ORIGIN);
        }
        let compared = if self.zone.is_point() {
            1
        } else {
            moments.len()
        };
        for &from in moments.iter().take(compared) {
            moments
                .iter()
                .for_each(|&to| self.zone.most_after(to, from).hash(hasher));
        }
        self.mishaps.hash(hasher);
        hasher.finish()
    }

    /// Makes an item come no later than some others, and sets the clock to a time at which it can.
    pub fn put_first(&mut self, mover: &Mover, chosen: usize, others: &[usize]) {
        let at = self.items[chosen].at;
        for other in 0..self.items.len() {
            if others.contains(&other) || self.waits_for(mover.lens, other, chosen) {
                self.zone.order(at, self.items[other].at);
            }
        }
        // Once cycles have taken time, the clock is ahead of the zone.
        let least = if self.simulation().has_stalled() {
            self.simulation().now()
        } else {
            0
        };
        let since_origin = match mover.is_late {
            true => self.zone.most_after(at, Moment::ORIGIN),
            false => -self.zone.most_after(Moment::ORIGIN, at),
        };
        let time = self.origin.saturating_add_signed(since_origin).max(least);
        *self.simulation_mut().world_mut().clock_mut() = Clock::Virtual(time);
    }

    /// Makes a move at the time that the clock shows, and goes on to the next choice.
    /// The lesson is filled in even if that leads to a fault.
    pub fn make(
        &mut self,
        mover: &Mover,
        workers: &mut Workers,
        choice: Choice,
        lesson: &mut Lesson,
    ) -> Result<(), Diagnostic> {
        let item = self.items.remove(choice.item as usize);
        self.depth += 1;
        let Mishaps { drops, duplicates } = &mut self.mishaps;
        for (left, fate) in [(drops, Fate::Lost), (duplicates, Fate::Doubled)] {
            *left = left.saturating_sub(u32::from(choice.fate == fate && *left != Mishaps::ANY));
        }
        (lesson.label, lesson.agent, lesson.is_work) = (item.label, item.agent, item.is_work());
        let mut source = Source {
            at: item.at,
            clock: self.simulation().now(),
            after: (item.cause.id, 0),
            name: item.cause.id,
            focus: item.focus,
            made: 0,
        };
        let pause = self.carry_out(mover, workers, &item, choice.fate, lesson)?;
        if choice.fate == Fate::Doubled {
            let copy = self.copy_of(&item, &mut source);
            lesson.made.push(copy.label);
            self.items.insert(choice.item as usize, copy);
        }
        let is_touched =
            |agent: u64| lesson.is_wide || item.what == What::Round || agent == item.agent;
        let touched: Vec<bool> = self
            .world()
            .agents()
            .map(|agent| is_touched(agent.name().stable_hash()))
            .collect();
        self.take_stock(mover, &mut source, &touched, lesson);
        if pause == Pause::Line {
            lesson.is_wide |= !self.items.is_empty();
            // The deadline's item is a microsecond early, so that it comes before what is due with it.
            let late = Duration::from(item.what == What::Deadline);
            self.follow_script(
                mover,
                workers,
                (item.at.plus(late), (item.cause.id, late)),
                lesson,
            )?;
        }
        let moments = self
            .items
            .iter_mut()
            .flat_map(|item| item.copy_by.iter_mut().chain([&mut item.at]));
        self.zone.keep_only(moments);
        Ok(())
    }

    fn advance(&mut self, setting: &Setting, workers: &mut Workers) -> Result<Pause, Diagnostic> {
        let mut hear = |note: &_| setting.hear.iter().for_each(|hear| hear(note));
        self.play
            .advance(setting.lines, workers, setting.most_steps, true, &mut hear)
    }

    fn carry_out(
        &mut self,
        mover: &Mover,
        workers: &mut Workers,
        item: &Item,
        fate: Fate,
        lesson: &mut Lesson,
    ) -> Result<Pause, Diagnostic> {
        fn owner<'w>(world: &'w World, item: &Item) -> Option<&'w Agent> {
            world
                .agents()
                .find(|agent| agent.name().stable_hash() == item.agent)
        }
        let is_locked = |world: &World| {
            owner(world, item).is_some_and(|agent| agent.circumstance().atomic().is_some())
        };
        let (before, was_locked) = (shared(self.world()), is_locked(self.world()));
        let held = self.simulation().network().held().len();
        let (pause, footprint) = footprint::record(|| {
            owner(self.world(), item)
                .into_iter()
                .for_each(Agent::note_coupling);
            self.play.make(workers, &item.as_move(fate));
            let pause = self.advance(mover.setting, workers);
            owner(self.world(), item)
                .into_iter()
                .for_each(Agent::note_coupling);
            pause
        });
        lesson.add_move(footprint);
        lesson.is_wide |= before != shared(self.world())
            || item.what == What::Deadline
            || self.simulation().has_stalled();
        lesson.takes_lock = !was_locked && is_locked(self.world());
        lesson.has_stalled = self.simulation().has_stalled();
        // Held mail is released in the order of its sending.
        let newly_held = self.simulation().network().held().iter().skip(held);
        lesson.accesses.extend(newly_held.map(route_of));
        pause
    }

    /// Carries out the lines of the script, up to a choice or the end.
    fn follow_script(
        &mut self,
        mover: &Mover,
        workers: &mut Workers,
        (mut at, mut after): (Moment, (u64, Duration)),
        lesson: &mut Lesson,
    ) -> Result<(), Diagnostic> {
        loop {
            // Work that is left gets new items, at the time of these lines.
            self.items
                .retain(|item| item.what != What::Deadline && !item.is_work());
            let clock = self.simulation().now();
            if self.items.is_empty() {
                (self.zone, self.origin, self.phase) = (Zone::default(), clock, self.phase + 1);
                (at, after) = (Moment::ORIGIN, (0, 0));
            }
            let (pause, footprint) = footprint::record(|| {
                let pause = self.advance(mover.setting, workers);
                self.world().agents().for_each(Agent::note_coupling);
                pause
            });
            lesson.add_lines(footprint);
            lesson.has_stalled |= self.simulation().has_stalled();
            let pause = pause?;
            let mut source = Source {
                at,
                clock,
                after,
                name: hash_of(self.play.progress().0),
                focus: 0,
                made: 0,
            };
            // What the script makes is no part of the future of the move that happened to come last.
            let mut own = Lesson::default();
            self.take_stock(
                mover,
                &mut source,
                &vec![true; self.world().population()],
                &mut own,
            );
            if let Some(deadline) = self
                .simulation()
                .deadline()
                .filter(|_| pause == Pause::Choice)
            {
                let left = duration(deadline.saturating_sub(clock)) - 1;
                let item = self.new_item(&mut source, What::Deadline, 0, 0, (left, left));
                self.items.push(item);
                own.has_timers = true;
            }
            lesson.sights.extend(own.sights);
            lesson.has_timers |= own.has_timers;
            lesson.has_delays |= own.has_delays;
            lesson.most_ids = lesson.most_ids.max(own.most_ids);
            if pause != Pause::Line {
                self.has_ended = pause == Pause::End;
                return Ok(());
            }
        }
    }
}

/// Mail on one route keeps the order of the moves that send it.
fn route_of(parcel: &Parcel) -> Access {
    Access {
        agent: parcel.message.from.stable_hash(),
        place: Place::whole(Region::Route(parcel.message.to.stable_hash())),
        how: Use::Write,
    }
}
