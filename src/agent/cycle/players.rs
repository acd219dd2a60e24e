//! Raises the events that follow when a player joins, leaves or dies.
//!
//! The news comes as a message from that player, so an agent reads it after all that the player had sent before.

use super::context::Context;
use crate::agent::enactment::{Roles, wrap};
use crate::agent::events;
use crate::agent::mailbox::Message as Mail;
use crate::agent::state::State;
use crate::agent::trigger::Trigger;
use crate::protocol::RoleId;
use crate::protocol::adapter::{Key, Message};
use crate::term::{Annotations, Prefix, Sym, Term, names};

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum RoleNews {
    Joined,
    Left,
    Died,
}

impl RoleNews {
    fn performative(self) -> &'static Sym {
        match self {
            RoleNews::Joined => &names::JOINED,
            RoleNews::Left => &names::LEFT,
            RoleNews::Died => &names::DIED,
        }
    }

    /// The news that a message brings, if it is such a one.
    pub fn of(mail: &Mail) -> Option<RoleNews> {
        let mut all = [RoleNews::Joined, RoleNews::Left, RoleNews::Died].into_iter();
        all.find(|news| *news.performative() == mail.performative)
    }

    /// Its content is `protocol(role)`.
    pub fn letter(self, player: &Sym, to: Sym, (protocol, role): &(Sym, Sym)) -> Mail {
        Mail {
            from: player.clone(),
            to,
            performative: self.performative().clone(),
            content: wrap(protocol, role.into()),
            id: 0,
            reply_to: 0,
            waited_since: None,
            instance: None,
        }
    }
}

fn role_in(roles: &Roles, content: &Term) -> Option<(usize, RoleId)> {
    let protocol = roles.protocol_named(content.name()?)?;
    let name = content.args().first()?.as_atom()?.as_str();
    let mut all = roles.adapters[protocol].protocol.roles.iter();
    Some((protocol, all.position(|role| role.name.atom == name)?))
}

pub(super) fn receive(state: &mut State, cx: &mut Context, news: RoleNews, mail: &Mail) {
    let roles = cx.program().roles();
    let Some((roles, (protocol, role))) =
        roles.and_then(|roles| Some((roles, role_in(roles, &mail.content)?)))
    else {
        return;
    };
    let prefix = match news {
        RoleNews::Joined => Prefix::Add,
        RoleNews::Left => Prefix::Delete,
        RoleNews::Died => {
            let local = state.enactments_mut().local_mut(protocol);
            let open = local.open_with(&roles.adapters[protocol], &mail.from);
            return raise_death(state, cx, (roles, protocol), &mail.from, open);
        }
    };
    let (plays, annots) = Annotations::split(roles.plays((&mail.from).into(), (protocol, role)));
    let role = plays.args().last().and_then(Term::as_atom);
    state.catch_up_on_players(roles, cx.runtime.host.membership(), role);
    // Whether a message to that player is enabled has changed too.
    events::belief_changed(state, cx.program(), &wrap(&names::ENABLED, Term::var(0)));
    events::belief_changed(state, cx.program(), &plays);
    let (mut reviser, _) = cx.reviser(state);
    let event = reviser.changed(prefix, plays, annots.or_own());
    reviser.post(event);
}

/// For a message that has just been observed. It may name a player whose death the agent has heard of before.
#[inline(never)]
pub(super) fn note_partners(
    state: &mut State,
    cx: &Context,
    (roles, protocol): (&Roles, usize),
    message: &Message,
) {
    let (adapter, host) = (&roles.adapters[protocol], cx.runtime.host);
    (state.enactments_mut().local_mut(protocol)).note_partners(adapter, message);
    // The news of a sender's death comes after its messages.
    let sender = message.agent(adapter.protocol.schemas[message.schema].sender);
    let mut dead = Vec::from_iter(message.agents());
    dead.retain(|&agent| Some(agent) != sender && !host.exists(agent));
    dead.sort();
    dead.dedup();
    for agent in dead {
        let is_its_news = |it: &Mail| it.from == *agent && RoleNews::of(it) == Some(RoleNews::Died);
        if !state.mailbox.messages().iter().any(is_its_news) {
            let local = state.enactments_mut().local_mut(protocol);
            let open = local.opened_with(adapter, agent, message);
            raise_death(state, cx, (roles, protocol), agent, open);
        }
    }
}

fn raise_death(
    state: &mut State,
    cx: &Context,
    (roles, protocol): (&Roles, usize),
    agent: &Sym,
    enactments: impl IntoIterator<Item = Key>,
) {
    for key in enactments {
        let outcome = state.enactments_mut().outcome(roles, protocol, &key);
        let event = Term::structure(&names::PLAYER_DIED, [agent.into(), outcome]);
        events::post(state, cx.program(), Trigger::own(Prefix::Add, event));
    }
}
