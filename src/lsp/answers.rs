//! The answer to each request.

use std::sync::Arc;

use lsp_types::{self as lsp, CompletionItemKind, SymbolKind, TextDocumentPositionParams};

use super::documents::Documents;
use super::{diagnostics, highlighting, positions};
use crate::editor::{self, Choice, Heading, Index, Kind, Occurrence, Workspace};
use crate::term::Source;

/// A search of the whole workspace gives no more than this.
const MOST_SYMBOLS: usize = 500;

pub(super) struct Answers<'s> {
    pub workspace: &'s mut Workspace,
    pub documents: &'s Documents,
}

/// A place in an open file.
struct Cursor<'s> {
    index: &'s Index,
    source: &'s Arc<Source>,
    offset: usize,
    documents: &'s Documents,
}

impl<'s> Cursor<'s> {
    fn word(&self) -> Option<&'s Occurrence> {
        self.index.at(self.source, self.offset)
    }
}

fn kinds(kind: Kind) -> (SymbolKind, CompletionItemKind) {
    match kind {
        Kind::Goal => (SymbolKind::FUNCTION, CompletionItemKind::FUNCTION),
        Kind::Internal | Kind::Action | Kind::Command => {
            (SymbolKind::METHOD, CompletionItemKind::METHOD)
        }
        Kind::Belief | Kind::Data => (SymbolKind::CONSTANT, CompletionItemKind::CONSTANT),
        Kind::Variable => (SymbolKind::VARIABLE, CompletionItemKind::VARIABLE),
        Kind::Agent | Kind::Role => (SymbolKind::CLASS, CompletionItemKind::CLASS),
        Kind::Performative => (SymbolKind::ENUM_MEMBER, CompletionItemKind::ENUM_MEMBER),
        Kind::Message => (SymbolKind::EVENT, CompletionItemKind::EVENT),
        Kind::Parameter => (SymbolKind::FIELD, CompletionItemKind::FIELD),
        Kind::Protocol | Kind::Commitment => (SymbolKind::INTERFACE, CompletionItemKind::INTERFACE),
        Kind::File => (SymbolKind::FILE, CompletionItemKind::FILE),
    }
}

fn markdown(value: String) -> lsp::MarkupContent {
    lsp::MarkupContent {
        kind: lsp::MarkupKind::Markdown,
        value,
    }
}

#[expect(deprecated, reason = "the type has such a field")]
fn document_symbol(heading: Heading) -> lsp::DocumentSymbol {
    lsp::DocumentSymbol {
        name: heading.title,
        detail: Some(heading.detail).filter(|it| !it.is_empty()),
        kind: kinds(heading.kind).0,
        tags: None,
        deprecated: None,
        range: positions::range(&heading.whole),
        selection_range: positions::range(&heading.name),
        children: Some(heading.parts.into_iter().map(document_symbol).collect()),
    }
}

