//! Turns the parts of an agent into the stored types.

use super::steps::StepPaths;
use super::temporaries::Temporaries;
use crate::agent::circumstance::Queued;
use crate::agent::enactment::{EnactmentId, Enactments, FormId};
use crate::agent::handle::Agent;
use crate::agent::host::TimerKey;
use crate::agent::intention::{Completing, Failed, Frame, FrameExtra, Id, Loop, Status};
use crate::agent::mailbox::Input;
use crate::agent::plans::PlanLibrary;
use crate::agent::scope::Scope;
use crate::agent::trigger::Trigger;
use crate::agent::waits::Until;
use crate::compile::{CodeRef, StepKind};
use crate::protocol::adapter::Vocabulary;
use crate::query::Clause;
use crate::snapshot as stored;
use crate::term::{Annotations, Prefix, Slots, Term};

pub(super) struct Saver<'a> {
    agent: &'a Agent,
    vocabularies: &'a [Vocabulary],
    paths: StepPaths,
}

impl<'a> Saver<'a> {
    pub fn new(agent: &'a Agent, vocabularies: &'a [Vocabulary]) -> Saver<'a> {
        Saver {
            agent,
            vocabularies,
            paths: StepPaths::default(),
        }
    }

    fn number(&self, id: Id) -> u64 {
        self.agent.circumstance()[id].number
    }

    pub fn enabled(&self, form: &FormId) -> stored::Enabled {
        self.vocabularies[form.schema.protocol].write_enabled(form.schema.schema, &form.key)
    }

    fn enactment(&self, enactment: &EnactmentId) -> stored::Enactment {
        self.vocabularies[enactment.protocol].write_enactment(&enactment.key)
    }

    pub fn scheduled(&self) -> Vec<(stored::Timer, stored::Goal)> {
        let posts = self.agent.waits().posts();
        posts
            .map(|(key, event)| (timer(key), goal(event)))
            .collect()
    }

    pub fn circumstance(&self) -> stored::Circumstance {
        let (state, enactments) = (&self.agent.state, self.agent.enactments());
        let (circumstance, mailbox) = (&state.circumstance, &state.mailbox);
        let mut due: Vec<&FormId> = enactments
            .iter()
            .flat_map(|all| all.turns().all_due())
            .collect();
        due.sort();
        let options = state.settings.options;
        let properties = state.settings.namespace_properties.iter();
        stored::Circumstance {
            counters: stored::Counters {
                intentions: circumstance.started(),
                messages: mailbox.counter(),
                fresh_keys: enactments.map_or(0, Enactments::fresh_count),
                violations: enactments.map_or(0, Enactments::violations),
                judged_until: enactments.and_then(Enactments::judged_until),
            },
            random: state.random.state(),
            mailbox: mailbox
                .messages()
                .iter()
                .filter_map(|message| message.to_stored(self.vocabularies))
                .collect(),
            inputs: mailbox.inputs().cloned().filter_map(input).collect(),
            events: circumstance
                .queue()
                .iter()
                .filter_map(|queued| self.event(queued))
                .collect(),
            ready: circumstance
                .ready()
                .iter()
                .map(|&id| self.number(id))
                .collect(),
            atomic: circumstance.atomic().map(|id| self.number(id)),
            scoped: circumstance
                .scoped()
                .iter()
                .map(|&id| self.number(id))
                .collect(),
            suspended: circumstance.suspended_goals().iter().map(goal).collect(),
            due: due.into_iter().map(|form| self.enabled(form)).collect(),
            is_asleep: state.asleep,
            namespace_properties: properties
                .map(|((namespace, key), value)| (namespace.clone(), key.clone(), value.clone()))
                .collect(),
            verbosity: state.settings.verbosity,
            new_focus: options.new_focus.then_some(true),
            keeps_recursion: options.keeps_recursion.then_some(true),
            requeued: options
                .requeues
                .then(|| circumstance.requeued().iter().map(goal).collect()),
        }
    }

    /// The events of a sweep are stored among the pending ones.
    fn event(&self, queued: &Queued) -> Option<stored::Event> {
        Some(match queued {
            Queued::Turn(enactment) => stored::Event::Turn(self.enactment(enactment.as_ref()?)),
            Queued::Event(event) => stored::Event::Goal {
                goal: goal(&event.trigger),
                intention: event.intention.map(|id| self.number(id)),
            },
        })
    }

    /// Without the frames before the first.
    pub fn intention(&mut self, id: Id, first_frame: usize) -> stored::Intention {
        let intention = &self.agent.circumstance()[id];
        let attendance = self
            .agent
            .enactments()
            .and_then(|all| all.turns().attendance(id));
        stored::Intention {
            number: intention.number,
            frames: intention.frames[first_frame..]
                .iter()
                .map(|frame| self.frame(frame))
                .collect(),
            status: match (self.waiting(id), intention.status) {
                (Some(waiting), _) => stored::Status::Waiting(Box::new(waiting)),
                (None, Status::InEvent) => stored::Status::InEvent,
                (None, _) => stored::Status::Ready,
            },
            is_suspended: intention.suspended,
            parent: intention.parent.map(|id| self.number(id)),
            asker: intention.asker.as_ref().map(|asker| stored::Asker {
                agent: asker.agent.clone(),
                message: asker.message,
                question: asker.question.clone(),
            }),
            attends_to: attendance
                .and_then(|it| it.form.as_ref())
                .map(|form| self.enabled(form)),
            holds_turn_of: attendance
                .and_then(|it| it.turn.as_ref())
                .map(|turn| self.enactment(turn)),
            failures: intention
                .failures
                .as_ref()
                .map(|all| all.iter().map(failed).collect()),
        }
    }

    fn waiting(&self, id: Id) -> Option<stored::Waiting> {
        let waits = self.agent.waits();
        let top = self.agent.circumstance()[id].frames.last()?;
        let (waiting, (order, timer_key)) = (waits.of(id)?, waits.arrival_of(id)?);
        let temporaries = Temporaries::of(self.agent.program.code.get(&top.plan), top.base);
        let term = |term: &Term| {
            temporaries
                .stored_term(term, &top.slots)
                .unwrap_or_default()
        };
        let wait = match &waiting.until {
            Until::Time => stored::Wait::Time,
            Until::Event(trigger) => stored::Wait::Event(term(trigger)),
            Until::Condition(formula) => stored::Wait::Condition(term(formula)),
            Until::Answer(ask) => stored::Wait::Answer {
                message: ask.message,
                from: ask.from.clone(),
                gathered: ask.gathered.clone(),
                pattern: term(&ask.pattern),
                is_ask_how: ask.is_ask_how,
            },
            Until::Request {
                ticket,
                result,
                is_action,
                sequel: _,
            } => stored::Wait::Outcome {
                ticket: *ticket,
                result: result.as_ref().map(term),
                is_action: *is_action,
            },
            Until::Branches { running, needs_all } => stored::Wait::Branches {
                running: running.iter().map(|&id| self.number(id)).collect(),
                needs_all: *needs_all,
            },
            Until::GoalCondition => stored::Wait::GoalCondition,
        };
        Some(stored::Waiting {
            wait,
            since: waiting.since,
            order,
            timeout: waiting.timeout,
            timer: timer_key.map(timer),
            elapsed: waiting.elapsed.as_ref().map(term),
        })
    }

    fn frame(&mut self, frame: &Frame) -> stored::Frame {
        let plan = self.agent.program.code.get(&frame.plan);
        let none = FrameExtra::default();
        let extra = frame.extra.as_deref().unwrap_or(&none);
        let temporaries = Temporaries::of(plan, frame.base);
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
            purpose: match frame.trigger.prefix {
                Prefix::Spawn => stored::Purpose::Branch {
                    shared_variables: temporaries.stored_count(frame.trigger.vars),
                },
                Prefix::Test => stored::Purpose::Body,
                _ => stored::Purpose::Goal(goal(&frame.trigger)),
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
                .map(|it| stored::Loop {
                    search: self.agent.search_of(frame, it),
                    ..a_loop(it, &temporaries, &frame.slots)
                })
                .collect(),
            bound_goal: extra.bound_trigger.as_ref().map(goal),
            deadline: extra.deadline.map(timer),
            scopes: (!extra.scopes.is_empty()).then(|| extra.scopes.iter().map(scope).collect()),
            reactions: (!extra.reactions.is_empty()).then(|| {
                extra
                    .reactions
                    .iter()
                    .map(|it| (it.number, it.goal.clone()))
                    .collect()
            }),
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
        search: None,
    }
}

