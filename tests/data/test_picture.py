import base64
import io
import struct
import zlib

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from mlabel_core.data.picture import MOST_BYTES, Picture, decode, thumbnail
from tests.reading.pictures.made import BLUE, RED, picture, png, saved


def test_a_phones_photo_is_upright_shrunk_and_stripped():
    image = Image.new("RGB", (800, 400), BLUE)
    image.paste(RED, (0, 0, 400, 400))
    exif = Image.Exif()
    exif.update({0x0112: 6, 0x013B: "the photographer"})  # Its left edge is its top.
    source = thumbnail(picture(saved(image, "JPEG", exif=exif) + b"a trailer"), 200).source
    content = base64.b64decode(source.removeprefix("data:image/jpeg;base64,"))
    shown = Image.open(io.BytesIO(content))
    assert shown.size == (100, 200)
    np.testing.assert_allclose([shown.getpixel((50, 20)), shown.getpixel((50, 180))], [RED, BLUE], atol=8)
    assert b"photographer" not in content and b"trailer" not in content


@pytest.mark.parametrize(
    ("kind", "mode"),
    [("JPEG", "CMYK"), ("PNG", "P"), ("PNG", "RGBA"), ("GIF", "P"), ("WEBP", "RGB"), ("BMP", "RGB"), ("TIFF", "RGB")],
)
def test_each_format_keeps_its_colour(kind, mode):
    content = saved(Image.new("RGB", (30, 20), (204, 0, 0)).convert(mode), kind)
    np.testing.assert_allclose(decode(picture(content), 100).getpixel((5, 5)), (204, 0, 0), atol=6)


def test_transparency_is_white_and_sixteen_bits_are_not():
    assert decode(picture(saved(Image.new("RGBA", (4, 4)))), 8).getpixel((0, 0)) == (255, 255, 255)
    deep = Image.fromarray(np.array([[1000, 2000, 3000]], np.uint16))
    assert np.asarray(decode(picture(saved(deep)), 8))[0, :, 0].tolist() == [0, 127, 255]


def png_claiming(side):
    header = b"IHDR" + struct.pack(">IIBBBBB", side, side, 8, 2, 0, 0, 0)
    return png(RED)[:12] + header + struct.pack(">I", zlib.crc32(header)) + png(RED)[33:]


@pytest.mark.parametrize(
    ("bad", "said"),
    [
        (None, "No picture"),
        (picture(b""), "damaged"),
        (picture(png(RED)[:60]), "damaged"),
        (picture(b"<svg xmlns='http://www.w3.org/2000/svg'/>"), "is not JPEG"),
        (picture(saved(Image.new("RGB", (4, 4)), "EPS")), "is not JPEG"),
        (picture(png_claiming(8_000)), "million pixels"),
        (picture(png_claiming(60_000)), "million pixels"),
        (Picture("x.png", MOST_BYTES + 1, pytest.fail), "100 MB"),
    ],
)
def test_what_cannot_be_shown_says_why(bad, said):
    shown = thumbnail(bad, 100)
    assert not shown.source and said in shown.problem


@pytest.mark.filterwarnings("ignore::UserWarning:PIL")
@given(st.sampled_from(["JPEG", "PNG", "GIF", "WEBP", "BMP", "TIFF"]), st.integers(0, 2**32 - 1))
def test_any_damage_gives_a_picture_or_a_reason(kind, seed):
    content = np.frombuffer(saved(Image.effect_mandelbrot((24, 24), (-2, -1, 1, 1), 9), kind), np.uint8).copy()
    random = np.random.default_rng(seed)
    content[random.integers(min(len(content), 200), size=3)] = random.integers(256, size=3)
    shown = thumbnail(picture(content.tobytes()), 50)
    assert bool(shown.source) != bool(shown.problem)
