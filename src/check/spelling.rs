//! Finds the names that are one slip of the hand away from a name, without comparing it with all.

use std::hash::{BuildHasher, Hash, Hasher};

use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};

/// Longer names are compared only whole.
const LONGEST: usize = 40;

/// Two names are close if they become equal when each loses at most one letter.
#[derive(Default)]
pub(super) struct Spellings<'n> {
    by_shortening: FxHashMap<u64, Vec<&'n str>>,
}

fn letters(name: &str) -> Vec<char> {
    let kept = name.chars().filter(|c| *c != '_');
    kept.map(|c| c.to_ascii_lowercase()).collect()
}

fn shortenings(name: &str) -> FxHashSet<u64> {
    let letters = letters(name);
    let droppable = (0..letters.len().min(LONGEST)).filter(|&at| !letters[at].is_ascii_digit());
    let without = |left_out: usize| {
        let mut hasher = FxBuildHasher.build_hasher();
        let kept = letters.iter().enumerate().filter(|(at, _)| *at != left_out);
        kept.for_each(|(_, letter)| letter.hash(&mut hasher));
        hasher.finish()
    };
    droppable.chain([usize::MAX]).map(without).collect()
}

impl<'n> Spellings<'n> {
    pub fn of(names: impl IntoIterator<Item = &'n str>) -> Spellings<'n> {
        let mut spellings = Spellings::default();
        for name in names {
            for shortening in shortenings(name) {
                spellings
                    .by_shortening
                    .entry(shortening)
                    .or_default()
                    .push(name);
            }
        }
        spellings
    }

    /// In order of name.
    pub fn slips_for(&self, name: &str) -> Vec<&'n str> {
        let lists = shortenings(name)
            .into_iter()
            .filter_map(|it| self.by_shortening.get(&it));
        let mut close = Vec::from_iter(
            lists
                .flatten()
                .copied()
                .filter(|other| is_slip(name, other)),
        );
        close.sort_unstable();
        close.dedup();
        close
    }
}

/// Whether two names most likely stand for one. Those that differ in a digit or an ending, like `bid` and `bids`, do not.
pub(super) fn is_slip(name: &str, other: &str) -> bool {
    let (a, b) = (letters(name), letters(other));
    if a == b {
        return name != other;
    }
    let (short, long) = if a.len() <= b.len() {
        (&a, &b)
    } else {
        (&b, &a)
    };
    let digits = |word: &[char]| Vec::from_iter(word.iter().copied().filter(char::is_ascii_digit));
    // A last letter often tells things apart, as in `pos_x` and `pos_y`, or `arrive` and `arrived`.
    let differs_at_end = short.starts_with(&long[..long.len() - 1]);
    let is_meant = differs_at_end
        && (short.len() == long.len()
            || matches!(long.last(), Some('s' | 'd' | 'r' | 'n' | 'x' | 'y')));
    let changed = a.iter().zip(&b).filter(|(a, b)| a != b).count();
    // Two short words often differ in one letter, as `sold` and `told` do.
    let shortest = match (a.len() == b.len(), changed) {
        (true, 1) => 5,
        (true, _) => 3,
        (false, _) => 4,
    };
    let [a_text, b_text] = [&a, &b].map(String::from_iter);
    long.len() >= shortest
        && digits(&a) == digits(&b)
        && !is_meant
        && strsim::osa_distance(&a_text, &b_text) == 1
}
