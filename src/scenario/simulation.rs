//! A world on virtual time, with its mail in the open, moved on one step at a time.

use std::hash::{DefaultHasher, Hash, Hasher};

use super::expectations::Expectations;
use super::explain::Explainer;
use super::network::{Fate, Move, Network, Parcel};
use super::note::{Note, NoteKind};
use super::question::Observer;
use super::schedule::{Grain, Schedule};
use super::stand_in::StandIn;
use crate::agent::{Agent, Message, Micros};
use crate::syntax::Diagnostic;
use crate::term::{Sym, Term};
use crate::world::step::{self, Budget, Driver, Status};
use crate::world::{Environment, Output, Workers, World};

/// A test is stopped after this many reasoning cycles, unless the user allows more.
pub(crate) const MOST_STEPS: u64 = 5_000_000;

/// Between two moves the clock stands still, so that equal states look equal, but not for more steps than this.
const TIMELESS_STEPS: u64 = 10_000;

/// A project's own environment is a process, which cannot be copied. So it is no part of this value,
/// and the methods that may need it take it as an argument.
#[derive(Clone)]
pub(crate) struct Simulation {
    world: World,
    harness: Harness,
}

/// All of a simulation but its world, which it drives.
#[derive(Clone)]
struct Harness {
    network: Network,
    schedule: Schedule,
    stand_in: StandIn,
    expectations: Expectations,
    steps: u64,
    /// The reasoning cycles of all agents together.
    cycles: u64,
    /// The step of the last move.
    last_move: u64,
    /// Where the clock stops, in a `:run` for a time.
    deadline: Option<Micros>,
    /// The agents that the script plays.
    puppets: Vec<Sym>,
    /// Whether the outputs that are being handed over go to the project's own environment.
    has_environment: bool,
    /// Since the last move, more has changed than its receiver and the mail.
    is_widely_changed: bool,
    takes_notes: bool,
    notes: Vec<Note>,
}

impl Simulation {
    pub fn new(mut world: World, schedule: Schedule) -> Simulation {
        if world.seed() != schedule.seed() {
            world.reseed(schedule.seed());
        }
        world.hold_mail();
        let harness = Harness {
            network: Network::default(),
            schedule,
            stand_in: StandIn::default(),
            expectations: Expectations::default(),
            steps: 0,
            cycles: 0,
            last_move: 0,
            deadline: None,
            puppets: Vec::new(),
            has_environment: false,
            is_widely_changed: false,
            takes_notes: false,
            notes: Vec::new(),
        };
        Simulation { world, harness }
    }

    /// Takes one step of the world, or makes one move. False if nothing more can happen.
    pub(super) fn step(
        &mut self,
        workers: &mut Workers,
        mut environment: Option<&mut Environment>,
    ) -> bool {
        if self.world.stopped().is_some() || self.harness.is_at_deadline(&self.world) {
            return false;
        }
        if self.awaits_move() {
            let moves = self.moves_with(environment.as_deref());
            let Some(last) = moves.len().checked_sub(1) else {
                return false;
            };
            let chosen = self.harness.schedule.up_to(last as u64);
            self.make(moves[chosen as usize]);
            if let Some(environment) = environment {
                self.exchange(environment);
            }
            return true;
        }
        let Simulation { world, harness } = self;
        let (cycles, before) = (harness.cycles, (world.now(), world.common_edits()));
        harness.has_environment = environment.is_some();
        let status = step::step(world, workers, environment.as_deref_mut(), harness);
        harness.is_widely_changed |= before != (world.now(), world.common_edits())
            || world.stop().is_some()
            || world.shutdowns().next().is_some();
        // What the environment has just printed belongs to this step.
        self.hand_over(environment);
        if self.harness.cycles > cycles {
            self.judge_round(status);
        }
        status != Status::AtRest
    }

    fn judge_round(&mut self, status: Status) {
        let Simulation { world, harness } = self;
        let observer = Observer::new(world, harness.stand_in.acted());
        let expectations = &mut harness.expectations;
        expectations.check_invariants(Explainer::new(observer, &harness.network));
        if let Status::Stopped(status @ 1..) = status {
            let message = format!("`.stopMAS` ended the run with status {status}");
            expectations.add_fault(Diagnostic::error(message));
        }
    }

    /// Lets in what the project's own environment has done between steps.
    pub(super) fn exchange(&mut self, environment: &mut Environment) {
        self.harness.has_environment = true;
        step::exchange(&mut self.world, Some(environment), &mut self.harness);
        self.hand_over(Some(environment));
    }

    /// Deals with the outputs that arose outside a round.
    pub(super) fn hand_over(&mut self, environment: Option<&mut Environment>) {
        if self.world.has_outputs() {
            self.harness.has_environment = environment.is_some();
            step::hand_over(&mut self.world, environment, &mut self.harness);
        }
    }

