//! `ragent check`.

use std::path::PathBuf;

use serde_json::{Value, json};

use super::render;
use super::terminal::{self, DOES_NOT_LOAD};
use crate::check::{self, Finding, Lint};
use crate::scenario::counted;
use crate::sources::disk;
use crate::term::Span;

/// Load without running, and report errors and likely mistakes
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  ragent check\n  ragent check agents --deny-warnings --json\n  ragent check --syntax-only src/*.asl"
)]
pub(super) struct Check {
    /// Projects, .asl or .bspl files, or folders to search for them
    #[arg(default_value = ".", value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// Only parse each file, alone
    #[arg(long)]
    syntax_only: bool,
    /// Print one JSON object for each finding
    #[arg(long)]
    json: bool,
    /// Exit with status 1 if there is a warning
    #[arg(long)]
    deny_warnings: bool,
}

impl Check {
    pub fn execute(self) -> u8 {
        let report = if self.syntax_only {
            check::check_syntax(&disk(), &self.paths)
        } else {
            check::check(&disk(), &self.paths)
        };
        let errors = report
            .findings
            .iter()
            .filter(|finding| finding.diagnostic.is_error())
            .count();
        let warnings = report.findings.len() - errors;
        let text = if self.json {
            report
                .findings
                .iter()
                .map(|finding| format!("{}\n", to_json(finding)))
                .collect()
        } else {
            report.findings.iter().for_each(show);
            let counts = [
                (report.file_count(), "file"),
                (errors, "error"),
                (warnings, "warning"),
            ];
            let [files, errors, warnings] = counts.map(|(count, noun)| counted(count, noun));
            format!("checked {files}: {errors}, {warnings}\n")
        };
        let written = terminal::print_all(&text);
        if errors > 0 {
            DOES_NOT_LOAD
        } else {
            written.max(u8::from(self.deny_warnings && warnings > 0))
        }
    }
}

fn show(finding: &Finding) {
    let mut diagnostic = finding.diagnostic.clone();
    diagnostic
        .message
        .extend(finding.lint.map(|lint| format!(" [{}]", lint.name())));
    render::report(&diagnostic);
}

fn to_json(Finding { lint, diagnostic }: &Finding) -> Value {
    let place = |span: &Span, text: &str| {
        let end = span.source.span(span.range().end..span.range().end);
        json!({
            "file": span.source.name, "line": span.line(), "column": span.column(),
            "end_line": end.line(), "end_column": end.column(), "text": text,
        })
    };
    let labels = diagnostic.labels.iter();
    let span = diagnostic.span();
    json!({
        "severity": if diagnostic.is_error() { "error" } else { "warning" },
        "lint": lint.map(Lint::name),
        "message": diagnostic.message,
        "file": span.map(|span| &span.source.name),
        "line": span.map(Span::line),
        "column": span.map(Span::column),
        "labels": Vec::from_iter(labels.map(|(span, text)| place(span, text))),
        "notes": diagnostic.notes,
        "hint": diagnostic.hint,
        "edit": diagnostic.edit().map(|(span, text)| place(&span, text)),
    })
}
