"""A real browser, which CHROMIUM may name, on the pages of the command that RAGENT names."""

import os
import shutil
import subprocess
from pathlib import Path

import pytest
from playwright.sync_api import sync_playwright

ROOT = Path(__file__).parents[2]
RAGENT = os.environ.get("RAGENT", str(ROOT / "target/debug/ragent"))


def ragent(folder, *arguments):
    return subprocess.run([RAGENT, *arguments], cwd=folder, capture_output=True, text=True, timeout=120, check=False)


@pytest.fixture(scope="session")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which(os.environ.get("CHROMIUM", "chromium")))


@pytest.fixture
def page(browser):
    """It fails the test if a script does, or if anything is loaded from elsewhere."""
    page, faults = browser.new_page(viewport={"width": 1400, "height": 800}), []
    page.on("pageerror", lambda error: faults.append(error))
    page.on("request", lambda it: it.url.startswith(("file:", "http://127.0.0.1:")) or faults.append(it.url))
    yield page
    page.close()
    assert faults == []


@pytest.fixture
def view(page, tmp_path):
    """Writes the files, runs the command with a trace in `folder`, and opens the page of that trace."""

    def view(*command, files=None, folder=tmp_path, edit=lambda trace: trace):
        for name, text in (files or {}).items():
            (tmp_path / name).write_text(text)
        trace = tmp_path / "run.jsonl"
        ragent(folder, *command, "--trace", trace)
        trace.write_text(edit(trace.read_text()))
        assert ragent(tmp_path, "draw", "run.jsonl", "-o", "run.html").returncode == 0
        page.goto((tmp_path / "run.html").as_uri())
        return page

    return view
