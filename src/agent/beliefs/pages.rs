//! The clauses of a large predicate in order of rank, in pages that its copies share, and their indexes.

use triomphe::Arc;

use super::index::{Index, Probe};
use crate::query::Clause;
use crate::term::{Annotations, Term};

/// A page has the clauses whose ranks differ only in this many low bits.
const PAGE_BITS: u32 = 5;

/// Never empty.
type Page = Arc<Vec<Clause>>;

#[derive(Clone)]
pub(super) struct Pages {
    pages: im::OrdMap<i64, Page>,
    len: usize,
    /// The first is by the whole head. Each other was built for the first query that needed it.
    indexes: Vec<Index>,
}

/// Where a rank is, or would go, among clauses in order of rank.
#[inline]
pub(super) fn place_of(clauses: &[Clause], rank: i64) -> Result<usize, usize> {
    // Without gaps, the place follows from the first rank.
    let guess = rank.wrapping_sub(clauses.first().map_or(0, |first| first.rank)) as usize;
    if clauses.get(guess).is_some_and(|clause| clause.rank == rank) {
        return Ok(guess);
    }
    clauses.binary_search_by_key(&rank, |clause| clause.rank)
}

impl Pages {
    pub fn new(arity: usize) -> Pages {
        Pages {
            pages: im::OrdMap::new(),
            len: 0,
            indexes: vec![Index::of_heads(arity)],
        }
    }

    pub fn len(&self) -> usize {
        self.len
    }

    pub fn clauses(&self) -> impl Iterator<Item = &Clause> {
        self.pages.values().flat_map(|page| page.iter())
    }

    pub fn first(&self) -> Option<&Clause> {
        self.pages.get_min()?.1.first()
    }

    pub fn last(&self) -> Option<&Clause> {
        self.pages.get_max()?.1.last()
    }

    #[inline]
    pub fn get(&self, rank: i64) -> Option<&Clause> {
        let page = self.pages.get(&(rank >> PAGE_BITS))?;
        page.get(place_of(page, rank).ok()?)
    }

    /// The clauses from a rank on.
    pub fn from(&self, rank: i64) -> impl Iterator<Item = &Clause> {
        // A search from the root for each page costs less than setting up a range.
        let page_from = |number: i64| {
            // Mostly there is no gap, and a look-up is cheaper still.
            (self.pages.get_key_value(&number)).or_else(|| self.pages.get_next(&number))
        };
        let mut number = rank >> PAGE_BITS;
        let pages = std::iter::from_fn(move || {
            let (found, page) = page_from(number)?;
            number = found + 1;
            Some(&page[page.partition_point(|clause| clause.rank < rank)..])
        });
        pages.flatten()
    }

    #[inline]
    fn index_for(&self, probe: &Probe) -> Option<&Index> {
        let index = self.indexes.iter().find(|index| index.serves(probe));
        index.filter(|_| !probe.is_empty())
    }

    /// All the clauses that may match the probe.
    pub fn matching(&self, probe: &Probe) -> Box<dyn Iterator<Item = &Clause> + '_> {
        match self.index_for(probe) {
            Some(index) => Box::new(
                index
                    .matching(probe, i64::MIN)
                    .filter_map(|it| self.get(it)),
            ),
            None => Box::new(self.clauses()),
        }
    }

    #[inline]
    pub fn lacks_index(&self, probe: &Probe) -> bool {
        !probe.is_empty() && self.index_for(probe).is_none()
    }

    pub fn build_index(&mut self, probe: &Probe) {
        let mut index = Index::for_probe(probe);
        self.clauses().for_each(|clause| index.insert(clause));
        self.indexes.push(index);
    }

    /// The first clause from a rank on that `fits`, and if `wants_next` the rank of the next. Both may match the probe.
    pub fn search(
        &self,
        probe: &Probe,
        from: i64,
        fits: impl Fn(&Clause) -> bool,
        wants_next: bool,
    ) -> Option<(&Clause, Option<i64>)> {
        let Some(index) = self.index_for(probe) else {
            return first_two(self.from(from), fits, wants_next);
        };
        let filed = index
            .matching(probe, from)
            .filter_map(|rank| self.get(rank));
        first_two(filed, fits, wants_next)
    }

    /// The clauses that may have exactly this head.
    #[inline]
    pub fn with_head(&self, head: &Term) -> impl Iterator<Item = &Clause> + use<'_> {
        (self.indexes[0].with_head(head)).filter_map(|rank| self.get(rank))
    }

    /// No clause may have its rank.
    pub fn insert(&mut self, clause: Clause) {
        (self.indexes.iter_mut()).for_each(|index| index.insert(&clause));
        self.len += 1;
        let number = clause.rank >> PAGE_BITS;
        let Some(page) = self.pages.get_mut(&number).map(Arc::make_mut) else {
            let mut page = Vec::with_capacity(1 << PAGE_BITS);
            page.push(clause);
            self.pages.insert(number, Arc::new(page));
            return;
        };
        page.insert(page.partition_point(|it| it.rank < clause.rank), clause);
    }

    pub fn remove(&mut self, rank: i64) -> Option<Clause> {
        let page = Arc::make_mut(self.pages.get_mut(&(rank >> PAGE_BITS))?);
        let clause = page.remove(place_of(page, rank).ok()?);
        match page.len() {
            0 => drop(self.pages.remove(&(rank >> PAGE_BITS))),
            left if left * 4 <= page.capacity() => page.shrink_to_fit(),
            _ => {}
        }
        self.len -= 1;
        (self.indexes.iter_mut()).for_each(|index| index.remove(&clause));
        Some(clause)
    }

    pub fn set_annots(&mut self, rank: i64, annots: Annotations) {
        let page = self.pages.get_mut(&(rank >> PAGE_BITS)).map(Arc::make_mut);
        let Some(clause) = page.and_then(|page| page.iter_mut().find(|it| it.rank == rank)) else {
            return;
        };
        let mut by_source = self.indexes.iter_mut().find(|index| index.reads_annots());
        by_source.iter_mut().for_each(|index| index.remove(clause));
        clause.set_annots(annots);
        by_source.iter_mut().for_each(|index| index.insert(clause));
    }

    /// The old and new clauses of each page that differs. The pages that both share are not visited.
    pub fn changed_since<'p>(
        &'p self,
        earlier: &'p Pages,
    ) -> impl Iterator<Item = (&'p [Clause], &'p [Clause])> {
        use im::ordmap::DiffItem;
        (earlier.pages.diff(&self.pages)).map(|difference| match difference {
            DiffItem::Add(_, new) => (&[][..], &new[..]),
            DiffItem::Update { old, new } => (&old.1[..], &new.1[..]),
            DiffItem::Remove(_, old) => (&old[..], &[][..]),
        })
    }
}

#[inline(always)]
fn first_two<'c>(
    clauses: impl Iterator<Item = &'c Clause>,
    fits: impl Fn(&Clause) -> bool,
    wants_next: bool,
) -> Option<(&'c Clause, Option<i64>)> {
    let mut fitting = clauses.filter(|clause| fits(clause));
    let first = fitting.next()?;
    let next = if wants_next { fitting.next() } else { None };
    Some((first, next.map(|clause| clause.rank)))
}
