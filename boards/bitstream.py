"""A build's folder: `top.bin`, and beside it `top.json`, which says what the bitstream is."""

import hashlib
import json
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from lutwise.errors import InputError, require
from lutwise.files import PathLike, check_output, write_files

NAME = "top.bin"
WIRING = "wiring.txt"
LOG = "top.log"
_RECORD = "top.json"
_RETIRED = {NAME: "previous.bin", _RECORD: "previous.json", WIRING: "previous.txt"}
_SYNC_WORD = bytes.fromhex("7eaa997e")  # near the start of every iCE40 bitstream
_MAX_BYTES = 1 << 24


@dataclass(frozen=True)
class Bitstream:
    """A bitstream file. `record` is empty unless its own build's record lies beside it."""

    path: Path
    content: bytes
    record: Mapping[str, Any]

    @classmethod
    def open(cls, where: PathLike) -> Bitstream:
        """From the file, or from the folder that `build` wrote."""
        path = Path(where) / NAME if Path(where).is_dir() else Path(where)
        require(path.is_file(), f"there is no bitstream at {path}; `lutwise build` makes one")
        with path.open("rb") as file:
            content = file.read(_MAX_BYTES)
        require(_SYNC_WORD in content[:1024], f"{path} is not an iCE40 bitstream")
        beside = path.with_suffix(".json")
        try:
            record = json.loads(beside.read_bytes()) if beside.exists() else {}
            intact = not record or record["sha256"] == _digest(content)
        except ValueError, LookupError, TypeError:
            raise InputError(f"{beside} is not the record of a build; build again") from None
        require(intact, f"{path} is not the bitstream that {beside} describes; build again")
        return cls(path, content, record)


def check_folder(out: Path, beside: Iterable[str], *inputs: object) -> None:
    """Refuse a folder where a build could not write, or would move or replace one of its inputs."""
    require(out.is_dir() or not out.exists(), f"{out} is a file; give a folder to build into")
    for name in (*_RETIRED, *_RETIRED.values(), LOG, *beside):
        check_output(out / name, *inputs)


def retire(out: Path) -> None:
    """Put an earlier bitstream aside, whole, so that a failed build leaves none to be flashed."""
    if (out / NAME).exists():
        for name, retired in _RETIRED.items():
            if (out / name).exists():
                (out / name).replace(out / retired)
            else:
                (out / retired).unlink(missing_ok=True)


def publish(
    out: Path, content: bytes, record: Mapping[str, Any], beside: Mapping[str, str] = {}
) -> None:
    described = json.dumps({**record, "sha256": _digest(content)})
    files: dict[str, str | bytes] = {**beside, _RECORD: described, NAME: content}
    write_files({out / name: content for name, content in files.items()})


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()
