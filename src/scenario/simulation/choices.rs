//! Writes into a trace where a schedule departs from the usual course. Once it is shrunk, each such choice matters.

use crate::agent::{Message, Micros};
use crate::scenario::network::{Fate, Move, Network};
use crate::scenario::schedule::{Grain, Schedule};
use crate::scenario::timed::TimedMove;
use crate::scenario::words::{expiry_text, message_text, time_text};
use crate::trace::Event;
use crate::world::World;

fn trace(world: &World, text: String, message: Option<&Message>) {
    let message = message.map(|it| (it.from.to_string(), it.to.to_string(), it.id));
    world.trace_event("", || Event::Choice { text, message });
}

/// For a message that has just been posted, with its four draws.
pub(super) fn trace_fate(world: &World, schedule: &Schedule, message: &Message, fate: &Fate) {
    let what = match (fate, schedule.last_draws()) {
        _ if schedule.grain() != Grain::Cycle => return,
        (Fate::Lost, _) => "is lost",
        (Fate::Moving, [_, (1..), _, _]) => "arrives twice",
        (Fate::Moving, [_, _, (1..), _]) => "takes longer than usual",
        _ => return,
    };
    trace(
        world,
        format!("{} {what}", message_text(message)),
        Some(message),
    );
}

/// The first of the moves is the usual one.
pub(super) fn trace_move(
    world: &World,
    network: &Network,
    moves: &[TimedMove],
    chosen: usize,
    waited: Micros,
) {
    let (text, message) = describe(world, network, &moves[chosen]);
    let how = match (&moves[chosen], chosen, waited) {
        (_, 0, 0) => return,
        (TimedMove::Mail(Move::Drop(_) | Move::Duplicate(_)), ..) => String::new(),
        (_, 0, _) => format!(" only after {}", time_text(waited)),
        _ => format!(" before {}", describe(world, network, &moves[0]).0),
    };
    trace(world, text + &how, message);
}

fn describe<'a>(
    world: &World,
    network: &'a Network,
    chosen: &TimedMove,
) -> (String, Option<&'a Message>) {
    let (at, what) = match chosen {
        TimedMove::Mail(Move::Deliver(at)) => (at, "arrives"),
        TimedMove::Mail(Move::Duplicate(at)) => (at, "arrives, and will arrive again"),
        TimedMove::Mail(Move::Drop(at)) => (at, "is lost"),
        TimedMove::Expire(timer) => {
            return (expiry_text(world, timer).unwrap_or_default(), None);
        }
        TimedMove::Deadline => return ("the time of the `:run` is up".into(), None),
        _ => return ("the agents take their next steps".into(), None),
    };
    let message = network.parcel(*at).map(|it| &it.message);
    (
        format!("{} {what}", message.map(message_text).unwrap_or_default()),
        message,
    )
}
