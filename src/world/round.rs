//! In a round each active agent runs alone, for a budget of cycles. Then their effects are merged in the
//! order of the round, so the outcome does not depend on which thread ran whom.

use super::clock::Clock;
use super::scheduler::AgentId;
use super::workers::Workers;
use super::world::World;
use crate::agent::Workspace;
use crate::short_cuts::ShortCut;

impl World {
    /// Runs every active agent for at most `budget` cycles, and merges what they did.
    /// Virtual time moves on by a microsecond for each cycle of the longest turn, so that a busy agent cannot freeze it.
    #[inline]
    pub fn round(&mut self, workers: &mut Workers, budget: u32) {
        if self.has_alarms() {
            self.ring_alarms();
        }
        let (scheduler, _) = self.parts_for_round();
        let short_cuts = workers.first_workspace().short_cuts();
        let only = short_cuts
            .allow(ShortCut::LoneRound)
            .then(|| scheduler.take_only_active());
        let longest = match only.flatten() {
            Some(only) => self.run_one(only, workers.first_workspace(), budget),
            None => self.run_many(workers, budget),
        };
        self.flush_trace_if_idle();
        if let Clock::Virtual(now) = self.clock_mut() {
            *now = now.saturating_add(longest.into());
        }
    }

    fn ring_alarms(&mut self) {
        let now = self.alarm_time();
        let (scheduler, _) = self.parts_for_round();
        scheduler.ring_alarms(now);
        while let Some(name) = self.pop_due_shutdown(now) {
            self.kill(&name);
        }
    }

    /// A round with nothing to share out or to merge, as in any exchange of question and answer.
    /// Gives the cycles that the agent ran.
    #[inline(always)]
    fn run_one(&mut self, id: AgentId, workspace: &mut Workspace, budget: u32) -> u32 {
        workspace.is_observed = self.is_observed();
        let (scheduler, common) = self.parts_for_round();
        let Some(agent) = scheduler.agent_mut(id) else {
            self.end_turn(id);
            return 0;
        };
        let cycles = agent.run(&common.view(), workspace, budget);
        let name = agent.name().clone();
        self.end_turn(id);
        if self.is_out_of_memory() {
            self.abandon_turn(&name, &mut workspace.effects);
        }
        workspace.effects.reverse();
        while let Some(effect) = workspace.effects.pop() {
            self.apply(&name, effect);
        }
        cycles
    }

    /// Gives the cycles of the longest turn.
    #[inline(never)]
    fn run_many(&mut self, workers: &mut Workers, budget: u32) -> u32 {
        let is_observed = self.is_observed();
        let (scheduler, common) = self.parts_for_round();
        let running = scheduler.take_active(workers.take_spare_list());
        workers.run(scheduler, common, &running, budget, is_observed);
        for &id in &running {
            self.end_turn(id);
        }
        workers.keep_spare_list(running);
        if self.is_out_of_memory() {
            return self.abandon_round(workers);
        }
        // What an agent did in its last turn comes before its death, wherever its killer is in the round.
        self.put_off_deaths();
        let longest = workers.drain_effects(|agent, effect| self.apply(agent, effect));
        self.take_doomed().iter().for_each(|name| self.kill(name));
        longest
    }
}
