//! What the world does to an agent, and asks of it, when players join, leave and die.

use super::cycle::{self, RoleNews, Workspace};
use super::enactment::{Part, wrap};
use super::handle::Agent;
use super::host::Host;
use crate::protocol::adapter::Membership;
use crate::term::{Prefix, Sym, Term, names};

impl Agent {
    /// Has it take up or leave a role that its program can play.
    pub fn set_playing(
        &mut self,
        host: &dyn Host,
        workspace: &mut Workspace,
        part: Part,
        is_playing: bool,
    ) {
        self.within_cycle(host, workspace, |state, cx| {
            cycle::set_playing(state, cx, part, is_playing)
        });
    }

    /// Brings its `plays` beliefs up to date, with no events.
    pub fn catch_up_on_players(&mut self, membership: &Membership) {
        if let Some(roles) = self.program.roles() {
            self.state.catch_up_on_players(roles, membership, None);
        }
    }

    /// Makes its fresh keys differ from those of an earlier agent of its name.
    pub fn skip_fresh_keys(&mut self, count: u64) {
        if let Some(enactments) = &mut self.state.enactments {
            enactments.set_fresh_count(enactments.fresh_count().max(count));
        }
    }

    /// False only if [`Agent::heeds`] is false for all news.
    pub fn may_heed_players(&self) -> bool {
        let Some(roles) = self.program.roles() else {
            return false;
        };
        let has_plan = |prefix, literal: &Term| self.library().is_relevant(prefix, literal);
        let plays = Term::structure(&names::PLAYS, (0..2).map(Term::var));
        [&plays, roles.any_death(0), &any_enabled()]
            .into_iter()
            .any(|literal| self.may_wait_for(literal))
            || has_plan(Prefix::Add, &plays)
            || has_plan(Prefix::Delete, &plays)
            || has_plan(Prefix::Add, roles.any_death(0))
    }

    /// Whether a plan or a wait may care. The others need no message.
    pub fn heeds(&self, news: RoleNews, player: &Sym, (in_project, role): Part) -> bool {
        let roles = self.program.roles();
        let Some((roles, protocol)) =
            roles.and_then(|roles| Some((roles, roles.protocol_numbered(in_project)?)))
        else {
            return false;
        };
        let adapter = &roles.adapters[protocol];
        let heeds = |prefix, literal: &Term| {
            self.library().has_candidate(prefix, literal) || self.may_wait_for(literal)
        };
        let prefix = match news {
            RoleNews::Joined => Prefix::Add,
            RoleNews::Left => Prefix::Delete,
            RoleNews::Died => {
                // Two that can play only the same role never share an enactment.
                let mut others = (0..adapter.protocol.roles.len()).filter(|&it| it != role);
                return others.any(|it| adapter.plays(it))
                    && heeds(Prefix::Add, roles.any_death(protocol));
            }
        };
        let mut schemas = adapter.protocol.schemas.iter();
        let may_address =
            schemas.any(|it| adapter.plays(it.sender) && it.receivers.contains(&role));
        let plays = roles.plays(player.into(), (protocol, role));
        heeds(prefix, &plays.without_annots()) || may_address && self.may_wait_for(&any_enabled())
    }

    /// Sub-plans count as waits, as the library does not list them.
    fn may_wait_for(&self, literal: &Term) -> bool {
        self.circumstance().has_scopes() || self.waits().may_watch(literal)
    }
}

fn any_enabled() -> Term {
    wrap(&names::ENABLED, Term::var(0))
}
