//! How to colour a file, for editors that have no grammar for it.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;

use super::completion::PROTOCOL_KEYWORDS;
use super::index::Index;
use super::symbol::Kind;
use crate::sources::has_extension;
use crate::syntax::asl::{Class, KEYWORDS, tokens};
use crate::syntax::cupid::{self, Stage};
use crate::term::{Source, Span};

#[derive(Clone, Copy)]
pub(crate) enum Colour {
    Comment,
    String,
    Number,
    Keyword,
    Name(Kind),
}

/// In order. None overlaps another, or goes past the end of a line.
pub(crate) fn colours(index: &Index, source: &Arc<Source>) -> Vec<(Span, Colour)> {
    let (text, is) = (&source.text, |extension| {
        has_extension(Path::new(&source.name), extension)
    });
    let is_declaring = is("bspl") || is("cupid");
    let keywords = match () {
        _ if is("bspl") => PROTOCOL_KEYWORDS.to_vec(),
        _ if is("cupid") => [&cupid::RESERVED[..], &Stage::ALL.map(Stage::name), &["to"]].concat(),
        _ => KEYWORDS.to_vec(),
    };
    let (mut all, mut done) = (BTreeMap::new(), 0);
    let mut add = |start: usize, end: usize, colour| all.insert(start, (end, colour));
    for token in tokens(text, 0..text.len()).map(Some).chain([None]) {
        let start = token.map_or(text.len(), |it| it.start);
        // What lies between tokens is blank, or a comment.
        let Some(gap) = text.get(done..start) else {
            continue;
        };
        for line in gap.split_inclusive('\n') {
            add(
                done + line.len() - line.trim_start().len(),
                done + line.trim_end().len(),
                Colour::Comment,
            );
            done += line.len();
        }
        let Some(token) = token else { break };
        done = token.end();
        let colour = match token.class {
            Class::Sign if token.text == "#" && is_declaring => {
                done = text[start..].find('\n').map_or(text.len(), |at| start + at);
                Colour::Comment
            }
            Class::String => Colour::String,
            Class::Number => Colour::Number,
            Class::Name if keywords.contains(&token.text) => Colour::Keyword,
            _ => continue,
        };
        add(start, done, colour);
    }
    let names = index.occurrences.iter().filter(|it| {
        it.span.source.name == source.name && !matches!(it.kind, Kind::Data | Kind::File)
    });
    names.for_each(|it| {
        _ = add(
            it.span.range().start,
            it.span.range().end,
            Colour::Name(it.kind),
        )
    });
    let mut reached = 0;
    all.retain(|&start, &mut (end, _)| {
        let is_free = reached <= start && start < end && !text[start..end].contains('\n');
        reached = if is_free { end } else { reached };
        is_free
    });
    all.into_iter()
        .map(|(start, (end, colour))| (source.span(start..end), colour))
        .collect()
}
