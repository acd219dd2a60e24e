//! What an agent perceives, and how that changes.

use indexmap::IndexSet;
use smallvec::SmallVec;

use crate::term::Term;

/// Up to this many are searched one by one. A crowd's agents have few, and a table costs two more cache misses.
const FEW: usize = 8;

/// In the order in which they came, but that the last fills the gap that a removal leaves.
#[derive(Clone, Default)]
pub(crate) struct Percepts {
    /// Empty once there are `many`.
    few: SmallVec<[Term; 3]>,
    many: Option<Box<IndexSet<Term, foldhash::fast::RandomState>>>,
    annotated: u32,
}

#[derive(Clone, Debug, Default, Hash)]
pub(crate) struct PerceptChange {
    pub removed: Vec<Term>,
    pub added: Vec<Term>,
}

impl PerceptChange {
    pub fn iter(&self) -> impl Iterator<Item = &Term> {
        self.removed.iter().chain(&self.added)
    }

    pub fn is_empty(&self) -> bool {
        self.removed.is_empty() && self.added.is_empty()
    }
}

fn is_annotated(percept: &Term) -> bool {
    *percept.annots() != Term::Nil
}

impl Percepts {
    pub fn iter(&self) -> impl Iterator<Item = &Term> {
        (self.few.iter()).chain(self.many.iter().flat_map(|many| many.iter()))
    }

    pub fn to_vec(&self) -> Vec<Term> {
        self.iter().cloned().collect()
    }

    pub fn is_empty(&self) -> bool {
        self.iter().next().is_none()
    }

    pub fn contains(&self, percept: &Term) -> bool {
        match &self.many {
            Some(many) => many.contains(percept),
            None => self.few.contains(percept),
        }
    }

    /// If so, two percepts may be one belief.
    pub fn has_annotations(&self) -> bool {
        self.annotated > 0
    }

    /// False if it was there.
    pub fn add(&mut self, percept: &Term) -> bool {
        if self.few.len() == FEW {
            self.many = Some(Box::new(
                std::mem::take(&mut self.few).into_iter().collect(),
            ));
        }
        let is_new = match &mut self.many {
            Some(many) => many.insert(percept.clone()),
            None if self.few.contains(percept) => false,
            None => {
                self.few.push(percept.clone());
                true
            }
        };
        self.annotated += u32::from(is_new && is_annotated(percept));
        is_new
    }

    /// False if it was not there.
    pub fn remove(&mut self, percept: &Term) -> bool {
        let was_there = match &mut self.many {
            Some(many) => many.swap_remove(percept),
            None => {
                let place = self.few.iter().position(|own| own == percept);
                place.map(|place| self.few.swap_remove(place)).is_some()
            }
        };
        self.annotated -= u32::from(was_there && is_annotated(percept));
        was_there
    }

    /// Gives what has really changed. A percept that is both removed and added stays.
    pub fn apply(&mut self, change: &PerceptChange) -> PerceptChange {
        let kept: Percepts = match change.removed.is_empty() {
            true => Percepts::default(),
            false => change.added.iter().collect(),
        };
        let mut real = change.clone();
        (real.removed).retain(|percept| !kept.contains(percept) && self.remove(percept));
        real.added.retain(|percept| self.add(percept));
        real
    }

    pub fn change_to(&self, new: &Percepts) -> PerceptChange {
        let only_in = |one: &Percepts, other: &Percepts| {
            Vec::from_iter(one.iter().filter(|it| !other.contains(it)).cloned())
        };
        PerceptChange {
            removed: only_in(self, new),
            added: only_in(new, self),
        }
    }
}

impl<'t> FromIterator<&'t Term> for Percepts {
    fn from_iter<I: IntoIterator<Item = &'t Term>>(terms: I) -> Percepts {
        let mut percepts = Percepts::default();
        for term in terms {
            percepts.add(term);
        }
        percepts
    }
}
