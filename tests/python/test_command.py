import re
import subprocess
import sys
from pathlib import Path

import ragent

COMMAND = Path(sys.executable).with_name("ragent")


def test_the_wheels_command_runs_the_readme(repository, tmp_path):
    readme = (repository / "README.md").read_text(encoding="utf-8")
    for name, text in re.findall(r"```\w+ file=(\S+)\n(.*?)```", readme, re.DOTALL):
        (tmp_path / name).write_text(text, encoding="utf-8")
    ran = subprocess.run([COMMAND, "run"], cwd=tmp_path, capture_output=True, text=True, check=True)
    assert ran.stdout == "[seller] book: yes\n[seller] yacht: no\n"
    assert subprocess.run([COMMAND, "run", "--set", "x=1"], cwd=tmp_path, capture_output=True, check=False).returncode == 2


def test_the_package_has_all_that_a_child_gets(tmp_path):
    (tmp_path / "lent.py").write_bytes(subprocess.run([COMMAND, "python"], capture_output=True, check=True).stdout)
    script = "import lent; print(*(name for name, it in vars(lent).items() if getattr(it, '__module__', 0) == 'lent'))"
    names = subprocess.run([sys.executable, "-c", script], cwd=tmp_path, capture_output=True, text=True, check=True)
    public = {name for name in names.stdout.split() if not name.startswith("_")}
    assert "Environment" in public
    assert public <= set(ragent.__all__)
