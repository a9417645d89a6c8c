"""The driver's API on the real RTL: what it refuses, the forms of its ports, and its self-test."""

import ctypes as c
import re

import numpy as np
import pytest
from PIL import Image

from boards.driver import Driver, api, make, platform_of
from boards.network import SAMPLES, answers, network, seal
from boards.rtl import QUEUES, REGISTERS, Board, queue_offset_register
from harness import WIDE, assert_identical, onnx2rtl, read_json, read_outputs

pytestmark = pytest.mark.no_sanitizer

UNITS_WORD, QUEUE_COUNT_WORD = 6, 11  # of the image


@pytest.fixture
def driver(net, board):
    return Driver(net.package, board, platform_of(board))


def image_of(case):
    return np.fromfile(case.package / "driver/net.img", np.uint64)


@pytest.mark.parametrize("interrupts", [True, False])
def test_start_poll_and_wait(net, board, interrupts):
    driver = Driver(net.package, board, platform_of(board, interrupts))
    assert (driver.init(), driver.poll(), driver.wait()) == ("OK", "STATE", "STATE")
    assert (driver.start(SAMPLES[1]), driver.poll()) == ("OK", "PENDING")
    while (status := driver.poll()) == "PENDING":
        pass
    assert (status, driver.abort(), driver.wait(), board.interrupts) == ("OK", "OK", "OK", 0)
    assert_identical(driver.outputs, [net.answers[1]])

    assert (driver.run(SAMPLES[2]), board.interrupts) == ("OK", 2 * interrupts)
    assert_identical(driver.outputs, [net.answers[2]])
    assert board.written[REGISTERS["INTERRUPT_ENABLE"]] == interrupts


def test_the_counters_agree_with_sim(net, driver, tmp_path):
    onnx2rtl("sim", net.package, *net.input_flags, "-o", tmp_path)
    assert (driver.init(), driver.run(SAMPLES[0]), driver.run(SAMPLES[0])) == ("OK",) * 3
    counted, report = driver.counters(), read_json(tmp_path / "sim.json")
    assert counted.pop("starts") == 2
    assert counted == pytest.approx({name: report[name] for name in counted}, abs=4)


def test_any_damaged_or_missing_word_of_the_image_is_refused(net, driver):
    image, random = image_of(net), np.random.default_rng(0)
    for place in [0, 2, 3, *random.integers(4, len(image), 100), len(image) - 1]:
        damaged = image.copy()
        damaged[place] ^= np.uint64(1 << int(random.integers(64)))
        for words in (damaged, image[: place or 1]):
            driver.use_image(words)
            assert (driver.init(), driver.handle.value) == ("IMAGE_DAMAGED", None)
    assert driver.run(SAMPLES[0]) == "ARGUMENT"


def test_a_newer_image_is_refused(driver):
    driver.image[1] += 1
    assert driver.init() == "IMAGE_NEWER"


def with_longer_records(image):
    """As a later writer might make it: with one more field in the header and in every record."""
    words, grown, at = image.tolist(), image[:4].tolist(), 4
    for part in range(5):
        count = 1
        if part > 0:  # a table, and not the header
            count, at = words[at], at + 1
            grown.append(count)
        size = words[at] // 8 // count
        grown.append(8 * count * (size + 1))
        for start in range(at + 1, at + 1 + count * size, size):
            grown += [*words[start : start + size], 12345]
        at += 1 + count * size
    grown += words[at:]
    grown[2] = 8 * len(grown)
    return seal(np.array(grown, np.uint64))


def test_records_may_gain_fields(net, driver):
    driver.use_image(with_longer_records(driver.image))
    assert (driver.init(), driver.run(SAMPLES[1])) == ("OK", "OK")
    assert_identical(driver.outputs, [net.answers[1]])


