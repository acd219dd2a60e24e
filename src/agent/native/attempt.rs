//! `!attempt`, `!resend` and `consistent`: defaults, then all of the messages or none.

use std::sync::Arc;

use smallvec::SmallVec;

use super::query::{Cursor, Topic};
use super::roles::{annotation, one_or_list, wrap};
use super::written::{is_out, receiver_terms};
use super::{Roles, Target};
use crate::agent::cycle::Run;
use crate::agent::error::{Error, Fallible};
use crate::agent::{Effect, Message as Mail};
use crate::protocol::adapter::{Approved, Change, Draft, Message, Reason, Refusal};
use crate::term::{Sym, Term, names};

/// Resolved; their variables are in the current bindings.
pub(super) type Messages = SmallVec<[Term; 1]>;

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

impl Run<'_> {
    /// The arguments, with lists spread out, if any is a message. An empty list counts unless the
    /// program has taken the name for its own use.
    pub(super) fn messages_in(
        &mut self,
        roles: &Roles,
        args: &[Term],
        base: u32,
        is_taken: bool,
    ) -> Fallible<Option<Messages>> {
        let mut messages = Messages::new();
        for arg in args {
            match self.bindings.resolve(arg, base) {
                list if list.is_list() => messages.extend(list.items().cloned()),
                message => messages.push(message),
            }
        }
        let is_empty_list = messages.is_empty() && !args.is_empty() && !is_taken;
        self.checked(
            (is_empty_list || messages.iter().any(|message| roles.is_message(message)))
                .then_some(messages),
        )
    }

    /// Where two protocols share the name, it is the one that is named, or else the one in which it can be sent.
    pub(super) fn target_of(&self, roles: &Roles, message: &Term) -> Result<Target, Refusal> {
        let named = annotation(message, &names::PROTOCOL).filter(|name| !name.is_var());
        let mut targets = roles.targets(message).filter(|target| {
            named.is_none_or(|name| name.is_atom(&roles.protocols[target.part].name))
        });
        let first = targets
            .next()
            .ok_or_else(|| not_enabled(message, "it is no message of this agent's protocols"))?;
        if targets.clone().next().is_none() {
            return Ok(first);
        }
        let is_possible = |target: &Target| {
            let draft = roles.draft(*target, message, &self.state.name);
            self.state.local_states()[target.part]
                .why_not(&roles.adapters[target.part], &draft)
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

    /// Binds the variables of a message to what is known and, if asked, to the other defaults.
    pub(super) fn fill(
        &mut self,
        roles: &Roles,
        message: &Term,
        with_defaults: bool,
    ) -> Result<(Target, Draft), Refusal> {
        let target = self.target_of(roles, message)?;
        let (adapter, schema) = (&roles.adapters[target.part], roles.schema(target));
        let mut draft = roles.draft(target, message, &self.state.name);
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
        self.state.local_states()[target.part].fill_known(adapter, &mut draft);
        if with_defaults {
            adapter.fill_sole_players(&mut draft);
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
            self.bindings
                .try_unify(name, 0, &Term::from(&roles.protocols[target.part].name), 0);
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
        let enacting = self.state.enacting();
        enacting.fresh += 1;
        let (count, name) = (enacting.fresh, &self.state.name);
        Term::string(match self.host.incarnation() {
            0 => format!("{}-{count}", name.as_str()),
            incarnation => format!("{}-{incarnation}.{count}", name.as_str()),
        })
    }

    /// Applies the defaults and checks one message.
    #[inline]
    fn approve_one(&mut self, roles: &Roles, message: &Term) -> Fallible<(Target, Approved)> {
        let (target, mut draft) = self.fill(roles, message, true)?;
        self.prepare_values(&mut draft)?;
        Ok((
            target,
            self.state.local_states()[target.part]
                .approve_one(&roles.adapters[target.part], &draft)?,
        ))
    }

    /// The same for any number, protocol by protocol. They stay in their order.
    fn approve(&mut self, roles: &Roles, messages: &[Term]) -> Fallible<Vec<(Target, Approved)>> {
        let mut drafts = Vec::new();
        // The defaults of any one may settle slots of the others.
        for is_last_round in [false, true] {
            for message in messages {
                let filled = self.fill(roles, &self.bindings.resolve(message, 0), true)?;
                drafts.extend(is_last_round.then_some(filled));
            }
        }
        for (_, draft) in &mut drafts {
            self.prepare_values(draft)?;
        }
        let (mut approved, mut refusals) = (Vec::new(), Vec::new());
        for (part, (adapter, local)) in roles
            .adapters
            .iter()
            .zip(self.state.local_states())
            .enumerate()
        {
            let own = drafts
                .iter()
                .enumerate()
                .filter(|(_, (target, _))| target.part == part);
            match local.approve(adapter, own.clone().map(|(_, (_, draft))| draft)) {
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
        let collections = self
            .state
            .rare
            .as_ref()
            .map(|rare| &rare.collections)
            .filter(|all| !all.is_empty());
        let mut size = 0_u32;
        for value in draft.values.iter_mut().flatten() {
            if let Some(collections) = collections {
                *value = collections.inline(value);
            }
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

    pub(super) fn is_consistent(&mut self, roles: &Roles, messages: &[Term]) -> bool {
        let (mark, fresh) = (self.bindings.mark(), self.state.enacting().fresh);
        let is_approved = self.approve(roles, messages).is_ok();
        self.bindings.undo(mark);
        self.state.enacting().fresh = fresh;
        is_approved
    }

    /// A refused attempt binds nothing.
    pub(super) fn attempt(&mut self, roles: &Roles, messages: &[Term]) -> Fallible<()> {
        let (mark, fresh) = (self.bindings.mark(), self.state.enacting().fresh);
        let outcome = match messages {
            [only] => self
                .approve_one(roles, only)
                .map(|(target, approved)| self.emit(roles, target, &approved)),
            _ => self.approve(roles, messages).map(|all| {
                all.iter()
                    .for_each(|(target, approved)| self.emit(roles, *target, approved))
            }),
        };
        if outcome.is_err() {
            self.bindings.undo(mark);
            self.state.enacting().fresh = fresh;
        }
        outcome
    }

    fn emit(&mut self, roles: &Roles, target: Target, approved: &Approved) {
        let (adapter, mut changes) = (&roles.adapters[target.part], Vec::new());
        let is_new =
            self.state.enacting().states[target.part].send(adapter, approved, &mut changes);
        self.announce_sent(roles, target, approved.message(), is_new, changes);
    }

    /// Transmits a message that has been recorded, and raises the events that follow.
    pub(super) fn announce_sent(
        &mut self,
        roles: &Roles,
        target: Target,
        message: &Arc<Message>,
        is_new: bool,
        changes: Vec<Change>,
    ) {
        let literal = roles.literal(target, message);
        if is_new {
            self.note_activity(roles, target.part, message);
            self.note_sent(roles, target, &literal, message);
        }
        self.transmit(roles, target, literal, message);
        self.note_changes(roles, target.part, changes);
    }

    /// Each pattern stands for the first sent message that it matches. If one has none, nothing is sent.
    pub(super) fn resend(&mut self, roles: &Roles, patterns: &[Term]) -> Fallible<()> {
        let (mark, mut found) = (self.bindings.mark(), Vec::new());
        for pattern in patterns {
            let pattern = self.bindings.resolve(pattern, 0);
            let Some(sent) = self.first_sent(roles, &pattern) else {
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
        for (target, message) in found {
            self.transmit(roles, target, roles.literal(target, &message), &message);
        }
        Ok(())
    }

    fn first_sent(&mut self, roles: &Roles, pattern: &Term) -> Option<(Target, Arc<Message>)> {
        let (mut cursor, wanted) = (
            Cursor::new(roles, Topic::Sent, pattern.clone())?,
            wrap(&names::SENT, pattern.clone()),
        );
        loop {
            let (target, message) = cursor.next_message(roles, self.state)?;
            if self.bindings.try_unify(
                &wanted,
                0,
                &roles.as_sent(target, &roles.literal(target, message), message),
                0,
            ) {
                return Some((target, message.clone()));
            }
        }
    }

    /// An agent that plays several of the receiving roles gets one copy.
    fn transmit(&mut self, roles: &Roles, target: Target, literal: Term, message: &Arc<Message>) {
        let receivers = &roles.schema(target).receivers;
        let id = self.next_message_number(false);
        let mail = |from: &Sym, to: &Sym, content: Term| {
            let (performative, instance) = (
                roles.protocols[target.part].name.clone(),
                Some(message.clone()),
            );
            Effect::Send(Mail {
                from: from.clone(),
                to: to.clone(),
                performative,
                content,
                id,
                reply_to: 0,
                instance,
            })
        };
        if let [only] = receivers[..]
            && let Some(to) = message.agent(only)
        {
            return self.effects.push(mail(&self.state.name, to, literal));
        }
        for (at, &role) in receivers.iter().enumerate() {
            let to = message.agent(role).filter(|&to| {
                receivers[..at]
                    .iter()
                    .all(|&other| message.agent(other) != Some(to))
            });
            self.effects
                .extend(to.map(|to| mail(&self.state.name, to, literal.clone())));
        }
    }
}
