"""deltaleaf-bench run, as a user runs it."""

import json
import os
import signal
import subprocess
import tempfile
import time
import unittest
from pathlib import Path
from typing import Any

BENCH = str(Path(os.environ["DELTALEAF_BIN"]) / "deltaleaf-bench")
SMALL = ["--records", "4000", "--ops", "2000", "--warmup", "500"]

Job = dict[str, Any]


def run(*arguments: str) -> subprocess.CompletedProcess[str]:
    return subprocess.run([BENCH, "run", *arguments], capture_output=True, text=True, check=False)


class RunTest(unittest.TestCase):
    def setUp(self) -> None:
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name)

    def jobs(self, *arguments: str) -> list[Job]:
        done = run("--json", *arguments)
        self.assertEqual(done.returncode, 0, done.stderr)
        jobs: list[Job] = json.loads(done.stdout)["jobs"]
        self.assertTrue(jobs)
        for job in jobs:
            self.assertTrue(job["verified"], job["engine"])
        return jobs

    def test_a_mistyped_peer_option_gets_a_hint(self) -> None:
        for wrong, right in (
            ("wiredtiger.cache_sise=8M", "cache_size"),
            ("wiredtiger.table.leaf_page_mx=8k", "table.leaf_page_max"),
            ("rocksdb.write_bufer_size=8M", "write_buffer_size"),
        ):
            done = run("--dry-run", "--engine-option", wrong)
            self.assertEqual(done.returncode, 2)
            self.assertIn(f"did you mean '{right}'", done.stderr)

    def test_reads_take_more_blocks_unless_the_load_is_compacted(self) -> None:
        # A smaller load is written at its end, as whole pages, and leaves hardly any logs.
        work = ["--engine", "deltaleaf", "--workload", "readrandom", "--size", "48M"]
        compacted, aged = (
            job["device_bytes_read"] / job["ops"]
            for job in self.jobs(*work, "--ops", "2000", "--compact", "on,off")
        )
        self.assertLess(compacted, aged)

    def test_every_engine_does_the_same_work_in_every_workload(self) -> None:
        workloads = "fillseq,fillrandom,overwrite,readrandom,scan,mixed,ycsb-d,ycsb-e,ycsb-f"
        work: dict[str, Any] = {}
        for job in self.jobs(*SMALL, "--engine", "all", "--workload", workloads):
            done = (job["ops"], job["op_counts"], job["user_bytes"])
            self.assertEqual(work.setdefault(job["workload"], done), done, job["engine"])
            metered = job["engine"] != "lmdb" and job["user_bytes"] > 0
            self.assertEqual(job["wa_physical"] is not None, metered)
            if metered:
                self.assertGreater(job["physical_bytes_written"], job["user_bytes"] / 5)
                self.assertLess(job["wa_physical"], job["wa_host"])
                mapped = sum(map(sum, job["write_map"]["host_bytes"]))
                self.assertGreaterEqual(mapped, job["host_bytes_written"])
        self.assertEqual(work["overwrite"][2], 2000 * 32)

    def test_every_engine_builds_the_same_index_in_three_trees(self) -> None:
        work = ["--workload", "index", "--records", "300", "--shrink", "on"]
        jobs = self.jobs(*work, "--engine", "all")
        self.assertEqual(len({(job["user_bytes"], job["live_bytes"]) for job in jobs}), 1)
        self.assertTrue(all(job["space_logical_closed"] for job in jobs))
        self.assertRegex(run(*work, "--engine", "deltaleaf").stdout, "open +closed +shrunk")

    def test_batches_removes_and_full_scans_verify(self) -> None:
        mix = ["--remove", "20%", "--read", "20%", "--batch-size", "1,10", "--value-size", "0-300"]
        self.jobs(*SMALL, "--engine", "all", *mix)
        for job in self.jobs("--records", "4000", "--engine", "all", "--workload", "fullscan"):
            self.assertEqual(job["scanned_records"], 4000)

    def test_reads_of_many_keys_at_once_count_each_key(self) -> None:
        reads = ["--records", "4000", "--ops", "1000", "--keys-per-read", "64"]
        for job in self.jobs(*reads, "--engine", "all", "--workload", "readrandom"):
            self.assertEqual(job["op_counts"]["read"], 1000, job["engine"])
            self.assertEqual(job["options"]["keys_per_read"], 64)

    def test_a_synced_commit_reaches_the_drive_in_every_engine(self) -> None:
        for job in self.jobs(*SMALL, "--wal", "sync", "--threads", "1", "--memory", "cached"):
            self.assertGreaterEqual(job["device_flushes"], 2000, job["engine"])
            self.assertGreaterEqual(job["host_bytes_per_commit"], 4096, job["engine"])

    def test_an_async_wal_is_synced_in_time_and_not_for_each_commit(self) -> None:
        paced = ["--records", "4000", "--rate", "200", "--ops", "300", "--warmup", "none"]
        for job in self.jobs(*paced, "--wal", "async", "--checkpoints", "1"):
            self.assertTrue(
                1 <= job["device_flushes"] < 100, (job["engine"], job["device_flushes"])
            )

    def test_host_bytes_on_real_files_agree_with_the_kernel(self) -> None:
        fill = ["--workload", "fillseq", "--size", "16M", "--record-size", "512"]
        jobs = self.jobs(*fill, "--device", str(self.folder), "--counters", "off")
        self.assertEqual(list(self.folder.iterdir()), [])
        if not any(job["kernel_bytes_written"] for job in jobs):
            self.skipTest("the kernel counts no writes on this file system")
        for job in jobs:
            self.assertIsNone(job["wa_physical"])
            ratio = job["kernel_bytes_written"] / job["host_bytes_written"]
            self.assertAlmostEqual(ratio, 1, delta=0.1, msg=job["engine"])

    def test_repeats_give_a_median_and_drive_life_follows_from_wa(self) -> None:
        life = ["--daily-writes", "1T", "--endurance", "3000T"]
        (job,) = self.jobs(*SMALL, "--engine", "deltaleaf", "--repeat", "3", *life)
        speeds = sorted(each["ops_per_sec"] for each in job["runs"])
        self.assertEqual(job["ops_per_sec"], speeds[1])
        self.assertEqual(
            list(job["spread"]["ops_per_sec"].values()), [speeds[i] for i in (1, 0, 2)]
        )
        self.assertAlmostEqual(job["wear"]["life_years"], 3000 / job["wa_physical"] / 365.25)

    def test_the_table_shows_the_costs_with_the_gain(self) -> None:
        table = run(*SMALL).stdout
        for text in ("physical", "host", "space", "budget", "RSS", "drive that compresses"):
            self.assertIn(text, table)

    def test_a_bad_flag_is_named(self) -> None:
        for flag, value in [("--threads", "many"), ("--engine", "rocks"), ("--thraeds", "4")]:
            done = run(flag, value)
            self.assertEqual((done.returncode, done.stdout), (2, ""))
            self.assertIn(flag, done.stderr)

    def test_a_failed_job_loses_no_other(self) -> None:
        job_file = self.folder / "my.job"
        job_file.write_text(f"engine=deltaleaf\n[bad]\nscratch={self.folder}/missing\n[good]\n")
        done = run(str(job_file), "--json", *SMALL)
        bad, good = json.loads(done.stdout)["jobs"]
        self.assertEqual(done.returncode, 2)
        self.assertIn("missing", bad["error"])
        self.assertEqual((bad["verified"], bad["ops"], bad["wa_host"]), (False, None, None))
        self.assertTrue(good["verified"])

    def test_an_interrupted_suite_cleans_up_and_resumes(self) -> None:
        job_file, output, scratch = (self.folder / name for name in ("my.job", "out.json", "files"))
        scratch.mkdir()
        start = f"engine=deltaleaf\nrecords=1k\nscratch={scratch}\n[first]\nops=100\n[second]\n"
        job_file.write_text(start + "time=1h\nrate=10\n")
        arguments = [str(job_file), "--output", str(output)]
        with subprocess.Popen([BENCH, "run", "--quiet", *arguments]) as process:
            while process.poll() is None and not (
                output.exists() and "first" in output.read_text() and any(scratch.glob("*/*"))
            ):
                time.sleep(0.02)
            process.send_signal(signal.SIGTERM)
        self.assertEqual(process.returncode, 2)
        self.assertEqual(list(scratch.iterdir()), [])
        kept = json.loads(output.read_text())
        self.assertFalse(kept["complete"])

        job_file.write_text(start + "ops=100\n")
        first, second = self.jobs(*arguments, "--resume")
        self.assertEqual([first], kept["jobs"])
        self.assertEqual(second["name"], "second")
