//! Carries messages between nodes through NATS JetStream.
//!
//! Each node has a work-queue stream of the subjects `ragent.SYSTEM.NODE.SENDER`. Any trouble ends the
//! connection. The next one starts with a new consumer, so it gets all that is not acknowledged, in order.

mod access;
mod claim;
mod end;
mod publish;
mod streams;

use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use async_nats::jetstream::consumer::{Info, pull};
use async_nats::jetstream::context::ConsumerInfoErrorKind;
use async_nats::jetstream::{self, Context, ErrorCode};
use async_nats::{Client, ConnectErrorKind, Event, ServerError};
use futures_util::StreamExt;
use tokio::sync::mpsc::{UnboundedReceiver, unbounded_channel};
use tokio::task::JoinSet;
use tokio::time::MissedTickBehavior;

use self::access::Access;
use self::claim::{Claim, Mark};
use self::end::End;
use self::publish::Publication;
use super::channel::{Command, Delivery, News, Receipt, Reporter};
use super::diagnostics::Fallible;
use crate::project::{NatsSettings, NodeSettings};
use crate::syntax::Diagnostic;
use crate::term::Sym;

const RETRY: Duration = Duration::from_millis(100);
const HEARTBEAT: Duration = Duration::from_secs(5);
/// A server that takes longer to answer counts as lost.
const PATIENCE: Duration = Duration::from_secs(4);
/// How often a node looks whether its consumer is still its own, and still works.
const BETWEEN_AUDITS: Duration = Duration::from_secs(1);
/// After so many that find mail stuck, the consumer is made anew.
const AUDITS_OF_A_STALL: u32 = 3;
/// A consumer that has had no leader for this long is deleted unseen. An election takes less time.
const LONGEST_ELECTION: Duration = Duration::from_secs(10);
/// How many messages a node holds without having acknowledged them.
const WINDOW: usize = 64;
/// Nothing need be delivered again within one connection.
const ACK_WAIT: Duration = Duration::from_secs(24 * 3600);
const CONSUMER: &str = "node";

/// What has passed on one connection.
#[derive(Default)]
struct Tally {
    delivered: u64,
    acknowledged: u64,
    /// The audits in a row, with no delivery between, at which the server has had mail that the node was ready for.
    stalls: u32,
}

struct Courier {
    access: Access,
    settings: NatsSettings,
    name: Sym,
    peers: Vec<Sym>,
    reporter: Reporter,
    commands: UnboundedReceiver<Command>,
    /// What the server has not confirmed, by receiving node.
    unconfirmed: BTreeMap<Sym, Vec<u8>>,
    /// Counts the connections that got as far as a consumer.
    connection: u64,
    /// The user has been warned of a loss, or of a lack of room, since the last such connection.
    is_trouble_known: bool,
    is_lack_known: bool,
    /// Since when the consumer has not answered.
    silent_since: Option<Instant>,
    claim: Claim,
    /// The node had no consumer when this process first looked.
    is_first_run: Option<bool>,
    /// How many messages that waited for this process are still to come. `None` once all have come.
    backlog: Option<u64>,
}

pub(super) fn start(
    settings: &NatsSettings,
    own: &NodeSettings,
    peers: &[Sym],
    reporter: Reporter,
) -> Fallible<Box<dyn Fn(Command)>> {
    let (sender, commands) = unbounded_channel();
    let courier = Courier {
        access: Access::gather(settings, own)?,
        settings: settings.clone(),
        name: own.name.clone(),
        peers: peers.to_vec(),
        reporter,
        commands,
        unconfirmed: BTreeMap::new(),
        connection: 0,
        is_trouble_known: false,
        is_lack_known: false,
        silent_since: None,
        claim: Claim::new(
            own.name.clone(),
            format!("ragent.{}.{}", settings.system, own.name),
        ),
        is_first_run: None,
        backlog: Some(0),
    };
    let cannot = |why| Diagnostic::error(format!("cannot start the NATS client: {why}"));
    let runtime = tokio::runtime::Builder::new_current_thread()
        .enable_all()
        .build()
        .map_err(cannot)?;
    std::thread::Builder::new()
        .name("nats".into())
        .spawn(move || runtime.block_on(courier.run()))
        .map_err(cannot)?;
    Ok(Box::new(move |command| drop(sender.send(command))))
}

