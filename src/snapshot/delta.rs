//! The difference between two versions of some bytes.
//!
//! Both are cut where their content says so, not at fixed offsets. A queue that has lost its front and
//! gained at its back is then still made of pieces of the old one.

use std::collections::HashMap;

use minicbor::{Decode, Encode};

const SHORTEST_PIECE: usize = 64;
const LONGEST_PIECE: usize = 4096;

/// It copies no more than the old bytes hold, so a short log cannot add up to a huge state.
#[derive(Encode, Decode)]
#[cbor(transparent)]
pub(super) struct Delta(#[n(0)] Vec<Part>);

#[derive(Encode, Decode)]
enum Part {
    #[n(0)]
    Old {
        #[n(0)]
        start: usize,
        #[n(1)]
        length: usize,
    },
    #[n(1)]
    New(#[cbor(n(0), with = "minicbor::bytes")] Vec<u8>),
}

fn pieces(mut rest: &[u8]) -> impl Iterator<Item = &[u8]> {
    std::iter::from_fn(move || {
        // The shift leaves only the last 32 bytes in the hash; one byte in 256 ends a piece.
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
        let (mut parts, mut allowance) = (Vec::new(), old.len());
        for piece in pieces(new) {
            let follows_on = match parts.last() {
                Some(Part::Old { start, length }) => Some(start + length),
                _ => None,
            };
            let found = follows_on
                .filter(|&end| old[end..].starts_with(piece))
                .or_else(|| starts.get(piece).copied())
                .filter(|_| piece.len() <= allowance);
            allowance -= found.map_or(0, |_| piece.len());
            match (found, parts.last_mut()) {
                (Some(_), Some(Part::Old { length, .. })) if found == follows_on => {
                    *length += piece.len()
                }
                (Some(start), _) => parts.push(Part::Old {
                    start,
                    length: piece.len(),
                }),
                (None, Some(Part::New(bytes))) => bytes.extend(piece),
                (None, _) => parts.push(Part::New(piece.to_vec())),
            }
        }
        Delta(parts)
    }

    /// `None` if this is no difference from `old`.
    pub fn applied_to(&self, old: &[u8]) -> Option<Vec<u8>> {
        let (mut new, mut allowance) = (Vec::with_capacity(old.len()), old.len());
        for part in &self.0 {
            new.extend_from_slice(match part {
                Part::Old { start, length } => {
                    allowance = allowance.checked_sub(*length)?;
                    old.get(*start..)?.get(..*length)?
                }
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
        assert!(minicbor::to_vec(Delta::between(&old, &new)).unwrap().len() < new.len() / 50);
    }
}
