//! Where something was written.

use std::fmt;
use std::ops::Range;
use std::sync::{Arc, OnceLock};

/// A text with the name under which messages show it.
pub(crate) struct Source {
    pub name: String,
    pub text: String,
    line_starts: OnceLock<Vec<usize>>,
}

/// Whether a name or a path is that of a file in the standard library.
pub(crate) fn is_in_std(name: &str) -> bool {
    name.starts_with("std/")
}

/// With each run of white space as one space.
pub(crate) fn in_one_line(text: &str) -> String {
    Vec::from_iter(text.split_whitespace()).join(" ")
}

impl Source {
    pub fn new(name: impl Into<String>, text: impl Into<String>) -> Arc<Source> {
        Arc::new(Source {
            name: name.into(),
            text: text.into(),
            line_starts: OnceLock::new(),
        })
    }

    pub fn span(self: &Arc<Self>, bytes: Range<usize>) -> Span {
        Span {
            source: self.clone(),
            start: bytes.start as u32,
            end: bytes.end as u32,
        }
    }

    fn line_starts(&self) -> &[usize] {
        self.line_starts.get_or_init(|| {
            std::iter::once(0)
                .chain(self.text.match_indices('\n').map(|(at, _)| at + 1))
                .collect()
        })
    }
}

/// A range of bytes in a source. It keeps the source alive, so no table of files is needed.
#[derive(Clone)]
pub(crate) struct Span {
    pub source: Arc<Source>,
    start: u32,
    end: u32,
}

impl Span {
    pub fn range(&self) -> Range<usize> {
        self.start as usize..self.end as usize
    }

    pub fn text(&self) -> &str {
        self.source.text.get(self.range()).unwrap_or("")
    }

    pub fn is_in_std(&self) -> bool {
        is_in_std(&self.source.name)
    }

    /// Counted from 1.
    pub fn line(&self) -> usize {
        self.source
            .line_starts()
            .partition_point(|&start| start <= self.start as usize)
    }

    /// Counted from 1, in characters.
    pub fn column(&self) -> usize {
        let line_start = self.source.line_starts()[self.line() - 1];
        self.source
            .text
            .get(line_start..self.start as usize)
            .map_or(0, |text| text.chars().count())
            + 1
    }
}

impl PartialEq for Span {
    fn eq(&self, other: &Span) -> bool {
        self.range() == other.range() && self.source.name == other.source.name
    }
}

impl fmt::Display for Span {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}:{}", self.source.name, self.line())
    }
}

impl fmt::Debug for Span {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{self}:{}", self.column())
    }
}
