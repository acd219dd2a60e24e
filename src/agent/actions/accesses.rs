//! Reports to a footprint what a built-in action touches, beyond what the owners of the state report themselves.

use super::action::{Action, Perform};
use crate::compile::Access;
use crate::footprint::{self, Place, Region, Sight, Use};
use crate::term::{Bindings, Term};

/// These only test what kind of term they are given, or hand on its items.
const BLIND_TO_TEXT: &[&str] = &[
    ".member",
    ".ground",
    ".number",
    ".atom",
    ".literal",
    ".list",
    ".string",
    ".structure",
    ".type",
];

/// The action has just run, so the arguments hold its results too.
#[cold]
pub(in crate::agent) fn note_use(action: &Action, args: &[Term], base: u32, bindings: &Bindings) {
    let write = |region| footprint::note(Use::Write, || Place::whole(region));
    let compute = || {
        if !BLIND_TO_TEXT.contains(&action.name) && !bindings.is_faulted() {
            let values: Vec<Term> = args
                .iter()
                .map(|arg| bindings.instantiate(arg, base))
                .collect();
            bindings.take_fault();
            footprint::note_ids_in(&values);
        }
    };
    match (&action.perform, action.name) {
        (_, ".nano_time") => footprint::note_sight(Sight::FineClock),
        (_, ".clone") => footprint::note_sight(Sight::Everything),
        (_, ".retry_enabled") => {
            footprint::note_sight(Sight::Intentions);
            footprint::note_sight(Sight::KeyOrder);
        }
        (_, ".intend" | ".desire") if args.len() == 1 => footprint::note_sight(Sight::Intentions),
        (Perform::Inspects(Access::Intentions, _), _) => footprint::note_sight(Sight::Numbers),
        (Perform::Commands(..), _) => footprint::note_sight(Sight::Intentions),
        (Perform::Pure(_) | Perform::ReadsCollections(_) | Perform::Gathers(..), _) => compute(),
        (Perform::ChangesCollections(_) | Perform::Sets(_), _) => {
            write(Region::Agent);
            compute();
        }
        (Perform::Chance(_), _) => write(Region::Random),
        (
            Perform::Truth(_)
            | Perform::Inspects(..)
            | Perform::Outputs(_)
            | Perform::Revises(_)
            | Perform::Requests(_)
            | Perform::Raises(_)
            | Perform::Waits(_)
            | Perform::Mails(_)
            | Perform::Sends(_),
            _,
        ) => {}
    }
}
