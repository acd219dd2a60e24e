//! The streams in which the server keeps each node's mail.

use async_nats::jetstream::context::{CreateStreamError, CreateStreamErrorKind};
use async_nats::jetstream::stream::{Config, DiscardPolicy, RetentionPolicy};
use async_nats::jetstream::{Context, ErrorCode};

use super::access::Access;
use super::end::End;
use crate::project::NatsSettings;
use crate::syntax::Diagnostic;
use crate::term::Sym;

pub(super) fn name(settings: &NatsSettings, node: &Sym) -> String {
    format!("ragent-{}-{node}", settings.system)
}

pub(super) fn subject(settings: &NatsSettings, node: &Sym, sender: &str) -> String {
    format!("ragent.{}.{node}.{sender}", settings.system)
}

/// Makes the node's stream unless it is there, and says how many replicas it has.
pub(super) async fn make(
    context: &Context,
    settings: &NatsSettings,
    node: &Sym,
    access: &Access,
) -> Result<usize, End> {
    let stream = Config {
        name: name(settings, node),
        subjects: vec![subject(settings, node, "*")],
        retention: RetentionPolicy::WorkQueue,
        discard: DiscardPolicy::New,
        max_bytes: settings.waiting_bytes.into(),
        num_replicas: settings.replicas as usize,
        ..Config::default()
    };
    match context.get_or_create_stream(stream).await {
        Ok(stream) => Ok(stream.cached_info().config.num_replicas),
        Err(why) => Err(why_no_stream(why, settings, access)),
    }
}

/// For a node whose consumer has nothing for it. A cluster may keep mail that the consumer has passed over,
/// and that can hold senders up for ever. They pause only once a stream is half full.
pub(super) async fn is_clogged(
    context: &Context,
    settings: &NatsSettings,
    node: &Sym,
) -> Result<bool, End> {
    let stream = context.get_stream(name(settings, node)).await?;
    let info = stream.cached_info();
    Ok(u64::try_from(info.config.max_bytes).is_ok_and(|most| info.state.bytes > most / 3))
}

fn why_no_stream(error: CreateStreamError, settings: &NatsSettings, access: &Access) -> End {
    let CreateStreamErrorKind::JetStream(why) = error.kind() else {
        return error.into();
    };
    let (server, replicas) = (access.shown(), settings.replicas);
    match why.error_code() {
        ErrorCode::STREAM_REPLICAS_NOT_SUPPORTED => End::Fatal(Diagnostic::error(format!(
            "`replicas` is {replicas}, but the NATS server at {server} is in no cluster"
        ))),
        ErrorCode::CLUSTER_NO_PEERS
        | ErrorCode::INSUFFICIENT_RESOURCES
        | ErrorCode::STORAGE_RESOURCES_EXCEEDED => {
            let message =
                format!("waiting for the NATS server at {server} to make a stream: {why}");
            End::NoRoom(Diagnostic::warning(message).hint(format!(
                    "each node needs room for `waiting_bytes` ({}) on as many servers as `replicas` ({replicas}); \
                     if they run and have it, restart them",
                    settings.waiting_bytes
                )))
        }
        _ => error.into(),
    }
}
