//! The bytes that go from one node to another: each arrives once and in order, whatever is repeated.
//!
//! They are cut into numbered pieces. A sender keeps a piece until the server has it, and hands over
//! the next only then. A receiver stores the number that it expects together with its agents.

use std::collections::VecDeque;

use crate::snapshot::{self, Envelope, Fence, Piece, VERSION, Versioned};

/// One fits in a message of 4 KiB, so a server's `max_payload` may be that low.
const PIECE_BYTES: usize = 4000;
/// Well below the megabyte that a NATS server takes by default.
pub(super) const LARGEST_ENVELOPE: usize = 256 << 10;
/// More than the encoding adds to the bytes of a piece, and to the pieces of an envelope.
const AROUND_A_PIECE: usize = 16;
const AROUND_PIECES: usize = 40;
/// For the parcels of one release, among them any agent that moves.
const LARGEST_BUNDLE: usize = 1 << 30;

#[derive(Default)]
pub(super) struct Outbox {
    /// The number of the first piece in `pieces`.
    confirmed: u64,
    pieces: VecDeque<(Piece, Fence)>,
    /// The bytes in `pieces`.
    sealed_bytes: usize,
    /// Parcels that have not been committed yet.
    open: Vec<u8>,
    /// See [`snapshot::Outbox::copies`].
    copies: Vec<Piece>,
}

impl Outbox {
    pub fn from_stored(stored: snapshot::Outbox) -> Outbox {
        Outbox {
            confirmed: stored.confirmed,
            sealed_bytes: stored
                .pieces
                .iter()
                .map(|(piece, _)| piece.content.bytes.len())
                .sum(),
            pieces: stored.pieces.into(),
            open: Vec::new(),
            copies: stored.copies.unwrap_or_default(),
        }
    }

    /// Without what has not been sealed.
    pub fn to_stored(&self) -> snapshot::Outbox {
        snapshot::Outbox {
            confirmed: self.confirmed,
            pieces: self.pieces.iter().cloned().collect(),
            copies: (!self.copies.is_empty()).then(|| self.copies.clone()),
        }
    }

    /// How many pieces the server has.
    pub fn confirmed(&self) -> u64 {
        self.confirmed
    }

    pub fn add(&mut self, parcel: &[u8]) {
        self.open.extend_from_slice(parcel);
    }