impl Answers<'_> {
    fn cursor(&mut self, place: &TextDocumentPositionParams) -> Option<Cursor<'_>> {
        let path = self.documents.path(&place.text_document.uri)?;
        let index = self.workspace.index(&path)?;
        let source = index.source(&path)?;
        let offset = positions::offset(&source.text, place.position);
        Some(Cursor {
            index,
            source,
            offset,
            documents: self.documents,
        })
    }

    pub fn definition(
        &mut self,
        asked: lsp::GotoDefinitionParams,
    ) -> Option<lsp::GotoDefinitionResponse> {
        let cursor = self.cursor(&asked.text_document_position_params)?;
        let spans = editor::definitions(cursor.index, cursor.word()?);
        Some(Vec::from_iter(spans.iter().filter_map(|it| cursor.documents.location(it))).into())
    }

    pub fn references(&mut self, asked: lsp::ReferenceParams) -> Option<Vec<lsp::Location>> {
        let cursor = self.cursor(&asked.text_document_position)?;
        let mut all = editor::references(cursor.index, cursor.word()?);
        all.retain(|it| asked.context.include_declaration || !it.is_declaration());
        Some(
            all.iter()
                .filter_map(|it| cursor.documents.location(&it.span))
                .collect(),
        )
    }

    pub fn hover(&mut self, asked: lsp::HoverParams) -> Option<lsp::Hover> {
        let cursor = self.cursor(&asked.text_document_position_params)?;
        let word = cursor.word()?;
        Some(lsp::Hover {
            contents: lsp::HoverContents::Markup(markdown(editor::hover(cursor.index, word)?)),
            range: Some(positions::range(&word.span)),
        })
    }

    pub fn completion(&mut self, asked: lsp::CompletionParams) -> Option<lsp::CompletionResponse> {
        let cursor = self.cursor(&asked.text_document_position)?;
        let (typed, choices) = editor::completions(cursor.index, cursor.source, cursor.offset);
        let range = positions::range(&cursor.source.span(typed));
        let item = |choice: Choice| lsp::CompletionItem {
            text_edit: Some(lsp::TextEdit::new(range, choice.text.clone()).into()),
            label: choice.text,
            kind: Some(
                choice
                    .kind
                    .map_or(CompletionItemKind::KEYWORD, |it| kinds(it).1),
            ),
            detail: Some(choice.detail).filter(|it| !it.is_empty()),
            documentation: choice
                .help
                .map(|it| lsp::Documentation::MarkupContent(markdown(it))),
            ..lsp::CompletionItem::default()
        };
        Some(Vec::from_iter(choices.into_iter().map(item)).into())
    }

    pub fn document_symbols(
        &mut self,
        asked: lsp::DocumentSymbolParams,
    ) -> Option<lsp::DocumentSymbolResponse> {
        let path = self.documents.path(&asked.text_document.uri)?;
        let source = Source::new(path.display().to_string(), &**self.workspace.text(&path)?);
        Some(Vec::from_iter(editor::headings(&source).into_iter().map(document_symbol)).into())
    }

    pub fn colours(
        &mut self,
        asked: lsp::SemanticTokensParams,
    ) -> Option<lsp::SemanticTokensResult> {
        let cursor = self.cursor(&TextDocumentPositionParams::new(
            asked.text_document,
            Default::default(),
        ))?;
        let data = highlighting::encode(&editor::colours(cursor.index, cursor.source));
        Some(
            lsp::SemanticTokens {
                result_id: None,
                data,
            }
            .into(),
        )
    }

    pub fn workspace_symbols(
        &mut self,
        asked: lsp::WorkspaceSymbolParams,
    ) -> Option<lsp::WorkspaceSymbolResponse> {
        let (wanted, mut found) = (asked.query.to_lowercase(), Vec::new());
        let is_wanted = |it: &&Occurrence| {
            it.is_declaration()
                && !it.is_built_in()
                && it.span.text().to_lowercase().contains(&wanted)
        };
        for path in self.workspace.one_file_of_each_project() {
            let all = self
                .workspace
                .index(&path)
                .into_iter()
                .flat_map(|index| &index.occurrences);
            found.extend(
                all.filter(is_wanted)
                    .take(MOST_SYMBOLS - found.len())
                    .filter_map(|it| {
                        Some(lsp::WorkspaceSymbol {
                            name: it.span.text().into(),
                            kind: kinds(it.kind).0,
                            tags: None,
                            container_name: None,
                            location: lsp::OneOf::Left(self.documents.location(&it.span)?),
                            data: None,
                        })
                    }),
            );
        }
        Some(lsp::WorkspaceSymbolResponse::Nested(found))
    }

    pub fn prepare_rename(
        &mut self,
        asked: TextDocumentPositionParams,
    ) -> Result<Option<lsp::PrepareRenameResponse>, String> {
        let Some((index, word)) = self
            .cursor(&asked)
            .and_then(|it| Some((it.index, it.word()?)))
        else {
            return Ok(None);
        };
        editor::check_renamable(index, word)?;
        Ok(Some(lsp::PrepareRenameResponse::Range(positions::range(
            &word.span,
        ))))
    }

    pub fn rename(
        &mut self,
        asked: lsp::RenameParams,
    ) -> Result<Option<lsp::WorkspaceEdit>, String> {
        let cursor = self.cursor(&asked.text_document_position);
        let Some((word, cursor)) = cursor.and_then(|it| Some((it.word()?, it))) else {
            return Ok(None);
        };
        let edits = editor::rename(cursor.index, word, &asked.new_name)?;
        Ok(Some(diagnostics::workspace_edit(edits, cursor.documents)))
    }

    pub fn code_actions(
        &mut self,
        asked: lsp::CodeActionParams,
    ) -> Option<lsp::CodeActionResponse> {
        let path = self.documents.path(&asked.text_document.uri)?;
        // The cursor is seldom right on the word, so the whole line counts.
        let is_near = |range: lsp::Range| {
            range.start.line <= asked.range.end.line && asked.range.start.line <= range.end.line
        };
        let own = self
            .workspace
            .findings()
            .filter(|(file, _)| *file == path)
            .map(|(_, finding)| finding);
        let near = own.filter(|it| {
            it.diagnostic
                .span()
                .map(positions::range)
                .is_some_and(is_near)
        });
        Some(
            near.flat_map(|it| diagnostics::quick_fixes(it, self.documents))
                .map(Into::into)
                .collect(),
        )
    }
}
