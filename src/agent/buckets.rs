//! Finds the plans that may be relevant to an event, by its prefix, its functor and its arguments.

use rustc_hash::FxHashMap;

use crate::compile::{argument_key, functor_key};
use crate::term::{Prefix, Term};

/// Trying this many heads costs less than looking for fewer.
const FEW: usize = 4;

/// The places of plans in their library, each list in rising order.
#[derive(Clone)]
pub(super) struct Buckets {
    buckets: Vec<Bucket>,
    by_key: FxHashMap<u64, usize>,
    /// By the low byte of a key, the first bucket with such a key. Most events need no other search.
    firsts: [u32; 256],
}

/// The plans for one prefix and functor.
#[derive(Clone, Default)]
pub(super) struct Bucket {
    key: u64,
    all: Vec<u32>,
    by_argument: Vec<ByArgument>,
}

#[derive(Clone, Default)]
struct ByArgument {
    keyed: FxHashMap<u64, Vec<u32>>,
    /// Those that take any value there.
    open: Vec<u32>,
}

impl Default for Buckets {
    fn default() -> Buckets {
        Buckets {
            buckets: Vec::new(),
            by_key: FxHashMap::default(),
            firsts: [u32::MAX; 256],
        }
    }
}

#[inline(always)]
fn key_of(prefix: Prefix, literal: &Term) -> u64 {
    functor_key(literal).wrapping_add(prefix as u64)
}

impl Buckets {
    #[inline(always)]
    pub fn get(&self, prefix: Prefix, literal: &Term) -> Option<&Bucket> {
        let key = key_of(prefix, literal);
        let first = self.buckets.get(self.firsts[key as usize % 256] as usize)?;
        if first.key == key {
            Some(first)
        } else {
            self.search(key)
        }
    }

    #[inline(never)]
    fn search(&self, key: u64) -> Option<&Bucket> {
        self.by_key.get(&key).map(|&at| &self.buckets[at])
    }

    /// The plan must come after all that are there.
    pub fn push(&mut self, prefix: Prefix, literal: &Term, plan: u32) {
        let key = key_of(prefix, literal);
        let at = *self.by_key.entry(key).or_insert(self.buckets.len());
        if at == self.buckets.len() {
            let first = &mut self.firsts[key as usize % 256];
            *first = (at as u32).min(*first);
            self.buckets.push(Bucket {
                key,
                all: Vec::new(),
                by_argument: vec![ByArgument::default(); literal.args().len()],
            });
        }
        let bucket = &mut self.buckets[at];
        bucket.all.push(plan);
        for (plans, arg) in bucket.by_argument.iter_mut().zip(literal.args()) {
            match argument_key(arg) {
                Some(key) => plans.keyed.entry(key).or_default().push(plan),
                None => plans.open.push(plan),
            }
        }
    }
}

impl Bucket {
    /// Two lists that hold all the plans whose trigger may unify.
    #[inline(always)]
    pub fn plans_for(&self, args: &[Term]) -> (&[u32], &[u32]) {
        match self.all.len() {
            ..=FEW => (&self.all, &[]),
            _ => self.narrowed(args, FEW),
        }
    }

    /// False only if no trigger can unify.
    pub fn has_plan_for(&self, args: &[Term]) -> bool {
        !self.narrowed(args, 0).0.is_empty()
    }

    /// By the first argument that leaves few enough, or else the one that leaves the fewest. The longer list is first.
    #[inline(never)]
    fn narrowed(&self, args: &[Term], enough: usize) -> (&[u32], &[u32]) {
        let (mut best, mut least) = ((&self.all[..], &[][..]), self.all.len());
        for (plans, arg) in self.by_argument.iter().zip(args) {
            if least > enough.max(plans.open.len())
                && let Some(key) = argument_key(arg)
                && let keyed = plans.keyed.get(&key).map_or(&[][..], Vec::as_slice)
                && keyed.len() + plans.open.len() < least
            {
                (best, least) = ((keyed, &plans.open[..]), keyed.len() + plans.open.len());
            }
        }
        if best.0.len() < best.1.len() {
            (best.1, best.0)
        } else {
            best
        }
    }
}