def test_only_the_image_s_own_queues_are_written(board, driver):
    """The image is rewritten for a core with one queue less."""
    words, queues = driver.image.tolist(), int(driver.image[QUEUE_COUNT_WORD])
    at = QUEUE_COUNT_WORD + 1
    for _ in ("ports", "segments", "transfers"):
        at += 2 + words[at + 1] // 8
    layers, size = words[at], words[at + 1] // 8 // words[at]
    for start in range(at + 2, at + 2 + layers * size, size):
        last_queue = start + 2 + 3 * (queues - 1)
        driver.image[last_queue : start + size - 3] = words[last_queue + 3 : start + size]
    driver.image[QUEUE_COUNT_WORD] -= 1
    seal(driver.image)
    assert (driver.init(), driver.start(SAMPLES[0])) == ("OK", "OK")
    written = [queue_offset_register(queue) in board.written for queue in QUEUES]
    assert written == [True] * (queues - 1) + [False]


def test_an_image_of_another_model_is_refused(driver, tmp_path):
    driver.use_image(image_of(network(tmp_path, outputs=5)))
    assert driver.init() == "OTHER_MODEL"


def test_an_image_for_another_core_is_refused(driver, tmp_path):
    driver.use_image(image_of(network(tmp_path, target=WIDE)))
    assert driver.init() == "OTHER_CORE"


def test_an_image_that_needs_a_missing_unit_is_refused(board, driver):
    units = board.read(REGISTERS["UNITS"])
    driver.image[UNITS_WORD] |= np.uint64(units + 1)
    seal(driver.image)
    assert driver.init() == "MISSING_UNIT"


@pytest.mark.parametrize(
    ("register", "status"),
    [("IDENTITY", "NO_CORE"), ("SIGNATURE", "OTHER_CORE"), ("UNITS", "MISSING_UNIT")],
)
def test_a_new_bitstream_is_noticed_at_the_next_start(board, driver, register, status):
    assert driver.init() == "OK"
    read = board.read
    board.read = lambda offset: 0 if offset == REGISTERS[register] else read(offset)
    assert (driver.run(SAMPLES[0]), board.written, driver.init()) == (status, {}, status)


@pytest.mark.parametrize(
    ("field", "change"),
    [("bytes", -1), ("bus_address", 2048), ("bus_address", 1 << 31), ("address", 1)],
)
def test_unsuitable_device_memory_is_refused_untouched(board, driver, field, change):
    before = board.cached.copy()
    setattr(driver.setup.device, field, getattr(driver.setup.device, field) + change)
    assert driver.init() == "DEVICE_MEMORY"
    np.testing.assert_array_equal(board.cached, before)


def test_any_shortage_of_host_memory_is_an_error_code(net, driver):
    outcomes = []
    driver.setup.host += 1  # it needs no alignment
    for size in range(0, len(driver.host), 96):
        driver.host[:] = 0xA5
        driver.setup.host_bytes = size
        status = driver.init()
        outcomes.append((status, driver.run(SAMPLES[0]) if status == "OK" else None))
        assert driver.host[0] == 0xA5 and np.all(driver.host[1 + size :] == 0xA5)
        if outcomes[-1] == ("OK", "OK"):
            break
    stages = [("HOST_MEMORY", None), ("OK", "HOST_MEMORY"), ("OK", "OK")]
    assert list(dict.fromkeys(outcomes)) == stages
    assert_identical(driver.outputs, [net.answers[0]])


def test_contradictory_inputs_are_refused(driver):
    data = SAMPLES.ctypes.data
    assert driver.init() == "OK"
    for forms in ({}, {"values": data, "fixed": data}):
        assert driver.run(**forms) == "ARGUMENT"
        assert driver.message().startswith("input 'image': give exactly one")
    for frame in [(data, 6, 6, 17, 0), (data, 0, 6, 0, 0), (data, 6, 6, 0, 3), (None, 6, 6, 0, 0)]:
        frame = api.RawFrame(*frame)
        assert driver.run(frame=c.addressof(frame)) == "ARGUMENT"
    assert driver.run(SAMPLES[0]) == "OK"


def assert_integer_forms_work(driver, expected, dtype):
    assert driver.init() == "OK"
    source, result = driver.port("input"), driver.port("output")
    assert (source.name, source.tensor.dims[:4]) == (b"image", [1, 3, 6, 6])
    assert np.dtype(api.TYPES[source.fixed_type]) == api.TYPES[result.fixed_type] == dtype
    steps = np.rint(SAMPLES[3].astype(float) / source.scale) + source.zero_point
    given = steps.clip(np.iinfo(dtype).min, np.iinfo(dtype).max).astype(dtype)
    fixed, values = np.zeros(expected.shape, dtype), np.zeros_like(expected)
    assert driver.start(fixed=given.ctypes.data) == "OK"
    assert driver.wait(fixed=fixed.ctypes.data, values=values.ctypes.data) == "OK"
    real = result.scale * (fixed.astype(float) - result.zero_point)
    assert_identical([values, real.astype(np.float32)], [expected] * 2)


