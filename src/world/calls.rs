//! The calls of background actions that are under way.

use std::collections::{BTreeMap, BTreeSet, HashMap, VecDeque};
use std::sync::Arc;
use std::time::{Duration, Instant};

use crossbeam_channel::{Receiver, Sender, unbounded};

use super::bell::Bell;
use super::supplier::{Cancel, Solution, Supplier};
use super::world::World;
use crate::agent::Micros;
use crate::term::{Sym, Term};

/// Further calls of the same supplier wait for their turn.
const MOST_AT_ONCE: usize = 1000;
/// On virtual time, agents that never rest get their results after this long.
const LONGEST_VIRTUAL_CALL: Micros = 100_000;

/// Calls are numbered in the order in which they were made.
type Number = u64;
type Report = (Number, Solution);

struct Call {
    agent: Sym,
    ticket: u64,
    term: Term,
    supplier: Arc<dyn Supplier>,
    /// `None` if that is beyond what the clock can tell.
    deadline: Option<Instant>,
    /// `None` until its turn has come.
    cancel: Option<Cancel>,
}

/// The calls of one supplier.
#[derive(Default)]
struct Lane {
    running: usize,
    /// Some may have been cancelled.
    queued: VecDeque<Number>,
}

pub(crate) struct Calls {
    bell: Bell,
    reports: (Sender<Report>, Receiver<Report>),
    made: Number,
    under_way: HashMap<Number, Call>,
    by_caller: BTreeMap<(Sym, u64), Number>,
    deadlines: BTreeSet<(Instant, Number)>,
    /// By the address of the supplier.
    lanes: HashMap<usize, Lane>,
    /// The agents have not heard of these yet.
    ended: BTreeMap<Number, (Sym, u64, Solution)>,
    /// When the oldest unanswered call was made, on the world's clock.
    since: Option<Micros>,
}

fn address(supplier: &Arc<dyn Supplier>) -> usize {
    Arc::as_ptr(supplier).addr()
}

impl Calls {
    /// The bell rings when a call ends.
    pub fn new(bell: Bell) -> Calls {
        Calls {
            bell,
            reports: unbounded(),
            made: 0,
            under_way: HashMap::new(),
            by_caller: BTreeMap::new(),
            deadlines: BTreeSet::new(),
            lanes: HashMap::new(),
            ended: BTreeMap::new(),
            since: None,
        }
    }

    #[inline]
    pub fn has_unanswered(&self) -> bool {
        self.since.is_some()
    }

    pub fn is_under_way(&self) -> bool {
        !self.under_way.is_empty()
    }

    /// The time until the next timeout.
    pub fn patience(&self) -> Duration {
        let first = self.deadlines.first();
        first.map_or(Duration::MAX, |(deadline, _)| {
            deadline.saturating_duration_since(Instant::now())
        })
    }

    pub fn begin(&mut self, world: &World, agent: Sym, ticket: u64, term: Term) {
        let name = term.name().map_or("", Sym::as_str);
        let Some(supplier) = world.settings().supplier_of(name).cloned() else {
            return;
        };
        let timeout = supplier.background().map(|it| it.timeout());
        let deadline = timeout.and_then(|timeout| Instant::now().checked_add(timeout));
        let (number, lane) = (self.made, address(&supplier));
        self.made += 1;
        self.since.get_or_insert(world.now());
        self.by_caller.insert((agent.clone(), ticket), number);
        self.deadlines.extend(deadline.map(|at| (at, number)));
        self.lanes.entry(lane).or_default().queued.push_back(number);
        let call = Call {
            agent,
            ticket,
            term,
            supplier,
            deadline,
            cancel: None,
        };
        self.under_way.insert(number, call);
        self.start_queued();
    }

    fn start_queued(&mut self) {
        for lane in self.lanes.values_mut() {
            while lane.running < MOST_AT_ONCE
                && let Some(number) = lane.queued.pop_front()
            {
                let Some(call) = self.under_way.get_mut(&number) else {
                    continue;
                };
                let (reports, bell) = (self.reports.0.clone(), self.bell.clone());
                let done = Box::new(move |solution| {
                    let _ = reports.send((number, solution));
                    bell.ring();
                });
                let background = call.supplier.background();
                call.cancel = background.map(|it| it.begin(&call.agent, &call.term, done));
                lane.running += 1;
            }
        }
    }

    fn remove(&mut self, number: Number) -> Option<Call> {
        let call = self.under_way.remove(&number)?;
        self.by_caller.remove(&(call.agent.clone(), call.ticket));
        if let Some(deadline) = call.deadline {
            self.deadlines.remove(&(deadline, number));
        }
        if call.cancel.is_some() {
            let lane = self.lanes.entry(address(&call.supplier));
            lane.and_modify(|lane| lane.running -= 1);
        }
        Some(call)
    }

    /// With no ticket, all of the agent's calls.
    pub fn cancel(&mut self, agent: &Sym, ticket: Option<u64>) {
        let (first, last) = (ticket.unwrap_or(0), ticket.unwrap_or(u64::MAX));
        let own = (self.by_caller).range((agent.clone(), first)..=(agent.clone(), last));
        for number in own.map(|(_, number)| *number).collect::<Vec<_>>() {
            if let Some(cancel) = self.remove(number).and_then(|call| call.cancel) {
                cancel();
            }
        }
        // A new agent of this name would take their results for its own.
        if ticket.is_none() {
            self.ended.retain(|_, (caller, ..)| caller != agent);
        }
    }

    /// Notes the calls that have ended or have taken too long.
    pub fn collect(&mut self) {
        while let Ok((number, solution)) = self.reports.1.try_recv() {
            if let Some(call) = self.remove(number) {
                (self.ended).insert(number, (call.agent, call.ticket, solution));
            }
        }
        while let Some(&(deadline, number)) = self.deadlines.first()
            && deadline <= Instant::now()
            && let Some(call) = self.remove(number)
        {
            let background = call.supplier.background();
            let why = background.map(|it| it.too_slow(&call.term));
            call.cancel.into_iter().for_each(|cancel| cancel());
            let solution = Err(why.unwrap_or_default());
            (self.ended).insert(number, (call.agent, call.ticket, solution));
        }
        self.start_queued();
    }

    /// On virtual time all calls end together, at a moment that does not depend on how long they take.
    pub fn is_virtually_due(&self, world: &World) -> bool {
        let is_old = |since: Micros| world.now().saturating_sub(since) >= LONGEST_VIRTUAL_CALL;
        !world.is_busy() || self.since.is_some_and(is_old)
    }

    /// Gives the agents what has been collected, in the order of their calls.
    pub fn answer(&mut self, world: &mut World) {
        for (agent, ticket, solution) in std::mem::take(&mut self.ended).into_values() {
            world.answer_call(&agent, ticket, solution);
        }
        self.since.take_if(|_| self.under_way.is_empty());
    }
}

impl Drop for Calls {
    fn drop(&mut self) {
        let cancels = self.under_way.drain().filter_map(|(_, call)| call.cancel);
        cancels.for_each(|cancel| cancel());
    }
}

impl World {
    pub fn answer_call(&mut self, agent: &Sym, ticket: u64, solution: Solution) {
        let result = solution.map(|first| first.unwrap_or(Term::boolean(false)));
        self.answer(agent, ticket, result);
    }
}
