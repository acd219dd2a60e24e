//! The clauses of one predicate: a flat vector while they are few, then ordered maps with indexes.

use std::hash::{Hash, Hasher};

use rustc_hash::FxHasher;
use smallvec::SmallVec;

use crate::query::{Clause, Probe};
use crate::term::{Annotations, Bindings, Term};

/// Measured: up to about this many, a scan beats an index.
const FEW: usize = 32;

/// A quick look at the outside of each argument, to rule a clause out without unifying.
#[inline]
fn may_match(clause: &Clause, args: &[Term], base: u32, bindings: &Bindings) -> bool {
    clause
        .head
        .args()
        .iter()
        .zip(args)
        .all(|(own, wanted)| match own {
            Term::Var(_) => true,
            _ => match (own, bindings.deref(wanted, base).0) {
                (Term::Num(own), Term::Num(wanted)) => {
                    own.get() == wanted.get() || own.get().is_nan()
                }
                (Term::Nil, Term::Cons(_)) | (Term::Cons(_), Term::Nil) => false,
                (_, Term::Var(_)) | (Term::Cons(_), Term::Cons(_)) => true,
                (Term::Compound(_), _) | (_, Term::Compound(_)) => true,
                (own, wanted) => own == wanted,
            },
        })
}

/// Whether a belief, rule or plan goes before or after the others.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Insert {
    First,
    Last,
}

#[derive(Clone)]
pub(crate) struct Predicate {
    /// A literal with this predicate's functor, over variables.
    sample: Term,
    /// It has had a rule at some time.
    has_rules: bool,
    clauses: Clauses,
}

#[derive(Clone)]
enum Clauses {
    Few(Vec<Clause>),
    Many(Box<Many>),
}

#[derive(Clone)]
struct Many {
    /// Boxed, as insertions at one end leave the nodes half empty.
    by_rank: im::OrdMap<i64, Box<Clause>>,
    /// The sets of arguments that are indexed. The first is all of them.
    masks: SmallVec<[u32; 4]>,
    /// For each mask and clause: the hash of both, or of the mask alone if an argument has no hash.
    index: im::OrdSet<(u64, i64)>,
    /// How many entries of the index are under a mask alone.
    unhashed: usize,
}

/// Hashes what unification compares for equality, so annotations are left out.
/// False if the term could unify with terms of different hashes.
#[inline]
fn hash_value(term: &Term, base: u32, bindings: Option<&Bindings>, state: &mut FxHasher) -> bool {
    let (term, base) = bindings.map_or((term, base), |bindings| bindings.deref(term, base));
    let resolved;
    let term = match bindings {
        Some(bindings) if !term.is_ground() && !term.is_var() => {
            resolved = bindings.resolve(term, base);
            &resolved
        }
        _ => term,
    };
    if !term.is_ground() {
        return false;
    }
    if !matches!(term, Term::Cons(_) | Term::Compound(_)) {
        term.hash(state);
        return true;
    }
    // A few dozen nodes tell terms apart well enough, and bound the cost.
    hash_parts(term, &mut 64, state);
    true
}

fn hash_parts(term: &Term, budget: &mut u32, state: &mut FxHasher) {
    if *budget == 0 {
        return;
    }
    *budget -= 1;
    match term {
        Term::Cons(cell) => {
            hash_parts(&cell.head, budget, state);
            hash_parts(&cell.tail, budget, state);
        }
        // Code unifies with the structure that it stands for.
        Term::Compound(_) if let Some(structure) = term.as_structure() => {
            *budget += 1;
            hash_parts(&structure, budget, state);
        }
        Term::Compound(compound) => {
            compound.name.hash(state);
            for arg in compound.args() {
                hash_parts(arg, budget, state);
            }
        }
        atomic => atomic.hash(state),
    }
}

fn finish(mut state: FxHasher, mask: u32) -> u64 {
    state.write_u32(mask);
    state.finish()
}

fn unhashed_key(mask: u32) -> u64 {
    finish(FxHasher::with_seed(1), mask)
}

fn full_mask(arity: usize) -> u32 {
    1_u32
        .checked_shl(arity as u32)
        .map_or(u32::MAX, |bit| bit - 1)
}

fn index_key(head: &Term, mask: u32) -> Option<u64> {
    let mut state = FxHasher::default();
    let mut indexed = head
        .args()
        .iter()
        .take(32)
        .enumerate()
        .filter(|(at, _)| mask >> at & 1 == 1);
    indexed
        .all(|(_, arg)| hash_value(arg, 0, None, &mut state))
        .then(|| finish(state, mask))
}

/// Counts the entry in `unhashed` if it is under its mask alone.
fn index_entry(clause: &Clause, mask: u32, unhashed: &mut usize) -> (u64, i64) {
    let key = index_key(&clause.head, mask);
    *unhashed += usize::from(key.is_none());
    (key.unwrap_or(unhashed_key(mask)), clause.rank)
}

