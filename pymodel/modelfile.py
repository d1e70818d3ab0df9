"""The model file: JSON that carries its format version and a checksum.

A part is stored as its dataclass's fields. To add a field, give it a default: it is written only
where it differs, so a file without it opens as before. Version 2 only added such fields, and
the layers of scanning networks.
"""

import hashlib
import json
from collections.abc import Callable
from dataclasses import fields, is_dataclass
from pathlib import Path
from typing import Any

import numpy as np

from lutwise.errors import InputError, require
from lutwise.files import PathLike, write_files

from .arrays import Array
from .features import Feature
from .heads import Bits, Levels, Vote
from .layers import Encoder, Lookup, Threshold
from .scanning import Pools, Window
from .signals import pack, unpack

FORMAT = "lutwise model"
VERSION = 2
MAX_BYTES = 16 << 20
MAX_TEXT = 1000  # characters in a name or a label
_MAX_BRACKETS = 1_100_000  # a parsed list takes twenty times the memory of its text
_ARRAYS = {"wires", "cuts", "hashes", "weights", "drops", "thresholds", "bias", "steps", "offsets"}
_ARRAYS |= {"delays", "spans", "bits"}
# Version 1 wrote these even at their defaults. Boards know a network by a hash of them.
_ALWAYS = {"bits", "scale", "offset", "categories", "hashes", "block_ram", "drops", "names"}
_ALWAYS |= {"feedback"}

_LAYERS = {"encoder": Encoder, "lookup": Lookup, "threshold": Threshold}
_LAYERS |= {"window": Window, "pools": Pools}
_HEADS = {"bits": Bits, "vote": Vote, "levels": Levels}
_KINDS = {part: kind for kind, part in (_LAYERS | _HEADS).items()}


def text(network: object) -> str:
    """The content of a network's model file."""
    body = plain(network)
    _check_texts(body)
    document = {"format": FORMAT, "version": VERSION, "sha256": _digest(body), "network": body}
    content = json.dumps(document, separators=(",", ":")) + "\n"
    require(
        len(content) <= MAX_BYTES,
        f"a model file holds {MAX_BYTES >> 20} MB, far more than any iCE40; train a smaller one",
    )
    return content


def write(network: object, path: PathLike) -> None:
    write_files({Path(path): text(network)})


def read[N](network: Callable[..., N], path: PathLike) -> N:
    with Path(path).open("rb") as file:
        content = file.read(MAX_BYTES + 1)
    try:
        require(len(content) <= MAX_BYTES, f"it is larger than {MAX_BYTES >> 20} MB")
        require(content.count(b"[") + content.count(b"{") <= _MAX_BRACKETS, "it has too many parts")
        document = json.loads(content)
        require(document["format"] == FORMAT, "it is another kind of file")
        if document["version"] <= VERSION:
            require(document["version"] in (1, VERSION), "its version is unknown")
            require(
                document["sha256"] == _digest(document["network"]),
                "it has changed since it was saved",
            )
            return network(**_parts(document["network"]))
    except (ArithmeticError, LookupError, RecursionError, TypeError, ValueError) as error:
        cause = error if isinstance(error, InputError) else "it is damaged or another kind of file"
        was_ours = FORMAT.encode() in content[:100]
        remedy = "Restore it or train again" if was_ours else "Give the file that `train` wrote"
        raise InputError(
            f"{path} is not a usable lutwise model: {str(cause)[:200]}. {remedy}."
        ) from None
    raise InputError(f"{path} was saved by a newer lutwise; upgrade lutwise to open it.")


def plain(value: Any) -> Any:
    """A network, or any part of one, as JSON's types."""
    if is_dataclass(value):
        kind = {"kind": _KINDS[type(value)]} if type(value) in _KINDS else {}
        items = ((field, plain(getattr(value, field.name))) for field in fields(value))
        return kind | {
            field.name: item
            for field, item in items
            if field.name in _ALWAYS or item != plain(field.default)
        }
    if isinstance(value, tuple | list):
        return [plain(item) for item in value]
    if isinstance(value, np.ndarray) and value.dtype == np.bool_:
        return {"shape": list(value.shape), "hex": pack(value.ravel()).tobytes().hex()}
    return value.tolist() if isinstance(value, np.ndarray | np.generic) else value


def _parts(body: dict[str, Any]) -> dict[str, Any]:
    _check_texts(body)
    return body | {
        "features": [_feature(**feature) for feature in body["features"]],
        "layers": [_part(_LAYERS, **layer) for layer in body["layers"]],
        "head": _part(_HEADS, **body["head"]),
        "feedback": _numbers(body["feedback"]),
    }


def _check_texts(body: dict[str, Any]) -> None:
    texts = [*body["head"]["names"], *body["head"].get("classes", ())]
    texts += [text for each in body["features"] for text in (each["name"], *each["categories"])]
    for text in map(str, texts):
        require(
            len(text) <= MAX_TEXT and text.encode(errors="replace").decode() == text,
            f"a name or label must be Unicode text of at most {MAX_TEXT} characters, "
            f"unlike {text[:30]!r}",
        )


def _feature(scale: float, offset: float, **settings: Any) -> Feature:
    return Feature(scale=float(scale), offset=float(offset), **settings)


def _numbers(nested: object) -> Array:
    """Left to choose a type, numpy makes every item as large as the longest text among them."""
    return np.array(nested, np.float64)


def _part(kinds: dict[str, Any], /, kind: str, **settings: Any) -> Any:
    if "tables" in settings:
        settings["tables"] = _tables(**settings["tables"])
    arrays = {key: _numbers(settings[key]) for key in _ARRAYS if settings.get(key) is not None}
    return kinds[kind](**settings | arrays)


def _tables(shape: list[int], hex: str) -> Array:
    packed = np.frombuffer(bytes.fromhex(hex), np.uint8)
    neurons, entries, width = map(int, shape)
    size = neurons * entries * width
    require(len(packed) == -(-size // 8), "a table's size does not match its shape")
    return unpack(packed, size).view(np.bool_).reshape(shape)


def _digest(body: object) -> str:
    return hashlib.sha256(json.dumps(body, sort_keys=True, allow_nan=False).encode()).hexdigest()
