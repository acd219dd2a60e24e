//! The stages that one instance is at, from the rows of its three clauses.

use std::cmp::Ordering;

use super::judge::{Judge, Row};
use super::keys::{Binding, is_within};
use super::model::Commitment;
use super::verdicts::Fact;
use crate::syntax::cupid::Stage;

/// By stage, and then by keys. `keys` are those of `create`.
pub(super) fn facts_of(judge: &Judge, commitment: &Commitment, keys: &Binding) -> Vec<Fact> {
    let Some(created) = judge.rows(&commitment.create, keys).pop() else {
        return Vec::new();
    };
    let mut facts = Vec::with_capacity(3);
    let mut note = |stage, Row { keys, time }, deadline| {
        facts.push(Fact {
            stage,
            keys,
            time,
            deadline,
        })
    };
    note(Stage::Created, created.clone(), None);
    let detachments = commitment.detach.as_ref().map(|it| judge.rows(it, keys));
    let detachments = detachments
        .as_deref()
        .unwrap_or(std::slice::from_ref(&created));
    detachments
        .iter()
        .for_each(|row| note(Stage::Detached, created.with(row), None));
    let (discharge, discharges) = (
        &commitment.discharge,
        judge.rows(&commitment.discharge, keys),
    );
    for row in discharges.iter() {
        let (keys, time) = (
            keys.merged(&row.keys)
                .only(commitment.keys_at(Stage::Discharged)),
            row.time.max(created.time),
        );
        note(Stage::Discharged, Row { keys, time }, None);
    }
    if let Some(detach) = commitment
        .detach
        .as_ref()
        .filter(|_| detachments.is_empty())
        && let Some(expired) = judge.once(judge.closing(detach, keys), &created)
    {
        note(Stage::Expired, expired, None);
    }
    // With no keys of its own, one discharge serves every detachment.
    let serves_all = is_within(discharge.keys, commitment.create.keys);
    for row in detachments
        .iter()
        .filter(|_| discharges.is_empty() || !serves_all)
    {
        let row = created.with(row);
        if discharges.is_empty() || judge.rows(discharge, &row.keys).is_empty() {
            let deadline = judge.closing(discharge, &row.keys);
            match judge.once(deadline, &row) {
                Some(violated) => note(Stage::Violated, violated, None),
                None => note(Stage::Pending, row, deadline),
            }
        }
    }
    if !facts.is_sorted_by(|a, b| a.stage < b.stage) {
        facts.sort_by(|a, b| a.order(b).then(a.time.cmp(&b.time)));
        facts.dedup_by(|later, first| later.order(first) == Ordering::Equal);
    }
    facts
}
