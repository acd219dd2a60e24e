//! The threads that run a round's agents.

use std::sync::Arc;

use crossbeam_channel::{Receiver, Sender, bounded};

use super::society::{Society, View};
use super::{Clock, World};
use crate::agent::{Agent, Workspace};
use crate::term::Sym;

/// Fewer cycles than this are done sooner than another thread can be woken for them.
const WORTH_A_THREAD: u64 = 3000;

/// Among this many agents, the memory of each one's empty queues matters more than the time to make them anew.
const CROWD: usize = 4096;

/// How much one agent's turn added to the workspace.
pub(super) struct Slice {
    pub agent: Sym,
    pub effects: usize,
}

/// What one thread did in a round.
#[derive(Default)]
pub(super) struct Batch {
    pub workspace: Workspace,
    pub slices: Vec<Slice>,
    /// In cycles.
    pub longest: u32,
}

impl Batch {
    #[inline]
    fn begin(&mut self, is_observed: bool) {
        self.longest = 0;
        self.workspace.is_observed = is_observed;
    }

    #[inline]
    fn run(&mut self, agent: &mut Agent, view: &View, budget: u32) {
        let before = self.workspace.effects.len();
        self.longest = self
            .longest
            .max(agent.run(view, &mut self.workspace, budget));
        if view.society.population() >= CROWD {
            agent.state.shed_spare_room();
        }
        let after = self.workspace.effects.len();
        if after != before {
            self.slices.push(Slice {
                agent: agent.name().clone(),
                effects: after - before,
            });
        }
    }
}

struct Job {
    agents: Vec<(u32, Box<Agent>)>,
    batch: Batch,
    /// Taken out before the job returns, so that the world is again its only owner.
    society: Option<Arc<Society>>,
    clock: Clock,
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
                if let Some(society) = job.society.take() {
                    let view = View {
                        society: &society,
                        clock: &job.clock,
                    };
                    job.agents
                        .iter_mut()
                        .for_each(|(_, agent)| job.batch.run(agent, &view, job.budget));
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
    pub(super) spare_list: Vec<u32>,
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

    /// For a round that is not shared out.
    #[inline]
    pub(super) fn first_workspace(&mut self) -> &mut Workspace {
        &mut self.batches[0].workspace
    }

    /// In the order of the round.
    #[inline]
    pub(super) fn finished(&mut self) -> &mut [Batch] {
        &mut self.batches[..self.used]
    }

    #[inline]
    pub(super) fn run(&mut self, world: &mut World, running: &[u32], budget: u32) {
        let own = if self.limit > 1 && running.len() > 1 {
            self.hand_out(world, running, budget)
        } else {
            self.alone(running)
        };
        let view = View {
            society: &world.society,
            clock: &world.clock,
        };
        self.batches[self.own].begin(world.is_observed);
        for &place in own {
            if let Some(agent) = &mut world.places[place as usize].agent {
                self.batches[self.own].run(agent, &view, budget);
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
                .for_each(|(place, agent)| world.places[place as usize].agent = Some(agent));
        }
    }

    #[inline]
    fn alone<'r>(&mut self, running: &'r [u32]) -> &'r [u32] {
        (self.used, self.own) = (1, 0);
        running
    }

    /// Gives runs of agents of about equal work to other threads, and keeps one for this one.
    fn hand_out<'r>(&mut self, world: &mut World, running: &'r [u32], budget: u32) -> &'r [u32] {
        let work = |place: &u32| {
            world.places[*place as usize]
                .agent
                .as_ref()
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
        for (at, place) in running.iter().enumerate() {
            let middle = before + work(place) / 2;
            if at > 0
                && cuts.len() < shares
                && middle >= total * cuts.len() as u64 / shares as u64
                && total - before >= WORTH_A_THREAD / 2
            {
                cuts.push(at);
            }
            before += work(place);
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
        // Agents take turns at leading the round. Going by their places, each tends to stay with one core's cache.
        self.own = (0..self.used)
            .min_by_key(|&share| running[cuts[share]])
            .unwrap_or(0);
        for (thread, share) in self.threads.iter().zip(others(self.used, self.own)) {
            let batch = &mut self.batches[share];
            let take = |&place: &u32| Some((place, world.places[place as usize].agent.take()?));
            let agents = running[cuts[share]..cuts[share + 1]]
                .iter()
                .filter_map(take)
                .collect();
            batch.begin(world.is_observed);
            let job = Job {
                agents,
                batch: std::mem::take(batch),
                society: Some(world.society.clone()),
                clock: world.clock,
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
