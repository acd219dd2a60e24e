//! Keeps the items of a position in step with its simulation.

use super::{Mover, Position, Source, duration, route_of};
use crate::agent::{Survey, Task};
use crate::footprint::{Access, Place, Region, Sight, Use, hash_of};
use crate::scenario::explore::item::{Cause, Item, What};
use crate::scenario::explore::knowledge::Lesson;
use crate::scenario::explore::zone::Duration;
use crate::scenario::network::{Arrival, Parcel};
use crate::scenario::schedule::Pace;
use crate::term::Sym;
use crate::world::HeldTimer;

impl Position {
    /// `touched` says for each agent whether it may have changed.
    pub(super) fn take_stock(
        &mut self,
        mover: &Mover,
        source: &mut Source,
        touched: &[bool],
        lesson: &mut Lesson,
    ) {
        let (mut surveys, mut agents) = (Vec::new(), Vec::new());
        for (at, agent) in self.world().agents().enumerate() {
            let name = agent.name().stable_hash();
            match self.agents.get(at) {
                Some(&(known, fingerprint)) if known == name && !touched[at] => {
                    agents.push((name, fingerprint))
                }
                _ => {
                    let survey = agent.survey(mover.lens.visible(name));
                    agents.push((name, survey.fingerprint));
                    surveys.push((agent.name().clone(), survey));
                    let ids = agent.enactments().map_or(0, |all| all.fresh_count());
                    lesson.most_ids = lesson.most_ids.max(ids);
                }
            }
        }
        self.agents = agents;
        self.drop_stale_items(&mut surveys, lesson);
        let old = self.items.len();
        self.add_mail(mover, source, lesson);
        for (name, survey) in surveys {
            self.add_timers_and_tasks(mover, source, (&name, survey), lesson);
        }
        self.add_world_items(source, lesson);
        lesson
            .made
            .extend(self.items[old..].iter().map(|item| item.label));
    }

    /// Leaves in the surveys only what has no item yet.
    fn drop_stale_items(&mut self, surveys: &mut [(Sym, Survey)], lesson: &mut Lesson) {
        let simulation = self.play.simulation();
        let world = simulation.world();
        self.items.retain_mut(|item| {
            let survey = surveys
                .iter_mut()
                .find(|(name, _)| name.stable_hash() == item.agent);
            let stays = match (&mut item.what, survey) {
                (What::Mail(at), _) => simulation.network().parcel(*at).is_some(),
                (What::Timer(HeldTimer::Agent(_, key)), Some((_, survey))) => {
                    let at = survey.timers.iter().position(|(other, ..)| other == key);
                    let found = at.map(|at| survey.timers.remove(at));
                    found
                        .map(|(_, label, index)| item.identity = hash_of((label, index)))
                        .is_some()
                }
                (What::Task(_, task), Some((_, survey))) => {
                    let at = survey
                        .tasks
                        .iter()
                        .position(|&(task, label, _)| task_identity(task, label) == item.identity);
                    let found = at.map(|at| survey.tasks.remove(at));
                    found
                        .map(|(now, _, is_held)| (*task, item.is_held) = (now, is_held))
                        .is_some()
                }
                (What::Timer(HeldTimer::Agent(name, _)) | What::Task(name, _), None) => {
                    world.is_here(name)
                }
                (What::Timer(timer), _) => world.held_timers().any(|other| other == *timer),
                (What::Round, _) => simulation.offers_round(),
                (What::Deadline, _) => true,
            };
            lesson.cancelled.extend((!stays).then_some(item.label));
            stays
        });
    }

    /// `about` says what it is, and `window` how long after its source it may come.
    pub(super) fn new_item(
        &mut self,
        source: &mut Source,
        what: What,
        agent: u64,
        about: u64,
        window: (Duration, Duration),
    ) -> Item {
        let (parent, offset) = source.after;
        source.made += 1;
        Item {
            // Under another line of the script, the same message may lead to other things.
            label: hash_of((
                self.play.progress().0,
                std::mem::discriminant(&what),
                agent,
                about,
            )) | 1,
            what,
            agent,
            identity: about,
            at: self
                .zone
                .between(source.at.plus(window.0), source.at.plus(window.1)),
            copy_by: None,
            may_be_lost: false,
            queue: None,
            is_held: false,
            focus: source.focus,
            cause: Cause {
                id: hash_of((source.name, source.made)) | 1,
                earliest: (parent, offset + window.0),
                latest: (parent, offset + window.1),
            },
        }
    }

