//! The tests of one file: a `.scenario`, or an agent with `@[test]` plans.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::command::{Change, Command, Line, LoadOptions, View};
use super::entries::entries;
use super::origin::Origin;
use super::parse::parse_line;
use crate::sources::{Files, has_extension};
use crate::syntax::{Diagnostic, has_errors};
use crate::term::{Plan, Prefix};

#[derive(Clone)]
pub(crate) struct Test {
    pub name: String,
    pub origin: Origin,
    /// The set-up and the test itself.
    pub lines: Vec<Line>,
}

pub(crate) struct Suite {
    pub path: PathBuf,
    pub tests: Vec<Test>,
    /// Each test starts where the one before it ended, as in Jason.
    pub is_cumulative: bool,
}

pub(super) fn is_test_plan(plan: Plan) -> bool {
    plan.label()
        .annots()
        .items()
        .any(|annot| annot.as_atom().is_some_and(|name| name.as_str() == "test"))
}

impl Test {
    pub fn may_reorder(&self) -> bool {
        self.lines.iter().any(|line| {
            matches!(
                line.command,
                Command::Change(Change::Network(LoadOptions::Reorder))
            )
        })
    }

    /// Whether it would start the project's own environment, as no line stands in for that in time.
    pub(super) fn needs_environment(&self) -> bool {
        let decides = |line: &Line| match line.command {
            Command::Change(Change::Percept(_)) => Some(false),
            Command::Change(Change::Action(ref rule)) if rule.is_for_environment() => Some(false),
            Command::Run(_) | Command::Step(_) | Command::Achieve(_) => Some(true),
            _ => None,
        };
        self.origin.has_environment() && self.lines.iter().find_map(decides) == Some(true)
    }

    /// Whether some line looks at single reasoning cycles, or at the steps of the past.
    pub(super) fn needs_single_cycles(&self) -> bool {
        self.lines.iter().any(|line| {
            matches!(
                line.command,
                Command::Step(_)
                    | Command::Back(_)
                    | Command::Achieve(_)
                    | Command::Change(Change::Always(_))
                    | Command::Show(View::Why(_) | View::Diff(..))
            )
        })
    }

    /// Whether it goes back or reloads, which only a session can do.
    pub(super) fn needs_session(&self) -> bool {
        self.lines
            .iter()
            .any(|line| matches!(line.command, Command::Back(_) | Command::Reload))
    }
}

impl Suite {
    /// The suite is of use only if no diagnostic is an error.
    pub fn open(files: &Arc<dyn Files>, path: &Path, diagnostics: &mut Vec<Diagnostic>) -> Suite {
        let is_cumulative = has_extension(path, "asl");
        let tests = if is_cumulative {
            test_plans(files, path, diagnostics)
        } else {
            scenario(files, path, diagnostics)
        };
        Suite {
            path: path.to_owned(),
            tests,
            is_cumulative,
        }
    }
}

fn test_plans(files: &Arc<dyn Files>, path: &Path, diagnostics: &mut Vec<Diagnostic>) -> Vec<Test> {
    let origin = Origin::load(files, Some(path), diagnostics);
    let Some(agent) = origin.world.agents().next() else {
        return Vec::new();
    };
    if agent.program().goals.iter().any(|goal| {
        goal.literal
            .name()
            .is_some_and(|name| name.as_str() == "execute_test_plans")
    }) {
        diagnostics.push(
            Diagnostic::error(format!("{} includes a copy of Jason's test harness, which starts tests by itself", path.display()))
                .hint("remove the copy of tester_agent.asl to use the built-in one, or run Jason's test project with `ragent run`"),
        );
    }
    let mut tests: Vec<Test> = Vec::new();
    for plan in agent
        .library()
        .entries()
        .iter()
        .filter_map(|entry| entry.term.as_plan())
        .filter(|plan| is_test_plan(*plan))
    {
        let (Some(trigger), Some(span)) = (plan.trigger().as_trigger(), plan.span()) else {
            continue;
        };
        let goal = trigger.literal;
        if trigger.prefix != Prefix::Goal || !goal.is_literal() {
            diagnostics.push(
                Diagnostic::error("a test must be a plan for a goal, such as `+!test_sum`")
                    .at(span, "this is not"),
            );
        } else if tests.iter().all(|test| test.name != goal.to_string()) {
            let line = Line {
                span: span.clone(),
                agent: Some(agent.name().clone()),
                command: Command::Achieve(goal.clone()),
            };
            tests.push(Test {
                name: goal.to_string(),
                origin: origin.clone(),
                lines: vec![line],
            });
        }
    }
    tests
}

