//! A world on virtual time, with its mail in the open, moved on one step at a time.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::Arc;

use super::network::{Arrival, Fate, Network, Parcel};
use super::note::{Note, NoteKind};
use super::question::{Question, fits};
use super::schedule::{Grain, Schedule};
use super::stand_in::StandIn;
use crate::agent::{Agent, Failure, Input, Message, Micros};
use crate::syntax::Diagnostic;
use crate::term::{Span, Sym, Term};
use crate::world::{Output, Workers, World};

/// A test is stopped after this many reasoning cycles, unless the user allows more.
pub(crate) const MOST_STEPS: u64 = 5_000_000;

/// Between two deliveries the clock stands still, so that equal states look equal, but not for longer than this.
const TIMELESS_STEPS: u64 = 10_000;

#[derive(Clone)]
pub(super) struct Invariant {
    pub span: Span,
    pub agent: Option<Sym>,
    pub question: Question,
    /// It is reported when it stops holding, not at every step after.
    pub is_broken: bool,
}

#[derive(Clone)]
pub(super) struct ExpectedFailure {
    pub span: Span,
    pub agent: Sym,
    pub goal: Term,
    pub has_come: bool,
}

/// What may happen next, when all agents are idle.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Move {
    Deliver(Arrival),
    /// Delivers a message and leaves a copy in transit.
    Duplicate(Arrival),
    Drop(Arrival),
    Wait(Micros),
}

#[derive(Clone)]
pub(crate) struct Simulation {
    pub world: World,
    pub steps: u64,
    /// The reasoning cycles of all agents together.
    pub(super) work: u64,
    pub(super) network: Network,
    pub(super) schedule: Schedule,
    pub(super) stand_in: StandIn,
    pub(super) invariants: Vec<Invariant>,
    pub(super) expected_failures: Vec<ExpectedFailure>,
    /// The agents that the script plays.
    pub(super) puppets: Vec<Sym>,
    /// Where the clock stops, in a `:run` for a time.
    pub(super) deadline: Option<Micros>,
    /// While the project's own environment runs: what it must be told, and when it wants to be woken.
    pub(super) outside: Option<(Vec<Output>, Option<Micros>)>,
    /// Whom a question is put to when it names no agent.
    pub(super) nobody: Box<Agent>,
    /// The step of the last move.
    moved: u64,
    /// Since the last move, more has changed than the receiver and the mail.
    pub(super) is_widely_changed: bool,
    pub(super) takes_notes: bool,
    pub(super) notes: Vec<Note>,
    /// What fails a test, for the driver to take.
    pub(super) faults: Vec<Diagnostic>,
}

impl Simulation {
    pub fn new(mut world: World, schedule: Schedule) -> Simulation {
        if world.seed() != schedule.seed {
            world.reseed(schedule.seed);
        }
        world.hold_mail();
        thread_local!(static NOBODY: Agent = Agent::new(Sym::intern("scenario"), Arc::default(), &[], &[], 0));
        Simulation {
            world,
            steps: 0,
            work: 0,
            network: Network::default(),
            schedule,
            stand_in: StandIn::default(),
            invariants: Vec::new(),
            expected_failures: Vec::new(),
            puppets: Vec::new(),
            deadline: None,
            outside: None,
            nobody: Box::new(NOBODY.with(Agent::clone)),
            moved: 0,
            is_widely_changed: false,
            takes_notes: false,
            notes: Vec::new(),
            faults: Vec::new(),
        }
    }

    pub fn now(&self) -> Micros {
        self.world.now()
    }

    pub fn agent(&self, name: &Sym) -> Result<&Agent, Diagnostic> {
        self.world.agent(name).ok_or_else(|| {
            let names = || self.world.agents().map(|agent| agent.name().as_str());
            Diagnostic::error(format!("there is no agent `{name}`"))
                .hint(format!(
                    "the agents are {}",
                    names().take(10).collect::<Vec<_>>().join(", ")
                ))
                .suggest(name.as_str(), names())
        })
    }

    /// The agent named, or else the only one.
    pub(super) fn addressed(&self, name: Option<&Sym>) -> Result<Sym, Diagnostic> {
        let mut agents = self.world.agents().map(Agent::name);
        match (name, agents.next(), agents.next()) {
            (Some(name), ..) => self.agent(name).map(|_| name.clone()),
            (None, Some(only), None) => Ok(only.clone()),
            (None, None, _) => Err(Diagnostic::error("there is no agent left")),
            (None, Some(first), _) => Err(Diagnostic::error(
                "there are several agents; say which one",
            )
            .hint(format!(
                "put its name and a colon first, as in `{first}: ...`"
            ))),
        }
    }

    pub(super) fn note(&mut self, kind: impl FnOnce() -> NoteKind) {
        if self.takes_notes {
            self.notes.push(Note {
                step: self.steps,
                time: self.now(),
                kind: kind(),
            });
        }
    }

