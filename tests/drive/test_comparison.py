"""Whole comparisons: on the fake ScaleFlux drive, and through compare.sh on a loop device."""

import hashlib
import json
import os
import shutil
import subprocess
import tempfile
import unittest
from pathlib import Path
from typing import Any

BENCH = str(Path(os.environ["DELTALEAF_BIN"]) / "deltaleaf-bench")
COMPARE = str(Path(__file__).resolve().parents[2] / "scripts" / "compare.sh")
ENGINES = ["deltaleaf", "rocksdb", "wiredtiger"]
SMALL = ["--size", "4M", "--record-size", "128", "--memory", "1M", "--threads", "2"]
BRIEF = [*SMALL, "--warmup", "none", "--ops", "10k"]


def run(*command: str) -> subprocess.CompletedProcess[str]:
    return subprocess.run(command, capture_output=True, text=True, check=False)


class ComparisonTest(unittest.TestCase):
    def jobs(self, *command: str) -> Any:
        done = run(*command, "--json")
        self.assertEqual(done.returncode, 0, done.stderr)
        self.stderr = done.stderr
        result = json.loads(done.stdout)
        if result["skipped"]:
            self.skipTest(f"this build lacks {result['skipped']}")
        return result["jobs"]

    def assert_refused(self, words: str, *command: str) -> None:
        done = run(*command)
        self.assertEqual(done.returncode, 2, done.stderr)
        self.assertIn(words, done.stderr)


class FakeScaleFlux(ComparisonTest):
    FAKE = (COMPARE, "--counters", "fake-scaleflux")

    def test_each_engine_is_within_2_percent_of_the_emulators_count(self) -> None:
        flags = [*SMALL, "--engine", ",".join(ENGINES), "--warmup", "10k", "--passes", "0.25"]
        jobs = self.jobs(*self.FAKE, *flags)
        self.assertEqual([job["engine"] for job in jobs], ENGINES)
        self.assertIn("expect to write at least", self.stderr)
        for job in jobs:
            drive, truth = job["drive"], job["wa_physical"]
            self.assertEqual(drive["source"], "fake-scaleflux")
            self.assertAlmostEqual(drive["wa_physical"], truth, delta=0.02 * truth)
            self.assertAlmostEqual(drive["wa_physical"], truth, delta=drive["wa_physical_error"])
            steps = drive["physical_bytes_written"] / drive["physical_resolution"]
            self.assertGreaterEqual(round(steps), 100)

    def test_short_run_is_inconclusive(self) -> None:
        flags = [*SMALL, "--warmup", "none", "--ops", "1k", "--settle", "400ms"]
        done = run(*self.FAKE, *flags, "--engine", "deltaleaf,deltaleaf-nolog")
        table = " ".join(done.stdout.split())
        self.assertIn("inconclusive: the media counter moved", table, done.stderr)
        self.assertIn("deltaleaf / deltaleaf-nolog: inconclusive", table)


class LoopDevice(ComparisonTest):
    def setUp(self) -> None:
        if os.geteuid() != 0 or not shutil.which("losetup") or not shutil.which("mkfs.ext4"):
            self.skipTest("needs root, losetup and mkfs.ext4")
        scratch = tempfile.TemporaryDirectory(prefix="deltaleaf-loop-")
        self.addCleanup(scratch.cleanup)
        self.scratch = Path(scratch.name)
        self.image = self.scratch / "disk"
        self.image.touch()
        os.truncate(self.image, 160 << 20)
        attached = run("losetup", "--find", "--show", str(self.image))
        if attached.returncode != 0:
            self.skipTest("needs a free loop device")
        self.device = attached.stdout.strip()
        self.addCleanup(run, "losetup", "--detach", self.device)

    def make_file_system(self) -> None:
        subprocess.run(["mkfs.ext4", "-q", self.device], check=True)

    def digest(self) -> str:
        return hashlib.sha1(self.image.read_bytes()).hexdigest()

    def test_compare_runs_each_engine_on_a_fresh_file_system(self) -> None:
        self.make_file_system()
        engines = ["--engine", ",".join(ENGINES)]
        jobs = self.jobs(COMPARE, "--device", self.device, "--erase", *engines, *BRIEF)
        self.assertEqual([job["engine"] for job in jobs], ENGINES)
        self.assertEqual(self.stderr.count("discarding"), len(ENGINES))
        for job in jobs:
            self.assertTrue(job["verified"])
            self.assertEqual(job["drive"]["device"], self.device)
            self.assertGreater(job["drive"]["host_bytes_written"], 0.9 * job["host_bytes_written"])
            self.assertLess(job["drive"]["percent_full"], 50)
            self.assertIsNone(job["wa_physical"])
        self.assertNotIn(f"{self.device} ", Path("/proc/mounts").read_text())

    def test_raw_run_agrees_with_the_kernels_count_within_1_percent(self) -> None:
        flags = ["--device", self.device, "--engine", "deltaleaf", "--wal", "off,async", *BRIEF]
        for job in self.jobs(BENCH, "run", *flags):
            metered = job["host_bytes_written"]
            self.assertTrue(job["verified"])
            self.assertEqual(job["drive"]["source"], "kernel")
            self.assertAlmostEqual(job["drive"]["host_bytes_written"], metered, delta=metered / 100)

    def test_refused_device_is_unchanged(self) -> None:
        self.make_file_system()
        before = self.digest()
        on = ["--device", self.device]
        self.assert_refused("not blank", COMPARE, *on)
        self.assert_refused("not blank", BENCH, "run", *on, "--engine", "deltaleaf")
        self.assert_refused("not blank", BENCH, "probe", self.device)
        self.assert_refused("scripts/compare.sh --device", BENCH, "run", *on, "--erase")
        self.assert_refused("--threads", COMPARE, *on, "--erase", "--threads", "many")
        self.assert_refused("no such counters", COMPARE, *on, "--erase", "--counters", "ocp")
        self.assertEqual(run(COMPARE, *on, "--erase", "--dry-run").returncode, 0)

        mount_point = self.scratch / "mounted"
        mount_point.mkdir()
        subprocess.run(["mount", "-o", "ro,noload", self.device, mount_point], check=True)
        self.addCleanup(run, "umount", str(mount_point))
        self.assert_refused("mounted or in use", COMPARE, *on, "--erase")
        self.assert_refused("mounted or in use", BENCH, "run", *on, "--erase")
        self.assertEqual(self.digest(), before)
