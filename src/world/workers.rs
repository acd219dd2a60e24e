//! The threads that run a round's agents.

use crossbeam_channel::{Receiver, Sender, bounded};

use super::scheduler::{AgentId, Scheduler};
use super::view::Common;
use crate::agent::{Agent, Effect, Workspace};
use crate::term::Sym;

/// Fewer cycles than this are done sooner than another thread can be woken for them.
const WORTH_A_THREAD: u64 = 3000;

/// Among this many agents, the memory of each one's empty queues matters more than the time to make them anew.
const CROWD: usize = 4096;

/// How many effects one agent's turn added to the workspace.
struct Turn {
    agent: Sym,
    effects: usize,
}

/// What one thread did in a round.
#[derive(Default)]
struct Batch {
    workspace: Workspace,
    turns: Vec<Turn>,
    /// The cycles of the longest turn.
    longest: u32,
}

impl Batch {
    #[inline]
    fn begin(&mut self, is_observed: bool) {
        self.longest = 0;
        self.workspace.is_observed = is_observed;
    }

    #[inline]
    fn run(&mut self, agent: &mut Agent, common: &Common, budget: u32) {
        let before = self.workspace.effects.len();
        let cycles = agent.run(&common.view(), &mut self.workspace, budget);
        self.longest = self.longest.max(cycles);
        if cycles > 0 {
            common.settings.limits().alarm.blame_if_cut(agent.name());
        }
        if common.roster.population() >= CROWD {
            agent.shed_spare_room();
        }
        let after = self.workspace.effects.len();
        if after != before {
            self.turns.push(Turn {
                agent: agent.name().clone(),
                effects: after - before,
            });
        }
    }
}

struct Job {
    agents: Vec<(AgentId, Box<Agent>)>,
    batch: Batch,
    /// Taken out before the job returns, so that the world is again the only owner of its parts.
    common: Option<Common>,
    budget: u32,
}

struct Thread {
    jobs: Sender<Job>,
    done: Receiver<Job>,
}

impl Thread {
    fn start() -> Option<Thread> {
        let ((jobs, inbox), (outbox, done)) = (bounded::<Job>(1), bounded(1));
        let work = move || {
            for mut job in inbox {
                if let Some(common) = job.common.take() {
                    job.agents
                        .iter_mut()
                        .for_each(|(_, agent)| job.batch.run(agent, &common, job.budget));
                }
                if outbox.send(job).is_err() {
                    return;
                }
            }
        };
        std::thread::Builder::new()
            .name("agents".into())
            .spawn(work)
            .ok()
            .map(|_| Thread { jobs, done })
    }
}

/// Threads start only when a round has enough work for them.
pub(crate) struct Workers {
    limit: usize,
    threads: Vec<Thread>,
    /// One for each share of the round, in its order.
    batches: Vec<Batch>,
    used: usize,
    /// The share of the calling thread.
    own: usize,
    /// An empty list, kept so that a round allocates none.
    spare_list: Vec<AgentId>,
}

impl Workers {
    /// `threads` counts the calling one.
    pub fn new(threads: usize) -> Workers {
        Workers {
            limit: threads.max(1),
            threads: Vec::new(),
            batches: vec![Batch::default()],
            used: 0,
            own: 0,
            spare_list: Vec::new(),
        }
    }

    /// Runs all agents on the calling thread from now on, under this meter.
    pub fn measure(&mut self, meter: Box<dyn crate::agent::Meter>) {
        self.limit = 1;
        self.batches[0].workspace.meter = Some(meter);
    }

    /// Runs all agents on the calling thread from now on, with no short cut.
    #[cfg(test)]
    pub fn take_no_short_cuts(&mut self) {
        self.limit = 1;
        self.batches[0]
            .workspace
            .set_short_cuts(crate::short_cuts::ShortCuts::NONE);
    }

    /// For a round that is not shared out.
    #[inline]
    pub(super) fn first_workspace(&mut self) -> &mut Workspace {
        &mut self.batches[0].workspace
    }

    pub(super) fn take_spare_list(&mut self) -> Vec<AgentId> {
        std::mem::take(&mut self.spare_list)
    }

    pub(super) fn keep_spare_list(&mut self, mut list: Vec<AgentId>) {
        list.clear();
        self.spare_list = list;
    }

