//! A Jason `.mas2j` as a project.

use std::collections::HashSet;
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
    "cycles",
    "cycles_sense",
    "cycles_deliberate",
    "cycles_act",
];

pub(super) fn read(source: &Arc<Source>, project: &mut Project, diagnostics: &mut Vec<Diagnostic>) {
    let (parsed, errors) = parse_mas2j(source);
    diagnostics.extend(errors);
    project.is_jasons = true;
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
    let mut taken = HashSet::new();
    for agent in &parsed.agents {
        let mut group = group(agent, diagnostics);
        if group.count.is_none() && !taken.insert(group.name.text.clone()) {
            rename(&mut group, &mut taken, diagnostics);
        }
        project.groups.push(group);
    }
}

/// As in Jason, a second agent `a` is called `a_1`.
fn rename(group: &mut Group, taken: &mut HashSet<String>, diagnostics: &mut Vec<Diagnostic>) {
    group.sources = group.source_files();
    let name = &mut group.name;
    let mut numbered = (1..).map(|number: u32| format!("{}_{number}", name.text));
    let free = numbered
        .find(|it| taken.insert(it.clone()))
        .unwrap_or_default();
    let warning = Diagnostic::warning(format!("two agents are called `{}`", name.text));
    diagnostics.push(warning.at(&name.span, format!("this one becomes `{free}`")));
    name.text = free;
}

/// A name without an extension stands for an `.asl` file, and Windows paths work everywhere.
fn source(written: &Span) -> Located {
    let mut text = written.text().replace('\\', "/");
    let is_quoted = written.source.text[..written.range().start].ends_with('"');
    if !is_quoted && Path::new(&text).extension().is_none() {
        text.push_str(".asl");
    }
    Located {
        text,
        span: written.clone(),
    }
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
    group.sources = agent.sources.iter().map(source).collect();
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
            "intBels" => {
                group.options.new_focus =
                    choice(value, &["sameFocus", "newFocus"], diagnostics) == "newFocus"
            }
            // `retrieve` differs from `discard` only for an agent class written in Java.
            "events" => {
                group.options.requeues =
                    choice(value, &["discard", "requeue", "retrieve"], diagnostics) == "requeue"
            }
            "tro" => group.options.keeps_recursion = value.text() != "true",
            known if IGNORED_OPTIONS.contains(&known) => {}
            other => diagnostics.push(
                Diagnostic::warning(format!("the option `{other}` has no effect here"))
                    .at(key, "ignored")
                    .suggest(other, ["beliefs", "goals", "verbose", "intBels", "events"]),
            ),
        }
    }
    group
}

fn choice<'v>(
    value: &'v Span,
    known: &[&'static str],
    diagnostics: &mut Vec<Diagnostic>,
) -> &'v str {
    if !known.contains(&value.text()) {
        let warning = Diagnostic::warning(format!("this option has no value `{}`", value.text()));
        diagnostics.push(
            warning
                .at(value, "ignored")
                .hint(format!("the values are {}", known.join(", "))),
        );
    }
    value.text()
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
