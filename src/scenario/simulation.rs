//! A world on virtual time, with its mail in the open, moved on one step at a time.

mod choices;
mod moves;

use std::hash::{Hash, Hasher};

use super::expectations::Expectations;
use super::explain::Explainer;
use super::network::{Fate, Move, Network, Parcel};
use super::note::{Note, NoteKind};
use super::question::Observer;
use super::schedule::{Grain, Pace, Schedule};
use super::stand_in::StandIn;
use super::timed::Punctuality;
use crate::agent::{Agent, Message, Micros};
use crate::syntax::Diagnostic;
use crate::term::{Sym, Term};
use crate::world::step::{self, Budget, Driver, Status};
use crate::world::{Environment, Output, Workers, World};

/// A test is stopped after this many reasoning cycles, unless the user allows more.
pub(crate) const MOST_STEPS: u64 = 5_000_000;

/// Between two moves the clock stands still, so that equal states look equal, but not for more steps than this.
const TIMELESS_STEPS: u64 = 10_000;

/// After this many moves without a timer, mail takes as long as it may, so that endless mail cannot stop the clock.
const TIMELESS_MOVES: u64 = 10_000;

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
    /// When the last round of whole turns began.
    round_began: Micros,
    /// The step of the last move.
    last_move: u64,
    /// Where the clock stops, in a `:run` for a time.
    deadline: Option<Micros>,
    /// The agents that the script plays.
    puppets: Vec<Sym>,
    /// Whether the outputs that are being handed over go to the project's own environment.
    has_environment: bool,
    /// How many messages have been delivered or lost since a timer last expired.
    timeless_moves: u64,
    punctuality: Punctuality,
    /// Under whole turns, a timer has been due just as the time of a `:run` was up.
    has_tied: bool,
    /// Agents have been busy for so long that their cycles have taken time after all.
    has_stalled: bool,
    takes_notes: bool,
    notes: Vec<Note>,
}

impl Simulation {
    pub fn new(mut world: World, schedule: Schedule) -> Simulation {
        if world.seed() != schedule.seed() {
            world.reseed(schedule.seed());
        }
        world.hold_mail();
        if let Grain::Timed(_) = schedule.grain() {
            world.hold_timers();
        }
        let harness = Harness {
            network: Network::default(),
            schedule,
            stand_in: StandIn::default(),
            expectations: Expectations::default(),
            steps: 0,
            cycles: 0,
            round_began: 0,
            last_move: 0,
            deadline: None,
            puppets: Vec::new(),
            has_environment: false,
            timeless_moves: 0,
            has_stalled: false,
            punctuality: Punctuality::default(),
            has_tied: false,
            takes_notes: false,
            notes: Vec::new(),
        };
        Simulation { world, harness }
    }

    /// For a world that has run elsewhere. Its agents keep their random numbers.
    #[cfg(feature = "http")]
    pub(super) fn after_steps(world: World, schedule: Schedule, steps: u64) -> Simulation {
        let empty = World::new(world.settings().clone(), schedule.seed(), *world.clock());
        let mut harness = Simulation::new(empty, schedule).harness;
        (harness.steps, harness.cycles) = (steps, steps);
        Simulation { world, harness }
    }

    fn round(&mut self, workers: &mut Workers, mut environment: Option<&mut Environment>) -> bool {
        let Simulation { world, harness } = self;
        let cycles = harness.cycles;
        harness.has_environment = environment.is_some();
        let old_timers = harness.punctuality.begin_round(world);
        let status = step::step(world, workers, environment.as_deref_mut(), harness);
        harness.punctuality.end_round(world, old_timers);
        // What the environment has just printed belongs to this step.
        self.hand_over(environment);
        if self.harness.cycles > cycles {
            if self.harness.schedule.takes_whole_turns() {
                // The clock has moved by the cycles of the longest turn.
                let longest = self.now().saturating_sub(self.harness.round_began).max(1);
                self.harness.cycles = cycles + (self.harness.cycles - cycles) * longest;
            }
            self.judge();
        }
        status != Status::AtRest
    }

    fn judge(&mut self) {
        let Simulation { world, harness } = self;
        let observer = Observer::new(world, harness.stand_in.acted());
        let expectations = &mut harness.expectations;
        let is_explored = matches!(harness.schedule.grain(), Grain::Timed(_));
        expectations.check_invariants(Explainer::new(observer, &harness.network), is_explored);
        expectations.leave_indexes(world);
        if let Some(status @ 1..) = world.stopped() {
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

    /// Whether `.stopMAS` or the deadline has ended the run.
    fn is_over(&self) -> bool {
        self.world.stopped().is_some() || self.harness.is_at_deadline(&self.world)
    }

    fn step_by_move(&mut self, environment: Option<&mut Environment>) -> bool {
        let Simulation { world, harness } = self;
        let timer = step::next_timer(world, environment.as_deref(), harness);
        let moves = harness
            .network
            .moves(timer.filter(|time| *time > world.now()));
        let Some(last) = moves.len().checked_sub(1) else {
            return false;
        };
        let chosen = moves[harness.schedule.up_to(last as u64) as usize];
        harness.steps += 1;
        harness.make(world, chosen);
        if let Some(environment) = environment {
            self.exchange(environment);
        }
        true
    }

    /// Hashes all but the agents, the time and the mail that is moving.
    pub(super) fn hash_surroundings(&self, counts_order: bool, hasher: &mut impl Hasher) {
        let harness = &self.harness;
        harness.stand_in.hash(hasher);
        harness.punctuality.hash_in(&self.world, hasher);
        self.world.hash_common(counts_order, hasher);
        for has_come in harness.expectations.failures_seen() {
            has_come.hash(hasher);
        }
        let mut held: Vec<&Parcel> = harness.network.held().iter().collect();
        held.sort_by_key(|parcel| (&parcel.message.from, &parcel.message.to));
        held.iter()
            .for_each(|parcel| self.identity(parcel).hash(hasher));
    }

    /// Equal for parcels whose deliveries have the same effect.
    pub(super) fn identity(&self, parcel: &Parcel) -> u64 {
        parcel
            .message
            .identity(self.reads_numbers(&parcel.message.to))
    }

    /// Whether an agent has plans that get the numbers of its messages.
    pub(super) fn reads_numbers(&self, name: &Sym) -> bool {
        self.world
            .agent(name)
            .is_some_and(|agent| agent.library().features().kqml_plans)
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

    /// A line of the script is about to run the simulation.
    pub(super) fn begin_run(&mut self, deadline: Option<Micros>) {
        self.harness.deadline = deadline;
        if let Grain::Timed(Pace::Idle | Pace::Rounds) = self.harness.schedule.grain() {
            self.harness.punctuality.begin_run();
        }
    }

    /// Whether whole turns have let a timer expire at a deadline that single cycles might have put it behind.
    pub(super) fn has_tied(&self) -> bool {
        self.harness.has_tied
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
                time: world.age(),
                kind: kind(),
            });
        }
    }

