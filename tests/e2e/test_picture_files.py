"""From a picture file to its pixels, against Pillow."""

import io
from pathlib import Path

import numpy as np
import onnx
import pytest
from PIL import Image, ImageOps

from builder import Graph
from harness import onnx2rtl, read_outputs, refusal

RANDOM = np.random.default_rng(0).integers(0, 256, (40, 48, 4), np.uint8)
PHOTO = Image.fromarray(RANDOM[:, :, :3])
RUN = "run", "model.onnx", "-o", "out", "--input"


@pytest.fixture(autouse=True)
def model_that_gives_back_pixels(in_tmp_path):
    g = Graph()
    pixels = g.input(1, "height", "width", 3, dtype=np.uint8)
    onnx.save(g.model(g.Identity(pixels)), "model.onnx")


def encoded(picture, form, **options):
    file = io.BytesIO()
    picture.save(file, form, **options)
    return file.getvalue()


def netpbm(samples, maxval):
    height, width, channels = samples.shape
    header = f"P{5 if channels == 1 else 6}\n# a comment\n{width} {height}\n{maxval}\n"
    return header.encode() + samples.astype(">u2" if maxval > 255 else "u1").tobytes()


def assert_read_as(name, contents, expected, levels=0):
    Path(name).write_bytes(contents)
    done = onnx2rtl(*RUN, name)
    actual = read_outputs("out")[0][0].astype(float)
    assert actual.shape[:2] == np.shape(expected)[:2]
    assert np.abs(actual - np.asarray(expected)).max() <= levels
    return done.stderr


def refused(name, contents):
    Path(name).write_bytes(contents)
    message = refusal(*RUN, name)
    assert f"image '{name}'" in message
    assert not Path("out").exists()
    return message


@pytest.mark.parametrize(
    ("form", "mode"),
    [
        *[("PNG", mode) for mode in ["1", "L", "P", "RGBA"]],
        *[("BMP", mode) for mode in ["1", "L", "P", "RGBA"]],
        *[("JPEG", mode) for mode in ["L", "RGB", "CMYK"]],
        ("PPM", "L"),
        ("PPM", "RGB"),
        ("GIF", "P"),
    ],
)
def test_the_contents_decide_the_format(form, mode):
    four_channels = mode in ("RGBA", "CMYK")
    picture = Image.frombytes(mode, PHOTO.size, RANDOM) if four_channels else PHOTO.convert(mode)
    contents = encoded(picture, form)
    expected = Image.open(io.BytesIO(contents)).convert("RGB")
    assert_read_as("photo.jpg", contents, expected, levels=int(mode == "CMYK"))


@pytest.mark.parametrize("channels", [1, 3])
@pytest.mark.parametrize("maxval", [3, 100, 256, 1023, 40000, 65535])
def test_any_maxval_is_full_scale(maxval, channels):
    samples = np.random.default_rng(maxval).integers(0, maxval + 1, (256, 260, channels))
    assert_read_as("deep.ppm", netpbm(samples, maxval), samples * 255 / maxval, levels=0.51)


def test_a_png_of_16_bits():
    samples = np.random.default_rng(0).integers(0, 65536, (40, 48), np.uint16)
    contents = encoded(Image.fromarray(samples), "PNG")
    assert_read_as("deep.png", contents, samples[:, :, None] / 257, levels=1)


@pytest.mark.parametrize("orientation", range(10))
def test_a_photo_is_turned_upright(orientation):
    exif = Image.Exif()
    exif[0x112] = orientation
    contents = encoded(PHOTO, "JPEG", exif=exif)
    assert_read_as("photo.jpg", contents, ImageOps.exif_transpose(Image.open(io.BytesIO(contents))))


@pytest.mark.parametrize("missing_bytes", [20, 700])
@pytest.mark.parametrize(
    ("name", "mode", "options"),
    [
        ("cut.png", "RGB", {}),
        ("cut.jpg", "RGB", {}),
        ("cut.jpg", "RGB", {"progressive": True}),
        ("cut.bmp", "RGB", {}),
        ("cut.bmp", "P", {}),
        ("cut.ppm", "RGB", {}),
        ("cut.pgm", "L", {}),
    ],
)
def test_a_file_cut_short_is_refused(name, mode, options, missing_bytes):
    PHOTO.convert(mode).save(name, **options)
    assert "cut short" in refused(name, Path(name).read_bytes()[:-missing_bytes])


def test_stray_bytes_in_a_jpeg_file_are_only_a_warning():
    contents = encoded(PHOTO, "JPEG")
    padded = contents[:-2] + bytes(40) + contents[-2:]
    assert "may be damaged" in assert_read_as(
        "webcam.jpg", padded, Image.open(io.BytesIO(contents))
    )


@pytest.mark.parametrize("name", ["text:photo.png", "photo[1].png", "@photo %d*.png"])
def test_a_name_is_only_a_name(name):
    assert_read_as(name, encoded(PHOTO, "PNG"), PHOTO)


@pytest.mark.parametrize(
    ("contents", "says"),
    [
        (b"", "holds no PNG"),
        (b"%!PS-Adobe-3.0\nshowpage\n", "holds no PNG"),
        (b'<?xml version="1.0"?><svg width="8" height="8"/>', "holds no PNG"),
        (b"P5 32769 1 255\n" + bytes(32769), "the limits are"),
        (b"P5 30000 30000 255\n" + bytes(100), "the limits are"),
        (b"P5 2 2 1\n\0\1\1\0", "maxval is 1"),
    ],
    ids=["empty", "postscript", "svg", "wide", "large", "maxval"],
)
def test_refusals(contents, says):
    assert says in refused("picture.png", contents)


def test_the_widest_picture():
    samples = np.random.default_rng(0).integers(0, 256, (2, 32768, 1))
    assert_read_as("wide.pgm", netpbm(samples, 255), samples)
