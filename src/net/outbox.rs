//! The bytes that go from one node to another: each arrives once and in order, whatever is repeated.
//!
//! They are cut into numbered pieces. A sender keeps a piece until the server has it, and hands over
//! the next only then. A receiver stores the number that it expects together with its agents.

use std::collections::VecDeque;

use serde::{Deserialize, Serialize};

use crate::term::Sym;

const PIECE_BYTES: usize = 48 << 10;
/// With one more piece, this is well below the megabyte that a NATS server takes by default.
const ENVELOPE_BYTES: usize = 200 << 10;
/// For the parcels of one release, among them any agent that moves.
const LARGEST_BUNDLE: usize = 1 << 30;

/// Of the format between nodes. It comes first in each message.
const VERSION: u8 = 1;

/// Part of a bundle, which is a whole number of parcels.
#[derive(Clone, Serialize, Deserialize)]
struct Piece {
    is_first: bool,
    is_last: bool,
    bytes: Vec<u8>,
}

#[derive(Serialize, Deserialize)]
struct Envelope {
    incarnation: u64,
    /// The number of the first piece.
    first: u64,
    pieces: Vec<Piece>,
}

/// A piece may leave once the server has, for each of these nodes, the pieces below the number.
pub(super) type Fence = Vec<(Sym, u64)>;

#[derive(Default, Serialize, Deserialize)]
pub(super) struct Outbox {
    /// The number of the first piece in `pieces`.
    pub confirmed: u64,
    pieces: VecDeque<(Piece, Fence)>,
    /// The bytes in `pieces`.
    sealed_bytes: usize,
    /// Parcels that have not been committed yet.
    #[serde(skip)]
    open: Vec<u8>,
}

impl Outbox {
    pub fn add(&mut self, parcel: &[u8]) {
        self.open.extend_from_slice(parcel);
    }

    pub fn seal(&mut self, mut fence: Fence) {
        let count = self.open.len().div_ceil(PIECE_BYTES);
        for (at, bytes) in self.open.chunks(PIECE_BYTES).enumerate() {
            let piece = Piece {
                is_first: at == 0,
                is_last: at + 1 == count,
                bytes: bytes.to_vec(),
            };
            self.pieces.push_back((piece, std::mem::take(&mut fence)));
        }
        self.sealed_bytes += std::mem::take(&mut self.open).len();
    }

    pub fn bytes(&self) -> usize {
        self.sealed_bytes + self.open.len()
    }

    /// The number that the next piece will get.
    pub fn end(&self) -> u64 {
        self.confirmed + self.pieces.len() as u64
    }

    /// The next message for the server, and what `confirmed` may become once it is there.
    /// It holds only pieces below `released`.
    pub fn envelope(
        &self,
        incarnation: u64,
        released: u64,
        is_passed: impl Fn(&Fence) -> bool,
    ) -> Option<(Vec<u8>, u64)> {
        let (mut pieces, mut bytes) = (Vec::new(), 0);
        for (piece, fence) in self
            .pieces
            .iter()
            .take(released.saturating_sub(self.confirmed) as usize)
        {
            if bytes > ENVELOPE_BYTES || !is_passed(fence) {
                break;
            }
            bytes += piece.bytes.len() + 8;
            pieces.push(piece.clone());
        }
        let end = self.confirmed + pieces.len() as u64;
        let envelope = (
            VERSION,
            Envelope {
                incarnation,
                first: self.confirmed,
                pieces,
            },
        );
        (end > self.confirmed).then(|| (crate::store::encode(&envelope), end))
    }

    pub fn confirm(&mut self, end: u64) {
        while self.confirmed < end
            && let Some((piece, _)) = self.pieces.pop_front()
        {
            self.sealed_bytes -= piece.bytes.len();
            self.confirmed += 1;
        }
    }
}

#[derive(Default, Serialize, Deserialize)]
pub(super) struct Inbox {
    /// Of the sender; 0 until it has been heard.
    incarnation: u64,
    expected: u64,
    /// The start of a bundle.
    partial: Option<Vec<u8>>,
}

/// What was new in a message.
#[derive(Default)]
pub(super) struct Opened {
    pub bundles: Vec<Vec<u8>>,
    /// The sender has started again, with nothing of what it knew.
    pub has_forgotten: bool,
    /// The server no longer had something that it had confirmed.
    pub has_gap: bool,
}

impl Inbox {
    pub fn open(&mut self, message: &[u8]) -> Result<Opened, String> {
        let envelope: Envelope = match message.split_first() {
            Some((&VERSION, rest)) => crate::store::decode(rest)?,
            _ => {
                return Err(format!(
                    "it is not in format {VERSION}; do all nodes run the same ragent?"
                ));
            }
        };
        let mut opened = Opened::default();
        if envelope.incarnation != self.incarnation {
            opened.has_forgotten = self.incarnation != 0;
            *self = Inbox {
                incarnation: envelope.incarnation,
                expected: envelope.first,
                partial: None,
            };
        } else if envelope.first > self.expected {
            (opened.has_gap, self.expected, self.partial) = (true, envelope.first, None);
        }
        for piece in envelope
            .pieces
            .into_iter()
            .skip((self.expected - envelope.first) as usize)
        {
            self.expected = self.expected.saturating_add(1);
            if piece.is_first {
                self.partial = Some(Vec::new());
            }
            self.partial
                .iter_mut()
                .for_each(|partial| partial.extend_from_slice(&piece.bytes));
            opened.has_gap |= self
                .partial
                .take_if(|partial| partial.len() > LARGEST_BUNDLE)
                .is_some();
            opened
                .bundles
                .extend(self.partial.take_if(|_| piece.is_last));
        }
        Ok(opened)
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { cases: 20, rng_seed: RngSeed::Fixed(8), ..Default::default() })]

        #[test]
        fn bundles_arrive_once_and_in_order(steps in prop::collection::vec((0..4_u8, 1..120_000_usize), 0..24)) {
            let (mut outbox, mut inbox) = (Outbox::default(), Inbox::default());
            let (mut sent, mut received, mut stream) = (Vec::new(), Vec::new(), Vec::new());
            for (number, (kind, size)) in steps.into_iter().chain([(1, 0); 24]).enumerate() {
                if kind == 0 {
                    sent.push(vec![number as u8; size]);
                    outbox.add(&sent[sent.len() - 1]);
                    outbox.seal(Fence::new());
                } else if let Some((message, end)) = outbox.envelope(1, outbox.end(), |_| true) {
                    // The confirmation may be lost, and an old message may be delivered again.
                    stream.push(message);
                    if kind == 1 { outbox.confirm(end) }
                    for message in [&stream[stream.len() - 1], &stream[size % stream.len()]] {
                        received.extend(inbox.open(message).unwrap().bundles);
                    }
                }
            }
            prop_assert!(received == sent && outbox.bytes() == 0);
        }
    }
}
