//! Holds timers back after a start, until the mail that has waited for this process is read.

use std::time::{Duration, Instant};

use crate::agent::Agent;
use crate::net::Node;
use crate::syntax::Diagnostic;
use crate::world::{Output, World};

/// How long the server may bring nothing.
const PATIENCE: Duration = Duration::from_secs(10);
/// How long agents that never rest get to act on what they have read.
const TIME_TO_ACT: Duration = Duration::from_millis(100);

pub(super) struct Backlog {
    /// When waiting mail was last seen.
    seen: Instant,
}

fn has_waited_mail(agent: &Agent) -> bool {
    let mut messages = agent.mailbox().messages().iter();
    messages.any(|message| message.waited_since.is_some())
}

impl Backlog {
    /// `None` if nothing can be overdue. In a new node only a commitment can, by the times of its mail.
    pub fn begin(world: &mut World, is_node: bool, is_resumed: bool) -> Option<Backlog> {
        let has_commitments = world
            .settings()
            .repertoire
            .contracts
            .iter()
            .any(Option::is_some);
        let is_needed =
            is_node && (is_resumed || has_commitments) || world.agents().any(has_waited_mail);
        world.set_catching_up(is_needed);
        is_needed.then(|| Backlog {
            seen: Instant::now(),
        })
    }

    /// Gives itself back unless the timers may expire now.
    pub fn check(mut self, world: &mut World, node: Option<&Node>) -> Option<Backlog> {
        let is_busy = world.active_count() > 0;
        if is_busy && world.waiting_agents().any(has_waited_mail) {
            self.seen = Instant::now();
        }
        let is_behind = node.is_some_and(Node::has_backlog);
        let patience = match (is_behind, is_busy) {
            (true, _) => PATIENCE,
            (false, true) => TIME_TO_ACT,
            (false, false) => Duration::ZERO,
        };
        if self.seen.elapsed() < patience {
            return Some(self);
        }
        if is_behind {
            let warning =
                Diagnostic::warning("timers go on, though mail may be waiting on the NATS server");
            let note = format!("it has brought none for {} s", PATIENCE.as_secs());
            world.push_output(Output::Warning(warning.note(note).into()));
        }
        world.set_catching_up(false);
        None
    }
}
