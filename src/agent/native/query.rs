//! Answers queries for messages, `sent`, `enabled`, `completed` and `consistent` from the local states.

use std::sync::Arc;

use smallvec::SmallVec;

use super::roles::{plain_parts, wrap};
use super::{Roles, Target};
use crate::agent::State;
use crate::agent::actions::Outcome;
use crate::agent::code::Program;
use crate::agent::cycle::Run;
use crate::agent::error::Fallible;
use crate::agent::solver::Answers;
use crate::protocol::adapter::{Key, Message};
use crate::term::{Annotations, Kind, Term, names};

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Topic {
    Received,
    Sent,
    Enabled,
    /// The schema of its targets means nothing.
    Completed,
}

/// Finds one answer at a time, so that a query costs only as much as it reads.
pub(super) struct Cursor {
    topic: Topic,
    /// The message or outcome that is asked for; a variable for any.
    pattern: Term,
    /// The next is last.
    targets: SmallVec<[Target; 1]>,
    after: Option<Key>,
}

impl Cursor {
    /// `None` if the pattern is nothing of the protocols'.
    pub fn new(roles: &Roles, topic: Topic, pattern: Term) -> Option<Cursor> {
        let whole = |part| Target { part, schema: 0 };
        let mut targets: SmallVec<_> = match (topic, is_any(&pattern)) {
            (Topic::Completed, true) => (0..roles.protocols.len()).map(whole).collect(),
            (Topic::Completed, false) => roles
                .part_of_outcome(&pattern)
                .map(whole)
                .into_iter()
                .collect(),
            (_, true) => roles.all().collect(),
            (_, false) => roles.targets(&pattern).collect(),
        };
        targets.reverse();
        (!targets.is_empty()).then_some(Cursor {
            topic,
            pattern,
            targets,
            after: None,
        })
    }

    /// Has the local states keep the lists that this search needs.
    fn prepare(&self, roles: &Roles, state: &mut State) {
        for &target in &self.targets {
            let adapter = &roles.adapters[target.part];
            let (schema, arity) = match self.topic {
                Topic::Enabled => (Some(target.schema), roles.schema(target).slots.len()),
                Topic::Completed => (None, adapter.protocol.public().count()),
                Topic::Received | Topic::Sent => return,
            };
            state.enacting().states[target.part].prepare_search(
                adapter,
                schema,
                &self.given(arity),
            );
        }
    }

    /// The next free-standing belief that may match.
    fn next(&mut self, roles: &Roles, state: &State) -> Option<Term> {
        let own = Annotations::own();
        match self.topic {
            Topic::Received => {
                let (target, message) = self.next_message(roles, state)?;
                let sender = message.agent(roles.schema(target).sender)?;
                Some(
                    roles
                        .provenance(target, sender)
                        .on(&roles.literal(target, message)),
                )
            }
            Topic::Sent => {
                let (target, message) = self.next_message(roles, state)?;
                Some(own.on(&roles.as_sent(target, &roles.literal(target, message), message)))
            }
            Topic::Enabled => self.advance(|cursor, target| {
                let (adapter, local) = (
                    &roles.adapters[target.part],
                    &state.local_states()[target.part],
                );
                let given = cursor.given(roles.schema(target).slots.len());
                local
                    .enabled(adapter, target.schema, &given, cursor.after.as_ref())
                    .find_map(|key| {
                        let form = local.form(adapter, target.schema, key);
                        Some((
                            key,
                            own.on(&roles.fitted(target, &form, &cursor.pattern, Some(local))?),
                        ))
                    })
            }),
            Topic::Completed => self.advance(|cursor, Target { part, .. }| {
                let (adapter, local) = (&roles.adapters[part], &state.local_states()[part]);
                let given = cursor.given(adapter.protocol.public().count());
                let key = local
                    .completed(adapter, &given, cursor.after.as_ref())
                    .next()?;
                Some((key, own.on(&roles.as_completed(part, state, key))))
            }),
        }
    }

