//! What a query reads: the belief base, and the local states of the agent's protocols.

use crate::agent::beliefs::sample_of;
use crate::agent::collections::Contents;
use crate::agent::cursor::{Cursor, Outcome, Supply};
use crate::agent::effect::Effects;
use crate::agent::enactment::{self, Drafting, Roles, TimeUse, Topic, VerdictCursor, plain_parts};
use crate::agent::events;
use crate::agent::focus::Focus;
use crate::agent::revision::Reviser;
use crate::agent::runtime::Runtime;
use crate::agent::state::State;
use crate::agent::supplied::{Caller, Deed};
use crate::footprint::{self, Sight};
use crate::query::{Call, Clause, Fallible, Knowledge};
use crate::term::{Bindings, Collection, Sym, Term, names};

pub(in crate::agent) struct QueryHost<'a, 'p> {
    pub(super) state: &'a mut State,
    pub(super) runtime: &'a Runtime<'p>,
    pub(super) effects: &'a mut Effects<'p>,
    pub(super) focus: &'a mut Focus,
}

/// What it takes to fill in a protocol message.
#[inline]
pub(in crate::agent) fn drafting<'a>(
    state: &'a mut State,
    runtime: &'a Runtime,
    roles: &'a Roles,
    bindings: &'a mut Bindings,
) -> Drafting<'a> {
    Drafting {
        roles,
        enactments: state.enactments.get_or_insert_default(),
        bindings,
        collections: &state.collections,
        agent: runtime.name,
        host: runtime.host,
        limits: runtime.limits,
    }
}

impl<'a, 'p> QueryHost<'a, 'p> {
    #[inline]
    pub fn new(
        state: &'a mut State,
        runtime: &'a Runtime<'p>,
        effects: &'a mut Effects<'p>,
        focus: &'a mut Focus,
    ) -> Self {
        QueryHost {
            state,
            runtime,
            effects,
            focus,
        }
    }

    #[inline(always)]
    fn may_ask_protocols(&self, literal: &Term) -> bool {
        self.runtime
            .program
            .roles()
            .is_some_and(|roles| roles.may_answer(literal) || self.may_be_outdated(literal))
    }

    #[inline]
    fn may_be_outdated(&self, literal: &Term) -> bool {
        literal.name() == Some(&names::PLAYS) && self.runtime.host.membership().has_changed()
    }

    #[cold]
    fn replenish(&mut self, supply: &mut Supply) {
        if supply.fetched.as_slice().is_empty() {
            match supply.more.fetch(self) {
                Ok(solutions) => supply.fetched = solutions.into_iter(),
                Err(why) => self.effects.warn(why, None),
            }
        }
    }

    /// A program that has an `observed_at` of its own keeps it.
    fn asks_time(&self, literal: &Term) -> Option<Topic> {
        plain_parts(literal)
            .filter(|(name, args)| **name == names::OBSERVED_AT && args.len() == 2)?;
        let is_taken = self.runtime.program.time_use == TimeUse::Defines
            || (self.state.beliefs.predicate(literal)).is_some_and(|it| it.len() > 0);
        (!is_taken).then(|| {
            footprint::note_sight(Sight::Clock);
            Topic::Observed
        })
    }

    #[inline(never)]
    fn ask_protocols(
        &mut self,
        roles: &Roles,
        literal: &Term,
        base: u32,
        bindings: &mut Bindings,
    ) -> Fallible<Option<(Outcome, bool)>> {
        let Some(topic) = Topic::of(roles, literal).or_else(|| self.asks_time(literal)) else {
            if let Some((stage, _)) = roles.stage_of(literal) {
                let pattern = bindings.resolve(literal, base);
                let has_more = pattern.args()[0].is_open();
                return Ok(
                    VerdictCursor::new(roles, stage, &pattern.args()[0]).map(|cursor| {
                        cursor.prepare(roles, self.state.enactments_mut());
                        let cursor = Cursor::Verdicts(cursor.into());
                        (Outcome::from_cursor(pattern, cursor, true), has_more)
                    }),
                );
            }
            if let [_, role] = literal.args()
                && self.may_be_outdated(literal)
            {
                let (role, membership) =
                    (bindings.resolve(role, base), self.runtime.host.membership());
                (self.state).catch_up_on_players(roles, membership, role.as_atom());
            }
            let Some((_, args)) =
                plain_parts(literal).filter(|(name, _)| **name == names::CONSISTENT)
            else {
                return Ok(None);
            };
            let is_taken = self
                .state
                .beliefs
                .predicate(literal)
                .is_some_and(|it| it.len() > 0);
            let mut drafting = drafting(self.state, self.runtime, roles, bindings);
            let messages = drafting.messages_in(args, base, is_taken)?;
            return Ok(messages.map(|messages| (drafting.is_consistent(&messages).into(), false)));
        };
        let pattern = bindings.resolve(literal, base);
        let subject = match pattern.args() {
            [inner, ..] if topic != Topic::Received => inner,
            _ => &pattern,
        };
        Ok(
            enactment::Cursor::new(roles, topic, subject.clone()).map(|cursor| {
                cursor.prepare(roles, self.state.enactments_mut());
                let has_more = cursor.is_open();
                (
                    Outcome::from_cursor(pattern, Cursor::Protocol(cursor), true),
                    has_more,
                )
            }),
        )
    }
}

