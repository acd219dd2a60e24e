//! Keeps a node to one process. Two would each get a part of its mail.
//!
//! A process that starts asks whether another runs. Then it writes its mark on the node's consumer, where that
//! outlasts the server. One that finds a later mark there has been replaced while it was out of reach, and ends.

use std::hash::{BuildHasher, RandomState};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use async_nats::{Client, Request, RequestErrorKind};
use futures_util::StreamExt;

use super::end::End;
use crate::syntax::Diagnostic;
use crate::term::Sym;

/// How long a process has to come back after its server has gone. It tries ten times a second.
const TO_COME_BACK: Duration = Duration::from_millis(2500);
/// How long one that is connected may fail to answer.
const LONGEST_SILENCE: Duration = Duration::from_secs(5);
const BETWEEN_QUESTIONS: Duration = Duration::from_millis(200);

/// Says which process holds a node.
#[derive(Default)]
pub(super) struct Mark {
    /// Higher than that of the process before.
    generation: u64,
    process: u64,
    /// The id of the server that it was connected to. A server gets a new one at each start.
    server: String,
}

impl Mark {
    /// From the description of a consumer. That of ragent 0.1 has none.
    pub fn read(description: Option<&str>) -> Mark {
        let read = || match description?.split(' ').collect::<Vec<_>>()[..] {
            ["ragent", generation, process, server, ..] => Some(Mark {
                generation: generation.parse().ok()?,
                process: process.parse().ok()?,
                server: server.into(),
            }),
            _ => None,
        };
        read().unwrap_or_default()
    }
}

/// A process that was killed while it made its consumer anew shows no mark, and its mark may still come.
/// So the time keeps generations rising too.
fn generation_after(mark: Option<&Mark>) -> u64 {
    let next = mark.map_or(0, |mark| mark.generation).saturating_add(1);
    next.max(chrono::Utc::now().timestamp_millis().max(0) as u64)
}

pub(super) struct Claim {
    node: Sym,
    subject: String,
    process: u64,
    generation: u64,
    is_held: Arc<AtomicBool>,
}

impl Claim {
    pub fn new(node: Sym, subject: String) -> Claim {
        Claim {
            node,
            subject,
            process: RandomState::new().hash_one(std::process::id()),
            generation: 0,
            is_held: Arc::default(),
        }
    }

    /// The future tells other processes that this one runs. Of two that both start, the lower number goes on.
    pub async fn defend(&self, client: &Client) -> Result<impl Future<Output = ()> + use<>, End> {
        let mut questions = client.subscribe(self.subject.clone()).await?;
        let (client, is_held, own) = (client.clone(), self.is_held.clone(), self.process);
        Ok(async move {
            while let Some(question) = questions.next().await {
                let asker = question.payload[..]
                    .try_into()
                    .map_or(u64::MAX, u64::from_le_bytes);
                if let Some(reply) = question.reply
                    && (is_held.load(Ordering::Relaxed) || own < asker)
                {
                    let _ = client.publish(reply, Vec::new().into()).await;
                }
            }
        })
    }

    /// `mark` is that on the consumer, if there is one.
    pub fn check(&self, mark: Option<&Mark>) -> Result<(), End> {
        if mark.is_none_or(|mark| mark.process == self.process || mark.generation < self.generation)
        {
            return Ok(());
        }
        let message = format!(
            "another process has taken over the node `{}` while this one was out of reach",
            self.node
        );
        Err(End::Fatal(
            Diagnostic::error(message).note("what this one had received stays in its own state"),
        ))
    }

    /// Gives the description for the new consumer.
    pub async fn take(&mut self, client: &Client, mark: Option<&Mark>) -> Result<String, End> {
        let server = client.server_info().server_id;
        if self.generation == 0 {
            self.ask(client, mark.is_some_and(|mark| mark.server != server))
                .await?;
            self.generation = generation_after(mark);
            self.is_held.store(true, Ordering::Relaxed);
        }
        self.check(mark)?;
        Ok(format!(
            "ragent {} {} {server}",
            self.generation, self.process
        ))
    }

    async fn ask(&self, client: &Client, may_come_back: bool) -> Result<(), End> {
        let start = Instant::now();
        loop {
            let question = Request::new().payload(self.process.to_le_bytes().to_vec().into());
            let question = question.timeout(Some(BETWEEN_QUESTIONS * 5));
            let patience = match client.send_request(self.subject.clone(), question).await {
                Ok(_) => {
                    let message = format!("the node `{}` is already running", self.node);
                    return Err(End::Fatal(Diagnostic::error(message)));
                }
                Err(why) if why.kind() == RequestErrorKind::TimedOut => LONGEST_SILENCE,
                Err(why) if why.kind() != RequestErrorKind::NoResponders => return Err(why.into()),
                Err(_) if may_come_back => TO_COME_BACK,
                Err(_) => Duration::ZERO,
            };
            if start.elapsed() >= patience {
                return Ok(());
            }
            tokio::time::sleep(BETWEEN_QUESTIONS).await;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_late_mark_of_an_earlier_process_ends_nobody_and_that_of_a_later_one_does() {
        let mark_of = |generation| Mark::read(Some(&format!("ragent {generation} 1 server")));
        let earlier = mark_of(generation_after(Some(&mark_of(7))));
        std::thread::sleep(Duration::from_millis(2));
        let mut claim = Claim::new(Sym::new("node"), String::new());
        claim.generation = generation_after(None);
        assert!(claim.check(Some(&earlier)).is_ok());
        let later = mark_of(generation_after(Some(&mark_of(claim.generation))));
        assert!(claim.check(Some(&later)).is_err());
    }
}
