//! A hash of an agent that leaves out what its program cannot tell: counters, indexes, the order of protocol
//! messages, when its timers are due, and any other order or number that it has not been seen to look at.
//!
//! Structs are taken apart without `..`, so that a new field must be counted or left out on purpose.

use std::collections::BTreeSet;
use std::hash::{BuildHasher, Hash, Hasher};

use foldhash::quality::{FixedState, FoldHasher};

use super::circumstance::{Event, Queued};
use super::cycle::{self, Task};
use super::enactment::{EnactmentId, TimeUse};
use super::handle::Agent;
use super::host::TimerKey;
use super::intention::{Frame, FrameExtra, Id, Intention, Loop};
use super::state::State;
use super::waits::{Timer, Until, Wait};
use crate::footprint::hash_of;

/// What counts in a fingerprint only if the program can tell it.
#[derive(Clone, Default, PartialEq)]
pub(crate) struct Visible {
    /// The order of the clauses of all predicates.
    pub belief_order: bool,
    /// The keys of other predicates whose order counts.
    pub ordered_predicates: BTreeSet<u64>,
    /// The order in which intentions started and began to wait, and in which timers were set.
    pub ages: bool,
    /// The order of the event queue and of the intentions that are ready.
    pub queues: bool,
    /// The numbers of intentions and messages, the next ones too.
    pub numbers: bool,
    /// When waits began, and when messages were observed.
    pub times: bool,
}

/// A label is a hash of what a timer or task is about. It stays the same whatever else the agent does.
pub(crate) struct Survey {
    /// Agents that have the same fingerprint behave alike from now on, if their timers expire alike.
    pub fingerprint: u64,
    /// Each with its label, and a number that tells it from others with that label.
    pub timers: Vec<(TimerKey, u64, usize)>,
    /// Each with its label, and whether an atomic plan holds it back.
    pub tasks: Vec<(Task, u64, bool)>,
}

struct Surveyor<'a> {
    agent: &'a Agent,
    visible: &'a Visible,
    /// Each with its label. An intention is hashed as its index here.
    intentions: Vec<(Id, u64)>,
}

fn hash_all(hashes: impl IntoIterator<Item = u64>, is_ordered: bool) -> u64 {
    let hashes = hashes.into_iter();
    match is_ordered {
        true => hashes.fold(0, |all, next| hash_of((all, next))),
        false => hashes.fold(0, |all, next| all.wrapping_add(hash_of(next))),
    }
}

impl Agent {
    pub fn survey(&self, visible: &Visible) -> Survey {
        let mut surveyor = Surveyor {
            agent: self,
            visible,
            intentions: Vec::new(),
        };
        let ids = self.circumstance().ids().into_iter();
        surveyor.intentions = ids.map(|id| (id, surveyor.intention_label(id))).collect();
        if !visible.ages {
            surveyor.intentions.sort_by_key(|(_, label)| *label);
        }
        let timers = self.waits().timers();
        let timers: Vec<_> = timers
            .map(|(key, timer)| surveyor.timer(*key, timer))
            .collect();
        // The functions in initial beliefs and goals are computed before anything else.
        let start = self
            .state
            .lacks_start_values
            .then_some((Task::Receive, false));
        let tasks = start
            .into_iter()
            .chain(cycle::tasks(&self.state).filter(|_| start.is_none()));
        Survey {
            fingerprint: surveyor.fingerprint(&timers),
            timers,
            tasks: tasks
                .map(|(task, is_held)| (task, surveyor.task_label(task), is_held))
                .collect(),
        }
    }
}

