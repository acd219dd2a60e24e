//! `+enabled` and `-enabled` events.
//!
//! The `+enabled` events of an enactment wait outside the event queue, which holds only its turn. So
//! they come in the protocol's order, and each only when the intention of the one before has ended or blocked.

use std::collections::hash_map::Entry;

use super::roles::plain_parts;
use super::{Announcement, Enacting, Enactment, Roles, Target};
use crate::agent::beliefs::functor_key;
use crate::agent::code::{Code, CodeRef, Op, first_argument_key};
use crate::agent::cycle::{Run, Selected, narrow_key, trigger_unifies};
use crate::agent::error::Fallible;
use crate::agent::intention::{Event, Goal, Id, Status};
use crate::agent::{State, Transition};
use crate::protocol::adapter::{Draft, Key};
use crate::term::{Annotations, Prefix, Term, names};

/// For a context that may read any belief.
const ANY_BELIEF: u64 = 0;

/// From broad to narrow. `sent(M)` and its kin are told apart by the first argument of `M` too.
fn belief_keys(roles: &Roles, literal: &Term) -> impl Iterator<Item = u64> + use<> {
    let inner = match plain_parts(literal) {
        Some((name, [inner])) if *name == names::SENT || *name == names::COMPLETED => Some(inner),
        Some((name, [inner])) if *name == names::ENABLED => Some(inner).filter(|inner| {
            roles
                .targets(inner)
                .all(|target| !roles.schema(target).slots[0].out)
        }),
        _ => None,
    };
    let narrowest = inner
        .and_then(|inner| Some(narrow_key(literal)? ^ first_argument_key(inner)?.rotate_left(13)));
    [Some(functor_key(literal)), narrow_key(literal), narrowest]
        .into_iter()
        .flatten()
}

impl Enacting {
    pub(super) fn drop_pending(&mut self, announcement: &Announcement) {
        for key in self.pending.remove(announcement).into_iter().flatten() {
            self.pending_by_belief.remove(&(key, announcement.clone()));
        }
    }
}

impl State {
    pub(crate) fn make_due(&mut self, roles: &Roles, announcement: Announcement) {
        let part = announcement.0.part;
        let enactment = (
            part,
            roles.adapters[part]
                .enactment(&announcement.1)
                .unwrap_or_default(),
        );
        let mut is_new = false;
        let due = self
            .enacting()
            .due
            .entry(enactment.clone())
            .or_insert_with(|| {
                is_new = true;
                std::collections::VecDeque::with_capacity(1)
            });
        if let Err(at) = due.binary_search(&announcement) {
            due.insert(at, announcement);
        }
        if is_new {
            self.queue_turn(enactment);
        }
    }

    pub(crate) fn queue_turn(&mut self, (part, key): Enactment) {
        let turn = Term::structure(
            &names::TURN,
            std::iter::once(part.into()).chain(key.iter().cloned()),
        );
        self.events.push_back(Event::external(Goal::new(
            Prefix::Add,
            turn,
            Annotations::default(),
        )));
    }

    /// Lets the next `+enabled` of the enactment come, if this intention was holding it back.
    #[inline]
    pub(crate) fn end_turn(&mut self, id: Id) {
        let turns = self
            .rare
            .as_mut()
            .map(|rare| &mut rare.enacting.turns)
            .filter(|turns| !turns.is_empty());
        if let Some(enactment) = turns.and_then(|turns| turns.remove(&id)) {
            self.pass_turn(enactment);
        }
    }

    /// For when the event queue is emptied, and the turns in it are lost.
    pub(crate) fn drop_announcements(&mut self) {
        if let Some(Enacting {
            due,
            turns,
            pending,
            pending_by_belief,
            ..
        }) = self.rare.as_mut().map(|rare| &mut rare.enacting)
        {
            *due = turns
                .values()
                .map(|enactment| (enactment.clone(), Default::default()))
                .collect();
            pending.clear();
            pending_by_belief.clear();
        }
    }

    fn pass_turn(&mut self, enactment: Enactment) {
        match self.enacting().due.entry(enactment) {
            Entry::Occupied(due) if due.get().is_empty() => drop(due.remove()),
            due => {
                let enactment = due.key().clone();
                self.queue_turn(enactment);
            }
        }
    }
}

