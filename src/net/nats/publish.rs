//! Puts one message in a node's stream, and never lets the stream reach its limit.
//!
//! Before 2.10.5, a server whose stream was all but full took a message, and dropped an older one to make room.
//! So each sender looks before each message, and leaves room for all that the others may have on their way.

use std::time::Duration;

use async_nats::jetstream::Context;

use super::end::End;
use crate::net::channel::{News, Reporter};
use crate::net::outbox::LARGEST_ENVELOPE;
use crate::syntax::Diagnostic;
use crate::term::Sym;

const RETRY: Duration = Duration::from_millis(100);
const TRIES_BEFORE_WARNING: u32 = 50;
/// More than the server stores beside a message, its subject included.
const OVERHEAD: usize = 300;

pub(super) struct Publication {
    pub context: Context,
    pub reporter: Reporter,
    pub node: Sym,
    pub stream: String,
    pub subject: String,
    pub bytes: Vec<u8>,
    /// How many nodes send to that stream.
    pub senders: usize,
    pub max_payload: usize,
}

/// The largest message for a stream with this limit, and the size of the stream up to which one may be added.
fn allowance(max_bytes: usize, senders: usize) -> (usize, usize) {
    // After a lost connection, a sender may have its last message on the way twice.
    let on_their_way = 2 * senders;
    let largest = (max_bytes / 2 / on_their_way).min(LARGEST_ENVELOPE + OVERHEAD);
    (
        largest.saturating_sub(OVERHEAD),
        max_bytes - on_their_way * largest,
    )
}

impl Publication {
    /// While the stream is full, this waits, and in time so do the agents that send to it.
    pub async fn carry_out(self) -> Result<(Sym, News), End> {
        for tries in 0_u32.. {
            let stream = self.context.get_stream(&self.stream).await?;
            let info = stream.cached_info();
            let max_bytes = usize::try_from(info.config.max_bytes).unwrap_or(usize::MAX);
            let (largest, full) = allowance(max_bytes, self.senders);
            let largest = largest.min(self.max_payload);
            if self.bytes.len() > largest {
                return Ok((self.node.clone(), News::TooLarge(self.node, largest)));
            }
            if info.state.bytes < full as u64 {
                let sent = self
                    .context
                    .publish(self.subject.clone(), self.bytes.clone().into());
                match sent.await?.await {
                    Ok(_) => break,
                    // A node of ragent 0.1 leaves no room.
                    Err(error) if error.to_string().contains("maximum bytes") => {}
                    Err(error) => return Err(error.into()),
                }
            }
            if tries == TRIES_BEFORE_WARNING {
                let message = format!(
                    "the mail that waits for the node `{}` has reached `waiting_bytes`",
                    self.node
                );
                let warning =
                    Diagnostic::warning(message).note("its senders pause until it takes some");
                self.reporter.tell(News::Trouble(warning));
            }
            tokio::time::sleep(RETRY).await;
        }
        Ok((self.node.clone(), News::Stored(self.node)))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn all_that_may_be_on_its_way_fits_and_half_the_stream_is_of_use() {
        for max_bytes in [1 << 20, (1 << 20) + 7, 64 << 20, usize::MAX] {
            for senders in [1, 2, 3, 50] {
                let (largest, full) = allowance(max_bytes, senders);
                assert!(2 * senders * (largest + OVERHEAD) <= max_bytes - full);
                assert!(full >= max_bytes / 2 && largest > 4096);
            }
        }
    }
}
