//! Agents take up roles, leave them and die, here or elsewhere. This keeps the players, and spreads the news.

use std::borrow::Cow;
use std::sync::Arc;

use super::audience::Audience;
use super::output::Output;
use super::world::World;
use crate::agent::enactment::find_role;
use crate::agent::{Agent, Part, RoleNews, Workspace};
use crate::protocol::adapter::Players;
use crate::snapshot::{Standing, Turnover};
use crate::term::Sym;

impl World {
    /// Those of the protocol with this index in the project.
    pub fn players(&self, protocol: usize) -> &Players {
        (self.membership()).now(&self.settings().repertoire.players[protocol])
    }

    /// A role as a program writes it.
    pub(super) fn part_written(&self, role: &str) -> Result<Part, String> {
        find_role(role, &self.settings().repertoire.protocols).map_err(|error| {
            let hints = error.hint.iter();
            hints.fold(error.message.clone(), |all, hint| format!("{all}; {hint}"))
        })
    }

    /// For an agent here. To take up a role twice, or to leave one that it does not play, changes nothing.
    /// What the agent does meanwhile is left in the workspace.
    pub(super) fn play(
        &mut self,
        agent: &Sym,
        part: Part,
        is_playing: bool,
        workspace: &mut Workspace,
    ) -> Result<(), String> {
        if is_playing {
            self.enable_part(agent, part, workspace)?;
        }
        if self.players(part.0).plays(part.1, agent) == is_playing {
            return Ok(());
        }
        if let Some((agent, view)) = self.parts_for_visit(agent) {
            agent.set_playing(&view, workspace, part, is_playing);
        }
        self.push_output(Output::Plays {
            agent: agent.clone(),
            part,
            is_playing,
        });
        self.note_playing(agent, part, is_playing);
        Ok(())
    }

    /// A program is compiled for the roles that it names. For any other, it has to be compiled again.
    fn enable_part(
        &mut self,
        name: &Sym,
        part: Part,
        workspace: &mut Workspace,
    ) -> Result<(), String> {
        let old = self
            .agent(name)
            .ok_or("the agent is gone")?
            .program()
            .clone();
        let (new, keys_made) = (self.program_with(&old, &[part])?, self.keys_made());
        if !Arc::ptr_eq(&old, &new)
            && let Some((agent, view)) = self.parts_for_visit(name)
        {
            agent.recast(new, &view, workspace)?;
            agent.skip_fresh_keys(keys_made);
            self.note_new_program(name);
        }
        Ok(())
    }

    /// For an agent here or elsewhere.
    pub fn note_playing(&mut self, agent: &Sym, (protocol, role): Part, is_playing: bool) {
        let players = self.players(protocol);
        let is_news = players.plays(role, agent) != is_playing;
        let (standing, news) = match is_playing {
            true => (players.newcomer(role), RoleNews::Joined),
            false => (Standing::Left, RoleNews::Left),
        };
        if is_news || !players.has_played(role, agent) {
            self.players_mut(protocol).set(role, agent, standing);
        }
        if is_news {
            self.spread(news, agent, &[(protocol, role)]);
        }
    }

    /// The roles that an agent plays or has left.
    pub fn parts_played(&self, agent: &Sym) -> Vec<Part> {
        let has_played = |&(protocol, role): &Part| self.players(protocol).has_played(role, agent);
        let parts = self.settings().repertoire.parts();
        parts.filter(has_played).collect()
    }

    /// For an agent here or elsewhere.
    pub fn note_death_of_player(&mut self, agent: &Sym) {
        let played = self.parts_played(agent);
        for &(protocol, role) in &played {
            let was_playing = self.players(protocol).plays(role, agent);
            self.players_mut(protocol).set(role, agent, Standing::Dead);
            if was_playing {
                self.spread(RoleNews::Left, agent, &[(protocol, role)]);
            }
        }
        for parts in played.chunk_by(|a, b| a.0 == b.0) {
            self.spread(RoleNews::Died, agent, parts);
        }
    }

    /// Tells those who care, of the first of these roles that they care about.
    fn spread(&mut self, news: RoleNews, player: &Sym, parts: &[Part]) {
        self.catch_up_on_players();
        for name in self.audience() {
            let heeds = |part: &&Part| {
                let agent = self.agent(&name);
                agent.is_some_and(|agent| agent.heeds(news, player, **part))
            };
            if let Some(&part) = parts.iter().find(heeds) {
                let names = self.settings().repertoire.names_of(part);
                self.post_traced(news.letter(player, name, &names));
            }
        }
    }

    /// The agents that may care about the players of their protocols, in order of name.
    fn audience(&mut self) -> Vec<Sym> {
        let is_crowd = self.is_crowd();
        let (scheduler, common, kept) = self.parts_for_news();
        let audience = kept.take().filter(|_| is_crowd);
        let mut audience = audience.unwrap_or_else(|| Audience::of(scheduler));
        let agent = |name: &Sym| scheduler.agent(common.roster.id_of(name)?);
        let may_heed = |name: &Sym| agent(name).is_some_and(Agent::may_heed_players);
        let members = Vec::from_iter(audience.members(scheduler, may_heed).iter().cloned());
        *kept = is_crowd.then_some(audience);
        members
    }

    pub(super) fn catch_up_on_players(&mut self) {
        if self.membership().has_changed() && !self.is_crowd() {
            let (scheduler, common, _) = self.parts_for_news();
            (scheduler.agents_mut()).for_each(|it| it.catch_up_on_players(&common.membership));
        }
    }

    /// The agent with all its `plays` beliefs, which in a crowd it may lack.
    pub fn up_to_date<'a>(&self, agent: &'a Agent) -> Cow<'a, Agent> {
        let mut agent = Cow::Borrowed(agent);
        if self.membership().has_changed() {
            agent.to_mut().catch_up_on_players(self.membership());
        }
        agent
    }

    pub(super) fn stored_players(&self) -> Option<Vec<Turnover>> {
        let repertoire = &self.settings().repertoire;
        let turnover = |(protocol, at_start): (usize, &Arc<Players>)| {
            let players = self.membership().changed(at_start)?;
            let parts = repertoire.parts().filter(|part| part.0 == protocol);
            let standings = parts.flat_map(|part| {
                let (_, role) = repertoire.names_of(part);
                let standings = players.standings(part.1).iter();
                standings.map(move |(agent, standing)| (role.clone(), agent.clone(), *standing))
            });
            Some(Turnover {
                protocol: Sym::new(&repertoire.protocols[protocol].name.atom),
                standings: standings.collect(),
            })
        };
        let all = repertoire.players.iter().enumerate();
        (self.membership().has_changed()).then(|| all.filter_map(turnover).collect())
    }

    /// What is said of a protocol or a role that the project no longer has is dropped.
    pub(super) fn restore_players(&mut self, stored: Vec<Turnover>) {
        let repertoire = self.settings().repertoire.clone();
        for Turnover {
            protocol,
            standings,
        } in stored
        {
            for (role, agent, standing) in standings {
                if let Some((protocol, role)) = repertoire.part_named(&protocol, &role) {
                    self.players_mut(protocol).set(role, &agent, standing);
                }
            }
        }
    }
}
