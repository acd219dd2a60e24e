//! Makes an agent of the stored types, which must have been validated.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use super::restore_enactments::Protocols;
use super::steps::StepPaths;
use super::temporaries::Temporaries;
use crate::agent::beliefs::{BeliefBase, Clause, Place};
use crate::agent::code::{Code, CodeRef, Entry, Library, Program, label_key};
use crate::agent::collections::Contents;
use crate::agent::cycle::Run;
use crate::agent::intention::{
    Asker, Event, Frame, FrameExtra, Goal, Id, Intention, Loop, Status, Timer, TimerKey, Wait,
    Waiting,
};
use crate::agent::native::{Progress, completing_plan};
use crate::agent::random::Random;
use crate::agent::{Agent, Host, Input, State, Workspace};
use crate::snapshot::{self as stored, Edit, Fit, without_made_label};
use crate::term::{Annotations, Bindings, Prefix, Term};

/// Restores the agents that ran one stored program, for the program as it is now.
pub(crate) struct Restorer<'s> {
    program: Arc<Program>,
    edit: Edit<'s>,
    protocols: Protocols<'s>,
    /// Initial facts of predicates that had none, and new `plays` beliefs.
    new_facts: Vec<Term>,
    compiled: BTreeMap<Term, Arc<Code>>,
    paths: StepPaths,
}

impl Agent {
    /// Takes the plans and rules of a program that was loaded again, in place of all that it has.
    pub fn take_code_of(&mut self, program: Arc<Program>, host: &dyn Host) -> Result<(), String> {
        let (old, mut agent) = (
            self.program.to_stored(),
            self.to_stored(&self.program.vocabularies()),
        );
        agent
            .beliefs
            .retain(|clause| matches!(clause, stored::Clause::Fact { .. }));
        agent.library = None;
        let mut restorer =
            Restorer::with_edit(Edit::replacing_all(&old, program.to_stored()), program);
        (*self, _) = restorer.restore(agent, host, &mut Workspace::default())?;
        Ok(())
    }
}

