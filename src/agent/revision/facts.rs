//! Adds and deletes beliefs.

use smallvec::SmallVec;

use super::reviser::Reviser;
use crate::agent::beliefs::Insert;
use crate::agent::trigger::Trigger;
use crate::agent::{events, parse};
use crate::footprint;
use crate::query::{Error, Fallible, check_faults};
use crate::short_cuts::ShortCut;
use crate::term::{Annotations, Bindings, Kind, Prefix, Renaming, Term};

/// What the intention that made a change must wait for.
pub(in crate::agent) enum Changed {
    Nothing,
    /// An event that is sure to come to nothing in the next cycle, so it need not be raised.
    Unheard,
    /// With the slots that its variables stand for, which a plan for the event may bind.
    Event(Box<(Trigger, SmallVec<[u32; 4]>)>),
}

impl Changed {
    pub fn event(self) -> Option<Trigger> {
        match self {
            Changed::Event(event) => Some(event.0),
            Changed::Nothing | Changed::Unheard => None,
        }
    }
}

impl Reviser<'_, '_> {
    /// Carries out `+b`, `-b` and their kin.
    pub fn change(
        &mut self,
        prefix: Prefix,
        belief: &Term,
        base: u32,
        bindings: &mut Bindings,
    ) -> Fallible<Changed> {
        let is_deletion = matches!(prefix, Prefix::Delete | Prefix::DeleteApart);
        // The variables of a deletion stay those of the plan.
        let mut renaming = Renaming::keeping(if is_deletion { u32::MAX } else { 0 });
        let (term, source) = bindings.export_sourced(belief, base, &mut renaming);
        check_faults(bindings, self.runtime.limits)?;
        let insert = if prefix == Prefix::AddLast {
            Insert::Last
        } else {
            Insert::First
        };
        let literal = match term.kind() {
            Some(Kind::Literal) if term.namespace().is_none_or(Term::is_ground) => term,
            Some(Kind::Plan | Kind::Rule | Kind::Prefixed(_)) => {
                return self
                    .change_code(&term, is_deletion, insert, bindings)
                    .map(|()| Changed::Nothing);
            }
            _ => parse::literal_in(&term, self.runtime.limits)?,
        };
        self.check_writable(&literal)?;
        let (mut literal, annots) = match source {
            Some(source) => (literal, source),
            None => split_for_change(literal, is_deletion),
        };
        if prefix == Prefix::Replace {
            let may_exchange =
                self.runtime.short_cuts.allow(ShortCut::Exchange) && self.goes_unnoticed(&literal);
            if may_exchange && self.state.beliefs.exchange(&mut literal, &annots) {
                bindings.spares.take_back(literal);
                annots.release();
                return Ok(Changed::Unheard);
            }
            self.delete_any_like(&literal, &annots);
        }
        let event = if is_deletion {
            let mark = bindings.mark();
            let event = self.delete_belief(&literal, &annots, bindings);
            // Values come back with the event, which `--b` does not wait for.
            if event.is_none() || prefix == Prefix::DeleteApart {
                bindings.undo(mark);
            }
            event
        } else {
            self.add_belief(literal, annots, insert)
        };
        if !matches!(prefix, Prefix::AddApart | Prefix::DeleteApart) {
            return Ok(match event {
                Some(event) if self.may_matter(&event) => {
                    Changed::Event(Box::new((event, renaming.slots)))
                }
                Some(_) => Changed::Unheard,
                None => Changed::Nothing,
            });
        }
        events::check_room(&self.state.circumstance, self.runtime.limits)?;
        event.into_iter().for_each(|event| self.post(event));
        Ok(Changed::Nothing)
    }

    #[cold]
    fn change_code(
        &mut self,
        code: &Term,
        is_deletion: bool,
        insert: Insert,
        bindings: &Bindings,
    ) -> Fallible<()> {
        // The head of a rule, the literal of a lone trigger, or the label of a plan.
        code.args()
            .iter()
            .take(1)
            .try_for_each(|head| self.check_writable(head))?;
        if !is_deletion {
            return self.add_code(code, insert);
        }
        self.remove_code(&bindings.export(code, 0));
        Ok(())
    }

    /// The literal is free-standing and bare. Gives the event, unless nothing was new.
    #[inline]
    pub fn add_belief(
        &mut self,
        literal: Term,
        annots: Annotations,
        insert: Insert,
    ) -> Option<Trigger> {
        self.check_writable(&literal).ok()?;
        let new = self.state.beliefs.add(&literal, annots, insert)?;
        Some(self.changed(Prefix::Add, literal, new))
    }

