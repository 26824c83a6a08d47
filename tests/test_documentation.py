"""Every code block, example script and docstring example runs, and prints no warning."""

import doctest
import importlib
import os
import re
import runpy
import subprocess
import sys
from pathlib import Path

import pytest

from leakybayes.errors import MissingExtraError

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted(ROOT.glob("docs/*.md"))]
FOLDERS = ("core", "tasks", "observers", "circuits", "validation", "cli")

pytestmark = pytest.mark.filterwarnings(
    "error::UserWarning",
    "error::RuntimeWarning",
    "error::FutureWarning",
    "ignore::DeprecationWarning",  # Python hides these from users too.
)


@pytest.fixture(autouse=True)
def quiet_in_an_empty_folder(tmp_path, monkeypatch, capfd):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)
    yield
    assert "warning" not in capfd.readouterr().err.lower()


@pytest.mark.parametrize("page", PAGES, ids=lambda path: path.name)
def test_code_blocks(page):
    namespace = {"__name__": "documentation"}
    for language, code in re.findall(r"(?ms)^```(\w*)\n(.*?)^```$", page.read_text("utf-8")):
        assert language in ("python", "sh", "text", "toml")
        if language == "python":
            exec(compile(code, page.name, "exec"), namespace)
        elif code.startswith("./run"):
            # These install and test the checkout, so CI itself runs them.
            for command in code.splitlines():
                assert command.split("#")[0].strip() in (ROOT / ".ci" / "run").read_text()
        elif language == "sh":
            subprocess.run(["bash", "-euo", "pipefail", "-c", code], check=True)


@pytest.mark.parametrize("script", sorted(ROOT.glob("examples/*.py")), ids=lambda path: path.name)
def test_example(script, tmp_path, capfd):
    runpy.run_path(str(script), run_name="__main__")
    printed = capfd.readouterr()
    assert printed.out or any(tmp_path.iterdir())
    assert not printed.err


def modules_with_examples():
    for folder in FOLDERS:
        for path in sorted((ROOT / folder).rglob("*.py")):
            if ">>> " in path.read_text("utf-8"):
                parts = path.relative_to(ROOT).with_suffix("").parts
                yield ".".join(["leakybayes", *(p for p in parts if p not in ("core", "__init__"))])


@pytest.mark.parametrize("name", list(modules_with_examples()))
def test_docstring_examples(name):
    try:
        module = importlib.import_module(name)
    except MissingExtraError as error:
        pytest.skip(str(error))
    results = doctest.testmod(module, optionflags=doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE)
    assert (results.failed, results.attempted > 0) == (0, True)
