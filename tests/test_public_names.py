"""`lutwise` imports its names on first use, so only asking for each shows that it is there."""

import inspect
import re
from pathlib import Path

import mypy.api
import pytest

import lutwise

ROOT = Path(__file__).parent.parent


@pytest.mark.parametrize("name", lutwise.__all__)
def test_a_public_name_resolves(name):
    assert getattr(lutwise, name).__name__ == name


@pytest.mark.parametrize("name", lutwise.__all__)
def test_public_signatures_can_be_inspected(name):
    """That evaluates annotations, so a name imported only for type checkers must be quoted."""
    public = getattr(lutwise, name)
    members = inspect.getmembers(public, inspect.isfunction)
    methods = [method for key, method in members if not key.startswith("_")]
    for function in [public] if inspect.isfunction(public) else methods:
        assert inspect.signature(function)


def test_the_manual_uses_only_public_names():
    manual = "".join(
        page.read_text("utf-8") for page in [ROOT / "README.md", *ROOT.glob("docs/*.md")]
    )
    used = set(re.findall(r"(?<![\w./-])lutwise\.(\w+)", manual))
    for names in re.findall(r"from lutwise import (\([^)]*|.*)", manual):
        used |= set(re.findall(r"\w+", names))
    assert {"train", "Network"} <= used <= set(lutwise.__all__)


def test_the_world_is_still_where_the_first_manual_put_it():
    from lutwise.pymodel.world import courses, run

    assert (courses, run) == (lutwise.courses, lutwise.run)


def test_type_checkers_see_the_public_names(tmp_path):
    (tmp_path / "user.py").write_text("import lutwise\nlutwise.Feature(name=3)\nlutwise.Forest\n")
    report, _, _ = mypy.api.run(["--config-file", str(ROOT / "pyproject.toml"), str(tmp_path)])
    assert '"Feature" has incompatible type "int"' in report
    assert 'has no attribute "Forest"' in report


def test_an_unknown_name_is_an_attribute_error():
    assert not hasattr(lutwise, "Forest")
