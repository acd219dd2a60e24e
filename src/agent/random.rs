//! An agent's random numbers.

use crate::footprint::{self, Place, Region, Sight, Use};

/// The generator that the Java platform specifies, so that `.set_random_seed` gives Jason's numbers.
#[derive(Clone, Debug, Hash)]
pub(crate) struct Random(u64);

const MULTIPLIER: u64 = 0x5_DEEC_E66D;
const MASK: u64 = (1 << 48) - 1;

impl Random {
    pub fn seeded(seed: u64) -> Random {
        Random((seed ^ MULTIPLIER) & MASK)
    }

    /// Near seeds give near first numbers, so the run's seed and the agent's name are mixed first.
    pub fn for_agent(seed: u64, name_hash: u64) -> Random {
        let mixed = (seed.wrapping_mul(0x9E37_79B9_7F4A_7C15) ^ name_hash)
            .wrapping_mul(0xBF58_476D_1CE4_E5B9);
        Random::seeded(mixed ^ (mixed >> 29))
    }

    /// All that it takes to go on with the same numbers.
    pub fn state(&self) -> u64 {
        self.0
    }

    pub fn from_state(state: u64) -> Random {
        Random(state)
    }

    fn bits(&mut self, count: u32) -> u64 {
        footprint::note(Use::Write, || Place::whole(Region::Random));
        footprint::note_sight(Sight::Chance);
        self.0 = self.0.wrapping_mul(MULTIPLIER).wrapping_add(11) & MASK;
        self.0 >> (48 - count)
    }

    /// From 0 up to, but without, 1.
    pub fn fraction(&mut self) -> f64 {
        ((self.bits(26) << 27) + self.bits(27)) as f64 / (1_u64 << 53) as f64
    }

    /// As Java's `nextInt`, which draws again in place of a number that would favour the small results.
    pub fn below(&mut self, bound: usize) -> usize {
        let bound = (bound as u64).clamp(1, 1 << 31);
        if bound.is_power_of_two() {
            return ((self.bits(31) * bound) >> 31) as usize;
        }
        let fair = (1 << 31) / bound * bound;
        let mut draws = std::iter::repeat_with(|| self.bits(31));
        (draws.find(|&draw| draw < fair).unwrap_or(0) % bound) as usize
    }
}