impl<'s> Restorer<'s> {
    pub fn new(old: &'s stored::Program, program: Arc<Program>) -> Restorer<'s> {
        Restorer::with_edit(Edit::between(old, program.to_stored()), program)
    }

    fn with_edit(edit: Edit<'s>, program: Arc<Program>) -> Restorer<'s> {
        let new_clauses = edit
            .new_predicates()
            .flat_map(|predicate| program.beliefs.clauses_like(predicate));
        let new_facts = new_clauses
            .filter(|clause| clause.rule.is_none())
            .map(Clause::annotated);
        Restorer {
            new_facts: new_facts.chain(edit.new_casting().cloned()).collect(),
            protocols: Protocols::new(&edit.old_program().protocols, program.clone()),
            edit,
            program,
            compiled: BTreeMap::new(),
            paths: StepPaths::default(),
        }
    }

    /// The conditions that intentions wait for are tested again, which may leave effects in the workspace.
    pub fn restore(
        &mut self,
        mut stored: stored::Agent,
        host: &dyn Host,
        workspace: &mut Workspace,
    ) -> Result<(Agent, Fit), String> {
        let fit = self.edit.fit(&mut stored);
        let circumstance = &mut stored.circumstance;
        let mut state = State::new(stored.name, &Program::default(), &[], &[], 0);
        state.beliefs = self.beliefs(stored.beliefs);
        state.library = stored
            .library
            .map(|library| Arc::new(self.library(library)));
        let mailbox = std::mem::take(&mut circumstance.mailbox);
        self.protocols
            .restore_messages(&mut state, &stored.local_states, mailbox, host)?;

        let ids: BTreeMap<u64, Id> = stored
            .intentions
            .iter()
            .map(|it| (it.number, state.intentions.start()))
            .collect();
        state
            .intentions
            .set_started(circumstance.counters.intentions);
        for intention in stored.intentions {
            let id = ids[&intention.number];
            if let Some(enactment) = &intention.holds_turn_of {
                self.protocols.restore_turn(&mut state, enactment, Some(id));
            }
            state.intentions[id] = self.intention(intention, &ids);
            set_timers(&mut state, id);
        }
        for event in std::mem::take(&mut circumstance.events) {
            match event {
                stored::Event::Turn(enactment) => {
                    self.protocols.restore_turn(&mut state, &enactment, None)
                }
                stored::Event::Goal {
                    goal: stored,
                    intention,
                } => state.events.push_back(Event {
                    goal: goal(stored),
                    intention: intention.map(|number| ids[&number]),
                    failure: None,
                }),
            }
        }
        self.protocols
            .announce_again(&mut state, [&circumstance.due, &stored.pending]);
        for (key, event) in stored.scheduled {
            state.rare().scheduled.insert(timer(key));
            state.timers.insert(timer(key), Timer::Post(goal(event)));
        }
        if !stored.percepts.is_empty() {
            state.rare().percepts = stored.percepts;
        }
        for (handle, stored) in stored.collections {
            state
                .rare()
                .collections
                .0
                .insert(handle, collection(stored));
        }
        restore_the_rest(&mut state, stored.circumstance, &ids);

        let mut agent = Agent {
            program: self.program.clone(),
            state,
        };
        Run::new(&mut agent, host, workspace).index_waits_anew();
        Ok((agent, fit))
    }

    fn code(&mut self, code: stored::Code) -> CodeRef {
        match code {
            stored::Code::Written(index) => CodeRef::Program(index),
            stored::Code::Own(term) => CodeRef::Made(
                self.compiled
                    .entry(term)
                    .or_insert_with_key(Code::made)
                    .clone(),
            ),
            stored::Code::Completing(_) if self.program.roles.is_some() => {
                CodeRef::Program(self.program.completing)
            }
            stored::Code::Completing(_) => CodeRef::Made(Arc::new(completing_plan())),
        }
    }

    fn beliefs(&mut self, clauses: Vec<stored::Clause>) -> BeliefBase {
        let mut beliefs = BeliefBase::default();
        for clause in clauses {
            match clause {
                stored::Clause::Fact {
                    literal,
                    annotations: stored,
                } => beliefs.push(Clause::new(literal, annotations(stored), None)),
                stored::Clause::Rule(rule) => {
                    let rule = self.code(rule);
                    beliefs.add_rule(&self.program.get(&rule).term.clone(), rule, Place::Last);
                }
            }
        }
        for fact in &self.new_facts {
            let (literal, annots) = Annotations::split(fact.clone());
            beliefs.add(&literal, annots.or_own(), Place::Last);
        }
        beliefs
    }

    fn library(&mut self, stored: stored::Library) -> Library {
        let mut library = self.program.library.clone();
        library.contents.labels_made = stored.labels_made.max(library.contents.labels_made);
        for (name, arity, rule) in stored.functions {
            let functions = &mut library.contents.functions;
            if !functions
                .iter()
                .any(|known| (&known.0, known.1) == (&name, arity as usize))
            {
                functions.push((name, arity as usize, rule));
            }
        }
        let label = |plan: &Term| label_key(plan.as_plan()?.label());
        let written_labels: BTreeSet<_> = stored
            .plans
            .iter()
            .filter_map(|plan| match plan {
                stored::Code::Written(index) => label(&self.program.code[*index as usize].term),
                _ => None,
            })
            .collect();
        let mut entries = Vec::new();
        for mut plan in stored.plans {
            // After an edit, a plan of the program may have the label that was made up for this one.
            if let stored::Code::Own(term) = &mut plan
                && label(term).is_some_and(|label| written_labels.contains(&label))
                && let Some(blank) = without_made_label(term)
            {
                *term = library.with_label(&blank, &Term::Nil);
            }
            let code = self.code(plan);
            entries.push(Entry {
                term: self.program.get(&code).term.clone(),
                code,
            });
        }
        library.rearrange(|old| *old = entries);
        library
    }

    fn intention(&mut self, stored: stored::Intention, ids: &BTreeMap<u64, Id>) -> Intention {
        let frames: Vec<Frame> = stored
            .frames
            .into_iter()
            .map(|frame| self.frame(frame))
            .collect();
        Intention {
            number: stored.number,
            status: match (stored.status, frames.last()) {
                (stored::Status::Waiting(stored), Some(top)) => Status::Waiting(waiting(
                    *stored,
                    &Temporaries::of(self.program.get(&top.plan), top.base),
                    ids,
                )),
                (stored::Status::InEvent, _) => Status::InEvent,
                _ => Status::Ready,
            },
            frames,
            suspended: stored.is_suspended,
            parent: stored.parent.map(|number| ids[&number]),
            asker: stored.asker.map(
                |stored::Asker {
                     agent,
                     message,
                     question,
                 }| {
                    Box::new(Asker {
                        agent,
                        message,
                        question,
                    })
                },
            ),
        }
    }

    fn frame(&mut self, stored: stored::Frame) -> Frame {
        let completing = match stored.plan {
            stored::Code::Completing(stored) => Some(progress(stored)),
            _ => None,
        };
        let plan = self.code(stored.plan);
        let (code, base) = (self.program.get(&plan), stored.first_plan_variable);
        let temporaries = Temporaries::of(code, base);
        let [next, last] = [&stored.next_step, &stored.last_step].map(|path| match completing {
            Some(_) => 0,
            None => self.paths.step(code, path),
        });
        let mut bindings = Bindings::default();
        bindings.allocate(temporaries.restored_slot(stored.variables.len() as u32));
        for (slot, value) in (0..).zip(stored.variables) {
            if let Some(value) = value {
                bindings.slots.settle(
                    temporaries.restored_slot(slot),
                    temporaries.restored_term(value),
                );
            }
        }
        let no_goal = |prefix| Goal::new(prefix, Term::boolean(true), Annotations::default());
        let has_extra = !stored.loops.is_empty()
            || stored.bound_goal.is_some()
            || stored.deadline.is_some()
            || completing.is_some();
        let extra = FrameExtra {
            loops: stored
                .loops
                .into_iter()
                .map(|it| a_loop(it, &temporaries))
                .collect(),
            bound_goal: stored.bound_goal.map(goal),
            deadline: stored.deadline.map(timer),
            completing: completing.unwrap_or_default(),
        };
        Frame {
            plan,
            goal: match stored.purpose {
                stored::Purpose::Goal(stored) => goal(stored),
                stored::Purpose::Branch { shared_variables } => Goal {
                    vars: temporaries.restored_slot(shared_variables),
                    ..no_goal(Prefix::Spawn)
                },
                stored::Purpose::Body => no_goal(Prefix::Test),
            },
            slots: bindings.slots,
            base,
            next,
            last,
            atomic: stored.is_atomic,
            awaiting: stored
                .awaiting
                .into_iter()
                .map(|slot| temporaries.restored_slot(slot))
                .collect(),
            extra: has_extra.then(|| Box::new(extra)),
        }
    }
}

fn set_timers(state: &mut State, id: Id) {
    let intention = &state.intentions[id];
    for (depth, frame) in intention.frames.iter().enumerate() {
        let deadline = frame.extra.as_ref().and_then(|extra| extra.deadline);
        state.timers.extend(deadline.map(|key| {
            (
                key,
                Timer::Deadline {
                    intention: id,
                    depth,
                },
            )
        }));
    }
    if let Status::Waiting(waiting) = &intention.status {
        state
            .timers
            .extend(waiting.timer.map(|key| (key, Timer::Wake(id))));
    }
}

fn restore_the_rest(state: &mut State, stored: stored::Circumstance, ids: &BTreeMap<u64, Id>) {
    state.ready = stored.ready.iter().map(|number| ids[number]).collect();
    state.atomic = stored.atomic.map(|number| ids[&number]);
    state.scoped = stored.scoped.iter().map(|number| ids[number]).collect();
    (state.random, state.asleep) = (Random(stored.random), stored.is_asleep);
    // One counter numbers both messages and timers.
    state.counter = state
        .timers
        .keys()
        .map(|(_, order)| *order)
        .fold(stored.counters.messages, u64::max);

    // Most agents have none of the following, and stay small without it.
    let is_plain = stored.inputs.is_empty()
        && stored.suspended.is_empty()
        && stored.namespace_properties.is_empty()
        && stored.verbosity.is_none()
        && (stored.counters.fresh_keys, stored.counters.violations) == (0, 0);
    if is_plain {
        return;
    }
    let rare = state.rare();
    rare.inputs = stored.inputs.into_iter().map(input).collect();
    rare.suspended = stored.suspended.into_iter().map(goal).collect();
    let properties = stored.namespace_properties.into_iter();
    rare.namespace_properties = properties
        .map(|(namespace, key, value)| ((namespace, key), value))
        .collect();
    rare.verbosity = stored.verbosity;
    (rare.enacting.fresh, rare.enacting.violations) =
        (stored.counters.fresh_keys, stored.counters.violations);
}

fn waiting(
    stored: stored::Waiting,
    temporaries: &Temporaries,
    ids: &BTreeMap<u64, Id>,
) -> Box<Waiting> {
    let term = |term| temporaries.restored_term(term);
    let wait = match stored.wait {
        stored::Wait::Time => Wait::Time,
        stored::Wait::Event(trigger) => Wait::Event(term(trigger)),
        stored::Wait::Condition(formula) => Wait::Condition(term(formula)),
        stored::Wait::Answer {
            message,
            from,
            gathered,
            pattern,
            is_ask_how,
        } => Wait::Answer {
            message,
            from,
            gathered,
            pattern: term(pattern),
            is_know_how: is_ask_how,
        },
        stored::Wait::Outcome {
            ticket,
            result,
            is_action,
        } => Wait::Request {
            ticket,
            result: result.map(term),
            is_action,
        },
        stored::Wait::Branches { running, needs_all } => Wait::Branches {
            running: running.iter().map(|number| ids[number]).collect(),
            needs_all,
        },
        stored::Wait::GoalCondition => Wait::GoalCondition,
    };
    Box::new(Waiting {
        wait,
        since: stored.since,
        timeout: stored.timeout,
        timer: stored.timer.map(timer),
        elapsed: stored.elapsed.map(term),
        // `index_waits_anew` finds the real keys, and keeps the order.
        keys: smallvec::smallvec![(0, stored.order)],
    })
}

fn a_loop(stored: stored::Loop, temporaries: &Temporaries) -> Loop {
    let binding = |(slot, value)| {
        (
            temporaries.restored_slot(slot),
            temporaries.restored_term(value),
        )
    };
    let unbound = stored
        .unbound
        .into_iter()
        .map(|slot| temporaries.restored_slot(slot));
    Loop {
        slot_count: temporaries.restored_slot(stored.variable_count),
        unbound: unbound.chain(temporaries.slots()).collect(),
        solutions: Arc::new(
            stored
                .rounds
                .into_iter()
                .map(|round| round.into_iter().map(binding).collect())
                .collect(),
        ),
        taken: 0,
    }
}

fn progress(stored: stored::Progress) -> Progress {
    match stored {
        stored::Progress::Start => Progress::Start,
        stored::Progress::Message { index, plans_tried } => Progress::Message {
            index: index as usize,
            plan: plans_tried as usize,
        },
        stored::Progress::Defaults => Progress::Defaults,
    }
}

fn timer(stored: stored::Timer) -> TimerKey {
    (stored.due, stored.order)
}

fn annotations(stored: Term) -> Annotations {
    match stored.as_atom() {
        Some(source) => Annotations::source(source),
        None => Annotations::new(stored.items().cloned()),
    }
}

fn goal(stored: stored::Goal) -> Goal {
    Goal {
        prefix: stored.prefix,
        literal: stored.literal,
        annots: annotations(stored.annotations),
        vars: stored.variable_count,
        results: stored.results.map(Box::new),
    }
}

fn input(stored: stored::Input) -> Input {
    match stored {
        stored::Input::Percepts(percepts) => Input::Percepts(percepts),
        stored::Input::Outcome { ticket, result } => Input::Done { ticket, result },
        stored::Input::Event(prefix, literal) => Input::Event(prefix, literal),
    }
}

fn collection(stored: stored::Collection) -> Contents {
    match stored {
        stored::Collection::Set(items) => Contents::Set(items.into_iter().collect()),
        stored::Collection::Queue(stored::Queue { items, by_priority }) => Contents::Queue {
            items: items.into_iter().collect(),
            by_priority,
        },
        stored::Collection::Map(entries) => Contents::Map(entries.into_iter().collect()),
    }
}
