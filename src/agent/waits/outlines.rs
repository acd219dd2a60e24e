//! The outlines under which the literals of waiters are filed, and those by which a change looks for them.

use smallvec::{SmallVec, smallvec};

use crate::agent::patterns::Outline;
use crate::compile::functor_key;
use crate::term::{Prefix, Term, names};

#[derive(Clone, Copy)]
pub(super) enum Shelf {
    /// For the literals that ask for no particular annotation.
    Plain,
    /// The others, each with its source and its most telling annotation beside that.
    /// An event, and a fact that comes or goes, must have both.
    Whole,
    /// The same again, once with each annotation. Any one may be what a fact that stays has gained or lost.
    Partial,
}

/// `event` is `None` for a belief.
pub(super) fn root(event: Option<Prefix>, shelf: Shelf, literal: &Term) -> u64 {
    let kind = event.map_or(0, |prefix| prefix as u64 + 1) * 3 + shelf as u64;
    functor_key(literal).wrapping_add(kind)
}

pub(super) fn outline(root: u64, literal: &Term, annots: &[&Term]) -> Outline {
    Outline::new(root, literal.args().iter().chain(annots.iter().copied()))
}

fn is_source(annot: &&Term) -> bool {
    annot.args_of(&names::SOURCE, 1).is_some()
}

pub(super) fn of_waiter(event: Option<Prefix>, literal: &Term) -> SmallVec<[Outline; 1]> {
    let on = |shelf, annots: &[&Term]| outline(root(event, shelf, literal), literal, annots);
    let (annots, any) = (literal.annots(), &Term::var(0));
    // A tail sees all annotations.
    if matches!(annots, Term::Nil) || annots.end().is_var() {
        return smallvec![on(Shelf::Plain, &[])];
    }
    let source = annots.items().find(is_source).unwrap_or(any);
    let others = annots.items().filter(|annot| !is_source(annot));
    let other = others.max_by_key(|&annot| Outline::new(0, [annot]).detail());
    let partial = annots.items().filter(|_| event.is_none());
    let partial = partial.map(|annot| on(Shelf::Partial, &[annot]));
    partial
        .chain([on(Shelf::Whole, &[source, other.unwrap_or(any)])])
        .collect()
}

/// For a search of [`Shelf::Whole`] or [`Shelf::Partial`], given a list of annotations without variables.
pub(super) fn of_change(root: u64, shelf: Shelf, literal: &Term, annots: &Term) -> Vec<Outline> {
    if let Shelf::Partial = shelf {
        return (annots.items().map(|it| outline(root, literal, &[it]))).collect();
    }
    let (mut sources, any) = (annots.items().filter(is_source), &Term::var(0));
    let source = match (sources.next(), sources.next()) {
        (only, None) => only.unwrap_or(&Term::Nil),
        _ => any,
    };
    let others = annots.items().filter(|annot| !is_source(annot));
    let each = others.chain([&Term::Nil]);
    each.map(|other| outline(root, literal, &[source, other]))
        .collect()
}
