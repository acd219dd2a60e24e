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

use ground::{Ground, Reading};
use search::Search;

use super::{ParameterId, Protocol, RoleId, SchemaId};

pub(crate) struct Verdict {
    pub safe: Answer,
    pub live: Answer,
    /// The messages that no run sends; `None` if undecided.
    pub dead: Option<Vec<SchemaId>>,
    /// How many values each sub-key was given. `None` if all messages have the same keys: enactments
    /// are then independent, and the answers hold for any number of them.
    pub bindings: Option<u8>,
}

pub(crate) enum Answer {
    Yes,
    No(Fault),
    Undecided(String),
}

pub(crate) struct Fault {
    /// Bound twice, or never to be bound.
    pub parameter: ParameterId,
    /// The two messages that bind it, or the messages that can no longer be sent.
    pub causes: Vec<(SchemaId, Cause)>,
    pub trace: Vec<Step>,
    /// False if the search for a shorter trace ran into its limit.
    pub is_shortest: bool,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Cause {
    Binds,
    /// Its sender knows this `out` or `nil` parameter.
    Disabled(ParameterId),
    /// Its sender can never learn this `in` parameter.
    Starved(ParameterId),
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Step {
    pub role: RoleId,
    pub sends: bool,
    pub schema: SchemaId,
    /// The values of its sub-keys, counted from 0.
    pub keys: Vec<(ParameterId, u8)>,
}

impl Answer {
    pub fn decided(&self) -> Option<bool> {
        match self {
            Answer::Yes => Some(true),
            Answer::No(_) => Some(false),
            Answer::Undecided(_) => None,
        }
    }
}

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
