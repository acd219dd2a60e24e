//! `--log-format json`: one object on a line for each thing that a run prints or reports.

use std::fmt::Arguments;
use std::io::{self, Write};
use std::sync::atomic::{AtomicBool, Ordering};

use chrono::{Datelike, Timelike, Utc};
use serde::Serialize;

use crate::syntax::Diagnostic;

/// The allocator reports too, and can reach only what is static.
static IS_JSON: AtomicBool = AtomicBool::new(false);

#[derive(Clone, Copy, Default, PartialEq, clap::ValueEnum)]
pub(super) enum Format {
    #[default]
    Text,
    Json,
}

impl Format {
    pub fn adopt(self) {
        IS_JSON.store(self == Format::Json, Ordering::Relaxed);
    }
}

pub(super) fn is_json() -> bool {
    IS_JSON.load(Ordering::Relaxed)
}

#[derive(Default, Serialize)]
pub(super) struct Details<'t> {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub agent: Option<&'t str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub file: Option<&'t str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub line: Option<usize>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub column: Option<usize>,
    #[serde(skip_serializing_if = "<[_]>::is_empty")]
    pub notes: &'t [String],
    #[serde(skip_serializing_if = "Option::is_none")]
    pub hint: Option<&'t str>,
}

/// It allocates nothing, as there may be nothing left.
pub(super) fn write(
    out: &mut impl Write,
    level: &str,
    message: Arguments,
    details: Details,
) -> io::Result<()> {
    #[derive(Serialize)]
    struct Record<'t> {
        time: Arguments<'t>,
        level: &'t str,
        message: Arguments<'t>,
        #[serde(flatten)]
        details: Details<'t>,
    }
    let now = Utc::now();
    let (year, month, day) = (now.year(), now.month(), now.day());
    let (hour, minute, second) = (now.hour(), now.minute(), now.second());
    let millis = now.timestamp_subsec_millis();
    let time =
        format_args!("{year}-{month:02}-{day:02}T{hour:02}:{minute:02}:{second:02}.{millis:03}Z");
    let record = Record {
        time,
        level,
        message,
        details,
    };
    serde_json::to_writer(&mut *out, &record)?;
    out.write_all(b"\n")
}

pub(super) fn report(out: &mut impl Write, diagnostic: &Diagnostic) -> io::Result<()> {
    let span = diagnostic.span();
    let details = Details {
        agent: None,
        file: span.map(|span| span.source.name.as_str()),
        line: span.map(|span| span.line()),
        column: span.map(|span| span.column()),
        notes: &diagnostic.notes,
        hint: diagnostic.hint.as_deref(),
    };
    let level = if diagnostic.is_error() {
        "error"
    } else {
        "warning"
    };
    // In one piece, so that a child's lines cannot come between.
    let mut line = Vec::new();
    write(
        &mut line,
        level,
        format_args!("{}", diagnostic.message),
        details,
    )?;
    out.write_all(&line)
}
