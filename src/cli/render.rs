//! Diagnostics as people see them.

use std::io::{IsTerminal, Write};

use ariadne::{Color, Config, IndexType, Label, Report, ReportKind};

use crate::syntax::{Diagnostic, has_errors};
use crate::term::Span;

/// A line longer than this is shown only from the span on.
const LONG_LINE: usize = 240;

pub(super) fn wants_colour(stream: &impl IsTerminal) -> bool {
    stream.is_terminal() && std::env::var_os("NO_COLOR").is_none_or(|value| value.is_empty())
}

/// Prints to standard error, and says whether there was an error.
pub(super) fn report_all(diagnostics: &[Diagnostic]) -> bool {
    diagnostics.iter().for_each(report);
    has_errors(diagnostics)
}

pub(super) fn report(diagnostic: &Diagnostic) {
    let mut stream = std::io::stderr().lock();
    let _ = stream.write_all(render(diagnostic, wants_colour(&stream)).as_bytes());
}

/// Control characters in someone's text must not steer the terminal. Lengths stay, so spans do too.
pub(super) fn harmless(text: &str) -> String {
    let blank = |c: char| if c.len_utf8() == 1 { '?' } else { '¿' };
    text.chars()
        .map(|c| {
            if c.is_control() && c != '\n' && c != '\t' {
                blank(c)
            } else {
                c
            }
        })
        .collect()
}

fn whole_lines(span: &Span) -> std::ops::Range<usize> {
    let (text, range) = (&span.source.text, span.range());
    let start = text
        .get(..range.start)
        .and_then(|before| before.rfind('\n'))
        .map_or(0, |at| at + 1);
    start
        ..text
            .get(range.start..)
            .and_then(|after| after.find('\n'))
            .map_or(text.len(), |at| range.start + at)
}

pub(super) fn render(diagnostic: &Diagnostic, colour: bool) -> String {
    let (kind, tint) = if diagnostic.is_error() {
        (ReportKind::Error, Color::Red)
    } else {
        (ReportKind::Warning, Color::Yellow)
    };
    let is_drawable =
        |span: &Span| whole_lines(span).len() <= LONG_LINE && !span.source.text.is_empty();
    let Some(first) = diagnostic
        .span()
        .filter(|_| diagnostic.labels.iter().all(|(span, _)| is_drawable(span)))
    else {
        return harmless(&plain(diagnostic, &kind.to_string()));
    };
    // A label on a whole plan would draw all of it; its first line is enough.
    let location = |span: &Span| {
        (
            span.source.name.clone(),
            span.range().start..span.range().end.min(whole_lines(span).end),
        )
    };
    let config = Config::new()
        .with_color(colour)
        .with_index_type(IndexType::Byte);
    let mut report = Report::build(kind, location(first))
        .with_config(config)
        .with_message(harmless(&diagnostic.message));
    for (at, (span, text)) in diagnostic.labels.iter().enumerate() {
        report.add_label(
            Label::new(location(span))
                .with_message(harmless(text))
                .with_color(if at == 0 { tint } else { Color::Blue }),
        );
    }
    diagnostic
        .notes
        .iter()
        .for_each(|note| report.add_note(harmless(note)));
    diagnostic
        .hint
        .iter()
        .for_each(|hint| report.set_help(harmless(hint)));
    let sources = diagnostic
        .labels
        .iter()
        .map(|(span, _)| (span.source.name.clone(), harmless(&span.source.text)));
    let mut text = Vec::new();
    match report.finish().write(ariadne::sources(sources), &mut text) {
        Ok(()) => String::from_utf8_lossy(&text).into_owned(),
        Err(_) => harmless(&plain(diagnostic, &kind.to_string())),
    }
}

fn plain(diagnostic: &Diagnostic, kind: &str) -> String {
    let mut text = format!("{kind}: {}\n", diagnostic.message);
    for (span, label) in &diagnostic.labels {
        let from_here = span
            .source
            .text
            .get(span.range().start..)
            .unwrap_or_default();
        let excerpt: String = from_here
            .chars()
            .take_while(|c| *c != '\n')
            .take(40)
            .collect();
        text += &format!("  at {span:?}, {label}: {excerpt}\n");
    }
    diagnostic
        .notes
        .iter()
        .for_each(|note| text += &format!("  Note: {note}\n"));
    diagnostic
        .hint
        .iter()
        .for_each(|hint| text += &format!("  Help: {hint}\n"));
    text
}
