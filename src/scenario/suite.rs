//! The tests of one file: a `.scenario`, or an agent with `@[test]` plans.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::command::{Change, Command, Line, Setting};
use super::parse::{entries, parse_line};
use crate::agent::{Agent, Limits};
use crate::syntax::{Diagnostic, has_errors};
use crate::system::{Clock, Project, World, read_source};
use crate::term::{Kind, Prefix, Sym, Term};

#[derive(Clone)]
pub(crate) struct Test {
    pub name: String,
    /// The project file, if there is one.
    pub project: Option<PathBuf>,
    pub world: World,
    /// The set-up and the test itself.
    pub lines: Vec<Line>,
}

pub(crate) struct Suite {
    pub path: PathBuf,
    pub tests: Vec<Test>,
    /// Each test starts where the one before it ended, as in Jason.
    pub is_cumulative: bool,
}

/// With no project, a world of one empty agent. It is of use only if no diagnostic is an error.
pub(crate) fn load_world(project: Option<&Path>, diagnostics: &mut Vec<Diagnostic>) -> World {
    let Some(path) = project else {
        let mut world = Project::default().world(0, Clock::Virtual(0), diagnostics);
        world.add(Agent::new(Sym::intern("agent"), Arc::default(), &[], &[], 0));
        return world;
    };
    Project::open(path, diagnostics).world(0, Clock::Virtual(0), diagnostics)
}

pub(super) fn is_test_plan(plan: &Term) -> bool {
    plan.args()[0].annots().items().any(|annot| annot.as_atom().is_some_and(|name| name.as_str() == "test"))
}

impl Test {
    pub fn may_reorder(&self) -> bool {
        self.lines
            .iter()
            .any(|line| matches!(line.command, Command::Change(Change::Network(Setting::Reorder))))
    }

    /// Whether it needs a session, which remembers the past.
    pub(super) fn travels(&self) -> Option<&Line> {
        self.lines.iter().find(|line| matches!(line.command, Command::Back(_) | Command::Reload))
    }
}

impl Suite {
    /// The suite is of use only if no diagnostic is an error.
    pub fn open(path: &Path, diagnostics: &mut Vec<Diagnostic>) -> Suite {
        let is_cumulative = path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("asl"));
        let tests = if is_cumulative { test_plans(path, diagnostics) } else { scenario(path, diagnostics) };
        Suite { path: path.to_owned(), tests, is_cumulative }
    }
}

fn test_plans(path: &Path, diagnostics: &mut Vec<Diagnostic>) -> Vec<Test> {
    let mut world = load_world(Some(path), diagnostics);
    let Some(mut agent) = world.agents().next().cloned() else { return Vec::new() };
    // A project that has a copy of Jason's harness starts the tests by itself.
    if agent.forget_initial_goal("execute_test_plans") {
        world.agent_mut(agent.name()).into_iter().for_each(|old| *old = agent.clone());
    }
    let mut tests: Vec<Test> = Vec::new();
    for plan in agent.library().entries().iter().map(|entry| &entry.term).filter(|plan| is_test_plan(plan)) {
        let (trigger, Some(span)) = (&plan.args()[1], plan.span()) else { continue };
        let goal = &trigger.args()[0];
        if trigger.kind() != Some(Kind::Prefixed(Prefix::Goal)) || !goal.is_literal() {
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
                project: Some(path.to_owned()),
                world: world.clone(),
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
    start: Option<(Option<PathBuf>, World)>,
    lines: Vec<Line>,
}

fn scenario(path: &Path, diagnostics: &mut Vec<Diagnostic>) -> Vec<Test> {
    let source = match read_source(path, &Limits::default()) {
        Ok(source) => source,
        Err(error) => {
            diagnostics.push(error);
            return Vec::new();
        }
    };
    let folder = path.parent().unwrap_or(Path::new(""));
    let mut sections = vec![Section::default()];
    for entry in entries(&source.span(0..source.text.len())) {
        match parse_line(&entry).transpose().map(|line| add_line(line?, folder, &mut sections, diagnostics)) {
            Some(Err(error)) => diagnostics.push(error),
            Some(Ok(())) | None => {}
        }
    }
    let mut setup = sections.remove(0);
    if sections.is_empty() && !setup.lines.is_empty() {
        let name = path.file_stem().map(|stem| stem.to_string_lossy().into());
        sections.push(Section { name, start: None, lines: std::mem::take(&mut setup.lines) });
    }
    let mut test = |section: Section| {
        let shared = if section.start.is_some() { &[][..] } else { &setup.lines };
        let (project, world) = section.start.unwrap_or_else(|| {
            let load_nearest = || {
                let project = folder
                    .ancestors()
                    .take(2)
                    .map(|folder| folder.join("mas.toml"))
                    .find(|file| file.is_file());
                let world = load_world(project.as_deref(), diagnostics);
                (project, world)
            };
            setup.start.get_or_insert_with(load_nearest).clone()
        });
        let lines = shared
            .iter()
            .cloned()
            .chain(section.lines)
            .take_while(|line| !matches!(line.command, Command::Quit));
        Test { name: section.name.unwrap_or_default(), project, world, lines: lines.collect() }
    };
    sections.into_iter().map(&mut test).collect()
}

fn add_line(
    line: Line,
    folder: &Path,
    sections: &mut Vec<Section>,
    diagnostics: &mut Vec<Diagnostic>,
) -> Result<(), Diagnostic> {
    let refuse = |message: &str| Err(Diagnostic::error(message).at(&line.span, "this line"));
    if let Command::Test(name) = &line.command {
        let is_taken = sections.iter().any(|section| section.name.as_ref() == Some(name));
        sections.push(Section { name: Some(name.clone()), ..Section::default() });
        return if is_taken { refuse("two tests in this file have the same name") } else { Ok(()) };
    }
    let Some(section) = sections.last_mut() else { return Ok(()) };
    match &line.command {
        Command::Load(_) if section.start.is_some() || !section.lines.is_empty() => {
            return refuse("`:load` starts afresh, so it must come first in the set-up or in a test");
        }
        Command::Load(file) => {
            let (project, mut found) = (folder.join(file), Vec::new());
            section.start = Some((Some(project.clone()), load_world(Some(&project), &mut found)));
            let failed = has_errors(&found);
            diagnostics.extend(found.into_iter().map(|found| if failed { line.blame(found) } else { found }));
        }
        Command::Break(_) | Command::Unbreak(_) | Command::Save(_) => {
            return refuse("this command is for the REPL only");
        }
        _ => section.lines.push(line),
    }
    Ok(())
}
