//! A system's messages as a sequence diagram.

use crate::draw::MOST_PARTS;
use crate::draw::run::{MOST_MESSAGES, Run, Selection};
use crate::syntax::Diagnostic;
use crate::trace::{exchange_of, start_of};
use crate::world::World;

pub(super) fn svg(world: &World, title: &str) -> Result<String, Diagnostic> {
    let (messages, sent) =
        (world.sketch.as_ref()).map_or((&[][..], 0), |it| (it.messages(), it.sent()));
    let mut run = Run::new(&match sent > messages.len() as u64 {
        true => format!("{title}: the first {} of {sent} messages", messages.len()),
        false => title.into(),
    });
    world
        .agents()
        .for_each(|agent| _ = run.take(&start_of(agent)));
    for message in messages {
        let witness = world.agent(&message.from).or(world.agent(&message.to));
        (exchange_of(message, witness).iter()).for_each(|record| _ = run.take(record));
    }
    let all = Selection {
        agents: &[],
        enactment: None,
    };
    run.sequence_diagram(&all, MOST_MESSAGES)?.svg(MOST_PARTS)
}
