//! Keeps an agent's `plays` beliefs in step with the world's players.
//!
//! The beliefs are brought up to date when they are read, one role at a time. So a thousand workers that never ask
//! about each other do not each hold a thousand beliefs.

use std::collections::BTreeSet;

use im::ordmap::DiffItem;

use super::roles::Roles;
use crate::agent::beliefs::{BeliefBase, Insert};
use crate::protocol::RoleId;
use crate::protocol::adapter::{Membership, Standings};
use crate::term::{Annotations, Sym, Term, names};

#[derive(Clone, Default)]
pub(crate) struct Believed {
    /// For some roles, each after its protocol, the standings that the beliefs reflect.
    known: Vec<((usize, RoleId), Standings)>,
    /// The beliefs for the other roles were stored or copied, and may reflect any standings.
    is_unsure: bool,
}

impl Believed {
    pub fn unsure() -> Believed {
        Believed {
            known: Vec::new(),
            is_unsure: true,
        }
    }

    /// For one role, given by its name, or else for all. It raises no event.
    pub fn catch_up(
        &mut self,
        beliefs: &mut BeliefBase,
        (roles, membership): (&Roles, &Membership),
        only: Option<&Sym>,
    ) {
        for (protocol, role) in roles.every_role() {
            let name = &roles.adapters[protocol].protocol.roles[role].name.atom;
            if only.is_some_and(|only| only.as_str() != name) {
                continue;
            }
            for agent in self.take_outdated(beliefs, (roles, membership), (protocol, role)) {
                settle(beliefs, (roles, membership), name, &agent);
            }
        }
    }

    /// The agents about whom the beliefs may be wrong, in the order of joining. From now on they count as right.
    fn take_outdated(
        &mut self,
        beliefs: &mut BeliefBase,
        (roles, membership): (&Roles, &Membership),
        (protocol, role): (usize, RoleId),
    ) -> Vec<Sym> {
        let Some(players) = membership.changed(&roles.adapters[protocol].players) else {
            return Vec::new();
        };
        let (now, mut agents) = (players.standings(role), BTreeSet::new());
        match (self.known.iter_mut()).find(|(it, _)| *it == (protocol, role)) {
            Some((_, old)) => {
                agents.extend(old.diff(now).map(|difference| match difference {
                    DiffItem::Add(agent, _)
                    | DiffItem::Remove(agent, _)
                    | DiffItem::Update {
                        new: (agent, _), ..
                    } => agent.clone(),
                }));
                *old = now.clone();
            }
            None => {
                agents.extend(now.keys().cloned());
                if self.is_unsure {
                    let pattern = roles.plays(Term::var(0), (protocol, role)).without_annots();
                    beliefs.prepare_for(&pattern);
                    let believed = beliefs.clauses_for(&pattern).into_iter();
                    let believed = believed.filter_map(|it| it.head.args().first()?.as_atom());
                    agents.extend(believed.chain(players.declared(role)).cloned());
                }
                self.known.push(((protocol, role), now.clone()));
            }
        }
        let mut agents = Vec::from_iter(agents);
        agents.sort_by_key(|agent| now.get(agent));
        agents
    }
}

/// Makes one belief right. Where two protocols have a role of this name, it serves both.
fn settle(
    beliefs: &mut BeliefBase,
    (roles, membership): (&Roles, &Membership),
    role_name: &str,
    agent: &Sym,
) {
    let literal = Term::structure(&names::PLAYS, [agent.into(), Term::atom(role_name)]);
    let (mut wanted, mut is_wrong) = (Vec::new(), false);
    for (protocol, role) in roles.every_role() {
        let adapter = &roles.adapters[protocol];
        if adapter.protocol.roles[role].name.atom == role_name {
            let (_, annots) = Annotations::split(roles.plays(agent.into(), (protocol, role)));
            let annots = annots.or_own();
            match membership.now(&adapter.players).plays(role, agent) {
                true => wanted.push(annots),
                false => is_wrong |= beliefs.exactly(&literal, &annots).is_some(),
            }
        }
    }
    if let Some(found) = (beliefs.exactly(&literal, &Annotations::own())).filter(|_| is_wrong) {
        beliefs.remove(&found);
    }
    for annots in wanted {
        beliefs.add(&literal, annots, Insert::Last);
    }
}
