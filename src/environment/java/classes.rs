//! Finds a project's Java sources and its jars, in whatever layout it has.

use std::cell::Cell;
use std::collections::{BTreeMap, BTreeSet};
use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::sync::{Arc, LazyLock};

use fancy_regex::Regex;

use crate::sources::{Files, build_root, has_extension};
use crate::syntax::Diagnostic;
use crate::term::Source;

/// A project file may lie in a home folder, which must not be searched whole.
const MOST_FOLDERS: usize = 2000;
/// Tools keep their output and their own jars in these.
const SKIPPED: [&str; 4] = ["target", "node_modules", "gradle", "venv"];
/// The output of a build, unless it is a package further down.
const OUTPUT: [&str; 3] = ["bin", "build", "out"];

static COMMENT: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?s)/\*.*?\*/|//[^\n]*"));
static PACKAGE: LazyLock<Regex> = LazyLock::new(|| pattern(r"^\s*package\s+([\w.\s]+);"));
static OWN_NAME: LazyLock<Regex> =
    LazyLock::new(|| pattern(r#"getName\s*\(\s*\)\s*\{\s*return\s*"([\w.]+)""#));

fn pattern(text: &str) -> Regex {
    Regex::new(text).expect("it is a constant")
}

fn first_group(pattern: &Regex, text: &str) -> Option<String> {
    Some(pattern.captures(text).ok()??.get(1)?.as_str().into())
}

#[derive(Default)]
pub(super) struct Classes {
    pub root: PathBuf,
    /// By the name of the class, with its package.
    pub sources: BTreeMap<String, Arc<Source>>,
    /// The sources that could not be read.
    pub unreadable: Vec<Diagnostic>,
    /// The classes of the functions that give themselves a name, by that name.
    pub functions: BTreeMap<String, String>,
    /// Different files for one class: that which counts, and another.
    rivals: Vec<(String, String)>,
    pub jars: Vec<PathBuf>,
    /// Where Java looks for pictures and other resources.
    pub resource_folders: BTreeSet<PathBuf>,
}

impl Classes {
    /// `folder` is that of the project file.
    pub fn find(files: &Arc<dyn Files>, folder: &Path) -> Classes {
        let root = build_root(&**files, folder);
        let entered = Cell::new(0);
        let enters = |name: &OsStr| {
            entered.set(entered.get() + 1);
            entered.get() <= MOST_FOLDERS
                && !name.as_encoded_bytes().starts_with(b".")
                && !SKIPPED.iter().any(|skipped| name == *skipped)
        };
        let entries = files.walk(&root, usize::MAX, &enters).into_iter().flatten();
        let mut paths = Vec::from_iter(entries.filter(|it| !it.is_folder).map(|it| it.path));
        // Of two files for one class, the first counts.
        let is_output = |path: &Path| OUTPUT.iter().any(|output| path.starts_with(output));
        paths.sort_by_key(|path| {
            let depth = path.components().count();
            (
                is_output(path),
                depth > 1 && !path.starts_with("src"),
                depth,
            )
        });
        let mut classes = Classes {
            resource_folders: [root.clone()].into(),
            root,
            ..Classes::default()
        };
        for path in paths {
            let is_output = is_output(&path);
            let resources = path
                .ancestors()
                .find(|it| it.ends_with("resources") && !is_output);
            (classes.resource_folders).extend(resources.map(|folder| classes.root.join(folder)));
            if has_extension(&path, "jar") && !is_output {
                classes.jars.push(classes.root.join(path));
            } else if has_extension(&path, "java") && !path.starts_with("src/test") {
                classes.read(files, &classes.root.join(path));
            }
        }
        classes
    }

    fn read(&mut self, files: &Arc<dyn Files>, path: &Path) {
        let source = match files.source(path) {
            Ok(source) => source,
            Err(error) => return self.unreadable.push(error),
        };
        let code = COMMENT
            .try_replacen(&source.text, 0, " ")
            .unwrap_or_default();
        let package = first_group(&PACKAGE, &code).unwrap_or_default();
        let mut parts = Vec::from_iter(
            package
                .split('.')
                .map(str::trim)
                .filter(|it| !it.is_empty()),
        );
        self.resource_folders
            .extend(path.ancestors().nth(parts.len() + 1).map(Path::to_owned));
        let stem = path.file_stem().unwrap_or_default().to_string_lossy();
        parts.push(&stem);
        let class = parts.join(".");
        if code.contains("ArithFunction") {
            (self.functions)
                .extend(first_group(&OWN_NAME, &code).map(|name| (name, class.clone())));
        }
        let first = self.sources.entry(class).or_insert(source.clone());
        if first.text != source.text {
            self.rivals.push((first.name.clone(), source.name.clone()));
        }
    }

    pub fn warning(&self) -> Option<String> {
        let (used, other) = self.rivals.first()?;
        let more = match self.rivals.len() - 1 {
            0 => String::new(),
            more => format!("; {more} more files are left out so"),
        };
        Some(format!(
            "{used} and {other} declare the same class, and only the first is used{more}"
        ))
    }

    /// The class whose file declares this one, which may be nested in it.
    pub fn declaring(&self, class: &str) -> Option<&str> {
        let outer = class.split('$').next().unwrap_or(class);
        Some(self.sources.get_key_value(outer)?.0)
    }
}
