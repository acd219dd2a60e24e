//! Makes the agents that others create or clone, and finds names for them.

use super::output::Output;
use super::world::World;
use crate::agent::{Agent, Workspace};
use crate::limits::limit_message;
use crate::syntax::Diagnostic;
use crate::term::Sym;

impl World {
    /// `is_given` if the program has written the name, and not a variable.
    pub(super) fn create(
        &mut self,
        (wanted, is_given): (&Sym, bool),
        source: Option<String>,
        mut roles: Vec<String>,
        workspace: &mut Workspace,
    ) -> Result<Sym, String> {
        if !roles.is_empty() && self.settings().repertoire.is_empty() {
            let warning = "`.create_agent` ignores `roles`, as the project has no protocol";
            self.push_output(Output::Warning(Diagnostic::warning(warning).into()));
            roles.clear();
        }
        let parts = roles.iter().map(|role| self.part_written(role));
        let parts = parts.collect::<Result<Vec<_>, _>>()?;
        let program = self.program_at(source)?;
        let program = self.program_with(&program, &parts)?;
        let name = match is_given || program.roles().is_none() {
            true => self.free_name(wanted, is_given),
            // Enactments outlast their players, so a new player must not pass for an earlier one.
            false => self.unused_name(wanted, self.settings().node.is_none()),
        };
        let agent = Agent::created(name, program, self.seed(), self.membership());
        let name = self.admit(agent)?;
        for part in parts {
            self.play(&name, part, true, workspace)?;
        }
        Ok(name)
    }

    /// An agent that plays no role.
    pub(super) fn create_plain(
        &mut self,
        name: &Sym,
        source: Option<String>,
    ) -> Result<Sym, String> {
        self.create((name, true), source, Vec::new(), &mut Workspace::default())
    }

    pub(super) fn free_name(&mut self, wanted: &Sym, is_given: bool) -> Sym {
        let is_node = self.settings().node.is_some();
        if !self.knows(wanted) && (is_given || !is_node) {
            return wanted.clone();
        }
        if is_node {
            // Any node may want `agent`, which is the name for `_`.
            return self.unused_name(wanted, wanted.as_str() != "agent");
        }
        // A long run of taken suffixes is jumped over, or creating many agents of one name would be quadratic.
        let suffixes = (1..16).chain(self.agents_added().max(16)..);
        let mut names = suffixes.map(|suffix| Sym::new(&format!("{wanted}_{suffix}")));
        (names.find(|name| !self.knows(name))).unwrap_or_else(|| wanted.clone())
    }

    /// One that this world has never made before.
    fn unused_name(&mut self, wanted: &Sym, may_be_bare: bool) -> Sym {
        let node = self.settings().node.clone();
        loop {
            let name = self
                .made_names_mut()
                .next(wanted, node.as_ref(), may_be_bare);
            if !self.knows(&name) {
                return name;
            }
        }
    }

    /// Adds a new agent, unless there are too many.
    pub(super) fn admit(&mut self, mut agent: Agent) -> Result<Sym, String> {
        let (name, most) = (agent.name().clone(), self.limits().agents);
        if self.population() >= most as usize {
            return Err(limit_message("there are too many agents", "agents", most));
        }
        agent.skip_fresh_keys(self.keys_made());
        self.add(agent);
        self.push_output(Output::Born(name.clone()));
        Ok(name)
    }
}
