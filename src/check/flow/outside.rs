//! What lies outside the agents' code and may give them beliefs and goals: an environment, a host program, a test.
//!
//! Such code cannot be analysed, but it must name what it supplies somewhere. So its words are collected.

use std::path::Path;

use rustc_hash::FxHashSet;

use crate::project::Project;
use crate::sources::has_extension;

const CODE: [&str; 7] = ["py", "rs", "js", "ts", "mjs", "ipynb", "sh"];
const NOT_ENTERED: [&str; 4] = ["target", "node_modules", "build", "venv"];

#[derive(Default)]
pub(crate) struct Outside {
    /// There is something, so a name that is missing from the agents' code may be no mistake.
    pub is_there: bool,
    /// Its text cannot be read, so it may supply anything.
    pub is_opaque: bool,
    words: FxHashSet<String>,
    /// The words of what tests do.
    played: FxHashSet<String>,
    /// The words in its strings, which are most likely names of percepts and actions.
    pub quoted: FxHashSet<String>,
    /// The words of what tests expect.
    expected: FxHashSet<String>,
}

fn words(text: &str) -> impl Iterator<Item = String> {
    let all = text.split(|c: char| !c.is_alphanumeric() && c != '_');
    all.filter(|word| !word.is_empty()).map(str::to_lowercase)
}

fn has(words: &FxHashSet<String>, name: &str) -> bool {
    !words.is_empty() && words.contains(&name.to_lowercase())
}

/// JaCaMo's platforms connect a project to agents elsewhere.
fn has_platform(project: &Project) -> bool {
    let names_one = |text: &str| {
        text.lines()
            .any(|line| line.trim_start().starts_with("platform"))
    };
    project.sources.is_jacamos
        && (project.sources.files.source(&project.path)).is_ok_and(|it| names_one(&it.text))
}

impl Outside {
    /// `is_refused` if the project file names something that cannot be loaded.
    pub fn of(project: &Project, is_refused: bool) -> Outside {
        let is_alone = has_extension(&project.path, "asl");
        let has_children = project.environment.is_some() || !project.child_files.is_empty();
        let is_remote = |group: &crate::project::Group| group.is_outside || group.address.is_some();
        let mut outside = Outside {
            is_there: is_alone
                || has_children
                || project.sources.is_jacamos
                || project.groups.iter().any(is_remote),
            is_opaque: project.environment.is_some() && project.child_files.is_empty()
                || is_refused
                || has_platform(project)
                || !project.unless_replaced.is_empty()
                || (project.deployment.nats.as_ref()).is_some_and(|nats| nats.is_open),
            ..Outside::default()
        };
        if let Some((_, java)) = &project.java {
            outside.is_there |= java.has_environment() || java.is_called();
            outside.is_opaque |= java.runs_unseen_classes();
            java.texts().for_each(|text| outside.add_code(text));
        }
        for path in &project.child_files {
            match project.sources.files.source(path) {
                Ok(source) => outside.add_code(&source.text),
                Err(_) => outside.is_opaque = true,
            }
        }
        if !is_alone {
            outside.add_neighbours(project, has_children);
        }
        // The agents that it makes run code that the project file does not name.
        outside.is_opaque |= ["createagent", "add_agent"]
            .iter()
            .any(|it| outside.words.contains(*it));
        outside
    }

    /// The scenarios beside the project, and the programs that may host it or belong to its children.
    fn add_neighbours(&mut self, project: &Project, has_children: bool) {
        let (files, folder) = (&project.sources.files, &project.sources.folder);
        let enters = |name: &std::ffi::OsStr| {
            !name.as_encoded_bytes().starts_with(b".") && !NOT_ENTERED.iter().any(|it| name == *it)
        };
        let is_code = |path: &Path| CODE.iter().any(|it| has_extension(path, it));
        for entry in files.walk(folder, 2, &enters).into_iter().flatten() {
            let is_scenario = has_extension(&entry.path, "scenario");
            let is_read = is_scenario || is_code(&entry.path);
            match is_read.then(|| files.source(&folder.join(&entry.path))) {
                Some(Ok(source)) if is_scenario => self.add_scenario(&source.text),
                Some(Ok(source)) if has_children || source.text.contains("ragent") => {
                    self.is_there = true;
                    self.add_code(&source.text);
                }
                _ => {}
            }
        }
    }

    fn add_code(&mut self, text: &str) {
        self.words.extend(words(text));
        let strings = text
            .lines()
            .flat_map(|line| line.split('"').skip(1).step_by(2));
        (self.quoted).extend(
            strings
                .filter(|it| it.contains('(') || !it.contains(' '))
                .flat_map(words),
        );
    }

    fn add_scenario(&mut self, text: &str) {
        for line in text.lines().map(str::trim_start) {
            self.is_there |= line.starts_with(":percept") || line.starts_with(":action");
            match line.split_whitespace().next().unwrap_or_default() {
                ":test" | "//" => {}
                ":expect" | ":always" => self.expected.extend(words(line)),
                _ => self.played.extend(words(line)),
            }
        }
    }

    /// Whether it may supply or handle something of this name.
    pub fn knows(&self, name: &str) -> bool {
        self.is_opaque || self.has_in_code(name) || has(&self.played, name)
    }

    pub fn has_in_code(&self, name: &str) -> bool {
        has(&self.words, name)
    }

    pub fn may_read(&self, name: &str) -> bool {
        self.knows(name) || has(&self.expected, name)
    }
}
