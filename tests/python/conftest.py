from pathlib import Path

import pytest

REPOSITORY = Path(__file__).parents[2]


@pytest.fixture
def repository():
    return REPOSITORY


@pytest.fixture
def project(tmp_path):
    """Writes a project with one kind of agent, `a`, and gives its folder."""

    def write(agent, manifest="[agents.a]"):
        (tmp_path / "a.asl").write_text(agent, encoding="utf-8")
        (tmp_path / "mas.toml").write_text(manifest, encoding="utf-8")
        return tmp_path

    return write
