//! Moves a simulation on: by one step under any schedule, and by single moves under a timed one.

use super::{Simulation, TIMELESS_MOVES, TIMELESS_STEPS, choices};
use crate::agent::{Agent, Micros, Task};
use crate::scenario::note::NoteKind;
use crate::scenario::schedule::{Grain, Pace};
use crate::scenario::timed::{Agenda, TimedMove};
use crate::scenario::words::expiry_text;
use crate::term::Sym;
use crate::world::{Environment, HeldTimer, Workers};

impl Simulation {
    /// Takes one step of the world, or makes one move. False if nothing more can happen.
    pub(in crate::scenario) fn step(
        &mut self,
        workers: &mut Workers,
        environment: Option<&mut Environment>,
    ) -> bool {
        if self.is_over() {
            return false;
        }
        match self.harness.schedule.grain() {
            Grain::Timed(_) => self.step_timed(workers, environment),
            Grain::Delivery if !self.world.is_busy() => self.step_by_move(environment),
            Grain::Delivery | Grain::Cycle => self.round(workers, environment),
        }
    }

    /// Makes moves up to and with the next round.
    fn step_timed(&mut self, workers: &mut Workers, environment: Option<&mut Environment>) -> bool {
        while self.awaits_move() {
            let is_frozen = self.harness.timeless_moves > TIMELESS_MOVES;
            let wait = self.harness.schedule.up_to(Micros::MAX);
            let before = self.now();
            self.wait(if is_frozen { Micros::MAX } else { wait });
            let mut moves = self.timed_moves();
            if is_frozen || self.is_stalled() {
                let is_due = |chosen: &TimedMove| {
                    self.agenda()
                        .time_of(chosen)
                        .is_some_and(|time| time <= self.now() + 1)
                };
                moves.sort_by_key(|chosen| !is_due(chosen));
            }
            let Some(last) = moves.len().checked_sub(1) else {
                return false;
            };
            let chosen = self.harness.schedule.up_to(last as u64) as usize;
            if self.world.is_traced() && !is_frozen {
                let waited = self.now() - before;
                choices::trace_move(&self.world, &self.harness.network, &moves, chosen, waited);
            }
            match moves.swap_remove(chosen) {
                TimedMove::Round => break,
                chosen => {
                    self.jump_for(&chosen);
                    self.make(workers, &chosen);
                }
            }
        }
        !self.is_over() && self.world.is_busy() && self.round(workers, environment)
    }

    /// Agents have been busy for so long since the last move that they may be waiting for the next.
    fn is_stalled(&self) -> bool {
        let is_due = |time| time <= self.now();
        self.harness.steps - self.harness.last_move >= TIMELESS_STEPS
            && self.world.is_busy()
            && (self.world.next_timer().is_some_and(is_due)
                || !self.agenda().moves(false).is_empty())
    }

    /// Whether something more can happen, and the schedule has to say what.
    pub(in crate::scenario) fn awaits_move(&self) -> bool {
        let is_pending = || self.agenda().latest().is_some();
        match self.harness.schedule.grain() {
            _ if self.is_over() => false,
            Grain::Timed(Pace::Idle) if self.world.is_busy() => self.is_stalled(),
            Grain::Timed(Pace::Idle) => is_pending(),
            Grain::Timed(Pace::Rounds) => self.world.is_busy() || is_pending(),
            Grain::Timed(Pace::Tasks) => self.world.agents().any(Agent::has_task) || is_pending(),
            Grain::Cycle | Grain::Delivery => false,
        }
    }

    /// Whether the next move may be a round.
    pub(in crate::scenario) fn offers_round(&self) -> bool {
        self.harness.schedule.grain() == Grain::Timed(Pace::Rounds)
            && self.world.is_busy()
            && !self.is_stalled()
    }

    pub(in crate::scenario) fn agenda(&self) -> Agenda<'_> {
        Agenda {
            world: &self.world,
            network: &self.harness.network,
            deadline: self.harness.deadline,
        }
    }

    /// What a schedule chooses among.
    pub(in crate::scenario) fn timed_moves(&self) -> Vec<TimedMove> {
        let round = self.offers_round().then_some(TimedMove::Round);
        round
            .into_iter()
            .chain(self.agenda().moves(!self.world.is_busy()))
            .collect()
    }

    /// Lets this much time pass, or as much as can.
    pub(in crate::scenario) fn wait(&mut self, time: Micros) {
        if let Some(latest) = self
            .agenda()
            .latest()
            .filter(|_| time > 0 && !self.world.is_busy())
        {
            self.advance_to(latest.min(self.now().saturating_add(time)));
        }
    }

    pub(in crate::scenario) fn jump_for(&mut self, chosen: &TimedMove) {
        if let Some(time) = self.agenda().time_of(chosen) {
            self.advance_to(time);
        }
    }

    fn advance_to(&mut self, time: Micros) {
        if time > self.now() {
            self.world.clock_mut().advance_to(time);
            self.harness.note(&self.world, || NoteKind::Waited);
        }
    }

    /// Makes a move at whatever time the clock shows.
    pub(in crate::scenario) fn make(&mut self, workers: &mut Workers, chosen: &TimedMove) {
        let Simulation { world, harness } = self;
        let mut woken = None;
        match chosen {
            TimedMove::Round => drop(self.round(workers, None)),
            TimedMove::Task(name, task) => self.perform(workers, name, *task),
            TimedMove::Mail(chosen) => {
                harness.timeless_moves += 1;
                woken = harness.make(world, *chosen);
            }
            TimedMove::Expire(timer) => {
                (harness.timeless_moves, harness.last_move) = (0, harness.steps);
                harness.note(world, || {
                    NoteKind::Expired(expiry_text(world, timer).unwrap_or_default())
                });
                harness.punctuality.expire(world, timer);
                world.release_timer(timer);
                match timer {
                    HeldTimer::Agent(name, _) => woken = Some(name.clone()),
                    HeldTimer::Shutdown(..) | HeldTimer::Stop(_) => {
                        self.hand_over(None);
                        self.judge();
                    }
                }
            }
            TimedMove::Deadline => self.meet_deadline(workers),
        }
        if let Some(name) =
            woken.filter(|_| self.harness.schedule.grain() == Grain::Timed(Pace::Tasks))
        {
            self.perform(workers, &name, Task::Receive);
        }
    }

    /// As when cycles take time, a timer that is due exactly then still gets one round.
    fn meet_deadline(&mut self, workers: &mut Workers) {
        let Some(deadline) = self.harness.deadline.take() else {
            return;
        };
        self.world.clock_mut().advance_to(deadline);
        let due = self.harness.punctuality.due_at(&self.world, deadline);
        due.iter().for_each(|timer| self.world.release_timer(timer));
        if !due.is_empty() {
            self.round(workers, None);
        }
        self.harness.deadline = Some(deadline);
    }

    fn perform(&mut self, workers: &mut Workers, name: &Sym, task: Task) {
        self.harness.cycles += 1;
        self.world.perform(workers, name, task);
        self.hand_over(None);
        self.judge();
    }

    /// Whether cycles have taken time, although they take none under a timed schedule.
    pub(in crate::scenario) fn has_stalled(&self) -> bool {
        self.harness.has_stalled
    }
}
