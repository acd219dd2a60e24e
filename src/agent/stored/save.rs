//! Turns an agent, or what has changed in it, into the stored types.

use std::collections::BTreeSet;
use std::sync::Arc;

use im::ordmap::DiffItem;

use super::outer_frames::{OuterFrames, progress};
use super::save_collections::save_collections;
use super::steps::StepPaths;
use super::temporaries::Temporaries;
use crate::agent::beliefs::{BeliefBase, Clause};
use crate::agent::code::{CodeRef, Library, Program, StepKind};
use crate::agent::collections::Collections;
use crate::agent::intention::{
    Event, Frame, FrameExtra, Goal, Id, Loop, Status, Timer, TimerKey, Wait, Waiting,
};
use crate::agent::native::Announcement;
use crate::agent::state::Rare;
use crate::agent::{Agent, Input, State};
use crate::protocol::adapter::{LocalState, Vocabulary};
use crate::snapshot::{self as stored, Changes, Difference, SetChanges};
use crate::term::{Annotations, Prefix, Slots, Term, names};

/// The large parts of an agent, as they were when it was last saved. It shares their storage with the agent.
#[derive(Default)]
pub(crate) struct Saved {
    is_tracked: bool,
    beliefs: BeliefBase,
    local_states: Vec<LocalState>,
    pending: im::OrdMap<Announcement, Vec<u64>>,
    scheduled: BTreeSet<TimerKey>,
    percepts: Vec<Term>,
    library: Option<Arc<Library>>,
    collections: Collections,
    outer_frames: OuterFrames,
}

impl Agent {
    /// The vocabularies are those of its program.
    pub fn to_stored(&self, vocabularies: &[Vocabulary]) -> stored::Agent {
        let all = self.state.intentions.ids();
        let changes = changes(self, vocabularies, &mut Saved::default(), &all, Vec::new());
        changes.into_agent(self.name().clone())
    }

    /// What has changed since the last call, or everything if `saved` is new. Only one `Saved` may follow an agent.
    pub fn take_changes(&mut self, saved: &mut Saved, vocabularies: &[Vocabulary]) -> Changes {
        let (changed, ended) = match self.state.intentions.take_changes() {
            changes if saved.is_tracked => changes,
            _ => (self.state.intentions.ids(), Vec::new()),
        };
        let changes = changes(self, vocabularies, saved, &changed, ended);
        saved.is_tracked = true;
        saved.beliefs = self.state.beliefs.clone();
        saved.local_states = self.state.local_states().to_vec();
        saved.library = self.state.library.clone();
        if let Some(rare) = &self.state.rare {
            saved.pending = rare.enacting.pending.clone();
            saved.collections = rare.collections.clone();
            if changes.scheduled.is_some() {
                saved.scheduled = rare.scheduled.clone();
            }
            if changes.percepts.is_some() {
                saved.percepts = rare.percepts.clone();
            }
        }
        changes
    }
}

fn changes(
    agent: &Agent,
    vocabularies: &[Vocabulary],
    saved: &mut Saved,
    changed: &[Id],
    ended: Vec<u64>,
) -> Changes {
    let none = Rare::default();
    let mut saver = Saver {
        program: &agent.program,
        state: &agent.state,
        rare: agent.state.rare.as_deref().unwrap_or(&none),
        vocabularies,
        paths: StepPaths::default(),
    };
    let is_new = |library: &&Arc<Library>| {
        saved
            .library
            .as_ref()
            .is_none_or(|old| !Arc::ptr_eq(old, library))
    };
    let rare = saver.rare;
    ended
        .iter()
        .for_each(|&number| saved.outer_frames.forget(number));
    let intentions = changed.iter().map(|&id| {
        let unchanged_blocks = saved.outer_frames.update(&agent.state.intentions[id]);
        let intention = saver.intention(id, unchanged_blocks * stored::FRAMES_PER_BLOCK);
        stored::IntentionChange {
            unchanged_blocks,
            intention,
        }
    });
    let intentions = intentions.collect();
    let mut changes = Changes {
        circumstance: saver.circumstance(),
        intentions,
        ended,
        scheduled: (rare.scheduled != saved.scheduled).then(|| saver.scheduled()),
        percepts: (rare.percepts != saved.percepts).then(|| rare.percepts.clone()),
        library: agent
            .state
            .library
            .as_ref()
            .filter(is_new)
            .map(|new| library(new)),
        queues: Vec::new(),
        sets: saver.sets_since(saved),
    };
    save_collections(&saved.collections, &rare.collections, &mut changes);
    changes
}