impl Courier {
    async fn run(mut self) {
        loop {
            let (sender, mut events) = unbounded_channel();
            let options = self
                .access
                .options
                .clone()
                .name(format!("ragent {}", self.name))
                .no_echo()
                .connection_timeout(PATIENCE)
                .ping_interval(HEARTBEAT);
            let options = options
                .custom_inbox_prefix(format!("_INBOX.{}", self.name))
                .event_callback(move |event| {
                    let _ = sender.send(event);
                    async {}
                });
            let end = match options.connect(self.access.servers.clone()).await {
                Ok(client) => tokio::select! {
                    Err(end) = self.serve(client) => end,
                    end = trouble(&mut events) => end,
                },
                Err(error) => {
                    self.silent_since = None;
                    self.refusal(&error)
                }
            };
            match end {
                End::Finished => return,
                End::Fatal(error) => return self.reporter.tell(News::Fatal(error)),
                End::Lost(why) if !std::mem::replace(&mut self.is_trouble_known, true) => {
                    let warning = Diagnostic::warning(format!(
                        "waiting for the NATS server at {}: {why}",
                        self.access.shown()
                    ));
                    self.reporter.tell(News::Trouble(
                        warning.hint("it must run with JetStream, as in `nats-server -js`"),
                    ));
                }
                End::NoRoom(warning) if !std::mem::replace(&mut self.is_lack_known, true) => {
                    self.reporter.tell(News::Trouble(warning));
                }
                End::Lost(_) | End::NoRoom(_) => {}
            }
            tokio::time::sleep(RETRY).await;
            while let Ok(command) = self.commands.try_recv() {
                match command {
                    Command::Publish(node, bytes) => _ = self.hold(node, bytes),
                    Command::Acknowledge(_) => {}
                    Command::Finish(_) => return,
                }
            }
        }
    }

    /// Keeps a message until the server has it. True if its node is a new peer.
    fn hold(&mut self, node: Sym, bytes: Vec<u8>) -> bool {
        let is_new = !self.peers.contains(&node);
        self.peers.extend(is_new.then(|| node.clone()));
        self.unconfirmed.insert(node, bytes);
        is_new
    }

    /// Wrong credentials or certificates do not mend themselves, unless they have worked before.
    fn refusal(&self, error: &async_nats::ConnectError) -> End {
        let is_about_tls =
            |text: &str| error.kind() == ConnectErrorKind::Tls || text.contains("certificate");
        let why = match error.kind() {
            ConnectErrorKind::Authentication | ConnectErrorKind::AuthorizationViolation => {
                "it does not accept this node's credentials".into()
            }
            _ if is_about_tls(&error.to_string().to_lowercase()) => error.to_string(),
            _ => return End::Lost(error.to_string()),
        };
        match self.connection {
            0 => End::Fatal(Diagnostic::error(format!(
                "cannot connect to the NATS server at {}: {why}",
                self.access.shown()
            ))),
            _ => End::Lost(why),
        }
    }

    async fn make_stream(&self, context: &Context, node: &Sym) -> Result<(), End> {
        let replicas = self.settings.replicas as usize;
        let found = streams::make(context, &self.settings, node, &self.access).await?;
        if found < replicas && self.connection == 0 && *node == self.name {
            let name = streams::name(&self.settings, node);
            let warning = Diagnostic::warning(format!(
                "`replicas` is {replicas}, but the stream {name} was made with {found}"
            ));
            let hint = format!("change it with `nats stream edit {name} --replicas {replicas}`");
            self.reporter.tell(News::Trouble(warning.hint(hint)));
        }
        Ok(())
    }

    /// `None` if the node has no consumer.
    async fn consumer(&mut self, context: &Context) -> Result<Option<Info>, End> {
        let stream = context
            .get_stream_no_info(streams::name(&self.settings, &self.name))
            .await?;
        let found = match stream.consumer_info(CONSUMER).await {
            Err(why) if why.kind() == ConsumerInfoErrorKind::NotFound => None,
            Err(why) if lacks_leader(why.kind()) => {
                self.silent_since.get_or_insert_with(Instant::now);
                return Err(why.into());
            }
            found => Some(found?),
        };
        self.silent_since = None;
        Ok(found)
    }

