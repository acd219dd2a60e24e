//! From messages as a program writes them to messages that may be sent: defaults, then all of them or none.

use std::sync::Arc;

use smallvec::SmallVec;

use super::ids::SchemaRef;
use super::query::{Cursor, Topic};
use super::roles::{Roles, annotation, one_or_list, wrap};
use super::state::Enactments;
use super::written::{is_out, receiver_terms};
use crate::agent::collections::Collections;
use crate::agent::host::Host;
use crate::footprint::{self, Place, Region, Use};
use crate::limits::Limits;
use crate::protocol::adapter::{Approved, Draft, Message, Observation, Players, Reason, Refusal};
use crate::query::{Error, Fallible, check_faults};
use crate::term::{Bindings, Sym, Term, names};

/// What it takes to fill in a message. Of the enactments it changes only the count of fresh keys.
pub(crate) struct Drafting<'a> {
    pub roles: &'a Roles,
    pub enactments: &'a mut Enactments,
    pub bindings: &'a mut Bindings,
    pub collections: &'a Collections,
    pub agent: &'a Sym,
    pub host: &'a dyn Host,
    pub limits: &'a Limits,
}

/// Resolved; their variables are in the current bindings.
pub(crate) type Messages = SmallVec<[Term; 1]>;

impl From<Refusal> for Box<Error> {
    fn from(refusal: Refusal) -> Box<Error> {
        Error::new(refusal.reason.id(), refusal.text)
    }
}

fn not_enabled(message: &Term, why: &str) -> Refusal {
    Refusal {
        reason: Reason::NotEnabled,
        text: format!("cannot send `{}`: {why}", message.brief()),
    }
}

/// Where two protocols share the name, it is the one that is named, or else the one in which it can be sent.
pub(crate) fn schema_of(
    roles: &Roles,
    enactments: &Enactments,
    agent: &Sym,
    message: &Term,
) -> Result<SchemaRef, Refusal> {
    let named = annotation(message, &names::PROTOCOL).filter(|name| !name.is_var());
    let mut targets = roles.schemas_for(message).filter(|target| {
        named.is_none_or(|name| name.is_atom(&roles.protocols[target.protocol].name))
    });
    let first = targets
        .next()
        .ok_or_else(|| not_enabled(message, "it is no message of this agent's protocols"))?;
    if targets.clone().next().is_none() {
        return Ok(first);
    }
    let is_possible = |target: &SchemaRef| {
        let draft = roles.draft(*target, message, agent);
        enactments.locals()[target.protocol]
            .why_not(&roles.adapters[target.protocol], &draft)
            .is_none()
    };
    let mut possible = std::iter::once(first).chain(targets).filter(is_possible);
    match (possible.next(), possible.next()) {
        (only, None) => Ok(only.unwrap_or(first)),
        _ => Err(not_enabled(
            message,
            "several protocols enable it; name one with [protocol(P)]",
        )),
    }
}

/// Why `enabled(M)` does not hold, if `M` is a message.
pub(crate) fn why_not_enabled(
    roles: &Roles,
    enactments: &Enactments,
    agent: &Sym,
    query: &Term,
) -> Option<String> {
    let message = query.args_of(&names::ENABLED, 1)?.first()?;
    let target = schema_of(roles, enactments, agent, message).ok()?;
    enactments.locals()[target.protocol].why_not(
        &roles.adapters[target.protocol],
        &roles.draft(target, message, agent),
    )
}

