//! What an agent perceives, and how that changes.

use indexmap::IndexSet;

use crate::term::Term;

/// In the order in which they came, but for the gaps that removals leave to be filled.
#[derive(Clone, Default)]
pub(crate) struct Percepts {
    all: IndexSet<Term, foldhash::fast::RandomState>,
    annotated: usize,
}

#[derive(Clone, Debug, Default, Hash)]
pub(crate) struct PerceptChange {
    pub removed: Vec<Term>,
    pub added: Vec<Term>,
}

impl PerceptChange {
    pub fn is_empty(&self) -> bool {
        self.removed.is_empty() && self.added.is_empty()
    }
}

fn is_annotated(percept: &Term) -> bool {
    *percept.annots() != Term::Nil
}

impl Percepts {
    pub fn iter(&self) -> impl Iterator<Item = &Term> {
        self.all.iter()
    }

    pub fn to_vec(&self) -> Vec<Term> {
        self.iter().cloned().collect()
    }

    pub fn is_empty(&self) -> bool {
        self.all.is_empty()
    }

    pub fn contains(&self, percept: &Term) -> bool {
        self.all.contains(percept)
    }

    /// If so, two percepts may be one belief.
    pub fn has_annotations(&self) -> bool {
        self.annotated > 0
    }

    /// False if it was there.
    pub fn add(&mut self, percept: &Term) -> bool {
        let is_new = self.all.insert(percept.clone());
        self.annotated += usize::from(is_new && is_annotated(percept));
        is_new
    }

    /// False if it was not there.
    pub fn remove(&mut self, percept: &Term) -> bool {
        let was_there = self.all.swap_remove(percept);
        self.annotated -= usize::from(was_there && is_annotated(percept));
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
        let only_in =
            |one: &Percepts, other: &Percepts| (one.all.difference(&other.all).cloned()).collect();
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
