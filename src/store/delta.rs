//! The difference between two versions of some bytes.
//!
//! Both are cut where their content says so, not at fixed offsets. A queue that has lost its front and
//! gained at its back is then still made of pieces of the old one.

use std::collections::HashMap;

use serde::{Deserialize, Serialize};

const SHORTEST_PIECE: usize = 64;
const LONGEST_PIECE: usize = 4096;

#[derive(Default, Serialize, Deserialize)]
pub(super) struct Delta(Vec<Part>);

#[derive(Serialize, Deserialize)]
enum Part {
    Old { start: usize, length: usize },
    New(Vec<u8>),
}

fn pieces(mut rest: &[u8]) -> impl Iterator<Item = &[u8]> {
    std::iter::from_fn(move || {
        // The shift leaves only the last 32 bytes in the hash; one place in 256 is a cut.
        let mut hash = 0_u32;
        let mut is_cut = |byte: u8| {
            hash = (hash << 1).wrapping_add((u32::from(byte) + 1).wrapping_mul(0x9E37_79B1));
            hash >> 24 == 0
        };
        let window = &rest[..rest.len().min(LONGEST_PIECE)];
        let cut = (1..)
            .zip(window)
            .find(|&(length, &byte)| is_cut(byte) && length >= SHORTEST_PIECE);
        rest.split_off(..cut.map_or(window.len(), |(length, _)| length))
            .filter(|piece| !piece.is_empty())
    })
}

impl Delta {
    pub fn between(old: &[u8], new: &[u8]) -> Delta {
        let (mut starts, mut start) = (HashMap::new(), 0);
        for piece in pieces(old) {
            starts.entry(piece).or_insert(start);
            start += piece.len();
        }
        let mut parts = Vec::new();
        for piece in pieces(new) {
            match parts.last_mut() {
                Some(Part::Old { start, length }) if old[*start + *length..].starts_with(piece) => {
                    *length += piece.len()
                }
                last => match (starts.get(piece), last) {
                    (Some(&start), _) => parts.push(Part::Old {
                        start,
                        length: piece.len(),
                    }),
                    (None, Some(Part::New(bytes))) => bytes.extend(piece),
                    (None, _) => parts.push(Part::New(piece.to_vec())),
                },
            }
        }
        Delta(parts)
    }

    /// `None` if this is no difference from `old`.
    pub fn applied_to(&self, old: &[u8]) -> Option<Vec<u8>> {
        let mut new = Vec::with_capacity(old.len());
        for part in &self.0 {
            new.extend_from_slice(match part {
                Part::Old { start, length } => old.get(*start..)?.get(..*length)?,
                Part::New(bytes) => bytes,
            });
        }
        Some(new)
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { cases: 60, rng_seed: RngSeed::Fixed(8), ..Default::default() })]

        #[test]
        fn a_delta_gives_the_new_bytes(
            old in prop::collection::vec(0..4_u8, 0..6000),
            inserted in prop::collection::vec(any::<u8>(), 0..300),
            cuts in (0..6000_usize, 0..6000_usize),
        ) {
            let new = [&old[cuts.0.min(old.len())..], &inserted, &old[..cuts.1.min(old.len())]].concat();
            prop_assert_eq!(Delta::between(&old, &new).applied_to(&old), Some(new));
        }
    }

    #[test]
    fn a_queue_that_moved_on_costs_little() {
        let queue =
            |from: u32| (from..from + 20_000).flat_map(|n| format!("item({n})").into_bytes());
        let (old, new): (Vec<u8>, Vec<u8>) = (queue(0).collect(), queue(10).collect());
        assert!(crate::store::encode(&Delta::between(&old, &new)).len() < new.len() / 50);
    }
}
