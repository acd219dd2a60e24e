//! A Jason `.mas2j` as a project.

use std::path::Path;
use std::sync::Arc;

use super::group::Group;
use super::project::Project;
use super::table::Located;
use crate::sources::ProjectSources;
use crate::syntax::Diagnostic;
use crate::syntax::mas2j::{Mas2jAgent, parse_mas2j};
use crate::term::{Source, Span};

/// Options that only concern Jason's own runtime.
const IGNORED_OPTIONS: &[&str] = &[
    "nrcbp",
    "synchronised",
    "mindinspector",
    "qcache",
    "qprofiling",
    "tro",
    "cycles",
    "cycles_sense",
    "cycles_deliberate",
    "cycles_act",
];

pub(super) fn read(source: &Arc<Source>, project: &mut Project, diagnostics: &mut Vec<Diagnostic>) {
    let (parsed, errors) = parse_mas2j(source);
    diagnostics.extend(errors);
    for (key, class) in &parsed.classes {
        let is_replaceable = matches!(key.text(), "environment" | "agentArchClass");
        if is_replaceable {
            &mut project.java_environment
        } else {
            &mut *diagnostics
        }
        .extend(explain_class(key, class));
    }
    let home = Path::new(&source.name)
        .parent()
        .and_then(|home| home.strip_prefix(&project.sources.folder).ok());
    let home = home.unwrap_or(Path::new(""));
    project.sources.source_path.extend(
        [""].into_iter()
            .chain(parsed.source_path.iter().map(Span::text))
            .map(|folder| home.join(folder)),
    );
    project
        .groups
        .extend(parsed.agents.iter().map(|agent| group(agent, diagnostics)));
}

/// Takes the agents of a `.mas2j` into a `mas.toml`.
pub(super) fn import(file: &Located, project: &mut Project, diagnostics: &mut Vec<Diagnostic>) {
    let ProjectSources {
        files,
        folder,
        limits,
        ..
    } = &project.sources;
    match files.source_within(&folder.join(&file.text), limits) {
        Ok(source) => read(&source, project, diagnostics),
        Err(error) => diagnostics.push(error.at(&file.span, "imported here")),
    }
}

fn group(agent: &Mas2jAgent, diagnostics: &mut Vec<Diagnostic>) -> Group {
    let mut group = Group::new(Located::from(&agent.name));
    group.sources = agent.sources.iter().map(Located::from).collect();
    // Jason numbers agents only when there are several.
    group.count = agent
        .count
        .as_ref()
        .map(|(count, _)| u32::try_from(*count).unwrap_or(u32::MAX))
        .filter(|&count| count != 1);
    for (key, value) in &agent.options {
        let unescaped = Located {
            text: value.text().replace("\\\"", "\""),
            span: value.clone(),
        };
        match key.text() {
            "beliefs" => group.beliefs.push(unescaped),
            "goals" => group.goals.push(unescaped),
            "verbose" => group.verbosity = value.text().parse().ok(),
            known if IGNORED_OPTIONS.contains(&known) => {}
            other => diagnostics.push(
                Diagnostic::warning(format!("the option `{other}` has no effect here"))
                    .at(key, "ignored")
                    .suggest(other, ["beliefs", "goals", "verbose"]),
            ),
        }
    }
    group
}

/// `None` for the classes that are Jason's defaults.
fn explain_class(key: &Span, class: &Span) -> Option<Diagnostic> {
    let instead = match (key.text(), class.text()) {
        (
            _,
            "jason.environment.Environment"
            | "jason.asSemantics.Agent"
            | "jason.architecture.AgArch",
        ) => {
            return None;
        }
        (_, "jason.bb.DefaultBeliefBase" | "jason.bb.IndexedBB") => return None,
        ("environment" | "agentArchClass", _) => {
            "write the environment in any language, and name it in a mas.toml under [environment], beside `import = \"this.mas2j\"`; see docs/environments.md"
        }
        ("beliefBaseClass", _) => {
            "remove it: beliefs are always indexed, and `ragent run --state DIR` keeps them on disk"
        }
        ("agentClass", _) => {
            "say the same in plans: `+!kqml_received` filters messages, and contexts and `[atomic]` steer selection"
        }
        ("executionControl", _) => {
            "remove it: runs are repeatable, and `ragent repl` steps through them"
        }
        _ => "write out the plans that the directive would make, or use a built-in goal pattern",
    };
    Some(
        Diagnostic::error(format!(
            "`{}` is a Java class, which cannot run here",
            class.text()
        ))
        .at(class, format!("the {}", key.text()))
        .hint(instead),
    )
}
