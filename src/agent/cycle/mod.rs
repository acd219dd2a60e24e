//! The reasoning cycle.

mod ahead;
mod changes;
mod failure;
mod forks;
mod mail;
mod orders;
mod plans;
mod select;
mod stack;
mod step;
mod tail;
mod unserved;
mod waits;
mod watch;

pub(crate) use self::mail::message_number;
pub(crate) use self::orders::Order;
pub(crate) use self::select::{Selected, trigger_unifies};
pub(crate) use self::watch::narrow_key;
use super::code::{Held, Library, Program};
use super::collections::Contents;
use super::intention::{Event, Frame, Goal, Id, Status, Timer, Waiting};
use super::solver::Stacks;
use super::{Agent, Effect, Host, Input, Limits, Meter, Micros, State, Transition};
use crate::syntax::Diagnostic;
use crate::term::{Bindings, Prefix, Slots, Span, Term, names};

/// What one thread lends to each agent that it runs.
#[derive(Default)]
pub(crate) struct Workspace {
    pub effects: Vec<Effect>,
    /// Whether transitions are put among the effects.
    pub is_observed: bool,
    bindings: Bindings,
    spare_slots: Vec<Slots>,
    pub meter: Option<Box<dyn Meter>>,
}

/// An agent while it runs.
pub(crate) struct Run<'p> {
    pub program: &'p Program,
    pub state: &'p mut State,
    pub host: &'p dyn Host,
    pub limits: &'p Limits,
    pub bindings: &'p mut Bindings,
    pub effects: &'p mut Vec<Effect>,
    pub is_observed: bool,
    /// No observer, meter or `^!goal` plan of the program follows its plans.
    is_unwatched: bool,
    /// It is unwatched, and a mailed goal raises no other event.
    takes_goals_directly: bool,
    /// When the slice began, if it had timers then.
    began: Micros,
    /// The emptied storage of finished frames.
    spare_slots: &'p mut Vec<Slots>,
    pub meter: Option<&'p dyn Meter>,
    pub stacks: Stacks<'p>,
    pub function_depth: u32,
    /// The intention whose step is running, or for whose event a plan is being chosen.
    pub current: Option<Id>,
    /// The bindings are the slots of the current intention's top frame.
    pub in_step: bool,
    /// What the current intention will wait for after this step.
    pub pause: Option<Box<Waiting>>,
    /// Changes to intentions, put off until no step is under way.
    pub orders: Vec<Order>,
    /// Waiting intentions to look at again, each with the event that it may have waited for.
    stirred: Vec<(Id, Option<Term>)>,
    /// The world must answer before this agent goes on.
    pub yields: bool,
}

