//! Decides safety and liveness, and finds messages that can never be sent.
//!
//! The messages are instantiated for a few values of each key (`ground`). Which of these events happen
//! is left to a SAT solver (`search`), and whether they can happen in some order is checked by running
//! them (`schedule`). So no interleaving is ever enumerated.

#[cfg(test)]
mod exhaustive;
mod ground;
mod properties;
mod report;
mod sat;
#[cfg(test)]
mod scale;
mod schedule;
mod search;
#[cfg(test)]
mod tests;
mod verdict;

use std::collections::BTreeSet;

use ground::{Ground, Reading};
use search::Search;
pub(crate) use verdict::{Answer, Cause, Fault, Step, Verdict};

use super::{Protocol, SchemaId};

pub(crate) fn verify(protocol: &Protocol) -> Verdict {
    let mut verdict = verify_as(protocol, Reading::ByKeys);
    if ground::has_foreign_key(protocol) {
        let other = verify_as(protocol, Reading::FollowingForeignKeys);
        for (answer, other) in [
            (&mut verdict.safe, other.safe),
            (&mut verdict.live, other.live),
        ] {
            if answer.decided().is_some() && answer.decided() != other.decided() {
                *answer = Answer::Undecided(
                    "it depends on whether messages are joined through a parameter that is a key in only \
                     some of them, which BSPL leaves open"
                        .into(),
                );
            }
        }
    }
    verdict
}

/// For each set of messages, whether one enactment can have them all. `None` where that cannot be decided.
pub(crate) fn may_happen_together<'s>(
    protocol: &Protocol,
    sets: impl Iterator<Item = &'s BTreeSet<SchemaId>>,
) -> Vec<Option<bool>> {
    let ground =
        Ground::new(protocol, 2, Reading::ByKeys).filter(|_| !ground::has_foreign_key(protocol));
    let mut search = ground.as_ref().map(Search::new);
    sets.map(|set| search.as_mut()?.sends_all(set.iter().copied()).ok())
        .collect()
}

fn verify_as(protocol: &Protocol, reading: Reading) -> Verdict {
    let Some(ground) = [2, 1]
        .into_iter()
        .find_map(|bindings| Ground::new(protocol, bindings, reading))
    else {
        let too_large = || {
            Answer::Undecided(format!(
                "its messages have more instances than the limit of {}",
                ground::MAX_EVENTS
            ))
        };
        return Verdict {
            safe: too_large(),
            live: too_large(),
            dead: None,
            bindings: None,
        };
    };
    let undecided =
        |sat::Exhausted| Answer::Undecided("the search reached its limit of steps".into());
    Verdict {
        safe: Search::new(&ground).safety().unwrap_or_else(undecided),
        live: Search::new(&ground).liveness().unwrap_or_else(undecided),
        dead: Search::new(&ground).dead_messages().ok(),
        bindings: ground.has_sub_keys().then_some(ground.bindings),
    }
}
