//! Converts an agent and its program.
//!
//! 0.1 kept the values of a plan's functions in slots behind the plan's variables. Those become variables that were
//! made at run time, which nothing reads again.

use std::collections::BTreeMap;

use super::protocols::{self, Numbering, values};
use super::steps::paths;
use super::terms::terms;
use super::types as old;
use crate::snapshot::agent::{
    Agent, Circumstance, Clause, Collection, Counters, Event, Input, Library, Queue,
};
use crate::snapshot::changes::{Difference, PredicateChange, SetChanges, Sets};
use crate::snapshot::enactment::{Enabled, Enactment};
use crate::snapshot::intention::{
    Asker, Frame, Goal, Intention, Loop, Purpose, Status, Timer, Wait, Waiting,
};
use crate::snapshot::program::{Code, Origin, Program, Progress};
use crate::term::{Prefix, Term};

/// The name of the event that stood for an enactment's turn.
const TURN: &str = ".next_enabled";

pub(super) struct Outline {
    pub program: Program,
    numberings: Vec<Numbering>,
    /// The index of the built-in plan of `!complete`, which came after all that is written.
    completing: Option<u32>,
}

pub(super) fn outline(old: old::Outline) -> Result<Outline, String> {
    let numberings = old.protocols.into_iter().map(Numbering::of_signature);
    let numberings: Vec<Numbering> = numberings.collect::<Result<_, _>>()?;
    let mut code = terms(old.code);
    // Every written plan has a label.
    let built_in = code.pop_if(|last| {
        last.as_plan()
            .is_some_and(|plan| *plan.label() == Term::Nil)
    });
    Ok(Outline {
        completing: built_in.map(|_| code.len() as u32),
        program: Program {
            code,
            initial_predicates: terms(old.initial),
            casting: terms(old.casting),
            protocols: numberings
                .iter()
                .map(|numbering| numbering.protocol.clone())
                .collect(),
        },
        numberings,
    })
}

pub(super) fn origin(old: old::Origin) -> Origin {
    match old {
        old::Origin::Declared(name) => Origin::Declared(name.0),
        old::Origin::File(path) => Origin::File(path),
        old::Origin::Empty => Origin::Empty,
    }
}

pub(super) fn agent(
    state: &[u8],
    journal: old::Journal,
    outline: &Outline,
) -> Result<Agent, String> {
    let state: old::State = old::decode(state)?;
    let name = state.name.0.clone();
    let numbers = state
        .intentions
        .slots
        .iter()
        .map(|intention| intention.number)
        .collect();
    let converted = Converter { outline, numbers }.agent(state, journal);
    converted.ok_or_else(|| {
        format!(
            "the agent `{name}` refers to an intention, a step or a message that does not exist"
        )
    })
}

/// Each method gives `None` for a number that refers to nothing.
struct Converter<'o> {
    outline: &'o Outline,
    /// The number of the intention in each slot.
    numbers: Vec<u64>,
}

fn all<A, B>(items: Vec<A>, convert: impl FnMut(A) -> Option<B>) -> Option<Vec<B>> {
    items.into_iter().map(convert).collect()
}

