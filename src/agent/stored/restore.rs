//! Makes an agent of the stored types, which must have been validated.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use super::restore_enactments::Protocols;
use super::restore_parts::{
    Ids, a_loop, annotations, asker, collection, goal, input, progress, timer, wait,
};
use super::restore_scopes::{find_scopes, link_reactions};
use super::steps::StepPaths;
use super::temporaries::Temporaries;
use crate::agent::beliefs::{BeliefBase, Insert};
use crate::agent::circumstance::{Event, Queued, Queues};
use crate::agent::cycle::Workspace;
use crate::agent::events;
use crate::agent::handle::Agent;
use crate::agent::host::Host;
use crate::agent::intention::{Failed, Frame, FrameExtra, Id, Intention, Reaction, Status};
use crate::agent::link::completing_plan;
use crate::agent::plans::{Entry, PlanLibrary, RuleFunction, label_key};
use crate::agent::program::Program;
use crate::agent::random::Random;
use crate::agent::scope::{Scope, Scopes};
use crate::agent::state::State;
use crate::agent::trigger::Trigger;
use crate::agent::waits::Timer;
use crate::compile::{Code, CodeRef};
use crate::query::Clause;
use crate::snapshot::{self as stored, Edit, Fit, without_made_label};
use crate::term::{Annotations, Bindings, Plan, Prefix, Term};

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
        let old = self.program.to_stored();
        let mut agent = self.to_stored(&self.program.vocabularies());
        agent
            .beliefs
            .retain(|clause| matches!(clause, stored::Clause::Fact { .. }));
        agent.library = None;
        let mut restorer =
            Restorer::with_edit(Edit::replacing_all(&old, program.to_stored()), program);
        (*self, _) = restorer.restore(agent, host, &mut Workspace::default())?;
        Ok(())
    }

    /// Goes on with its own program as that is compiled for more roles.
    pub fn recast(
        &mut self,
        program: Arc<Program>,
        host: &dyn Host,
        workspace: &mut Workspace,
    ) -> Result<(), String> {
        let old = self.program.to_stored();
        let agent = self.to_stored(&self.program.vocabularies());
        (*self, _) = Restorer::new(&old, program).restore(agent, host, workspace)?;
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
            compiled: subplans_of(&program),
            edit,
            program,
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
        let (circumstance, program) = (&mut stored.circumstance, self.program.clone());
        let mut state = State::new(
            self.beliefs(stored.beliefs),
            Random::from_state(circumstance.random),
        );
        if let Some(library) = stored.library {
            self.restore_library(state.plans.edit(&program.plans), library);
        }
        state.enactments = self.protocols.enactments(
            &stored.name,
            &stored.local_states,
            circumstance.counters,
            host,
        )?;
        for message in self.protocols.mail(
            &stored.local_states,
            std::mem::take(&mut circumstance.mailbox),
        )? {
            state.mailbox.deliver(message);
        }
        let ids = self.restore_intentions(&mut state, stored.intentions);
        self.restore_queues(&mut state, circumstance, &ids);
        self.protocols
            .raise_enabled_again(&mut state, [&circumstance.due, &stored.pending]);
        self.protocols.note_failed(&mut state, &stored.failed);
        restore_the_rest(&mut state, stored.circumstance);
        for (key, event) in stored.scheduled {
            state.waits.put_timer(timer(key), Timer::Post(goal(event)));
        }
        state.percepts =
            (!stored.percepts.is_empty()).then(|| Arc::new(stored.percepts.iter().collect()));
        let collections = stored.collections.into_iter();
        state.collections = collections
            .map(|(handle, stored)| (handle, collection(stored)))
            .collect();

        let mut agent = Agent::with_state(stored.name, program.clone(), state);
        agent.within_cycle(host, workspace, |state, cx| {
            cx.reviser(state).0.set_deadline_timer();
            events::code_changed(state, &program)
        });
        Ok((agent, fit))
    }

    fn code(&mut self, code: stored::Code) -> CodeRef {
        match (code, &self.program.protocols) {
            (stored::Code::Written(index), _) => CodeRef::Program(index),
            (stored::Code::Own(term), _) => CodeRef::Made(self.compile(term)),
            (stored::Code::Completing(_), Some(protocols)) => protocols.completing.clone(),
            // The agent has lost its roles, so there is nothing left to complete.
            (stored::Code::Completing(_), None) => {
                CodeRef::Made(self.program.code.compile(&completing_plan()))
            }
        }
    }

    fn compile(&mut self, term: Term) -> Arc<Code> {
        let known = self.compiled.entry(term);
        known
            .or_insert_with_key(|term| self.program.code.compile(term))
            .clone()
    }

    fn beliefs(&mut self, clauses: Vec<stored::Clause>) -> BeliefBase {
        let mut beliefs = BeliefBase::default();
        for clause in clauses {
            match clause {
                stored::Clause::Fact {
                    literal,
                    annotations: stored,
                } => {
                    beliefs.add(&literal, annotations(stored), Insert::Last);
                }
                stored::Clause::Rule(rule) => {
                    let rule = self.code(rule);
                    beliefs.add_rule(rule.clone(), self.program.code.get(&rule), Insert::Last);
                }
            }
        }
        for fact in &self.new_facts {
            let (literal, annots) = Annotations::split(fact.clone());
            beliefs.add(&literal, annots.or_own(), Insert::Last);
        }
        beliefs
    }

    /// `library` starts as the program's.
    fn restore_library(&mut self, library: &mut PlanLibrary, stored: stored::Library) {
        library.skip_labels(stored.labels_made);
        for (name, arity, rule) in stored.functions {
            let function = RuleFunction {
                name,
                arity: arity as usize,
                rule,
            };
            if !library
                .functions()
                .iter()
                .any(|known| (&known.name, known.arity) == (&function.name, function.arity))
            {
                library.register_function(function);
            }
        }
        let label = |plan: &Term| label_key(plan.as_plan()?.label());
        let written_labels: BTreeSet<_> = stored
            .plans
            .iter()
            .filter_map(|plan| match plan {
                stored::Code::Written(index) => {
                    label(&self.program.code.all()[*index as usize].term)
                }
                _ => None,
            })
            .collect();
        let mut entries = Vec::new();
        for mut plan in stored.plans {
            // After an edit, a plan of the program may have the label that was made up for this one.
            if let stored::Code::Own(term) = &mut plan
                && label(term).is_some_and(|label| written_labels.contains(&label))
                && let Some(blank) = without_made_label(term).as_ref().and_then(Term::as_plan)
            {
                *term = library.with_label(blank, &Term::Nil);
            }
            let code = self.code(plan);
            entries.push(Entry {
                term: self.program.code.get(&code).term.clone(),
                code,
            });
        }
        library.set_entries(entries, &self.program.code);
    }

    /// A parent comes before its branches.
    fn restore_intentions(&mut self, state: &mut State, intentions: Vec<stored::Intention>) -> Ids {
        let (mut ids, mut waiting) = (Ids::new(), Vec::new());
        for stored in intentions {
            let mut frames = Vec::new();
            for frame in stored.frames {
                let mut frame = self.frame(frame, &mut state.beliefs);
                find_scopes(&mut frame, &frames, &self.program.code);
                state.has_own_choices |= !frame.scopes().is_empty();
                frames.push(frame);
            }
            let failures = stored.failures.into_iter().flatten();
            let failures: Vec<Failed> = failures.map(|it| self.failed(it)).collect();
            state.has_own_choices |= failures.iter().any(|it| !it.scopes.is_empty());
            let id = state.circumstance.restore_intention(Intention {
                number: stored.number,
                frames,
                failures: (!failures.is_empty()).then(|| Box::new(failures)),
                status: match stored.status {
                    stored::Status::Ready => Status::Ready,
                    stored::Status::InEvent => Status::InEvent,
                    stored::Status::Waiting(_) => Status::Waiting,
                },
                suspended: stored.is_suspended,
                parent: stored.parent.map(|number| ids[&number]),
                asker: stored.asker.map(asker),
            });
            ids.insert(stored.number, id);
            self.protocols
                .restore_attendance(state, id, stored.attends_to, stored.holds_turn_of);
            self.watch_frames(state, id);
            if let stored::Status::Waiting(stored) = stored.status {
                waiting.push((id, *stored));
            }
        }
        link_reactions(state, &ids);
        waiting.sort_by_key(|(_, stored)| stored.order);
        for (id, stored) in waiting {
            let Some(top) = state.circumstance[id].frames.last() else {
                continue;
            };
            let temporaries = Temporaries::of(self.program.code.get(&top.plan), top.base);
            let timeout = stored.timer.map(timer);
            timeout
                .into_iter()
                .for_each(|key| state.waits.put_timer(key, Timer::Timeout(id)));
            let (waits, analysis) = state.waits_and_analysis(&self.program);
            waits.park(id, wait(stored, &temporaries, &ids), timeout, &analysis);
        }
        ids
    }

    fn scopes(&mut self, stored: Vec<stored::Scope>) -> Scopes {
        let scope = |stored: stored::Scope| Scope {
            plans: stored
                .plans
                .into_iter()
                .map(|it| self.compile(it))
                .collect(),
            values: stored.values,
        };
        stored.into_iter().map(scope).collect()
    }

    fn failed(&mut self, stored: stored::Failed) -> Failed {
        Failed {
            depth: stored.depth as usize,
            goals: stored.goals.into_iter().map(goal).collect(),
            described: stored.described.into(),
            scopes: self.scopes(stored.scopes),
        }
    }

    /// Sets the deadlines and goal conditions of an intention's plans.
    fn watch_frames(&self, state: &mut State, id: Id) {
        for depth in 0..state.circumstance[id].frames.len() {
            let frame = &state.circumstance[id].frames[depth];
            let extra = frame.extra.as_deref();
            if let Some(key) = extra.and_then(|extra| extra.deadline) {
                state.waits.put_timer(
                    key,
                    Timer::Deadline {
                        intention: id,
                        depth,
                    },
                );
            }
            let code = self.program.code.get(&frame.plan);
            let plan = code.term.as_plan().filter(|_| frame.is_plan());
            let Some((condition, scope)) = plan
                .and_then(Plan::goal_condition)
                .zip(frame.scopes().last())
            else {
                continue;
            };
            let mut bindings = Bindings::default();
            bindings.allocate(code.vars);
            scope.bind(&code.term, &mut bindings, 0);
            let condition = bindings.export_or_keep(condition, 0);
            let (waits, analysis) = state.waits_and_analysis(&self.program);
            waits.watch_goal(id, depth, condition, &analysis);
        }
    }

    fn restore_queues(&self, state: &mut State, stored: &mut stored::Circumstance, ids: &Ids) {
        let queued = |event| match event {
            stored::Event::Turn(enactment) => self
                .protocols
                .restore_turn(state, &enactment)
                .map(|enactment| Queued::Turn(Some(enactment))),
            stored::Event::Goal {
                goal: stored,
                intention,
            } => Some(Queued::Event(Event::new(
                goal(stored),
                intention.map(|number| ids[&number]),
            ))),
        };
        let events = std::mem::take(&mut stored.events)
            .into_iter()
            .filter_map(queued)
            .collect();
        let circumstance = &mut state.circumstance;
        circumstance.restore_queues(Queues {
            events,
            ready: stored.ready.iter().map(|number| ids[number]).collect(),
            atomic: stored.atomic.map(|number| ids[&number]),
            started: stored.counters.intentions,
        });
        // The stored list gives the order, and any that it lacks come last.
        let has_scope =
            |frame: &Frame| frame.is_plan() && self.program.code.get(&frame.plan).has_scope();
        for number in stored.scoped.iter().chain(ids.keys()) {
            if circumstance[ids[number]].frames.iter().any(has_scope) {
                circumstance.enter_scope(ids[number]);
            }
        }
    }

    fn frame(&mut self, stored: stored::Frame, beliefs: &mut BeliefBase) -> Frame {
        let completing = match stored.plan {
            stored::Code::Completing(stored) => Some(progress(stored)),
            _ => None,
        };
        let scopes = self.scopes(stored.scopes.unwrap_or_default());
        let plan = self.code(stored.plan);
        let (code, base) = (self.program.code.get(&plan), stored.first_plan_variable);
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
        let no_goal = |prefix| Trigger::new(prefix, Term::boolean(true), Annotations::default());
        let has_extra = !stored.loops.is_empty()
            || stored.bound_goal.is_some()
            || stored.deadline.is_some()
            || completing.is_some()
            || !scopes.is_empty()
            || stored.reactions.is_some();
        let reaction = |(number, goal)| Reaction {
            id: Id::default(),
            number,
            goal,
        };
        let extra = FrameExtra {
            loops: stored
                .loops
                .into_iter()
                .map(|it| a_loop(it, &temporaries, &self.program.code, beliefs))
                .collect(),
            bound_trigger: stored.bound_goal.map(goal),
            deadline: stored.deadline.map(timer),
            completing: completing.unwrap_or_default(),
            scopes,
            reactions: stored
                .reactions
                .into_iter()
                .flatten()
                .map(reaction)
                .collect(),
        };
        Frame {
            plan,
            trigger: match stored.purpose {
                stored::Purpose::Goal(stored) => goal(stored),
                stored::Purpose::Branch { shared_variables } => Trigger {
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

/// A stored sub-plan that is still in the program gets its position in the source back.
fn subplans_of(program: &Program) -> BTreeMap<Term, Arc<Code>> {
    let written = program.code.all().iter();
    let mut pending: Vec<&Arc<Code>> = written.flat_map(|code| &code.subplans).collect();
    let mut subplans = BTreeMap::new();
    while let Some(subplan) = pending.pop() {
        pending.extend(&subplan.subplans);
        subplans.insert(subplan.term.clone(), subplan.clone());
    }
    subplans
}

fn restore_the_rest(state: &mut State, stored: stored::Circumstance) {
    for suspended in stored.suspended {
        state.circumstance.suspend_goal(goal(suspended));
    }
    for stored in stored.inputs {
        state.mailbox.notify(input(stored));
    }
    state.mailbox.skip_numbers(stored.counters.messages);
    state.asleep = stored.is_asleep;
    let properties = stored.namespace_properties.into_iter();
    state.settings.namespace_properties = properties
        .map(|(namespace, key, value)| ((namespace, key), value))
        .collect();
    state.settings.verbosity = stored.verbosity;
    state.settings.options.new_focus = stored.new_focus == Some(true);
    state.settings.options.keeps_recursion = stored.keeps_recursion == Some(true);
    state.settings.options.requeues = stored.requeued.is_some();
    for event in stored.requeued.into_iter().flatten() {
        state.circumstance.requeue(goal(event));
    }
}
