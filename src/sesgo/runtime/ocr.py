"""Read the caption of a picture with RapidOCR, offline."""

from dataclasses import replace
from functools import cache
from pathlib import Path
from threading import Lock
from typing import cast

import sesgo.runtime.sessions  # noqa: F401  It turns telemetry off before RapidOCR imports ONNX Runtime.
from sesgo.errors import ModelError, needs_extra
from sesgo.records import Post
from sesgo.runtime.frames import UnusableImageError, decode
from sesgo.runtime.layout import Box, paragraphs
from sesgo.runtime.pictures import Picture

with needs_extra("images"):
    import rapidocr
    from PIL import Image, ImageOps
    from rapidocr import RapidOCR
    from rapidocr.utils.output import RapidOCROutput

# Without a path, RapidOCR downloads a model that it finds missing or altered.
_MODELS = {"Det": "PP-OCRv6_det_small.onnx", "Rec": "PP-OCRv6_rec_small.onnx"}
_SETTINGS = {
    "Global.log_level": "critical",
    "Global.text_score": 0.0,
    "Global.use_cls": False,
    # Frames arrive at a bounded size. RapidOCR's own resizing would blow a thin strip up to gigabytes.
    "Global.use_preprocess_img": False,
    "Global.use_vertical_padding": False,
    "Det.limit_type": "max",
    "Det.limit_side_len": 10_000,
    "Rec.rec_batch_num": 1,  # Lines in one batch are padded to the longest.
    "EngineConfig.onnxruntime.intra_op_num_threads": 1,  # As for text: one stream a core.
}
_MARGIN = 16
_LEGIBLE = 0.7
_SURE = 0.9
_SURE_SHARE = 0.7
_loading = Lock()


def read_caption(picture: Picture) -> Post:
    """The post that a picture holds: one paragraph a line, or the status that says why it was not read.

    A caption that comes with the picture, as in a benchmark, is kept.
    """
    try:
        frames = decode(picture.data)
    except UnusableImageError as error:
        return Post("", picture.id, error.status, picture.fields)
    found: list[str] = []
    for frame in () if picture.text else frames:
        found += [paragraph for paragraph in _read(frame) if paragraph not in found]
    return replace(picture, text=picture.text or "\n".join(found))


def _read(frame: Image.Image) -> list[str]:
    corner = cast("tuple[int, ...]", frame.getpixel((0, 0)))
    frame = ImageOps.expand(frame, _MARGIN, fill=corner)  # Letters that touch the edge are easily missed.
    lines = _find_lines(frame)
    # Much of the text is doubtful: the picture may lie on its side or its head with no tag to say so.
    if _count_sure(lines) < _SURE_SHARE * sum(len(box.text) for box, _ in lines):
        turned = (_find_lines(frame.rotate(angle, expand=True)) for angle in (90, 180, 270))
        lines = max(lines, *turned, key=_count_sure)
    found = paragraphs(box for box, confidence in lines if confidence >= _LEGIBLE)
    return [paragraph for paragraph in found if len(paragraph) > 1]  # A lone character is just a shape.


def _find_lines(frame: Image.Image) -> list[tuple[Box, float]]:
    """Each line of text, with the reader's confidence in it."""
    with _loading:
        reader = _reader()
    result = reader(frame)  # Always pixels: RapidOCR would fetch a string that is a URL.
    if not isinstance(result, RapidOCROutput) or not result.txts or not result.scores or result.boxes is None:
        return []
    return [
        (Box(text.strip(), *corners.min(axis=0), *corners.max(axis=0)), confidence)
        for text, corners, confidence in zip(result.txts, result.boxes, result.scores, strict=True)
    ]


def _count_sure(lines: list[tuple[Box, float]]) -> int:
    """The characters in level lines that were read with confidence."""
    return sum(
        len(box.text)
        for box, confidence in lines
        if confidence >= _SURE and box.right - box.left > box.height
    )


@cache
def _reader() -> RapidOCR:
    folder = Path(rapidocr.__file__).with_name("models")
    for name in _MODELS.values():
        if not (folder / name).is_file():
            raise ModelError(f"The OCR model {folder / name} is missing. Reinstall the 'images' extra.")
    paths = {f"{step}.model_path": str(folder / name) for step, name in _MODELS.items()}
    return RapidOCR(params=_SETTINGS | paths)