struct Saver<'a> {
    program: &'a Program,
    state: &'a State,
    rare: &'a Rare,
    vocabularies: &'a [Vocabulary],
    paths: StepPaths,
}

impl Saver<'_> {
    fn number(&self, id: Id) -> u64 {
        self.state.intentions[id].number
    }

    fn enabled(&self, (target, key): &Announcement) -> stored::Enabled {
        self.vocabularies[target.part].write_enabled(target.schema, key)
    }

    fn sets_since(&self, saved: &Saved) -> SetChanges {
        let beliefs = self
            .state
            .beliefs
            .changes_since(&saved.beliefs)
            .into_iter()
            .map(|change| stored::PredicateChange {
                predicate: change.sample.clone(),
                put: change
                    .put
                    .into_iter()
                    .map(|it| (it.order, clause(it)))
                    .collect(),
                dropped: change.dropped,
            });
        let mut local_states = Vec::new();
        for (part, local) in self.state.local_states().iter().enumerate() {
            let records = match saved.local_states.get(part) {
                Some(earlier) => local.records_since(earlier),
                None => local.all_records(),
            };
            local_states.extend(
                (!records.is_empty()).then(|| self.vocabularies[part].write_records(records)),
            );
        }
        let mut pending = Difference::default();
        for difference in saved.pending.diff(&self.rare.enacting.pending) {
            match difference {
                DiffItem::Add(added, _) => pending.added.push(self.enabled(added)),
                DiffItem::Remove(removed, _) => pending.removed.push(self.enabled(removed)),
                DiffItem::Update { .. } => {}
            }
        }
        SetChanges {
            beliefs: beliefs.collect(),
            local_states,
            pending,
            ..SetChanges::default()
        }
    }

    fn scheduled(&self) -> Vec<(stored::Timer, stored::Goal)> {
        let event = |key: &TimerKey| match self.state.timers.get(key)? {
            Timer::Post(event) => Some((timer(*key), goal(event))),
            Timer::Wake(_) | Timer::Deadline { .. } => None,
        };
        self.rare.scheduled.iter().filter_map(event).collect()
    }

    fn circumstance(&self) -> stored::Circumstance {
        let (state, rare) = (self.state, self.rare);
        let mut due: Vec<&Announcement> = rare.enacting.due.values().flatten().collect();
        due.sort();
        let properties = rare.namespace_properties.iter();
        stored::Circumstance {
            counters: stored::Counters {
                intentions: state.intentions.started(),
                messages: state.counter,
                fresh_keys: rare.enacting.fresh,
                violations: rare.enacting.violations,
            },
            random: state.random.0,
            mailbox: state
                .mailbox
                .iter()
                .filter_map(|message| message.to_stored(self.vocabularies))
                .collect(),
            inputs: rare.inputs.iter().cloned().map(input).collect(),
            events: state.events.iter().map(|event| self.event(event)).collect(),
            ready: state.ready.iter().map(|&id| self.number(id)).collect(),
            atomic: state.atomic.map(|id| self.number(id)),
            scoped: state.scoped.iter().map(|&id| self.number(id)).collect(),
            suspended: rare.suspended.iter().map(goal).collect(),
            due: due
                .into_iter()
                .map(|announcement| self.enabled(announcement))
                .collect(),
            is_asleep: state.asleep,
            namespace_properties: properties
                .map(|((namespace, key), value)| (namespace.clone(), key.clone(), value.clone()))
                .collect(),
            verbosity: rare.verbosity,
        }
    }

    fn event(&self, event: &Event) -> stored::Event {
        let is_turn =
            event.goal.literal.name() == Some(&names::TURN) && event.goal.annots.is_empty();
        match event.goal.literal.args() {
            [Term::Num(part), key @ ..] if is_turn => {
                let key = key.iter().cloned().collect();
                stored::Event::Turn(self.vocabularies[part.get() as usize].write_enactment(&key))
            }
            _ => stored::Event::Goal {
                goal: goal(&event.goal),
                intention: event.intention.map(|id| self.number(id)),
            },
        }
    }

    fn intention(&mut self, id: Id, first_frame: usize) -> stored::Intention {
        let intention = &self.state.intentions[id];
        let turn = self.rare.enacting.turns.get(&id);
        stored::Intention {
            number: intention.number,
            frames: intention.frames[first_frame..]
                .iter()
                .map(|frame| self.frame(frame))
                .collect(),
            status: match (&intention.status, intention.frames.last()) {
                (Status::Waiting(waiting), Some(top)) => {
                    stored::Status::Waiting(Box::new(self.waiting(waiting, top)))
                }
                (Status::InEvent, _) => stored::Status::InEvent,
                _ => stored::Status::Ready,
            },
            is_suspended: intention.suspended,
            parent: intention.parent.map(|id| self.number(id)),
            asker: intention.asker.as_ref().map(|asker| stored::Asker {
                agent: asker.agent.clone(),
                message: asker.message,
                question: asker.question.clone(),
            }),
            attends_to: None,
            holds_turn_of: turn.map(|(part, key)| self.vocabularies[*part].write_enactment(key)),
        }
    }

    fn waiting(&self, waiting: &Waiting, top: &Frame) -> stored::Waiting {
        let temporaries = Temporaries::of(self.program.get(&top.plan), top.base);
        let term = |term: &Term| {
            temporaries
                .stored_term(term, &top.slots)
                .unwrap_or_default()
        };
        let wait = match &waiting.wait {
            Wait::Time => stored::Wait::Time,
            Wait::Event(trigger) => stored::Wait::Event(term(trigger)),
            Wait::Condition(formula) => stored::Wait::Condition(term(formula)),
            Wait::Answer {
                message,
                from,
                gathered,
                pattern,
                is_know_how,
            } => stored::Wait::Answer {
                message: *message,
                from: from.clone(),
                gathered: gathered.clone(),
                pattern: term(pattern),
                is_ask_how: *is_know_how,
            },
            Wait::Request {
                ticket,
                result,
                is_action,
            } => stored::Wait::Outcome {
                ticket: *ticket,
                result: result.as_ref().map(term),
                is_action: *is_action,
            },
            Wait::Branches { running, needs_all } => stored::Wait::Branches {
                running: running.iter().map(|&id| self.number(id)).collect(),
                needs_all: *needs_all,
            },
            Wait::GoalCondition => stored::Wait::GoalCondition,
        };
        stored::Waiting {
            wait,
            since: waiting.since,
            order: waiting.keys.first().map_or(0, |(_, order)| *order),
            timeout: waiting.timeout,
            timer: waiting.timer.map(timer),
            elapsed: waiting.elapsed.as_ref().map(term),
        }
    }

    fn frame(&mut self, frame: &Frame) -> stored::Frame {
        let (plan, none) = (self.program.get(&frame.plan), FrameExtra::default());
        let (extra, temporaries) = (
            frame.extra.as_deref().unwrap_or(&none),
            Temporaries::of(plan, frame.base),
        );
        let (stored_plan, next_step, last_step) = match plan.steps.first().map(|step| &step.kind) {
            Some(StepKind::Complete) => (
                stored::Code::Completing(progress(extra.completing)),
                Vec::new(),
                Vec::new(),
            ),
            _ => (
                code(&frame.plan),
                self.paths.path(plan, frame.next),
                self.paths.path(plan, frame.last),
            ),
        };
        let values = (0..)
            .zip(frame.slots.iter())
            .filter(|(slot, _)| temporaries.stored_slot(*slot).is_some());
        stored::Frame {
            plan: stored_plan,
            purpose: match frame.goal.prefix {
                Prefix::Spawn => stored::Purpose::Branch {
                    shared_variables: temporaries.stored_count(frame.goal.vars),
                },
                Prefix::Test => stored::Purpose::Body,
                _ => stored::Purpose::Goal(goal(&frame.goal)),
            },
            variables: values
                .map(|(_, value)| temporaries.stored_term(value?, &frame.slots))
                .collect(),
            first_plan_variable: frame.base,
            next_step,
            last_step,
            is_atomic: frame.atomic,
            awaiting: frame
                .awaiting
                .iter()
                .filter_map(|&slot| temporaries.stored_slot(slot))
                .collect(),
            loops: extra
                .loops
                .iter()
                .map(|it| a_loop(it, &temporaries, &frame.slots))
                .collect(),
            bound_goal: extra.bound_goal.as_ref().map(goal),
            deadline: extra.deadline.map(timer),
        }
    }
}

