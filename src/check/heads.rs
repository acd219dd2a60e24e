//! Finds the plans whose head may match a literal, so that a large table of plans is not compared pair by pair.

use std::collections::BTreeMap;

use super::code::{Plan, is_unknown};
use crate::term::Term;

/// Parts below this depth do not tell heads apart.
const DEPTH: usize = 4;
/// Fewer plans are quicker to try in turn.
const FEWEST_INDEXED: usize = 8;

/// Which argument, of which argument, and so on. A list has two: its first item and its rest.
type Path = Vec<usize>;

/// What stands at the outside of a part. `None` may match anything.
type Mark = Option<Term>;

#[derive(Default)]
pub(super) struct Heads<'u> {
    plans: Vec<Plan<'u>>,
    places: BTreeMap<(Path, Mark), Vec<usize>>,
}

/// Visits each part but the cells of lists, with its path.
fn each_mark(term: &Term, path: &mut Path, visit: &mut impl FnMut(&Path, Mark)) {
    let parts: Vec<&Term> = match term {
        Term::Cons(cell) => vec![&cell.head, &cell.tail],
        _ if is_unknown(term) || term.kind().is_some() && !term.is_literal() => {
            return visit(path, None);
        }
        _ => {
            visit(path, Some(term.name().map_or(term.clone(), Term::from)));
            term.args().iter().collect()
        }
    };
    for (at, part) in parts.into_iter().enumerate() {
        if path.len() < DEPTH {
            path.push(at);
            each_mark(part, path, visit);
            path.pop();
        }
    }
}

impl<'u> Heads<'u> {
    pub fn push(&mut self, plan: Plan<'u>) {
        self.plans.push(plan);
        let first = match self.plans.len() {
            ..FEWEST_INDEXED => return,
            FEWEST_INDEXED => 0,
            count => count - 1,
        };
        for (at, plan) in self.plans.iter().enumerate().skip(first) {
            each_mark(plan.head, &mut Vec::new(), &mut |path, mark| {
                self.places
                    .entry((path.clone(), mark))
                    .or_default()
                    .push(at);
            });
        }
    }

    pub fn all(&self) -> &[Plan<'u>] {
        &self.plans
    }

    /// The first plan that `is_it` picks, among at least those whose head may match.
    pub fn find(&self, literal: &Term, is_it: impl Fn(Plan<'u>) -> bool) -> Option<Plan<'u>> {
        let in_turn = || self.plans.iter().copied().find(|&plan| is_it(plan));
        if self.plans.len() < FEWEST_INDEXED {
            return in_turn();
        }
        let mut fewest: Option<Vec<&Vec<usize>>> = None;
        let count = |lists: &[&Vec<usize>]| lists.iter().map(|list| list.len()).sum::<usize>();
        each_mark(literal, &mut Vec::new(), &mut |path, mark| {
            let Some(mark) = mark else { return };
            let open = (0..=path.len()).map(|length| (path[..length].to_vec(), None));
            let keys = open.chain([(path.clone(), Some(mark))]);
            let lists: Vec<_> = keys.filter_map(|key| self.places.get(&key)).collect();
            if (fewest.as_ref()).is_none_or(|other| count(&lists) < count(other)) {
                fewest = Some(lists);
            }
        });
        let Some(lists) = fewest else {
            return in_turn();
        };
        let first_in = |list: &Vec<usize>| list.iter().copied().find(|&at| is_it(self.plans[at]));
        Some(self.plans[lists.into_iter().filter_map(first_in).min()?])
    }
}