impl Converter<'_> {
    fn number(&self, id: old::Id) -> Option<u64> {
        self.numbers
            .get(id as usize)
            .copied()
            .filter(|&number| number != 0)
    }

    fn optional_number(&self, id: Option<old::Id>) -> Option<Option<u64>> {
        id.map_or(Some(None), |id| self.number(id).map(Some))
    }

    fn agent(&self, state: old::State, journal: old::Journal) -> Option<Agent> {
        let extras = state.extras.unwrap_or_default();
        let enacting = extras.enacting;
        let mut turns: BTreeMap<old::Id, old::Enactment> = enacting.turns.into_iter().collect();
        let mut intentions = Vec::new();
        for (id, old) in (0..)
            .zip(state.intentions.slots)
            .filter(|(_, old)| old.number != 0)
        {
            intentions.push(self.intention(old, turns.remove(&id))?);
        }
        intentions.sort_by_key(|intention| intention.number);

        let mut mailbox = Vec::new();
        for message in state.mailbox {
            let mut numberings = self.outline.numberings.iter();
            let numbering = numberings.find(|it| it.protocol.name == message.performative.0);
            // An agent cannot use a message of a protocol in which it plays no role.
            if message.instance.is_none() || numbering.is_some() {
                mailbox.push(protocols::message(message, numbering).ok()?);
            }
        }
        let scheduled = state.timers.into_iter().filter_map(|(key, old)| match old {
            old::Timer::Post(event) => Some((timer(key), goal(event))),
            old::Timer::Wake(_) | old::Timer::Deadline { .. } => None,
        });
        let properties = extras.namespace_properties.into_iter();
        let mut circumstance = Circumstance {
            counters: Counters {
                judged_until: None,
                intentions: state.intentions.started,
                messages: state.counter,
                fresh_keys: enacting.fresh,
                violations: enacting.violations,
            },
            random: state.random,
            mailbox,
            inputs: extras.inputs.into_iter().map(input).collect(),
            events: all(state.events, |event| self.event(event))?,
            ready: all(state.ready, |id| self.number(id))?,
            atomic: self.optional_number(state.atomic)?,
            scoped: state
                .scoped
                .into_iter()
                .filter_map(|id| self.number(id))
                .collect(),
            suspended: extras.suspended.into_iter().map(goal).collect(),
            due: self.enabled(enacting.due.into_iter().flat_map(|(_, due)| due))?,
            is_asleep: state.asleep,
            namespace_properties: properties
                .map(|(namespace, key, value)| (namespace.0, key.0, value.0))
                .collect(),
            verbosity: extras.verbosity,
            new_focus: None,
            keeps_recursion: None,
            requeued: None,
        };
        // 0.1 listed slots, and a slot may have been used again.
        circumstance.scoped.retain(|number| {
            let at = intentions.binary_search_by_key(number, |it| it.number);
            at.is_ok_and(|at| intentions[at].has_scope(&self.outline.program))
        });

        let records = self.outline.numberings.iter().zip(journal.records);
        let local_states = records.map(|(numbering, records)| numbering.local_state(records));
        let mut sets = Sets::default();
        sets.apply(SetChanges {
            beliefs: journal.beliefs.into_iter().map(predicate_change).collect(),
            local_states: local_states.collect::<Option<_>>()?,
            pending: Difference {
                added: self.enabled(
                    enacting
                        .pending
                        .into_iter()
                        .map(|(announcement, _)| announcement),
                )?,
                removed: Vec::new(),
            },
            ..SetChanges::default()
        });
        let collections = extras.collections.into_iter();
        Some(Agent {
            intentions,
            scheduled: scheduled.collect(),
            percepts: terms(extras.percepts),
            library: state.library.map(library),
            collections: collections
                .map(|(handle, old)| (handle, collection(old)))
                .collect(),
            ..sets.into_agent(state.name.0, circumstance, Vec::new())
        })
    }

    fn enabled(
        &self,
        announcements: impl Iterator<Item = old::Announcement>,
    ) -> Option<Vec<Enabled>> {
        let mut enabled = Vec::new();
        for (protocol, schema, key) in announcements {
            enabled.extend(
                self.outline
                    .numberings
                    .get(protocol)?
                    .enabled(schema, &values(key))?,
            );
        }
        Some(enabled)
    }

    fn enactment(&self, protocol: usize, key: Vec<Term>) -> Option<Enactment> {
        self.outline.numberings.get(protocol)?.enactment(key)
    }

    fn event(&self, old: old::Event) -> Option<Event> {
        let goal = goal(old.goal);
        let is_turn = goal
            .literal
            .name()
            .is_some_and(|name| name.as_str() == TURN)
            && goal.annotations == Term::Nil;
        Some(match goal.literal.args() {
            [Term::Num(protocol), key @ ..] if is_turn => {
                Event::Turn(self.enactment(protocol.get() as usize, key.to_vec())?)
            }
            _ => Event::Goal {
                goal,
                intention: self.optional_number(old.intention)?,
            },
        })
    }

    fn intention(&self, old: old::Intention, turn: Option<old::Enactment>) -> Option<Intention> {
        Some(Intention {
            number: old.number,
            frames: all(old.frames, |frame| self.frame(frame))?,
            status: match old.status {
                old::Status::Ready | old::Status::Running => Status::Ready,
                old::Status::InEvent => Status::InEvent,
                old::Status::Waiting(waiting) => Status::Waiting(Box::new(self.waiting(*waiting)?)),
            },
            is_suspended: old.suspended,
            parent: self.optional_number(old.parent)?,
            asker: old.asker.map(|asker| Asker {
                agent: asker.agent.0,
                message: asker.message,
                question: asker.question.0,
            }),
            attends_to: None,
            failures: None,
            holds_turn_of: match turn {
                Some((protocol, key)) => Some(self.enactment(protocol, values(key))?),
                None => None,
            },
        })
    }

    fn waiting(&self, old: old::Waiting) -> Option<Waiting> {
        let wait = match old.wait {
            old::Wait::Time => Wait::Time,
            old::Wait::Event(trigger) => Wait::Event(trigger.0),
            old::Wait::Condition(formula) => Wait::Condition(formula.0),
            old::Wait::Answer {
                message,
                from,
                gathered,
                pattern,
                is_know_how,
            } => Wait::Answer {
                message,
                from: from.into_iter().map(|name| name.0).collect(),
                gathered: gathered.map(terms),
                pattern: pattern.0,
                is_ask_how: is_know_how,
            },
            old::Wait::Request {
                ticket,
                result,
                is_action,
            } => Wait::Outcome {
                ticket,
                result: result.map(|result| result.0),
                is_action,
            },
            old::Wait::Branches { running, needs_all } => Wait::Branches {
                running: all(running, |id| self.number(id))?,
                needs_all,
            },
            old::Wait::GoalCondition => Wait::GoalCondition,
        };
        Some(Waiting {
            wait,
            since: old.since,
            order: old.keys.first().map_or(0, |(_, order)| *order),
            timeout: old.timeout,
            timer: old.timer.map(timer),
            elapsed: old.elapsed.map(|elapsed| elapsed.0),
        })
    }

    fn frame(&self, old: old::Frame) -> Option<Frame> {
        let extra = old.extra.unwrap_or_default();
        let plan = match old.plan {
            old::CodeRef::Program(index) if Some(index) == self.outline.completing => {
                Code::Completing(match extra.completing {
                    old::Progress::Start => Progress::Start,
                    old::Progress::Message { index, plan } => Progress::Message {
                        index,
                        plans_tried: plan,
                    },
                    old::Progress::Defaults => Progress::Defaults,
                })
            }
            other => code(other),
        };
        let term = match &plan {
            Code::Written(index) => Some(self.outline.program.code.get(*index as usize)?),
            Code::Own(term) => Some(term),
            Code::Completing(_) => None,
        };
        let (next_step, last_step) = match term {
            Some(term) => {
                let paths = paths(term.as_plan()?.body());
                (
                    paths.get(old.next as usize)?.clone(),
                    paths.get(old.last as usize)?.clone(),
                )
            }
            None => Default::default(),
        };
        Some(Frame {
            plan,
            purpose: match old.goal.prefix.0 {
                Prefix::Spawn => Purpose::Branch {
                    shared_variables: old.goal.vars,
                },
                Prefix::Test => Purpose::Body,
                _ => Purpose::Goal(goal(old.goal)),
            },
            variables: old
                .slots
                .into_iter()
                .map(|value| value.map(|value| value.0))
                .collect(),
            first_plan_variable: old.base,
            next_step,
            last_step,
            is_atomic: old.atomic,
            awaiting: old.awaiting,
            loops: extra.loops.into_iter().map(a_loop).collect(),
            bound_goal: extra.bound_goal.map(goal),
            deadline: extra.deadline.map(timer),
            scopes: None,
            reactions: None,
        })
    }
}

