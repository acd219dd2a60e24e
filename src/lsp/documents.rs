//! Between the client's addresses and paths, and from its edits to whole texts.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use lsp_types::{Location, TextDocumentContentChangeEvent, TextDocumentItem, Url};

use super::positions;
use crate::sources::{Files, Unsaved, disk};
use crate::term::{Source, Span};

#[derive(Default)]
pub(super) struct Documents {
    /// The client's own address for each open file, and the version of its text.
    open: BTreeMap<PathBuf, (Url, i32)>,
}

/// Where the built-in files are put, so that an editor can show them.
fn library() -> PathBuf {
    let cache = dirs::cache_dir().unwrap_or_else(std::env::temp_dir);
    cache
        .join("ragent")
        .join(concat!("library-", env!("CARGO_PKG_VERSION")))
}

/// Lines and columns stay the same.
pub(super) fn plain_line_ends(text: &str) -> String {
    text.replace("\r\n", "\n").replace('\r', "\n")
}

pub(super) fn edited(text: &str, changes: Vec<TextDocumentContentChangeEvent>) -> String {
    changes
        .into_iter()
        .fold(text.to_owned(), |mut text, change| {
            let ends = change
                .range
                .map(|it| [it.start, it.end].map(|it| positions::offset(&text, it)));
            let [start, end] = ends.unwrap_or([0, text.len()]);
            text.replace_range(start..end.max(start), &plain_line_ends(&change.text));
            text
        })
}

impl Documents {
    /// `None` for a copy of a built-in file, which is only there to be read.
    pub fn path_for(&self, document: &TextDocumentItem) -> Option<PathBuf> {
        let path = document
            .uri
            .to_file_path()
            .ok()
            .filter(|_| document.uri.scheme() == "file");
        // A new buffer has only a language.
        let made_up = || {
            let extension = match &*document.language_id {
                "bspl" | "cupid" => &document.language_id,
                language if language.ends_with("scenario") => "scenario",
                _ => "asl",
            };
            let name = String::from_iter(
                document
                    .uri
                    .as_str()
                    .chars()
                    .filter(char::is_ascii_alphanumeric),
            );
            library()
                .with_file_name("unsaved")
                .join(format!("{name}.{extension}"))
        };
        Some(path.unwrap_or_else(made_up)).filter(|path| !path.starts_with(library()))
    }

    pub fn set(&mut self, path: PathBuf, address: Url, version: i32) {
        self.open.insert(path, (address, version));
    }

    pub fn close(&mut self, path: &Path) {
        self.open.remove(path);
    }

    /// For an open file.
    pub fn path(&self, address: &Url) -> Option<PathBuf> {
        self.open
            .iter()
            .find(|(_, (own, _))| own == address)
            .map(|(path, _)| path.clone())
    }

    pub fn version(&self, path: &Path) -> Option<i32> {
        self.open.get(path).map(|(_, version)| *version)
    }

    pub fn address(&self, path: &Path) -> Option<Url> {
        let own = self.open.get(path).map(|(address, _)| address.clone());
        own.or_else(|| Url::from_file_path(path).ok())
    }

    pub fn location(&self, span: &Span) -> Option<Location> {
        Some(Location::new(
            self.address(&path_of(&span.source)?)?,
            positions::range(span),
        ))
    }
}

fn path_of(source: &Source) -> Option<PathBuf> {
    let path = Path::new(&source.name);
    if !path.starts_with("std") {
        return Some(Unsaved::over(disk()).identity(path));
    }
    let copy = library().join(path);
    if std::fs::read_to_string(&copy).ok().as_ref() != Some(&source.text) {
        std::fs::create_dir_all(copy.parent()?).ok()?;
        std::fs::write(&copy, &source.text).ok()?;
    }
    Some(copy)
}
