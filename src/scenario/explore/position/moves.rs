//! Takes a position from one choice to the next, and gathers what that teaches.

use super::{Mover, Position, Source, duration, route_of};
use crate::agent::Agent;
use crate::footprint::{self, Sight, hash_of, is_like_generated_id};
use crate::scenario::explore::item::{Choice, Fate, Item, What};
use crate::scenario::explore::knowledge::Lesson;
use crate::scenario::explore::setting::{Mishaps, Setting};
use crate::scenario::explore::zone::{Duration, Moment, Zone};
use crate::scenario::play::Pause;
use crate::syntax::Diagnostic;
use crate::world::{Workers, World};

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
