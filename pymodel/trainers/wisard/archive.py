"""The file of a WiSARD estimator: a zip of JSON and numpy arrays, with a format version."""

import json
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from io import BytesIO
from pathlib import Path
from pickle import UnpicklingError
from typing import Any
from zipfile import BadZipFile

import numpy as np

from lutwise.errors import InputError, require
from lutwise.files import PathLike, write_files
from lutwise.pymodel.arrays import Array
from lutwise.pymodel.modelfile import FORMAT as NETWORK_FORMAT

from .old_pickle import unpickled
from .state import State

FORMAT = "lutwise wisard"
VERSION = 1
MAX_FILE_BYTES = 1 << 32  # unpacked
_DAMAGE = (
    *(ArithmeticError, AttributeError, LookupError, MemoryError, RuntimeError, TypeError),
    *(BadZipFile, EOFError, OSError, UnpicklingError, ValueError, zlib.error),
)


def write(state: State, path: PathLike) -> None:
    arrays: dict[str, Array] = {}

    def as_json(value: Any) -> Any:
        if isinstance(value, np.generic) and not isinstance(value.item(), np.generic):
            return value.item()
        require(isinstance(value, np.ndarray), f"{value!r} cannot be saved; use text or a number")
        arrays[name := f"array{len(arrays)}"] = value
        return {"array": name}

    document = json.dumps({"format": FORMAT, "version": VERSION, **state}, default=as_json)
    size = sum(array.nbytes for array in arrays.values())
    require(
        size < MAX_FILE_BYTES, f"a WiSARD's file holds {MAX_FILE_BYTES >> 30} GB; use fewer rams"
    )
    members: dict[str, Any] = {"document": np.frombuffer(document.encode(), np.uint8), **arrays}
    content = BytesIO()
    np.savez_compressed(content, **members)
    write_files({Path(path): content.getvalue()})


@contextmanager
def reading(path: PathLike) -> Iterator[State]:
    """A file's state. What goes wrong in the block, as it is put to use, is blamed on the file."""
    with Path(path).open("rb") as file:
        start = file.peek()
        try:
            require(NETWORK_FORMAT.encode() not in start[:50], "it is a network; use Network.load")
            is_pickle = start.startswith((b"\x80", b"ccopy_reg"))
            yield unpickled(file) if is_pickle else _unzipped(file)
        except InputError as error:
            raise InputError(f"{path} cannot be loaded: {error}") from None
        except _DAMAGE:
            raise InputError(
                f"{path} is damaged, or is not a saved WiSARD; give the file that `save` wrote"
            ) from None


def _unzipped(file: Any) -> State:
    with np.load(file, allow_pickle=False) as members:
        size = sum(member.file_size for member in members.zip.infolist())
        require(size < 2 * MAX_FILE_BYTES, f"it unpacks to more than {MAX_FILE_BYTES >> 30} GB")
        state: State = json.loads(
            members["document"].tobytes(),
            object_hook=lambda part: members[part["array"]] if [*part] == ["array"] else part,
        )
    require(state["format"] == FORMAT, "it is another kind of file")
    require(state["version"] <= VERSION, "it was saved by a newer lutwise; upgrade lutwise")
    return state