fn timer((due, order): old::TimerKey) -> Timer {
    Timer { due, order }
}

fn goal(old: old::Goal) -> Goal {
    Goal {
        prefix: old.prefix.0,
        literal: old.literal.0,
        annotations: old.annots.0,
        variable_count: old.vars,
        results: old.results.map(terms),
    }
}

fn a_loop(old: old::Loop) -> Loop {
    let round = |solution: Vec<(u32, super::terms::Term)>| {
        solution
            .into_iter()
            .map(|(variable, value)| (variable, value.0))
            .collect()
    };
    Loop {
        variable_count: old.slot_count,
        unbound: old.unbound,
        rounds: old
            .solutions
            .into_iter()
            .skip(old.taken)
            .map(round)
            .collect(),
        search: None,
    }
}

fn code(old: old::CodeRef) -> Code {
    match old {
        old::CodeRef::Program(index) => Code::Written(index),
        old::CodeRef::Made(term) => Code::Own(term.0),
    }
}

fn library(old: old::Library) -> Library {
    let plan = |(plan, labelled): (old::CodeRef, super::terms::Term)| match plan {
        old::CodeRef::Program(index) => Code::Written(index),
        old::CodeRef::Made(_) => Code::Own(labelled.0),
    };
    Library {
        plans: old.entries.into_iter().map(plan).collect(),
        functions: old
            .functions
            .into_iter()
            .map(|(name, arity, rule)| (name.0, arity, rule.0))
            .collect(),
        labels_made: old.labels_made,
    }
}

fn predicate_change(old: old::PredicateChange) -> PredicateChange {
    let clause = |old: old::Clause| {
        let fact = || Clause::Fact {
            literal: old.head.0,
            annotations: old.annots.0,
        };
        (
            old.order,
            old.rule.map(code).map_or_else(fact, Clause::Rule),
        )
    };
    PredicateChange {
        predicate: old.sample.0,
        put: old.put.into_iter().map(clause).collect(),
        dropped: old.dropped,
    }
}

fn input(old: old::Input) -> Input {
    match old {
        old::Input::Percepts(percepts) => Input::Percepts(terms(percepts)),
        old::Input::Done { ticket, result } => Input::Outcome {
            ticket,
            result: result.map(|value| value.0),
        },
        old::Input::Event(prefix, literal) => Input::Event(prefix.0, literal.0),
    }
}

fn collection(old: old::Collection) -> Collection {
    match old {
        old::Collection::Set(items) => Collection::Set(terms(items)),
        old::Collection::Queue { items, by_priority } => Collection::Queue(Queue {
            items: terms(items),
            by_priority,
        }),
        old::Collection::Map(entries) => Collection::Map(
            entries
                .into_iter()
                .map(|(key, value)| (key.0, value.0))
                .collect(),
        ),
    }
}
