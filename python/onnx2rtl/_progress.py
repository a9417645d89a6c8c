"""Progress, shown as one line on a terminal or in a notebook."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

# Gets an activity, how much is done, and the total, which is 0 if the activity has no measure.
Listener = Callable[[str, float, int], object]
# None shows a line if someone can see it.
Progress = Listener | bool | None

QUIET_SECONDS = 0.5


class _Line:
    def __init__(self) -> None:
        self.started_at = time.monotonic()
        self.width = 0

    def __call__(self, activity: str, done: float, total: int) -> None:
        if time.monotonic() - self.started_at >= QUIET_SECONDS:
            self.write(f"onnx2rtl: {activity}" + (f": {done / total:.0%}" if total else ""))

    def write(self, line: str) -> None:
        print(f"\r{line:{self.width}}", end="" if line else "\r", file=sys.stderr, flush=True)
        self.width = len(line)


@contextmanager
def shown(progress: Progress) -> Iterator[Listener]:
    if progress is None:
        progress = "ipykernel" in sys.modules or bool(sys.stderr and sys.stderr.isatty())
    if progress is not True:
        yield progress or (lambda *_: None)
        return
    line = _Line()
    try:
        yield line
    finally:
        if line.width:
            line.write("")
