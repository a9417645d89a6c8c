"""A package's C driver, called through its table `net_driver`. Statuses come back as names."""

import ctypes as c
import re
import types

import numpy as np

from harness import ROOT, execute


def load_module(path):
    """Unlike an import, this leaves no __pycache__ beside the file."""
    module = types.ModuleType(path.stem)
    module.__file__ = str(path)
    exec(compile(path.read_text(), path, "exec"), vars(module))
    return module


api = load_module(ROOT / "runtime/platform/pynq_driver.py")

_STATUS_TYPE = (ROOT / "runtime/onnx2rtl.h").read_text().split("o2r_status;")[0]
STATUSES = {
    int(number): name for name, number in re.findall(r"O2R_(?:ERROR_)?(\w+) = (\d+),", _STATUS_TYPE)
}


def make(package, *words):
    """Drivers build several times faster without optimisation."""
    flags = "CFLAGS=-O0 -fPIC -Wall -Wextra -Werror"
    execute("make", "-C", package / "driver", flags, *words)


def platform_of(board, interrupts=True):
    """An o2r_platform. Its calls look the board's up each time, so a test may replace those."""
    calls = {"read": "read", "write": "write", "microseconds": "microseconds"}
    calls |= {"flush": "flush", "invalidate": "invalidate"}
    calls |= {"wait": "wait_for_interrupt"} if interrupts else {}
    platform, kinds = api.Platform(), dict(api.Platform._fields_)
    for field, name in calls.items():
        call = kinds[field](lambda _, *arguments, name=name: getattr(board, name)(*arguments))
        setattr(platform, field, call)
    return platform


class Driver:
    """One model on a board. A test may change `setup` before it calls `init`."""

    def __init__(self, package, board, platform, offset=None):
        self.library = c.CDLL(str(package / "driver/libnet.so"))
        self.calls = api.Driver.in_dll(self.library, "net_driver")
        self.platform, self.handle = platform, api.Pointer()
        self.size = self.calls.device_bytes
        self.offset = board.allocate(self.size) if offset is None else offset
        self.host = np.empty(self.calls.host_bytes, np.uint8)
        self.setup = api.Setup(
            platform=c.addressof(platform),
            device=api.Memory(
                board.cached.ctypes.data + self.offset, board.address + self.offset, self.size
            ),
            host=self.host.ctypes.data,
            host_bytes=self.host.nbytes,
        )
        self.use_image(np.fromfile(package / "driver/net.img", np.uint64))
        self.answer = np.fromfile(package / "driver/net.test", np.uint64)

    def use_image(self, words):
        self.image = words
        self.setup.image, self.setup.image_bytes = words.ctypes.data, words.nbytes

    def init(self):
        return STATUSES[self.calls.init(c.byref(self.handle), c.byref(self.setup))]

    def start(self, *arrays, **forms):
        """Takes each input's values, or the fields of the only input's o2r_input."""
        self.held = arrays
        inputs = [api.Input(values=array.ctypes.data) for array in arrays] or [api.Input(**forms)]
        return STATUSES[self.calls.start(self.handle, (api.Input * len(inputs))(*inputs))]

    def poll(self):
        return STATUSES[self.calls.poll(self.handle)]

    def wait(self, **first_output):
        """Leaves the results in `outputs`."""
        ports = (api.Output * self.calls.output_count)(api.Output(**first_output))
        status = STATUSES[self.calls.wait(self.handle, ports)]
        self.outputs = [api.Model._copy(port.result) for port in ports] if status == "OK" else None
        return status

    def run(self, *arrays, **forms):
        status = self.start(*arrays, **forms)
        return self.wait() if status == "OK" else status

    def abort(self):
        return STATUSES[self.calls.abort(self.handle)]

    def reset_state(self):
        return STATUSES[self.library.net_reset_state(self.handle)]

    def self_test(self):
        """The status, and what it printed."""
        lines = []
        printer = api.Printer(lambda _, line: lines.append(line.decode()))
        answer = (self.answer.ctypes.data, self.answer.nbytes)
        return STATUSES[self.calls.self_test(self.handle, *answer, printer, None)], "\n".join(lines)

    def port(self, side, index=0):
        port = api.Port()
        getattr(self.calls, side)(self.handle, index, c.byref(port))
        return port

    def counters(self):
        values = (c.c_uint64 * len(api.COUNTERS))()
        self.calls.counters(self.handle, values)
        return dict(zip(api.COUNTERS, values, strict=True))

    def message(self):
        return self.calls.message(self.handle).decode()
