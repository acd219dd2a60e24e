//! Cuts any text into tokens, however broken it is. The parser does not need this; what explains text does.

use std::ops::Range;

use crate::term::Span;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Class {
    Name,
    Variable,
    Number,
    String,
    Sign,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Token<'t> {
    pub class: Class,
    pub text: &'t str,
    pub start: usize,
}

/// Longer ones first. Some belong to other languages, and are kept whole so that they can be named.
const SIGNS: &[&str] = &[
    "|||", "|&|", "\\==", "=..", "===", "!==", "=:=", "=\\=", "<-", "<:", ":-", "::", "**", "==",
    "<=", ">=", "!!", "++", "--", "!=", "\\=", "=<", "=>", "<>", "&&", "||", "\\+", "+=", "-=",
    "*=", ":=", "->",
];

impl Token<'_> {
    pub fn end(&self) -> usize {
        self.start + self.text.len()
    }

    pub fn range(&self) -> Range<usize> {
        self.start..self.end()
    }
}

/// The tokens in a range of a text, without its comments. A string that is not closed ends with its line.
pub(crate) fn tokens(text: &str, range: Range<usize>) -> impl Iterator<Item = Token<'_>> {
    let mut rest = text.get(range.clone()).unwrap_or_default();
    std::iter::from_fn(move || {
        rest = without_blank(rest);
        let (class, length) = measure(rest)?;
        let start = range.end - rest.len();
        let text;
        (text, rest) = rest.split_at(length);
        Some(Token { class, text, start })
    })
}

/// Where a word first stands in a span. An atom has no span of its own, so it is found like this.
pub(crate) fn word_in(span: &Span, word: &str) -> Option<Span> {
    let found = tokens(&span.source.text, span.range()).find(|token| token.text == word)?;
    Some(span.source.span(found.range()))
}

/// A comment that is never closed stays.
pub(super) fn without_blank(mut text: &str) -> &str {
    loop {
        text = text.trim_start_matches(|c: char| c.is_whitespace() || c == '\u{FEFF}');
        text = match text.as_bytes() {
            [b'/', b'/', ..] => text.split_once('\n').map_or("", |(_, after)| after),
            [b'/', b'*', ..] if let Some((_, after)) = text[2..].split_once("*/") => after,
            _ => return text,
        };
    }
}

fn measure(text: &str) -> Option<(Class, usize)> {
    let bytes = text.as_bytes();
    let is_word =
        |at: usize| (bytes.get(at)).is_some_and(|b| b.is_ascii_alphanumeric() || *b == b'_');
    let word_end = |from: usize| (from..).find(|&at| !is_word(at)).unwrap_or(from);
    let dotted_end = |mut end: usize| {
        while bytes.get(end) == Some(&b'.') && is_word(end + 1) {
            end = word_end(end + 1);
        }
        end
    };
    Some(match bytes {
        [] | [b'/', b'*', ..] => return None,
        [b'a'..=b'z', ..] => (Class::Name, dotted_end(word_end(0))),
        [b'A'..=b'Z' | b'_', ..] => (Class::Variable, word_end(0)),
        [b'0'..=b'9', ..] => match bytes[word_end(0)..] {
            [b'.', b'0'..=b'9', ..] => (Class::Number, word_end(word_end(0) + 1)),
            _ => (Class::Number, word_end(0)),
        },
        [b'.', b'0'..=b'9', ..] => (Class::Number, word_end(1)),
        [b'.', ..] if is_word(1) => (Class::Name, dotted_end(0)),
        [b'"', ..] => (Class::String, quoted_length(bytes)),
        [b'\'', ..] => (Class::Name, quoted_length(bytes)),
        _ => {
            let long = SIGNS.iter().find(|sign| text.starts_with(**sign));
            let length = long.map_or(text.ceil_char_boundary(1), |sign| sign.len());
            (Class::Sign, length)
        }
    })
}

fn quoted_length(bytes: &[u8]) -> usize {
    let mut is_escaped = false;
    for (at, &byte) in bytes.iter().enumerate().skip(1) {
        if byte == b'\n' {
            return at;
        }
        if byte == bytes[0] && !is_escaped {
            return at + 1;
        }
        is_escaped = byte == b'\\' && bytes[0] == b'"' && !is_escaped;
    }
    bytes.len()
}
