"""Reads a folder of emitted RTL with slang, which holds it to the language's standard."""

import sys

from harness import execute

DRIVER = """
import sys
from pyslang.driver import Driver
driver = Driver()
driver.addStandardArgs()
sys.exit(not (
    driver.parseCommandLine(" ".join(["slang", *sys.argv[1:]]))
    and driver.processOptions()
    and driver.parseAllSources()
    and driver.runFullCompilation(quiet=True)
))
"""


def slang_findings(rtl, *flags):
    """Its errors and warnings, as text. It prints them itself, so it gets a process of its own."""
    flags += ("--std", "1364-2005", "-f", "files.f")
    done = execute(sys.executable, "-c", DRIVER, *flags, cwd=rtl, status=None)
    assert done.returncode == 0 or done.stderr
    return done.stderr
