//! Decides what each path on the command line stands for.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::contents::Contents;
use super::{Finding, project, soundness};
use crate::project::Project;
use crate::protocol::verify::verify;
use crate::scenario::Suite;
use crate::sources::{Files, Parses};
use crate::syntax::asl::{self, Options};
use crate::syntax::{Diagnostic, bspl, cupid, jcm, mas2j};
use crate::term::is_in_std;

/// How many folders above a lone file its project file may be, as with `src/agt/bob.asl`.
const PROJECT_REACH: usize = 4;

pub(crate) struct Report {
    file_system: Arc<dyn Files>,
    pub findings: Vec<Finding>,
    files: BTreeSet<PathBuf>,
    seen: HashSet<String>,
    /// The project files in each folder that was searched for them, each with the files that it reads.
    projects: BTreeMap<PathBuf, Vec<(PathBuf, BTreeSet<PathBuf>)>>,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum FileKind {
    Manifest,
    Mas2j,
    Jcm,
    Protocol,
    Commitments,
    Agent,
    Scenario,
}

/// Checks projects as wholes. A lone file is checked within its project, if it has one.
pub(crate) fn check(file_system: &Arc<dyn Files>, paths: &[PathBuf]) -> Report {
    let mut report = Report::new(file_system);
    let mut protocols = Vec::new();
    for path in paths {
        let files = report.files_at(path);
        // The loose files of a project's folder are not part of it until something names them.
        let homes: Vec<_> = files
            .iter()
            .filter(|(kind, _)| kind.is_project())
            .filter_map(|(_, file)| file.parent())
            .collect();
        for (kind, file) in &files {
            match kind {
                FileKind::Manifest | FileKind::Mas2j | FileKind::Jcm => report.project(file),
                _ if report.files.contains(&file_system.identity(file)) => {}
                FileKind::Protocol if !report.as_part(file) => protocols.push(file.clone()),
                FileKind::Protocol => {}
                FileKind::Agent if homes.iter().any(|home| file.starts_with(home)) => {
                    report.syntax(*kind, file)
                }
                FileKind::Agent | FileKind::Commitments => report.within_project(*kind, file),
                FileKind::Scenario => report.syntax(*kind, file),
            }
        }
    }
    report.protocols(&protocols);
    report
}

/// Checks one project, or one file that belongs to none, and keeps what it consists of.
#[cfg(feature = "lsp")]
pub(crate) fn check_whole(
    file_system: &Arc<dyn Files>,
    path: &Path,
    parses: &Parses,
) -> project::Checked {
    let (mut report, mut checked) = (Report::new(file_system), project::Checked::default());
    match FileKind::of(path) {
        None => {}
        Some(FileKind::Manifest)
            if !path.ends_with("mas.toml")
                && !file_system
                    .source(path)
                    .is_ok_and(|it| it.text.contains("agents")) => {}
        Some(FileKind::Protocol) => checked.contents = report.protocols(&[path.into()]),
        Some(kind @ (FileKind::Commitments | FileKind::Scenario)) => {
            report.syntax(kind, path);
            let source = file_system
                .source(path)
                .ok()
                .filter(|_| kind == FileKind::Commitments);
            checked.contents.commitment_files.extend(source);
        }
        Some(_) => {
            checked = project::check(file_system, path, parses);
            report.add(std::mem::take(&mut checked.findings));
        }
    }
    project::Checked {
        findings: report.findings,
        ..checked
    }
}

/// The nearest project that reads a file.
#[cfg(feature = "lsp")]
pub(crate) fn project_of(file_system: &Arc<dyn Files>, path: &Path) -> Option<PathBuf> {
    let is_part = FileKind::of(path).is_some_and(|kind| !kind.is_project());
    is_part.then(|| Report::new(file_system).project_with(path, &file_system.identity(path)))?
}

/// Parses each file alone.
pub(crate) fn check_syntax(file_system: &Arc<dyn Files>, paths: &[PathBuf]) -> Report {
    let mut report = Report::new(file_system);
    for path in paths {
        report
            .files_at(path)
            .into_iter()
            .for_each(|(kind, file)| report.syntax(kind, &file));
    }
    report
}

impl Report {
    fn new(file_system: &Arc<dyn Files>) -> Report {
        Report {
            file_system: file_system.clone(),
            findings: Vec::new(),
            files: BTreeSet::new(),
            seen: HashSet::new(),
            projects: BTreeMap::new(),
        }
    }

