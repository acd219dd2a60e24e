"""A real client library, talking to the command that RAGENT names."""

import asyncio
import os
from pathlib import Path

import pytest
import pytest_lsp
from lsprotocol import types

ROOT = Path(__file__).parents[2]
RAGENT = os.environ.get("RAGENT", str(ROOT / "target/debug/ragent"))


def position(text, offset):
    before = text[:offset].split("\n")
    return types.Position(len(before) - 1, len(before[-1].encode("utf-16-le")) // 2)


def offset(text, place):
    lines = text.split("\n")
    column = len(lines[place.line].encode("utf-16-le")[: place.character * 2].decode("utf-16-le"))
    return sum(len(line) + 1 for line in lines[: place.line]) + column


class Editor:
    """Files are named by their path in the project, and places by the text around a `|`."""

    def __init__(self, client, folder):
        self.client, self.folder, self.texts, self.version = client, folder, {}, 0

    def uri(self, name):
        return (self.folder / name).as_uri()

    def name(self, uri):
        return next((name for name in self.texts if self.uri(name) == uri), uri.rsplit("/", 1)[1])

    def save(self, files):
        for name, text in files.items():
            (self.folder / name).parent.mkdir(parents=True, exist_ok=True)
            (self.folder / name).write_bytes(text.encode())
        self.texts.update(files)

    def open(self, *names):
        for name in names:
            item = types.TextDocumentItem(self.uri(name), "", 0, self.texts[name])
            self.client.text_document_did_open(types.DidOpenTextDocumentParams(item))

    def splice(self, name, start, end, new):
        text = self.texts[name]
        change = types.TextDocumentContentChangePartial(types.Range(position(text, start), position(text, end)), new)
        self.texts[name], self.version = text[:start] + new + text[end:], self.version + 1
        document = types.VersionedTextDocumentIdentifier(self.version, self.uri(name))
        self.client.text_document_did_change(types.DidChangeTextDocumentParams(document, [change]))

    def replace(self, name, old, new):
        start = self.texts[name].index(old)
        self.splice(name, start, start + len(old), new)

    def document(self, name):
        return types.TextDocumentIdentifier(self.uri(name))

    def at(self, name, marked):
        start = self.texts[name].index(marked.replace("|", ""))
        return {"text_document": self.document(name), "position": position(self.texts[name], start + marked.index("|"))}

    def cut(self, name, span):
        text = self.texts[name]
        return text[offset(text, span.start) : offset(text, span.end)]

    def lines(self, locations):
        return [f"{self.name(it.uri)}:{it.range.start.line + 1}" for it in locations or []]

    async def findings(self):
        """Diagnostics are published before any later request is answered."""
        await self.client.workspace_symbol_async(types.WorkspaceSymbolParams("none"))
        published = sorted((self.name(uri), list(found)) for uri, found in self.client.diagnostics.items() if found)
        return [f"{name} {it.code or 'error'} {self.cut(name, it.range)}" for name, found in published for it in found]

    async def definition(self, name, marked):
        return self.lines(
            await self.client.text_document_definition_async(types.DefinitionParams(**self.at(name, marked)))
        )

    async def references(self, name, marked):
        asked = types.ReferenceParams(types.ReferenceContext(True), **self.at(name, marked))
        return self.lines(await self.client.text_document_references_async(asked))

    async def hover(self, name, marked):
        return (await self.client.text_document_hover_async(types.HoverParams(**self.at(name, marked)))).contents.value

    async def choices(self, name, typed):
        """After typing this at the end of the file."""
        end = len(self.texts[name])
        self.splice(name, end, end, typed)
        place = position(self.texts[name], end + len(typed))
        items = await self.client.text_document_completion_async(types.CompletionParams(self.document(name), place))
        self.splice(name, end, end + len(typed), "")
        return [item.label for item in items]

    async def rename(self, name, marked, new):
        self.apply(
            await self.client.text_document_rename_async(types.RenameParams(new_name=new, **self.at(name, marked)))
        )

    def apply(self, edit):
        for uri, edits in edit.changes.items():
            name = self.name(uri)
            for it in sorted(edits, key=lambda it: it.range.start, reverse=True):
                self.splice(
                    name, offset(self.texts[name], it.range.start), offset(self.texts[name], it.range.end), it.new_text
                )


@pytest_lsp.fixture(config=pytest_lsp.ClientServerConfig(server_command=[RAGENT, "lsp"]))
async def client(lsp_client: pytest_lsp.LanguageClient):
    await lsp_client.initialize_session(types.InitializeParams(pytest_lsp.client_capabilities("visual-studio-code")))
    yield
    await asyncio.wait_for(lsp_client.shutdown_session(), 30)


@pytest.fixture
def editor(client, tmp_path):
    return Editor(client, tmp_path / "a project é")
