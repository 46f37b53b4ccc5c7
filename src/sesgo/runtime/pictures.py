"""An image as an input record. Nothing here needs the `images` extra."""

import os
from dataclasses import dataclass, field
from hashlib import blake2b
from pathlib import Path

from sesgo.errors import InputError
from sesgo.records import Post, Status

MAX_IMAGE_BYTES = 25 * 2**20

# HEIC and TIFF are not decoded. They are listed so that a scan gives each such file a status.
_ENDINGS = frozenset(
    {".avif", ".bmp", ".gif", ".heic", ".heif", ".jfif", ".jpeg", ".jpg", ".png", ".tif", ".tiff", ".webp"}
)


@dataclass(frozen=True, slots=True)
class Picture(Post):
    """A post whose text is still in an image. The `Detector` reads it, so a resumed scan skips the OCR."""

    data: bytes = field(default=b"", repr=False)
    checksum: str = ""
    """Stands for `data` in the `repr`, by which a scan knows that a post is unchanged."""


def is_image_name(path: Path) -> bool:
    return path.suffix.lower() in _ENDINGS


def as_picture(image: str | os.PathLike[str] | bytes) -> Post:
    """A post from an image's bytes, or from its path, which becomes the id. Nothing is decoded yet."""
    if isinstance(image, bytes | bytearray | memoryview):
        id_, data = None, bytes(image)
    elif isinstance(image, str | os.PathLike):
        id_ = os.fspath(image)
        try:
            with Path(image).open("rb") as file:
                data = file.read(MAX_IMAGE_BYTES + 1)
        except OSError as error:
            raise InputError(f"{id_} cannot be opened: {error.strerror}. Check the path.") from error
    else:
        raise InputError(f"An image must be a path or a file's bytes, not {type(image).__name__}.")
    if len(data) > MAX_IMAGE_BYTES:
        return Post("", id_, Status.TOO_LONG)
    return Picture("", id_, data=data, checksum=blake2b(data, digest_size=16).hexdigest())
