//! At load: finds what a program does with the name `observed_at`.

use crate::syntax::asl::Item;
use crate::term::{Step, Term, names};

#[derive(Clone, Copy, Default, PartialEq, PartialOrd)]
pub(crate) enum TimeUse {
    /// The messages of one turn may then share a reading of the clock.
    #[default]
    None,
    Asks,
    /// It has beliefs or rules of that name, so the name is not native.
    Defines,
}

impl TimeUse {
    pub fn of(items: &[Item]) -> TimeUse {
        let is_it = |term: &Term| term.args_of(&names::OBSERVED_AT, 2).is_some();
        let (mut asks, mut defines) = (false, false);
        for item in items {
            let (Item::Belief(clause) | Item::Rule(clause) | Item::Plan(clause)) = item else {
                continue;
            };
            defines |= is_it(clause.term.as_rule().map_or(&clause.term, |rule| rule.head));
            clause.term.walk(|part| {
                asks |= is_it(part);
                defines |= match (part.as_step(), part.name().map_or("", |name| name.as_str())) {
                    (Step::Prefixed(prefix, belief), _) => {
                        !prefix.text().contains(['?', '!']) && is_it(belief)
                    }
                    (_, ".asserta" | ".assertz") => part.args().iter().any(is_it),
                    _ => false,
                };
                true
            });
        }
        match (defines, asks) {
            (true, _) => TimeUse::Defines,
            (false, true) => TimeUse::Asks,
            (false, false) => TimeUse::None,
        }
    }
}