fn a_loop(running: &Loop, temporaries: &Temporaries, slots: &Slots) -> stored::Loop {
    let binding = |(slot, value): &(u32, Term)| {
        Some((
            temporaries.stored_slot(*slot)?,
            temporaries.stored_term(value, slots)?,
        ))
    };
    let left = running.solutions.iter().skip(running.taken);
    stored::Loop {
        variable_count: temporaries.stored_count(running.slot_count),
        unbound: running
            .unbound
            .iter()
            .filter_map(|&slot| temporaries.stored_slot(slot))
            .collect(),
        rounds: left
            .map(|solution| solution.iter().filter_map(binding).collect())
            .collect(),
    }
}

fn timer((due, order): TimerKey) -> stored::Timer {
    stored::Timer { due, order }
}

fn annotations(annots: &Annotations) -> Term {
    annots
        .lone_source()
        .map_or_else(|| annots.to_list(), Term::from)
}

fn goal(goal: &Goal) -> stored::Goal {
    stored::Goal {
        prefix: goal.prefix,
        literal: goal.literal.clone(),
        annotations: annotations(&goal.annots),
        variable_count: goal.vars,
        results: goal.results.as_deref().cloned(),
    }
}

fn code(code: &CodeRef) -> stored::Code {
    match code {
        CodeRef::Program(index) => stored::Code::Written(*index),
        CodeRef::Made(code) => stored::Code::Own(code.term.clone()),
    }
}

fn clause(clause: &Clause) -> stored::Clause {
    match &clause.rule {
        Some(rule) => stored::Clause::Rule(code(rule)),
        None => stored::Clause::Fact {
            literal: clause.head.clone(),
            annotations: annotations(&clause.annots),
        },
    }
}

fn library(library: &Library) -> stored::Library {
    let functions = library.contents.functions.iter();
    stored::Library {
        plans: library
            .entries()
            .iter()
            .map(|entry| code(&entry.code))
            .collect(),
        functions: functions
            .map(|(name, arity, rule)| (name.clone(), *arity as u32, rule.clone()))
            .collect(),
        labels_made: library.contents.labels_made,
    }
}

fn input(input: Input) -> stored::Input {
    match input {
        Input::Percepts(percepts) => stored::Input::Percepts(percepts),
        Input::Done { ticket, result } => stored::Input::Outcome { ticket, result },
        Input::Event(prefix, literal) => stored::Input::Event(prefix, literal),
    }
}
