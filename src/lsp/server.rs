//! Takes the client's messages in turn, and publishes diagnostics whenever none is waiting.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use lsp_server::{Connection, ErrorCode, Message, Notification, Request, Response};
use lsp_types::notification::{self as told, Notification as _};
use lsp_types::request::{self as asked, Request as _};
use lsp_types::{self as lsp, OneOf};
use serde_json::{Value, json};

use super::answers::Answers;
use super::diagnostics::diagnostic;
use super::documents::{self, Documents};
use crate::editor::Workspace;
use crate::sources::disk;

struct Server {
    connection: Connection,
    workspace: Workspace,
    documents: Documents,
    /// The files that have diagnostics in the editor.
    published: BTreeMap<PathBuf, Vec<lsp::Diagnostic>>,
    /// These get an answer even if it is the same as before.
    edited: BTreeSet<PathBuf>,
    is_stale: bool,
}

type Refusal = (ErrorCode, String);

/// Serves on standard input and output. False if the client left without asking the server to shut down.
pub(crate) fn serve() -> Result<bool, String> {
    let (connection, threads) = Connection::stdio();
    let (id, _) = connection
        .initialize_start()
        .map_err(|why| why.to_string())?;
    let own = json!({ "capabilities": capabilities(), "serverInfo": { "name": "ragent", "version": env!("CARGO_PKG_VERSION") } });
    connection
        .initialize_finish(id, own)
        .map_err(|why| why.to_string())?;
    let server = Server {
        connection,
        workspace: Workspace::new(disk()),
        documents: Documents::default(),
        published: BTreeMap::new(),
        edited: BTreeSet::new(),
        is_stale: false,
    };
    let is_shut_down = server.run();
    threads.join().map_err(|why| why.to_string())?;
    Ok(is_shut_down)
}

fn capabilities() -> lsp::ServerCapabilities {
    let sync = lsp::TextDocumentSyncOptions {
        open_close: Some(true),
        change: Some(lsp::TextDocumentSyncKind::INCREMENTAL),
        save: Some(true.into()),
        ..Default::default()
    };
    let colours = lsp::SemanticTokensOptions {
        legend: super::highlighting::legend(),
        full: Some(lsp::SemanticTokensFullOptions::Bool(true)),
        ..Default::default()
    };
    lsp::ServerCapabilities {
        text_document_sync: Some(sync.into()),
        definition_provider: Some(OneOf::Left(true)),
        references_provider: Some(OneOf::Left(true)),
        hover_provider: Some(true.into()),
        completion_provider: Some(lsp::CompletionOptions {
            trigger_characters: Some(["!", "?", "[", "(", ":"].map(String::from).into()),
            ..Default::default()
        }),
        document_symbol_provider: Some(OneOf::Left(true)),
        workspace_symbol_provider: Some(OneOf::Left(true)),
        rename_provider: Some(OneOf::Right(lsp::RenameOptions {
            prepare_provider: Some(true),
            work_done_progress_options: Default::default(),
        })),
        semantic_tokens_provider: Some(colours.into()),
        code_action_provider: Some(true.into()),
        ..Default::default()
    }
}

/// Reads the parameters of a request, and writes its result.
fn answer<R: asked::Request>(
    parameters: Value,
    work: impl FnOnce(R::Params) -> Result<R::Result, String>,
) -> Result<Value, Refusal> {
    let parameters = serde_json::from_value(parameters)
        .map_err(|why| (ErrorCode::InvalidParams, why.to_string()))?;
    Ok(json!(
        work(parameters).map_err(|why| (ErrorCode::RequestFailed, why))?
    ))
}

impl Server {
    fn send(&self, message: impl Into<Message>) {
        // If the client has gone, the loop ends at its next turn.
        let _ = self.connection.sender.send(message.into());
    }

    fn run(mut self) -> bool {
        let mut is_shut_down = false;
        loop {
            // While the user types faster than checks end, only the last text is checked.
            let next = self.connection.receiver.try_recv().ok().or_else(|| {
                self.refresh();
                self.connection.receiver.recv().ok()
            });
            match next {
                None => return is_shut_down,
                Some(Message::Notification(news)) if news.method == told::Exit::METHOD => {
                    return is_shut_down;
                }
                Some(Message::Notification(news)) => drop(self.take(news)),
                Some(Message::Request(Request { id, method, params })) => {
                    let result = match is_shut_down {
                        true => Err((
                            ErrorCode::InvalidRequest,
                            "the server has been shut down".into(),
                        )),
                        false => self.answer(&method, params),
                    };
                    is_shut_down |= method == asked::Shutdown::METHOD;
                    self.send(match result {
                        Ok(value) => Response::new_ok(id, value),
                        Err((code, why)) => Response::new_err(id, code as i32, why),
                    });
                }
                Some(Message::Response(_)) => {}
            }
        }
    }

