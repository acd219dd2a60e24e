//! Carries messages between nodes through NATS JetStream.
//!
//! Each node has a work-queue stream of the subjects `ragent.SYSTEM.NODE.SENDER`. Any trouble ends the
//! connection. The next one starts with a new consumer, so it gets all that is not acknowledged, in order.

mod access;

use std::collections::BTreeMap;
use std::time::Duration;

use async_nats::jetstream::consumer::pull;
use async_nats::jetstream::stream::{Config, DiscardPolicy, RetentionPolicy};
use async_nats::jetstream::{self, Context};
use async_nats::{Client, ConnectErrorKind, Event, Request, ServerError};
use futures_util::StreamExt;
use tokio::sync::mpsc::{UnboundedReceiver, unbounded_channel};
use tokio::task::JoinSet;

use self::access::Access;
use super::channel::{Command, Delivery, News, Receipt, Reporter};
use super::diagnostics::Fallible;
use crate::project::{NatsSettings, NodeSettings};
use crate::syntax::Diagnostic;
use crate::term::Sym;

const RETRY: Duration = Duration::from_millis(100);
const HEARTBEAT: Duration = Duration::from_secs(5);
/// How many messages a node holds without having acknowledged them.
const WINDOW: usize = 64;
/// Nothing need be delivered again within one connection.
const ACK_WAIT: Duration = Duration::from_secs(24 * 3600);
const CONSUMER: &str = "node";

/// Why a connection ended.
enum End {
    Finished,
    Lost(String),
    Fatal(Diagnostic),
}

impl<E: std::error::Error> From<E> for End {
    fn from(error: E) -> End {
        End::Lost(error.to_string())
    }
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
    is_trouble_known: bool,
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
                Err(error) => self.refusal(&error),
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
                End::Lost(_) => {}
            }
            tokio::time::sleep(RETRY).await;
            while let Ok(command) = self.commands.try_recv() {
                match command {
                    Command::Publish(node, bytes) => drop(self.unconfirmed.insert(node, bytes)),
                    Command::Acknowledge(_) => {}
                    Command::Finish(_) => return,
                }
            }
        }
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

    fn stream(&self, node: &Sym) -> String {
        format!("ragent-{}-{node}", self.settings.system)
    }

    fn subject(&self, node: &Sym, sender: &str) -> String {
        format!("ragent.{}.{node}.{sender}", self.settings.system)
    }

    /// Two processes for one node would each get a part of its mail.
    async fn claim(&self, client: &Client) -> Result<async_nats::Subscriber, End> {
        let subject = format!("ragent.{}.{}", self.settings.system, self.name);
        let question = Request::new()
            .payload(Vec::new().into())
            .timeout(Some(Duration::from_secs(1)));
        if self.connection == 0 && client.send_request(subject.clone(), question).await.is_ok() {
            return Err(End::Fatal(Diagnostic::error(format!(
                "the node `{}` is already running",
                self.name
            ))));
        }
        Ok(client.subscribe(subject).await?)
    }

    async fn consume(&self, context: &Context) -> Result<pull::Stream, End> {
        for node in self.peers.iter().chain([&self.name]) {
            let stream = Config {
                name: self.stream(node),
                subjects: vec![self.subject(node, "*")],
                retention: RetentionPolicy::WorkQueue,
                discard: DiscardPolicy::New,
                max_bytes: self.settings.waiting_bytes.into(),
                ..Config::default()
            };
            context.get_or_create_stream(stream).await?;
        }
        let own = self.stream(&self.name);
        // If there is one and this fails, so does the check on the numbers of its deliveries.
        let _ = context.delete_consumer_from_stream(CONSUMER, &own).await;
        let consumer = pull::Config {
            durable_name: Some(CONSUMER.into()),
            ack_wait: ACK_WAIT,
            max_ack_pending: WINDOW as i64,
            ..pull::Config::default()
        };
        let consumer = context.create_consumer_on_stream(consumer, &own).await?;
        Ok(consumer
            .stream()
            .max_messages_per_batch(WINDOW)
            .heartbeat(HEARTBEAT)
            .messages()
            .await?)
    }

    async fn serve(&mut self, client: Client) -> Result<std::convert::Infallible, End> {
        let context = jetstream::new(client.clone());
        let mut rivals = self.claim(&client).await?;
        let mut messages = self.consume(&context).await?;
        (self.connection, self.is_trouble_known) = (self.connection + 1, false);
        let (mut publishing, mut delivered) = (JoinSet::new(), 0);
        for node in self.unconfirmed.keys() {
            publishing.spawn(self.publish(&context, node));
        }
        loop {
            tokio::select! {
                command = self.commands.recv() => match command.ok_or(End::Finished)? {
                    Command::Publish(node, bytes) => {
                        self.unconfirmed.insert(node.clone(), bytes);
                        publishing.spawn(self.publish(&context, &node));
                    }
                    Command::Acknowledge(receipts) => {
                        for receipt in receipts.into_iter().filter(|receipt| receipt.connection == self.connection) {
                            client.publish(receipt.subject, Vec::new().into()).await?;
                        }
                    }
                    Command::Finish(_done) => {
                        // An answer shows that the server has read what came before the question.
                        context.get_stream(self.stream(&self.name)).await.map_err(|_| End::Finished)?;
                        return Err(End::Finished);
                    }
                },
                Some(published) = publishing.join_next() => {
                    let node = published??;
                    self.unconfirmed.remove(&node);
                    self.reporter.tell(News::Stored(node));
                }
                message = messages.next() => {
                    delivered += 1;
                    self.deliver(message.ok_or(End::Lost("its consumer is gone".into()))??, delivered)?;
                }
                Some(question) = rivals.next() => {
                    if let Some(reply) = question.reply {
                        client.publish(reply, Vec::new().into()).await?;
                    }
                }
            }
        }
    }

    fn deliver(&self, message: jetstream::Message, number: u64) -> Result<(), End> {
        if !message
            .info()
            .is_ok_and(|info| info.consumer_sequence == number)
        {
            return Err(End::Lost("a delivery went missing".into()));
        }
        let subject = message.reply.as_deref().unwrap_or_default().into();
        self.reporter.deliver(Delivery {
            from: Sym::new(message.subject.rsplit('.').next().unwrap_or_default()),
            bytes: message.payload.to_vec(),
            receipt: Receipt {
                connection: self.connection,
                subject,
            },
        });
        Ok(())
    }

    /// While the receiver's stream is full, this waits, and in time so do the agents that send to it.
    fn publish(
        &self,
        context: &Context,
        node: &Sym,
    ) -> impl Future<Output = Result<Sym, End>> + use<> {
        let (context, node, reporter) = (context.clone(), node.clone(), self.reporter.clone());
        let subject = self.subject(&node, self.name.as_str());
        let bytes = self.unconfirmed[&node].clone();
        async move {
            for attempt in 0.. {
                match context
                    .publish(subject.clone(), bytes.clone().into())
                    .await?
                    .await
                {
                    Ok(_) => break,
                    Err(error) if !error.to_string().contains("maximum bytes") => {
                        return Err(error.into());
                    }
                    Err(_) if attempt == 50 => {
                        let message = format!(
                            "the mail that waits for the node `{node}` has reached `waiting_bytes`"
                        );
                        reporter.tell(News::Trouble(
                            Diagnostic::warning(message)
                                .note("its senders pause until it takes some"),
                        ));
                    }
                    Err(_) => {}
                }
                tokio::time::sleep(RETRY).await;
            }
            Ok(node)
        }
    }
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
