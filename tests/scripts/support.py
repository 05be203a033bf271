"""What the tests of the benchmark scripts share."""

import os
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
SCRIPTS = ROOT / "scripts"
BENCH = Path(os.environ.get("DELTALEAF_BIN", ROOT / "build/release/bin"), "deltaleaf-bench")
sys.path.insert(0, str(SCRIPTS))


def run(*command):
    environment = os.environ | {"DELTALEAF_NO_INSTALL": "1", "PYTHONDONTWRITEBYTECODE": "1"}
    environment["DELTALEAF_BIN"] = str(BENCH.parent)
    return subprocess.run(list(map(str, command)), capture_output=True, text=True, env=environment)


class InFolder(unittest.TestCase):
    def setUp(self):
        folder = tempfile.TemporaryDirectory(prefix="deltaleaf scripts ")
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name)
