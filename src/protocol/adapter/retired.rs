//! The keys of retired enactments. They are kept for ever, so they are packed.
//!
//! Keys are written as bytes and kept in sorted blocks, where each has only what differs from the one before.
//! Keys that count up, as generated ones do, then take three or four bytes each.

use std::sync::Arc;

use im::ordmap::DiffItem;
use im::{OrdMap, OrdSet};
use smallvec::SmallVec;

use super::Key;
use crate::term::{Sym, Term};

/// A search reads through one block, which is split when it has more bytes than this.
const BLOCK: usize = 512;
/// A key with more bytes is not packed. So any length fits in a byte.
const LONGEST: usize = 200;

type Bytes = SmallVec<[u8; 64]>;

#[derive(Clone, Default)]
pub(super) struct Retired {
    /// Each under a bound that is at most its first key, and above those of the block before.
    blocks: OrdMap<Arc<[u8]>, Arc<[u8]>>,
    packed: usize,
    /// Those that are long, or hold more than numbers, strings and plain literals.
    others: OrdSet<Key>,
}

const WHOLE: u8 = 0;
const NUMBER: u8 = 1;
const STRING: u8 = 2;
/// Plus the arity.
const LITERAL: u8 = 3;

fn pack_term(term: &Term, bytes: &mut Bytes) -> Option<()> {
    let mut text = |tag: u8, text: &str| {
        bytes.extend([tag, u8::try_from(text.len()).ok()?]);
        bytes.extend_from_slice(text.as_bytes());
        (bytes.len() <= LONGEST).then_some(())
    };
    match term {
        // Minus zero is the same key as zero.
        Term::Num(number) if f64::from(number.get() as u32) == number.get() => {
            bytes.push(WHOLE);
            bytes.extend((number.get() as u32).to_be_bytes());
        }
        Term::Num(number) if !number.get().is_nan() => {
            bytes.push(NUMBER);
            bytes.extend(number.get().to_be_bytes());
        }
        Term::Str(string) => text(STRING, string.as_str())?,
        Term::Atom(name) => text(LITERAL, name.as_str())?,
        Term::Compound(literal) if literal.is_plain_literal() && !literal.negated => {
            let tag = u8::try_from(literal.args().len())
                .ok()?
                .checked_add(LITERAL)?;
            text(tag, literal.name.as_str())?;
            (literal.args().iter()).try_for_each(|arg| pack_term(arg, bytes))?;
        }
        _ => return None,
    }
    Some(())
}

fn pack(key: &[Term]) -> Option<Bytes> {
    let mut bytes = Bytes::new();
    key.iter()
        .try_for_each(|term| pack_term(term, &mut bytes))?;
    (bytes.len() <= LONGEST).then_some(bytes)
}

fn unpack_term(bytes: &mut &[u8]) -> Option<Term> {
    let tag = *bytes.split_off_first()?;
    let length = match tag {
        WHOLE => 4,
        NUMBER => 8,
        _ => usize::from(*bytes.split_off_first()?),
    };
    let own = bytes.split_off(..length)?;
    let text = || std::str::from_utf8(own).ok();
    Some(match tag {
        WHOLE => Term::num(u32::from_be_bytes(own.try_into().ok()?).into()),
        NUMBER => Term::num(f64::from_be_bytes(own.try_into().ok()?)),
        STRING => Term::string(text()?),
        _ => {
            let args: Option<Vec<Term>> = (LITERAL..tag).map(|_| unpack_term(bytes)).collect();
            Term::structure(&Sym::new(text()?), args?)
        }
    })
}

fn unpack(mut bytes: &[u8]) -> Key {
    std::iter::from_fn(|| unpack_term(&mut bytes)).collect()
}

/// For each key of a block: how many bytes it shares with the one before, and the rest.
fn entries(mut block: &[u8]) -> impl Iterator<Item = (usize, &[u8])> {
    std::iter::from_fn(move || {
        let (&[shared, length], rest) = block.split_first_chunk()?;
        let own;
        (own, block) = rest.split_at(length.into());
        Some((shared.into(), own))
    })
}

fn keys_in(block: &[u8]) -> impl Iterator<Item = Bytes> {
    entries(block).scan(Bytes::new(), |key, (shared, own)| {
        key.truncate(shared);
        key.extend_from_slice(own);
        Some(key.clone())
    })
}

fn shared_length(a: &[u8], b: &[u8]) -> usize {
    a.iter().zip(b).take_while(|(a, b)| a == b).count()
}

fn write(block: &mut Vec<u8>, shared: usize, own: &[u8]) {
    block.extend([shared as u8, own.len() as u8]);
    block.extend_from_slice(own);
}

/// Where a key would go in a block, and how many bytes it shares with the one before. `None` if it is there.
fn gap_for(block: &[u8], key: &[u8]) -> Option<(usize, usize)> {
    let (mut at, mut matched) = (0, 0);
    for (shared, own) in entries(block) {
        // One that shares more with the key before is smaller than the key, as that one is.
        if shared < matched {
            break;
        } else if shared == matched {
            match own.cmp(&key[matched..]) {
                std::cmp::Ordering::Less => matched += shared_length(own, &key[matched..]),
                std::cmp::Ordering::Equal => return None,
                std::cmp::Ordering::Greater => break,
            }
        }
        at += 2 + own.len();
    }
    Some((at, matched))
}

