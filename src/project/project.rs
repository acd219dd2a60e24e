//! What a project file says, and how that becomes a world.

use std::collections::HashMap;
use std::path::Path;
use std::sync::Arc;

use super::table::Located;
use super::{jason, manifest};
use crate::agent::{Agent, Limits, Program, Roles, Sources, limit_message};
use crate::environment::{self, ChildEnvironment, Medium};
use crate::sources::{Disk, has_extension, read_source};
use crate::syntax::asl::{self, Options};
use crate::syntax::{Diagnostic, has_errors};
use crate::term::{Bindings, Sym, Term};
use crate::world::{Clock, Settings, Supplier, World};

#[derive(Clone, Default)]
pub(crate) struct Project {
    pub disk: Disk,
    pub protocols: Vec<Located>,
    pub groups: Vec<Group>,
    pub deployment: super::Deployment,
    /// The program, and whether the run goes on for as long as it lives.
    pub environment: Option<(environment::Program, bool)>,
    /// Errors about the Java environment of a `.mas2j`, which stand unless something replaces it.
    pub java_environment: Vec<Diagnostic>,
    pub suppliers: Vec<Arc<dyn Supplier>>,
}

/// One entry of a project file: an agent, or several alike.
#[derive(Clone)]
pub(crate) struct Group {
    pub name: Located,
    /// None at all stands for `NAME.asl`.
    pub sources: Vec<Located>,
    pub count: Option<u32>,
    pub roles: Vec<Located>,
    /// Each holds one literal or several, with commas between.
    pub beliefs: Vec<Located>,
    pub goals: Vec<Located>,
    pub verbosity: Option<u8>,
    /// Of an agent that runs outside the project, and is reached over UDP.
    pub address: Option<Located>,
    /// Where such agents reach this one.
    pub listen: Option<Located>,
}

impl Group {
    pub fn new(name: Located) -> Group {
        Group {
            name,
            sources: Vec::new(),
            count: None,
            roles: Vec::new(),
            beliefs: Vec::new(),
            goals: Vec::new(),
            verbosity: None,
            address: None,
            listen: None,
        }
    }

    pub fn agent_names(&self) -> impl Iterator<Item = Sym> {
        let numbered = (1..=self.count.unwrap_or(0))
            .map(|number| Sym::new(&format!("{}{number}", self.name.text)));
        numbered.chain(self.count.is_none().then(|| Sym::intern(&self.name.text)))
    }

    pub fn source_files(&self) -> Vec<Located> {
        let default = || {
            vec![Located {
                text: format!("{}.asl", self.name.text),
                span: self.name.span.clone(),
            }]
        };
        if self.sources.is_empty() && self.address.is_none() {
            default()
        } else {
            self.sources.clone()
        }
    }
}

impl Project {
    /// Opens a `mas.toml`, a `.mas2j`, one `.asl`, or a folder with a project file in it.
    /// The project is of use only if no diagnostic is an error.
    pub fn open(path: &Path, diagnostics: &mut Vec<Diagnostic>) -> Project {
        let path = &if path.is_dir() {
            project_file_in(path)
        } else {
            path.to_owned()
        };
        let mut project = Project::default();
        project.disk.folder = path.parent().unwrap_or(Path::new("")).to_owned();
        let source = match read_source(path, &Limits::default()) {
            Ok(source) => source,
            Err(error) => {
                let needs_start =
                    error.hint.is_none() && path.ends_with("mas.toml") && !path.exists();
                let start =
                    "name a project or an .asl file, or start a project with `ragent new FOLDER`";
                diagnostics.push(if needs_start {
                    error.hint(start)
                } else {
                    error
                });
                return project;
            }
        };
        match path
            .extension()
            .unwrap_or_default()
            .to_ascii_lowercase()
            .to_str()
        {
            Some("toml") => manifest::read(&source, &mut project, diagnostics),
            Some("mas2j") => jason::read(&source, &mut project, diagnostics),
            Some("asl") => {
                let located = |text: Option<&std::ffi::OsStr>| Located {
                    text: text.unwrap_or_default().to_string_lossy().into(),
                    span: source.span(0..0),
                };
                project.groups.push(Group {
                    sources: vec![located(path.file_name())],
                    ..Group::new(located(path.file_stem()))
                });
            }
            _ => diagnostics.push(
                Diagnostic::error(format!("{} is not a project", source.name))
                    .hint("give a mas.toml, a Jason .mas2j or one .asl file"),
            ),
        }
        if project.groups.is_empty() && !has_errors(diagnostics) {
            diagnostics.push(
                Diagnostic::error(format!("{} names no agent", source.name))
                    .hint("add a table such as [agents.bob], which runs bob.asl"),
            );
        }
        project
    }

