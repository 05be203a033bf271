"""Finds the Python that has the libraries for drawing."""

import importlib.util
import os
import sys

from .results import ReportError

SYSTEM_PYTHON = "/usr/bin/python3"


def require_matplotlib() -> None:
    if importlib.util.find_spec("matplotlib"):
        return
    # A Python of the user's own does not see the modules that apt installs.
    if sys.executable != SYSTEM_PYTHON and os.access(SYSTEM_PYTHON, os.X_OK):
        os.execv(SYSTEM_PYTHON, [SYSTEM_PYTHON, *sys.argv])
    raise ReportError("matplotlib is missing: install python3-matplotlib, or use pip")
