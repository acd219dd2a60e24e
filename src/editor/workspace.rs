//! The files that are open in an editor, and the latest check of each project that they belong to.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::index::Index;
use super::scenarios;
use crate::check::{self, Contents, Finding};
use crate::sources::{Files, Parses, Unsaved, has_extension};
use crate::term::is_in_std;

/// Paths are identities.
pub(crate) struct Workspace {
    files: Unsaved,
    parses: Parses,
    /// For each open file, its project file, or itself if it has none.
    homes: BTreeMap<PathBuf, PathBuf>,
    /// By home. One that is out of date is removed.
    analyses: BTreeMap<PathBuf, Analysis>,
}

struct Analysis {
    findings: Vec<Finding>,
    /// The identity of each file that it has read, by the name that spans have for it.
    files: BTreeMap<String, PathBuf>,
    /// Most edits are followed by no question, so the index is made from this at the first.
    contents: Contents,
    index: Option<Index>,
}

impl Analysis {
    fn reads(&self, path: &Path) -> bool {
        self.files.values().any(|it| it == path)
    }
}

impl Workspace {
    pub fn new(saved: Arc<dyn Files>) -> Workspace {
        Workspace {
            files: Unsaved::over(saved),
            parses: Parses::default(),
            homes: BTreeMap::new(),
            analyses: BTreeMap::new(),
        }
    }

    pub fn identity(&self, path: &Path) -> PathBuf {
        self.files.identity(path)
    }

    pub fn text(&self, path: &Path) -> Option<&Arc<str>> {
        self.files.texts.get(path)
    }

    /// Opens or changes a file. `None` closes it.
    pub fn set_text(&mut self, path: &Path, text: Option<Arc<str>>) {
        let home = self.homes.get(path).cloned();
        self.analyses
            .retain(|own, it| Some(own) != home.as_ref() && !it.reads(path));
        // A scenario says itself what it belongs to.
        if text.is_none() || has_extension(path, "scenario") {
            self.homes.remove(path);
        }
        match text {
            Some(text) => self.files.texts.insert(path.into(), text),
            None => self.files.texts.remove(path),
        };
    }

    /// After a change on the disk, which may have made a file part of another project.
    pub fn forget(&mut self) {
        let analyses = std::mem::take(&mut self.analyses);
        self.homes.retain(|path, home| {
            path != home && analyses.get(home).is_some_and(|it| it.reads(path))
        });
    }

    fn home_of(&self, files: &Arc<dyn Files>, path: &Path) -> PathBuf {
        let found = match has_extension(path, "scenario") {
            true => scenarios::project_of(files, path),
            // A protocol often lies outside the folder of a project that uses it.
            false => (self
                .analyses
                .iter()
                .find(|(_, it)| it.reads(path))
                .map(|(home, _)| home.clone()))
            .or_else(|| check::project_of(files, path)),
        };
        found.map_or_else(|| path.into(), |home| files.identity(&home))
    }

    /// Checks what is out of date.
    pub fn refresh(&mut self) {
        let files: Arc<dyn Files> = Arc::new(self.files.clone());
        for path in Vec::from_iter(self.files.texts.keys().cloned()) {
            if !self.homes.contains_key(&path) {
                let home = self.home_of(&files, &path);
                // Its check must take in the new scenario.
                self.analyses
                    .retain(|own, _| *own != home || !has_extension(&path, "scenario"));
                self.homes.insert(path.clone(), home);
            }
            let home = &self.homes[&path];
            if !self.analyses.contains_key(home) {
                self.analyses
                    .insert(home.clone(), self.analyse(&files, home));
            }
        }
        let needed = BTreeSet::from_iter(self.homes.values());
        self.analyses.retain(|home, _| needed.contains(home));
    }

    fn open_scenarios<'w>(&'w self, home: &'w Path) -> impl Iterator<Item = &'w PathBuf> {
        let own = self
            .homes
            .iter()
            .filter(move |(path, own)| *own == home && has_extension(path, "scenario"));
        own.map(|(path, _)| path)
    }

    fn analyse(&self, files: &Arc<dyn Files>, home: &Path) -> Analysis {
        let mut checked = check::check_whole(files, home, &self.parses);
        for scenario in self.open_scenarios(home).filter(|it| *it != home) {
            checked
                .findings
                .extend(check::check_whole(files, scenario, &self.parses).findings);
        }
        let spans = checked.findings.iter().flat_map(|it| &it.diagnostic.labels);
        let mut names = checked.files;
        names.extend(
            spans
                .map(|(span, _)| span.source.name.clone())
                .chain([home.display().to_string()]),
        );
        names.retain(|name| !is_in_std(name));
        Analysis {
            findings: checked.findings,
            files: names
                .into_iter()
                .map(|name| (name.clone(), files.identity(name.as_ref())))
                .collect(),
            contents: checked.contents,
            index: None,
        }
    }

    /// Each with the file to show it in. One with no place in the user's files goes to the project file.
    pub fn findings(&self) -> impl Iterator<Item = (&Path, &Finding)> {
        self.analyses.iter().flat_map(|(home, analysis)| {
            analysis.findings.iter().map(move |finding| {
                let file = finding
                    .diagnostic
                    .span()
                    .and_then(|span| analysis.files.get(&span.source.name));
                (file.unwrap_or(home).as_path(), finding)
            })
        })
    }

    pub fn one_file_of_each_project(&self) -> Vec<PathBuf> {
        let by_home =
            BTreeMap::from_iter(self.homes.iter().map(|(path, home)| (home, path.clone())));
        by_home.into_values().collect()
    }

    /// For the project of an open file, as of the last `refresh`.
    pub fn index(&mut self, path: &Path) -> Option<&Index> {
        let home = self.homes.get(path)?;
        if self.analyses.get(home)?.index.is_none() {
            let files: Arc<dyn Files> = Arc::new(self.files.clone());
            let folder = home.parent().unwrap_or(home);
            let near = files
                .walk(folder, 2, &|_| true)
                .into_iter()
                .flatten()
                .map(|it| folder.join(it.path));
            let is_own = |it: &PathBuf| {
                has_extension(it, "scenario")
                    && scenarios::project_of(&files, it).as_ref() == Some(home)
            };
            let paths = BTreeSet::from_iter(
                near.filter(is_own)
                    .chain(self.open_scenarios(home).cloned()),
            );
            let scenarios = Vec::from_iter(paths.iter().filter_map(|it| files.source(it).ok()));
            let analysis = self.analyses.get_mut(home)?;
            analysis.index = Some(Index::new(
                std::mem::take(&mut analysis.contents),
                &scenarios,
                &*files,
            ));
        }
        self.analyses.get(home)?.index.as_ref()
    }
}