impl Surveyor<'_> {
    fn fingerprint(&self, timers: &[(TimerKey, u64, usize)]) -> u64 {
        let State {
            beliefs: _,
            plans,
            mailbox,
            circumstance,
            waits: _,
            enactments,
            collections,
            settings,
            random,
            percepts,
            // Only an environment that sends changes asks for it, and a search has none.
            has_lost_percept: _,
            asleep,
            has_own_choices: _,
            overran: _,
            lacks_start_values,
        } = &self.agent.state;
        let hasher = &mut FixedState::default().build_hasher();
        let code = self.agent.program.code.all().iter();
        let mut files: Vec<&str> = code
            .filter_map(|code| Some(code.term.span()?.source.name.as_str()))
            .collect();
        files.dedup();
        let percepts = Vec::from_iter(percepts.iter().flat_map(|all| all.iter()));
        (
            &self.agent.name,
            files,
            collections,
            settings,
            random,
            percepts,
            asleep,
            lacks_start_values,
        )
            .hash(hasher);
        if let Some(library) = plans.changed() {
            let entries = library.entries().iter();
            hash_all(
                entries.map(|entry| hash_of((&entry.code, &entry.term))),
                true,
            )
            .hash(hasher);
            (library.functions(), library.labels_made()).hash(hasher);
        }
        if self.visible.numbers {
            (circumstance.started(), mailbox.counter()).hash(hasher);
        }
        if let Some(enactments) = enactments {
            let counts = (enactments.fresh_count(), enactments.violations());
            (enactments.locals(), counts, enactments.turns().failed()).hash(hasher);
            enactments.records().hash(hasher);
            let reads_times =
                !enactments.records().is_empty() || self.agent.program.time_use == TimeUse::Asks;
            if self.visible.times && reads_times {
                (enactments.locals().iter()).for_each(|local| local.hash_times(hasher));
            }
        }
        (
            self.beliefs(),
            self.mail(),
            self.circumstance(),
            self.waits(timers),
        )
            .hash(hasher);
        hasher.finish()
    }

    fn beliefs(&self) -> u64 {
        let predicates = self.agent.beliefs().all_predicates().iter();
        let each = predicates
            .filter(|predicate| predicate.len() > 0)
            .map(|predicate| {
                let is_ordered = self.visible.belief_order
                    || predicate.has_rules()
                    || self.visible.ordered_predicates.contains(&predicate.key());
                let clauses = predicate.clauses();
                hash_all(
                    clauses.map(|clause| hash_of((&clause.head, &clause.annots, &clause.rule))),
                    is_ordered,
                )
            });
        hash_all(each, false)
    }

    fn mail(&self) -> u64 {
        let mailbox = self.agent.mailbox();
        let reads_numbers = self.agent.library().features().kqml_plans;
        let messages = mailbox
            .messages()
            .iter()
            .map(|message| message.identity(reads_numbers));
        hash_all(messages.chain(mailbox.inputs().map(hash_of)), true)
    }

    fn index_of(&self, id: Id) -> Option<usize> {
        self.intentions.iter().position(|(other, _)| *other == id)
    }

    fn label_of(&self, id: Id) -> u64 {
        self.index_of(id).map_or(0, |at| self.intentions[at].1)
    }

    fn indexes(&self, ids: impl IntoIterator<Item = Id>, is_ordered: bool) -> u64 {
        hash_all(
            ids.into_iter().map(|id| hash_of(self.index_of(id))),
            is_ordered,
        )
    }

    fn circumstance(&self) -> u64 {
        let (circumstance, is_ordered) = (self.agent.circumstance(), self.visible.queues);
        let events = circumstance.queue().iter().map(|queued| {
            let intention = queued
                .as_event()
                .and_then(|event| self.index_of(event.intention?));
            hash_of((self.event_label(queued), intention))
        });
        let intentions = self
            .intentions
            .iter()
            .map(|&(id, label)| hash_of((label, self.links(id))));
        hash_of((
            (circumstance.suspended_goals(), circumstance.requeued()),
            (hash_all(events, is_ordered), hash_all(intentions, true)),
            self.indexes(circumstance.ready().iter().copied(), is_ordered),
            self.indexes(circumstance.atomic(), true),
            self.indexes(circumstance.scoped().iter().copied(), true),
        ))
    }

    /// The other intentions that this one refers to.
    fn links(&self, id: Id) -> u64 {
        let intention = &self.agent.circumstance()[id];
        let extras = intention
            .frames
            .iter()
            .filter_map(|frame| frame.extra.as_deref());
        let reactions = extras.flat_map(|extra| &extra.reactions);
        let running = reactions.filter_map(|it| Some(hash_of((self.index_of(it.id)?, &it.goal))));
        hash_of((
            self.indexes(intention.parent, true),
            self.indexes(self.agent.waits().branches_of(id).iter().copied(), true),
            hash_all(running, true),
        ))
    }

    fn event_label(&self, queued: &Queued) -> u64 {
        match queued {
            Queued::Event(Event {
                trigger,
                intention,
                failure: _,
            }) => hash_of((trigger, intention.map(|id| self.label_of(id)))),
            Queued::Turn(turn) => hash_of(turn.as_ref().map(|it| (it, self.due_in(it)))),
        }
    }

    fn due_in(&self, enactment: &EnactmentId) -> u64 {
        let all = self.agent.enactments().into_iter();
        hash_all(
            all.flat_map(|all| all.turns().due_in(enactment))
                .map(hash_of),
            true,
        )
    }

    fn task_label(&self, task: Task) -> u64 {
        match task {
            Task::Receive => self.mail(),
            Task::Event(at) => self.event_label(&self.agent.circumstance().queue()[at]),
            Task::Step(id) => self.label_of(id),
        }
    }

    fn intention_label(&self, id: Id) -> u64 {
        let Intention {
            number,
            frames,
            status,
            suspended,
            parent: _,
            asker,
            failures,
        } = &self.agent.circumstance()[id];
        let hasher = &mut FixedState::default().build_hasher();
        let number = self.visible.numbers.then_some(number);
        (number, status, suspended, asker, failures, frames.len()).hash(hasher);
        frames
            .iter()
            .for_each(|frame| self.add_frame(frame, hasher));
        let attendance = self
            .agent
            .enactments()
            .and_then(|all| all.turns().attendance(id));
        let turn = attendance.and_then(|attendance| attendance.turn.as_ref());
        (attendance, turn.map(|turn| self.due_in(turn))).hash(hasher);
        if let Some(wait) = self.agent.waits().of(id) {
            self.add_wait(wait, hasher);
        }
        hasher.finish()
    }

    fn add_frame(&self, frame: &Frame, hasher: &mut FoldHasher) {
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
        (
            plan,
            trigger,
            base,
            next,
            last,
            atomic,
            awaiting,
            extra.is_some(),
            slots.len(),
        )
            .hash(hasher);
        slots.iter().for_each(|slot| slot.hash(hasher));
        let Some(FrameExtra {
            loops,
            bound_trigger,
            deadline: _,
            completing,
            scopes,
            reactions: _,
        }) = extra.as_deref()
        else {
            return;
        };
        (loops.len(), bound_trigger, completing, scopes).hash(hasher);
        for running in loops {
            let Loop {
                slot_count,
                unbound,
                search: _,
                solutions,
                taken,
            } = running;
            let left = hash_all(solutions.iter().skip(*taken).map(hash_of), true);
            (
                slot_count,
                unbound,
                self.agent.search_of(frame, running),
                left,
            )
                .hash(hasher);
        }
    }

    fn add_wait(&self, wait: &Wait, hasher: &mut FoldHasher) {
        let Wait {
            until,
            since,
            timeout,
            elapsed,
        } = wait;
        let since = (self.visible.times && elapsed.is_some()).then_some(since);
        (
            std::mem::discriminant(until),
            since,
            timeout.map(f64::to_bits),
            elapsed,
        )
            .hash(hasher);
        match until {
            Until::Time | Until::GoalCondition => {}
            Until::Event(term) | Until::Condition(term) => term.hash(hasher),
            Until::Answer(ask) => ask.hash(hasher),
            Until::Request {
                ticket,
                result,
                is_action,
                sequel,
            } => (ticket, result, is_action, sequel).hash(hasher),
            Until::Branches {
                running: _,
                needs_all,
            } => needs_all.hash(hasher),
        }
    }

    fn timer(&self, key: TimerKey, timer: &Timer) -> (TimerKey, u64, usize) {
        let (id, label) = match timer {
            Timer::Timeout(id) => (Some(*id), self.label_of(*id)),
            Timer::Post(trigger) => (None, hash_of(trigger)),
            Timer::Commitments(_) => (None, hash_of("commitments")),
            Timer::Deadline { intention, depth } => {
                let frame = self.agent.circumstance()[*intention].frames.get(*depth);
                (
                    Some(*intention),
                    hash_of((depth, frame.map(|frame| &frame.trigger))),
                )
            }
        };
        (key, label, id.and_then(|id| self.index_of(id)).unwrap_or(0))
    }

    fn waits(&self, timers: &[(TimerKey, u64, usize)]) -> u64 {
        let (waits, is_ordered) = (self.agent.waits(), self.visible.ages);
        let mut timers = timers.to_vec();
        timers.sort_by_key(|((_, number), ..)| *number);
        let timers = timers
            .iter()
            .map(|((due, _), label, index)| hash_of((*due == 0, label, index)));
        // One change wakes its waiters in the order of their arrival.
        let is_woken = |id: &Id| {
            waits
                .of(*id)
                .is_some_and(|wait| matches!(wait.until, Until::Event(_) | Until::Condition(_)))
        };
        let ids = self.intentions.iter().map(|(id, _)| *id);
        let mut waiting: Vec<Id> = ids.filter(|id| is_ordered && is_woken(id)).collect();
        waiting.sort_by_key(|&id| waits.arrival_of(id));
        hash_of((
            hash_all(timers, is_ordered),
            self.indexes(waiting, true),
            hash_all(
                (waits.pending()).map(|form| hash_of((form, waits.is_swept(form)))),
                true,
            ),
        ))
    }
}
