//! `--stats`.

use std::fmt::Write;

use crate::agent::Agent;
use crate::agent::enactment::Enactments;
use crate::net::{Intake, Node, Udp};
use crate::protocol::adapter::Census;
use crate::world::World;

#[derive(Default)]
pub(super) struct Stats {
    commits: u64,
    bytes_committed: u64,
    longest_mailbox: usize,
    longest_events: usize,
    largest_outbox: usize,
}

/// One for each of the agent's protocols.
fn censuses(agent: &Agent) -> impl Iterator<Item = Census> {
    let locals = agent.local_states().iter().zip(agent.program().adapters());
    locals.map(|(local, adapter)| local.census(adapter))
}

impl Stats {
    pub fn count_commit(&mut self, bytes: usize) {
        self.bytes_committed += bytes as u64;
        self.commits += 1;
    }

    pub fn sample(&mut self, world: &World, node: Option<&Node>) {
        for agent in world.waiting_agents() {
            self.longest_mailbox = self.longest_mailbox.max(agent.mailbox().messages().len());
            self.longest_events = self.longest_events.max(agent.circumstance().queue().len());
        }
        self.largest_outbox = self.largest_outbox.max(node.map_or(0, Node::unsent_bytes));
    }

    pub fn report(
        &self,
        world: &World,
        intake: &Intake,
        udp: Option<&Udp>,
        node: Option<&Node>,
    ) -> String {
        let total = |count: fn(&Agent) -> usize| world.agents().map(count).sum::<usize>();
        let all = || world.agents().flat_map(censuses);
        let mut lines = vec![
            ("agents", world.population() as u64),
            ("messages delivered", world.delivered()),
            (
                "enactments held",
                all().map(|census| census.held as u64).sum(),
            ),
            (
                "enactments complete",
                all().map(|census| census.complete as u64).sum(),
            ),
            (
                "enactments retired",
                all().map(|census| census.retired as u64).sum(),
            ),
            (
                "violations",
                world
                    .agents()
                    .filter_map(Agent::enactments)
                    .map(Enactments::violations)
                    .sum(),
            ),
            (
                "intentions",
                total(|agent| agent.circumstance().intention_count()) as u64,
            ),
            (
                "mail queued",
                total(|agent| agent.mailbox().messages().len()) as u64,
            ),
            ("longest mailbox", self.longest_mailbox as u64),
            (
                "events queued",
                total(|agent| agent.circumstance().queue().len()) as u64,
            ),
            ("longest event queue", self.longest_events as u64),
        ];
        if self.commits > 0 {
            lines.push(("commits", self.commits));
            lines.push(("bytes committed", self.bytes_committed));
        }
        if udp.is_some() || node.is_some() {
            lines.push(("messages in", intake.received()));
            lines.push((
                "messages out",
                udp.map_or(0, Udp::sent) + node.map_or(0, Node::sent),
            ));
        }
        if let Some(node) = node {
            lines.push(("refused from nodes", node.refused()));
            lines.push(("bytes unsent", node.unsent_bytes() as u64));
            lines.push(("most bytes unsent", self.largest_outbox as u64));
        }
        lines.extend(udp.iter().flat_map(|udp| udp.dropped()));
        lines
            .into_iter()
            .fold(String::new(), |mut text, (name, value)| {
                let _ = writeln!(text, "{name:<22}{value:>10}");
                text
            })
    }
}