    /// Whether the next step is a choice between moves.
    pub(super) fn awaits_move(&self) -> bool {
        self.harness.schedule.grain() == Grain::Delivery
            && !self.world.is_busy()
            && self.world.stopped().is_none()
            && !self.harness.is_at_deadline(&self.world)
    }

    pub(super) fn moves(&self) -> Vec<Move> {
        self.moves_with(None)
    }

    fn moves_with(&self, environment: Option<&Environment>) -> Vec<Move> {
        let timer = step::next_timer(&self.world, environment, &self.harness);
        let timer = timer.filter(|time| *time > self.now());
        self.harness.network.moves(timer)
    }

    pub(super) fn make(&mut self, chosen: Move) {
        let Simulation { world, harness } = self;
        harness.steps += 1;
        harness.last_move = harness.steps;
        harness.is_widely_changed = !matches!(chosen, Move::Deliver(_));
        match (chosen, harness.network.take_for(chosen)) {
            (Move::Wait(time), _) => {
                world.clock_mut().advance_to(time);
                harness.note(world, || NoteKind::Waited);
            }
            (Move::Drop(_), Some(parcel)) => harness.note(world, || NoteKind::Lost(parcel.message)),
            (_, Some(parcel)) => harness.deliver(world, parcel),
            (_, None) => {}
        }
    }

    /// Equal for parcels whose deliveries have the same effect.
    pub(super) fn identity(&self, parcel: &Parcel) -> u64 {
        let receiver = self.world.agent(&parcel.message.to);
        parcel.identity(receiver.is_some_and(|agent| agent.library().features().kqml_plans))
    }

    /// Equal for simulations that are at one line of one script and can go on in the same ways.
    /// `agents` are the fingerprints of the agents, which the caller may have kept.
    pub(super) fn fingerprint(&self, agents: &[u64]) -> u64 {
        let (harness, hasher) = (&self.harness, &mut DefaultHasher::new());
        (agents, self.now(), harness.deadline, &harness.stand_in).hash(hasher);
        self.world.hash_common(hasher);
        for has_come in harness.expectations.failures_seen() {
            has_come.hash(hasher);
        }
        harness
            .network
            .fingerprint(|parcel| self.identity(parcel), hasher);
        hasher.finish()
    }

    /// Whether more has changed since the last move than its receiver and the mail.
    pub(super) fn is_widely_changed(&self) -> bool {
        self.harness.is_widely_changed
    }

    pub(super) fn mark_widely_changed(&mut self) {
        self.harness.is_widely_changed = true;
    }

    /// The world, with all mail that is not held in its receivers' mailboxes.
    pub(super) fn into_world(mut self) -> World {
        for message in self.harness.network.into_moving() {
            self.world.deliver(message);
        }
        self.world
    }
}

/// What commands read and change.
impl Simulation {
    pub fn world(&self) -> &World {
        &self.world
    }

    pub(super) fn world_mut(&mut self) -> &mut World {
        &mut self.world
    }

    pub(super) fn now(&self) -> Micros {
        self.world.now()
    }

    pub(super) fn steps(&self) -> u64 {
        self.harness.steps
    }

    /// A command that changes something counts as a step, so that it can be taken back.
    pub(super) fn count_command(&mut self) {
        self.harness.steps += 1;
    }

    /// The reasoning cycles of all agents together.
    pub(super) fn cycles(&self) -> u64 {
        self.harness.cycles
    }

    pub(super) fn schedule(&self) -> &Schedule {
        &self.harness.schedule
    }

    pub(super) fn deadline(&self) -> Option<Micros> {
        self.harness.deadline
    }

    pub(super) fn set_deadline(&mut self, deadline: Option<Micros>) {
        self.harness.deadline = deadline;
    }

    pub(super) fn observer(&self) -> Observer<'_> {
        Observer::new(&self.world, self.harness.stand_in.acted())
    }

    pub(super) fn explainer(&self) -> Explainer<'_> {
        Explainer::new(self.observer(), &self.harness.network)
    }

    pub(super) fn agent(&self, name: &Sym) -> Result<&Agent, Diagnostic> {
        self.observer().agent(name)
    }

    pub(super) fn network(&self) -> &Network {
        &self.harness.network
    }

    pub(super) fn network_mut(&mut self) -> &mut Network {
        &mut self.harness.network
    }

    /// Lets go of the held messages of this name, or of all. They travel as if they had just been sent.
    pub(super) fn release(&mut self, name: Option<&Sym>) {
        for message in self.harness.network.release(name) {
            self.harness.post(&self.world, message);
        }
    }

    pub(super) fn expectations(&self) -> &Expectations {
        &self.harness.expectations
    }

    pub(super) fn expectations_mut(&mut self) -> &mut Expectations {
        &mut self.harness.expectations
    }

    /// Whether the script has said anything about the environment.
    pub(super) fn has_stand_in(&self) -> bool {
        self.harness.stand_in.is_used()
    }

    /// The stand-in, and the world that it acts on.
    pub(super) fn stand_in_mut(&mut self) -> (&mut StandIn, &mut World) {
        (&mut self.harness.stand_in, &mut self.world)
    }

    pub(super) fn is_puppet(&self, name: &Sym) -> bool {
        self.harness.puppets.contains(name)
    }

    pub(super) fn add_puppet(&mut self, puppet: Agent) {
        self.harness.puppets.push(puppet.name().clone());
        self.world.put(puppet);
    }

    pub(super) fn takes_notes(&self) -> bool {
        self.harness.takes_notes
    }

    pub(super) fn set_takes_notes(&mut self, takes_notes: bool) {
        self.harness.takes_notes = takes_notes;
    }

    /// Notes what a command has to say.
    pub(super) fn say(&mut self, text: String) {
        self.harness.note(&self.world, || NoteKind::Said(text));
    }

    pub(super) fn notes(&self) -> &[Note] {
        &self.harness.notes
    }

    pub(super) fn take_notes(&mut self) -> Vec<Note> {
        std::mem::take(&mut self.harness.notes)
    }
}

