"""Reading one file, whatever it is named. Libraries do the work, and other formats are named."""

import gzip
import io
import re
import zipfile
import zlib
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from importlib import import_module
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
import pyarrow as pa
import webencodings

from lutwise.errors import InputError, require
from lutwise.progress import log
from lutwise.pymodel.arrays import Array
from lutwise.pymodel.coding import dataframe_columns
from lutwise.pymodel.column import Column

from .grid import Grid, check_size
from .layout import tabulate
from .table import Dialect, Table
from .text import text_grid

MAX_BYTES = 1 << 30
_ZIP, _XLS = b"PK\3\4", b"\xd0\xcf\x11\xe0"
_DAMAGE: tuple[type[Exception], ...] = (EOFError, LookupError, OSError, RuntimeError, ValueError)
_DAMAGE += (zipfile.BadZipFile, zlib.error)
_ARFF = re.compile(r"(?i)(\s*%[^\n]*\n)*\s*@relation")
_ARFF_QUOTED = r"\B'(?:\\.|[^'\\\n])*'"
_OTHER_FORMATS = {  # by how they start
    rb"BZh\d1AY|\xfd7zXZ|\x28\xb5\x2f\xfd|7z\xbc\xaf|Rar!\x1a|(?s:.{257})ustar": "an archive",
    rb"\x89HDF": "an HDF5 file",
    rb"MATLAB \d": "a MATLAB file",
    rb"SQLite format": "an SQLite database",
    rb"\x80[\2-\5][\x95c}\]]": "a Python pickle",
    rb"\x93NUMPY": "one numpy array, and not an .npz",
    rb"ARROW1": "a Feather file",
    rb"RD[XA]\d\n|X\n\0\0": "an R data file",
    rb"%PDF": "a PDF document",
    rb"\x89PNG|\xff\xd8\xff|GIF8": "a picture",
    rb"RIFF": "a sound or video file",
    rb"#ROSBAG|\x89MCAP": "a ROS bag",
    rb'\{"format":"lutwise model"': "a lutwise model",
    rb'(\xef\xbb\xbf)?\s*(\{\s*["\']|\[\s*[{\[])': "JSON",
    rb"(\xef\xbb\xbf)?\s*<[?!a-zA-Z][^\n,]{0,999}?[\w\"/?]>\s*<": "XML or HTML",
    rb"\S{1,99}( \d+:[-.\de]+){2}\s": "in LIBSVM's format",
}


def dataframe_table(source: str, dataframe: Any) -> Table:
    named = dataframe_columns(dataframe)
    return Table.of(source, [name for name, _ in named], [Column.of(values) for _, values in named])


def file_table(path: Path, expected: Collection[str], dialect: Dialect) -> Table:
    source, content = str(path), _content(path)
    for magic, name in _OTHER_FORMATS.items():
        require(not re.match(magic, content), f"{path} is {name}; save the table in it as CSV")
    if content.startswith((_ZIP, _XLS)):
        return tabulate(_sheet(path, content), expected, dialect)
    if content.startswith(b"PAR1"):
        with _reading(path, "Parquet file"):
            file = import_module("pyarrow.parquet").ParquetFile(pa.BufferReader(content))
            check_size(source, file.metadata.num_rows, file.metadata.num_columns)
            table = file.read()  # pandas puts its index last, where it would pass for the label
            index = (table.schema.pandas_metadata or {}).get("index_columns", [])
            names = [name for name in table.column_names if not name.startswith("__index_level_")]
            return dataframe_table(
                source, table.select(sorted(names, key=lambda n: n not in index))
            )
    text = _decode(path, content, dialect.get("encoding"))
    del content
    if _ARFF.match(text):
        text, dialect = _arff_as_csv(path, text), {"separator": ",", "decimal": ".", "header": True}
    start = text[:4096].strip("\0")
    require(
        len(re.findall(r"[\0-\x08\x0e-\x1a]", start)) <= 8 + len(start) / 20,
        f"{path} is a binary file, in a format that lutwise does not read; export it as CSV. "
        "If it is text, name its --encoding, such as utf-16-le or utf-32.",
    )
    return tabulate(text_grid(source, text, expected, dialect.get("separator")), expected, dialect)


