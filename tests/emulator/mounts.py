"""Mounts for tests: each lives in a temporary folder, and is gone when its test ends."""

import json
import mmap
import os
import random
import shutil
import subprocess
import tempfile
import time
import unittest
from collections.abc import Callable
from pathlib import Path
from typing import Any

REPOSITORY = Path(__file__).resolve().parents[2]
PROGRAMS = Path(os.environ.get("DELTALEAF_BIN", REPOSITORY / "build/release/bin"))
EMU = PROGRAMS / "deltaleaf-emu"
BLOCK = 4096
TIMEOUT = 240


def execute(*words: object, **options: Any) -> subprocess.CompletedProcess[str]:
    command = [str(word) for word in words]
    return subprocess.run(
        command, capture_output=True, text=True, timeout=TIMEOUT, check=False, **options
    )


def noise(size: int, seed: int = 1) -> bytes:
    return random.Random(seed).randbytes(size)


def aligned(data: bytes) -> mmap.mmap:
    buffer = mmap.mmap(-1, len(data))
    buffer.write(data)
    return buffer


def why_fuse_is_missing() -> str:
    if not os.access("/dev/fuse", os.R_OK | os.W_OK):
        return "/dev/fuse is missing or closed to this user"
    return "" if shutil.which("fusermount3") else "fusermount3 is not installed"


class MountTest(unittest.TestCase):
    def setUp(self) -> None:
        if reason := why_fuse_is_missing():
            self.skipTest(reason)
        self.folder = Path(tempfile.mkdtemp(prefix="deltaleaf-emu-"))
        self.addCleanup(shutil.rmtree, self.folder)
        self.root = self.folder / "the drive"
        self.image = self.folder / "drive.img"

    def succeed(self, *words: object, **options: Any) -> str:
        result = execute(*words, **options)
        self.assertEqual(result.returncode, 0, result.stdout + result.stderr)
        return result.stdout

    def refuse(self, cause: str, *words: object) -> None:
        result = execute(EMU, *words)
        self.assertEqual((result.returncode, result.stdout), (2, ""))
        self.assertIn(cause, result.stderr)

    def mounted(self) -> bool:
        return str(self.folder) in Path("/proc/self/mounts").read_text()

    def wait_until(self, condition: Callable[[], object]) -> None:
        deadline = time.monotonic() + TIMEOUT
        while not condition():
            self.assertLess(time.monotonic(), deadline)
            time.sleep(0.005)

    def start(self, *words: object) -> "subprocess.Popen[bytes]":
        process = subprocess.Popen([EMU, *map(str, words)], stdout=subprocess.DEVNULL)
        self.addCleanup(process.wait, TIMEOUT)
        self.addCleanup(process.terminate)
        self.wait_until(lambda: self.mounted() or process.poll() is not None)
        self.assertIsNone(process.poll())
        return process

    def mount(self, *flags: object) -> "subprocess.Popen[bytes]":
        return self.start("mount", "--foreground", self.root, *flags)

    def run_on_mount(self, *command: object, flags: tuple[object, ...] = ()) -> Any:
        """Returns the report, with the command's output added as "output"."""
        report = self.folder / "report.json"
        output = self.succeed(EMU, "run", self.root, "--json", "-o", report, *flags, "--", *command)
        return {**json.loads(report.read_text()), "output": output}

    def stats(self) -> Any:
        return json.loads(self.succeed(EMU, "stats", self.root, "--json"))

    def written(self) -> tuple[int, int]:
        """Host and physical bytes. It starts no process, since that would close open files."""
        stats = json.loads((self.root / ".deltaleaf-emu.json").read_text())
        return stats["host_bytes_written"], stats["physical_bytes_written"]

    def open(self, name: str, flags: int = 0) -> int:
        descriptor = os.open(self.root / name, os.O_RDWR | os.O_CREAT | flags)
        self.addCleanup(os.close, descriptor)
        return descriptor


def drop_cached_pages(descriptor: int) -> None:
    os.posix_fadvise(descriptor, 0, 0, os.POSIX_FADV_DONTNEED)
