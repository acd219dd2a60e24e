// Starts `ragent lsp`. The highlighting works without it.

const vscode = require("vscode");
const { LanguageClient } = require("vscode-languageclient/node");

const LANGUAGES = ["agentspeak", "bspl", "cupid", "ragent-scenario"];
const WATCHED = "**/*.{asl,bspl,cupid,scenario,toml,mas2j,jcm,py,java}";

/** @type {LanguageClient | undefined} */
let client;

/** @returns {Promise<void>} */
async function activate() {
  const command = vscode.workspace.getConfiguration("ragent").get("path", "ragent");
  const documentSelector = LANGUAGES.flatMap((language) => [
    { language, scheme: "file" },
    { language, scheme: "untitled" },
  ]);
  const synchronize = { fileEvents: vscode.workspace.createFileSystemWatcher(WATCHED) };
  const starting = new LanguageClient("ragent", { command, args: ["lsp"] }, { documentSelector, synchronize });
  try {
    await starting.start();
    client = starting;
  } catch {
    vscode.window.showErrorMessage(`Cannot start "${command} lsp". Install ragent, or set "ragent.path" to it.`);
  }
}

/** @returns {Promise<void> | undefined} */
function deactivate() {
  return client?.stop();
}

module.exports = { activate, deactivate };