def _arff_as_csv(path: Path, text: str) -> str:
    """The same lines, with the names in place of the head. Scipy refuses many of Weka's files."""
    head, *rest = re.split(r"(?im)^[ \t]*@data\b.*", text, maxsplit=1)
    names = re.findall(rf"(?im)^\s*@attribute\s+({_ARFF_QUOTED}|\"[^\"]*\"|[^\s{{]+)", head)
    require(names and rest, f"{path} is not a usable ARFF file: it lacks @attribute or @data")
    require(not re.search(r"\n\s*\{", rest[0]), f"{path} is sparse ARFF; save it as CSV")
    text = "\n" * head.count("\n") + ",".join(names) + re.sub(r"(?m)^%.*", "", rest[0])
    return re.sub(_ARFF_QUOTED, lambda cell: '"' + cell[0][1:-1].replace("\\", "") + '"', text)


def _decode(path: Path, content: bytes, encoding: str | None) -> str:
    """UTF-8, unless the user or a byte-order mark says otherwise. Bad bytes become U+FFFD."""
    try:
        if encoding:
            return content.decode(encoding, "replace")
        return str(webencodings.decode(content, "utf-8")[0])
    except LookupError, UnicodeError:
        raise InputError(f"{encoding!r} is no encoding for {path}; try cp1252") from None


def npz_arrays(path: Path, keys: list[str]) -> tuple[Array, ...]:
    with path.open("rb") as file, _reading(path, ".npz file"):
        _check_unpacked(path, file)
        file.seek(0)
        arrays = np.load(file, allow_pickle=False)
        held = ", ".join(arrays.files) or "nothing"
        plain = [key[0] for key in keys]
        keys = plain if {*plain} <= {*arrays.files} <= {"x", "y"} else keys
        for key in keys:
            require(key in arrays.files, f"{path} has no array {key}; it holds {held}")
        return tuple(arrays[key] for key in keys)


@contextmanager
def _reading(path: Path, kind: str, *others: type[Exception]) -> Iterator[None]:
    """Turn a library's complaint about a file into ours."""
    try:
        yield
    except InputError:
        raise
    except _DAMAGE + others as error:
        cause = str(error)[:200] or "it ends early"
        raise InputError(
            f"{path} is not a usable {kind} ({cause}); save it again, or as CSV"
        ) from None


def _sheet(path: Path, content: bytes) -> Grid:
    """The largest visible sheet. The others tend to hold notes and charts."""
    from python_calamine import CalamineError, CalamineWorkbook, SheetVisibleEnum

    with _reading(path, "workbook", CalamineError):
        if content.startswith(_ZIP):
            members = _check_unpacked(path, io.BytesIO(content))
            is_book = any(name.startswith(("xl/", "mimetype")) for name in members)
            require(is_book, f"{path} is a ZIP archive, and no workbook; unpack the table in it")
        book = CalamineWorkbook.from_filelike(io.BytesIO(content))
        names = [s.name for s in book.sheets_metadata if s.visible == SheetVisibleEnum.Visible]
        sheets = (book.get_sheet_by_name(name, load_merged_cells=False) for name in names)
        sheet = max(sheets, key=lambda sheet: sheet.height * sheet.width)
    if len(names) > 1:
        log.warning("%s: read the largest sheet, %r.", path, sheet.name)
    check_size(str(path), sheet.height, sheet.width)
    top, _ = sheet.start or (0, 0)
    rows = {
        line: [repr(c).removesuffix(".0") if type(c) is float else str(c) for c in row]
        for line, row in enumerate(sheet.to_python(), top + 1)
        if any(str(cell).strip() for cell in row)
    }
    require(rows, f"{path} is empty")
    return Grid(str(path), [*map(pa.array, zip(*rows.values(), strict=True))], np.array([*rows]))


def _check_unpacked(path: Path, file: BinaryIO) -> list[str]:
    """The names in a ZIP archive, if it is not too large inside."""
    with zipfile.ZipFile(file) as archive:
        _check_bytes(path, sum(member.file_size for member in archive.infolist()))
        return archive.namelist()


def _check_bytes(path: Path, size: int) -> None:
    require(size <= MAX_BYTES, f"{path} is past the limit of 1 GB; use a sample of it")


def _content(path: Path) -> bytes:
    _check_bytes(path, path.stat().st_size)
    with path.open("rb") as file:
        content = file.read(MAX_BYTES + 1)  # a pipe has no size to ask for
    if content.startswith(b"\x1f\x8b\x08"):
        with _reading(path, "gzip file"), gzip.open(io.BytesIO(content)) as unpacked:
            content = unpacked.read(MAX_BYTES + 1)
    _check_bytes(path, len(content))
    require(content, f"{path} is empty")
    return content
