"""Picture files as one array. Each is of the class that its folder names."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from lutwise.errors import InputError, require
from lutwise.progress import log, progress
from lutwise.pymodel.arrays import Array
from lutwise.pymodel.data.sources import TABLES, Data, files_in, paths_of
from lutwise.pymodel.names import counted, listed

if TYPE_CHECKING:
    from PIL.Image import Image

MAX_PIXELS = 300_000_000  # in all, after scaling
_SUFFIXES = {".png", ".jpg", ".jpeg"}
_LARGEST_UNSCALED = 128
_USUAL_SIDE = 32


@dataclass(frozen=True)
class Pictures:
    """Files, and the folder that names the class of each."""

    files: list[Path]
    folders: list[Path]

    @classmethod
    def find(cls, data: Data) -> Pictures | None:
        """The pictures at these paths, unless the data is tables or arrays."""
        found = {
            file: (path / file.relative_to(path).parts[0] if path.is_dir() else file)
            for path in paths_of(data)
            for file in ([path / name for name in files_in(path)] if path.is_dir() else [path])
        }
        files = [file for file in found if file.suffix.lower() in _SUFFIXES]
        if len(files) <= sum(file.suffix.lower() in TABLES for file in found):
            return None
        if others := sorted(found.keys() - {*files}):
            log.warning("Left out what is not PNG or JPEG: %s.", listed(f.name for f in others))
        folders = [file.parent if found[file] == file else found[file] for file in files]
        return cls(files, [folder.resolve() for folder in folders])

    @property
    def classes(self) -> list[str]:
        folders = {*self.folders}
        if loose := folders & {folder.parent for folder in folders}:
            raise InputError(f"{min(loose)} has pictures beside its classes' folders; move them")
        require(
            not {"train", "test"} <= {folder.name.lower() for folder in folders},
            "'train' and 'test' are no classes; train on one, and give the other as --test",
        )
        return [folder.name for folder in self.folders]

    def usual_shape(self) -> tuple[tuple[int, int], bool]:
        """The pictures' own height and width, or else small ones; and whether that scales them."""
        shapes = set()
        for file in self.files:
            with _opened(file) as image:
                is_turned = image.getexif().get(0x0112, 1) > 4  # the EXIF orientation
                shapes.add(image.size if is_turned else image.size[::-1])
        shape = np.median([*shapes], axis=0)
        is_scaled = len(shapes) > 1 or shape.max() > _LARGEST_UNSCALED
        if is_scaled:
            shape = np.ceil(shape * _USUAL_SIDE / shape.max())
            log.warning("Scaled the pictures to %dx%d. --size sets that.", *shape[::-1])
        return (int(shape[0]), int(shape[1])), bool(is_scaled)

    def pixels(self, shape: tuple[int, ...], is_scaled: bool, in_colour: bool) -> Array:
        """`[picture, row, column]`, with a last axis of red, green and blue if `in_colour`."""
        height, width = shape
        require(
            len(self.files) * height * width <= MAX_PIXELS,
            f"{counted(len(self.files), 'picture')} of {width}x{height} are past the limit of "
            f"{MAX_PIXELS:,} pixels; use fewer, or a smaller --size",
        )
        pixels = np.empty((len(self.files), *shape, *[3] * in_colour), np.uint8)
        with progress("Reading pictures", len(self.files)) as advance:
            for k, file in enumerate(self.files):
                with _opened(file) as image:
                    shown = _as_shown(image).convert("RGB" if in_colour else "L")
                require(
                    is_scaled or shown.size == (width, height),
                    f"{file} is {shown.width}x{shown.height}, and the network takes pictures of "
                    f"{width}x{height}. Scale it, or train with --size, which scales every file.",
                )
                pixels[k] = np.asarray(shown.resize((width, height), reducing_gap=3))
                advance(1)
        return pixels


@contextmanager
def _opened(file: Path) -> Iterator[Image]:
    from PIL import Image

    huge = Image.DecompressionBombWarning, Image.DecompressionBombError
    with file.open("rb") as content, warnings.catch_warnings(action="ignore"):
        warnings.simplefilter("error", huge[0])
        try:
            yield Image.open(content, formats=["PNG", "JPEG"])
        except huge:
            limit = f"{Image.MAX_IMAGE_PIXELS:,} pixels"
            raise InputError(f"{file} is past the limit of {limit}; scale it down") from None
        except OSError, SyntaxError, ValueError:
            raise InputError(
                f"{file} is damaged, or is not PNG or JPEG; save it again, or remove it"
            ) from None


def _as_shown(image: Image) -> Image:
    """As a viewer shows it: upright, in eight bits, and on white where it is transparent."""
    from PIL import Image, ImageOps

    ImageOps.exif_transpose(image, in_place=True)
    if image.mode.startswith("I"):
        return Image.fromarray((np.asarray(image) >> 8).astype(np.uint8))
    if image.has_transparency_data:
        return Image.alpha_composite(Image.new("RGBA", image.size, "white"), image.convert("RGBA"))
    return image