    /// `None` for what is unknown or malformed. A notification cannot be answered.
    fn take(&mut self, Notification { method, params }: Notification) -> Option<()> {
        match &*method {
            told::DidOpenTextDocument::METHOD => {
                let document = serde_json::from_value::<lsp::DidOpenTextDocumentParams>(params)
                    .ok()?
                    .text_document;
                let path = self
                    .workspace
                    .identity(&self.documents.path_for(&document)?);
                self.set_text(
                    path,
                    document.uri,
                    document.version,
                    documents::plain_line_ends(&document.text),
                );
            }
            told::DidChangeTextDocument::METHOD => {
                let change: lsp::DidChangeTextDocumentParams =
                    serde_json::from_value(params).ok()?;
                let (document, path) = (
                    &change.text_document,
                    self.documents.path(&change.text_document.uri)?,
                );
                let text = documents::edited(self.workspace.text(&path)?, change.content_changes);
                self.set_text(path, document.uri.clone(), document.version, text);
            }
            told::DidCloseTextDocument::METHOD => {
                let closed: lsp::DidCloseTextDocumentParams =
                    serde_json::from_value(params).ok()?;
                let path = self.documents.path(&closed.text_document.uri)?;
                self.workspace.set_text(&path, None);
                // Under the client's own address for it, while that is known.
                self.edited.insert(path.clone());
                self.is_stale = true;
                self.refresh();
                self.documents.close(&path);
            }
            told::DidSaveTextDocument::METHOD | told::DidChangeWatchedFiles::METHOD => {
                self.workspace.forget();
                self.is_stale = true;
            }
            _ => {}
        }
        Some(())
    }

    fn set_text(&mut self, path: PathBuf, address: lsp::Url, version: i32, text: String) {
        self.workspace.set_text(&path, Some(text.into()));
        self.documents.set(path.clone(), address, version);
        self.edited.insert(path);
        self.is_stale = true;
    }

    fn refresh(&mut self) {
        if !std::mem::take(&mut self.is_stale) {
            return;
        }
        self.workspace.refresh();
        let mut now: BTreeMap<PathBuf, Vec<_>> = BTreeMap::new();
        let mut seen = BTreeSet::new();
        // Projects that share a file share its mistakes.
        for (path, finding) in self
            .workspace
            .findings()
            .filter(|(_, it)| seen.insert(it.diagnostic.to_string()))
        {
            now.entry(path.into())
                .or_default()
                .push(diagnostic(finding, &self.documents));
        }
        let before = std::mem::replace(&mut self.published, now);
        let changed = before
            .keys()
            .chain(self.published.keys())
            .filter(|path| before.get(*path) != self.published.get(*path));
        let mut paths = std::mem::take(&mut self.edited);
        paths.extend(changed.cloned());
        for (path, address) in paths
            .iter()
            .filter_map(|path| Some((path, self.documents.address(path)?)))
        {
            let all = self.published.get(path).cloned().unwrap_or_default();
            let news =
                lsp::PublishDiagnosticsParams::new(address, all, self.documents.version(path));
            self.send(Notification::new(
                told::PublishDiagnostics::METHOD.into(),
                news,
            ));
        }
    }

    fn answer(&mut self, method: &str, parameters: Value) -> Result<Value, Refusal> {
        self.refresh();
        let mut answers = Answers {
            workspace: &mut self.workspace,
            documents: &self.documents,
        };
        macro_rules! requests {
            ($($request:ident $work:expr,)*) => {
                match method {
                    asked::Shutdown::METHOD => Ok(Value::Null),
                    $(asked::$request::METHOD => answer::<asked::$request>(parameters, $work),)*
                    _ => Err((ErrorCode::MethodNotFound, format!("ragent does not answer `{method}`"))),
                }
            };
        }
        requests! {
            GotoDefinition |it| Ok(answers.definition(it)),
            References |it| Ok(answers.references(it)),
            HoverRequest |it| Ok(answers.hover(it)),
            Completion |it| Ok(answers.completion(it)),
            DocumentSymbolRequest |it| Ok(answers.document_symbols(it)),
            WorkspaceSymbolRequest |it| Ok(answers.workspace_symbols(it)),
            SemanticTokensFullRequest |it| Ok(answers.colours(it)),
            PrepareRenameRequest |it| answers.prepare_rename(it),
            Rename |it| answers.rename(it),
            CodeActionRequest |it| Ok(answers.code_actions(it)),
        }
    }
}
