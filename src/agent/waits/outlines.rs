//! The outlines under which the literals of waiters are filed, and those by which a change looks for them.
//!
//! A literal with annotations is filed together with one of them, and a change searches once for each of its own.

use smallvec::{SmallVec, smallvec};

use super::key::Subject;
use crate::agent::patterns::Outline;
use crate::compile::functor_key;
use crate::term::{Prefix, Term, names};

#[derive(Clone, Copy)]
pub(super) enum Shelf {
    Plain,
    Annotated,
    /// A fact goes with its last source, and takes its other annotations along unannounced.
    /// This is for the conditions that could come to hold by that.
    Vanishing,
}

/// `event` is `None` for a belief.
pub(super) fn root(event: Option<Prefix>, shelf: Shelf, literal: &Term) -> u64 {
    let kind = event.map_or(0, |prefix| prefix as u64 + 1) * 3 + shelf as u64;
    functor_key(literal).wrapping_add(kind)
}

pub(super) fn outline(root: u64, literal: &Term, annot: Option<&Term>) -> Outline {
    Outline::new(root, literal.args().iter().chain(annot))
}

pub(super) fn of_waiter(subject: Subject, literal: &Term) -> SmallVec<[Outline; 1]> {
    let event = match subject {
        Subject::Event(prefix) => Some(prefix),
        Subject::Presence | Subject::PresenceOrAbsence => None,
    };
    let on = |shelf, annot| outline(root(event, shelf, literal), literal, annot);
    let annots = literal.annots();
    // A tail sees all annotations.
    if matches!(annots, Term::Nil) || annots.end().is_var() {
        return smallvec![on(Shelf::Plain, None)];
    }
    let each = annots
        .items()
        .map(|annot| on(Shelf::Annotated, Some(annot)));
    if event.is_some() {
        // An event brings all its annotations at once, so any one of them will do. Most have a source.
        let is_source = |annot: &Term| annot.args_of(&names::SOURCE, 1).is_some();
        let ranked = each.zip(annots.items());
        let best = ranked.max_by_key(|(outline, annot)| (outline.detail(), !is_source(annot)));
        return best.map(|(outline, _)| outline).into_iter().collect();
    }
    let has_source = (annots.items()).any(|annot| annot.args_of(&names::SOURCE, 1).is_some());
    let may_vanish = subject == Subject::PresenceOrAbsence && !has_source;
    each.chain(may_vanish.then(|| on(Shelf::Vanishing, None)))
        .collect()
}
