//! An agent in pieces that can be written down: what it remembers, which grows large and is written as
//! changes, and what it is doing, which is small and is written as a [`State`] without the memory.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::beliefs::{BeliefBase, PredicateChange, replay};
use super::cycle::Run;
use super::intention::{Status, Wait};
use super::revise::{Outline, Revision};
use super::{Agent, Host, Input, Program, State, Workspace};
use crate::protocol::adapter::{LocalState, Record};

/// Beliefs and local states. It shares all their storage with the agent.
#[derive(Default)]
pub(crate) struct Memory {
    beliefs: BeliefBase,
    locals: Vec<LocalState>,
}

#[derive(Default, Serialize, Deserialize)]
pub(crate) struct Memories {
    beliefs: Vec<PredicateChange>,
    /// By protocol.
    records: Vec<Vec<Record>>,
}

impl Memories {
    pub fn is_empty(&self) -> bool {
        self.beliefs.is_empty() && self.records.iter().all(Vec::is_empty)
    }

    pub fn append(&mut self, later: Memories) {
        self.beliefs.extend(later.beliefs);
        self.records
            .resize_with(self.records.len().max(later.records.len()), Vec::new);
        self.records
            .iter_mut()
            .zip(later.records)
            .for_each(|(records, more)| records.extend(more));
    }
}

impl State {
    fn swap_memory(&mut self, memory: &mut Memory) {
        std::mem::swap(&mut self.beliefs, &mut memory.beliefs);
        if let Some(rare) = &mut self.rare {
            std::mem::swap(&mut rare.enacting.states, &mut memory.locals);
        }
    }
}

impl Agent {
    /// What has changed since `saved` was taken, or all there is if it is empty. Brings `saved` up to date.
    pub fn memories_since(&self, saved: &mut Memory) -> Memories {
        let locals = self.state.local_states();
        let records = |(part, local): (usize, &LocalState)| match saved.locals.get(part) {
            Some(earlier) => local.records_since(earlier),
            None => local.all_records(),
        };
        let memories = Memories {
            beliefs: self.state.beliefs.changes_since(&saved.beliefs),
            records: locals.iter().enumerate().map(records).collect(),
        };
        *saved = Memory {
            beliefs: self.state.beliefs.clone(),
            locals: locals.to_vec(),
        };
        memories
    }

    /// Shows the state without its memory.
    pub fn with_activity<T>(&mut self, look: impl FnOnce(&State) -> T) -> T {
        let mut memory = Memory::default();
        self.state.swap_memory(&mut memory);
        let seen = look(&self.state);
        self.state.swap_memory(&mut memory);
        seen
    }

    /// Puts the pieces together for `program`, which may have been edited since `revision` was stored.
    /// Also says how many intentions are inside plans that it no longer has.
    pub fn reassemble(
        revision: &Revision,
        activity: State,
        memories: Memories,
        host: &dyn Host,
        workspace: &mut Workspace,
    ) -> Result<(Agent, usize), String> {
        let (program, outline): (&Arc<Program>, &Outline) = (&revision.program, revision.outline);
        let mut agent = Agent {
            program: program.clone(),
            state: activity,
        };
        agent.state.beliefs = revision.beliefs(replay(memories.beliefs))?;
        let outdated = revision.plans(&mut agent.state)?;
        agent
            .state
            .restore_enactments(program, &outline.protocols, memories.records, host)?;
        agent.fail_unanswered_requests();
        Run::new(&mut agent, host, workspace).index_waits_anew();
        Ok((agent, outdated))
    }

    /// Whoever was asked is gone, and may or may not have done it.
    fn fail_unanswered_requests(&mut self) {
        for id in self.state.intentions.ids() {
            // An answer that is already among the inputs comes first, and this one is then ignored.
            if let Status::Waiting(waiting) = &self.state.intentions[id].status
                && let Wait::Request { ticket, .. } = waiting.wait
            {
                let why =
                    "the agent was restarted or moved before it learnt the outcome of this action";
                self.notify(Input::Done {
                    ticket,
                    result: Err(why.into()),
                });
            }
        }
    }
}
