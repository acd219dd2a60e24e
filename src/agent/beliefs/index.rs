//! Finds the clauses of a large predicate by the parts that a query binds, however deep those lie.

use smallvec::SmallVec;

use super::ranks::Ranks;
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

#[inline(always)]
fn hash_outside(term: &Term) -> u64 {
    match term {
        // Zero equals minus zero.
        Term::Num(number) if !number.get().is_nan() => (number.get() + 0.0).to_bits(),
        Term::Str(text) => !text.stable_hash(),
        _ => term.name().map_or(0, Sym::stable_hash),
    }
}

/// Whole numbers differ only in their high bits, which the fold brings down.
#[inline(always)]
fn mix(so_far: u64, next: u64) -> u64 {
    let product = u128::from(so_far ^ next ^ 0x243F_6A88_85A3_08D3) * 0x9E37_79B9_7F4A_7C15;
    product as u64 ^ (product >> 64) as u64
}

/// Hashes what unification compares for equality, so annotations are left out. The term must be ground.
#[inline(always)]
fn hash_whole(term: &Term, budget: &mut u32) -> u64 {
    match term {
        Term::Cons(_) | Term::Compound(_) => hash_parts(term, budget),
        _ => hash_outside(term),
    }
}

#[inline(never)]
fn hash_parts(term: &Term, budget: &mut u32) -> u64 {
    // Code unifies with the structure that it stands for.
    if !has_outside(term)
        && let Some(structure) = term.as_structure()
    {
        return hash_whole(&structure, budget);
    }
    let mut hash = hash_outside(term);
    for part in term.args().iter().chain(term.items()) {
        if *budget == 0 {
            break;
        }
        *budget -= 1;
        hash = mix(hash, hash_whole(part, budget));
    }
    hash
}

/// `None` unless the term is ground.
#[inline(always)]
fn hash_ground(term: &Term) -> Option<u64> {
    match term.is_ground() {
        true => Some(hash_whole(term, &mut { MOST_HASHED })),
        false => None,
    }
}

impl Part {
    /// `None` if the clause could unify with parts of different hashes.
    #[inline(always)]
    fn hash_in(self, head: &Term, annots: &Annotations) -> Option<u64> {
        match self {
            Part::Whole([step, 0, ..]) => hash_ground(head.args().get(usize::from(step) - 1)?),
            _ => self.hash_deeper_in(head, annots),
        }
    }

    #[inline(never)]
    fn hash_deeper_in(self, head: &Term, annots: &Annotations) -> Option<u64> {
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
            Part::Whole(_) => hash_ground(term),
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
                arg if let Some(hash) = hash_ground(arg) => probe.push(Part::Whole(path), hash),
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
        if let Some(hash) = hash_ground(term) {
            return self.push(Part::Whole(path), hash);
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
        let filed = hashes.filter(|(at, _)| mask >> at & 1 == 1);
        mix(filed.fold(0, |key, (_, &hash)| mix(key, hash)), mask.into())
    }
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

    /// The mask of the parts that a clause has a hash for, and its key.
    #[inline(never)]
    fn place_of(&self, head: &Term, annots: &Annotations) -> (u32, u64) {
        let (mut mask, mut key) = (0_u32, 0);
        for (at, part) in self.parts.iter().enumerate() {
            if let Some(hash) = part.hash_in(head, annots) {
                (mask, key) = (mask | 1 << at, mix(key, hash));
            }
        }
        (mask, mix(key, u64::from(mask)))
    }

    pub fn insert(&mut self, clause: &Clause) {
        let (mask, key) = self.place_of(&clause.head, &clause.annots);
        match self.masks.iter_mut().find(|(own, _)| *own == mask) {
            Some((_, count)) => *count += 1,
            None => self.masks.push((mask, 1)),
        }
        let rank = clause.rank;
        self.ranks
            .insert_or(key, Ranks::One(rank), |ranks| ranks.insert(rank));
    }

    /// The clause must be as it was when it was inserted.
    pub fn remove(&mut self, clause: &Clause) {
        let (mask, key) = self.place_of(&clause.head, &clause.annots);
        self.masks.retain(|(own, count)| {
            *count -= u32::from(*own == mask);
            *count > 0
        });
        self.ranks.remove_if(key, |ranks| ranks.remove(clause.rank));
    }

    /// In rising order, the ranks from `from` on of the clauses that may match.
    #[inline]
    pub fn matching(&self, probe: &Probe, mut from: i64) -> impl Iterator<Item = i64> + use<'_> {
        let mut sets = SmallVec::<[&Ranks; 2]>::new();
        for &(mask, _) in &self.masks {
            if let Some(ranks) = self.ranks.get(probe.key(mask)) {
                sets.push(ranks);
            }
        }
        std::iter::from_fn(move || {
            let least = sets.iter().filter_map(|it| it.first_from(from)).min();
            least.inspect(|rank| from = rank + 1)
        })
    }

    /// The same, for the clauses that may have exactly this head.
    #[inline]
    pub fn with_head(&self, head: &Term) -> impl Iterator<Item = i64> + use<'_> {
        let (_, key) = self.place_of(head, &Annotations::default());
        let (ranks, mut from) = (self.ranks.get(key), i64::MIN);
        std::iter::from_fn(move || ranks?.first_from(from).inspect(|rank| from = rank + 1))
    }
}