impl<'a> Drafting<'a> {
    #[inline]
    pub(super) fn players(&self, protocol: usize) -> &'a Players {
        (self.host.membership()).now(&self.roles.adapters[protocol].players)
    }

    fn schema_of(&self, message: &Term) -> Result<SchemaRef, Refusal> {
        schema_of(self.roles, self.enactments, self.agent, message)
    }

    /// The arguments, with lists spread out, if any is a message. An empty list counts unless the
    /// program has taken the name for its own use.
    pub fn messages_in(
        &mut self,
        args: &[Term],
        base: u32,
        is_taken: bool,
    ) -> Fallible<Option<Messages>> {
        let roles = self.roles;
        let mut messages = Messages::new();
        for arg in args {
            match self.bindings.resolve(arg, base) {
                list if list.is_list() => messages.extend(list.items().cloned()),
                message => messages.push(message),
            }
        }
        let is_empty_list = messages.is_empty() && !args.is_empty() && !is_taken;
        check_faults(self.bindings, self.limits)?;
        Ok(
            (is_empty_list || messages.iter().any(|message| roles.is_message(message)))
                .then_some(messages),
        )
    }

    /// Binds the variables of a message to what is known and, if asked, to the other defaults.
    pub fn fill(
        &mut self,
        message: &Term,
        with_defaults: bool,
    ) -> Result<(SchemaRef, Draft), Refusal> {
        let roles = self.roles;
        let target = self.schema_of(message)?;
        let (adapter, schema) = (&roles.adapters[target.protocol], roles.schema(target));
        let mut draft = roles.draft(target, message, self.agent);
        if with_defaults {
            for ((slot, arg), value) in schema
                .slots
                .iter()
                .zip(message.args())
                .zip(&mut draft.values)
            {
                if slot.out && slot.key && arg.is_var() {
                    let bound = self.bindings.resolve(arg, 0);
                    let fresh = if bound.is_var() {
                        self.fresh_value()
                    } else {
                        bound
                    };
                    self.bindings.unify(arg, 0, &fresh, 0);
                    *value = Some(fresh);
                }
            }
        }
        self.enactments.locals()[target.protocol].fill_known(adapter, &mut draft);
        if with_defaults {
            adapter.fill_sole_players(self.players(target.protocol), &mut draft);
        }
        for ((slot, arg), value) in schema.slots.iter().zip(message.args()).zip(&draft.values) {
            if let Some(value) = value.as_ref().filter(|_| !arg.is_ground())
                && !self.bindings.try_unify(arg, 0, value, 0)
            {
                let written = self.bindings.resolve(arg, 0).brief();
                let why = format!(
                    "`{}` is known to be {}, not {written}",
                    slot.name.atom,
                    value.brief()
                );
                return Err(Refusal::new(Reason::NotEnabled, schema, why));
            }
        }
        for ((slot, arg), value) in schema
            .slots
            .iter()
            .zip(message.args())
            .zip(&mut draft.values)
        {
            // It may share a variable with a slot that has just been filled.
            if value.is_none() && slot.out && !arg.is_ground() {
                *value = Some(self.bindings.resolve(arg, 0)).filter(Term::is_ground);
            }
        }
        self.bind_receivers(message, &draft);
        if let Some(name) = annotation(message, &names::PROTOCOL) {
            self.bindings.try_unify(
                name,
                0,
                &Term::from(&roles.protocols[target.protocol].name),
                0,
            );
        }
        Ok((target, draft))
    }

    fn bind_receivers(&mut self, message: &Term, draft: &Draft) {
        let Some(whole) = annotation(message, &names::RECEIVER).filter(|whole| !whole.is_ground())
        else {
            return;
        };
        let agents = draft
            .receivers
            .iter()
            .map(|agent| agent.as_ref().map(Term::from));
        if whole.is_var() {
            if let Some(agents) = agents.collect::<Option<SmallVec<[Term; 1]>>>() {
                self.bindings.try_unify(whole, 0, &one_or_list(&agents), 0);
            }
            return;
        }
        for (written, agent) in receiver_terms(message, draft.receivers.len())
            .into_iter()
            .zip(agents)
        {
            if let (Some(written), Some(agent)) =
                (written.filter(|written| !is_out(written)), agent)
            {
                self.bindings.try_unify(written, 0, &agent, 0);
            }
        }
    }

    pub(super) fn fresh_value(&mut self) -> Term {
        let (count, name) = (self.enactments.fresh_count() + 1, self.agent);
        footprint::note(Use::Append, || Place::whole(Region::Ids));
        self.enactments.set_fresh_count(count);
        Term::string(match self.host.incarnation() {
            0 => format!("{}-{count}", name.as_str()),
            incarnation => format!("{}-{incarnation}.{count}", name.as_str()),
        })
    }

    /// Applies the defaults and checks one message.
    #[inline]
    fn approve_one(&mut self, message: &Term) -> Fallible<(SchemaRef, Approved)> {
        let roles = self.roles;
        let (target, mut draft) = self.fill(message, true)?;
        self.prepare_values(&mut draft)?;
        Ok((
            target,
            self.enactments.locals()[target.protocol].approve_one(
                &roles.adapters[target.protocol],
                self.players(target.protocol),
                &draft,
            )?,
        ))
    }

    /// The same for any number, protocol by protocol. They stay in their order.
    fn approve_all(&mut self, messages: &[Term]) -> Fallible<Vec<(SchemaRef, Approved)>> {
        let roles = self.roles;
        let mut drafts = Vec::new();
        // The defaults of any one may settle slots of the others.
        for is_last_round in [false, true] {
            for message in messages {
                let filled = self.fill(&self.bindings.resolve(message, 0), true)?;
                drafts.extend(is_last_round.then_some(filled));
            }
        }
        for (_, draft) in &mut drafts {
            self.prepare_values(draft)?;
        }
        let (mut approved, mut refusals) = (Vec::new(), Vec::new());
        for (protocol, (adapter, local)) in roles
            .adapters
            .iter()
            .zip(self.enactments.locals())
            .enumerate()
        {
            let own = drafts
                .iter()
                .enumerate()
                .filter(|(_, (target, _))| target.protocol == protocol);
            match local.approve(
                adapter,
                self.players(protocol),
                own.clone().map(|(_, (_, draft))| draft),
            ) {
                Ok(messages) => approved.extend(
                    own.zip(messages)
                        .map(|((at, (target, _)), message)| (at, *target, message)),
                ),
                Err(refusal) => refusals.push(refusal),
            }
        }
        if let Some(refusal) = refusals.into_iter().min_by_key(|refusal| refusal.reason) {
            return Err(refusal.into());
        }
        approved.sort_by_key(|(at, ..)| *at);
        Ok(approved
            .into_iter()
            .map(|(_, target, message)| (target, message))
            .collect())
    }

    /// Values are sent as they are now, and within the limit for any message.
    fn prepare_values(&self, draft: &mut Draft) -> Fallible<()> {
        let mut size = 0_u32;
        for value in draft.values.iter_mut().flatten() {
            *value = self.collections.inline(std::mem::take(value));
            size = size.saturating_add(value.size());
        }
        if size > self.limits.message_size {
            return Err(Error::limit(
                "the message is too large",
                "message_size",
                self.limits.message_size,
            ));
        }
        Ok(())
    }

    pub fn is_consistent(&mut self, messages: &[Term]) -> bool {
        let (mark, fresh) = (self.bindings.mark(), self.enactments.fresh_count());
        let is_approved = self.approve_all(messages).is_ok();
        self.bindings.undo(mark);
        self.enactments.set_fresh_count(fresh);
        is_approved
    }

    /// The messages, with their defaults, if all may be sent. A refusal binds nothing.
    pub fn approve(&mut self, messages: &[Term]) -> Fallible<SmallVec<[(SchemaRef, Approved); 1]>> {
        let (mark, fresh) = (self.bindings.mark(), self.enactments.fresh_count());
        let approved = match messages {
            [only] => self
                .approve_one(only)
                .map(|approved| SmallVec::from_buf([approved])),
            _ => self.approve_all(messages).map(SmallVec::from_vec),
        };
        if approved.is_err() {
            self.bindings.undo(mark);
            self.enactments.set_fresh_count(fresh);
        }
        approved
    }

    /// The message with a term for each receiver and, if asked, variables for its `out` atoms.
    pub fn opened(&mut self, message: &Term, opens_slots: bool) -> Fallible<Term> {
        let roles = self.roles;
        let target = self.schema_of(message)?;
        let count = roles.schema(target).receivers.len();
        let mut open = |written: Option<&Term>| match written {
            Some(term) if !is_out(term) => term.clone(),
            _ => Term::var(self.bindings.allocate(1)),
        };
        let args = message
            .args()
            .iter()
            .map(|arg| {
                if opens_slots {
                    open(Some(arg))
                } else {
                    arg.clone()
                }
            })
            .collect();
        let whole = annotation(message, &names::RECEIVER).filter(|whole| whole.is_var());
        let written = receiver_terms(message, count)
            .into_iter()
            .map(|written| written.filter(|_| whole.is_none()));
        let receivers = one_or_list(&written.map(open).collect::<Vec<_>>());
        if let Some(whole) = whole {
            self.bindings.unify(whole, 0, &receivers, 0);
        }
        let others = message
            .annots()
            .items()
            .filter(|annot| annot.args_of(&names::RECEIVER, 1).is_none())
            .cloned();
        let annots = others
            .chain(roles.terms(target).tag.clone())
            .chain([wrap(&names::RECEIVER, receivers)]);
        Ok(message.edited(|message| {
            message.args = args;
            message.set_annots(Term::list(annots));
        }))
    }

    /// Whether an `out` slot is unbound. A receiver that has a default is not counted.
    pub fn has_gap(&self, message: &Term, counts_keys: bool) -> bool {
        let roles = self.roles;
        let Ok(target) = self.schema_of(message) else {
            return false;
        };
        let mut draft = roles.draft(target, message, self.agent);
        roles.adapters[target.protocol]
            .fill_sole_players(self.players(target.protocol), &mut draft);
        let mut slots = roles.schema(target).slots.iter().zip(message.args());
        slots.any(|(slot, arg)| slot.out && (counts_keys || !slot.key) && !arg.is_ground())
            || draft.receivers.contains(&None)
    }

    /// Each pattern stands for the first sent message that it matches. If one has none, nothing is bound.
    pub fn find_sent(&mut self, patterns: &[Term]) -> Fallible<Vec<(SchemaRef, Arc<Message>)>> {
        let (mark, mut found) = (self.bindings.mark(), Vec::new());
        for pattern in patterns {
            let pattern = self.bindings.resolve(pattern, 0);
            let Some(sent) = self.first_sent(&pattern) else {
                self.bindings.undo(mark);
                return Err(Error::new(
                    Reason::NotEnabled.id(),
                    format!(
                        "cannot resend `{}`: no such message has been sent",
                        pattern.brief()
                    ),
                ));
            };
            found.push(sent);
        }
        Ok(found)
    }

    fn first_sent(&mut self, pattern: &Term) -> Option<(SchemaRef, Arc<Message>)> {
        let roles = self.roles;
        let mut cursor = Cursor::new(roles, Topic::Sent, pattern.clone())?;
        let wanted = wrap(&names::SENT, pattern.clone());
        loop {
            let (target, Observation { message, .. }) =
                cursor.next_message(roles, self.enactments)?;
            if self
                .bindings
                .try_unify(&wanted, 0, &roles.as_sent(target, message), 0)
            {
                return Some((target, message.clone()));
            }
        }
    }
}
