//! Finds the stages of one level of a commitment, from the rows of its three clauses.

use super::facts::Facts;
use super::judge::Judge;
use super::keys::{Binding, is_within};
use super::model::{Commitment, Expression, Level};
use crate::syntax::cupid::Stage;

/// `keys` are those of the level.
#[inline]
pub(super) fn facts_of(
    judge: &Judge,
    commitment: &Commitment,
    level: &Level,
    keys: &Binding,
) -> Facts {
    let mut facts = Facts::default();
    let Some(created) = judge.earliest(&commitment.create, keys) else {
        return facts;
    };
    // A clause with further keys may have any number of rows. Once one has met it, they need not be read again.
    let met = |clause: &Expression, stage| {
        let has_many = !is_within(clause.keys, level.keys);
        let known = has_many.then(|| judge.known(commitment.levels[stage as usize], stage, keys));
        (known.flatten().or_else(|| judge.earliest(clause, keys))).map(|time| time.max(created))
    };
    let mut note = |stage, time| {
        if level.has(stage) {
            facts.add(stage, time);
        }
    };
    note(Stage::Created, created);
    let is_asked = level.has(Stage::Discharged) || level.has(Stage::Pending);
    let discharged = is_asked
        .then(|| met(&commitment.discharge, Stage::Discharged))
        .flatten();
    discharged
        .into_iter()
        .for_each(|time| note(Stage::Discharged, time));
    let detached = match &commitment.detach {
        Some(detach) if level.has(Stage::Detached) || level.has(Stage::Expired) => {
            met(detach, Stage::Detached)
        }
        _ => Some(created),
    };
    match (detached, &commitment.detach) {
        (None, Some(detach)) if level.has(Stage::Expired) => {
            let expired = judge.passed(judge.closing(detach, keys));
            expired
                .into_iter()
                .for_each(|time| note(Stage::Expired, time.max(created)));
        }
        (Some(since), _) if level.has(Stage::Detached) => {
            note(Stage::Detached, since);
            if discharged.is_none() {
                let deadline = judge.closing(&commitment.discharge, keys);
                match judge.passed(deadline) {
                    Some(time) => note(Stage::Violated, time.max(since)),
                    None => {
                        note(Stage::Pending, since);
                        facts.deadline = deadline;
                    }
                }
            }
        }
        _ => {}
    }
    facts
}