    /// A cluster may never find a leader for a consumer that was made while a server failed.
    /// The mail is in the stream, and stays there.
    async fn delete_silent_consumer(&mut self, context: &Context) -> Result<(), End> {
        self.silent_since = None;
        self.is_first_run.get_or_insert(false);
        let own = streams::name(&self.settings, &self.name);
        let message =
            format!("the NATS consumer of the stream {own} does not answer, so it is made anew");
        self.reporter
            .tell(News::Trouble(Diagnostic::warning(message)));
        context.delete_consumer_from_stream(CONSUMER, &own).await?;
        Ok(())
    }

    async fn consume(&mut self, client: &Client, context: &Context) -> Result<pull::Stream, End> {
        // The consumer's silence counts only while the streams answer.
        let silent_since = self.silent_since.take();
        for node in self.peers.iter().chain([&self.name]) {
            self.make_stream(context, node).await?;
        }
        self.silent_since = silent_since;
        let earlier = match self.consumer(context).await {
            Err(_) if (self.silent_since).is_some_and(|it| it.elapsed() > LONGEST_ELECTION) => {
                self.delete_silent_consumer(context).await?;
                None
            }
            found => found?,
        };
        let own = streams::name(&self.settings, &self.name);
        let mark = earlier.as_ref().map(mark_on);
        self.is_first_run.get_or_insert(earlier.is_none());
        let description = self.claim.take(client, mark.as_ref()).await?;
        if earlier.is_some() {
            context.delete_consumer_from_stream(CONSUMER, &own).await?;
        }
        let consumer = pull::Config {
            durable_name: Some(CONSUMER.into()),
            description: Some(description),
            ack_wait: ACK_WAIT,
            max_ack_pending: WINDOW as i64,
            ..pull::Config::default()
        };
        let consumer = context.create_consumer_on_stream(consumer, &own).await?;
        self.set_backlog(self.backlog.map(|_| consumer.cached_info().num_pending));
        Ok(consumer
            .stream()
            .max_messages_per_batch(WINDOW)
            .heartbeat(HEARTBEAT)
            .messages()
            .await?)
    }

    /// When a cluster changes its leader, a delivery, a request for more or an acknowledgment may be lost in silence.
    async fn audit(&mut self, context: &Context, tally: &mut Tally) -> Result<(), End> {
        let info = self.consumer(context).await?;
        let info = info.ok_or(End::Lost("its consumer is gone".into()))?;
        self.claim.check(Some(&mark_on(&info)))?;
        let is_stuck = tally.acknowledged == tally.delivered
            && (info.num_pending > 0
                || info.num_ack_pending > 0
                || streams::is_clogged(context, &self.settings, &self.name).await?);
        tally.stalls = if is_stuck { tally.stalls + 1 } else { 0 };
        match tally.stalls {
            AUDITS_OF_A_STALL => Err(End::Lost("its deliveries have stalled".into())),
            _ => Ok(()),
        }
    }

