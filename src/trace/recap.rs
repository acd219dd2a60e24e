//! An agent as it stands, told as the transitions that would lead there.

use crate::agent::enactment::all_enabled;
use crate::agent::{Agent, Transition};
use crate::term::names;

/// For an observer who comes late.
pub(super) fn recap(agent: &Agent) -> Vec<Transition> {
    let roles = agent.program().roles();
    let mut facts = agent.facts();
    // Who plays what is the same for all, and saying it for each would grow with the square of their number.
    facts.retain(|fact| roles.is_none() || fact.args_of(&names::PLAYS, 2).is_none());
    let believed = |literal| Transition::Belief {
        added: true,
        literal,
        span: None,
    };
    let mut recap: Vec<Transition> = facts.into_iter().map(believed).collect();
    if let Some((roles, enactments)) = roles.zip(agent.enactments()) {
        recap.extend(
            all_enabled(roles, enactments).map(|message| Transition::Enabled {
                added: true,
                message,
            }),
        );
    }
    for (_, intention) in agent.circumstance().intentions() {
        let depths = (0..intention.frames.len()).filter(|&depth| intention.frames[depth].is_plan());
        recap.extend(
            depths.map(|depth| Transition::pushed(intention, depth, &agent.program().code)),
        );
    }
    recap
}