    pub(super) fn copy_of(&mut self, original: &Item, source: &mut Source) -> Item {
        Item {
            label: hash_of(original.label) | 1,
            at: self
                .zone
                .between(original.at, original.copy_by.unwrap_or(original.at)),
            copy_by: None,
            may_be_lost: false,
            cause: Cause {
                id: hash_of((source.name, 0)) | 1,
                earliest: source.after,
                latest: original.cause.latest,
            },
            ..original.clone()
        }
    }

    fn add_mail(&mut self, mover: &Mover, source: &mut Source, lesson: &mut Lesson) {
        let arrivals = self.items.iter().filter_map(|item| match item.what {
            What::Mail(at) => Some(at),
            _ => None,
        });
        let newest = arrivals.max();
        let moving = self
            .simulation()
            .network()
            .moving()
            .filter(|(at, _)| Some(*at) > newest);
        let sent: Vec<(Arrival, Parcel)> =
            moving.map(|(at, parcel)| (at, parcel.clone())).collect();
        for (at, parcel) in sent {
            let (message, delay) = (&parcel.message, duration(parcel.delay()));
            lesson.has_delays |= delay > 0;
            let delay = if mover.lens.uses_delays { delay } else { 0 };
            let faults = (
                parcel.may_be_lost(),
                parcel.may_be_doubled(),
                parcel.keeps_order(),
            );
            let about = hash_of((
                &message.from,
                &message.performative,
                &message.content,
                &message.instance,
                faults,
            ));
            let item = Item {
                identity: self.simulation().identity(&parcel),
                copy_by: parcel.may_be_doubled().then(|| source.at.plus(delay)),
                may_be_lost: parcel.may_be_lost(),
                queue: parcel
                    .keeps_order()
                    .then(|| hash_of((&message.from, &message.to))),
                ..self.new_item(
                    source,
                    What::Mail(at),
                    message.to.stable_hash(),
                    about,
                    (0, delay),
                )
            };
            self.items.push(item);
            lesson
                .accesses
                .extend(parcel.keeps_order().then(|| route_of(&parcel)));
            if self.simulation().reads_numbers(&message.to) {
                lesson
                    .sights
                    .push((message.from.stable_hash(), Sight::Numbers));
            }
        }
    }

    fn add_timers_and_tasks(
        &mut self,
        mover: &Mover,
        source: &mut Source,
        (name, survey): (&Sym, Survey),
        lesson: &mut Lesson,
    ) {
        let agent = name.stable_hash();
        for (key @ (due, _), label, index) in
            survey.timers.into_iter().filter(|((due, _), ..)| *due > 0)
        {
            let length = duration(due.saturating_sub(source.clock));
            let what = What::Timer(HeldTimer::Agent(name.clone(), key));
            let item = Item {
                identity: hash_of((label, index)),
                queue: Some(hash_of((agent, length))),
                ..self.new_item(
                    source,
                    what,
                    agent,
                    hash_of((label, length)),
                    (length, length),
                )
            };
            lesson
                .timers
                .extend((length > 0).then_some((item.label, length)));
            self.items.push(item);
            lesson.has_timers = true;
            lesson.accesses.push(Access {
                agent,
                place: Place::whole(Region::Timers(length as u64)),
                how: Use::Append,
            });
        }
        for (task, label, is_held) in survey
            .tasks
            .into_iter()
            .filter(|_| mover.pace == Pace::Tasks)
        {
            let what = What::Task(name.clone(), task);
            let item = self.new_item(source, what, agent, task_identity(task, label), (0, 0));
            self.items.push(Item { is_held, ..item });
        }
    }

    fn add_world_items(&mut self, source: &mut Source, lesson: &mut Lesson) {
        let world = self.world();
        let shutdowns = world
            .shutdowns()
            .map(|(due, name)| (HeldTimer::Shutdown(name.clone(), due), name.stable_hash()));
        let stop = world
            .stop()
            .filter(|(due, _)| *due > 0)
            .map(|(due, _)| (HeldTimer::Stop(due), 0));
        let timers = shutdowns.chain(stop).map(|(timer, about)| {
            let length = duration(timer.due().saturating_sub(source.clock));
            (What::Timer(timer), about, length)
        });
        let round = self
            .simulation()
            .offers_round()
            .then_some((What::Round, 0, 0));
        let all = timers
            .chain(round)
            .filter(|(what, ..)| self.items.iter().all(|item| item.what != *what));
        for (what, about, length) in all.collect::<Vec<_>>() {
            let item = self.new_item(source, what, 0, about, (length, length));
            lesson.has_timers |= item.is_timer();
            self.items.push(item);
        }
    }
}

fn task_identity(task: Task, label: u64) -> u64 {
    hash_of((std::mem::discriminant(&task), label))
}
