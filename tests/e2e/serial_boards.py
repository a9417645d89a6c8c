"""Simulated boards, and a serial cable that damages bytes."""

import os
import select
import subprocess
import threading
import tty
from contextlib import contextmanager


@contextmanager
def running(folder):
    """Gives the port of the simulator that `bitstream --simulator` left in the folder."""
    with subprocess.Popen([folder / "simulator/board"], stdout=subprocess.PIPE, text=True) as board:
        try:
            yield board.stdout.readline().strip()
        finally:
            board.kill()


@contextmanager
def cable(port, to_board=(), from_board=()):
    """Gives a port that leads to `port`, and flips a bit of the bytes at these places."""
    near, client_end = os.openpty()
    tty.setraw(client_end)
    far = os.open(port, os.O_RDWR | os.O_NOCTTY)
    ways = {near: (far, to_board), far: (near, from_board)}
    counts, stopped = dict.fromkeys(ways, 0), threading.Event()

    def carry():
        while not stopped.is_set():
            for source in select.select(list(ways), [], [], 0.05)[0]:
                sink, damaged = ways[source]
                (byte,) = os.read(source, 1)
                os.write(sink, bytes([byte ^ (counts[source] in damaged)]))
                counts[source] += 1

    thread = threading.Thread(target=carry)
    thread.start()
    try:
        yield os.ttyname(client_end)
    finally:
        stopped.set()
        thread.join()
        for descriptor in near, client_end, far:
            os.close(descriptor)
