//! Refuses a state that is well formed, but that no run could have come to.
//!
//! The interpreter trusts what passes: that each reference leads somewhere, and that no chain of them is a circle.

use std::collections::{BTreeMap, BTreeSet};

use super::agent::{Agent, Circumstance, Clause, Event, Input, Library};
use super::body::nesting_at;
use super::enactment::{Instance, LocalState, Protocol};
use super::intention::{Frame, Goal, Intention, Loop, Purpose, Scope, Status, Wait, Waiting};
use super::mail::MovingAgent;
use super::program::{Code, Program};
use super::search::{Search, Untried};
use super::terms::MOST_VARIABLES;
use super::world::Snapshot;
use crate::term::Term;

type Verdict = Result<(), String>;

/// No count of a real run comes near this, so adding to one cannot overflow. Any time is possible on a virtual clock.
const LARGEST_COUNT: u64 = 1 << 61;

fn require(holds: bool, otherwise: &str) -> Verdict {
    if holds { Ok(()) } else { Err(otherwise.into()) }
}

fn counts(counts: impl IntoIterator<Item = u64>) -> Verdict {
    require(
        counts.into_iter().all(|count| count < LARGEST_COUNT),
        "a count is out of range",
    )
}

pub(super) fn snapshot(snapshot: &Snapshot) -> Verdict {
    let post = &snapshot.post;
    // A node shifts its incarnation into the numbers of its messages.
    counts([post.incarnation.saturating_mul(1 << 10)])?;
    counts(post.ledger.peers.iter().map(|peer| peer.outbox.confirmed))?;
    snapshot.programs.iter().try_for_each(program)?;
    for (stored, _, index) in &snapshot.agents {
        let program = snapshot
            .programs
            .get(*index)
            .ok_or_else(|| "its program is missing".into());
        program
            .and_then(|program| agent(stored, program))
            .map_err(|why| format!("in the agent `{}`, {why}", stored.name))?;
    }
    Ok(())
}

pub(super) fn moving_agent(moving: &MovingAgent) -> Verdict {
    program(&moving.program)?;
    agent(&moving.agent, &moving.program)
}

fn is_plan(term: &Term) -> bool {
    term.as_plan()
        .is_some_and(|plan| plan.trigger().as_trigger().is_some())
}

fn is_rule(term: &Term) -> bool {
    term.as_rule()
        .is_some_and(|rule| rule.head.name().is_some())
}

fn program(program: &Program) -> Verdict {
    let is_code = |term| is_plan(term) || is_rule(term);
    require(
        program.code.iter().all(is_code),
        "a program holds something that is neither a plan nor a rule",
    )
}

fn agent(agent: &Agent, program: &Program) -> Verdict {
    for clause in &agent.beliefs {
        match clause {
            Clause::Fact {
                literal,
                annotations: stored,
            } => {
                require(literal.name().is_some(), "a belief is no literal")?;
                annotations(stored)?;
            }
            Clause::Rule(code) => {
                require(code.term(program).is_some_and(is_rule), "a rule is missing")?
            }
        }
    }
    circumstance(&agent.circumstance, program)?;
    percepts(&agent.percepts)?;
    for (_, event) in &agent.scheduled {
        goal(event)?;
    }
    if let Some(stored) = &agent.library {
        library(stored, program)?;
    }
    let handles = || agent.collections.iter().map(|(handle, _)| *handle);
    counts(handles())?;
    require(
        handles().is_sorted_by(|a, b| a < b),
        "two collections have one handle",
    )?;
    agent
        .local_states
        .iter()
        .try_for_each(|state| local_state(state, program))?;

    let numbers = || agent.intentions.iter().map(|intention| intention.number);
    let started = 1..=agent.circumstance.counters.intentions;
    let are_in_order =
        numbers().is_sorted_by(|a, b| a < b) && numbers().all(|number| started.contains(&number));
    require(
        are_in_order,
        "the numbers of the intentions are repeated or out of range",
    )?;
    let by_number: BTreeMap<u64, &Intention> = numbers().zip(&agent.intentions).collect();
    let queues = Queues::of(&agent.circumstance, &by_number)?;
    for stored in &agent.intentions {
        intention(stored, program)
            .and_then(|()| queues.hold(stored))
            .and_then(|()| family(stored, &by_number))
            .map_err(|why| format!("intention {}: {why}", stored.number))?;
    }
    let has_scope = |number| by_number[number].has_scope(program);
    require(
        agent.circumstance.scoped.iter().all(has_scope),
        "an intention is listed for a goal condition or sub-plans that it lacks",
    )?;
    timers(agent)
}