fn with_key(block: &[u8], key: &[u8], (at, matched): (usize, usize)) -> Vec<u8> {
    let mut new = Vec::with_capacity(block.len() + key.len() + 2);
    new.extend_from_slice(&block[..at]);
    write(&mut new, matched, &key[matched..]);
    if let Some((shared, own)) = entries(&block[at..]).next() {
        let more = shared_length(own, &key[shared..]);
        write(&mut new, shared + more, &own[more..]);
        new.extend_from_slice(&block[at + 2 + own.len()..]);
    }
    new
}

fn block_of(keys: &[Bytes]) -> Arc<[u8]> {
    let (mut block, mut before) = (Vec::new(), &[][..]);
    for key in keys {
        let shared = shared_length(before, key);
        write(&mut block, shared, &key[shared..]);
        before = key;
    }
    block.into()
}

impl Retired {
    #[inline]
    pub fn len(&self) -> usize {
        self.packed + self.others.len()
    }

    #[inline]
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    pub fn contains(&self, key: &Key) -> bool {
        let Some(bytes) = pack(key) else {
            return self.others.contains(key);
        };
        let block = self.blocks.get_prev(&bytes[..]);
        block.is_some_and(|(_, block)| gap_for(block, &bytes).is_none())
    }

    pub fn insert(&mut self, key: &Key) {
        let Some(bytes) = pack(key) else {
            return drop(self.others.insert(key.clone()));
        };
        let found = self.blocks.get_prev(&bytes[..]);
        let (bound, block) = found.map_or_else(Default::default, |(a, b)| (a.clone(), b.clone()));
        let Some(gap) = gap_for(&block, &bytes) else {
            return;
        };
        self.packed += 1;
        let block = with_key(&block, &bytes, gap);
        if block.len() <= BLOCK {
            return drop(self.blocks.insert(bound, block.into()));
        }
        let keys: Vec<Bytes> = keys_in(&block).collect();
        let (lower, upper) = keys.split_at(keys.len() / 2);
        self.blocks.insert(bound, block_of(lower));
        self.blocks.insert(upper[0][..].into(), block_of(upper));
    }

    /// In an order that depends only on the keys.
    pub fn iter(&self) -> impl Iterator<Item = Key> {
        let packed = self.blocks.values().flat_map(|block| keys_in(block));
        (packed.map(|bytes| unpack(&bytes))).chain(self.others.iter().cloned())
    }

    /// In order. The blocks that the two share are not read.
    pub fn added_since(&self, earlier: &Retired) -> Vec<Key> {
        let (mut old, mut new) = (Vec::new(), Vec::new());
        for difference in earlier.blocks.diff(&self.blocks) {
            let (before, after) = match difference {
                DiffItem::Add(_, block) => (None, Some(block)),
                DiffItem::Remove(_, block) => (Some(block), None),
                DiffItem::Update { old, new } => (Some(old.1), Some(new.1)),
            };
            old.extend(before.into_iter().flat_map(|block| keys_in(block)));
            new.extend(after.into_iter().flat_map(|block| keys_in(block)));
        }
        new.retain(|key| old.binary_search(key).is_err());
        let others = (earlier.others.diff(&self.others)).filter_map(|it| match it {
            im::ordset::DiffItem::Add(key) => Some(key.clone()),
            im::ordset::DiffItem::Remove(_) => None,
        });
        let mut keys: Vec<Key> = new.iter().map(|it| unpack(it)).chain(others).collect();
        keys.sort();
        keys
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    fn value(kind: u8, number: u16) -> Term {
        let whole = f64::from(number);
        match kind {
            0 => Term::num(whole),
            1 => Term::num(-whole / 4.0),
            2 => Term::string(format!("seller-{number}")),
            3 => Term::atom(&format!("seller-{number}")),
            4 => Term::structure(&Sym::new("order"), [Term::num(whole), Term::string("é")]),
            5 => Term::string("x".repeat(number.into())),
            _ => Term::list([Term::num(whole)]),
        }
    }

    proptest! {
        #![proptest_config(ProptestConfig { cases: 10, rng_seed: RngSeed::Fixed(5), ..Default::default() })]

        #[test]
        fn it_is_a_set(keys in prop::collection::vec(prop::collection::vec((0..7_u8, 0..300_u16), 1..3), 0..2000)) {
            let (mut retired, mut earlier) = (Retired::default(), Retired::default());
            let (mut all, mut added) = (BTreeSet::new(), BTreeSet::new());
            for (step, values) in keys.into_iter().enumerate() {
                let key: Key = values.into_iter().map(|(kind, number)| value(kind, number)).collect();
                prop_assert_eq!(retired.contains(&key), all.contains(&key));
                retired.insert(&key);
                added.extend(all.insert(key.clone()).then_some(key));
                if step % 97 == 0 {
                    prop_assert_eq!(retired.added_since(&earlier), Vec::from_iter(std::mem::take(&mut added)));
                    earlier = retired.clone();
                }
            }
            prop_assert_eq!(retired.len(), all.len());
            prop_assert_eq!(retired.iter().collect::<BTreeSet<_>>(), all);
        }
    }

    #[test]
    fn generated_keys_take_a_few_bytes_each() {
        let mut retired = Retired::default();
        (0..10_000).for_each(|number| retired.insert(&Key::One(value(2, number))));
        let bytes = retired.blocks.iter().map(|(a, b)| a.len() + b.len());
        assert!(bytes.sum::<usize>() < 4 * retired.len());
    }
}