impl Run<'_> {
    /// Handles an event that is the protocols' own, and then says what came of it.
    #[inline]
    pub(crate) fn select_natively(&mut self, roles: &Roles, event: &Event) -> Option<Selected> {
        let (goal, (name, args)) = (&event.goal, plain_parts(&event.goal.literal)?);
        let chosen = match (goal.prefix, args) {
            (Prefix::Add, [Term::Num(part), key @ ..])
                if *name == names::TURN && goal.annots.is_empty() =>
            {
                return Some(
                    self.take_turn(roles, (part.get() as usize, key.iter().cloned().collect())),
                );
            }
            (Prefix::Goal, [_, ..]) if super::roles::is_native_verb(name) => {
                self.current = event.intention;
                self.native_plan(roles, goal)
                    .transpose()?
                    .map(|plan| Some((plan, goal.clone())))
            }
            (Prefix::Delete, [message]) if *name == names::ENABLED && event.intention.is_none() => {
                let target = self.target_of(roles, message).ok()?;
                self.plan_for_form(
                    roles,
                    goal.prefix,
                    target,
                    &roles.draft(target, message, &self.state.name),
                )
            }
            _ => return None,
        };
        self.note(|_| Transition::Event(goal.prefix, goal.annotated()));
        if let Some(id) = event.intention {
            self.state.intentions[id].set_status(Status::Running);
        }
        match chosen {
            Ok(Some((plan, goal))) => self.adopt(plan, goal, event.intention),
            Ok(None) => return Some(Selected::Nothing),
            Err(error) => self.fail(event.intention, Some(goal.clone()), error),
        }
        Some(Selected::Something)
    }

    /// Starts a plan for the first of the enactment's due events that has an applicable one.
    fn take_turn(&mut self, roles: &Roles, enactment: Enactment) -> Selected {
        while let Some((target, key)) = self
            .state
            .enacting()
            .due
            .get_mut(&enactment)
            .and_then(|due| due.pop_front())
        {
            let local = &self.state.local_states()[target.part];
            let Some(form) =
                local.form_if_enabled(&roles.adapters[target.part], target.schema, &key)
            else {
                continue;
            };
            let event = || {
                Goal::new(
                    Prefix::Add,
                    roles.as_enabled(target, &form),
                    Annotations::own(),
                )
            };
            self.note(|_| Transition::Event(Prefix::Add, event().annotated()));
            match self.plan_for_form(roles, Prefix::Add, target, &form) {
                Ok(Some((plan, goal))) if self.attempt_ahead(roles, &plan, &goal) => {
                    self.state.pass_turn(enactment);
                    return Selected::Steps(1);
                }
                Ok(Some((plan, goal))) => {
                    let id = self.state.intentions.start();
                    self.state.enacting().turns.insert(id, enactment);
                    self.adopt(plan, goal, Some(id));
                    return Selected::Something;
                }
                Ok(None) => self.keep_pending(roles, (target, key), &form),
                Err(error) => self.fail(None, Some(event()), error),
            }
        }
        self.state.enacting().due.remove(&enactment);
        Selected::Nothing
    }

    /// The event as a plan with this trigger sees it.
    fn event_for(
        &self,
        roles: &Roles,
        trigger: &Term,
        prefix: Prefix,
        target: Target,
        form: &Draft,
    ) -> Option<Goal> {
        let head = &trigger.args()[0];
        let pattern = if head.is_literal() {
            head.args().first()?
        } else {
            head
        };
        let local = (prefix == Prefix::Add).then(|| &self.state.local_states()[target.part]);
        Some(Goal::new(
            prefix,
            roles.fitted(target, form, pattern, local)?,
            Annotations::own(),
        ))
    }

    fn plan_for_form(
        &mut self,
        roles: &Roles,
        prefix: Prefix,
        target: Target,
        form: &Draft,
    ) -> Fallible<Option<(CodeRef, Goal)>> {
        self.current = None;
        if !self.state.scoped.is_empty() {
            self.offer_to_scopes(&Goal::new(
                prefix,
                roles.as_enabled(target, form),
                Annotations::own(),
            ));
        }
        let library = self.library();
        for entry in library.candidates(prefix, &roles.terms(target).enabled) {
            if let Some(goal) = self.event_for(roles, entry.trigger(), prefix, target, form)
                && self.try_plan(&entry.code, &goal)?
            {
                return Ok(Some((entry.code.clone(), goal)));
            }
        }
        Ok(None)
    }

    /// Files an event that no plan took under the beliefs that the contexts of its plans read.
    fn keep_pending(&mut self, roles: &Roles, announcement: Announcement, form: &Draft) {
        let (library, target, mut keys) = (self.library(), announcement.0, Vec::new());
        for entry in library.candidates(Prefix::Add, &roles.terms(target).enabled) {
            let Some(goal) = self.event_for(roles, entry.trigger(), Prefix::Add, target, form)
            else {
                continue;
            };
            self.clear_bindings();
            self.bindings.allocate(goal.vars + entry.term.var_count());
            let is_relevant = trigger_unifies(self.bindings, entry.trigger(), &goal);
            let context =
                is_relevant.then(|| self.bindings.export(&entry.term.args()[2], goal.vars));
            let context = context.map(|bound| {
                if self.bindings.is_faulted() {
                    entry.term.args()[2].clone()
                } else {
                    bound
                }
            });
            self.bindings.take_fault();
            if let Some(context) = context {
                keys.extend(
                    self.ops_reached_by(&Code::made(&context))
                        .filter_map(|op| match op {
                            Op::Call(literal) if literal.name() == Some(&names::CONSISTENT) => {
                                Some(ANY_BELIEF)
                            }
                            Op::Call(literal) => belief_keys(roles, literal).last(),
                            Op::Meta(_) => Some(ANY_BELIEF),
                            Op::Action(action, _) if action.name == ".belief" => Some(ANY_BELIEF),
                            _ => None,
                        }),
                );
            }
        }
        keys.sort_unstable();
        keys.dedup();
        if !keys.is_empty() {
            let enacting = self.state.enacting();
            enacting
                .pending_by_belief
                .extend(keys.iter().map(|&key| (key, announcement.clone())));
            enacting.pending.insert(announcement, keys);
        }
    }

    /// Makes due again the pending events whose plans may have read this belief.
    #[inline]
    pub(crate) fn retry_pending(&mut self, literal: &Term) {
        let Some(roles) = self.program.roles.as_deref() else {
            return;
        };
        let enacting = self.state.enacting();
        if enacting.pending.is_empty() {
            return;
        }
        let under = |key: u64| {
            let filed = enacting
                .pending_by_belief
                .range((key, (Target { part: 0, schema: 0 }, Key::default()))..);
            filed
                .take_while(move |(other, _)| *other == key)
                .map(|(_, announcement)| announcement.clone())
        };
        let mut woken: Vec<_> = match literal.args().first() {
            Some(first) if first.is_var() => enacting.pending.keys().cloned().collect(),
            _ => belief_keys(roles, literal)
                .chain([ANY_BELIEF])
                .flat_map(under)
                .collect(),
        };
        woken.sort();
        for announcement in woken {
            self.state.enacting().drop_pending(&announcement);
            self.state.make_due(roles, announcement);
        }
    }
}