    /// Takes these annotations from the first belief that has them. Both may hold variables of the bindings.
    /// As in Jason, a pattern with variables also matches the head of a rule, and has an event only if the belief goes.
    #[inline]
    fn delete_belief(
        &mut self,
        pattern: &Term,
        annots: &Annotations,
        bindings: &mut Bindings,
    ) -> Option<Trigger> {
        let beliefs = &mut self.state.beliefs;
        if pattern.is_ground() && annots.var_count() == 0 {
            let (literal, gone) = beliefs.strip(&beliefs.exactly(pattern, annots)?, annots)?;
            return Some(self.changed_with(Prefix::Delete, literal, annots.clone(), gone.as_ref()));
        }
        let mark = bindings.mark();
        let found = beliefs.find_clause(pattern, annots, None, |_| true, bindings)?;
        let annots = match annots.var_count() {
            0 => annots.clone(),
            _ => Annotations::new(bindings.export(&annots.to_list(), 0).items().cloned()),
        };
        bindings.compact(mark);
        let (mut literal, gone) = beliefs.strip(&found, &annots)?;
        if !literal.is_ground() {
            // The clause may have answered more queries than the event tells.
            events::belief_changed(self.state, self.runtime.program, &literal);
            literal = bindings.export(pattern, 0);
        }
        let event = self.changed_with(Prefix::Delete, literal, annots, gone.as_ref());
        gone.map(|_| event)
    }

    /// The same for a free-standing pattern. The bindings are emptied first.
    pub fn retract(
        &mut self,
        pattern: &Term,
        annots: &Annotations,
        bindings: &mut Bindings,
    ) -> Option<Trigger> {
        bindings.renew(pattern.var_count().max(annots.var_count()));
        self.delete_belief(pattern, annots, bindings)
    }

    /// Whether nothing in the agent reacts when beliefs like this one change.
    #[inline]
    fn goes_unnoticed(&self, literal: &Term) -> bool {
        let plans = self.state.library(self.runtime.program);
        !self.is_observed()
            && !footprint::is_recording()
            && !self.state.waits.is_watching()
            && !self.state.has_event_ahead()
            && !self.state.circumstance.has_scopes()
            && !plans.is_relevant(Prefix::Add, literal)
            && !plans.is_relevant(Prefix::Delete, literal)
    }

    /// False for the event of a change that nothing would see.
    #[inline]
    fn may_matter(&self, event: &Trigger) -> bool {
        self.state.waits.is_watching_steps()
            || self.state.has_event_ahead()
            || self.state.circumstance.has_scopes()
            || self
                .state
                .library(self.runtime.program)
                .is_relevant(event.prefix, &event.literal)
    }

    /// The first half of `-+b`: only a belief with the new one's annotations goes.
    fn delete_any_like(&mut self, literal: &Term, annots: &Annotations) {
        let Some(found) = self.state.beliefs.first_like(literal, annots) else {
            return;
        };
        if let Some((old, gone)) = self.state.beliefs.strip(&found, annots) {
            let event = self.changed_with(Prefix::Delete, old, annots.clone(), gone.as_ref());
            if gone.is_some() || literal.args().is_empty() {
                self.post(event);
            }
        }
    }

    /// Removes every fact that matches, whatever its sources.
    pub fn abolish(&mut self, pattern: &Term, bindings: &mut Bindings) -> Fallible<()> {
        self.check_writable(pattern)?;
        let (bare, wanted) = Annotations::split(pattern.clone());
        let patterns: Vec<Term> = match bare.kind() {
            Some(Kind::Literal) if bare.namespace().is_none_or(Term::is_ground) => vec![bare],
            None | Some(Kind::Literal | Kind::Decorated)
                if bare.is_var() || bare.kind().is_some() =>
            {
                let predicates = self.state.beliefs.predicates().into_iter();
                predicates
                    .map(|predicate| predicate.sample())
                    .filter(|sample| bare.reaches(sample))
                    .filter_map(|sample| narrowed(&bare, &sample, bindings))
                    .collect()
            }
            _ => return Err(Error::expected("a literal", pattern)),
        };
        for pattern in patterns {
            let (mark, mut previous) = (bindings.mark(), None);
            while let Some(found) =
                self.state
                    .beliefs
                    .find(&pattern, &wanted, previous.as_ref(), bindings)
            {
                bindings.undo(mark);
                if let Some(gone) = self.state.beliefs.remove(&found) {
                    // As in Jason, the event has none of the belief's annotations.
                    let mut event = self.changed(Prefix::Delete, gone.head, gone.annots);
                    event.annots = Annotations::default();
                    self.post(event);
                }
                previous = Some(found);
            }
        }
        Ok(())
    }
}

/// The bare literal, and the annotations that a change of it is about.
fn split_for_change(literal: Term, is_deletion: bool) -> (Term, Annotations) {
    let tail = Some(literal.annots().end()).filter(|end| is_deletion && end.is_var());
    let tail = tail.cloned();
    let (literal, annots) = Annotations::split(literal);
    let annots = annots.or_own();
    // A deletion that names its belief in full binds nothing, not even the tail.
    match tail.filter(|_| !literal.is_ground() || annots.var_count() > 0) {
        Some(tail) => (literal, annots.with_tail(&tail)),
        None => (literal, annots),
    }
}

/// What a pattern with a variable name or namespace asks of one predicate.
fn narrowed(pattern: &Term, sample: &Term, bindings: &mut Bindings) -> Option<Term> {
    let sample = bindings.import(sample);
    let mark = bindings.mark();
    let narrowed = bindings
        .unify(pattern, 0, &sample, 0)
        .then(|| bindings.resolve(&sample, 0));
    bindings.undo(mark);
    narrowed
}