impl Caller for QueryHost<'_, '_> {
    fn name(&self) -> &Sym {
        self.runtime.name
    }

    fn clauses(&mut self, like: Option<&Term>) -> Vec<Term> {
        if let Some(pattern) = like {
            self.focus.note_asked(pattern, None);
            self.state.beliefs.prepare_for(pattern);
        }
        self.state.clauses(self.runtime.program, like)
    }

    fn undergo(&mut self, deed: Deed) {
        let intention = self.focus.intention();
        Reviser::new(self.state, self.runtime, self.effects, intention).undergo(deed);
    }

    fn collection(&self, handle: &Term) -> Option<(Collection, Vec<Term>)> {
        let contents = self.state.collections.get(handle)?;
        Some((contents.kind(), contents.terms().cloned().collect()))
    }

    fn fill(&mut self, handle: &Term, kind: Collection, items: Vec<Term>) -> Term {
        let old = self.state.collections.get(handle);
        if old.is_some_and(|old| old.terms().eq(&items)) {
            return handle.clone();
        }
        let new = Contents::of(kind, items, matches!(old, Some(Contents::Ranked(..))));
        if self.state.waits.is_watching_broadly() {
            self.state.waits.collection_changed();
            events::retry_enabled(self.state, self.runtime.program);
        }
        match self.state.collections.get_mut(handle) {
            Some(contents) => *contents = new,
            None => return self.state.collections.create(new),
        }
        handle.clone()
    }
}

impl Knowledge for QueryHost<'_, '_> {
    type Cursor = Cursor;

    #[inline(always)]
    fn candidates(&mut self, call: Call, from: i64) -> Option<(&Clause, Option<i64>)> {
        self.state.beliefs.candidates(call, from)
    }

    fn clause_from(&self, literal: &Term, from: i64) -> Option<&Clause> {
        self.state.beliefs.clause_from(literal, from)
    }

    #[inline(always)]
    fn ask_other_sources(
        &mut self,
        literal: &Term,
        base: u32,
        bindings: &mut Bindings,
    ) -> Fallible<Option<(Outcome, bool)>> {
        self.focus.note_asked(literal, Some((bindings, base)));
        match self.runtime.program.roles() {
            Some(roles) => self.ask_protocols(roles, literal, base, bindings),
            None => Ok(None),
        }
    }

    fn advance(&mut self, cursor: &mut Cursor) -> Option<Term> {
        if let Cursor::Supplied(supply) = cursor {
            self.replenish(supply);
        }
        cursor.advance(self.state, self.runtime)
    }

    fn samples(&self) -> Vec<Term> {
        let predicates = self.state.beliefs.predicates().into_iter();
        let of_protocols = self.state.protocol_beliefs(self.runtime.program);
        let mut samples: Vec<Term> = predicates
            .map(|predicate| predicate.sample())
            .chain(of_protocols.iter().map(sample_of))
            .collect();
        samples.sort();
        samples.dedup();
        samples
    }

    fn namespaces_of(&self, literal: &Term) -> Vec<Option<Term>> {
        let samples = self
            .state
            .beliefs
            .predicates()
            .into_iter()
            .map(|predicate| predicate.sample());
        let namesakes = samples.filter(|sample| sample.name() == literal.name());
        let mut namespaces: Vec<Option<Term>> = namesakes
            .map(|sample| sample.namespace().cloned())
            .collect();
        namespaces.sort();
        namespaces.dedup();
        namespaces
    }

    #[inline(always)]
    fn few_clauses(&self, literal: &Term) -> Option<&[Clause]> {
        let is_plain = !self.may_ask_protocols(literal) && !self.focus.is_asking();
        is_plain.then(|| self.state.beliefs.few_clauses(literal))?
    }

    fn count_in_other_sources(
        &self,
        literal: &Term,
        base: u32,
        bindings: &Bindings,
    ) -> Option<usize> {
        let (roles, enactments) = self
            .runtime
            .program
            .roles()
            .zip(self.state.enactments.as_ref())?;
        let has_clauses = || {
            self.state
                .beliefs
                .predicate(literal)
                .is_some_and(|it| it.len() > 0)
        };
        if !roles.may_answer(literal) || footprint::is_recording() || has_clauses() {
            return None;
        }
        self.focus.note_asked(literal, Some((bindings, base)));
        enactment::count(roles, enactments, &bindings.export_or_keep(literal, base))
    }

    fn fact_count(&self, literal: &Term) -> Option<usize> {
        self.focus.note_asked(literal, None);
        let predicate = self.state.beliefs.predicate(literal)?;
        (!predicate.has_rules() && !self.may_ask_protocols(literal)).then(|| predicate.len())
    }
}
