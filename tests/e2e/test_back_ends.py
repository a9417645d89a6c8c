"""The bare-metal and Linux back ends and the PYNQ class, on mocks with the real RTL behind them."""

import ctypes as c
import fcntl
import re
import shutil
import signal
import sys

import numpy as np
import pytest

from boards import linux
from boards.driver import STATUSES, Driver, api, load_module
from boards.network import SAMPLES
from boards.pynq import MMIO, Pynq
from boards.rtl import BUSY, REGISTERS, SLVERR
from harness import assert_identical, execute

pytestmark = pytest.mark.no_sanitizer

PATIENT_MS = 3_600_000  # PYNQ's clock is the real one, and this machine may be busy

Hook = c.CFUNCTYPE(None, c.c_void_p, c.c_size_t)
Clock, Sleep = c.CFUNCTYPE(c.c_uint64), c.CFUNCTYPE(None, c.c_uint32)
BareMetal = api.structure(
    registers=c.c_void_p, clock=Clock, flush=Hook, invalidate=Hook, sleep=Sleep, own=api.Platform
)


def bare_metal(net, board, hooks):
    """The back end's platform. Each word goes between its mapped registers and the core."""
    registers = np.zeros(64, np.uint32)
    hooks.registers = registers.ctypes.data
    c.CDLL(str(net.package / "driver/libnet.so")).net_bare_metal(c.byref(hooks))
    platform = api.Platform.from_buffer_copy(hooks.own)

    def read(context, offset):
        registers[offset // 4] = board.read(offset)
        return hooks.own.read(context, offset)

    def write(context, offset, value):
        hooks.own.write(context, offset, value)
        board.write(offset, int(registers[offset // 4]))

    platform.read, platform.write = type(platform.read)(read), type(platform.write)(write)
    return platform


@pytest.mark.parametrize("sleeps", [False, True])
def test_bare_metal(net, board, sleeps):
    ranges = []

    def noted(upkeep):
        def hook(*span):
            ranges.append(span)
            upkeep(*span)

        return Hook(hook)

    hooks = BareMetal(None, Clock(board.microseconds), noted(board.flush), noted(board.invalidate))
    if sleeps:
        hooks.sleep = Sleep(board.wait_for_interrupt)
    driver = Driver(net.package, board, bare_metal(net, board, hooks))
    assert (driver.init(), driver.run(SAMPLES[1])) == ("OK", "OK")
    assert_identical(driver.outputs, [net.answers[1]])
    assert board.interrupts == 2 * sleeps
    start = driver.setup.device.address
    assert len(ranges) == 5  # the image, then each segment's input and output
    for address, size in ranges:
        assert address % 64 == size % 64 == 0 and start <= address <= start + driver.size - size


def test_bare_metal_needs_a_clock(net, board):
    assert Driver(net.package, board, bare_metal(net, board, BareMetal())).init() == "ARGUMENT"


@pytest.fixture(scope="module")
def programs(net, tmp_path_factory):
    package = shutil.copytree(net.package, tmp_path_factory.mktemp("linux") / "package")
    linux.build_programs(package)
    return package


@pytest.fixture
def root(tmp_path, board):
    return linux.make_root(tmp_path / "root", board.address)


def test_linux_example(net, programs, root, tmp_path):
    SAMPLES[2].tofile(tmp_path / "image.raw")
    printed = linux.run_program(programs, root, "example", tmp_path / "image.raw").stdout
    expected = net.answers[2].ravel()[:16]
    np.testing.assert_allclose(linux.shown(printed, "head_0"), expected, rtol=1e-5)
    assert printed.endswith(" cycles\n2 interrupts\n")

    SAMPLES[:2].tofile(tmp_path / "image.raw")
    refused = linux.run_program(programs, root, "example", tmp_path / "image.raw", status=1)
    assert "must be a file of exactly 432 bytes" in refused.stderr


# Three layers alone, two segments alone, and the two again as a model.
@pytest.mark.parametrize(("flags", "interrupts"), [((), 7), (("--poll", "--uio", "uio1"), 0)])
def test_linux_self_test(programs, root, flags, interrupts):
    printed = linux.run_program(programs, root, "selftest", *flags).stdout
    assert printed.endswith(f"matches to the bit\nself-test passed\n{interrupts} interrupts\n")


@pytest.mark.parametrize(
    ("path", "text", "message"),
    [
        ("sys/class/uio/uio1/name", "dma", "0 UIO devices are named onnx2rtl; load the overlay"),
        ("sys/class/uio/uio0/name", "onnx2rtl", "2 UIO devices are named onnx2rtl; choose one"),
        ("sys/class/uio/uio1/name", "fabric", "interrupt; as root, run `cd /sys/class/uio/uio1/"),
        ("sys/class/uio", None, "uio_pdrv_genirq"),
        ("dev/uio1", None, "dev/uio1: No such file or directory"),
        ("sys/class/uio/uio1/maps/map0/size", None, "must be the core's registers"),
        (linux.BUFFER, None, "load the u-dma-buf module"),
        (f"{linux.BUFFER}/phys_addr", None, "check its size and phys_addr"),
        (f"{linux.BUFFER}/sync_offset", None, "allowed to write its sync_ files"),
        (f"{linux.BUFFER}/size", "4096", "device memory is too small"),
        (f"{linux.BUFFER}/sync_for_device", None, "the platform back end failed"),
    ],
)
def test_linux_names_what_is_missing(programs, root, path, text, message):
    if text:
        (root / path).write_text(text)
    else:
        (root / path).rename(root / "gone")
    assert message in linux.run_program(programs, root, "selftest", status=1).stderr


def test_linux_locks_out_a_second_program(programs, root):
    command = (programs / "driver/selftest", "--root", root)
    with open(root / "dev/udmabuf0") as held:
        fcntl.flock(held, fcntl.LOCK_EX)
        assert "another program has it open" in execute(*command, status=1).stderr
    # With no mock kernel the registers are zeros, as with no bitstream.
    assert "no onnx2rtl core answers" in execute(*command, status=1).stderr


@pytest.fixture
def pynq(net, board, monkeypatch):
    """The package's own pynq_driver.py. `library` is the mock, and `core` a Core on it."""
    module = load_module(net.package / "driver/pynq_driver.py")
    module.library, module.core = Pynq(board), module.Core(MMIO(board))
    monkeypatch.setitem(sys.modules, "pynq", module.library)
    return module


def test_pynq_runs_arrays_and_frames(net, pynq, capsys):
    with pynq.Model(pynq.core, timeout_ms=PATIENT_MS) as model:
        assert_identical(model.run(SAMPLES[0]), [net.answers[0]])
        model.start(np.asfortranarray(SAMPLES[1, 0], np.float64))
        assert not model.done()
        assert_identical(model.wait(), [net.answers[1]])
        assert model.counters()["starts"] == 2

        pixels = np.random.default_rng(0).integers(0, 256, (6, 6, 3), np.uint8)
        expected = model.run(pixels.transpose(2, 0, 1) / 255)
        assert_identical(model.run(pynq.Frame(pixels)), expected)
        assert_identical(model.run(pynq.Frame(pixels[..., ::-1], "bgr")), expected)
        model.self_test()
        assert capsys.readouterr().out.endswith("self-test passed\n")
    assert pynq.library.buffers == set()
    with pytest.raises(ValueError, match="closed"):
        model.run(SAMPLES[0])


def test_pynq_models_share_a_core(net, pynq):
    first, second = (pynq.Model(pynq.core, net.package / "driver", 0, PATIENT_MS) for _ in "12")
    first.start(SAMPLES[0])
    with pytest.raises(pynq.DriverError, match="under way"):
        second.run(SAMPLES[1])
    assert_identical(first.wait() + second.run(SAMPLES[1]), list(net.answers[:2]))


def test_pynq_refuses_bad_input(pynq, tmp_path):
    model = pynq.Model(pynq.core)
    with pytest.raises(ValueError, match=re.escape("(1, 3, 6, 6), not (6, 6, 3)")):
        model.run(np.zeros((6, 6, 3)))
    with pytest.raises(ValueError, match="1 inputs, not 2"):
        model.run(*SAMPLES[:2])
    for shape, order in [((6, 6, 4), "rgb"), ((6, 6, 3), "grey"), ((6, 6, 3), "yuv")]:
        with pytest.raises(ValueError, match="a frame is"):
            pynq.Frame(np.zeros(shape, np.uint8), order)
    with pytest.raises(FileNotFoundError, match="not a package's driver folder"):
        pynq.Model(pynq.core, tmp_path)
    with pytest.raises(pynq.DriverError, match="host memory ran out"):
        pynq.Model(pynq.core, host_bytes=100)
    assert len(pynq.library.buffers) == 1


def test_pynq_raises_a_fault_and_recovers(net, board, pynq):
    model = pynq.Model(pynq.core, timeout_ms=PATIENT_MS)
    board.ask("fail_write", 0, SLVERR)
    with pytest.raises(pynq.DriverError, match="answered a write") as caught:
        model.run(SAMPLES[0])
    assert STATUSES[caught.value.status] == "BUS_WRITE"
    assert_identical(model.run(SAMPLES[1]), [net.answers[1]])


def test_pynq_keeps_the_memory_of_a_core_that_cannot_stop(board, pynq):
    model = pynq.Model(pynq.core, timeout_ms=1)
    model.start(SAMPLES[0])
    board.ask("hang", 1)
    for call in (model.wait, model.close):
        with pytest.raises(pynq.DriverError, match="cannot stop"):
            call()
    assert len(pynq.library.buffers) == 1
    board.ask("hang", 0)
    board.ask("tick", 1000)
    model.close()
    assert pynq.library.buffers == set()


def ctrl_c():
    signal.raise_signal(signal.SIGINT)


def failed_access():
    raise OSError


@pytest.mark.parametrize(
    ("event", "error"), [(ctrl_c, KeyboardInterrupt), (failed_access, OSError)]
)
def test_pynq_survives_an_exception_at_any_register_access(net, board, pynq, event, error):
    """The other model leaves its addresses in the core, so a lost write would be seen."""
    model, other = (pynq.Model(pynq.core, timeout_ms=PATIENT_MS) for _ in "12")
    board.STEP_CYCLES = 3000
    before = board.accesses
    other.run(SAMPLES[0])
    others = (other._buffer.device_address - board.address, other._buffer.nbytes)
    for accesses in range(board.accesses - before):
        untouched = board.memory(*others)
        board.after(accesses, event)
        with pytest.raises(error):
            model.run(SAMPLES[1])
        assert board.read(REGISTERS["STATUS"]) & BUSY == 0
        np.testing.assert_array_equal(board.memory(*others), untouched)
        assert_identical(other.run(SAMPLES[accesses % 4]), [net.answers[accesses % 4]])
