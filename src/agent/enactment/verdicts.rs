//! Answers queries for `created`, `pending` and the other stages of commitments, from an agent's records.

use super::roles::Roles;
use super::state::Enactments;
use crate::commitment::Stage;
use crate::footprint::{self, Place, Region, Use};
use crate::protocol::adapter::Key;
use crate::term::Term;

/// Reads one instance at a time, so that a query costs only as much as it reads.
#[derive(Clone)]
pub(crate) struct VerdictCursor {
    stage: Stage,
    /// The instance that is asked for; a variable for any.
    pattern: Term,
    /// Contracts, each with one of its commitments. In reverse, so that `pop` drops the one that has been searched.
    targets: Vec<(usize, usize)>,
    after: Option<Key>,
}

impl VerdictCursor {
    /// `None` if the pattern is no commitment's.
    pub fn new(roles: &Roles, stage: Stage, pattern: &Term) -> Option<VerdictCursor> {
        let mut targets = Vec::new();
        for (at, terms) in roles.contracts.iter().enumerate() {
            match pattern.is_open() {
                true => targets.extend((0..terms.judged.len()).map(|place| (at, place))),
                false => targets.extend(terms.place_of(pattern).map(|place| (at, place))),
            }
        }
        targets.reverse();
        footprint::note(Use::Read, || Place::whole(Region::Agent));
        (!targets.is_empty()).then(|| VerdictCursor {
            stage,
            pattern: pattern.clone(),
            targets,
            after: None,
        })
    }

    /// Has the records keep the lists that this search needs.
    pub fn prepare(&self, roles: &Roles, state: &mut Enactments) {
        for &(at, place) in &self.targets {
            let terms = &roles.contracts[at];
            let wanted = (&terms.contract.commitments[place], self.stage);
            (state.record_mut(roles, at).0)
                .prepare_search(wanted, &terms.keys_in(place, &self.pattern));
        }
    }

    /// The next belief that may match.
    pub fn next(&mut self, roles: &Roles, state: &Enactments) -> Option<Term> {
        loop {
            let &(at, place) = self.targets.last()?;
            let (terms, (record, evidence)) = (&roles.contracts[at], state.record(roles, at));
            let (wanted, given) = (
                (&terms.contract.commitments[place], self.stage),
                terms.keys_in(place, &self.pattern),
            );
            if let Some((key, fact)) = record.next_at(wanted, &given, self.after.take().as_ref()) {
                self.after = Some(key.clone());
                let (literal, annots) = terms.belief(evidence, place, &fact);
                return Some(annots.on(&literal));
            }
            self.targets.pop();
        }
    }
}

/// By stage.
pub(super) fn all_verdicts<'a>(
    roles: &'a Roles,
    state: &'a Enactments,
) -> impl Iterator<Item = Term> {
    let cursors = (Stage::ALL
        .into_iter()
        .filter(|_| !roles.contracts.is_empty()))
    .filter_map(|stage| VerdictCursor::new(roles, stage, &Term::var(0)));
    cursors.flat_map(move |mut cursor| std::iter::from_fn(move || cursor.next(roles, state)))
}

/// Patterns that together match each belief about commitments in which a later state differs.
pub(super) fn changed_verdicts(
    roles: &Roles,
    earlier: &Enactments,
    later: &Enactments,
) -> Vec<Term> {
    let mut patterns = Vec::new();
    for (at, terms) in roles.contracts.iter().enumerate() {
        let changes =
            (later.record(roles, at).0).changes_since(&terms.contract, earlier.record(roles, at).0);
        patterns.extend(changes.map(|(place, fact)| terms.pattern(place, fact.stage, &fact.keys)));
    }
    patterns
}