impl Many {
    #[inline]
    fn get(&self, rank: i64) -> Option<&Clause> {
        self.by_rank.get(&rank).map(Box::as_ref)
    }

    fn clauses(&self) -> impl Iterator<Item = &Clause> {
        self.by_rank.values().map(Box::as_ref)
    }

    fn insert(&mut self, clause: Clause) {
        for &mask in &self.masks {
            self.index
                .insert(index_entry(&clause, mask, &mut self.unhashed));
        }
        self.by_rank.insert(clause.rank, Box::new(clause));
    }

    #[inline(never)]
    fn next(&self, probe: Probe, from: i64, fits: &dyn Fn(&&Clause) -> bool) -> Option<&Clause> {
        if probe.mask == 0 {
            // Ranks mostly have no gaps, and looking one up is far cheaper than searching for the next.
            let first = self
                .get(from)
                .or_else(|| Some(self.by_rank.get_next(&from)?.1))?;
            return Some(first).filter(fits).or_else(|| {
                self.by_rank
                    .range(from..)
                    .map(|(_, clause)| &**clause)
                    .find(fits)
            });
        }
        let hashed = self.under(probe.hash, from).find(fits);
        let open =
            (self.unhashed > 0).then(|| self.under(unhashed_key(probe.mask), from).find(fits));
        hashed
            .into_iter()
            .chain(open.flatten())
            .min_by_key(|clause| clause.rank)
    }

    fn under(&self, key: u64, from: i64) -> impl Iterator<Item = &Clause> {
        // A search from the root each time costs less than setting up a range.
        let mut from = Some(from);
        std::iter::from_fn(move || {
            let &(_, rank) = self
                .index
                .get_next(&(key, from?))
                .filter(|entry| entry.0 == key)?;
            from = rank.checked_add(1);
            self.get(rank)
        })
    }
}

/// A literal with the same name, arity, sign and namespace, over variables.
pub(crate) fn sample_of(literal: &Term) -> Term {
    let variables = || (0..literal.args().len() as u32).map(Term::var);
    match literal.as_compound() {
        Some(plain) if plain.is_plain_literal() && !plain.negated => {
            Term::structure(&plain.name, variables())
        }
        _ => literal.edited(|sample| {
            (sample.args, sample.span) = (variables().collect(), None);
            sample.set_annots(Term::Nil);
        }),
    }
}

impl Predicate {
    pub fn new(literal: &Term) -> Predicate {
        Predicate {
            sample: sample_of(literal),
            has_rules: false,
            clauses: Clauses::Few(Vec::with_capacity(1)),
        }
    }

    #[inline]
    pub fn sample(&self) -> &Term {
        &self.sample
    }

    pub fn has_rules(&self) -> bool {
        self.has_rules
    }