def test_integer_ports(net, driver):
    assert_integer_forms_work(driver, net.answers[3], np.dtype(np.int16))


def test_integer_ports_at_int8(bridge, tmp_path):
    case = network(tmp_path, "--precision", "int8")
    make(case.package, "libnet.so")
    with Board(case.package, bridge) as board:
        driver = Driver(case.package, board, platform_of(board))
        assert_integer_forms_work(driver, answers(case)[3], np.dtype(np.int8))


@pytest.mark.parametrize(
    "preprocessing",
    [
        "{resize: crop, crop_fraction: 0.8, mean: [0.1, 0.2, 0.3], std: [1.1, 1.2, 1.3]}",
        "{resize: letterbox, pad: 114, filter: bilinear, channel_order: bgr, divisor: 300}",
    ],
)
def test_a_camera_frame_gives_what_run_gives_on_its_picture(driver, tmp_path, preprocessing):
    case = network(tmp_path, config=f"preprocessing: {preprocessing}")
    driver.use_image(image_of(case))
    assert driver.init() == "OK"
    rgb = np.random.default_rng(0).integers(0, 256, (11, 17, 3), np.uint8)
    forms = {"rgb": (rgb, rgb), "bgr": (rgb, rgb[..., ::-1]), "grey": (rgb[..., 0],) * 2}
    for form, (picture, pixels) in forms.items():
        Image.fromarray(picture).save(tmp_path / "picture.png")
        onnx2rtl("run", case.package, "--input", tmp_path / "picture.png", "-o", tmp_path / "out")
        for padding in (0, 13):
            rows = np.pad(pixels.reshape(11, -1), [(0, 0), (0, padding)], constant_values=255)
            stride = rows.shape[1] if padding else 0
            frame = api.RawFrame(rows.ctypes.data, 17, 11, stride, api.PIXEL_FORMATS[form])
            assert driver.run(frame=c.addressof(frame)) == "OK"
            assert_identical(driver.outputs, read_outputs(tmp_path / "out"))


def test_the_self_test_prints_the_counters_of_each_layer(net, driver):
    assert driver.init() == "OK"
    status, printed = driver.self_test()
    assert (status, printed.splitlines()[-1]) == ("OK", "self-test passed")
    rows = re.findall(r"^layer +\d +(\d+) +(\d+) +(\d+) +(\d+) +(\d+)  (\w+)$", printed, re.M)
    layers = net.report()["layers"]
    assert [row[-1] for row in rows] == [layer["name"] for layer in layers]
    for (*numbers, _), layer in zip(rows, layers, strict=True):
        cycles, computing, *waiting = map(int, numbers)
        assert cycles >= computing + sum(waiting) > computing >= layer["macs"] / 16


@pytest.mark.parametrize("layer", range(3))
def test_the_self_test_names_the_first_layer_that_differs(net, board, driver, layer):
    """Memory loses a bit of each layer's weights, from this one on."""
    assert driver.init() == "OK"
    write, started = board.write, []

    def damaging_write(offset, value):
        if offset == queue_offset_register("WEIGHT"):
            started.append(value)
            if sorted(set(started)).index(value) >= layer:
                damage_weights(board, driver.offset, value)
        write(offset, value)

    board.write = damaging_write
    status, printed = driver.self_test()
    name = net.report()["layers"][layer]["name"]
    assert (status, printed.splitlines()[-2]) == ("SELF_TEST", f"FAILED at layer {layer} '{name}'")


def damage_weights(board, image, descriptor):
    """Flips a high bit of the first elements that a transfer reads (hw/descriptors/format2.def)."""
    fields = int.from_bytes(board.memory(image + descriptor, 32).tobytes(), "little")
    place = image + 2 * (fields >> 66 & (1 << 31) - 1)
    board.store(place, board.memory(place, 16) ^ 0x20)
