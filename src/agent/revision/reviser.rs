//! The one way in which beliefs and plans change while an agent runs.

use crate::agent::effect::{Effects, Transition};
use crate::agent::events;
use crate::agent::intention::Id;
use crate::agent::runtime::Runtime;
use crate::agent::state::State;
use crate::agent::trigger::Trigger;
use crate::agent::waits;
use crate::query::Fallible;
use crate::term::{Annotations, Prefix, Span, Term, names};

/// Whoever holds one can use only its methods, and cannot reach the state behind it.
pub(in crate::agent) struct Reviser<'a, 'p> {
    pub(super) state: &'a mut State,
    pub(super) runtime: &'a Runtime<'p>,
    pub(super) effects: &'a mut Effects<'p>,
    /// The intention whose step makes the change.
    pub(super) intention: Option<Id>,
}

impl<'a, 'p> Reviser<'a, 'p> {
    #[inline]
    pub fn new(
        state: &'a mut State,
        runtime: &'a Runtime<'p>,
        effects: &'a mut Effects<'p>,
        intention: Option<Id>,
    ) -> Self {
        Reviser {
            state,
            runtime,
            effects,
            intention,
        }
    }

    /// Queues an event that starts a new intention.
    pub fn post(&mut self, trigger: Trigger) {
        events::post(self.state, self.runtime.program, trigger);
    }

    /// Tells the observer, and those who wait, that a belief has come or gone. Gives its event.
    #[inline]
    pub fn changed(&mut self, prefix: Prefix, literal: Term, annots: Annotations) -> Trigger {
        self.changed_with(prefix, literal, annots, None)
    }

    /// The same. `gone` has all the annotations of a belief that has gone.
    #[inline]
    pub fn changed_with(
        &mut self,
        prefix: Prefix,
        literal: Term,
        annots: Annotations,
        gone: Option<&Annotations>,
    ) -> Trigger {
        let program = self.runtime.program;
        self.effects.trace(|| Transition::Belief {
            added: prefix == Prefix::Add,
            literal: annots.on(&literal),
            span: self.state.span_of(self.intention, program),
        });
        if self.state.percepts.is_some() && prefix == Prefix::Delete {
            let perceived = Annotations::source(&names::PERCEPT);
            self.state.has_lost_percept |= gone.unwrap_or(&annots).include(&perceived);
        }
        waits::note_change(prefix, &literal);
        events::fact_changed(self.state, program, &literal, gone.unwrap_or(&annots));
        Trigger::new(prefix, literal, annots)
    }

    pub(super) fn warn(&mut self, message: String, span: &Span) {
        self.effects.warn(message, Some(span));
    }

    #[inline]
    pub(super) fn is_observed(&self) -> bool {
        self.effects.is_observed()
    }

    #[inline]
    pub(super) fn check_writable(&self, literal: &Term) -> Fallible<()> {
        self.runtime
            .program
            .roles()
            .map_or(Ok(()), |roles| roles.check_writable(literal))
    }
}
