//! Diagnostics as people see them.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::fmt::{Debug, Display};
use std::io::{IsTerminal, Write};
use std::rc::Rc;
use std::sync::Arc;

use ariadne::{Cache, Color, Config, IndexType, Label, Report, ReportKind};

use super::log;
use crate::syntax::{Diagnostic, has_errors};
use crate::term::{Source, Span};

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
    let colour = wants_colour(&stream);
    let _ = match log::is_json() {
        true => log::report(&mut stream, diagnostic),
        false => stream.write_all(render(diagnostic, colour).as_bytes()),
    };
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

type Lines = Rc<ariadne::Source>;

/// The last one is kept, as a large file may have many findings.
fn in_lines(source: &Arc<Source>) -> Lines {
    thread_local!(static LAST: RefCell<Option<(Arc<Source>, Lines)>> = const { RefCell::new(None) });
    LAST.with_borrow_mut(|last| {
        last.take_if(|(other, _)| !Arc::ptr_eq(other, source));
        let split = || (source.clone(), Rc::new(harmless(&source.text).into()));
        last.get_or_insert_with(split).1.clone()
    })
}

struct Sources<'d>(BTreeMap<&'d String, Lines>);

impl Cache<String> for Sources<'_> {
    type Storage = String;

    fn fetch(&mut self, name: &String) -> Result<&ariadne::Source, impl Debug> {
        self.0.get(name).map(Rc::as_ref).ok_or("no label has it")
    }

    fn display<'a>(&self, name: &'a String) -> Option<impl Display + 'a> {
        Some(name)
    }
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
    let sources = diagnostic.labels.iter().map(|(span, _)| &span.source);
    let sources = Sources(
        sources
            .map(|source| (&source.name, in_lines(source)))
            .collect(),
    );
    let mut text = Vec::new();
    match report.finish().write(sources, &mut text) {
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
