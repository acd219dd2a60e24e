//! A hash of an idle agent that leaves out what no program can tell: counters, ids, indexes and the order of
//! protocol messages.
//!
//! Structs are taken apart without `..`, so that a new field must be counted or left out on purpose.

use std::hash::{DefaultHasher, Hash, Hasher};

use super::circumstance::{Circumstance, Event, Queued};
use super::enactment::Enactments;
use super::handle::Agent;
use super::intention::{Frame, FrameExtra, Id, Intention, Loop};
use super::state::State;
use super::waits::{Timer, Until, Wait, Waits};

struct Fingerprint<'a> {
    agent: &'a Agent,
    hasher: DefaultHasher,
    /// Oldest first. An intention is hashed as its index here.
    ids: Vec<Id>,
}

impl Agent {
    /// Agents that have the same fingerprint behave alike from now on.
    pub fn fingerprint(&self) -> u64 {
        let State {
            beliefs,
            plans,
            mailbox,
            circumstance,
            waits,
            enactments,
            collections,
            settings,
            random,
            percepts,
            asleep,
            has_own_choices: _,
        } = &self.state;
        let mut print = Fingerprint {
            agent: self,
            hasher: DefaultHasher::new(),
            ids: circumstance.ids(),
        };
        let code = self.program.code.all().iter();
        let mut files: Vec<&str> = code
            .filter_map(|code| Some(code.term.span()?.source.name.as_str()))
            .collect();
        files.dedup();
        print.add((
            &self.name,
            files,
            collections,
            settings,
            random,
            percepts.as_deref().unwrap_or_default(),
            asleep,
        ));
        print.add_all(
            beliefs
                .clauses()
                .map(|clause| (&clause.head, &clause.annots, &clause.rule)),
        );
        if let Some(library) = plans.changed() {
            print.add_all(
                library
                    .entries()
                    .iter()
                    .map(|entry| (&entry.code, &entry.term)),
            );
            print.add((library.functions(), library.labels_made()));
        }
        print.add(mailbox.messages());
        print.add_all(mailbox.inputs());
        print.add_circumstance(circumstance, waits);
        print.add_waits(waits);
        enactments
            .iter()
            .for_each(|enactments| print.add_enactments(enactments, circumstance));
        print.hasher.finish()
    }
}