    pub fn next_message<'s>(
        &mut self,
        roles: &Roles,
        state: &'s State,
    ) -> Option<(Target, &'s Arc<Message>)> {
        self.advance(|cursor, target| {
            let (adapter, local) = (
                &roles.adapters[target.part],
                &state.local_states()[target.part],
            );
            let schema = roles.schema(target);
            let is_sent = cursor.topic == Topic::Sent;
            if !if is_sent {
                adapter.plays(schema.sender)
            } else {
                schema.receivers.iter().any(|&role| adapter.plays(role))
            } {
                return None;
            }
            let mut observed = local.observed(
                adapter,
                target.schema,
                &cursor.given(schema.slots.len()),
                cursor.after.as_ref(),
            );
            let (key, found) =
                observed.find(|(_, seen)| if is_sent { seen.sent } else { seen.received })?;
            Some((key, (target, &found.message)))
        })
    }

    fn advance<'s, T>(
        &mut self,
        find: impl Fn(&Cursor, Target) -> Option<(&'s Key, T)>,
    ) -> Option<T> {
        loop {
            if let Some((key, found)) = find(self, *self.targets.last()?) {
                self.after = Some(key.clone());
                return Some(found);
            }
            self.targets.pop();
            self.after = None;
        }
    }

    fn given(&self, arity: usize) -> SmallVec<[Option<Term>; 6]> {
        let args = if is_any(&self.pattern) {
            &[]
        } else {
            self.pattern.args()
        };
        (0..arity)
            .map(|at| args.get(at).filter(|arg| arg.is_ground()).cloned())
            .collect()
    }
}

fn is_any(pattern: &Term) -> bool {
    pattern.is_var() || pattern.kind() == Some(Kind::Decorated)
}

pub(crate) fn all_beliefs(program: &Program, state: &State) -> Vec<Term> {
    let Some(roles) = &program.roles else {
        return Vec::new();
    };
    let cursors = [Topic::Received, Topic::Sent, Topic::Completed]
        .map(|topic| Cursor::new(roles, topic, Term::var(0)));
    cursors
        .into_iter()
        .flatten()
        .flat_map(|mut cursor| std::iter::from_fn(move || cursor.next(roles, state)))
        .collect()
}

impl Roles {
    /// Each message that may be sent now, with `out` in its gaps.
    pub fn all_enabled<'a>(&'a self, state: &'a State) -> impl Iterator<Item = Term> {
        self.all().flat_map(move |target| {
            let (adapter, local) = (
                &self.adapters[target.part],
                &state.local_states()[target.part],
            );
            let given = vec![None; self.schema(target).slots.len()];
            let keys = local.enabled(adapter, target.schema, &given, None);
            keys.map(move |key| self.open_message(target, &local.form(adapter, target.schema, key)))
        })
    }

    pub(super) fn as_completed(&self, part: usize, state: &State, key: &Key) -> Term {
        let outcome = state.local_states()[part].outcome(&self.adapters[part], key);
        wrap(
            &names::COMPLETED,
            Term::structure(&self.protocols[part].name, outcome),
        )
    }
}

impl Run<'_> {
    /// The protocols' answers to a query, if it concerns them, and whether the belief base may have more.
    pub(crate) fn ask_protocols(
        &mut self,
        roles: &Arc<Roles>,
        literal: &Term,
        base: u32,
    ) -> Fallible<Option<(Outcome, bool)>> {
        let topic = match plain_parts(literal) {
            _ if roles.is_message(literal) => Topic::Received,
            Some((name, [_])) if *name == names::ENABLED => Topic::Enabled,
            Some((name, [_])) if *name == names::SENT => Topic::Sent,
            Some((name, [_])) if *name == names::COMPLETED => Topic::Completed,
            Some((name, args)) if *name == names::CONSISTENT => {
                let is_taken = self.state.beliefs.place_of(literal).is_some();
                let Some(messages) = self.messages_in(roles, args, base, is_taken)? else {
                    return Ok(None);
                };
                return Ok(Some((self.is_consistent(roles, &messages).into(), false)));
            }
            _ => return Ok(None),
        };
        let pattern = self.bindings.resolve(literal, base);
        let subject = if topic == Topic::Received {
            pattern.clone()
        } else {
            pattern.args()[0].clone()
        };
        let (is_shared, roles) = (is_any(&subject), roles.clone());
        Ok(Cursor::new(&roles, topic, subject).map(|mut cursor| {
            cursor.prepare(&roles, self.state);
            let next = Box::new(move |state: &mut State| cursor.next(&roles, state));
            (
                Outcome::Answers(Box::new(Answers {
                    pattern,
                    next,
                    free_standing: true,
                })),
                is_shared,
            )
        }))
    }

    pub(crate) fn protocol_beliefs(&self) -> Vec<Term> {
        all_beliefs(self.program, self.state)
    }

    /// Why `enabled(M)` does not hold, if `M` is a message.
    pub(crate) fn why_not_enabled(&self, query: &Term) -> Option<String> {
        let (roles, message) = (
            self.program.roles.as_ref()?,
            query.args_of(&names::ENABLED, 1)?.first()?,
        );
        let target = self.target_of(roles, message).ok()?;
        let draft = roles.draft(target, message, &self.state.name);
        self.state.local_states()[target.part].why_not(&roles.adapters[target.part], &draft)
    }
}
