//! Finds and reads source files.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::builtin;
use crate::agent::{Limits, Sources, limit_message};
use crate::syntax::{Diagnostic, decode};
use crate::term::Source;

/// Reads a text file in any usual encoding.
pub(crate) fn read_source(path: &Path, limits: &Limits) -> Result<Arc<Source>, Diagnostic> {
    let name = path.display().to_string();
    let cannot = |why: std::io::Error| match why.kind() {
        std::io::ErrorKind::NotFound => not_found(&name, path),
        _ if path.is_dir() => Diagnostic::error(format!("{name} is a folder, not a file")),
        _ => Diagnostic::error(format!("cannot read {name}: {why}")),
    };
    let mut bytes = Vec::new();
    let mut file = std::io::Read::take(
        std::fs::File::open(path).map_err(cannot)?,
        u64::from(limits.source_size) + 1,
    );
    std::io::Read::read_to_end(&mut file, &mut bytes).map_err(cannot)?;
    if bytes.len() > limits.source_size as usize {
        return Err(Diagnostic::error(limit_message(
            &format!("{name} is too large"),
            "source_size",
            limits.source_size,
        )));
    }
    decode(&name, &bytes)
}

/// In any case, as Windows has it.
pub(crate) fn has_extension(path: &Path, wanted: &str) -> bool {
    path.extension()
        .is_some_and(|extension| extension.eq_ignore_ascii_case(wanted))
}

/// An output file must not have such a name, or a slip would overwrite a source.
pub(crate) fn is_source_name(path: &Path) -> bool {
    ["asl", "bspl", "toml", "mas2j", "scenario"]
        .iter()
        .any(|source| has_extension(path, source))
}

/// Suggests a neighbour of the missing file.
fn not_found(written: &str, path: &Path) -> Diagnostic {
    let folder = path
        .parent()
        .filter(|folder| !folder.as_os_str().is_empty())
        .unwrap_or(Path::new("."));
    let neighbours: Vec<String> = std::fs::read_dir(folder)
        .into_iter()
        .flatten()
        .flatten()
        .map(|entry| entry.file_name().to_string_lossy().into())
        .collect();
    let wanted = path.file_name().unwrap_or_default().to_string_lossy();
    let error = Diagnostic::error(format!("there is no file {written}"));
    match neighbours
        .iter()
        .filter(|name| Path::new(name).file_stem() == path.file_name())
        .min()
    {
        Some(with_extension) => error.hint(format!("did you mean `{with_extension}`?")),
        None => error.suggest(&wanted, neighbours.iter().map(String::as_str)),
    }
}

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

/// A project's view of the disk.
#[derive(Clone, Debug, Default)]
pub(crate) struct Disk {
    /// Relative paths start here.
    pub folder: PathBuf,
    /// Further folders to look in, relative to the first.
    pub source_path: Vec<PathBuf>,
    pub limits: Limits,
}

impl Disk {
    fn built_in(path: &str) -> Option<Arc<Source>> {
        builtin::FILES
            .iter()
            .find(|(name, _)| *name == path)
            .map(|(name, text)| Source::new(*name, *text))
    }

    /// Jason looks in the working directory, so paths that work there are tried last.
    fn places(&self, path: &str, from: Option<&Source>) -> Vec<PathBuf> {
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

impl Sources for Disk {
    fn read(&self, path: &str, from: Option<&Source>) -> Result<Arc<Source>, Diagnostic> {
        let beside_built_in = from.and_then(|source| {
            source
                .name
                .strip_prefix("std/")?
                .rsplit_once('/')
                .or(Some(("", "")))
        });
        let sibling =
            beside_built_in.map(|(folder, _)| format!("std/{folder}/{path}").replace("//", "/"));
        if let Some(source) = Disk::built_in(path).or_else(|| Disk::built_in(&sibling?)) {
            return Ok(source);
        }
        let places = self.places(path, from);
        match places.iter().find(|place| place.is_file()) {
            Some(found) => read_source(found, &self.limits),
            None if path.starts_with("std/") => Err(not_found(path, &places[0])
                .suggest(path, builtin::FILES.iter().map(|(name, _)| *name))),
            None if is_test_harness(path) => self.read("std/test/tester_agent.asl", None),
            // What each performative does is built in.
            None if path.starts_with("$jason") && path.ends_with("/kqmlPlans.asl") => {
                Ok(Source::new(path, ""))
            }
            None if path.starts_with('$') => Err(not_found(path, &places[0])
                .hint("it is part of a Java package; put a copy of it beside the project")),
            None if places[0].is_dir() => read_source(&places[0], &self.limits),
            None => {
                let mut errors = places.iter().map(|place| not_found(path, place));
                Err(errors
                    .find(|error| error.hint.is_some())
                    .unwrap_or_else(|| not_found(path, &places[0])))
            }
        }
    }

    fn list(&self, folder: &str) -> Vec<String> {
        let root = if self.folder.join(folder).is_dir() {
            self.folder.as_path()
        } else {
            Path::new("")
        };
        let (mut found, mut pending) = (Vec::new(), vec![folder.trim_end_matches('/').to_owned()]);
        while let Some(folder) = pending.pop() {
            for entry in std::fs::read_dir(root.join(&folder))
                .into_iter()
                .flatten()
                .flatten()
            {
                let path = format!("{folder}/{}", entry.file_name().to_string_lossy());
                // A link to a folder is not followed, as it could lead back here.
                if entry.file_type().is_ok_and(|kind| kind.is_dir()) {
                    pending.push(path)
                } else {
                    found.push(path)
                }
            }
        }
        found.sort();
        found
    }
}
