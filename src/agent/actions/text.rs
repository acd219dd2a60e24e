//! The text that actions make. A small term can print hugely, so too much is refused before it takes the memory.

use std::borrow::Cow;
use std::fmt::{self, Write};

use crate::agent::collections::Collections;
use crate::limits::Limits;
use crate::query::{Error, Fallible};
use crate::term::Term;

/// A longer text is only measured at first, and written again once it is known to fit.
const UNMEASURED: usize = 4 << 20;
/// This many bytes of a string count as one part of a term.
const BYTES_IN_A_PART: usize = 16;

pub(super) struct Text {
    kept: String,
    length: usize,
    most_kept: usize,
    term_size: u32,
}

impl Write for Text {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        self.length += text.len();
        if self.length <= self.most_kept {
            self.kept.push_str(text);
        } else if self.length / BYTES_IN_A_PART >= self.term_size as usize {
            return Err(fmt::Error);
        }
        Ok(())
    }
}

impl Text {
    /// `write` may be called twice, and must write the same.
    pub fn build(
        limits: &Limits,
        mut write: impl FnMut(&mut Text) -> Fallible<()>,
    ) -> Fallible<String> {
        let mut text = Text {
            kept: String::new(),
            length: 0,
            most_kept: UNMEASURED,
            term_size: limits.term_size,
        };
        write(&mut text)?;
        if text.length > text.most_kept {
            text.most_kept = std::mem::take(&mut text.length);
            text.kept = String::with_capacity(text.most_kept);
            write(&mut text)?;
        }
        Ok(text.kept)
    }

    /// A string, or any other bound term as it prints.
    pub fn of<'t>(term: &'t Term, limits: &Limits) -> Fallible<Cow<'t, str>> {
        match term {
            Term::Var(_) => Err(Error::expected("a string", term)),
            Term::Str(text) | Term::Atom(text) => Ok(text.as_str().into()),
            _ => {
                Text::build(limits, |text| text.plain(term, &Collections::default())).map(Cow::from)
            }
        }
    }

    /// A plan or a rule, with its period.
    pub fn of_clause(code: &Term, limits: &Limits) -> Fallible<String> {
        Text::build(limits, |text| {
            text.write(|out| code.write_code(out))?;
            text.push(".")
        })
    }

    pub fn push(&mut self, text: &str) -> Fallible<()> {
        self.write(|out| out.write_str(text))
    }

    /// A string without its quotes, and any other term as [`Text::term`] has it.
    pub fn plain(&mut self, term: &Term, collections: &Collections) -> Fallible<()> {
        match term.as_str() {
            Some(text) => self.push(text),
            None => self.term(term, collections),
        }
    }

    /// As a program sees it, with the contents of its sets, queues and maps.
    pub fn term(&mut self, term: &Term, collections: &Collections) -> Fallible<()> {
        self.write(|out| collections.write(term, out))
    }

    pub fn write(&mut self, write: impl FnOnce(&mut dyn Write) -> fmt::Result) -> Fallible<()> {
        write(self).map_err(|_| Error::limit("a text is too large", "term_size", self.term_size))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_long_text_is_kept_only_once_it_is_known_to_fit() {
        let limits = Limits {
            term_size: 1 << 20,
            ..Limits::default()
        };
        let megabyte = "x".repeat(1 << 20);
        for (count, length, held) in [(15, Some(15 << 20), 15 << 20), (16, None, UNMEASURED)] {
            let mut most = 0;
            let built = Text::build(&limits, |text| {
                (0..count).try_for_each(|_| {
                    most = most.max(text.kept.capacity());
                    text.push(&megabyte)
                })
            });
            assert_eq!((built.ok().map(|text| text.len()), most), (length, held));
        }
    }
}
