"""The manual's lines for Neovim, in a real one. NVIM names it."""

import json
import os
import re
import subprocess
from pathlib import Path

from conftest import RAGENT, ROOT

SESSION = """
local function ask(method)
  local client = vim.lsp.get_clients({ bufnr = 0 })[1]
  return client:request_sync(method, vim.lsp.util.make_position_params(0, client.offset_encoding), 20000, 0).result
end
local function wait_for(count)
  assert(vim.wait(20000, function() return #vim.diagnostic.get(0) == count end), "no diagnostics")
end
vim.cmd.edit("a.asl")
wait_for(1)
local seen = { column = vim.diagnostic.get(0)[1].col, code = vim.diagnostic.get(0)[1].code }
vim.api.nvim_win_set_cursor(0, { 2, seen.column + 1 })
vim.lsp.buf.code_action({ apply = true, filter = function(action) return action.isPreferred end })
wait_for(0)
seen.line = vim.api.nvim_get_current_line()
seen.plan = ask("textDocument/definition")[1].range.start.line
assert(vim.wait(20000, function() return next(vim.lsp.semantic_tokens.get_at_pos(0, 1, seen.column + 1) or {}) ~= nil end))
seen.colour = vim.lsp.semantic_tokens.get_at_pos(0, 1, seen.column + 1)[1].type
io.write(vim.json.encode(seen))
"""


def test_neovim_shows_mends_and_colours(tmp_path):
    [settings] = re.findall(r"```lua\n(.*?)```", (ROOT / "docs/editors.md").read_text(), re.DOTALL)
    (tmp_path / "init.lua").write_text(settings)
    (tmp_path / "session.lua").write_text(SESSION)
    line = '+!go <- .print("😀 é"); !stop.'
    (tmp_path / "a.asl").write_text(f"!go.\n{line.replace('stop', 'stpo')}\n+!stop.\n")
    command = [os.environ.get("NVIM", "nvim"), "--headless", "-n", "-i", "NONE", "-u", "init.lua", "-l", "session.lua"]
    places = {"PATH": f"{Path(RAGENT).parent}:{os.environ['PATH']}", "XDG_STATE_HOME": str(tmp_path)}
    ran = subprocess.run(
        command, cwd=tmp_path, env=os.environ | places, capture_output=True, text=True, timeout=120, check=False
    )
    assert ran.returncode == 0, ran.stderr
    column = line.encode().index(b"!stop")
    assert json.loads(ran.stdout) == {
        "column": column,
        "code": "no-plan",
        "line": line,
        "plan": 2,
        "colour": "function",
    }