fn circumstance(circumstance: &Circumstance, program: &Program) -> Verdict {
    let counters = circumstance.counters;
    counts([
        counters.intentions,
        counters.messages,
        counters.fresh_keys,
        counters.violations,
    ])?;
    for event in &circumstance.events {
        if let Event::Goal { goal: stored, .. } = event {
            goal(stored)?;
        }
    }
    circumstance.suspended.iter().try_for_each(goal)?;
    circumstance.requeued.iter().flatten().try_for_each(goal)?;
    for input in &circumstance.inputs {
        match input {
            Input::Percepts(stored) => percepts(stored)?,
            Input::PerceptChange { removed, added } => percepts(removed).and(percepts(added))?,
            Input::Event(prefix, _) => {
                require(prefix.is_trigger(), "an event has the prefix of a step")?
            }
            Input::Outcome { .. } => {}
        }
    }
    for message in &circumstance.mailbox {
        if let Some(stored) = &message.instance {
            let protocol = program
                .protocols
                .iter()
                .find(|it| it.name == message.performative);
            instance(stored, protocol.ok_or("a message is of no protocol")?)?;
        }
    }
    Ok(())
}

fn percepts(percepts: &[Term]) -> Verdict {
    require(
        percepts.iter().all(|percept| percept.name().is_some()),
        "a percept is no literal",
    )
}

fn library(library: &Library, program: &Program) -> Verdict {
    let exists = |code: &Code| code.term(program).is_some_and(is_plan);
    require(
        library.plans.iter().all(exists),
        "a plan of the library is missing",
    )?;
    require(
        library.labels_made < u32::MAX / 2,
        "the count of labels is out of range",
    )
}

fn local_state(state: &LocalState, program: &Program) -> Verdict {
    let protocol = program
        .protocols
        .iter()
        .find(|protocol| protocol.name == state.protocol);
    let protocol = protocol.ok_or("an enactment is of no protocol")?;
    for observation in &state.observations {
        require(
            observation.is_sent || observation.is_received,
            "a message was neither sent nor received",
        )?;
        instance(&observation.instance, protocol)?;
    }
    Ok(())
}

fn instance(instance: &Instance, protocol: &Protocol) -> Verdict {
    match protocol.message(&instance.message) {
        Some(schema) if schema.parameters.len() == instance.values.len() => Ok(()),
        _ => Err(format!(
            "`{}` with {} parameters is no message of `{}`",
            instance.message,
            instance.values.len(),
            protocol.name
        )),
    }
}

fn annotations(annotations: &Term) -> Verdict {
    require(
        annotations.is_list() || annotations.as_atom().is_some(),
        "annotations are no list",
    )
}

fn variables_below<'t>(count: usize, terms: impl IntoIterator<Item = &'t Term>) -> Verdict {
    require(
        terms
            .into_iter()
            .all(|term| term.var_count() as usize <= count),
        "a variable is out of range",
    )
}

fn goal(goal: &Goal) -> Verdict {
    require(goal.prefix.is_trigger(), "a goal has the prefix of a step")?;
    require(
        goal.variable_count <= MOST_VARIABLES,
        "a goal has too many variables",
    )?;
    annotations(&goal.annotations)?;
    let terms = [&goal.literal, &goal.annotations]
        .into_iter()
        .chain(goal.results.iter().flatten());
    variables_below(goal.variable_count as usize, terms)
}

/// The intentions that an agent's queues name.
struct Queues {
    ready: BTreeSet<u64>,
    in_events: BTreeSet<u64>,
    atomic: Option<u64>,
}

impl Queues {
    fn of(
        circumstance: &Circumstance,
        intentions: &BTreeMap<u64, &Intention>,
    ) -> Result<Queues, String> {
        let distinct = |numbers: &[u64]| {
            let mut set = BTreeSet::new();
            for &number in numbers {
                if !intentions.contains_key(&number) {
                    return Err(format!(
                        "a queue holds intention {number}, which does not exist"
                    ));
                } else if !set.insert(number) {
                    return Err(format!("a queue holds intention {number} twice"));
                }
            }
            Ok(set)
        };
        let in_events = circumstance.events.iter().filter_map(|event| match event {
            Event::Goal { intention, .. } => *intention,
            Event::Turn(_) => None,
        });
        distinct(&circumstance.scoped)?;
        distinct(circumstance.atomic.as_slice())?;
        Ok(Queues {
            ready: distinct(&circumstance.ready)?,
            in_events: distinct(&in_events.collect::<Vec<_>>())?,
            atomic: circumstance.atomic,
        })
    }

    fn hold(&self, intention: &Intention) -> Verdict {
        let number = intention.number;
        let takes_turns = intention.status == Status::Ready
            && !intention.is_suspended
            && self.atomic != Some(number);
        let is_where_it_belongs = self.ready.contains(&number) == takes_turns
            && self.in_events.contains(&number) == (intention.status == Status::InEvent);
        require(
            is_where_it_belongs,
            "it is not in exactly the queue that its status calls for",
        )
    }
}

