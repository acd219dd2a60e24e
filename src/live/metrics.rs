//! `/metrics`, in Prometheus's text format.

use std::fmt::{Display, Write};
use std::sync::Arc;
use std::time::Duration;

use super::door::aside;
use super::office::Office;
use super::reply::{Reply, Served};
use super::service::Service;
use crate::agent::Program;
use crate::protocol::adapter::LocalState;
use crate::threads::locked;
use crate::world::World;

#[derive(Default)]
struct Sample {
    rounds: u64,
    agents: usize,
    delivered: u64,
    mail_queued: usize,
    intentions: usize,
    violations: u64,
    attempts_refused: u64,
    commits: (u64, Duration),
    /// Counting enactments takes a search, so it is left to another thread.
    players: Vec<(Arc<Program>, Vec<LocalState>)>,
}

impl Sample {
    fn take(office: &Office, world: &World) -> Sample {
        let mut sample = Sample {
            rounds: office.rounds,
            agents: world.population(),
            delivered: world.delivered(),
            attempts_refused: office.attempts_refused,
            commits: office.link.commits(),
            ..Sample::default()
        };
        for agent in world.agents() {
            sample.mail_queued += agent.mailbox().messages().len();
            sample.intentions += agent.circumstance().intention_count();
            if let Some(enactments) = agent.enactments() {
                sample.violations += enactments.violations();
                (sample.players).push((agent.program().clone(), enactments.locals().to_vec()));
            }
        }
        sample
    }

    fn open_enactments(&self) -> usize {
        let locals = (self.players.iter())
            .flat_map(|(program, locals)| locals.iter().zip(program.adapters()));
        let censuses = locals.map(|(local, adapter)| local.census(adapter));
        censuses.map(|it| it.held.saturating_sub(it.complete)).sum()
    }
}

#[derive(Default)]
struct Page(String);

impl Page {
    /// Each sample has what follows the name: a suffix, labels or nothing.
    fn family<V: Display>(
        &mut self,
        name: &str,
        kind: &str,
        help: &str,
        samples: impl IntoIterator<Item = (impl Display, V)>,
    ) {
        let _ = writeln!(
            self.0,
            "# HELP ragent_{name} {help}\n# TYPE ragent_{name} {kind}"
        );
        for (suffix, value) in samples {
            let _ = writeln!(self.0, "ragent_{name}{suffix} {value}");
        }
    }

    fn one(&mut self, name: &str, help: &str, value: impl Display) {
        let kind = if name.ends_with("_total") {
            "counter"
        } else {
            "gauge"
        };
        self.family(name, kind, help, [("", value)]);
    }
}

pub(super) async fn metrics(service: &Service) -> Served {
    let sample = service
        .door
        .ask(|office, world| Ok(Sample::take(office, world)))
        .await?;
    let (open, sample) = aside(move || {
        (
            sample.open_enactments(),
            Sample {
                players: Vec::new(),
                ..sample
            },
        )
    })
    .await?;
    let mut page = Page::default();
    page.one("rounds_total", "Rounds of this run.", sample.rounds);
    page.one("agents", "Agents in this process.", sample.agents);
    page.one(
        "mail_delivered_total",
        "Messages that have reached a mailbox.",
        sample.delivered,
    );
    page.one(
        "mail_queued",
        "Messages that wait in mailboxes.",
        sample.mail_queued,
    );
    page.one("intentions", "Intentions of all agents.", sample.intentions);
    page.one(
        "open_enactments",
        "Enactments that are not complete, once for each agent that holds them.",
        open,
    );
    page.family(
        "refusals_total",
        "counter",
        "Attempts of clients, and received messages, that a protocol has refused.",
        [
            ("{of=\"attempt\"}", sample.attempts_refused),
            ("{of=\"message\"}", sample.violations),
        ],
    );
    let (count, time) = sample.commits;
    page.family(
        "commit_seconds",
        "summary",
        "Time spent in commits to the state directory.",
        [("_sum", time.as_secs_f64()), ("_count", count as f64)],
    );
    let statuses = locked(&service.statuses);
    page.family(
        "http_responses_total",
        "counter",
        "Responses, by status.",
        (statuses.iter()).map(|(status, count)| (format!("{{status=\"{status}\"}}"), count)),
    );
    Ok(Reply::ok(
        "text/plain; version=0.0.4; charset=utf-8",
        page.0,
    ))
}
