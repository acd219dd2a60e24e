//! Two nodes may each create an agent of one name before they hear of the other's.
//!
//! Each node leaves the name with the first that it knew of, and knows the other under an alias. So mail from both
//! arrives, an answer goes to the one that asked, and neither can pass for the other.

use super::routing::Node;
use crate::net::diagnostics::warn;
use crate::syntax::Diagnostic;
use crate::term::Sym;
use crate::world::World;

impl Node {
    /// The name here of the agent that another node calls so.
    pub(super) fn name_here(&self, name: &Sym, node: &Sym) -> Sym {
        let is_it = |alias: &&Sym| self.locate(alias) == Some(node);
        let alias = self.aliases_of(name).find(is_it);
        alias.filter(|_| !is_it(&name)).unwrap_or(name).clone()
    }

    pub(super) fn aliases_of(&self, name: &Sym) -> impl Iterator<Item = &Sym> {
        let all = self.ledger.aliases.iter();
        all.filter(move |(_, own)| *own == name)
            .map(|(alias, _)| alias)
    }

    pub(super) fn note_birth(&mut self, name: Sym, node: &Sym, world: &mut World) {
        let name = match world.knows(&name) {
            true => self.make_alias(name, node, world),
            false => name,
        };
        (self.ledger.whereabouts).insert(name.clone(), Some(node.clone()));
        world.add_elsewhere(name);
    }

    fn make_alias(&mut self, name: Sym, node: &Sym, world: &mut World) -> Sym {
        let mut alias = Sym::new(&format!("{name}_at_{node}"));
        while world.knows(&alias) {
            alias = Sym::new(&format!("{alias}_"));
        }
        let message = format!(
            "the node `{node}` has created another agent `{name}`, which is called `{alias}` here"
        );
        let hint = "give `.create_agent` names that differ from node to node";
        warn(world, Diagnostic::warning(message).hint(hint));
        self.ledger.aliases.insert(alias.clone(), name);
        alias
    }

    /// A name that has become free goes to a namesake, which keeps its alias too.
    /// A player does not get it, as its enactments know it by its alias.
    pub(super) fn pass_name_on(&mut self, name: &Sym, world: &mut World) {
        let heir = self
            .aliases_of(name)
            .filter(|alias| world.parts_played(alias).is_empty())
            .find_map(|alias| self.locate(alias))
            .cloned();
        if heir.is_some() && !world.knows(name) {
            self.ledger.whereabouts.insert(name.clone(), heir);
            world.add_elsewhere(name.clone());
        }
    }

    /// All names here of the agent that another node calls so.
    pub(super) fn names_here(&self, name: &Sym, node: &Sym) -> Vec<Sym> {
        let all = self.aliases_of(name).chain([name]);
        all.filter(|it| self.locate(it) == Some(node))
            .cloned()
            .collect()
    }
}