/// The lines before the first `:test`, or those of one test.
#[derive(Default)]
struct Section {
    name: Option<String>,
    start: Option<Origin>,
    lines: Vec<Line>,
}

fn scenario(files: &Arc<dyn Files>, path: &Path, diagnostics: &mut Vec<Diagnostic>) -> Vec<Test> {
    let source = match files.source(path) {
        Ok(source) => source,
        Err(error) => {
            diagnostics.push(error);
            return Vec::new();
        }
    };
    let folder = path.parent().unwrap_or(Path::new(""));
    let mut sections = vec![Section::default()];
    for entry in entries(&source.span(0..source.text.len())) {
        let added = parse_line(&entry)
            .transpose()
            .map(|line| add_line(files, line?, folder, &mut sections, diagnostics));
        diagnostics.extend(added.and_then(Result::err));
    }
    let mut setup = sections.remove(0);
    if sections.is_empty() && !setup.lines.is_empty() {
        let name = path.file_stem().map(|stem| stem.to_string_lossy().into());
        sections.push(Section {
            name,
            start: None,
            lines: std::mem::take(&mut setup.lines),
        });
    }
    let mut test = |section: Section| {
        let shared = if section.start.is_some() {
            &[][..]
        } else {
            &setup.lines
        };
        let origin = section.start.unwrap_or_else(|| {
            let load_nearest = || {
                Origin::load(
                    files,
                    nearest_project(files, folder).as_deref(),
                    diagnostics,
                )
            };
            setup.start.get_or_insert_with(load_nearest).clone()
        });
        let lines = shared
            .iter()
            .cloned()
            .chain(section.lines)
            .take_while(|line| !matches!(line.command, Command::Quit));
        Test {
            name: section.name.unwrap_or_default(),
            origin,
            lines: lines.collect(),
        }
    };
    sections.into_iter().map(&mut test).collect()
}

/// What a scenario in this folder starts with, if it has no `:load`.
pub(crate) fn nearest_project(files: &Arc<dyn Files>, folder: &Path) -> Option<PathBuf> {
    let mut projects = folder.ancestors().take(2).map(|it| it.join("mas.toml"));
    projects.find(|file| files.is_file(file))
}

fn add_line(
    files: &Arc<dyn Files>,
    line: Line,
    folder: &Path,
    sections: &mut Vec<Section>,
    diagnostics: &mut Vec<Diagnostic>,
) -> Result<(), Diagnostic> {
    let refuse = |message: &str| Err(Diagnostic::error(message).at(&line.span, "this line"));
    if let Command::Test(name) = &line.command {
        let is_taken = sections
            .iter()
            .any(|section| section.name.as_ref() == Some(name));
        sections.push(Section {
            name: Some(name.clone()),
            ..Section::default()
        });
        return if is_taken {
            refuse("two tests in this file have the same name")
        } else {
            Ok(())
        };
    }
    let Some(section) = sections.last_mut() else {
        return Ok(());
    };
    match &line.command {
        Command::Load(_) if section.start.is_some() || !section.lines.is_empty() => {
            return refuse(
                "`:load` starts afresh, so it must come first in the set-up or in a test",
            );
        }
        Command::Load(file) => {
            let (project, mut found) = (folder.join(file), Vec::new());
            section.start = Some(Origin::load(files, Some(&project), &mut found));
            let failed = has_errors(&found);
            diagnostics.extend(
                found
                    .into_iter()
                    .map(|found| if failed { line.blame(found) } else { found }),
            );
        }
        Command::Break(_) | Command::Unbreak(_) | Command::Save(_) => {
            return refuse("this command is for the REPL only");
        }
        _ => section.lines.push(line),
    }
    Ok(())
}

/// Keeps the test of this name, or else those whose names contain it.
pub(crate) fn select(suites: &mut [Suite], only: &str) -> Result<(), Diagnostic> {
    let names: Vec<String> = suites
        .iter()
        .flat_map(|suite| &suite.tests)
        .map(|test| test.name.clone())
        .collect();
    let is_exact = names.iter().any(|name| name == only);
    let is_wanted = |name: &str| {
        if is_exact {
            name == only
        } else {
            name.contains(only)
        }
    };
    suites
        .iter_mut()
        .for_each(|suite| suite.tests.retain(|test| is_wanted(&test.name)));
    match names.iter().any(|name| is_wanted(name)) {
        true => Ok(()),
        false => Err(Diagnostic::error(format!("no test is called `{only}`"))
            .suggest(only, names.iter().map(String::as_str))),
    }
}