impl<'p> Run<'p> {
    #[inline(always)]
    pub fn new(agent: &'p mut Agent, host: &'p dyn Host, workspace: &'p mut Workspace) -> Run<'p> {
        let limits = host.limits();
        let Workspace {
            meter,
            spare_slots,
            effects,
            is_observed,
            bindings,
        } = workspace;
        (bindings.max_depth, bindings.max_size) = (limits.term_depth, limits.term_size);
        let plans = &agent.program.library;
        let is_unwatched = !*is_observed && meter.is_none() && !plans.has_state_plans;
        Run {
            is_unwatched,
            takes_goals_directly: is_unwatched
                && agent.program.roles.is_none()
                && !plans.has_kqml_plans
                && !plans.has_sleep_plans,
            began: 0,
            program: &agent.program,
            state: &mut agent.state,
            host,
            limits,
            bindings,
            effects,
            is_observed: *is_observed,
            spare_slots,
            meter: meter.as_deref(),
            stacks: Stacks::default(),
            function_depth: 0,
            current: None,
            in_step: false,
            pause: None,
            orders: Vec::new(),
            stirred: Vec::new(),
            yields: false,
        }
    }

    /// Runs cycles until the agent is idle, must yield, or has used the budget.
    #[inline(always)]
    pub fn slice(&mut self, budget: u32) -> u32 {
        if !self.state.timers.is_empty() {
            self.began = self.host.now();
        }
        if let Some(roles) = &self.program.roles {
            self.retire_by_age(roles);
        }
        let mut cycles = 0;
        while cycles < budget && !self.yields {
            if let Some(event) = self.take_mailed_goal() {
                cycles += match self.select(event, budget - cycles) {
                    Selected::Steps(cycles) => cycles,
                    selected => self.deliberate_and_act(selected, budget - cycles),
                };
                continue;
            }
            if self.state.has_input() || self.is_timer_due() {
                self.take_input();
            } else if !self.state.has_event() && !self.state.has_ready() && !self.fall_asleep() {
                break;
            }
            cycles += self.deliberate_and_act(Selected::Nothing, budget - cycles);
        }
        self.meter.inspect(|meter| meter.pause());
        self.state.overran = cycles == budget;
        cycles
    }

    /// Whether dropping it would free anything.
    #[inline(always)]
    pub fn owns_storage(&self) -> bool {
        self.stacks.capacity() + self.orders.capacity() + self.stirred.capacity() > 0
            || self.pause.is_some()
    }

    #[inline(always)]
    fn is_timer_due(&self) -> bool {
        !self.state.timers.is_empty()
            && self.state.next_timer().is_some_and(|due| due <= self.began)
    }

    /// Finishes this cycle, and may take more. Says how many that makes.
    #[inline(never)]
    fn deliberate_and_act(&mut self, mut selected: Selected, most: u32) -> u32 {
        while matches!(selected, Selected::Nothing)
            && self.state.has_event()
            && let Some(event) = self.state.events.pop_front()
        {
            selected = self.select(event, most);
        }
        if let Selected::Steps(cycles) = selected {
            return cycles;
        }
        self.catch_up();
        if !self.state.scoped.is_empty() {
            self.end_achieved_goals();
        }
        let atomic = self
            .state
            .atomic
            .filter(|&holder| self.state.intentions[holder].can_step());
        if let Some(id) = atomic.or_else(|| {
            self.state
                .has_ready()
                .then(|| self.state.ready.pop_front())
                .flatten()
        }) {
            self.step(id);
            self.catch_up();
        }
        if !self.state.scoped.is_empty() && !self.state.is_busy() {
            self.end_achieved_goals();
        }
        if !self.state.watchers.is_empty() {
            self.stir_pollers();
            self.catch_up();
        }
        1
    }

    /// Does what was put off during a step or a query.
    #[inline(always)]
    pub fn catch_up(&mut self) {
        if !self.orders.is_empty() || !self.stirred.is_empty() {
            self.clear_backlog();
        }
        self.current = None;
    }

    #[inline(never)]
    fn clear_backlog(&mut self) {
        while !self.orders.is_empty() || !self.stirred.is_empty() {
            for order in std::mem::take(&mut self.orders) {
                self.carry_out(order);
            }
            for (id, event) in std::mem::take(&mut self.stirred) {
                self.look_again(id, event);
            }
        }
    }

    #[inline(always)]
    fn fall_asleep(&mut self) -> bool {
        let falls = !self.state.asleep && self.plans().has_sleep_plans;
        if falls {
            self.state.asleep = true;
            self.post(Goal::own(Prefix::Add, Term::from(&names::SLEEPING)));
        }
        falls
    }

    #[inline(never)]
    fn take_input(&mut self) {
        if std::mem::take(&mut self.state.asleep) {
            self.post(Goal::own(Prefix::Add, Term::from(&names::AWAKING)));
        }
        while let Some(input) = self
            .state
            .rare
            .as_mut()
            .and_then(|rare| rare.inputs.pop_front())
        {
            match input {
                Input::Percepts(percepts) => self.perceive(percepts),
                Input::Done { ticket, result } => self.request_done(ticket, result),
                Input::Event(prefix, literal) => self.post(Goal::own(prefix, literal)),
            }
        }
        if let Some(message) = self.state.mailbox.pop_front() {
            self.receive(message);
        }
        while self.is_timer_due() {
            self.fire_timer();
        }
    }

    #[inline(never)]
    fn fire_timer(&mut self) {
        match self.state.timers.pop_first() {
            Some((key, Timer::Post(goal))) => {
                self.state.rare().scheduled.remove(&key);
                self.post(goal)
            }
            Some((_, Timer::Wake(id))) => self.time_out(id),
            Some((_, Timer::Deadline { intention, depth })) => self.miss_deadline(intention, depth),
            None => {}
        }
    }

    #[inline(always)]
    pub fn plans(&self) -> &Library {
        self.state
            .library
            .as_deref()
            .unwrap_or(&self.program.library)
    }

    /// The plans, for use while the agent changes.
    #[inline]
    pub fn library(&self) -> Held<'p, Library> {
        self.state
            .library
            .clone()
            .map_or(Held::Program(&self.program.library), Held::Made)
    }

