//! A JaCaMo `.jcm` as a project. Only its agents can run here.

use std::collections::HashSet;
use std::path::PathBuf;
use std::sync::Arc;

use super::group::Group;
use super::jason;
use super::project::{Project, folder_of};
use super::table::Located;
use crate::sources::has_extension;
use crate::syntax::jcm::{JcmAgent, Setting, parse_jcm};
use crate::syntax::{Diagnostic, unquoted};
use crate::term::{Source, Span};

const SETTINGS: [&str; 6] = [
    "asl-path",
    "class-path",
    "java-path",
    "org-path",
    "platform",
    "package",
];
/// The ways in which JaCaMo runs its agents and inspects them.
const OWN_PLATFORMS: [&str; 6] = [
    "local",
    "centralised",
    "jade",
    "cartago",
    "moise",
    "jacamo.platform.",
];
/// Files that use each other twice over would take exponential time.
const MOST_FILES: usize = 1000;

struct Reader<'r> {
    project: &'r mut Project,
    diagnostics: &'r mut Vec<Diagnostic>,
    names_taken: HashSet<String>,
    /// The files whose `uses` led here.
    open: Vec<PathBuf>,
    files_read: usize,
}

pub(super) fn read(source: &Arc<Source>, project: &mut Project, diagnostics: &mut Vec<Diagnostic>) {
    project.sources.is_jacamos = true;
    let mut reader = Reader {
        project,
        diagnostics,
        names_taken: HashSet::new(),
        open: Vec::new(),
        files_read: 0,
    };
    reader.file(source);
}

impl Reader<'_> {
    fn file(&mut self, source: &Arc<Source>) {
        let parsed = match parse_jcm(source) {
            Ok(parsed) => parsed,
            Err(error) => return self.diagnostics.push(error),
        };
        let homes = jason::begin(source, self.project);
        (self.open).push(self.project.sources.files.identity(source.name.as_ref()));
        for used in &parsed.uses {
            if let Err(error) = self.follow(used) {
                self.diagnostics.push(error.at(used, "used here"));
            }
        }
        self.open.pop();
        for (kind, name) in &parsed.parts {
            self.diagnostics.push(match kind.text() {
                "workspace" => jason::refuse_cartago(name, "workspace"),
                other => refuse_moise(name, other),
            });
        }
        (parsed.settings.iter()).for_each(|setting| self.setting(setting, &homes));
        let usual = homes
            .iter()
            .flat_map(|home| ["src/agt", "src/agt/inc"].map(|it| home.join(it)));
        self.project.sources.source_path.extend(usual);
        (parsed.agents.iter()).for_each(|agent| self.agent(agent, parsed.parts.is_empty()));
    }

    fn follow(&mut self, used: &Span) -> Result<(), Diagnostic> {
        let mut path = folder_of(&used.source).join(used.text().replace('\\', "/"));
        if !has_extension(&path, "jcm") {
            path.as_mut_os_string().push(".jcm");
        }
        let sources = &self.project.sources;
        if self.open.contains(&sources.files.identity(&path)) {
            return Err(Diagnostic::error(format!("{} uses itself", path.display())));
        }
        self.files_read += 1;
        if self.files_read > MOST_FILES {
            return Err(Diagnostic::error(format!(
                "a project may use at most {MOST_FILES} files"
            )));
        }
        let source = sources.files.source_within(&path, &sources.limits)?;
        crate::term::deep(|| self.file(&source));
        Ok(())
    }

    fn setting(&mut self, (key, values): &Setting, homes: &[PathBuf]) {
        match key.text() {
            "asl-path" => self
                .project
                .sources
                .source_path
                .extend(jason::paths(homes, values)),
            "class-path" => {
                let entries = jason::paths(&[folder_of(&key.source)], values);
                self.project
                    .java_settings(&key.source)
                    .class_path
                    .extend(entries);
            }
            "platform" | "package" => {
                let is_own = |value: &&Span| {
                    OWN_PLATFORMS
                        .iter()
                        .any(|own| value.text().starts_with(own))
                };
                for value in values.iter().filter(|value| !is_own(value)) {
                    let warning = format!("the {} `{}` is left out", key.text(), value.text());
                    self.diagnostics
                        .push(Diagnostic::warning(warning).at(value, "this needs JaCaMo"));
                }
            }
            "java-path" | "org-path" => {}
            other => self.diagnostics.push(
                Diagnostic::error(format!("a project has no setting `{other}`"))
                    .at(key, "unknown setting")
                    .suggest(other, SETTINGS),
            ),
        }
    }

    /// If the file declares workspaces or organisations, those have been refused already.
    fn agent(&mut self, agent: &JcmAgent, must_refuse: bool) {
        let mut group = Group::new(Located::from(&agent.name));
        group.sources = agent.sources.iter().map(jason::source_file).collect();
        let mut names = Vec::new();
        for (key, value) in
            (agent.settings.iter()).flat_map(|(key, all)| all.iter().map(move |it| (key, it)))
        {
            let refusal = match key.text() {
                "focus" => must_refuse.then(|| jason::refuse_cartago(value, "artifact")),
                "join" => must_refuse.then(|| jason::refuse_cartago(value, "workspace")),
                "roles" => must_refuse.then(|| refuse_moise(value, "role")),
                "ag-class" => jason::explain_class("agentClass", value),
                "ag-arch" => jason::explain_class("agentArchClass", value),
                "ag-bb-class" => jason::explain_class("beliefBaseClass", value),
                "instances" => instance(value, &mut group, &mut names),
                _ => {
                    self.option(&mut group, key, value);
                    None
                }
            };
            self.diagnostics.extend(refusal);
        }
        if names.is_empty() {
            return jason::add_group(group, &mut self.names_taken, self.project, self.diagnostics);
        }
        group.sources = group.source_files();
        for name in names {
            let group = Group {
                name,
                ..group.clone()
            };
            jason::add_group(group, &mut self.names_taken, self.project, self.diagnostics);
        }
    }

    fn option(&mut self, group: &mut Group, key: &Span, value: &Span) {
        match key.text() {
            "beliefs" => group.beliefs.push(value.into()),
            "goals" => group.goals.push(value.into()),
            _ => jason::set_option(group, key, &unquoted(value), self.diagnostics),
        }
    }
}

/// A number of agents, or the name of one.
fn instance(value: &Span, group: &mut Group, names: &mut Vec<Located>) -> Option<Diagnostic> {
    let text = value.text();
    if let Ok(count) = text.parse() {
        jason::set_count(group, count);
    } else if text.starts_with(char::is_alphabetic) && !text.contains([' ', '(']) {
        names.push(value.into());
    } else {
        let error = Diagnostic::error(format!("`{text}` is neither a number of agents nor a name"));
        return Some(error.at(value, "in `instances`"));
    }
    None
}

fn refuse_moise(name: &Span, what: &str) -> Diagnostic {
    Diagnostic::error(format!(
        "the {what} `{}` needs Moise, which cannot run here",
        name.text()
    ))
    .at(name, format!("the {what}"))
    .hint("roles and duties can be said with protocols and commitments; see docs/protocols.md")
}