fn scope(scope: &Scope) -> stored::Scope {
    stored::Scope {
        plans: scope.plans.iter().map(|plan| plan.term.clone()).collect(),
        values: scope.values.clone(),
    }
}

fn failed(failed: &Failed) -> stored::Failed {
    stored::Failed {
        depth: failed.depth as u32,
        goals: failed.goals.iter().map(goal).collect(),
        described: failed.described.iter().cloned().collect(),
        scopes: failed.scopes.iter().map(scope).collect(),
    }
}

fn progress(progress: Completing) -> stored::Progress {
    match progress {
        Completing::Start => stored::Progress::Start,
        Completing::Message { index, plan } => stored::Progress::Message {
            index: index as u32,
            plans_tried: plan as u32,
        },
        Completing::Defaults => stored::Progress::Defaults,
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

fn goal(goal: &Trigger) -> stored::Goal {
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

pub(super) fn clause(clause: &Clause) -> stored::Clause {
    match &clause.rule {
        Some(rule) => stored::Clause::Rule(code(rule)),
        None => stored::Clause::Fact {
            literal: clause.head.clone(),
            annotations: annotations(&clause.annots),
        },
    }
}

pub(super) fn library(library: &PlanLibrary) -> stored::Library {
    let functions = library.functions().iter();
    stored::Library {
        plans: library
            .entries()
            .iter()
            .map(|entry| code(&entry.code))
            .collect(),
        functions: functions
            .map(|it| (it.name.clone(), it.arity as u32, it.rule.clone()))
            .collect(),
        labels_made: library.labels_made(),
    }
}

fn input(input: Input) -> Option<stored::Input> {
    Some(match input {
        Input::Percepts(percepts) => stored::Input::Percepts(percepts),
        Input::PerceptChange(change) => stored::Input::PerceptChange {
            removed: change.removed.clone(),
            added: change.added.clone(),
        },
        Input::Done { ticket, result } => stored::Input::Outcome { ticket, result },
        Input::Event(prefix, literal) => stored::Input::Event(prefix, literal),
        // Only a test has it, and a test is never stored.
        Input::Postpone { .. } => return None,
    })
}
