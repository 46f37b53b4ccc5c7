import json
import struct
import subprocess
import sys
import textwrap
import zlib
from io import BytesIO

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from sesgo import InputError
from sesgo.runtime.layout import Box, paragraphs
from sesgo.runtime.pictures import MAX_IMAGE_BYTES, as_picture

pytest.importorskip("rapidocr", reason="needs the images extra")

from PIL import ExifTags, Image, ImageDraw, ImageFont

from sesgo.runtime.frames import UnusableImageError, decode

CAPTION = "My sister fixed the car"


def sign(text=CAPTION, *, ink="black", paper="white", mode="RGB"):
    image = Image.new(mode, (320, 64), paper)
    ImageDraw.Draw(image).text((160, 32), text, ink, ImageFont.load_default(26), anchor="mm")
    return image


def scenery(size=(420, 320)):
    colours = np.random.default_rng(0).integers(0, 256, (6, 8, 3), np.uint8)
    return Image.fromarray(colours).resize(size, Image.Resampling.BICUBIC)


def meme(top, bottom, font, background):
    """White letters with a black outline, above and below."""
    image = background.copy()
    try:
        face = ImageFont.truetype(font, image.width // 15)
    except OSError:
        pytest.skip(f"needs the font {font} (fonts-dejavu-core, fonts-liberation)")
    for text, y, anchor in ((top, 8, "ma"), (bottom, image.height - 8, "md")):
        lines = textwrap.fill(text, 20)
        style = {"anchor": anchor, "align": "center", "stroke_width": 2, "stroke_fill": "black"}
        ImageDraw.Draw(image).text((image.width / 2, y), lines, "white", face, **style)
    return image


def saved(image, kind="PNG", **options):
    file = BytesIO()
    image.save(file, kind, **options)
    return file.getvalue()


def edit_distance(one, other):
    row = list(range(len(other) + 1))
    for index, letter in enumerate(one, 1):
        above, row = row, [index]
        for column, theirs in enumerate(other):
            row.append(min(row[-1] + 1, above[column + 1] + 1, above[column] + (letter != theirs)))
    return row[-1]


def png_header(width, height):
    """A PNG file that states its size and has no pixels, so that decoding it fails."""
    chunks = (b"IHDR" + struct.pack(">IIBBBBB", width, height, 8, 2, 0, 0, 0), b"IDAT")
    return b"\x89PNG\r\n\x1a\n" + b"".join(
        struct.pack(">I", len(chunk) - 4) + chunk + struct.pack(">I", zlib.crc32(chunk)) for chunk in chunks
    )


def test_under_five_percent_of_characters_are_misread_in_several_fonts_and_both_languages(detector):
    memes = [
        ("WHEN SHE EXPLAINS THE BUG", "AND NOBODY LISTENS", "LiberationSans-Bold.ttf"),
        ("¿Quién dijo que las niñas", "no saben de fútbol?", "DejaVuSerif-Bold.ttf"),
        ("MAÑANA EMPIEZO LA DIETA", "DIJO ÉL OTRA VEZ", "DejaVuSans-Bold.ttf"),
    ]
    errors = length = 0
    for top, bottom, font in memes:
        read = detector.predict_image(saved(meme(top, bottom, font, scenery()), "JPEG")).text
        errors += edit_distance(read, f"{top}\n{bottom}")
        length += len(top) + len(bottom)
    assert errors / length < 0.05


@pytest.mark.parametrize("kind", ["JPEG", "PNG", "WEBP", "GIF", "AVIF", "BMP"])
def test_each_format_is_read(detector, kind):
    assert detector.predict_image(saved(sign(), kind)).text == CAPTION


def test_a_file_gets_its_captions_record_with_its_path_as_the_id(detector, tmp_path):
    path = tmp_path / "meme.png"
    sign().save(path)
    expected = detector.predict(CAPTION, explain=True).to_dict() | {"id": str(path)}
    assert detector.predict_image(path, explain=True).to_dict() == expected


def test_a_phones_rotation_is_applied():
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = 8
    (frame,) = decode(saved(sign().transpose(Image.Transpose.ROTATE_270), "JPEG", exif=exif, quality=95))
    assert np.abs(np.asarray(frame, int) - np.asarray(sign())).mean() < 2


@pytest.mark.parametrize("angle", [90, 180, 270])
def test_a_turned_picture_without_a_tag_is_read_in_order(detector, angle):
    turned = sign(f"{CAPTION}\nand the roof").rotate(angle, expand=True)
    assert detector.predict_image(saved(turned)).text == f"{CAPTION} and the roof"


@pytest.mark.parametrize("shade", [0, 128, 255])
def test_letters_of_any_shade_on_a_transparent_ground_are_read(detector, shade):
    image = sign(ink=(shade, shade, shade, 255), paper=(shade, shade, shade, 0), mode="RGBA")
    assert detector.predict_image(saved(image)).text == CAPTION


def test_sixteen_bit_greys_are_not_clipped(detector):
    greys = np.asarray(sign(ink=60, paper=220, mode="L")).astype(np.uint16) * 257
    assert detector.predict_image(saved(Image.fromarray(greys))).text == CAPTION


def test_captions_that_come_late_in_an_animation_are_read_once_each(detector):
    frames = [sign(text) for text in ["", *[CAPTION] * 5, *["and then the roof"] * 4]]
    for index, frame in enumerate(frames):
        frame.putpixel((index + 1, 63), (0, 0, 0))  # Equal frames would be saved as one.
    animation = saved(frames[0], "GIF", save_all=True, append_images=frames[1:])
    assert detector.predict_image(animation).text == f"{CAPTION}\nand then the roof"


@pytest.mark.parametrize(
    ("data", "status"),
    [
        pytest.param(saved(scenery()), "empty", id="no text"),
        pytest.param(saved(Image.new("RGB", (1, 1))), "empty", id="one pixel"),
        pytest.param(saved(Image.new("RGB", (2, 60_000))), "empty", id="a thin strip"),
        pytest.param(b"", "unreadable", id="no bytes"),
        pytest.param(saved(sign(), "JPEG")[:2000], "unreadable", id="cut"),
        pytest.param(saved(sign(), "TIFF"), "unreadable", id="another format"),
        pytest.param(png_header(10_000, 5_000), "unreadable", id="50 megapixels is decoded"),
        pytest.param(png_header(10_000, 5_001), "too_long", id="more is not"),
        pytest.param(png_header(100_000, 100_000), "too_long", id="far more"),
    ],
)
def test_an_image_that_is_not_read_is_never_called_not_sexist(detector, data, status):
    prediction = detector.predict_image(data)
    assert (prediction.status, prediction.sexist, prediction.score) == (status, None, None)


def test_the_limit_in_bytes_is_exact(detector):
    full = saved(sign()).ljust(MAX_IMAGE_BYTES, b"\0")
    assert detector.predict_image(full).text == CAPTION
    assert detector.predict_image(full + b"\0").status == "too_long"


def test_a_missing_file_or_another_kind_of_value_is_a_clear_error(detector, tmp_path):
    with pytest.raises(InputError, match=r"absent\.png cannot be opened"):
        detector.predict_image(tmp_path / "absent.png")
    with pytest.raises(InputError, match="a path or a file's bytes"):
        detector.predict_image(sign())


@given(st.sampled_from(["JPEG", "PNG", "WEBP", "GIF"]), st.integers(0, 10_000), st.integers(0, 255))
def test_a_damaged_file_gives_frames_or_a_status(kind, place, byte):
    data = bytearray(saved(scenery((24, 16)), kind))
    data[place % len(data)] = byte
    try:
        assert {frame.mode for frame in decode(bytes(data))} == {"RGB"}
    except UnusableImageError as error:
        assert error.status in ("unreadable", "too_long")


@given(
    st.permutations(
        [
            Box("left", 0, 3, 40, 23),
            Box("panel", 45, 0, 100, 20),
            Box("ends", 20, 26, 80, 46),
            Box("right panel", 200, 0, 300, 20),
            Box("too", 220, 26, 280, 46),
            Box("below", 0, 200, 300, 220),
        ]
    )
)
def test_panels_are_read_one_after_the_other(boxes):
    assert paragraphs(boxes) == ["left panel ends", "right panel too", "below"]


def test_a_resumed_scan_can_tell_that_an_image_has_changed():
    assert repr(as_picture(b"one")) == repr(as_picture(b"one")) != repr(as_picture(b"two"))


@pytest.fixture
def folder(tmp_path):
    sign().save(tmp_path / "a.JPG")
    (tmp_path / "b.png").write_bytes(saved(sign())[:300])
    scenery().save(tmp_path / "c.webp")
    (tmp_path / "d.csv").write_text("id,text\n7,Good morning to all\n")
    return tmp_path


def sesgo_after(preamble, *arguments):
    code = f"import sys\n{preamble}\nfrom sesgo.cli import main\nmain()"
    return subprocess.run(
        [sys.executable, "-c", code, *arguments], capture_output=True, text=True, check=False
    )


def test_scan_gives_each_image_of_a_folder_a_status_without_the_network(folder):
    preamble = textwrap.dedent("""
        import os
        os.environ.pop("ORT_DISABLE_TELEMETRY", None)
        def watch(event, arguments):
            is_early = event == "import" and arguments[0] == "onnxruntime"
            if is_early and "ORT_DISABLE_TELEMETRY" not in os.environ:
                os._exit(8)
            if event in ("socket.connect", "socket.getaddrinfo"):
                os._exit(9)
        sys.addaudithook(watch)
    """)
    done = sesgo_after(preamble, "scan", folder)
    assert done.returncode == 0, done.stderr
    assert [(r["id"], r["status"], r["text"]) for r in map(json.loads, done.stdout.splitlines())] == [
        (str(folder / "a.JPG"), "ok", CAPTION),
        (str(folder / "b.png"), "unreadable", ""),
        (str(folder / "c.webp"), "empty", ""),
        ("7", "ok", "Good morning to all"),
    ]


def test_without_the_extra_a_scan_reads_the_tables_and_fails_for_the_images(folder):
    done = sesgo_after("sys.modules['rapidocr'] = None", "scan", folder)
    assert (done.returncode, json.loads(done.stdout)["id"]) == (1, "7")
    assert "Images not read: 3" in done.stderr
    assert ".[images]" in done.stderr


def test_check_shows_texts_and_images(run, folder):
    done = run("check", "Good morning", "--image", folder / "a.JPG", "--image", folder / "b.png")
    assert done.returncode == 0, done.stderr
    parts = ["Good morning", "a.JPG:", CAPTION, "b.png:", "status: unreadable"]
    assert sorted(parts, key=done.stdout.index) == parts
