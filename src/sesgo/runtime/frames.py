"""Turn an image file into upright, opaque RGB frames of a bounded size."""

from io import BytesIO
from math import sqrt

from sesgo.errors import needs_extra
from sesgo.records import Status

with needs_extra("images"):
    from PIL import Image, ImageOps, ImageSequence

MAX_PIXELS = 50_000_000

# Pillow knows many more, and hands some of them to other programs.
_FORMATS = ("JPEG", "PNG", "WEBP", "GIF", "AVIF", "BMP")
_MAX_FRAMES = 2_000
_MAX_PIXELS_OF_ALL_FRAMES = 500_000_000
_FRAMES_KEPT = 4
_PIXELS_KEPT = 2_000_000
_SIDE_KEPT = 8_000


class UnusableImageError(Exception):
    """The image is broken or too large, as `status` says."""

    def __init__(self, status: Status) -> None:
        self.status = status


def decode(data: bytes) -> list[Image.Image]:
    """The picture, or up to four frames spread over an animation. Each size is checked before decoding."""
    try:
        with Image.open(BytesIO(data), formats=_FORMATS) as image:
            return _sample(image)
    except UnusableImageError:
        raise
    except (Image.DecompressionBombError, Image.DecompressionBombWarning) as error:
        raise UnusableImageError(Status.TOO_LONG) from error
    except MemoryError:
        raise
    except Exception as error:  # Damaged files raise OSError, SyntaxError, struct.error and more.
        raise UnusableImageError(Status.UNREADABLE) from error


def square(data: bytes, side: int) -> Image.Image:
    """The middle of the picture's first frame, as an image encoder takes it."""
    return ImageOps.fit(decode(data)[0], (side, side), Image.Resampling.BICUBIC)


def _sample(image: Image.Image) -> list[Image.Image]:
    # The further frames of a phone's JPEG are previews and depth maps.
    frames = [image] if image.format == "MPO" else ImageSequence.Iterator(image)
    kept: list[Image.Image] = []
    step, total = 1, 0
    for index, frame in enumerate(frames):
        pixels = frame.width * frame.height
        total += pixels
        if pixels > MAX_PIXELS or total > _MAX_PIXELS_OF_ALL_FRAMES or index >= _MAX_FRAMES:
            raise UnusableImageError(Status.TOO_LONG)
        if index % step == 0:
            kept.append(_as_seen(frame))
        if len(kept) > _FRAMES_KEPT:
            kept, step = kept[::2], step * 2
    return kept


def _as_seen(frame: Image.Image) -> Image.Image:
    frame.draft("RGB", _size_kept(frame))  # A JPEG can be decoded straight to a smaller size.
    frame = ImageOps.exif_transpose(frame)
    if frame.mode == "I;16":  # Converting would clip every grey above 255 to white.
        frame = frame.point(lambda value: value / 257)
    frame = frame.convert("RGBA" if frame.has_transparency_data else "RGB")
    frame = frame.resize(_size_kept(frame), reducing_gap=3)
    return _flatten(frame) if frame.mode == "RGBA" else frame


def _size_kept(frame: Image.Image) -> tuple[int, int]:
    scale = min(1, sqrt(_PIXELS_KEPT / (frame.width * frame.height)), _SIDE_KEPT / max(frame.size))
    return max(1, round(frame.width * scale)), max(1, round(frame.height * scale))


def _flatten(frame: Image.Image) -> Image.Image:
    """Put behind a transparent picture the white, black or grey that hides least of it."""
    greys = frame.convert("L").histogram(mask=frame.getchannel("A"))
    shade = min((255, 0, 128), key=lambda shade: sum(greys[max(0, shade - 48) : shade + 49]))
    flat = Image.new("RGB", frame.size, (shade, shade, shade))
    flat.paste(frame, mask=frame)
    return flat
