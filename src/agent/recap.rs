//! An agent as it stands, told as the transitions that would lead there.

use super::code::Program;
use super::intention::Intention;
use super::{Agent, Transition, native};
use crate::term::{Kind, Term, names};

impl Agent {
    /// For an observer who comes late.
    pub fn recap(&self) -> Vec<Transition> {
        let facts = self
            .state
            .beliefs
            .clauses()
            .filter(|clause| clause.rule.is_none())
            .map(|clause| clause.annotated());
        // Who plays what is the same for all, and saying it for each would grow with the square of their number.
        let facts = facts.filter(|fact| {
            self.program.roles.is_none() || fact.args_of(&names::PLAYS, 2).is_none()
        });
        let beliefs = facts.chain(native::all_beliefs(&self.program, &self.state));
        let mut recap: Vec<_> = beliefs
            .map(|literal| Transition::Belief {
                added: true,
                literal,
                place: None,
            })
            .collect();
        let enabled = self
            .program
            .roles
            .iter()
            .flat_map(|roles| roles.all_enabled(&self.state));
        recap.extend(enabled.map(|message| Transition::Enabled {
            added: true,
            message,
        }));
        for intention in self
            .state
            .intentions
            .ids()
            .into_iter()
            .map(|id| &self.state.intentions[id])
        {
            let depths = (0..intention.frames.len())
                .filter(|&depth| intention.frames[depth].goal.prefix.is_trigger());
            recap.extend(depths.map(|depth| intention.pushed(depth, &self.program)));
        }
        recap
    }
}

impl Intention {
    pub(super) fn pushed(&self, depth: usize, program: &Program) -> Transition {
        let frame = &self.frames[depth];
        let trigger = Term::of_kind(
            Kind::Prefixed(frame.goal.prefix),
            [frame.goal.literal.clone()],
        );
        let place = program.get(&frame.plan).term.span().cloned();
        Transition::Pushed {
            intention: self.number,
            depth,
            trigger,
            place,
        }
    }

    pub(super) fn popped(&self) -> Transition {
        Transition::Popped {
            intention: self.number,
            depth: self.frames.len(),
        }
    }
}
