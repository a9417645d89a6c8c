"""Starts the command-line program, which lies beside the library."""

import os
import signal
import sys

from ._library import PATH


def main() -> None:
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)  # Python ignores it, and so would the program
    os.execv(PATH.parent / "onnx2rtl", ["onnx2rtl", *sys.argv[1:]])


if __name__ == "__main__":
    main()
