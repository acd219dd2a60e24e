//! Finds the plans that may be relevant to an event, by its prefix, its functor and its arguments.

use std::collections::VecDeque;
use std::collections::hash_map::Entry;

use rustc_hash::FxHashMap;

use crate::compile::{CodeRef, argument_key, functor_key};
use crate::term::{Prefix, Term};

/// Trying this many heads costs less than looking for fewer.
const FEW: usize = 4;

/// A plan as a list has it.
#[derive(Clone)]
pub(crate) struct Listed {
    /// Plans are tried in rising order of rank.
    pub rank: i32,
    pub code: CodeRef,
}

/// In order of rank.
#[derive(Clone, Default)]
pub(super) struct List(VecDeque<Listed>);

static EMPTY: List = List::new();

impl List {
    const fn new() -> List {
        List(VecDeque::new())
    }

    pub fn empty() -> &'static List {
        &EMPTY
    }

    #[inline(always)]
    pub fn len(&self) -> usize {
        self.0.len()
    }

    #[inline(always)]
    pub fn get(&self, at: usize) -> Option<&Listed> {
        self.0.get(at)
    }

    pub fn iter(&self) -> impl Iterator<Item = &Listed> {
        self.0.iter()
    }

    pub fn insert(&mut self, plan: &Listed) {
        if self.0.is_empty() {
            self.0.reserve_exact(1);
        }
        let at = self.0.partition_point(|it| it.rank < plan.rank);
        self.0.insert(at, plan.clone());
    }

    pub fn remove(&mut self, rank: i32) {
        if let Ok(at) = self.0.binary_search_by_key(&rank, |it| it.rank) {
            self.0.remove(at);
        }
    }
}

#[derive(Clone)]
pub(super) struct Buckets {
    buckets: Vec<Bucket>,
    by_key: FxHashMap<u64, usize>,
    /// By the low byte of a key, where a bucket with such a key may be. Most events need no other search.
    hints: [u32; 256],
}

/// No key with this low byte has had a bucket.
const NEVER: u32 = u32::MAX;

/// The plans for one prefix and functor.
#[derive(Clone, Default)]
pub(super) struct Bucket {
    key: u64,
    all: List,
    by_argument: Vec<ByArgument>,
}

#[derive(Clone, Default)]
struct ByArgument {
    keyed: FxHashMap<u64, List>,
    /// Those that take any value there.
    open: List,
}

impl Default for Buckets {
    fn default() -> Buckets {
        Buckets {
            buckets: Vec::new(),
            by_key: FxHashMap::default(),
            hints: [NEVER; 256],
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
        let hint = self.hints[key as usize % 256];
        match self.buckets.get(hint as usize) {
            Some(hinted) if hinted.key == key => Some(hinted),
            _ if hint == NEVER => None,
            _ => self.search(key),
        }
    }

    #[inline(never)]
    fn search(&self, key: u64) -> Option<&Bucket> {
        self.by_key.get(&key).map(|&at| &self.buckets[at])
    }

    pub fn insert(&mut self, prefix: Prefix, literal: &Term, plan: &Listed) {
        let key = key_of(prefix, literal);
        let at = *self.by_key.entry(key).or_insert(self.buckets.len());
        if at == self.buckets.len() {
            self.hints[key as usize % 256] = at as u32;
            self.buckets.push(Bucket {
                key,
                all: List::new(),
                by_argument: vec![ByArgument::default(); literal.args().len()],
            });
        }
        let bucket = &mut self.buckets[at];
        bucket.all.insert(plan);
        for (plans, arg) in bucket.by_argument.iter_mut().zip(literal.args()) {
            match argument_key(arg) {
                Some(key) => plans.keyed.entry(key).or_default().insert(plan),
                None => plans.open.insert(plan),
            }
        }
    }

    pub fn remove(&mut self, prefix: Prefix, literal: &Term, rank: i32) {
        let Some(&at) = self.by_key.get(&key_of(prefix, literal)) else {
            return;
        };
        let bucket = &mut self.buckets[at];
        bucket.all.remove(rank);
        for (plans, arg) in bucket.by_argument.iter_mut().zip(literal.args()) {
            plans.open.remove(rank);
            if let Some(Entry::Occupied(mut keyed)) =
                argument_key(arg).map(|it| plans.keyed.entry(it))
            {
                keyed.get_mut().remove(rank);
                if keyed.get().len() == 0 {
                    keyed.remove();
                }
            }
        }
        if bucket.all.len() == 0 {
            self.drop_bucket(at);
        }
    }

    fn drop_bucket(&mut self, at: usize) {
        let key = self.buckets.swap_remove(at).key;
        self.by_key.remove(&key);
        if let Some(moved) = self.buckets.get(at) {
            self.by_key.insert(moved.key, at);
            self.hints[moved.key as usize % 256] = at as u32;
        }
    }
}

impl Bucket {
    /// Two lists that hold all the plans whose trigger may unify. The first is the longer.
    #[inline(always)]
    pub fn plans_for(&self, args: &[Term]) -> (&List, &List) {
        match self.all.len() {
            ..=FEW => (&self.all, &EMPTY),
            _ => self.narrowed(args, FEW),
        }
    }

    /// False only if no trigger can unify.
    pub fn has_plan_for(&self, args: &[Term]) -> bool {
        self.narrowed(args, 0).0.len() > 0
    }

    /// By the first argument that leaves few enough, or else the one that leaves the fewest.
    #[inline(never)]
    fn narrowed(&self, args: &[Term], enough: usize) -> (&List, &List) {
        let (mut best, mut least) = ((&self.all, &EMPTY), self.all.len());
        for (plans, arg) in self.by_argument.iter().zip(args) {
            if least > enough.max(plans.open.len())
                && let Some(key) = argument_key(arg)
                && let keyed = plans.keyed.get(&key).unwrap_or(&EMPTY)
                && keyed.len() + plans.open.len() < least
            {
                (best, least) = ((keyed, &plans.open), keyed.len() + plans.open.len());
            }
        }
        match best.0.len() < best.1.len() {
            true => (best.1, best.0),
            false => best,
        }
    }
}