    /// At the deadline itself, what is due then still happens.
    fn is_at_deadline(&self, world: &World) -> bool {
        if let Grain::Timed(_) = self.schedule.grain() {
            return self
                .deadline
                .is_some_and(|deadline| world.now() >= deadline);
        }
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
        let noted = (self.takes_notes || world.is_traced()).then(|| message.clone());
        let fate = self
            .network
            .post(message, world.now(), self.steps, &mut self.schedule);
        if let Some(message) = noted.as_ref().filter(|_| world.is_traced()) {
            choices::trace_fate(world, &self.schedule, message, &fate);
        }
        match (fate, noted) {
            (Fate::Held, Some(message)) => self.note(world, || NoteKind::Held(message)),
            (Fate::Lost, Some(message)) => self.note(world, || NoteKind::Lost(message)),
            _ => {}
        }
    }

    /// Gives the receiver, if the move delivers a message.
    fn make(&mut self, world: &mut World, chosen: Move) -> Option<Sym> {
        self.last_move = self.steps;
        match (chosen, self.network.take_for(chosen)) {
            (Move::Wait(time), _) => {
                world.clock_mut().advance_to(time);
                self.note(world, || NoteKind::Waited);
            }
            (Move::Drop(_), Some(parcel)) => self.note(world, || NoteKind::Lost(parcel.message)),
            (_, Some(parcel)) => {
                let receiver = parcel.message.to.clone();
                self.deliver(world, parcel);
                return Some(receiver);
            }
            (_, None) => {}
        }
        None
    }

    fn deliver(&mut self, world: &mut World, parcel: Parcel) {
        let is_chosen = self.schedule.grain() == Grain::Timed(Pace::Rounds);
        self.note(world, || NoteKind::Delivered {
            message: parcel.message.clone(),
            is_copy: parcel.is_copy,
            is_mid_plan: is_chosen && world.agent(&parcel.message.to).is_some_and(Agent::has_task),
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

    /// Virtual time has passed already. With no timer left, a test waits for the environment's actions.
    fn wait(
        &mut self,
        world: &mut World,
        environment: Option<&mut Environment>,
        due: Option<Micros>,
    ) -> bool {
        let Some(environment) = environment.filter(|_| due.is_none()) else {
            return due.is_some();
        };
        while environment.await_actions(world) {
            if world.is_busy() || world.has_outputs() || environment.next_timer().is_some() {
                return true;
            }
        }
        false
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
        if self.schedule.takes_whole_turns() {
            let most = Budget::WHOLE_TURNS.cycles.into();
            let left = self
                .deadline
                .map_or(most, |deadline| deadline.saturating_sub(now).clamp(1, most));
            self.round_began = now;
            self.has_tied |= self.deadline == Some(now);
            return Some(Budget {
                cycles: left as u32,
                ..Budget::WHOLE_TURNS
            });
        }
        let takes_time = grain == Grain::Cycle
            || self.steps - self.last_move >= TIMELESS_STEPS
            || self.timeless_moves > TIMELESS_MOVES;
        self.has_stalled |= takes_time;
        Some(Budget {
            cycles: 1,
            takes_time,
        })
    }

    fn act(&mut self, world: &mut World, agent: &Sym, ticket: u64, action: &Term) {
        self.stand_in.act(world, agent, ticket, action);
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
                self.note(world, || NoteKind::Transition(agent, *transition))
            }
            Output::Act { agent, action, .. } => {
                if self.has_environment {
                    self.stand_in.record(&agent, &action);
                }
                self.note(world, || NoteKind::Acted(agent, action));
            }
            Output::Call {
                agent,
                ticket,
                call,
            } => {
                self.stand_in.act(world, &agent, ticket, &call);
                self.note(world, || NoteKind::Acted(agent, call));
            }
            Output::Resume {
                agent,
                ticket,
                sequel,
            } => self.stand_in.resume(world, &agent, ticket, &sequel),
            Output::Cancel { .. }
            | Output::Notice(..)
            | Output::Record(_)
            | Output::Save { .. }
            | Output::Born(_)
            | Output::Plays { .. }
            | Output::Gone(_) => {}
        }
    }
}