    pub fn clauses(&self) -> Box<dyn Iterator<Item = &Clause> + '_> {
        match &self.clauses {
            Clauses::Few(few) => Box::new(few.iter()),
            Clauses::Many(many) => Box::new(many.clauses()),
        }
    }

    pub fn len(&self) -> usize {
        match &self.clauses {
            Clauses::Few(few) => few.len(),
            Clauses::Many(many) => many.by_rank.len(),
        }
    }

    #[inline]
    pub fn few(&self) -> Option<&[Clause]> {
        if let Clauses::Few(few) = &self.clauses {
            Some(few)
        } else {
            None
        }
    }

    #[inline]
    pub fn exchange_first(&mut self, head: &mut Term) {
        if let Clauses::Few(few) = &mut self.clauses
            && let Some(first) = few.first_mut()
        {
            first.vars = head.var_count().max(first.annots.var_count());
            std::mem::swap(&mut first.head, head);
        }
    }

    #[inline]
    pub fn find(&self, is_it: impl FnMut(&&Clause) -> bool) -> Option<&Clause> {
        match &self.clauses {
            Clauses::Few(few) => few.iter().find(is_it),
            Clauses::Many(many) => many.clauses().find(is_it),
        }
    }

    #[inline]
    pub fn probe(&self, args: &[Term], base: u32, bindings: &Bindings) -> Probe {
        if matches!(self.clauses, Clauses::Few(_)) {
            return Probe::default();
        }
        Predicate::hash_bound(args, base, bindings)
    }

    #[inline(never)]
    fn hash_bound(args: &[Term], base: u32, bindings: &Bindings) -> Probe {
        let (mut state, mut mask) = (FxHasher::default(), 0);
        for (at, arg) in args.iter().take(32).enumerate() {
            mask |= u32::from(hash_value(arg, base, Some(bindings), &mut state)) << at;
        }
        Probe {
            mask,
            hash: finish(state, mask),
        }
    }

    #[inline]
    pub fn lacks_index(&self, probe: Probe) -> bool {
        probe.mask != 0
            && matches!(&self.clauses, Clauses::Many(many) if !many.masks.contains(&probe.mask))
    }

    pub fn build_index(&mut self, probe: Probe) {
        if let Clauses::Many(many) = &mut self.clauses {
            many.masks.push(probe.mask);
            let entry = |clause| index_entry(clause, probe.mask, &mut many.unhashed);
            let mut entries: Vec<_> = many.by_rank.values().map(Box::as_ref).map(entry).collect();
            // Inserted in order, each lands beside the one before, in a node that is still in the cache.
            entries.sort_unstable();
            many.index.extend(entries);
        }
    }

    /// The first clause from `from` on that may unify with the arguments.
    #[inline]
    pub fn next(
        &self,
        probe: Probe,
        from: i64,
        args: &[Term],
        base: u32,
        bindings: &Bindings,
    ) -> Option<&Clause> {
        match &self.clauses {
            Clauses::Few(few) => few
                .iter()
                .find(|clause| clause.rank >= from && may_match(clause, args, base, bindings)),
            Clauses::Many(many) => many.next(probe, from, &|clause| {
                may_match(clause, args, base, bindings)
            }),
        }
    }

    #[inline]
    pub fn get(&self, rank: i64) -> Option<&Clause> {
        match &self.clauses {
            Clauses::Few(few) => few.iter().find(|clause| clause.rank == rank),
            Clauses::Many(many) => many.get(rank),
        }
    }

    /// The fact with exactly this literal.
    #[inline]
    pub fn fact(&self, literal: &Term) -> Option<&Clause> {
        let is_it =
            |clause: &&Clause| clause.rule.is_none() && clause.head.args() == literal.args();
        match &self.clauses {
            Clauses::Few(few) => few.iter().find(is_it),
            Clauses::Many(many) => {
                let key = index_key(literal, many.masks[0]).unwrap_or(unhashed_key(many.masks[0]));
                many.under(key, i64::MIN).find(is_it)
            }
        }
    }

    pub fn insert(&mut self, clause: Clause, insert: Insert) {
        let (first, last) = match &self.clauses {
            Clauses::Few(few) => (few.first().map(|c| c.rank), few.last().map(|c| c.rank)),
            Clauses::Many(many) => (
                many.by_rank.get_min().map(|c| c.0),
                many.by_rank.get_max().map(|c| c.0),
            ),
        };
        let rank = if insert == Insert::First {
            first.map_or(0, |n| n - 1)
        } else {
            last.map_or(0, |n| n + 1)
        };
        self.insert_at(clause, rank);
    }

    /// No clause may have that rank.
    #[inline]
    pub fn insert_at(&mut self, mut clause: Clause, rank: i64) {
        self.has_rules |= clause.rule.is_some();
        clause.rank = rank;
        match &mut self.clauses {
            Clauses::Few(few) if few.len() < FEW => {
                few.insert(few.partition_point(|other| other.rank < rank), clause)
            }
            Clauses::Few(few) => {
                let masks = smallvec::smallvec![full_mask(self.sample.args().len())];
                let mut many = Many {
                    by_rank: im::OrdMap::new(),
                    masks,
                    index: im::OrdSet::new(),
                    unhashed: 0,
                };
                few.drain(..)
                    .chain([clause])
                    .for_each(|clause| many.insert(clause));
                self.clauses = Clauses::Many(Box::new(many));
            }
            Clauses::Many(many) => many.insert(clause),
        }
    }

    pub fn remove(&mut self, rank: i64) -> Option<Clause> {
        match &mut self.clauses {
            Clauses::Few(few) => {
                Some(few.remove(few.iter().position(|clause| clause.rank == rank)?))
            }
            Clauses::Many(many) => {
                let clause = many.by_rank.remove(&rank)?;
                for &mask in &many.masks {
                    let key = index_key(&clause.head, mask);
                    many.unhashed -= usize::from(key.is_none());
                    many.index
                        .remove(&(key.unwrap_or(unhashed_key(mask)), rank));
                }
                Some(*clause)
            }
        }
    }

    /// The clauses of a large predicate, in a map that can be compared without visiting shared parts.
    pub(super) fn by_rank(&self) -> Option<&im::OrdMap<i64, Box<Clause>>> {
        match &self.clauses {
            Clauses::Few(_) => None,
            Clauses::Many(many) => Some(&many.by_rank),
        }
    }

    pub fn set_annots(&mut self, rank: i64, annots: Annotations) {
        let clause = match &mut self.clauses {
            Clauses::Few(few) => few.iter_mut().find(|clause| clause.rank == rank),
            Clauses::Many(many) => many.by_rank.get_mut(&rank).map(Box::as_mut),
        };
        if let Some(clause) = clause {
            clause.vars = clause.vars.max(annots.var_count());
            clause.annots = annots;
        }
    }
}
