"""The fio job files and their runner."""

import json
import os
import shutil
import signal
import subprocess
import sys
from contextlib import suppress
from pathlib import Path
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


def processes_that_name(folder: Path) -> list[str]:
    found = []
    for command in Path("/proc").glob("[0-9]*/cmdline"):
        with suppress(OSError):
            if os.fsencode(folder) in command.read_bytes():
                found.append(command.parent.name)
    return found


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
        self.job_file.write_text(f"{SMALL_JOB}filename={device}\n")
        self.assertIn("zeros", self.jobs(self.job_file, "--device", device, "--erase"))
        self.job_file.write_text(f"{SMALL_JOB}filename=a:b\n")
        refusal = execute(*RUNNER, self.job_file, "--device", device, "--erase")
        self.assertIn("needs a file system", refusal.stderr)

    def test_later_jobs_find_the_files_of_earlier_ones_inside_the_target(self) -> None:
        self.mount()
        (self.root / "data").write_text("the user's own")
        (self.folder / "checked.fio").write_text("verify=crc32c\nsize=1m\n")
        self.job_file.write_text(
            "[global]\nname=ignored\ninclude checked.fio\n"
            "[fill]\ndirectory=a/b\nfilename=${FILE}\nrw=write\ndo_verify=0\n"
            "[check]\nwait_for=fill\nfilename=a/b/data\nrw=read\n"
            "[walk]\nstonewall\nopendir=a\nrw=read\n"
            f"[whole]\nfilename={self.root}/data\nrw=write\n"
            "[clones]\ndirectory=c:d\nfilename_format=e/$jobnum\nnumjobs=2\nrw=write\n"
        )
        environment = {**os.environ, "FILE": "data"}
        jobs = self.jobs(self.job_file, "--device", self.root, env=environment, cwd=self.folder)
        written = {name: job["host_bytes_written"] >> 20 for name, job in jobs.items()}
        self.assertEqual(written, {"fill": 1, "check": 0, "walk": 0, "whole": 1, "clones": 2})
        self.assertEqual([path.read_text() for path in self.root.iterdir()], ["the user's own"])
        self.assertEqual(len(list(self.folder.iterdir())), 3)

    def test_a_replayed_log_writes_inside_the_target(self) -> None:
        outside = self.folder / "outside"
        actions = "".join(f"{outside} {action}\n" for action in ("add", "open", "write 0 8192"))
        (self.folder / "log").write_text(f"fio version 2 iolog\n{actions}{outside} close\n")
        self.job_file.write_text("[replay]\nread_iolog=log\n")
        job = self.jobs(self.job_file, cwd=self.folder)["replay"]
        self.assertEqual((job["host_bytes_written"], outside.exists()), (8192, False))

    def test_a_path_outside_the_target_is_refused_before_any_job_runs(self) -> None:
        self.mount()
        outside = self.folder / "outside"
        for line in (
            f"filename={outside}",
            f"filename=a:{outside}",
            "filename=a/../../../outside",
            "filename=${OUTSIDE}",
            f"directory={self.root}/..",
            "filename_format=../../$jobnum",
            "name=../../outside",
            "opendir=..",
            f"replay_redirect={outside}",
            "[../../outside]",
        ):
            self.job_file.write_text(f"{SMALL_JOB}[second]\n{line}\n")
            environment = {**os.environ, "OUTSIDE": str(outside)}
            result = execute(*RUNNER, self.job_file, "--device", self.root, env=environment)
            self.assertRegex(result.stderr, r"job\.fio:8: .* leads outside --device")
            self.assertEqual((result.returncode, self.written()), (2, (0, 0)))

    def end_a_busy_runner(self, ending: signal.Signals) -> None:
        before = self.written()
        with subprocess.Popen([*RUNNER, self.job_file, "--device", self.root]) as runner:
            self.wait_until(lambda: self.written() != before)
            self.assertTrue(processes_that_name(self.root / "fio-"))
            runner.send_signal(ending)

    def test_no_worker_outlives_the_runner(self) -> None:
        self.mount()
        self.job_file.write_text(f"{SMALL_JOB}direct=1\nnumjobs=3\ntime_based\nruntime=600\n")
        for ending in (signal.SIGTERM, signal.SIGKILL):
            self.end_a_busy_runner(ending)
            self.wait_until(lambda: not processes_that_name(self.root / "fio-"))
            self.assertEqual(any(self.root.iterdir()), ending == signal.SIGKILL)

    def test_mistakes_are_named_and_finished_jobs_are_kept(self) -> None:
        for ending, cause in (
            ("wait_for=later\n", "job.fio:7: wait_for=later names no job"),
            ("include job.fio\n", "job.fio:7: over 100 includes"),
            ("include missing.fio\n", "job.fio:7: there is no file"),
            ("[second]\nopendir=empty\n", "opendir=empty: no job wrote a file there"),
            ("what is this\n", "job.fio:7: expected"),
            ("[second]\nrw=sideways\n", "job second: fio failed"),
        ):
            self.job_file.write_text(SMALL_JOB + ending)
            result = execute(*RUNNER, self.job_file)
            self.assertEqual(result.returncode, 2)
            self.assertIn(cause, result.stderr)
            self.assertEqual("zeros" in result.stdout, "second" in ending)
