//! Finds a file as a program or a project file names it: built in, in the project, or where Jason would look.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::builtin;
use super::files::{Entry, Files};
use super::parses::Parses;
use crate::agent::Sources;
use crate::limits::Limits;
use crate::syntax::Diagnostic;
use crate::syntax::asl::{Item, Options, parse_program};
use crate::term::{Source, is_in_std};

/// The name of [`ProjectSources::parameters`].
pub(crate) const PARAMETERS: &str = "std/parameters";

/// Whether this is how a Jason test includes its assertions.
fn is_test_harness(path: &str) -> bool {
    let name = path
        .strip_prefix("$jason")
        .and_then(|rest| rest.rsplit('/').next())
        .unwrap_or(path);
    [
        "tester_agent.asl",
        "test_assert.asl",
        "test_performance.asl",
    ]
    .contains(&name)
}

/// These have plans only for artifacts and organisations.
fn is_jacamo_template(path: &str) -> bool {
    let name = path.rsplit('/').next().unwrap_or(path);
    [
        "common-cartago.asl",
        "common-moise.asl",
        "org-obedient.asl",
        "org-rules.asl",
    ]
    .contains(&name)
}

#[derive(Clone)]
pub(crate) struct ProjectSources {
    pub files: Arc<dyn Files>,
    /// Relative paths start here.
    pub folder: PathBuf,
    /// Further folders to look in, relative to the first.
    pub source_path: Vec<PathBuf>,
    pub limits: Limits,
    /// It is a `.jcm`, whose agents include JaCaMo's templates whether they need them or not.
    pub is_jacamos: bool,
    /// The beliefs that `[parameters]` gives every agent.
    pub parameters: Option<Arc<Source>>,
    /// For those who load the same files again.
    pub parses: Option<Parses>,
}

impl ProjectSources {
    pub fn new(files: Arc<dyn Files>) -> ProjectSources {
        ProjectSources {
            files,
            folder: PathBuf::new(),
            source_path: Vec::new(),
            limits: Limits::default(),
            is_jacamos: false,
            parameters: None,
            parses: None,
        }
    }

    fn built_in(path: &str) -> Option<Arc<Source>> {
        builtin::FILES
            .iter()
            .find(|(name, _)| *name == path)
            .map(|(name, text)| Source::new(*name, *text))
    }

    /// The paths to try, in order. Jason looks in the working directory, so paths that work there are tried last.
    fn candidates(&self, path: &str, from: Option<&Source>) -> Vec<PathBuf> {
        let path = path
            .strip_prefix("file:")
            .unwrap_or(path)
            .replace('\\', "/");
        let beside = from
            .and_then(|source| Path::new(&source.name).parent())
            .map(Path::to_owned);
        let on_path = self
            .source_path
            .iter()
            .map(PathBuf::as_path)
            .chain(["src/agt", "src/asl"].map(Path::new));
        let in_project = std::iter::once(self.folder.clone())
            .chain(on_path.clone().map(|folder| self.folder.join(folder)));
        let roots = in_project
            .chain(beside)
            .chain([PathBuf::new()])
            .chain(on_path.map(Path::to_owned));
        // Nothing of Jason's jar is here, but a project may have its own copy of such a file.
        let path = if path.starts_with('$') {
            path.rsplit('/').next().unwrap_or_default()
        } else {
            &path
        };
        roots.map(|root| root.join(path)).collect()
    }
}

impl Sources for ProjectSources {
    fn read(&self, path: &str, from: Option<&Source>) -> Result<Arc<Source>, Diagnostic> {
        if let (PARAMETERS, Some(parameters)) = (path, &self.parameters) {
            return Ok(parameters.clone());
        }
        let beside_built_in = from.and_then(|source| {
            source
                .name
                .strip_prefix("std/")?
                .rsplit_once('/')
                .or(Some(("", "")))
        });
        let sibling =
            beside_built_in.map(|(folder, _)| format!("std/{folder}/{path}").replace("//", "/"));
        if let Some(source) =
            ProjectSources::built_in(path).or_else(|| ProjectSources::built_in(&sibling?))
        {
            return Ok(source);
        }
        let candidates = self.candidates(path, from);
        match candidates
            .iter()
            .find(|candidate| self.files.is_file(candidate))
        {
            Some(found) => self.files.source_within(found, &self.limits),
            None if is_in_std(path) => Err(self
                .files
                .not_found(path, &candidates[0])
                .suggest(path, builtin::FILES.iter().map(|(name, _)| *name))),
            None if is_test_harness(path) => self.read("std/test/tester_agent.asl", None),
            // What each performative does is built in.
            None if path.starts_with("$jason") && path.ends_with("/kqmlPlans.asl") => {
                Ok(Source::new(path, ""))
            }
            None if self.is_jacamos && is_jacamo_template(path) => Ok(Source::new(path, "")),
            None if path.starts_with('$') => Err(self
                .files
                .not_found(path, &candidates[0])
                .hint("it is part of a Java package; put a copy of it beside the project")),
            None if self.files.is_folder(&candidates[0]) => {
                self.files.source_within(&candidates[0], &self.limits)
            }
            None => {
                let mut errors = candidates
                    .iter()
                    .map(|candidate| self.files.not_found(path, candidate));
                Err(errors
                    .find(|error| error.hint.is_some())
                    .unwrap_or_else(|| self.files.not_found(path, &candidates[0])))
            }
        }
    }

    fn parse(&self, source: &Arc<Source>, options: &Options) -> (Vec<Item>, Vec<Diagnostic>) {
        match &self.parses {
            Some(parses) => parses.of(source, options),
            None => parse_program(source, options),
        }
    }

    fn list(&self, folder: &str) -> Vec<String> {
        let root = if self.files.is_folder(&self.folder.join(folder)) {
            self.folder.as_path()
        } else {
            Path::new("")
        };
        let entries = self.files.walk(&root.join(folder), usize::MAX, &|_| true);
        let written = |entry: Entry| {
            let names = entry.path.iter().map(|name| format!("/{}", name.display()));
            folder.trim_end_matches('/').to_owned() + &names.collect::<String>()
        };
        let files = entries
            .into_iter()
            .flatten()
            .filter(|entry| !entry.is_folder);
        let mut found: Vec<String> = files.map(written).collect();
        found.sort();
        found
    }
}