    /// False if nothing more can happen.
    pub(super) fn step(&mut self, workers: &mut Workers) -> bool {
        if self.world.stopped().is_some() || self.is_at_deadline() {
            return false;
        }
        if self.awaits_move() {
            let moves = self.moves();
            let Some(last) = moves.len().checked_sub(1) else {
                return false;
            };
            let chosen = self.schedule.up_to(last as u64);
            self.make(moves[chosen as usize]);
            return true;
        }
        if !self.world.is_busy() && self.network.moving.is_empty() && self.next_alarm().is_none() {
            return false;
        }
        self.steps += 1;
        if self.schedule.grain == Grain::Cycle {
            self.let_mail_arrive();
        }
        if !self.is_at_deadline() {
            self.cycle(workers);
        }
        true
    }

    fn is_at_deadline(&self) -> bool {
        let is_over = |deadline| {
            self.now() > deadline
                || self.now() == deadline
                    && !self.world.is_busy()
                    && self
                        .network
                        .moving
                        .values()
                        .all(|parcel| parcel.latest > deadline)
        };
        self.deadline.is_some_and(is_over)
    }

    fn next_alarm(&self) -> Option<Micros> {
        let outside = self.outside.as_ref().and_then(|(_, alarm)| *alarm);
        [self.world.next_timer(), self.deadline, outside]
            .into_iter()
            .flatten()
            .min()
    }

    /// Delivers what is due. When all is quiet, skips ahead to the next message or timer.
    fn let_mail_arrive(&mut self) {
        let next = self
            .network
            .moving
            .first_key_value()
            .map(|((time, ..), _)| *time);
        if !self.world.is_busy()
            && let Some(time) = next
                .into_iter()
                .chain(self.next_alarm())
                .min()
                .filter(|time| *time > self.now())
        {
            self.world.clock_mut().advance_to(time);
            if next != Some(time) {
                self.note(|| NoteKind::Waited);
            }
        }
        let now = self.now();
        while let Some(entry) = self.network.moving.first_entry()
            && let (time, step, _) = *entry.key()
            && time <= now
            && (step < self.steps || !self.world.is_busy())
        {
            let parcel = entry.remove();
            self.deliver(parcel);
        }
    }

    fn deliver(
        &mut self,
        Parcel {
            message, is_copy, ..
        }: Parcel,
    ) {
        self.note(|| NoteKind::Delivered {
            message: message.clone(),
            is_copy,
        });
        // Mail for an agent that has been killed is lost, as in any run.
        self.world.deliver(message);
    }

    fn cycle(&mut self, workers: &mut Workers) {
        let clock = *self.world.clock();
        let edits = self.world.common_edits();
        self.work += self.world.active_count().max(1) as u64;
        self.world.round(workers, 1);
        if self.schedule.grain == Grain::Delivery && self.steps - self.moved < TIMELESS_STEPS {
            *self.world.clock_mut() = clock;
        }
        self.is_widely_changed |= self.now() != clock.now()
            || edits != self.world.common_edits()
            || self.world.stop().is_some()
            || self.world.shutdowns().next().is_some();
        self.take_outputs();
        self.check_invariants();
        if let Some(status) = self.world.stopped().filter(|status| *status != 0) {
            self.faults.push(Diagnostic::error(format!(
                "`.stopMAS` ended the run with status {status}"
            )));
        }
    }

    pub(super) fn post(&mut self, message: Message) {
        let (now, noted) = (self.now(), self.takes_notes.then(|| message.clone()));
        match (
            self.network
                .post(message, now, self.steps, &mut self.schedule),
            noted,
        ) {
            (Fate::Held, Some(message)) => self.note(|| NoteKind::Held(message)),
            (Fate::Lost, Some(message)) => self.note(|| NoteKind::Lost(message)),
            _ => {}
        }
    }

    pub(super) fn take_outputs(&mut self) {
        for output in self.world.take_outputs() {
            if let (Some((told, _)), Output::Act { .. } | Output::Born(_) | Output::Gone(_)) =
                (&mut self.outside, &output)
            {
                told.push(output.clone());
                if let Output::Act { agent, action, .. } = output {
                    self.stand_in.acted.insert((agent.clone(), action.clone()));
                    self.note(|| NoteKind::Acted(agent, action));
                }
                continue;
            }
            match output {
                Output::Warning(error) if error.is_error() => self.faults.push(*error),
                Output::Mail(message) => {
                    self.note(|| NoteKind::Sent(message.clone()));
                    self.post(message);
                }
                Output::Print(agent, line) => self.note(|| NoteKind::Print(agent, line)),
                Output::Warning(warning) => self.note(|| NoteKind::Warning(warning)),
                Output::Transition(agent, transition) => {
                    self.note(|| NoteKind::Transition(agent, transition))
                }
                Output::Failure(agent, failure) => self.judge(&agent, *failure),
                Output::Act {
                    agent,
                    ticket,
                    action,
                } => {
                    self.is_widely_changed = true;
                    let result = self.act_in_stand_in(&agent, &action);
                    self.world.notify(&agent, Input::Done { ticket, result });
                }
                Output::Save {
                    agent,
                    ticket,
                    path,
                    text,
                } => {
                    self.is_widely_changed = true;
                    self.world.save(&agent, ticket, &path, &text);
                }
                Output::Born(_) | Output::Gone(_) => {}
            }
        }
    }