    /// Queues an event that starts a new intention.
    pub fn post(&mut self, goal: Goal) {
        self.queue(Event::external(goal));
    }

    /// Queues an event, unless it is a change of belief that no plan is about. Says whether it did.
    #[inline(always)]
    fn queue(&mut self, event: Event) -> bool {
        let goal = &event.goal;
        if !self.state.watchers.is_empty() {
            self.stir_event_waiters(goal);
        }
        let is_belief = matches!(goal.prefix, Prefix::Add | Prefix::Delete);
        if is_belief
            && self.state.scoped.is_empty()
            && !self.plans().is_relevant(goal.prefix, &goal.literal)
        {
            return false;
        }
        let pending = self
            .plans()
            .has_state_plans
            .then(|| goal.state_event("pending", self.plans()).map(Box::new))
            .flatten();
        if let Some(id) = event.intention {
            self.state.intentions[id].set_status(Status::InEvent);
        }
        if self.state.is_in_atomic(event.intention) {
            self.state.events.push_front(event);
        } else {
            self.state.events.push_back(event);
        }
        if let Some(pending) = pending {
            self.state.events.push_back(Event::external(*pending));
        }
        true
    }

    /// Raises `^!goal[state(..)]` for each of the states.
    #[inline(always)]
    fn announce(&mut self, goal: &Goal, states: &[&str]) {
        if self.plans().has_state_plans {
            self.post_states(goal, states);
        }
    }

    /// A failure plan stands in for its goal.
    #[cold]
    fn post_states(&mut self, goal: &Goal, states: &[&str]) {
        let prefix = match goal.prefix {
            Prefix::GoalFailure => Prefix::Goal,
            Prefix::TestFailure => Prefix::TestGoal,
            other => other,
        };
        for state in states {
            let event = Goal {
                prefix,
                ..goal.clone()
            }
            .state_event(state, self.plans());
            self.state.events.extend(event.map(Event::external));
        }
    }

    /// Does that for every goal of an intention, innermost first.
    fn announce_stack(&mut self, id: Id, state: &str) {
        if self.plans().has_state_plans {
            let goals: Vec<Goal> = self.state.intentions[id]
                .frames
                .iter()
                .rev()
                .map(|frame| frame.goal.clone())
                .collect();
            goals.iter().for_each(|goal| self.announce(goal, &[state]));
        }
    }

    #[inline(always)]
    pub fn note(&mut self, transition: impl FnOnce(&Self) -> Transition) {
        if self.is_observed {
            self.record(transition);
        }
    }

    #[cold]
    fn record(&mut self, transition: impl FnOnce(&Self) -> Transition) {
        let transition = transition(self);
        self.effects.push(Effect::Transition(Box::new(transition)));
    }

    pub fn warn(&mut self, message: String, place: Option<&Span>) {
        let warning =
            Diagnostic::warning(format!("[{}] {message}", self.state.name)).near(place, "here");
        self.effects.push(Effect::Warning(Box::new(warning)));
    }

    /// Where the current intention's step is written.
    pub fn place(&self) -> Option<Span> {
        let frame = self.state.intentions[self.current?].frames.last()?;
        self.program.place_of(frame)
    }

    pub fn unix_millis(&self) -> i64 {
        self.host.epoch().unix_millis + (self.host.now() / 1000) as i64
    }

    /// What a set, queue or map holds.
    pub fn contents(&self, handle: &Term) -> Option<&Contents> {
        self.state.rare.as_ref()?.collections.get(handle)
    }

    #[inline]
    pub(crate) fn top(&mut self, id: Id) -> Option<&mut Frame> {
        self.state.intentions[id].frames.last_mut()
    }

    /// Runs something on the variables of an intention's top frame.
    #[inline]
    pub(crate) fn in_frame<T>(&mut self, id: Id, work: impl FnOnce(&mut Self) -> T) -> T {
        self.swap_slots(id);
        (self.current, self.in_step) = (Some(id), true);
        let result = work(self);
        self.in_step = false;
        self.swap_slots(id);
        result
    }

    #[inline(always)]
    fn swap_slots(&mut self, id: Id) {
        self.bindings.commit();
        if let Some(frame) = self.state.intentions[id].frames.last_mut() {
            std::mem::swap(&mut frame.slots, &mut self.bindings.slots);
        }
    }

    /// Empties the bindings, for work that belongs to no frame.
    #[inline(always)]
    pub fn clear_bindings(&mut self) {
        self.bindings.commit();
        self.bindings.slots.clear();
    }
}
