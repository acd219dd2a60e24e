//! Finds the clauses of a large predicate by the parts that a query binds, however deep those lie.

use std::hash::{Hash, Hasher};

use rustc_hash::FxHasher;
use smallvec::SmallVec;

use super::shards::Shards;
use crate::query::Clause;
use crate::term::{Annotations, Bindings, Kind, Sym, Term};

/// Bounds the parts of one probe, each of which has a bit in a mask.
const MOST_PARTS: usize = 32;
const MOST_STEPS: usize = 4;
/// This many nodes tell two terms apart well enough, and bound the cost of a hash.
const MOST_HASHED: u32 = 256;

/// Something in a clause that a query can bind. A path has the argument to take at each level, from 1.
#[derive(Clone, Copy, PartialEq)]
enum Part {
    Whole([u8; MOST_STEPS]),
    /// The name of a structure that has variables, or its being a list.
    Outside([u8; MOST_STEPS]),
    Source,
}

/// The parts that a query binds, and their hashes.
#[derive(Default)]
pub(super) struct Probe {
    parts: SmallVec<[Part; 8]>,
    hashes: SmallVec<[u64; 8]>,
}

/// The ranks of clauses by some of their parts.
#[derive(Clone)]
pub(super) struct Index {
    parts: Box<[Part]>,
    /// A clause is filed under those parts that it has values for. Each such mask, with its number of clauses.
    masks: SmallVec<[(u32, u32); 2]>,
    ranks: Shards<Ranks>,
}

#[derive(Clone)]
enum Ranks {
    One(i64),
    Several(Box<im::OrdSet<i64>>),
}

/// The parts of a list or a literal. Other terms with parts unify with more than their own kind.
fn inner(term: &Term, at: usize) -> Option<&Term> {
    match (term, at) {
        (Term::Cons(cell), 0) => Some(&cell.head),
        (Term::Cons(cell), 1) => Some(&cell.tail),
        _ => term.args().get(at),
    }
}

fn has_outside(term: &Term) -> bool {
    !term.is_var() && term.kind().is_none_or(|kind| kind == Kind::Literal)
}

#[inline]
fn hash_outside(term: &Term) -> u64 {
    match term {
        // Zero equals minus zero.
        Term::Num(number) if !number.get().is_nan() => (number.get() + 0.0).to_bits(),
        Term::Str(text) => !text.stable_hash(),
        _ => term.name().map_or(0, Sym::stable_hash),
    }
}

/// Hashes what unification compares for equality, so annotations are left out. The term must be ground.
#[inline]
fn hash_whole(term: &Term) -> u64 {
    fn add(term: &Term, budget: &mut u32, state: &mut FxHasher) {
        // Code unifies with the structure that it stands for.
        if !has_outside(term)
            && let Some(structure) = term.as_structure()
        {
            return add(&structure, budget, state);
        }
        hash_outside(term).hash(state);
        for part in (0..).map_while(|at| inner(term, at)) {
            if *budget == 0 {
                return;
            }
            *budget -= 1;
            add(part, budget, state);
        }
    }
    if has_outside(term) && inner(term, 0).is_none() {
        return hash_outside(term);
    }
    let mut state = FxHasher::default();
    add(term, &mut { MOST_HASHED }, &mut state);
    state.finish()
}

impl Part {
    /// `None` if the clause could unify with parts of different hashes.
    #[inline]
    fn hash_in(self, head: &Term, annots: &Annotations) -> Option<u64> {
        let (Part::Whole(path) | Part::Outside(path)) = self else {
            let mut sources = annots.sources();
            let only = sources.next().filter(|_| sources.next().is_none());
            return only
                .filter(|agent| annots.var_count() == 0 && has_outside(agent))
                .map(|agent| hash_outside(&agent));
        };
        let mut term = head;
        for step in path.into_iter().take_while(|&step| step > 0) {
            if !has_outside(term) {
                return None;
            }
            // A clause without such a part cannot match, so any hash will do.
            term = inner(term, usize::from(step) - 1).unwrap_or(&Term::Nil);
        }
        match self {
            Part::Whole(_) => term.is_ground().then(|| hash_whole(term)),
            _ => has_outside(term).then(|| hash_outside(term)),
        }
    }
}

