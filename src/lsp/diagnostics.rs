//! Findings as the protocol's diagnostics, and their remedies as its quick fixes.

use std::collections::HashMap;

use lsp_types::{
    CodeAction, CodeActionKind, Diagnostic, DiagnosticRelatedInformation, DiagnosticSeverity,
    NumberOrString, TextEdit, WorkspaceEdit,
};

use super::documents::Documents;
use super::positions;
use crate::check::Finding;
use crate::term::Span;

pub(super) fn diagnostic(finding: &Finding, documents: &Documents) -> Diagnostic {
    let own = &finding.diagnostic;
    let is_placed = own.span().is_some_and(|span| !span.is_in_std());
    let others = own
        .labels
        .iter()
        .skip(is_placed.into())
        .filter_map(|(span, text)| {
            Some(DiagnosticRelatedInformation {
                location: documents.location(span)?,
                message: text.clone(),
            })
        });
    let lines = [&own.message]
        .into_iter()
        .chain(&own.notes)
        .chain(&own.hint);
    Diagnostic {
        range: own
            .span()
            .filter(|_| is_placed)
            .map(positions::range)
            .unwrap_or_default(),
        severity: Some(if own.is_error() {
            DiagnosticSeverity::ERROR
        } else {
            DiagnosticSeverity::WARNING
        }),
        code: finding
            .lint
            .map(|lint| NumberOrString::String(lint.name().into())),
        source: Some("ragent".into()),
        message: Vec::from_iter(lines.map(String::as_str)).join("\n"),
        related_information: Some(Vec::from_iter(others)).filter(|all| !all.is_empty()),
        ..Diagnostic::default()
    }
}

pub(super) fn workspace_edit(
    edits: impl IntoIterator<Item = (Span, String)>,
    documents: &Documents,
) -> WorkspaceEdit {
    let mut changes: HashMap<_, Vec<_>> = HashMap::new();
    for (location, text) in edits
        .into_iter()
        .filter_map(|(span, text)| Some((documents.location(&span)?, text)))
    {
        changes
            .entry(location.uri)
            .or_default()
            .push(TextEdit::new(location.range, text));
    }
    WorkspaceEdit::new(changes)
}

pub(super) fn quick_fixes(finding: &Finding, documents: &Documents) -> Vec<CodeAction> {
    let action = |title: String, edit: (Span, String), is_preferred| CodeAction {
        title,
        kind: Some(CodeActionKind::QUICKFIX),
        diagnostics: Some(vec![diagnostic(finding, documents)]),
        edit: Some(workspace_edit([edit], documents)),
        is_preferred: Some(is_preferred),
        ..CodeAction::default()
    };
    let remedy = finding
        .diagnostic
        .edit()
        .filter(|(span, _)| !span.is_in_std())
        .map(|(span, text)| {
            let title = match span.text() {
                "" => format!("Insert `{}`", text.trim()),
                old => format!("Replace `{old}` with `{}`", text.trim()),
            };
            action(title, (span, text.into()), true)
        });
    let allowance = finding
        .lint
        .zip(finding.allowance())
        .map(|(lint, edit)| action(format!("Allow `{}` here", lint.name()), edit, false));
    remedy.into_iter().chain(allowance).collect()
}