    async fn serve(&mut self, client: Client) -> Result<std::convert::Infallible, End> {
        let mut context = jetstream::new(client.clone());
        context.set_timeout(PATIENCE);
        self.access.learn_of(&client.server_info().connect_urls);
        // The task ends with this set.
        let mut defence = JoinSet::new();
        defence.spawn(self.claim.defend(&client).await?);
        let mut messages = self.consume(&client, &context).await?;
        if self.connection > 0 {
            self.reporter.tell(News::Reconnected);
        }
        self.connection += 1;
        (self.is_trouble_known, self.is_lack_known) = (false, false);
        let (mut publishing, mut tally) = (JoinSet::new(), Tally::default());
        for node in self.unconfirmed.keys() {
            publishing.spawn(self.publication(&client, &context, node).carry_out());
        }
        let mut audits = tokio::time::interval(BETWEEN_AUDITS);
        audits.set_missed_tick_behavior(MissedTickBehavior::Delay);
        loop {
            tokio::select! {
                // A process that has been stopped for a while must first see whether it has been replaced.
                biased;
                _ = audits.tick() => self.audit(&context, &mut tally).await?,
                command = self.commands.recv() => match command.ok_or(End::Finished)? {
                    Command::Publish(node, bytes) => {
                        if self.hold(node.clone(), bytes) {
                            self.make_stream(&context, &node).await?;
                        }
                        publishing.spawn(self.publication(&client, &context, &node).carry_out());
                    }
                    Command::Acknowledge(receipts) => {
                        for receipt in receipts.into_iter().filter(|receipt| receipt.connection == self.connection) {
                            client.publish(receipt.subject, Vec::new().into()).await?;
                            tally.acknowledged += 1;
                        }
                    }
                    Command::Finish(_done) => {
                        // An answer shows that the server has read what came before the question.
                        context.get_stream(streams::name(&self.settings, &self.name)).await.map_err(|_| End::Finished)?;
                        return Err(End::Finished);
                    }
                },
                Some(published) = publishing.join_next() => {
                    let (node, news) = published??;
                    self.unconfirmed.remove(&node);
                    self.reporter.tell(news);
                }
                message = messages.next() => {
                    (tally.delivered, tally.stalls) = (tally.delivered + 1, 0);
                    self.deliver(message.ok_or(End::Lost("its consumer is gone".into()))??, tally.delivered)?;
                }
            }
        }
    }

    fn set_backlog(&mut self, left: Option<u64>) {
        self.backlog = left.filter(|&left| left > 0);
        if left == Some(0) {
            self.reporter.tell(News::CaughtUp);
        }
    }

    fn deliver(&mut self, message: jetstream::Message, number: u64) -> Result<(), End> {
        let info = message
            .info()
            .ok()
            .filter(|info| info.consumer_sequence == number);
        let info = info.ok_or(End::Lost("a delivery went missing".into()))?;
        let stored_at = (info.published.unix_timestamp_nanos() / 1_000_000) as u64;
        let subject = message.reply.as_deref().unwrap_or_default().into();
        self.reporter.deliver(Delivery {
            from: Sym::new(message.subject.rsplit('.').next().unwrap_or_default()),
            bytes: message.payload.to_vec(),
            receipt: Receipt {
                connection: self.connection,
                subject,
            },
            is_first_run: self.is_first_run == Some(true),
            waited_since: self.backlog.map(|_| stored_at),
        });
        self.set_backlog(self.backlog.map(|left| left.saturating_sub(1)));
        Ok(())
    }

    fn publication(&self, client: &Client, context: &Context, node: &Sym) -> Publication {
        Publication {
            context: context.clone(),
            reporter: self.reporter.clone(),
            node: node.clone(),
            stream: streams::name(&self.settings, node),
            subject: streams::subject(&self.settings, node, self.name.as_str()),
            bytes: self.unconfirmed[node].clone(),
            senders: self.peers.len(),
            max_payload: client.max_payload(),
        }
    }
}

fn lacks_leader(error: ConsumerInfoErrorKind) -> bool {
    match error {
        ConsumerInfoErrorKind::JetStream(why) => {
            why.error_code() == ErrorCode::CLUSTER_NOT_AVAILABLE
        }
        other => other == ConsumerInfoErrorKind::TimedOut,
    }
}

fn mark_on(consumer: &Info) -> Mark {
    Mark::read(consumer.config.description.as_deref())
}

async fn trouble(events: &mut UnboundedReceiver<Event>) -> End {
    while let Some(event) = events.recv().await {
        match event {
            Event::ServerError(ServerError::Other(text))
                if text.to_lowercase().contains("permissions violation") =>
            {
                let error = Diagnostic::error(format!(
                    "the NATS server forbids what this node must do: {text}"
                ));
                return End::Fatal(
                    error.hint("docs/deployment.md lists the permissions that a node needs"),
                );
            }
            Event::Disconnected | Event::Closed | Event::SlowConsumer(_) => break,
            _ => {}
        }
    }
    End::Lost("the connection is lost".into())
}
