"""`lutwise` imports its names on first use, so only asking for each shows that it is there."""

import re
from pathlib import Path

import pytest

import lutwise

ROOT = Path(__file__).parent.parent


@pytest.mark.parametrize("name", lutwise.__all__)
def test_a_public_name_resolves(name):
    assert getattr(lutwise, name).__name__ == name


def test_the_manual_uses_only_public_names():
    manual = "".join(
        page.read_text("utf-8") for page in [ROOT / "README.md", *ROOT.glob("docs/*.md")]
    )
    used = set(re.findall(r"(?<![\w./-])lutwise\.(\w+)\b(?!\.[a-z_]+[. ])", manual))
    assert "train" in used
    assert used <= {*lutwise.__all__, "pymodel"}


def test_an_unknown_name_is_an_attribute_error():
    assert not hasattr(lutwise, "Forest")
