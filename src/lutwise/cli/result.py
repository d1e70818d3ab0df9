"""What a command hands back."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class Result:
    """`text` goes to stdout, or `facts` with `--json`. The exit code is 1 unless it `passed`."""

    text: str
    facts: Mapping[str, Any]
    passed: bool = True
