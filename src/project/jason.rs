//! A Jason `.mas2j` as a project.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::group::Group;
use super::project::{Project, folder_of};
use super::table::Located;
use crate::environment::{JavaEnvironment, parse_value, to_json};
use crate::sources::build_root;
use crate::syntax::mas2j::parse_mas2j;
use crate::syntax::{Diagnostic, unquoted};
use crate::term::{Source, Span};

/// Options that only concern Jason's own runtime.
const IGNORED_OPTIONS: &[&str] = &[
    "nrcbp",
    "synchronised",
    "mindinspector",
    "qcache",
    "qprofiling",
    "cycles",
    "debug",
    "node",
    "cycles_sense",
    "cycles_deliberate",
    "cycles_act",
];

pub(super) fn read(source: &Arc<Source>, project: &mut Project, diagnostics: &mut Vec<Diagnostic>) {
    let (parsed, errors) = parse_mas2j(source);
    diagnostics.extend(errors);
    let homes = begin(source, project);
    for (key, class) in &parsed.classes {
        let refusal = explain_class(key.text(), class);
        match key.text() {
            "agentArchClass" => project.unless_replaced.extend(refusal),
            _ => diagnostics.extend(refusal),
        }
    }
    if let Some((class, arguments)) = &parsed.environment {
        read_environment(class, arguments, project);
    }
    project
        .java_settings(source)
        .class_path
        .extend(paths(&[folder_of(source)], &parsed.class_path));
    project
        .sources
        .source_path
        .extend(paths(&homes, &parsed.source_path));
    let mut taken = HashSet::new();
    for agent in &parsed.agents {
        let mut group = Group::new(Located::from(&agent.name));
        group.sources = agent.sources.iter().map(source_file).collect();
        set_count(
            &mut group,
            agent.count.as_ref().map_or(1, |(count, _)| *count),
        );
        for (key, value) in &agent.options {
            set_option(&mut group, key, value, diagnostics);
        }
        add_group(group, &mut taken, project, diagnostics);
    }
}

/// Gives the folders from which the file's paths may start, relative to that of the project.
pub(super) fn begin(source: &Arc<Source>, project: &mut Project) -> Vec<PathBuf> {
    project.is_jasons = true;
    project.java_settings(source);
    let (sources, folder) = (&mut project.sources, folder_of(source));
    let home = folder
        .strip_prefix(&sources.folder)
        .unwrap_or(Path::new(""));
    let root = build_root(&*sources.files, &folder);
    let mut homes = vec![home.to_owned()];
    if root != folder {
        let whole = |path: &Path| sources.files.identity(&Path::new(".").join(path));
        homes.extend(pathdiff::diff_paths(whole(&root), whole(&sources.folder)));
    }
    sources.source_path.extend(homes.iter().cloned());
    homes
}

pub(super) fn paths(homes: &[PathBuf], written: &[Span]) -> Vec<PathBuf> {
    let written = Vec::from_iter(
        written
            .iter()
            .map(|path| unquoted(path).text().replace('\\', "/")),
    );
    let paths = homes
        .iter()
        .flat_map(|home| written.iter().map(|path| home.join(path)));
    paths.collect()
}

fn read_environment(class: &Span, arguments: &[Span], project: &mut Project) {
    // Jason hands `init` the text of each, without quotes or blanks.
    let as_text = |argument: &Span| match argument.text() {
        text if text.starts_with('"') => unquoted(argument).text().to_owned(),
        text if text.contains('"') => text.into(),
        text if text.starts_with('[') => text
            .split_whitespace()
            .collect::<String>()
            .replace(',', ", "),
        text => text.split_whitespace().collect(),
    };
    let as_term = |argument: &Span| match parse_value(argument.text()) {
        Ok(term) if term.is_ground() => to_json(&term),
        _ => as_text(argument).into(),
    };
    project.setup.arguments = arguments.iter().map(as_term).collect();
    if class.text().ends_with(".CartagoEnvironment") {
        project
            .unless_replaced
            .push(refuse_cartago(class, "environment"));
    } else if class.text() != "jason.environment.Environment" {
        project.java_settings(&class.source).environment = Some(JavaEnvironment {
            class: class.clone(),
            arguments: arguments.iter().map(as_text).collect(),
        });
    }
}

pub(super) fn refuse_cartago(name: &Span, what: &str) -> Diagnostic {
    Diagnostic::error(format!("the {what} `{}` needs CArtAgO, which cannot run here", name.text()))
        .at(name, format!("the {what}"))
        .hint("write the artifacts as one environment, in Java or any other language; see docs/environments.md")
}

/// Jason numbers agents only when there are several.
pub(super) fn set_count(group: &mut Group, count: usize) {
    group.count = (count != 1).then(|| u32::try_from(count).unwrap_or(u32::MAX));
}

pub(super) fn add_group(
    mut group: Group,
    taken: &mut HashSet<String>,
    project: &mut Project,
    diagnostics: &mut Vec<Diagnostic>,
) {
    if group.count.is_none() && !taken.insert(group.name.text.clone()) {
        rename(&mut group, taken, diagnostics);
    }
    project.groups.push(group);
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
pub(super) fn source_file(written: &Span) -> Located {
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

/// `value` is without its quotes.
pub(super) fn set_option(
    group: &mut Group,
    key: &Span,
    value: &Span,
    diagnostics: &mut Vec<Diagnostic>,
) {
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
        _ => group.other_options.push((key.clone(), unescaped.text)),
    }
}

/// For an option that no Java code reads.
pub(super) fn unknown_option(key: &Span) -> Diagnostic {
    let known = [
        "beliefs",
        "goals",
        "instances",
        "verbose",
        "intBels",
        "events",
    ];
    Diagnostic::warning(format!("the option `{}` has no effect here", key.text()))
        .at(key, "ignored")
        .suggest(
            key.text(),
            known.into_iter().filter(|known| *known != key.text()),
        )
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
pub(super) fn explain_class(key: &str, class: &Span) -> Option<Diagnostic> {
    let instead = match (key, class.text()) {
        (_, "jason.asSemantics.Agent" | "jason.architecture.AgArch") => return None,
        (_, "jason.bb.DefaultBeliefBase" | "jason.bb.IndexedBB") => return None,
        (_, "jaca.CAgentArch" | "c4jason.CAgentArch") => {
            return Some(refuse_cartago(class, "architecture"));
        }
        (_, "jason.control.ExecutionControl") => {
            let warning = Diagnostic::warning("agents do not take their cycles in lockstep here");
            return Some(warning.at(class, "this has no effect"));
        }
        ("agentArchClass", _) => {
            "move what it perceives and does into the environment, which may be in Java or any other language; see docs/environments.md"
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
            "`{}` is a Java class of a kind that cannot run here",
            class.text()
        ))
        .at(class, format!("the {key}"))
        .hint(instead),
    )
}
