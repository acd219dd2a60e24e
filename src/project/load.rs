//! Loads a project's sources, and makes a world of its agents.

use std::collections::HashMap;
use std::sync::Arc;

use super::group::Group;
use super::project::Project;
use super::table::Located;
use crate::agent::{Agent, Program, Roles, Sources};
use crate::limits::limit_message;
use crate::syntax::Diagnostic;
use crate::syntax::asl::{self, Options};
use crate::term::{Bindings, Term};
use crate::world::{Clock, Settings, World};

impl Project {
    /// Loads every source and creates the agents. The world is of use only if no diagnostic is an error.
    pub fn world(&self, seed: u64, clock: Clock, diagnostics: &mut Vec<Diagnostic>) -> World {
        diagnostics.extend(self.unless_replaced.iter().cloned());
        let (repertoire, roles) = self.roles(diagnostics);
        let settings = Settings {
            repertoire: Arc::new(repertoire),
            sources: self.sources.clone(),
            suppliers: self.suppliers.clone(),
            nodes: self
                .deployment
                .nodes
                .iter()
                .map(|node| node.name.clone())
                .collect(),
            node: None,
            incarnation: 0,
            retire_after: self.deployment.retire_after,
            lists_names_as_java: self.is_jasons,
        };
        let mut world = World::new(settings, seed, clock);
        let outside = self.groups.iter().filter(|group| group.address.is_some());
        for name in outside.flat_map(Group::agent_names) {
            world.add_elsewhere(name);
        }
        let mut programs: HashMap<(Vec<String>, _, bool), Arc<Program>> = HashMap::new();
        for (group, roles) in self.groups.iter().zip(&roles) {
            if group.address.is_some() {
                continue;
            }
            let files = group.source_files();
            let key = (
                files.iter().map(|file| file.text.clone()).collect(),
                roles.as_ref().map(Arc::as_ptr),
                group.is_outside,
            );
            let program = programs
                .entry(key)
                .or_insert_with(|| {
                    let mut program =
                        self.program(&files, roles.as_ref(), world.settings(), diagnostics);
                    program.is_outside = group.is_outside;
                    Arc::new(program)
                })
                .clone();
            let mut beliefs = self.literals(&group.beliefs, diagnostics);
            let mut goals = self.literals(&group.goals, diagnostics);
            if let Some(roles) = program.roles() {
                group.expand_literals(roles, &mut beliefs, &mut goals, diagnostics);
            }
            if world.population() + group.count.unwrap_or(1) as usize
                > self.sources.limits.agents as usize
            {
                let message = limit_message(
                    "there are too many agents",
                    "agents",
                    self.sources.limits.agents,
                );
                diagnostics.push(Diagnostic::error(message).at(&group.name.span, "with these"));
                continue;
            }
            for name in group.agent_names() {
                if world.knows(&name) {
                    diagnostics.push(
                        Diagnostic::error(format!("two agents are called `{name}`"))
                            .at(&group.name.span, "the second"),
                    );
                    break;
                }
                let mut agent = Agent::new(name, program.clone(), &beliefs, &goals, seed);
                if group.verbosity.is_some() {
                    agent.set_verbosity(group.verbosity);
                }
                if self.is_jasons {
                    beliefs.iter().rev().for_each(|it| agent.move_last(it));
                }
                agent.set_options(group.options);
                world.add(agent);
                if world.has_run_out() {
                    return world;
                }
            }
        }
        // Programs that share a file share its mistakes.
        let mut seen = std::collections::HashSet::new();
        diagnostics.retain(|diagnostic| seen.insert(diagnostic.to_string()));
        world
    }

    fn program(
        &self,
        files: &[Located],
        roles: Option<&Arc<Roles>>,
        settings: &Settings,
        diagnostics: &mut Vec<Diagnostic>,
    ) -> Program {
        let read = |file: &Located| {
            self.sources
                .read(&file.text, None)
                .map_err(|error| diagnostics.push(error.at(&file.span, "the agent's source")))
                .ok()
        };
        let sources: Vec<_> = files.iter().filter_map(read).collect();
        let (program, found) = settings.load_program(&sources, roles);
        diagnostics.extend(found);
        program
    }

    fn literals(&self, written: &[Located], diagnostics: &mut Vec<Diagnostic>) -> Vec<Term> {
        let options = Options {
            max_nesting: self.sources.limits.source_nesting,
            at_load: true,
            namespace: None,
        };
        let mut literals = Vec::new();
        for Located { text, span } in written {
            let is_verbatim = span.text() == text;
            let text = text.trim_end().trim_end_matches('.');
            let code = if is_verbatim {
                span.source
                    .span(span.range().start..span.range().start + text.len())
            } else {
                asl::loose_text(&span.to_string(), text)
            };
            let list = asl::parse_terms(&code, &options)
                .map_err(|error| diagnostics.push(error))
                .map(|clause| clause.term)
                .unwrap_or_default();
            let mut bindings = Bindings::default();
            bindings.allocate(list.var_count());
            for item in list.items() {
                match bindings.export(item, 0) {
                    literal if literal.is_literal() => literals.push(literal),
                    other => diagnostics.push(
                        Diagnostic::error(format!(
                            "`{}` cannot be a belief or a goal",
                            other.brief()
                        ))
                        .at(span, "not a literal"),
                    ),
                }
            }
        }
        literals
    }
}