    pub fn file_count(&self) -> usize {
        self.files.len()
    }

    fn add(&mut self, findings: impl IntoIterator<Item = impl Into<Finding>>) {
        let findings = findings
            .into_iter()
            .map(Into::into)
            .filter(|finding| !finding.is_allowed());
        self.findings
            .extend(findings.filter(|finding| self.seen.insert(finding.diagnostic.to_string())));
    }

    /// Project files come first.
    fn files_at(&mut self, path: &Path) -> Vec<(FileKind, PathBuf)> {
        let mut files = Vec::new();
        if self.file_system.is_folder(path) {
            gather(&*self.file_system, path, usize::MAX, &mut files);
        } else {
            files.extend(FileKind::of(path).map(|kind| (kind, path.to_owned())));
        }
        if files.is_empty() {
            let error = match self.file_system.exists(path) {
                true => None,
                false => self.file_system.source(path).err(),
            };
            self.add([error.unwrap_or_else(|| {
                Diagnostic::error(format!("there is nothing to check in {}", path.display())).hint(
                    "give a mas.toml, a .mas2j, .jcm, .asl, .bspl, .cupid or .scenario file, or a folder that holds some",
                )
            })]);
        }
        files.sort();
        files
    }

    fn project(&mut self, path: &Path) {
        let checked = project::check(&self.file_system, path, &Parses::default());
        self.files.extend(
            checked
                .files
                .iter()
                .filter(|name| !is_in_std(name))
                .map(Path::new)
                .chain([path])
                .map(|path| self.file_system.identity(path)),
        );
        self.add(checked.findings);
    }

    fn within_project(&mut self, kind: FileKind, path: &Path) {
        // An agent can run alone, but commitments mean nothing without their protocols.
        match (self.as_part(path), kind) {
            (true, _) => {}
            (false, FileKind::Agent) => self.project(path),
            (false, _) => self.syntax(kind, path),
        }
    }

    /// Adds what the check of its project says about a file. False if no project reads it.
    fn as_part(&mut self, path: &Path) -> bool {
        let file_system = self.file_system.clone();
        let own = file_system.identity(path);
        let is_own = |name: &String| file_system.identity(Path::new(name)) == own;
        let Some(project) = self.project_with(path, &own) else {
            return false;
        };
        let checked = project::check(&file_system, &project, &Parses::default());
        let is_here = |finding: &Finding| {
            finding
                .diagnostic
                .labels
                .iter()
                .any(|(span, _)| is_own(&span.source.name))
        };
        self.add(checked.findings.into_iter().filter(is_here));
        self.files.insert(own);
        true
    }

    /// The nearest project that reads the file with this identity.
    fn project_with(&mut self, path: &Path, own: &Path) -> Option<PathBuf> {
        let file_system = &self.file_system;
        let with_files = |(_, project): (FileKind, PathBuf)| {
            let names = project::check(file_system, &project, &Parses::default()).files;
            let files = names.iter().map(|name| file_system.identity(name.as_ref()));
            (project, files.collect())
        };
        let mut folder = path.parent().unwrap_or(Path::new("")).to_owned();
        for _ in 0..PROJECT_REACH {
            let projects = self.projects.entry(folder.clone()).or_insert_with(|| {
                let mut found = Vec::new();
                gather(&**file_system, &folder, 1, &mut found);
                found.retain(|(kind, _)| kind.is_project());
                found.into_iter().map(with_files).collect()
            });
            if let Some((project, _)) = projects.iter().find(|(_, files)| files.contains(own)) {
                return Some(project.clone());
            }
            folder = if folder.file_name().is_some() {
                folder.with_file_name("")
            } else {
                folder.join("..")
            };
        }
        None
    }