    fn judge(&mut self, agent: &Sym, failure: Failure) {
        let mut is_expected = false;
        for expected in self
            .expected_failures
            .iter_mut()
            .filter(|expected| expected.agent == *agent)
        {
            let is_it = failure.goals.iter().any(|goal| fits(&expected.goal, goal));
            expected.has_come |= is_it;
            is_expected |= is_it;
        }
        if !is_expected {
            self.faults.push(failure.report);
        }
    }

    fn check_invariants(&mut self) {
        for at in 0..self.invariants.len() {
            let Invariant {
                span,
                agent,
                question,
                is_broken,
            } = &self.invariants[at];
            let holds = self.holds(agent.as_ref(), question);
            let is_kept = holds == Ok(true);
            if !is_kept && !is_broken {
                let fault = match holds {
                    Err(error) => error.at(span, "while checking this"),
                    Ok(_) => self.unmet("an invariant is broken", span, agent.as_ref(), question),
                };
                self.faults.push(fault);
            }
            self.invariants[at].is_broken = !is_kept;
        }
    }

    pub(super) fn unmet(
        &self,
        message: &str,
        span: &Span,
        agent: Option<&Sym>,
        question: &Question,
    ) -> Diagnostic {
        let fault = Diagnostic::error(message).at(span, "this does not hold");
        match self.explain(agent, &question.formula).join("\n") {
            lines if lines.is_empty() => fault,
            lines => fault.note(lines),
        }
    }

    /// Whether the next step is a choice between moves.
    pub(super) fn awaits_move(&self) -> bool {
        self.schedule.grain == Grain::Delivery
            && !self.world.is_busy()
            && self.world.stopped().is_none()
            && !self.is_at_deadline()
    }

    /// The uneventful one comes first.
    pub(super) fn moves(&self) -> Vec<Move> {
        let deliverable = || self.network.deliverable();
        let mut moves: Vec<Move> = deliverable().map(|(at, _)| Move::Deliver(*at)).collect();
        let may_wait = |time: &Micros| {
            *time > self.now()
                && self
                    .network
                    .moving
                    .values()
                    .all(|parcel| parcel.latest >= *time)
        };
        moves.extend(self.next_alarm().filter(may_wait).map(Move::Wait));
        moves.extend(
            deliverable()
                .filter(|(_, parcel)| parcel.conditions.drop > 0.0)
                .map(|(at, _)| Move::Drop(*at)),
        );
        moves.extend(
            deliverable()
                .filter(|(_, parcel)| parcel.conditions.duplicate > 0.0)
                .map(|(at, _)| Move::Duplicate(*at)),
        );
        moves
    }

    pub(super) fn make(&mut self, chosen: Move) {
        self.steps += 1;
        self.moved = self.steps;
        self.is_widely_changed = !matches!(chosen, Move::Deliver(_));
        match chosen {
            Move::Deliver(at) => self
                .network
                .moving
                .remove(&at)
                .into_iter()
                .for_each(|parcel| self.deliver(parcel)),
            Move::Duplicate(at) => {
                let Some(parcel) = self.network.moving.get_mut(&at) else {
                    return;
                };
                let original = parcel.clone();
                parcel.is_copy = true;
                self.deliver(original);
            }
            Move::Drop(at) => self
                .network
                .moving
                .remove(&at)
                .into_iter()
                .for_each(|parcel| self.note(|| NoteKind::Lost(parcel.message))),
            Move::Wait(time) => {
                self.world.clock_mut().advance_to(time);
                self.note(|| NoteKind::Waited);
            }
        }
    }

    pub(super) fn identity(&self, parcel: &Parcel) -> u64 {
        parcel.identity(
            self.world
                .agent(&parcel.message.to)
                .is_some_and(|agent| agent.library().has_kqml_plans),
        )
    }

    /// Equal for simulations that are at one place in one script and can go on in the same ways.
    /// `agents` are the fingerprints of the agents, which the caller may have kept.
    pub(super) fn fingerprint(&self, agents: &[u64]) -> u64 {
        let hasher = &mut DefaultHasher::new();
        (agents, self.now(), self.deadline, &self.stand_in).hash(hasher);
        self.world.hash_common(hasher);
        self.expected_failures
            .iter()
            .for_each(|expected| expected.has_come.hash(hasher));
        self.network
            .fingerprint(|parcel| self.identity(parcel), hasher);
        hasher.finish()
    }
}
