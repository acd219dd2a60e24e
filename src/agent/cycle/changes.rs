//! Adds and deletes beliefs, and raises the events that follow.

use std::collections::HashSet;

use super::Run;
use crate::agent::Transition;
use crate::agent::beliefs::Place;
use crate::agent::code::{Code, CodeRef};
use crate::agent::error::{Error, Fallible};
use crate::agent::intention::Goal;
use crate::term::{Annotations, Kind, Prefix, Term, names};

impl Run<'_> {
    /// Carries out `+b`, `-b` and their kin. Gives the event that the intention must wait behind, if any.
    #[inline(never)]
    pub(crate) fn change(
        &mut self,
        prefix: Prefix,
        belief: &Term,
        base: u32,
    ) -> Fallible<Option<Goal>> {
        let is_deletion = matches!(prefix, Prefix::Delete | Prefix::DeleteApart);
        let term = if is_deletion {
            self.bindings.resolve(belief, base)
        } else {
            self.bindings.export(belief, base)
        };
        let term = self.checked(term)?;
        let place = if prefix == Prefix::AddLast {
            Place::Last
        } else {
            Place::First
        };
        let literal = match term.kind() {
            Some(Kind::Literal) if term.namespace().is_none_or(Term::is_ground) => term,
            // A lone trigger is a plan with nothing to do.
            Some(Kind::Plan | Kind::Rule | Kind::Prefixed(_)) => {
                return self.change_code(&term, is_deletion, place).map(|()| None);
            }
            _ => self.literal_in(&term)?,
        };
        self.check_writable(&literal)?;
        let (mut literal, annots) = Annotations::split(literal);
        let annots = annots.or_own();
        if prefix == Prefix::Replace {
            if self.goes_unnoticed(&literal) && self.state.beliefs.exchange(&mut literal, &annots) {
                self.bindings.spares.take_back(literal);
                return Ok(None);
            }
            self.delete_any_like(&literal, &annots);
        }
        let event = if is_deletion {
            self.delete_belief(&literal, &annots)
        } else {
            self.add_belief(literal, annots, place)
        };
        if !matches!(prefix, Prefix::AddApart | Prefix::DeleteApart) {
            return Ok(event.filter(|event| self.may_matter(event)));
        }
        self.check_room()?;
        event.into_iter().for_each(|event| self.post(event));
        Ok(None)
    }

    #[cold]
    fn change_code(&mut self, code: &Term, is_deletion: bool, place: Place) -> Fallible<()> {
        self.check_writable(&code.args()[0])?;
        let code = if is_deletion {
            self.bindings.export(code, 0)
        } else {
            code.clone()
        };
        match (code.kind(), is_deletion) {
            (Some(Kind::Rule), false) => self.add_rule(&code, place),
            (Some(Kind::Rule), true) => {
                let program = self.program;
                self.state
                    .beliefs
                    .remove_rule(&code.args()[0], |rule| program.get(rule).term == code);
            }
            (_, false) => self.add_plan(&code, &Term::from(&names::SELF), place)?,
            (_, true) => self.remove_plans(|plan| plan.args()[1..] == code.args()[1..]),
        }
        Ok(())
    }

    /// The rule must be free-standing.
    pub(crate) fn add_rule(&mut self, rule: &Term, place: Place) {
        let head = &rule.args()[0];
        let is_same = |code: &CodeRef| self.program.get(code).term == *rule;
        if head.is_literal() && !self.state.beliefs.rules_like(head).any(is_same) {
            self.state
                .beliefs
                .add_rule(rule, CodeRef::Made(Code::made(rule)), place);
            self.stir_belief_waiters(head);
            self.retry_pending(head);
        }
    }

    /// The literal is free-standing and bare. Gives the event, unless nothing was new.
    #[inline]
    pub(crate) fn add_belief(
        &mut self,
        literal: Term,
        annots: Annotations,
        place: Place,
    ) -> Option<Goal> {
        self.check_writable(&literal).ok()?;
        let new = self.state.beliefs.add(&literal, annots, place)?;
        Some(self.changed(Prefix::Add, literal, new))
    }

    /// Takes these annotations from the first belief that has them. Both may hold variables of the bindings.
    #[inline]
    pub(crate) fn delete_belief(&mut self, pattern: &Term, annots: &Annotations) -> Option<Goal> {
        let mark = self.bindings.mark();
        let found = self
            .state
            .beliefs
            .find(pattern, annots, None, self.bindings)?;
        let annots = match annots.var_count() {
            0 => annots.clone(),
            _ => Annotations::new(self.bindings.export(&annots.to_list(), 0).items().cloned()),
        };
        self.bindings.compact(mark);
        let literal = self.state.beliefs.strip(&found, &annots)?;
        Some(self.changed(Prefix::Delete, literal, annots))
    }

    /// Whether nothing in the agent reacts when beliefs like this one change.
    #[inline]
    fn goes_unnoticed(&self, literal: &Term) -> bool {
        !self.is_observed
            && self.state.watchers.is_empty()
            && self.state.scoped.is_empty()
            && !self.state.has_pending_announcements()
            && !self.plans().is_relevant(Prefix::Add, literal)
            && !self.plans().is_relevant(Prefix::Delete, literal)
    }

    /// False for the event of a change that nothing would see.
    #[inline]
    fn may_matter(&self, event: &Goal) -> bool {
        !self.state.watchers.is_empty()
            || !self.state.scoped.is_empty()
            || self.plans().is_relevant(event.prefix, &event.literal)
    }

    /// The first half of `-+b`: only a belief with the new one's annotations goes.
    fn delete_any_like(&mut self, literal: &Term, annots: &Annotations) {
        let Some(found) = self.state.beliefs.first_like(literal, annots) else {
            return;
        };
        if let Some(gone) = self.state.beliefs.strip(&found, annots) {
            let event = self.changed(Prefix::Delete, gone, annots.clone());
            self.post(event);
        }
    }

    /// Removes every fact that matches, whatever its sources.
    pub(crate) fn abolish(&mut self, pattern: &Term) -> Fallible<()> {
        self.check_writable(pattern)?;
        let (bare, wanted) = Annotations::split(pattern.clone());
        let patterns: Vec<Term> = match bare.kind() {
            Some(Kind::Literal) if bare.namespace().is_none_or(Term::is_ground) => vec![bare],
            None | Some(Kind::Literal | Kind::Decorated)
                if bare.is_var() || bare.kind().is_some() =>
            {
                let samples: Vec<Term> = self
                    .state
                    .beliefs
                    .predicates()
                    .iter()
                    .map(|predicate| predicate.sample.clone())
                    .collect();
                samples
                    .iter()
                    .filter_map(|sample| self.narrowed(&bare, sample))
                    .collect()
            }
            _ => return Err(Error::expected("a literal", pattern)),
        };
        for pattern in patterns {
            let (mark, mut previous) = (self.bindings.mark(), None);
            while let Some(found) =
                self.state
                    .beliefs
                    .find(&pattern, &wanted, previous.as_ref(), self.bindings)
            {
                self.bindings.undo(mark);
                if let Some(gone) = self.state.beliefs.remove(&found) {
                    let event = self.changed(Prefix::Delete, gone.head, gone.annots);
                    self.post(event);
                }
                previous = Some(found);
            }
        }
        Ok(())
    }

    /// What a pattern with a variable name or namespace asks of one predicate.
    fn narrowed(&mut self, pattern: &Term, sample: &Term) -> Option<Term> {
        let sample = self.bindings.import(sample);
        let mark = self.bindings.mark();
        let narrowed = self
            .bindings
            .unify(pattern, 0, &sample, 0)
            .then(|| self.bindings.resolve(&sample, 0));
        self.bindings.undo(mark);
        narrowed
    }

    #[inline]
    pub(crate) fn changed(&mut self, prefix: Prefix, literal: Term, annots: Annotations) -> Goal {
        self.note(|run| Transition::Belief {
            added: prefix == Prefix::Add,
            literal: annots.on(&literal),
            place: run.place(),
        });
        if !self.state.watchers.is_empty() {
            self.stir_belief_waiters(&literal);
        }
        self.retry_pending(&literal);
        Goal::new(prefix, literal, annots)
    }

    /// Believes what is perceived now, and no longer what was only perceived before.
    pub(super) fn perceive(&mut self, percepts: Vec<Term>) {
        let before = std::mem::replace(&mut self.state.rare().percepts, percepts.clone());
        let now: HashSet<&Term> = percepts.iter().collect();
        let as_perceived = |percept: &Term| {
            let (literal, annots) = Annotations::split(percept.clone());
            (literal, annots.union(&Annotations::source(&names::PERCEPT)))
        };
        for (literal, annots) in before
            .iter()
            .filter(|percept| !now.contains(percept))
            .map(as_perceived)
        {
            self.clear_bindings();
            self.bindings
                .allocate(literal.var_count().max(annots.var_count()));
            self.delete_belief(&literal, &annots)
                .into_iter()
                .for_each(|event| self.post(event));
        }
        for (literal, annots) in percepts
            .iter()
            .filter(|percept| percept.is_literal())
            .map(as_perceived)
        {
            self.add_belief(literal, annots, Place::First)
                .into_iter()
                .for_each(|event| self.post(event));
        }
    }
}
