"""Queues, counters, expiry, mixgraph and users' own files, on the real engines."""

import json
import os
import random
import subprocess
import tempfile
import unittest
from pathlib import Path
from typing import Any

BENCH = str(Path(os.environ["DELTALEAF_BIN"]) / "deltaleaf-bench")
ENGINES = "deltaleaf,rocksdb,wiredtiger,lmdb"

Job = dict[str, Any]


class UserDataTest(unittest.TestCase):
    def setUp(self) -> None:
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name)

    def bench(self, flags: str, given: str = "") -> subprocess.CompletedProcess[str]:
        command = [BENCH, "run", "--json", "--warmup", "none", *flags.split()]
        return subprocess.run(
            command, cwd=self.folder, input=given, capture_output=True, text=True, check=False
        )

    def jobs(self, flags: str, engines: str = ENGINES, given: str = "") -> list[Job]:
        done = self.bench(f"--engine {engines} {flags}", given)
        self.assertEqual(done.returncode, 0, done.stderr)
        jobs: list[Job] = json.loads(done.stdout)["jobs"]
        self.assertTrue(jobs)
        for job in jobs:
            self.assertTrue(job["verified"], job["engine"])
            for same in ("ops", "op_counts", "user_bytes"):
                self.assertEqual(job[same], jobs[0][same], job["engine"])
        return jobs

    def test_every_engine_pops_a_queue(self) -> None:
        job = self.jobs("--workload queue --records 100 --ops 1000")[0]
        self.assertEqual(job["op_counts"]["remove"], 1000)
        self.assertEqual(job["live_bytes"], 100 * 32)

    def test_every_engine_keeps_count_when_threads_meet(self) -> None:
        job = self.jobs("--workload counters --records 3 --ops 8000")[0]
        self.assertEqual(job["user_bytes"], 8000 * 16)

    def test_every_engine_runs_mixgraph(self) -> None:
        job = self.jobs("--workload mixgraph --records 3000 --ops 4000")[0]
        self.assertGreater(job["scanned_records"], job["op_counts"]["scan"])

    def test_every_engine_drops_the_old_end_of_its_log(self) -> None:
        flags = "--workload expiry --records 1000 --ops 40k --threads 1 --memory 16M"
        for job in self.jobs(flags):
            self.assertEqual(job["live_bytes"], 11_000 * 128, job["engine"])

    def test_deltaleaf_keeps_the_live_log_by_range_and_by_time_to_live(self) -> None:
        flags = "--workload expiry --records 1000 --ops 100k --expire range,ttl"
        jobs = self.jobs(flags, "deltaleaf")
        self.assertEqual([job["options"]["expire"] for job in jobs], ["range", "ttl"])
        self.assertTrue(all(job["verified"] for job in jobs))

    def test_rocksdb_frees_the_log_by_range_and_by_time_to_live(self) -> None:
        flags = "--workload expiry --records 1000 --ops 300k --expire range,ttl"
        jobs = self.jobs(flags, "rocksdb")
        self.assertEqual([job["options"]["expire"] for job in jobs], ["range", "ttl"])
        for job in jobs:
            self.assertLess(job["space_logical"], 150_000 * 128 / 2)

    def test_every_engine_replays_a_trace(self) -> None:
        draw = random.Random(1)
        kinds = ["get", "get", "set", "add", "delete", "incr", "append"]
        (self.folder / "t.csv").write_text(
            "".join(
                f"{i},k{draw.randrange(300)},9,{draw.randrange(200)},1,{draw.choice(kinds)},0\n"
                for i in range(3000)
            )
        )
        jobs = self.jobs("--trace t.csv --threads 3")
        self.assertEqual(jobs[0]["ops"], 3000)
        self.assertEqual(len({job["live_bytes"] for job in jobs}), 1)

    def test_the_drive_sees_how_well_a_sample_compresses(self) -> None:
        draw = random.Random(1)
        flags = "--values /dev/stdin --records 3000 --ops 6000"
        noise, prose = (
            self.jobs(flags, "deltaleaf", "\n".join(lines))[0]["wa_physical"]
            for lines in (
                [draw.randbytes(100).hex() for _ in range(6000)],
                [draw.randbytes(10).hex() + "the same words. " * 11 for _ in range(6000)],
            )
        )
        self.assertLess(prose, noise / 2)

    def test_a_bad_file_in_a_later_job_stops_the_first(self) -> None:
        (self.folder / "t.csv").write_text("get,a\nfetch,b\n")
        (self.folder / "my.job").write_text("[first]\nrecords=10\n[second]\ntrace=t.csv\n")
        done = self.bench("my.job --output out.json")
        self.assertEqual(done.returncode, 2)
        self.assertIn("t.csv:2: 'fetch'", done.stderr)
        self.assertFalse((self.folder / "out.json").exists())