impl Harness {
    fn note(&mut self, world: &World, kind: impl FnOnce() -> NoteKind) {
        if self.takes_notes {
            self.notes.push(Note {
                step: self.steps,
                time: world.now(),
                kind: kind(),
            });
        }
    }

    /// At the deadline itself, what is due then still happens.
    fn is_at_deadline(&self, world: &World) -> bool {
        self.deadline.is_some_and(|deadline| {
            world.now() > deadline
                || world.now() == deadline
                    && !world.is_busy()
                    && self
                        .network
                        .must_deliver_by()
                        .is_none_or(|time| time > deadline)
        })
    }

    fn post(&mut self, world: &World, message: Message) {
        let noted = self.takes_notes.then(|| message.clone());
        let fate = self
            .network
            .post(message, world.now(), self.steps, &mut self.schedule);
        match (fate, noted) {
            (Fate::Held, Some(message)) => self.note(world, || NoteKind::Held(message)),
            (Fate::Lost, Some(message)) => self.note(world, || NoteKind::Lost(message)),
            _ => {}
        }
    }

    fn deliver(&mut self, world: &mut World, parcel: Parcel) {
        self.note(world, || NoteKind::Delivered {
            message: parcel.message.clone(),
            is_copy: parcel.is_copy,
        });
        // Mail for an agent that has been killed is lost, as in any run.
        world.deliver(parcel.message);
    }

    /// When mail next arrives by itself. Under the other grain, only moves deliver it.
    fn next_arrival(&self) -> Option<Micros> {
        let arrival = self.network.next_arrival();
        arrival.filter(|_| self.schedule.grain() == Grain::Cycle)
    }
}

impl Driver for Harness {
    fn next_timer(&self) -> Option<Micros> {
        self.next_arrival().into_iter().chain(self.deadline).min()
    }

    /// Virtual time has passed already, and a test waits for nothing else.
    fn wait(&mut self, _: &mut World, _: Option<&mut Environment>, due: Option<Micros>) -> bool {
        due.is_some()
    }

    fn begin_round(&mut self, world: &mut World, has_waited: bool) -> Option<Budget> {
        self.steps += 1;
        let (now, grain) = (world.now(), self.schedule.grain());
        if has_waited && self.next_arrival().is_none_or(|time| time > now) {
            self.note(world, || NoteKind::Waited);
        }
        while grain == Grain::Cycle
            && let Some(parcel) = self.network.take_due(now, self.steps, world.is_busy())
        {
            self.deliver(world, parcel);
        }
        if self.is_at_deadline(world) {
            return None;
        }
        self.cycles += world.active_count().max(1) as u64;
        Some(Budget {
            cycles: 1,
            takes_time: grain == Grain::Cycle || self.steps - self.last_move >= TIMELESS_STEPS,
        })
    }

    fn act(&mut self, world: &mut World, agent: &Sym, action: &Term) -> Result<Term, String> {
        self.stand_in.act(world, agent, action)
    }

    fn take(&mut self, world: &mut World, output: Output) {
        match output {
            Output::Mail(message) => {
                self.note(world, || NoteKind::Sent(message.clone()));
                self.post(world, message);
            }
            Output::Print(agent, line) => self.note(world, || NoteKind::Print(agent, line)),
            Output::Warning(error) if error.is_error() => self.expectations.add_fault(*error),
            Output::Warning(warning) => self.note(world, || NoteKind::Warning(warning)),
            Output::Failure(agent, failure) => self.expectations.judge(&agent, *failure),
            Output::Transition(agent, transition) => {
                self.note(world, || NoteKind::Transition(agent, transition))
            }
            Output::Act { agent, action, .. } => {
                self.is_widely_changed = true;
                if self.has_environment {
                    self.stand_in.record(&agent, &action);
                }
                self.note(world, || NoteKind::Acted(agent, action));
            }
            Output::Save { .. } => self.is_widely_changed = true,
            Output::Born(_) | Output::Gone(_) => {}
        }
    }
}