fn branches_of(intention: &Intention) -> Option<&[u64]> {
    match &intention.status {
        Status::Waiting(waiting) if let Wait::Branches { running, .. } = &waiting.wait => {
            Some(running)
        }
        _ => None,
    }
}

/// Parents and branches must agree. A branch is younger than its parent, so there is no circle.
fn family(intention: &Intention, all: &BTreeMap<u64, &Intention>) -> Verdict {
    if let Some(running) = branches_of(intention) {
        let is_own = |number| {
            all.get(number)
                .is_some_and(|branch| branch.parent == Some(intention.number))
        };
        let are_own =
            !running.is_empty() && running.is_sorted_by(|a, b| a < b) && running.iter().all(is_own);
        require(are_own, "it waits for branches that are not its own")?;
    }
    let Some(parent) = intention.parent else {
        return Ok(());
    };
    let awaits_it = |parent: &&&Intention| {
        parent.number < intention.number
            && branches_of(parent).is_some_and(|running| running.contains(&intention.number))
    };
    let parent = all
        .get(&parent)
        .filter(awaits_it)
        .ok_or("its parent does not wait for it")?;
    let is_copy = match (parent.frames.last(), intention.frames.first()) {
        (Some(original), Some(copy)) if let Purpose::Branch { shared_variables } = copy.purpose => {
            original.plan == copy.plan
                && original.first_plan_variable == copy.first_plan_variable
                && shared_variables as usize <= original.variables.len()
        }
        _ => false,
    };
    require(is_copy, "it does not start in its parent's plan")
}

fn timers(agent: &Agent) -> Verdict {
    let mut timers: Vec<_> = agent.scheduled.iter().map(|(timer, _)| *timer).collect();
    for intention in &agent.intentions {
        timers.extend(intention.frames.iter().filter_map(|frame| frame.deadline));
        if let Status::Waiting(waiting) = &intention.status {
            timers.extend(waiting.timer);
        }
    }
    timers.sort_unstable();
    counts(timers.iter().map(|timer| timer.order))?;
    require(
        timers.is_sorted_by(|a, b| a < b),
        "two timers have the same time and number",
    )
}

fn intention(intention: &Intention, program: &Program) -> Verdict {
    for (depth, stored) in intention.frames.iter().enumerate() {
        let is_branch = depth == 0 && intention.parent.is_some();
        frame(stored, is_branch, program).map_err(|why| format!("frame {depth}: {why}"))?;
    }
    let failures = intention.failures.as_deref().unwrap_or_default();
    let in_event = usize::from(intention.status == Status::InEvent);
    require(
        failures.is_sorted_by(|a, b| a.depth < b.depth)
            && failures
                .iter()
                .all(|it| (it.depth as usize) < intention.frames.len() + in_event),
        "a failure is not on its stack",
    )?;
    for failed in failures {
        failed.goals.iter().try_for_each(goal)?;
        failed.scopes.iter().try_for_each(scope)?;
    }
    match (&intention.status, intention.frames.last()) {
        (Status::Waiting(stored), Some(top)) => waiting(stored, top),
        (Status::Waiting(_), None) => Err("it waits, but has no plan".into()),
        _ => Ok(()),
    }
}

fn scope(scope: &Scope) -> Verdict {
    let is_plan = |term: &Term| {
        term.as_plan()
            .is_some_and(|plan| plan.trigger().as_trigger().is_some())
    };
    require(scope.plans.iter().all(is_plan), "a sub-plan is no plan")
}

fn waiting(waiting: &Waiting, top: &Frame) -> Verdict {
    counts([waiting.order])?;
    let term = match &waiting.wait {
        Wait::Event(term) | Wait::Condition(term) | Wait::Answer { pattern: term, .. } => {
            Some(term)
        }
        Wait::Outcome { result, .. } => result.as_ref(),
        Wait::Time | Wait::Branches { .. } | Wait::GoalCondition => None,
    };
    require(
        waiting.wait != Wait::Time || waiting.timer.is_some(),
        "it waits for a time, but has no timer",
    )?;
    variables_below(
        top.variables.len(),
        term.into_iter().chain(&waiting.elapsed),
    )
}

