"""The manual is true: its snippets run, its links lead somewhere, and it omits no option.

A page's `sh` and `python` blocks run in order, in one folder that starts with only `examples/`.
A comment on the line above a block changes that: `<!-- file: NAME -->` writes the block to a
file, and `<!-- not run: REASON -->` only checks its syntax and options.
"""

import json
import os
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from typer.main import get_command

import lutwise
from lutwise.cli import application

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
BLOCK = re.compile(
    r"^(?:<!-- (?P<mark>file|not run): (?P<note>[^\n]*?) -->\n)?"
    r"```(?P<kind>\w*)\n(?P<code>.*?)^```$",
    re.M | re.S,
)
RUNNER = """
import json, pathlib, subprocess, sys
names = {"__name__": "__main__"}
for block in json.loads(sys.argv[1]):
    if block["mark"] == "file":
        pathlib.Path(block["note"]).parent.mkdir(parents=True, exist_ok=True)
        pathlib.Path(block["note"]).write_text(block["code"], "utf-8")
    elif not block["mark"] and block["kind"] == "sh":
        subprocess.run(["bash", "-euc", block["code"]], check=True)
    elif not block["mark"] and block["kind"] == "python":
        exec(block["code"], names)
"""
each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


def blocks(text):
    return [block.groupdict() for block in BLOCK.finditer(text)]


def run(text, folder):
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    return subprocess.run(
        [sys.executable, "-c", RUNNER, json.dumps(blocks(text))],
        cwd=folder,
        env=os.environ | {"PATH": path, "MPLBACKEND": "agg"},
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        timeout=900,
    )


@pytest.fixture(scope="module")
def options():
    commands = get_command(application()).commands
    return {
        name: {word for each in command.params for word in each.opts + each.secondary_opts}
        for name, command in commands.items()
    }


@each_page
def test_snippets_run(page, tmp_path):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    done = run(page.read_text("utf-8"), tmp_path)
    assert done.returncode == 0, done.stdout + done.stderr


def test_a_broken_snippet_is_caught(tmp_path):
    for snippet in ("```sh\nfalse\ntrue\n```", "```python\nassert 1 == 2\n```"):
        assert run(snippet, tmp_path).returncode
        assert not run(f"<!-- not run: it fails -->\n{snippet}", tmp_path).returncode


@each_page
def test_snippets_that_cannot_run_are_well_formed(page, options):
    for block in blocks(page.read_text("utf-8")):
        if block["kind"] == "python":
            compile(block["code"], page.name, "exec")
        for line in re.findall(r"^(?:\$ )?lutwise (\w.*)", block["code"].replace("\\\n", ""), re.M):
            if block["kind"] in ("sh", "console"):
                name, *words = shlex.split(line, comments=True)
                flags = {word.split("=")[0] for word in words if re.match("--?[a-z]", word)}
                assert flags <= options[name] | {"--help"}, line


@each_page
def test_links_lead_somewhere(page):
    prose = BLOCK.sub("", page.read_text("utf-8"))
    for file, anchor in re.findall(r"\]\((?!\w+:)([^)#]*)#?([^)]*)\)", prose):
        target = page.parent / file if file else page
        assert target.exists(), file
        if anchor:
            titles = re.findall(r"^#+ (.*)", target.read_text("utf-8"), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", t.lower()).replace(" ", "-") for t in titles]


def test_every_command_and_option_is_documented(options):
    page = (ROOT / "docs/commands.md").read_text("utf-8")
    usages = dict(re.findall(r"^lutwise (\w+)\b(.*(?:\n +\S.*)*)", page, re.M)[::-1])
    for name, words in options.items():
        flags = {word for word in words if word[0] == "-"} - {"--json", "--out"}
        assert set(re.findall(r"(?<![\w-])--?[a-z][a-z-]*", usages[name])) == flags, name


def test_every_public_name_is_documented():
    page = (ROOT / "docs/python.md").read_text("utf-8")
    assert [name for name in lutwise.__all__ if not re.search(rf"\b{name}\b", page)] == []
