"""A mock of the PYNQ library on a Board, after its documentation of MMIO and allocate."""

import numpy as np


class MMIO:
    def __init__(self, board):
        self.board = board

    def read(self, offset):
        assert 0 <= offset < 0x100 and offset % 4 == 0
        return np.uint32(self.board.read(offset))

    def write(self, offset, data):
        assert 0 <= offset < 0x100 and offset % 4 == 0 and type(data) is int
        self.board.write(offset, data)


class PynqBuffer(np.ndarray):
    """Cached, contiguous memory. A slice is a buffer too, and keeps up only its own range."""

    def __array_finalize__(self, whole):
        self.pynq = getattr(whole, "pynq", None)

    @property
    def device_address(self):
        board = self.pynq.board
        return board.address + self.ctypes.data - board.cached.ctypes.data

    def flush(self):
        self.pynq.board.flush(self.ctypes.data, self.nbytes)

    def invalidate(self):
        self.pynq.board.invalidate(self.ctypes.data, self.nbytes)

    def freebuffer(self):
        self.pynq.buffers.remove(self.device_address)


class Pynq:
    """Stands for the module. `buffers` holds the addresses of those not yet freed."""

    def __init__(self, board):
        self.board, self.buffers, self.gave_uncached = board, set(), False

    def allocate(self, shape, dtype, cacheable=False):
        self.gave_uncached |= not cacheable
        size = int(np.prod(shape)) * np.dtype(dtype).itemsize
        offset = self.board.allocate(size)
        buffer = self.board.cached[offset : offset + size].view(dtype).view(PynqBuffer)
        buffer.pynq = self
        self.buffers.add(buffer.device_address)
        return buffer.reshape(shape)