    /// Together, as they may refer to each other.
    fn protocols(&mut self, paths: &[PathBuf]) -> Contents {
        let mut sources = Vec::new();
        for path in paths {
            if self.files.insert(self.file_system.identity(path)) {
                match self.file_system.source(path) {
                    Ok(source) => sources.push(source),
                    Err(error) => self.add([error]),
                }
            }
        }
        let (protocols, errors) = crate::protocol::load(&sources);
        let mut findings = Vec::from_iter(errors.into_iter().map(Finding::from));
        for protocol in protocols.iter().filter(|it| !it.is_part) {
            soundness::check(protocol, &verify(protocol), &mut findings);
        }
        self.add(findings);
        Contents::of_protocols(protocols, sources)
    }

    fn syntax(&mut self, kind: FileKind, path: &Path) {
        self.files.insert(self.file_system.identity(path));
        let diagnostics = match (self.file_system.source(path), kind) {
            (Err(error), _) => vec![error],
            (Ok(source), FileKind::Agent) => asl::parse_program(&source, &Options::default()).1,
            (Ok(source), FileKind::Protocol) => bspl::parse(&source).1,
            (Ok(source), FileKind::Commitments) => cupid::parse(&source).1,
            (Ok(source), FileKind::Mas2j) => mas2j::parse_mas2j(&source).1,
            (Ok(source), FileKind::Jcm) => Vec::from_iter(jcm::parse_jcm(&source).err()),
            (Ok(source), FileKind::Scenario) => {
                let mut diagnostics = Vec::new();
                Suite::open(&self.file_system, path, &mut diagnostics);
                // The projects that it loads are checked in their own right.
                diagnostics.retain(|found| {
                    found
                        .span()
                        .is_some_and(|span| span.source.name == source.name)
                });
                diagnostics
            }
            (Ok(_), FileKind::Manifest) => {
                let mut diagnostics = Vec::new();
                Project::open(&self.file_system, path, &mut diagnostics);
                diagnostics
            }
        };
        self.add(diagnostics);
    }
}

impl FileKind {
    fn of(path: &Path) -> Option<FileKind> {
        match path.extension()?.to_ascii_lowercase().to_str()? {
            "toml" => Some(FileKind::Manifest),
            "mas2j" => Some(FileKind::Mas2j),
            "jcm" => Some(FileKind::Jcm),
            "bspl" => Some(FileKind::Protocol),
            "cupid" => Some(FileKind::Commitments),
            "asl" => Some(FileKind::Agent),
            "scenario" => Some(FileKind::Scenario),
            _ => None,
        }
    }

    fn is_project(self) -> bool {
        self <= FileKind::Jcm
    }
}

/// Leaves out hidden folders, build output and links to folders, which could lead back here.
fn gather(
    file_system: &dyn Files,
    folder: &Path,
    depth: usize,
    files: &mut Vec<(FileKind, PathBuf)>,
) {
    let folder = if folder == Path::new(".") {
        Path::new("")
    } else {
        folder
    };
    let enters = |name: &std::ffi::OsStr| {
        !name.as_encoded_bytes().starts_with(b".") && name != "target" && name != "node_modules"
    };
    for entry in file_system
        .walk(folder, depth, &enters)
        .into_iter()
        .flatten()
    {
        let kind = FileKind::of(&entry.path)
            .filter(|kind| *kind != FileKind::Manifest || entry.path.ends_with("mas.toml"));
        if let Some(kind) = kind.filter(|_| !entry.is_folder) {
            files.push((kind, folder.join(entry.path)));
        }
    }
    // A `.jcm` beside another project file is what that one was ported from, and `tests.jcm` starts JaCaMo's own tester.
    let has_other = files.iter().any(|(kind, _)| *kind < FileKind::Jcm);
    files.retain(|(kind, path)| {
        *kind != FileKind::Jcm || !has_other && !path.ends_with("tests.jcm")
    });
}
