"""The fio job files and their runner."""

import json
import os
import shutil
import sys
from typing import Any

from mounts import PROGRAMS, REPOSITORY, MountTest, execute

SCRIPTS = REPOSITORY / "scripts/fio"
RUNNER = (sys.executable, "-B", SCRIPTS / "run.py")
SMALL_JOB = "[global]\nrw=write\nbs=4k\nsize=1m\n[zeros]\nzero_buffers\n"

# Stands in for `deltaleaf-bench drive` on a drive that counts in a unit of its own: at each
# reading it has taken 1 MiB more, which was 1000 steps, and stored a quarter of that.
FAKE_BENCH = """#!/bin/sh
echo >> "$0.calls"
n=$(wc -l < "$0.calls")
echo '{"source": "scaleflux", "settle_seconds": 0, "host_resolution": 512,
  "host_bytes_written": '$((n * 1048576))', "physical_bytes_written": null,
  "host_steps": '$((n * 1000))', "physical_steps": '$((n * STORED))'}'
"""


class Fio(MountTest):
    def setUp(self) -> None:
        super().setUp()
        if not shutil.which("fio"):
            self.skipTest("fio is not installed")
        self.job_file = self.folder / "job.fio"
        self.job_file.write_text(SMALL_JOB)

    def jobs(self, *words: object, **options: Any) -> dict[str, Any]:
        output = self.succeed(*RUNNER, "--json", *words, **options)
        return {job["name"]: job for job in json.loads(output)["jobs"]}

    def test_physical_bytes_follow_fios_compressibility(self) -> None:
        jobs = self.jobs("--size", "4m")
        for name, ratio, delta in (
            ("fio-default", 0.90, 0.01),
            ("random", 1.00, 0.01),
            ("50-percent-zeros", 0.51, 0.01),
            ("zeros", 0.005, 0.0005),
            ("page-8k", 0.51, 0.01),
            ("log-4k-1-change", 142 / 4096, 1 / 4096),
        ):
            job = jobs[name]
            self.assertEqual((job["host_bytes_written"], job["fio_bytes_written"]), (4 << 20,) * 2)
            self.assertAlmostEqual(job["physical_bytes_written"] / (4 << 20), ratio, delta=delta)

    def test_crc32c_verification_passes(self) -> None:
        jobs = self.jobs(SCRIPTS / "verify.fio", "--size", "4m")
        self.assertEqual(len(jobs), 4)
        for job in jobs.values():
            self.assertGreater(job["physical_bytes_written"], 0.99 * job["host_bytes_written"])

    def test_a_job_file_from_windows_runs_on_a_mount_with_a_colon_in_its_path(self) -> None:
        self.root = self.folder / "c:d"
        self.mount()
        text = SMALL_JOB.replace("bs=4k", " BS = 4k ; one block").replace("global", "Global")
        self.job_file.write_text(text, encoding="utf-8-sig", newline="\r\n")
        table = self.succeed(*RUNNER, self.job_file, "--device", self.root)
        self.assertRegex(table, r"zeros .* 1\.00 +0\.00 +0\.005 +19\n")
        self.assertEqual(list(self.root.iterdir()), [])

    def test_a_real_drives_counters_are_calibrated_or_left_out(self) -> None:
        bench = self.folder / "deltaleaf-bench"
        bench.write_text(FAKE_BENCH)
        bench.chmod(0o755)
        for stored, physical in (("250", 1 << 18), ("99", None)):
            environment = {**os.environ, "DELTALEAF_BIN": str(self.folder), "STORED": stored}
            job = self.jobs(self.job_file, "--device", self.folder, env=environment)["zeros"]
            self.assertEqual(job["host_bytes_written"], 1 << 20)
            self.assertEqual(job["physical_bytes_written"], physical)

    def test_a_block_device_that_holds_data_needs_erase(self) -> None:
        if not (PROGRAMS / "deltaleaf-bench").exists():
            self.skipTest("deltaleaf-bench is not built")
        contents = b"precious" * (1 << 18)
        self.image.write_bytes(contents)
        attached = execute("sh", "-c", 'losetup --find --show "$0"', self.image)
        if attached.returncode != 0:
            self.skipTest("cannot make a loop device")
        device = attached.stdout.strip()
        self.addCleanup(execute, "losetup", "--detach", device)
        self.assertIn("--erase", execute(*RUNNER, self.job_file, "--device", device).stderr)
        holder = os.open(device, os.O_RDONLY | os.O_EXCL)
        refusal = execute(*RUNNER, self.job_file, "--device", device, "--erase")
        os.close(holder)
        self.assertIn("in use", refusal.stderr)
        self.assertEqual(self.image.read_bytes(), contents)
        job = self.jobs(self.job_file, "--device", device, "--erase")["zeros"]
        self.assertEqual(job["host_bytes_written"], 1 << 20)
        self.assertIsNone(job["physical_bytes_written"])

    def test_mistakes_are_named_and_finished_jobs_are_kept(self) -> None:
        for ending, cause in (
            ("filename=x\n", "job.fio:7: remove filename"),
            ("what is this\n", "job.fio:7: expected"),
            ("[second]\nrw=sideways\n", "job second: fio failed"),
        ):
            self.job_file.write_text(SMALL_JOB + ending)
            result = execute(*RUNNER, self.job_file)
            self.assertEqual(result.returncode, 2)
            self.assertIn(cause, result.stderr)
            self.assertEqual("zeros" in result.stdout, "second" in ending)
