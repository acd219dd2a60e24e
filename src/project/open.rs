//! Finds a project's file, and reads it according to its kind.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::group::Group;
use super::parameters::Given;
use super::project::Project;
use super::table::Located;
use super::{jacamo, jason, java, manifest};
use crate::sources::{Files, has_extension};
use crate::syntax::{Diagnostic, has_errors};

impl Project {
    /// Opens a `mas.toml`, a `.mas2j`, a `.jcm`, one `.asl`, or a folder with a project file in it.
    /// The project is of use only if no diagnostic is an error.
    pub fn open(files: &Arc<dyn Files>, path: &Path, diagnostics: &mut Vec<Diagnostic>) -> Project {
        Project::open_with(files, path, &[], diagnostics)
    }

    /// The same, with these values for its parameters.
    pub fn open_with(
        files: &Arc<dyn Files>,
        path: &Path,
        given: &[(String, Given)],
        diagnostics: &mut Vec<Diagnostic>,
    ) -> Project {
        let path = &if files.is_folder(path) {
            project_file_in(files, path)
        } else {
            path.to_owned()
        };
        let mut project = Project::empty(files);
        project.path = path.clone();
        project.sources.folder = path.parent().unwrap_or(Path::new("")).to_owned();
        let source = match files.source(path) {
            Ok(source) => source,
            Err(error) => {
                let needs_start =
                    error.hint.is_none() && path.ends_with("mas.toml") && !files.exists(path);
                let start =
                    "name a project or an .asl file, or start a project with `ragent new FOLDER`";
                diagnostics.push(if needs_start {
                    error.hint(start)
                } else {
                    error
                });
                return project;
            }
        };
        match path
            .extension()
            .unwrap_or_default()
            .to_ascii_lowercase()
            .to_str()
        {
            Some("toml") => manifest::read(&source, given, &mut project, diagnostics),
            Some("mas2j") => jason::read(&source, &mut project, diagnostics),
            Some("jcm") => jacamo::read(&source, &mut project, diagnostics),
            Some("asl") => {
                let located = |text: Option<&std::ffi::OsStr>| Located {
                    text: text.unwrap_or_default().to_string_lossy().into(),
                    span: source.span(0..0),
                };
                project.groups.push(Group {
                    sources: vec![located(path.file_name())],
                    ..Group::new(located(path.file_stem()))
                });
            }
            _ => diagnostics.push(
                Diagnostic::error(format!("{} is not a project", source.name))
                    .hint("give a mas.toml, a Jason .mas2j, a JaCaMo .jcm or one .asl file"),
            ),
        }
        if !has_extension(path, "toml") {
            diagnostics.extend(project.parameters.set_all(given));
        }
        java::attach(&mut project, diagnostics);
        if project.groups.is_empty() && !has_errors(diagnostics) {
            diagnostics.push(
                Diagnostic::error(format!("{} names no agent", source.name))
                    .hint("add a table such as [agents.bob], which runs bob.asl"),
            );
        }
        project
    }
}

/// `mas.toml`, or else the folder's only `.mas2j`, or else its only `.jcm`.
pub(crate) fn project_file_in(files: &Arc<dyn Files>, folder: &Path) -> PathBuf {
    let names = files.names_in(folder);
    let with =
        |extension| Vec::from_iter(names.iter().filter(|name| has_extension(name, extension)));
    let jason = Some(with("mas2j"))
        .filter(|it| !it.is_empty())
        .unwrap_or_else(|| with("jcm"));
    let folder = if folder == Path::new(".") {
        Path::new("")
    } else {
        folder
    };
    match jason.as_slice() {
        [only] if !files.exists(&folder.join("mas.toml")) => folder.join(only),
        _ => folder.join("mas.toml"),
    }
}