fn frame(frame: &Frame, is_branch: bool, program: &Program) -> Verdict {
    let (plan_variables, nesting) = match &frame.plan {
        Code::Completing(_) => (1, Default::default()),
        code => {
            let term = code.term(program).filter(|term| is_plan(term));
            let plan = term.and_then(Term::as_plan).ok_or("its plan is missing")?;
            let nesting = nesting_at(plan.body(), &frame.last_step)
                .and(nesting_at(plan.body(), &frame.next_step));
            (
                plan.term().var_count(),
                nesting.ok_or("its plan has no such step")?,
            )
        }
    };
    require(
        nesting.loops == frame.loops.len(),
        "its loops are not those around its step",
    )?;
    let has_branch_purpose = matches!(frame.purpose, Purpose::Branch { .. });
    require(
        nesting.is_in_fork == is_branch && has_branch_purpose == is_branch,
        "only a branch, and every branch, starts inside a fork",
    )?;

    // Each of these counts of variables includes the one before it.
    let mut marks = vec![frame.first_plan_variable as usize + plan_variables as usize];
    match &frame.purpose {
        Purpose::Goal(stored) => {
            goal(stored)?;
            require(
                stored.variable_count == frame.first_plan_variable,
                "the plan's variables do not follow the goal's",
            )?;
        }
        Purpose::Branch { shared_variables } => marks.push(*shared_variables as usize),
        Purpose::Body => {}
    }
    let count = frame.variables.len();
    marks.extend(frame.loops.iter().map(|it| it.variable_count as usize));
    marks.push(count);
    let is_in_range = marks.is_sorted()
        && frame
            .awaiting
            .iter()
            .all(|&variable| (variable as usize) < count);
    require(is_in_range, "a variable is out of range")?;
    variables_below(count, frame.variables.iter().flatten())?;
    require(
        !has_circle(&frame.variables),
        "variables are bound to each other in a circle",
    )?;
    frame.loops.iter().try_for_each(rounds)?;
    frame.scopes.iter().flatten().try_for_each(scope)?;
    frame.bound_goal.iter().try_for_each(goal)
}

fn as_variable(term: &Term) -> Option<u32> {
    match term {
        Term::Var(var) => Some(var.index()),
        _ => None,
    }
}

/// Whether following variables to their values never ends. A structure may contain itself; the limits catch that.
fn has_circle(variables: &[Option<Term>]) -> bool {
    let mut reached_from = vec![None; variables.len()];
    for start in 0..variables.len() {
        let mut next = Some(start);
        while let Some(at) = next.filter(|&at| reached_from[at].is_none()) {
            reached_from[at] = Some(start);
            next = variables[at]
                .as_ref()
                .and_then(as_variable)
                .map(|number| number as usize);
        }
        if next.is_some_and(|at| reached_from[at] == Some(start)) {
            return true;
        }
    }
    false
}

/// A round binds only free variables, and binds one to another only if that stays free.
fn rounds(stored: &Loop) -> Verdict {
    let unbound = BTreeSet::from_iter(stored.unbound.iter().copied());
    require(
        unbound
            .last()
            .is_none_or(|&last| last < stored.variable_count),
        "a variable is out of range",
    )?;
    for round in &stored.rounds {
        let stays_free = |variable: u32| {
            (variable >= stored.variable_count || unbound.contains(&variable))
                && round.iter().all(|(bound, _)| *bound != variable)
        };
        let is_possible = |(variable, value): &(u32, Term)| {
            unbound.contains(variable) && as_variable(value).is_none_or(stays_free)
        };
        require(
            round.iter().all(is_possible),
            "a round of a loop binds a variable that is not free",
        )?;
    }
    let Some(left) = &stored.search else {
        return Ok(());
    };
    let is_shared = |number: u32| match left.variables.get(number as usize) {
        Some(Some((0, _))) => true,
        Some(_) => unbound.contains(&number),
        None => false,
    };
    require(
        stored.rounds.is_empty() && (0..stored.variable_count).all(is_shared),
        "a search does not fit its loop",
    )?;
    search(left)
}

fn search(search: &Search) -> Verdict {
    let (goals, choices) = (&search.goals, &search.choices);
    let mut levels = search.variables.iter().flatten().map(|(level, _)| *level);
    let is_below = |index: Option<u32>, end| index.is_none_or(|index| (index as usize) < end);
    require(
        levels.all(|level| (level as usize) < choices.len())
            && (0..).zip(goals).all(|(own, goal)| is_below(goal.1, own))
            && choices.iter().all(|it| is_below(it.then, goals.len())),
        "a search refers to a goal or a choice that it lacks",
    )?;
    let values = search
        .variables
        .iter()
        .map(|it| Some(it.as_ref()?.1.clone()));
    let values: Vec<Option<Term>> = values.collect();
    let mut terms: Vec<&Term> = values.iter().flatten().collect();
    terms.extend(goals.iter().map(|(formula, _)| formula));
    for choice in choices {
        match &choice.untried {
            Untried::Goals => {}
            Untried::Clauses { literal, .. } => {
                require(
                    literal.is_literal(),
                    "a search scans for what is no literal",
                )?;
                terms.push(literal);
            }
            Untried::Values {
                pattern,
                values,
                are_free_standing,
            } => {
                terms.push(pattern);
                terms.extend(values.iter().filter(|_| !are_free_standing));
            }
        }
    }
    variables_below(values.len(), terms)?;
    require(
        !has_circle(&values),
        "variables are bound to each other in a circle",
    )
}
