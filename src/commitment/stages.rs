//! Finds the stages that one instance is at, from the rows of its three clauses.

use super::facts::Facts;
use super::judge::Judge;
use super::keys::{Binding, is_within};
use super::model::Commitment;
use crate::syntax::cupid::Stage;

/// `own` has the keys of `create`.
#[inline]
pub(super) fn facts_of(judge: &Judge, commitment: &Commitment, own: &Binding) -> Facts {
    let mut facts = Facts::default();
    let created = judge.rows(&commitment.create, own);
    let Some(since) = created.first().map(|row| row.time) else {
        return facts;
    };
    let part = |stage, keys: &Binding| {
        let wanted = commitment.keys_at(stage);
        (wanted != commitment.create.keys).then(|| own.merged(keys).only(wanted))
    };
    facts.add(Stage::Created, None, since, None);
    let (discharge, discharges) = (
        &commitment.discharge,
        judge.rows(&commitment.discharge, own),
    );
    for row in discharges.iter() {
        facts.add(
            Stage::Discharged,
            part(Stage::Discharged, &row.keys),
            row.time.max(since),
            None,
        );
    }
    let detachments = commitment.detach.as_ref().map(|it| judge.rows(it, own));
    let detachments = detachments.as_deref().unwrap_or(&created);
    if let Some(detach) = commitment
        .detach
        .as_ref()
        .filter(|_| detachments.is_empty())
        && let Some(time) = judge.passed(judge.closing(detach, own))
    {
        facts.add(Stage::Expired, None, time.max(since), None);
    }
    // With no keys of its own, one discharge serves every detachment.
    let serves_all = is_within(discharge.keys, commitment.create.keys);
    for row in detachments {
        let (part, since) = (part(Stage::Detached, &row.keys), row.time.max(since));
        let keys = part.as_ref().unwrap_or(own);
        if discharges.is_empty() || !serves_all && judge.rows(discharge, keys).is_empty() {
            let deadline = judge.closing(discharge, keys);
            match judge.passed(deadline) {
                Some(time) => facts.add(Stage::Violated, part.clone(), time.max(since), None),
                None => facts.add(Stage::Pending, part.clone(), since, deadline),
            }
        }
        facts.add(Stage::Detached, part, since, None);
    }
    facts.finish();
    facts
}
