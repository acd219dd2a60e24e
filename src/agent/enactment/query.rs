//! Answers queries for messages, `sent`, `enabled`, `completed` and `observed_at` from the local states.

use smallvec::SmallVec;

use super::ids::{EnactmentId, SchemaRef};
use super::roles::{Roles, observed_at_any_time, plain_parts};
use super::state::Enactments;
use super::verdicts::{all_verdicts, changed_verdicts};
use crate::protocol::adapter::{Draft, Key, Membership, Observation, Record};
use crate::term::{Annotations, Term, names};

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Topic {
    Received,
    Sent,
    /// Sent or received, with its time.
    Observed,
    Enabled,
    /// The schema of its targets means nothing.
    Completed,
}

impl Topic {
    /// What a query is about, if the local states may answer it.
    #[inline]
    pub fn of(roles: &Roles, literal: &Term) -> Option<Topic> {
        match plain_parts(literal) {
            _ if roles.is_message(literal) => Some(Topic::Received),
            Some((name, [_])) if *name == names::ENABLED => Some(Topic::Enabled),
            Some((name, [_])) if *name == names::SENT => Some(Topic::Sent),
            Some((name, [_])) if *name == names::COMPLETED => Some(Topic::Completed),
            _ => None,
        }
    }
}

/// Finds one answer at a time, so that a query costs only as much as it reads.
#[derive(Clone)]
pub(crate) struct Cursor {
    topic: Topic,
    /// The message or outcome that is asked for; a variable for any.
    pattern: Term,
    /// Stored in reverse, so that `pop` drops the one that has been searched.
    targets: SmallVec<[SchemaRef; 1]>,
    after: Option<Key>,
}

impl Cursor {
    /// `None` if the pattern is nothing of the protocols'.
    pub fn new(roles: &Roles, topic: Topic, pattern: Term) -> Option<Cursor> {
        let whole = |protocol| SchemaRef {
            protocol,
            schema: 0,
        };
        let mut targets: SmallVec<_> = match (topic, pattern.is_open()) {
            (Topic::Completed, true) => (0..roles.protocols.len()).map(whole).collect(),
            (Topic::Completed, false) => roles
                .protocol_of_outcome(&pattern)
                .map(whole)
                .into_iter()
                .collect(),
            (_, true) => roles.all().collect(),
            (_, false) => roles.schemas_for(&pattern).collect(),
        };
        targets.reverse();
        (!targets.is_empty()).then_some(Cursor {
            topic,
            pattern,
            targets,
            after: None,
        })
    }

    /// Whether it is a search for any message or outcome, to which ordinary beliefs may answer too.
    pub fn is_open(&self) -> bool {
        self.pattern.is_open()
    }

    /// Has the local states keep the lists that this search needs.
    pub fn prepare(&self, roles: &Roles, state: &mut Enactments) {
        for &target in &self.targets {
            let adapter = &roles.adapters[target.protocol];
            let (schema, arity) = match self.topic {
                Topic::Enabled => (Some(target.schema), roles.schema(target).slots.len()),
                Topic::Completed => (None, adapter.protocol.public().count()),
                Topic::Received | Topic::Sent | Topic::Observed => return,
            };
            state.prepare_search(roles, target.protocol, schema, &self.given(arity));
        }
    }

    /// The next free-standing belief that may match.
    pub fn next(
        &mut self,
        roles: &Roles,
        state: &Enactments,
        membership: &Membership,
    ) -> Option<Term> {
        let own = Annotations::own();
        match self.topic {
            Topic::Received => {
                let (target, seen) = self.next_message(roles, state)?;
                roles.as_received(target, &seen.message)
            }
            Topic::Sent => {
                let (target, seen) = self.next_message(roles, state)?;
                Some(own.on(&roles.as_sent(target, &seen.message)))
            }
            Topic::Observed => {
                let (target, seen) = self.next_message(roles, state)?;
                let message = match seen.sent {
                    true => roles.as_sent(target, &seen.message).args()[0].clone(),
                    false => roles.as_received(target, &seen.message)?,
                };
                let time = Term::num(seen.time.millis() as f64);
                Some(own.on(&Term::structure(&names::OBSERVED_AT, [message, time])))
            }
            Topic::Enabled => self.advance(|cursor, target| {
                let adapter = &roles.adapters[target.protocol];
                let local = &state.locals()[target.protocol];
                let given = cursor.given(roles.schema(target).slots.len());
                local
                    .enabled(adapter, target.schema, &given, cursor.after.as_ref())
                    .find_map(|key| {
                        let form = local.form(adapter, target.schema, key);
                        let fitted =
                            roles.fitted(target, &form, &cursor.pattern, Some(local), membership);
                        Some((key, own.on(&fitted?)))
                    })
            }),
            Topic::Completed => self.advance(|cursor, SchemaRef { protocol, .. }| {
                let (adapter, local) = (&roles.adapters[protocol], &state.locals()[protocol]);
                let given = cursor.given(adapter.protocol.public().count());
                let key = local
                    .completed(adapter, &given, cursor.after.as_ref())
                    .next()?;
                Some((key, own.on(&state.completed(roles, protocol, key))))
            }),
        }
    }

