//! Between offsets in bytes and the protocol's positions, whose columns count UTF-16 units.

use lsp_types::{Position, Range};

use crate::term::{Source, Span};

/// A position past the end of its line or of the text means that end. Lines must end in `\n` alone.
pub(super) fn offset(text: &str, position: Position) -> usize {
    let mut starts = [0]
        .into_iter()
        .chain(text.match_indices('\n').map(|(at, _)| at + 1));
    let start = starts.nth(position.line as usize).unwrap_or(text.len());
    let mut units = 0;
    let end = text[start..].find(|c: char| {
        units += c.len_utf16();
        c == '\n' || units > position.character as usize
    });
    end.map_or(text.len(), |end| start + end)
}

fn position(source: &std::sync::Arc<Source>, offset: usize) -> Position {
    let before = &source.text[..source.text.floor_char_boundary(offset)];
    let column = before
        .rsplit('\n')
        .next()
        .unwrap_or_default()
        .encode_utf16()
        .count();
    Position::new(source.span(offset..offset).line() as u32 - 1, column as u32)
}

pub(super) fn end_of(text: &str) -> Position {
    let last = text.rsplit('\n').next().unwrap_or_default();
    Position::new(
        text.matches('\n').count() as u32,
        last.encode_utf16().count() as u32,
    )
}

pub(super) fn range(span: &Span) -> Range {
    let [start, end] = [span.range().start, span.range().end].map(|it| position(&span.source, it));
    Range::new(start, end)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_offset_survives_the_round_trip() {
        let source = Source::new("a", "a(\"é😀\").\n\n\tb('日本').");
        for (at, _) in source.text.char_indices().chain([(source.text.len(), ' ')]) {
            assert_eq!(offset(&source.text, position(&source, at)), at);
        }
        assert_eq!(position(&source, 9), Position::new(0, 6));
        assert_eq!(offset(&source.text, Position::new(0, 99)), 12);
        assert_eq!(offset(&source.text, Position::new(9, 0)), source.text.len());
    }
}