    pub fn seal(&mut self, mut fence: Fence) {
        let count = self.open.len().div_ceil(PIECE_BYTES);
        for (at, bytes) in self.open.chunks(PIECE_BYTES).enumerate() {
            let piece = Piece {
                is_first: at == 0,
                is_last: at + 1 == count,
                content: Versioned {
                    version: VERSION,
                    bytes: bytes.to_vec(),
                },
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
    /// It holds only pieces below `released`, and has at most `most_bytes`, unless one piece alone is larger.
    pub fn envelope(
        &self,
        incarnation: u64,
        (released, most_bytes): (u64, usize),
        is_passed: impl Fn(&Fence) -> bool,
    ) -> Option<(Vec<u8>, u64)> {
        let (mut pieces, mut bytes) = (Vec::new(), AROUND_PIECES);
        for (piece, fence) in self
            .pieces
            .iter()
            .take(released.saturating_sub(self.confirmed) as usize)
        {
            bytes += piece.content.bytes.len() + AROUND_A_PIECE;
            if bytes > most_bytes && !pieces.is_empty() || !is_passed(fence) {
                break;
            }
            pieces.push(piece.clone());
        }
        let end = self.confirmed + pieces.len() as u64;
        let envelope = Envelope {
            incarnation,
            first: self.confirmed,
            has_copies: (!self.copies.is_empty()).then_some(true),
            pieces,
        };
        (end > self.confirmed).then(|| (snapshot::write_envelope(&envelope), end))
    }

    /// A message with no pieces. It shows which format this node reads and how much it has sent.
    /// Nothing is lost if it is dropped.
    pub fn empty_envelope(&self, incarnation: u64) -> (Vec<u8>, u64) {
        let envelope = Envelope {
            incarnation,
            first: self.confirmed,
            has_copies: (!self.copies.is_empty()).then_some(true),
            pieces: Vec::new(),
        };
        (snapshot::write_envelope(&envelope), self.confirmed)
    }

    pub fn confirm(&mut self, end: u64, keeps_copies: bool) {
        while self.confirmed < end
            && let Some((piece, _)) = self.pieces.pop_front()
        {
            self.sealed_bytes -= piece.content.bytes.len();
            self.confirmed += 1;
            self.copies.extend(keeps_copies.then_some(piece));
        }
    }

    pub fn drop_copies(&mut self) {
        self.copies = Vec::new();
    }

    /// Takes the pieces that it has copies of for unsent.
    pub fn take_back(&mut self) {
        while self.confirmed > 0
            && let Some(piece) = self.copies.pop()
        {
            self.sealed_bytes += piece.content.bytes.len();
            self.confirmed -= 1;
            self.pieces.push_front((piece, Fence::new()));
        }
    }
}

#[derive(Default)]
pub(super) struct Inbox(snapshot::Inbox);

/// What was new in a message.
#[derive(Default)]
pub(super) struct Opened {
    /// The format of the envelope.
    pub version: u32,
    /// It is the first of its sender's run.
    pub is_beginning: bool,
    pub bundles: Vec<Versioned>,
    /// The sender has started again, with nothing of what it knew.
    pub has_forgotten: bool,
    /// The server no longer had something that it had confirmed.
    pub has_gap: bool,
}

impl Inbox {
    pub fn from_stored(stored: snapshot::Inbox) -> Inbox {
        Inbox(stored)
    }

    pub fn to_stored(&self) -> snapshot::Inbox {
        self.0.clone()
    }

    pub fn has_heard(&self) -> bool {
        self.0.incarnation != 0
    }

    /// `has_had_all` says that no other process can have taken the beginning of the mail.
    pub fn open(&mut self, (version, envelope): (u32, Envelope), has_had_all: bool) -> Opened {
        let mut opened = Opened {
            version,
            is_beginning: envelope.first == 0,
            ..Opened::default()
        };
        let snapshot::Inbox {
            incarnation,
            expected,
            partial,
        } = &mut self.0;
        if envelope.incarnation != *incarnation {
            opened.has_forgotten = *incarnation != 0;
            opened.has_gap = envelope.first > 0 && (has_had_all || opened.has_forgotten);
            (*incarnation, *expected, *partial) = (envelope.incarnation, envelope.first, None);
        } else if envelope.first > *expected {
            (opened.has_gap, *expected, *partial) = (true, envelope.first, None);
        }
        for piece in envelope
            .pieces
            .into_iter()
            .skip((*expected - envelope.first) as usize)
        {
            *expected = expected.saturating_add(1);
            match partial {
                _ if piece.is_first => *partial = Some(piece.content),
                Some(bundle) => bundle.bytes.extend(piece.content.bytes),
                None => {}
            }
            opened.has_gap |= partial
                .take_if(|bundle| bundle.bytes.len() > LARGEST_BUNDLE)
                .is_some();
            opened.bundles.extend(partial.take_if(|_| piece.is_last));
        }
        opened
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
            for (number, (kind, size)) in steps.into_iter().chain([(1, 130_000); 24]).enumerate() {
                if kind == 0 {
                    sent.push(vec![number as u8; size]);
                    outbox.add(&sent[sent.len() - 1]);
                    outbox.seal(Fence::new());
                } else if let Some((message, end)) = outbox.envelope(1, (outbox.end(), 4096 + size * 2), |_| true) {
                    prop_assert!(message.len() <= 4096 + size * 2);
                    // The confirmation may be lost, and an old message may be delivered again.
                    stream.push(message);
                    if kind == 1 { outbox.confirm(end, false) }
                    for message in [&stream[stream.len() - 1], &stream[size % stream.len()]] {
                        received.extend(inbox.open(snapshot::read_envelope(message).unwrap(), true).bundles.into_iter().map(|bundle| bundle.bytes));
                    }
                }
            }
            prop_assert!(received == sent && outbox.bytes() == 0);
        }
    }
}