    pub fn next_message<'s>(
        &mut self,
        roles: &Roles,
        state: &'s Enactments,
    ) -> Option<(SchemaRef, &'s Observation)> {
        self.advance(|cursor, target| {
            let adapter = &roles.adapters[target.protocol];
            let local = &state.locals()[target.protocol];
            let schema = roles.schema(target);
            let is_wanted = |is_sent: bool, is_received: bool| {
                is_sent && cursor.topic != Topic::Received
                    || is_received && cursor.topic != Topic::Sent
            };
            let receives = schema.receivers.iter().any(|&role| adapter.plays(role));
            if !is_wanted(adapter.plays(schema.sender), receives) {
                return None;
            }
            let mut observed = local.observed(
                adapter,
                target.schema,
                &cursor.given(schema.slots.len()),
                cursor.after.as_ref(),
            );
            let (key, found) = observed.find(|(_, seen)| is_wanted(seen.sent, seen.received))?;
            Some((key, (target, found)))
        })
    }

    fn advance<'s, T>(
        &mut self,
        find: impl Fn(&Cursor, SchemaRef) -> Option<(&'s Key, T)>,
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
        let args = if self.pattern.is_open() {
            &[]
        } else {
            self.pattern.args()
        };
        (0..arity)
            .map(|at| args.get(at).filter(|arg| arg.is_ground()).cloned())
            .collect()
    }
}

/// How many answers the local states have for a resolved query, if they can tell without a search.
pub(crate) fn count(roles: &Roles, state: &Enactments, query: &Term) -> Option<usize> {
    let topic = Topic::of(roles, query)?;
    let subject = match query.args() {
        [inner] if topic != Topic::Received => inner,
        _ => query,
    };
    let args = subject.args();
    let is_free = |at: usize| args[at].is_var() && !args[..at].contains(&args[at]);
    let is_bare = |term: &Term| matches!(term.annots(), Term::Nil);
    let matches_all = subject.is_var() || subject.is_literal() && (0..args.len()).all(is_free);
    if !matches_all || !is_bare(subject) || !is_bare(query) {
        return None;
    }
    let count = |SchemaRef { protocol, schema }| {
        let (adapter, local) = (&roles.adapters[protocol], &state.locals()[protocol]);
        match topic {
            Topic::Completed => Some(local.count_completed(adapter)),
            Topic::Enabled => Some(local.count_enabled(adapter, schema)),
            Topic::Observed => None,
            Topic::Received | Topic::Sent => {
                local.count_observed(adapter, schema, topic == Topic::Sent)
            }
        }
    };
    let targets = Cursor::new(roles, topic, subject.clone())?.targets;
    targets.into_iter().map(count).sum()
}

/// Patterns that together match each belief in which a later state differs.
pub(crate) fn changes_between(
    roles: &Roles,
    earlier: &Enactments,
    later: &Enactments,
) -> Vec<Term> {
    let mut patterns = changed_verdicts(roles, earlier, later);
    for (protocol, (old, new)) in earlier.locals().iter().zip(later.locals()).enumerate() {
        for record in new.records_since(old) {
            match record {
                Record::Observed(seen) => {
                    let (schema, values) = (seen.message.schema, &seen.message.values);
                    let key = roles.adapters[protocol].enactment_of(schema, values);
                    let key = key.unwrap_or_default();
                    let all = roles.beliefs_in(&EnactmentId { protocol, key }).into_iter();
                    let is_derived = |it: &Term| {
                        matches!(
                            Topic::of(roles, it),
                            Some(Topic::Enabled | Topic::Completed)
                        )
                    };
                    patterns.extend(all.filter(is_derived));
                    let literal = seen.message.values.literal().clone();
                    let sent = roles.as_sent(SchemaRef { protocol, schema }, &seen.message);
                    patterns.extend([observed_at_any_time(&literal), literal, sent]);
                }
                Record::Retired(key) => {
                    patterns.extend(roles.beliefs_in(&EnactmentId { protocol, key }))
                }
                Record::Active(..) => {}
            }
        }
    }
    patterns
}

/// The messages received and sent, the complete enactments, and the stages of commitments.
pub(crate) fn all_beliefs(roles: &Roles, state: &Enactments) -> Vec<Term> {
    // Only what is enabled depends on the players.
    let unread = &Membership::default();
    let cursors = [Topic::Received, Topic::Sent, Topic::Completed]
        .map(|topic| Cursor::new(roles, topic, Term::var(0)));
    cursors
        .into_iter()
        .flatten()
        .flat_map(|mut cursor| std::iter::from_fn(move || cursor.next(roles, state, unread)))
        .chain(all_verdicts(roles, state))
        .collect()
}

/// Each message that may be sent now, with `out` in its gaps.
pub(crate) fn all_enabled<'a>(
    roles: &'a Roles,
    state: &'a Enactments,
) -> impl Iterator<Item = Term> {
    enabled_forms(roles, state).map(|(target, form)| roles.open_message(target, &form))
}

pub(crate) fn enabled_forms<'a>(
    roles: &'a Roles,
    state: &'a Enactments,
) -> impl Iterator<Item = (SchemaRef, Draft)> {
    roles.all().flat_map(move |target| {
        let adapter = &roles.adapters[target.protocol];
        let local = &state.locals()[target.protocol];
        let given = vec![None; roles.schema(target).slots.len()];
        let keys = local.enabled(adapter, target.schema, &given, None);
        keys.map(move |key| (target, local.form(adapter, target.schema, key)))
    })
}
