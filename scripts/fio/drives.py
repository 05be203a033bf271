"""The drives that fio can run on, each with its own counters."""

import json
import os
import shutil
import subprocess
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from subprocess import PIPE
from typing import Any, Protocol

from job_files import RunnerError

BUILT_PROGRAMS = Path(__file__).resolve().parents[2] / "build/release/bin"
# A figure is given only if the counter's resolution is at most 1% of it.
LEAST_COUNTER_STEPS = 100
# How many settling times to wait for counters that keep moving.
PATIENCE = 5
MOVING_KEYS = ("host_bytes_written", "physical_bytes_written", "host_steps", "physical_steps")

# A drive's counters, with the keys of `deltaleaf-bench drive --json`.
Reading = dict[str, Any]


class Drive(Protocol):
    path: Path

    def source(self) -> str: ...

    def read(self) -> Reading: ...


def bytes_between(before: Reading, after: Reading) -> tuple[int | None, int | None]:
    """Host and physical bytes. None where the drive has no counter, or it moved too little."""

    def moved(key: str, step: int | None) -> int | None:
        if before.get(key) is None or after.get(key) is None:
            return None
        distance: int = after[key] - before[key]
        return distance if step is None or distance >= LEAST_COUNTER_STEPS * step else None

    host = moved("host_bytes_written", after.get("host_resolution"))
    if after.get("physical_steps") is None:
        return host, moved("physical_bytes_written", after.get("physical_resolution"))
    # The drive counts in a unit that it does not publish, so only the ratio is known.
    host_steps, physical_steps = moved("host_steps", 1), moved("physical_steps", 1)
    if host is None or host_steps is None or physical_steps is None:
        return host, None
    return host, host * physical_steps // host_steps


def run_program(name: str, command: list[str], stdin: str = "") -> str:
    with subprocess.Popen(
        command, stdin=PIPE, stdout=PIPE, stderr=PIPE, encoding="utf-8", errors="replace"
    ) as program:
        try:
            output, errors = program.communicate(stdin)
        finally:  # After an interrupt, it must be gone before its files are removed.
            program.kill()
            program.wait()
    if program.returncode != 0:
        raise RunnerError(f"{name} failed: {errors.strip() or output.strip()}")
    return output


def find_program(name: str) -> str:
    folders = [os.environ.get("DELTALEAF_BIN", str(BUILT_PROGRAMS)), *os.get_exec_path()]
    if found := shutil.which(name, path=os.pathsep.join(folders)):
        return found
    if name == "fio":
        raise RunnerError("fio is not installed; on Debian, run 'apt-get install fio'")
    raise RunnerError(
        f"cannot find {name}; run 'cmake --preset release && cmake --build --preset release', "
        "or set DELTALEAF_BIN to its folder"
    )


@dataclass
class EmulatedDrive:
    path: Path

    def source(self) -> str:
        options = self.read()["options"]
        return f"the emulator ({options['codec']}, level {options['level']})"

    def read(self) -> Reading:
        return dict(json.loads((self.path / ".deltaleaf-emu.json").read_bytes()))


@dataclass
class RealDrive:
    path: Path
    settle_seconds: float | None
    counter_command: str | None

    def source(self) -> str:
        return str(self.inspect()["source"] or "none")

    def read(self) -> Reading:
        """Drives update their counters late, so it waits until they stand still."""
        scope = ["--file-system"] if self.path.is_dir() else []
        run_program("sync", ["sync", *scope, str(self.path)])
        reading = self.inspect()
        pause = reading["settle_seconds"] if self.settle_seconds is None else self.settle_seconds
        if not pause:
            return reading
        for _ in range(PATIENCE):
            time.sleep(pause)
            earlier, reading = reading, self.inspect()
            if all(earlier[key] == reading[key] for key in MOVING_KEYS):
                return reading
        raise RunnerError(f"the counters under {self.path} keep moving; stop the other writers")

    def inspect(self) -> Reading:
        command = [find_program("deltaleaf-bench"), "drive", str(self.path), "--json"]
        if self.counter_command:
            command += ["--counter-command", self.counter_command]
        return dict(json.loads(run_program("deltaleaf-bench", command)))

    def check_writable(self, erase: bool) -> None:
        if self.path.is_dir():
            return
        if not self.path.is_block_device():
            raise RunnerError(f"--device: {self.path} is not emu, a directory or a block device")
        state = self.inspect()["state"]
        if state not in ("blank", "holds data"):
            raise RunnerError(f"{self.path} is {state or 'not readable by this user'}")
        if state != "blank" and not erase:
            raise RunnerError(f"{self.path} holds data; --erase lets fio overwrite it")


@contextmanager
def temporary_mount(flags: list[str]) -> Iterator[Path]:
    """The server's command is `cat`, so it unmounts when this process ends, however it ends."""
    with tempfile.TemporaryDirectory(prefix="deltaleaf-fio-") as folder:
        command = [find_program("deltaleaf-emu"), "run", folder, *flags, "--"]
        command += ["sh", "-c", "echo mounted; exec cat"]
        with subprocess.Popen(command, stdin=PIPE, stdout=PIPE, start_new_session=True) as server:
            try:
                if not server.stdout or server.stdout.readline() != b"mounted\n":
                    raise RunnerError("cannot mount the emulator")
                yield Path(folder)
            finally:
                server.communicate()