impl Fingerprint<'_> {
    fn add(&mut self, value: impl Hash) {
        value.hash(&mut self.hasher);
    }

    /// The count marks where the items end.
    fn add_all(&mut self, items: impl IntoIterator<Item: Hash>) {
        let count = items.into_iter().map(|item| self.add(item)).count();
        self.add(count);
    }

    fn index_of(&self, id: Option<Id>) -> Option<usize> {
        self.ids.iter().position(|&other| Some(other) == id)
    }

    fn add_ids(&mut self, ids: impl IntoIterator<Item = Id>) {
        let indexes: Vec<_> = ids.into_iter().map(|id| self.index_of(Some(id))).collect();
        self.add(indexes);
    }

    fn add_circumstance(&mut self, circumstance: &Circumstance, waits: &Waits) {
        self.add((
            circumstance.suspended_goals(),
            circumstance.requeued(),
            circumstance.queue().len(),
            self.ids.len(),
        ));
        for queued in circumstance.queue() {
            match queued {
                Queued::Event(Event {
                    trigger,
                    intention,
                    failure: _,
                }) => self.add((trigger, self.index_of(*intention))),
                Queued::Turn(enactment) => self.add(enactment),
            }
        }
        for (id, intention) in circumstance.intentions() {
            let Intention {
                number: _,
                frames,
                status,
                suspended,
                parent,
                asker,
                failures,
            } = intention;
            self.add((
                status,
                suspended,
                self.index_of(*parent),
                asker,
                failures,
                frames.len(),
            ));
            frames.iter().for_each(|frame| self.add_frame(frame));
            waits
                .of(id)
                .into_iter()
                .for_each(|wait| self.add_wait(wait));
        }
        self.add_ids(circumstance.ready().iter().copied());
        self.add_ids(circumstance.atomic());
        self.add_ids(circumstance.scoped().iter().copied());
    }

    fn add_frame(&mut self, frame: &Frame) {
        let Frame {
            plan,
            trigger,
            slots,
            base,
            next,
            last,
            atomic,
            awaiting,
            extra,
        } = frame;
        self.add((
            plan,
            trigger,
            base,
            next,
            last,
            atomic,
            awaiting,
            extra.is_some(),
        ));
        self.add_all(slots.iter());
        if let Some(FrameExtra {
            loops,
            bound_trigger,
            deadline: _,
            completing,
            scopes,
            reactions,
        }) = extra.as_deref()
        {
            self.add((loops.len(), bound_trigger, completing, scopes));
            let running = reactions
                .iter()
                .filter_map(|it| Some((self.index_of(Some(it.id))?, &it.goal)));
            self.add(running.collect::<Vec<_>>());
            loops.iter().for_each(|it| self.add_loop(frame, it));
        }
    }

    fn add_loop(&mut self, frame: &Frame, running: &Loop) {
        let Loop {
            slot_count,
            unbound,
            search: _,
            solutions,
            taken,
        } = running;
        self.add((slot_count, unbound, self.agent.search_of(frame, running)));
        self.add_all(solutions.iter().skip(*taken));
    }

    fn add_wait(&mut self, wait: &Wait) {
        let Wait {
            until,
            since,
            timeout,
            elapsed,
        } = wait;
        self.add((
            std::mem::discriminant(until),
            since,
            timeout.map(f64::to_bits),
            elapsed,
        ));
        match until {
            Until::Time | Until::GoalCondition => {}
            Until::Event(term) | Until::Condition(term) => self.add(term),
            Until::Answer(ask) => self.add(ask),
            Until::Request {
                ticket,
                result,
                is_action,
            } => self.add((ticket, result, is_action)),
            Until::Branches { running, needs_all } => {
                self.add(needs_all);
                self.add_ids(running.iter().copied());
            }
        }
    }

    fn add_waits(&mut self, waits: &Waits) {
        for ((due, _), timer) in waits.timers() {
            self.add((due, std::mem::discriminant(timer)));
            match timer {
                Timer::Timeout(id) => self.add_ids([*id]),
                Timer::Post(trigger) => self.add(trigger),
                Timer::Deadline { intention, depth } => {
                    self.add((self.index_of(Some(*intention)), depth))
                }
            }
        }
        // One change wakes its waiters in the order of their arrival.
        let is_woken = |id: &Id| {
            waits
                .of(*id)
                .is_some_and(|wait| matches!(wait.until, Until::Event(_) | Until::Condition(_)))
        };
        let mut waiting: Vec<Id> = self.ids.iter().copied().filter(is_woken).collect();
        waiting.sort_by_key(|&id| waits.arrival_of(id));
        self.add_ids(waiting);
        self.add_all(waits.pending());
    }

    fn add_enactments(&mut self, enactments: &Enactments, circumstance: &Circumstance) {
        let turns = enactments.turns();
        self.add((
            enactments.locals(),
            enactments.fresh_count(),
            enactments.violations(),
            turns.failed(),
        ));
        let attendances: Vec<_> = self.ids.iter().map(|&id| turns.attendance(id)).collect();
        let held = attendances
            .iter()
            .flatten()
            .filter_map(|attendance| attendance.turn.as_ref());
        let queued = circumstance
            .queue()
            .iter()
            .filter_map(|queued| match queued {
                Queued::Turn(enactment) => Some(enactment),
                Queued::Event(_) => None,
            });
        queued
            .chain(held)
            .for_each(|enactment| self.add_all(turns.due_in(enactment)));
        self.add(attendances);
    }
}