    /// Loads every source and creates the agents. The world is of use only if no diagnostic is an error.
    pub fn world(&self, seed: u64, clock: Clock, diagnostics: &mut Vec<Diagnostic>) -> World {
        diagnostics.extend(self.java_environment.iter().cloned());
        let settings = Settings {
            sources: self.disk.clone(),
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
        };
        let mut world = World::new(settings, seed, clock);
        let outside = self.groups.iter().filter(|group| group.address.is_some());
        for name in outside.flat_map(Group::agent_names) {
            world.add_elsewhere(name);
        }
        let mut programs: HashMap<(Vec<String>, _), Arc<Program>> = HashMap::new();
        for (group, roles) in self.groups.iter().zip(&self.roles(diagnostics)) {
            if group.address.is_some() {
                continue;
            }
            let files = group.source_files();
            let key = (
                files.iter().map(|file| file.text.clone()).collect(),
                roles.as_ref().map(Arc::as_ptr),
            );
            let program = programs
                .entry(key)
                .or_insert_with(|| {
                    Arc::new(self.program(&files, roles.as_ref(), world.settings(), diagnostics))
                })
                .clone();
            let (mut beliefs, mut goals) = (
                self.literals(&group.beliefs, diagnostics),
                self.literals(&group.goals, diagnostics),
            );
            if let Some(roles) = roles {
                group.expand_literals(roles, &mut beliefs, &mut goals, diagnostics);
            }
            if world.population() + group.count.unwrap_or(1) as usize
                > self.disk.limits.agents as usize
            {
                let message = limit_message(
                    "there are too many agents",
                    "agents",
                    self.disk.limits.agents,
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
                    agent.state.rare().verbosity = group.verbosity;
                }
                world.add(agent);
            }
        }
        // Programs that share a file share its mistakes.
        let mut seen = std::collections::HashSet::new();
        diagnostics.retain(|diagnostic| seen.insert(diagnostic.to_string()));
        world
    }

    /// Starts the environment's process, if the project has one.
    pub fn start_environment(&self) -> Result<Option<Box<dyn Medium>>, Diagnostic> {
        let Some((program, keep_alive)) = &self.environment else {
            return Ok(None);
        };
        Ok(Some(Box::new(ChildEnvironment::start(
            program,
            *keep_alive,
        )?)))
    }

    fn program(
        &self,
        files: &[Located],
        roles: Option<&Arc<Roles>>,
        settings: &Settings,
        diagnostics: &mut Vec<Diagnostic>,
    ) -> Program {
        let read = |file: &Located| {
            self.disk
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
            max_nesting: self.disk.limits.source_nesting,
            at_load: true,
            namespace: None,
        };
        let mut literals = Vec::new();
        for Located { text, span } in written {
            let is_verbatim = span.text() == text;
            let text = text.trim_end().trim_end_matches('.');
            let place = if is_verbatim {
                span.source
                    .span(span.range().start..span.range().start + text.len())
            } else {
                asl::loose_text(&span.to_string(), text)
            };
            let list = asl::parse_terms(&place, &options)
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

/// `mas.toml`, or else the folder's only `.mas2j`.
pub(crate) fn project_file_in(folder: &Path) -> std::path::PathBuf {
    let entries = std::fs::read_dir(folder)
        .into_iter()
        .flatten()
        .flatten()
        .map(|entry| entry.file_name());
    let jason: Vec<_> = entries
        .filter(|name| has_extension(Path::new(name), "mas2j"))
        .collect();
    let folder = if folder == Path::new(".") {
        Path::new("")
    } else {
        folder
    };
    match jason.as_slice() {
        [only] if !folder.join("mas.toml").exists() => folder.join(only),
        _ => folder.join("mas.toml"),
    }
}
