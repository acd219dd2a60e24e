//! An agent as a value, and the reasoning cycle that moves it on.
//!
//! Nothing here touches a clock, file, socket or thread: an agent reads the world through a [`Host`]
//! and changes it only by the [`Effect`]s that it returns.

pub(crate) mod actions;
mod beliefs;
mod code;
mod collections;
mod cycle;
mod describe;
mod error;
mod fingerprint;
mod host;
mod inspect;
mod intention;
mod limits;
mod native;
mod probe;
mod random;
mod recap;
mod solver;
mod state;
mod stored;

use std::mem::ManuallyDrop;
use std::sync::Arc;

pub(crate) use code::{Program, Setting, Sources, load};
pub(crate) use cycle::Workspace;
pub(crate) use host::{
    Effect, Epoch, Failure, Host, Input, Message, Meter, Micros, Request, Site, Transition,
};
pub(crate) use limits::{Limits, limit_message};
pub(crate) use native::Roles;
pub(crate) use state::State;
pub(crate) use stored::{Restorer, Saved};

use self::cycle::Run;
use crate::term::{Sym, Term};

#[derive(Clone)]
pub(crate) struct Agent {
    pub program: Arc<Program>,
    pub state: State,
}

impl Agent {
    /// `beliefs` and `goals` are those of the project file.
    pub fn new(
        name: Sym,
        program: Arc<Program>,
        beliefs: &[Term],
        goals: &[Term],
        seed: u64,
    ) -> Agent {
        Agent {
            state: State::new(name, &program, beliefs, goals, seed),
            program,
        }
    }

    /// Makes an agent of the state that `.clone` copied, without the intention that was doing so.
    pub fn from_clone(
        program: Arc<Program>,
        state: State,
        caller: Option<intention::Id>,
        host: &dyn Host,
    ) -> Agent {
        let (mut agent, mut workspace) = (Agent { program, state }, Workspace::default());
        agent.state.mailbox.clear();
        agent.state.take_roles(&agent.program);
        let mut run = Run::new(&mut agent, host, &mut workspace);
        run.orders.extend(caller.map(cycle::Order::Drop));
        run.catch_up();
        agent
    }

    pub fn name(&self) -> &Sym {
        &self.state.name
    }

    #[inline]
    pub fn deliver(&mut self, message: Message) {
        self.state.mailbox.push_back(message);
    }

    /// Whether it would run a cycle now, timers aside.
    #[inline(always)]
    pub fn has_work(&self) -> bool {
        let plans = self
            .state
            .library
            .as_deref()
            .unwrap_or(&self.program.library);
        self.state.is_busy() || plans.has_sleep_plans && !self.state.asleep
    }

    /// A guess at the length of its next slice, for sharing work between threads.
    #[inline]
    pub fn expected_cycles(&self, budget: u32) -> u32 {
        let queued = self.state.mailbox.len() + self.state.events.len() + self.state.ready.len();
        if self.state.overran {
            budget
        } else {
            budget.min(2 + 3 * queued.min(budget as usize) as u32)
        }
    }

    pub fn notify(&mut self, input: Input) {
        self.state.rare().inputs.push_back(input);
    }

    /// Runs at most `budget` cycles, and says how many it ran. Effects are appended to the workspace.
    #[inline(never)]
    pub fn run(&mut self, host: &dyn Host, workspace: &mut Workspace, budget: u32) -> u32 {
        // Most runs allocate nothing, and skipping their destructor is measurably faster.
        let mut run = ManuallyDrop::new(Run::new(self, host, workspace));
        let cycles = run.slice(budget);
        if run.owns_storage() {
            drop(ManuallyDrop::into_inner(run));
        }
        cycles
    }
}
