"""Image files and their preprocessing, against Pillow."""

from pathlib import Path

import numpy as np
import onnx
import pytest
from PIL import Image

from builder import Graph
from harness import onnx2rtl, read_outputs, refusal

PHOTO = Image.fromarray(np.random.default_rng(0).integers(0, 256, (24, 48, 3), np.uint8))

pytestmark = pytest.mark.usefixtures("in_tmp_path")


def prepare(shape, preprocessing="{}", dtype=np.float32):
    """Saves a model that gives back its input, and returns the flags that run it."""
    g = Graph()
    onnx.save(g.model(g.Identity(g.input(*shape, name="image", dtype=dtype))), "model.onnx")
    Path("config.yaml").write_text(f"preprocessing: {preprocessing}")
    PHOTO.save("photo.png")
    return "model.onnx", "--config", "config.yaml"


def preprocessed(*arguments, path="photo.png", **options):
    onnx2rtl("run", *prepare(*arguments, **options), "--input", path, "-o", "out")
    return read_outputs("out")[0]


def resized(size, resample=Image.BILINEAR):
    """Channels first. Resampled in floating point, so that Pillow does not round."""
    bands = [band.convert("F").resize(size, resample) for band in PHOTO.split()]
    return np.stack(bands)[None]


def assert_pixels(actual, expected, levels=1e-3):
    assert actual.shape == expected.shape
    np.testing.assert_allclose(actual * 255, expected, rtol=0, atol=levels)


@pytest.mark.parametrize("size", [(48, 24), (10, 7), (61, 50)])
def test_stretch(size):
    assert_pixels(preprocessed((1, 3, *size[::-1])), resized(size))


def test_other_filters():
    assert_pixels(preprocessed((1, 3, 8, 16), "{filter: nearest}"), resized((16, 8), Image.NEAREST))
    halved = preprocessed((1, 3, 12, 24), "{filter: bilinear}")
    assert_pixels(halved, resized((24, 12), Image.BOX))


@pytest.mark.parametrize(
    ("photo_size", "resize", "crop"),
    [
        ((48, 24), 8, 8),
        ((500, 375), 256, 224),  # 341 wide, so the crop starts at 58.5, which becomes 58
        ((335, 500), 232, 224),
        ((35, 32), 32, 32),  # 1.5 becomes 2
        ((20, 31), 73, 64),
    ],
)
def test_crop_is_torchvisions(photo_size, resize, crop):
    """Resize(resize) and CenterCrop(crop), by the rules that torchvision applies with Pillow."""
    photo = Image.fromarray(
        np.random.default_rng(1).integers(0, 256, (*photo_size[::-1], 3), np.uint8)
    )
    photo.save("large.png")
    size = [int(resize * side / min(photo_size)) for side in photo_size]
    left, top = (round((side - crop) / 2) for side in size)
    expected = photo.resize(size, Image.BILINEAR).crop((left, top, left + crop, top + crop))
    settings = f"{{resize: crop, crop_fraction: {crop / resize:.4f}}}"
    actual = preprocessed((1, crop, crop, 3), settings, path="large.png")
    assert_pixels(actual[0], np.asarray(expected), levels=1.01)


def test_letterbox():
    expected = np.full((1, 3, 16, 16), 114.0)
    expected[:, :, 4:12] = resized((16, 8))
    assert_pixels(preprocessed((1, 3, 16, 16), "{resize: letterbox, pad: 114}"), expected)


def test_channel_order_mean_and_deviation_channels_last():
    settings = "{channel_order: bgr, divisor: 1, mean: [104, 117, 123], std: 2}"
    expected = (np.asarray(PHOTO)[None, :, :, ::-1] - [104, 117, 123]) / 2
    np.testing.assert_array_equal(preprocessed((1, 24, 48, 3), settings), expected)


def test_integer_input_with_sizes_from_the_image():
    actual = preprocessed(("n", "height", "width", 3), dtype=np.uint8)
    np.testing.assert_array_equal(actual, np.asarray(PHOTO)[None], strict=True)


def test_grey_input():
    assert_pixels(preprocessed((1, 1, 24, 48)), np.asarray(PHOTO.convert("L"))[None, None], 0.51)


def test_folder_of_mixed_images():
    Path("photos").mkdir()
    modes = {"1.PNG": "RGBA", "2.png": "L", "3.png": "LA", "4.png": "P", "5.bmp": "RGB"}
    modes["6.JPEG"] = "RGB"
    for name, mode in modes.items():
        PHOTO.convert(mode).save(f"photos/{name}", subsampling=0)
    Path("photos/Thumbs.db").write_text("stray")
    expected = np.stack([Image.open(f"photos/{name}").convert("RGB") for name in modes])
    assert_pixels(preprocessed((1, 24, 48, 3), path="photos"), expected)


def test_a_package_keeps_its_preprocessing():
    arguments = (
        (1, 3, 16, 16),
        "{resize: letterbox, pad: 9, channel_order: bgr, mean: 0.5, std: 0.2}",
    )
    expected = preprocessed(*arguments)
    onnx2rtl("compile", *prepare(*arguments), "--calib", "photo.png", "-o", "package")
    onnx2rtl("run", "package", "--input", "photo.png", "-o", "out")
    np.testing.assert_array_equal(read_outputs("out")[0], expected)


@pytest.mark.parametrize(
    ("shape", "settings", "says"),
    [
        ((1, 4, 8, 8), "null", "not one image of 1 or 3 channels"),
        ((1, 3, 8, 8), "{resize: none}", "24 high and 48 wide"),
        ((1, 1, 8, 8), "{mean: [0.1, 0.2, 0.3]}", "has one channel"),
        ((1, 3, 8, 8), "{mean: [0.1, 0.2]}", "one number or three"),
        ((1, 3, 8, 8), "{std: 0}", "above 0"),
        ((1, 3, 8, 8), "{pad: 114}", "needs 'resize: letterbox'"),
        ((1, 3, 8, 8), "{input: imag}", "did you mean 'image'?"),
    ],
)
def test_refusals(shape, settings, says):
    assert says in refusal("run", *prepare(shape, settings), "--input", "photo.png", "-o", "out")


def test_default_preprocessing_is_announced():
    for settings, announced in [("null", True), ("{resize: stretch}", False)]:
        done = onnx2rtl(
            "run", *prepare((1, 3, 8, 8), settings), "--input", "photo.png", "-o", "out"
        )
        assert ("pixels from 0 to 1" in done.stderr) == announced
