import signal
import subprocess
import sys
import textwrap

import deltaleaf
import pytest
from deltaleaf.emulator import EmulatedDrive

# A shell's background job starts with Ctrl-C ignored, and Python then leaves it so.
signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture
def path(tmp_path):
    return tmp_path / "app.dl"


@pytest.fixture
def db():
    with deltaleaf.open(EmulatedDrive(codec="none")) as store:
        yield store


@pytest.fixture
def run_program(tmp_path):
    """Runs Python code in a process of its own, which must end cleanly, and gives its output."""

    def run(code):
        command = [sys.executable, "-X", "dev", "-c", textwrap.dedent(code)]
        done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
        assert (done.returncode, done.stderr) == (0, "")
        return done.stdout

    return run