impl Probe {
    /// The arguments have base 0. The source counts only if no argument is bound, or there would be twice the indexes.
    pub fn new<'s>(
        args: &[Term],
        source: impl FnOnce() -> Option<&'s Sym>,
        bindings: &Bindings,
    ) -> Probe {
        let mut probe = Probe::default();
        for (arg, step) in args.iter().zip(1..=u8::MAX) {
            let path = [step, 0, 0, 0];
            match bindings.deref(arg, 0).0 {
                Term::Var(_) => {}
                arg if arg.is_ground() => probe.push(Part::Whole(path), hash_whole(arg)),
                arg => probe.add(&bindings.resolve(arg, 0), path, 1),
            }
        }
        if probe.is_empty()
            && let Some(agent) = source()
        {
            probe.push(Part::Source, agent.stable_hash());
        }
        probe
    }

    fn add(&mut self, term: &Term, mut path: [u8; MOST_STEPS], steps: usize) {
        if term.is_ground() {
            return self.push(Part::Whole(path), hash_whole(term));
        }
        if !has_outside(term) {
            return;
        }
        self.push(Part::Outside(path), hash_outside(term));
        if steps < MOST_STEPS {
            for (part, step) in (0..).map_while(|at| inner(term, at)).zip(1..=u8::MAX) {
                path[steps] = step;
                self.add(part, path, steps + 1);
            }
        }
    }

    #[inline]
    fn push(&mut self, part: Part, hash: u64) {
        if self.parts.len() < MOST_PARTS {
            self.parts.push(part);
            self.hashes.push(hash);
        }
    }

    pub fn is_empty(&self) -> bool {
        self.parts.is_empty()
    }

    #[inline]
    fn key(&self, mask: u32) -> u64 {
        let hashes = self.hashes.iter().enumerate();
        key_of(hashes.map(|(at, &hash)| (mask >> at & 1 == 1).then_some(hash))).1
    }
}

/// The mask of the parts that have a hash, and the hash of them all.
#[inline]
fn key_of(hashes: impl Iterator<Item = Option<u64>>) -> (u32, u64) {
    let (mut mask, mut key) = (0, 0_u64);
    for (at, hash) in hashes.enumerate() {
        mask |= u32::from(hash.is_some()) << at;
        // Whole numbers differ only in their high bits, which the fold brings down.
        let product =
            u128::from(key ^ hash.unwrap_or(1) ^ 0x243F_6A88_85A3_08D3) * 0x9E37_79B9_7F4A_7C15;
        key = product as u64 ^ (product >> 64) as u64;
    }
    (mask, key)
}

impl Index {
    /// By every argument, which finds a clause by its very head.
    pub fn of_heads(arity: usize) -> Index {
        let steps = (1..=u8::MAX).take(arity.min(MOST_PARTS));
        Index::by(steps.map(|step| Part::Whole([step, 0, 0, 0])).collect())
    }

    pub fn for_probe(probe: &Probe) -> Index {
        Index::by(probe.parts.as_slice().into())
    }

    fn by(parts: Box<[Part]>) -> Index {
        Index {
            parts,
            masks: SmallVec::new(),
            ranks: Shards::new(),
        }
    }

    #[inline]
    pub fn serves(&self, probe: &Probe) -> bool {
        *self.parts == *probe.parts
    }

    pub fn reads_annots(&self) -> bool {
        *self.parts == [Part::Source]
    }

    #[inline]
    fn place_of(&self, head: &Term, annots: &Annotations) -> (u32, u64) {
        key_of(self.parts.iter().map(|part| part.hash_in(head, annots)))
    }

    pub fn insert(&mut self, clause: &Clause) {
        let (mask, key) = self.place_of(&clause.head, &clause.annots);
        match self.masks.iter_mut().find(|(own, _)| *own == mask) {
            Some((_, count)) => *count += 1,
            None => self.masks.push((mask, 1)),
        }
        let rank = clause.rank;
        self.ranks
            .insert_or(key, Ranks::One(rank), |ranks| match ranks {
                Ranks::One(other) => *ranks = Ranks::Several(Box::new(im::ordset![*other, rank])),
                Ranks::Several(others) => _ = others.insert(rank),
            });
    }

    /// The clause must be as it was when it was inserted.
    pub fn remove(&mut self, clause: &Clause) {
        let (mask, key) = self.place_of(&clause.head, &clause.annots);
        self.masks.retain(|(own, count)| {
            *count -= u32::from(*own == mask);
            *count > 0
        });
        self.ranks.remove_if(key, |ranks| match ranks {
            Ranks::One(_) => true,
            Ranks::Several(all) => all.remove(&clause.rank).is_some() && all.is_empty(),
        });
    }

    /// In rising order, the ranks from `from` on of the clauses that may match.
    #[inline]
    pub fn matching(&self, probe: &Probe, from: i64) -> impl Iterator<Item = i64> + use<'_> {
        let keys = self.masks.iter().map(|&(mask, _)| probe.key(mask));
        ascending(keys.filter_map(|key| self.ranks.get(key)).collect(), from)
    }

    /// The same, for the clauses that may have exactly this head.
    #[inline]
    pub fn with_head(&self, head: &Term) -> impl Iterator<Item = i64> + use<'_> {
        let (_, key) = self.place_of(head, &Annotations::default());
        ascending(self.ranks.get(key).into_iter().collect(), i64::MIN)
    }
}

#[inline]
fn ascending(sets: SmallVec<[&Ranks; 2]>, mut from: i64) -> impl Iterator<Item = i64> {
    std::iter::from_fn(move || {
        let firsts = sets.iter().filter_map(|ranks| match ranks {
            Ranks::One(rank) => Some(*rank).filter(|&rank| rank >= from),
            Ranks::Several(ranks) => ranks.get_next(&from).copied(),
        });
        firsts.min().inspect(|rank| from = rank + 1)
    })
}