    /// Hands over the effects of the last run, in the order of its agents. Gives the cycles of the longest turn.
    #[inline]
    pub(super) fn drain_effects(&mut self, mut apply: impl FnMut(&Sym, Effect)) -> u32 {
        let mut longest = 0;
        for batch in &mut self.batches[..self.used] {
            let mut effects = batch.workspace.effects.drain(..);
            for turn in batch.turns.drain(..) {
                for effect in effects.by_ref().take(turn.effects) {
                    apply(&turn.agent, effect);
                }
            }
            longest = longest.max(batch.longest);
        }
        longest
    }

    /// Gives each of these agents a turn. [`Workers::drain_effects`] must follow.
    #[inline]
    pub(super) fn run(
        &mut self,
        scheduler: &mut Scheduler,
        common: &Common,
        running: &[AgentId],
        budget: u32,
        is_observed: bool,
    ) {
        let own = if self.limit > 1 && running.len() > 1 {
            self.hand_out(scheduler, common, running, budget, is_observed)
        } else {
            self.alone(running)
        };
        self.batches[self.own].begin(is_observed);
        for &id in own {
            if let Some(agent) = scheduler.agent_mut(id) {
                self.batches[self.own].run(agent, common, budget);
            }
        }
        for (thread, share) in self.threads.iter().zip(others(self.used, self.own)) {
            let job = thread
                .done
                .recv()
                .expect("a worker thread ends only by a panic, which it has reported");
            self.batches[share] = job.batch;
            job.agents
                .into_iter()
                .for_each(|(id, agent)| scheduler.take_back(id, agent));
        }
    }

    #[inline]
    fn alone<'r>(&mut self, running: &'r [AgentId]) -> &'r [AgentId] {
        (self.used, self.own) = (1, 0);
        running
    }

    /// Gives runs of agents of about equal work to other threads, and keeps one for this one.
    fn hand_out<'r>(
        &mut self,
        scheduler: &mut Scheduler,
        common: &Common,
        running: &'r [AgentId],
        budget: u32,
        is_observed: bool,
    ) -> &'r [AgentId] {
        let work = |id: &AgentId| {
            scheduler
                .agent(*id)
                .map_or(0, |agent| u64::from(agent.expected_cycles(budget)))
        };
        let total: u64 = running.iter().map(work).sum();
        let shares = self
            .limit
            .min((total / WORTH_A_THREAD) as usize)
            .min(running.len());
        if shares < 2 {
            return self.alone(running);
        }
        let (mut cuts, mut before) = (vec![0], 0);
        for (at, id) in running.iter().enumerate() {
            let middle = before + work(id) / 2;
            if at > 0
                && cuts.len() < shares
                && middle >= total * cuts.len() as u64 / shares as u64
                && total - before >= WORTH_A_THREAD / 2
            {
                cuts.push(at);
            }
            before += work(id);
        }
        while self.threads.len() + 1 < cuts.len()
            && let Some(thread) = Thread::start()
        {
            self.threads.push(thread);
            self.batches.push(Batch::default());
        }
        cuts.truncate(self.threads.len() + 1);
        self.used = cuts.len();
        cuts.push(running.len());
        // The order of agents varies from round to round. Keeping the share that starts with the lowest id
        // tends to leave each agent with one core's cache.
        self.own = (0..self.used)
            .min_by_key(|&share| running[cuts[share]])
            .unwrap_or(0);
        for (thread, share) in self.threads.iter().zip(others(self.used, self.own)) {
            let batch = &mut self.batches[share];
            let take = |&id: &AgentId| Some((id, scheduler.lend(id)?));
            let agents = running[cuts[share]..cuts[share + 1]]
                .iter()
                .filter_map(take)
                .collect();
            batch.begin(is_observed);
            let job = Job {
                agents,
                batch: std::mem::take(batch),
                common: Some(common.clone()),
                budget,
            };
            // If the thread is gone, waiting for the job says so.
            let _ = thread.jobs.send(job);
        }
        &running[cuts[self.own]..cuts[self.own + 1]]
    }
}

fn others(shares: usize, own: usize) -> impl Iterator<Item = usize> {
    (0..shares).filter(move |&share| share != own)
}
