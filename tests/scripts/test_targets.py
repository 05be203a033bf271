import json
import re
import sys
import unittest
from pathlib import Path

from support import BENCH, SCRIPTS, InFolder, run

# isort: split
from target_table.runner import Runner, bench_arguments, in_order
from target_table.runs import PACKAGES, BenchRun, FioRun, on_emulator
from target_table.table import GROUPS, at_most, own
from target_table.targets import judge


def judged(group, lookup):
    rows = judge(group, list(GROUPS[group]()), lookup)
    return {(row.target.name, row.target.record_size, row.target.peer): row for row in rows}


def runs_of(*groups):
    return in_order(run for name in groups for target in GROUPS[name]() for run in target.runs())


class Judging(unittest.TestCase):
    def test_the_ratio_of_medians_meets_or_misses_its_bound(self):
        figures = {"deltaleaf": [1, 2.2, 50], "rocksdb": [4], "rocksdb-universal": []}
        rows = judged("wear", lambda run: [{"wa_physical": each} for each in figures[run.engine]])
        self.assertAlmostEqual(rows["physical WA", 128, "rocksdb"].ratio, 0.55)
        self.assertEqual(rows["physical WA", 128, "rocksdb"].verdict, "met")
        self.assertEqual(rows["physical WA", 32, "rocksdb"].verdict, "MISSED")
        self.assertEqual(rows["physical WA", 32, "rocksdb-universal"].verdict, "not measured")
        self.assertEqual(rows["mean physical space", 32, "rocksdb"].verdict, "not measured")

    def test_ycsb_takes_the_better_peer_and_the_geometric_mean(self):
        def lookup(run):
            ours = 64 * 20 if ("workload", "ycsb-a") in run.settings else 20
            speed = {"deltaleaf": ours, "rocksdb": 10, "wiredtiger": 20}[run.engine]
            return [{"ops_per_sec_settled": speed}]

        ratios = [round(row.ratio, 6) for row in judged("ycsb-cached", lookup).values()]
        self.assertEqual(ratios, [64, 1, 1, 1, 1, 1, 2])

    def test_busy_iops_stand_in_for_speed_only_in_a_fill_at_128_bytes(self):
        def lookup(run):
            if isinstance(run, FioRun):
                return [{"iops": 100}]
            return [{"ops_per_sec_settled": 1 if run.engine == "deltaleaf" else 2, "iops": 85}]

        rows = judged("fills", lookup) | judged("overwrites", lookup)
        self.assertEqual(rows["random fill", 128, "rocksdb"].verdict, "other met")
        self.assertEqual(rows["random fill", 32, "rocksdb"].verdict, "MISSED")
        self.assertEqual(rows["random overwrites", 128, "rocksdb"].verdict, "MISSED")

    def test_a_queue_may_stall_once_but_not_slow_down(self):
        def verdicts(tenths):
            def lookup(run):
                speed = 100 if run.engine == "deltaleaf" else 10
                return [{"ops_per_sec": speed, "ops_per_sec_by_tenth": tenths}]

            return [row.verdict for row in judged("queue", lookup).values()]

        self.assertEqual(verdicts([100] * 9 + [5]), ["met", "met"])
        self.assertEqual(verdicts(list(range(150, 50, -10))), ["met", "MISSED"])
        self.assertEqual(verdicts([]), ["met", "not measured"])

    def test_a_run_is_held_to_its_own_user_bytes_and_writes(self):
        def lookup(run):
            figures = {"physical_bytes_written": 210, "user_bytes": 100, "wa_physical": 2.1}
            return [figures | {"iops": 30, "ops_per_sec": 100}]

        rows = list(judged("large-wear", lookup).values())[:3]
        self.assertEqual([row.ratio for row in rows], [2.1, 1, 0.3])
        self.assertEqual([row.verdict for row in rows], ["met", "MISSED", "MISSED"])

    def test_the_wal_is_taken_off_the_bytes_of_synced_and_unsynced_runs_alike(self):
        def lookup(run):
            wal = dict(run.settings).get("wal", "off")
            host, logged, physical = {"sync": (40, 34, 4), "async": (6, 1, 2), "off": (5, 0, 1)}[
                wal
            ]
            figures = {"wa_host": host, "wa_physical": physical, "physical_bytes_per_commit": 32}
            more = {"engine_stats": {"wal_bytes": logged * 10}, "options": {"record_size": 32}}
            return [figures | more | {"user_bytes": 10}]

        rows = list(judged("synced-wear", lookup).values())[1:3]
        self.assertEqual([(row.ratio, row.verdict) for row in rows], [(1.2, "met"), (3, "MISSED")])

    def test_each_figure_for_an_ordinary_drive_is_held_to_its_own_bound(self) -> None:
        def lookup(run: BenchRun) -> list[dict[str, float]]:
            wear = {"deltaleaf-zstd": 1.8, "rocksdb-zstd": 2.4, "rocksdb-tuned": 2}[run.engine]
            more = 1.3 if run.engine == "deltaleaf-zstd" else 1
            fields = ("space_logical_mean", "space_logical_shrunk", "ops_per_sec_settled")
            return [{"wa_host": wear, "device_writes_per_mib": 330} | dict.fromkeys(fields, more)]

        rows = list(judged("ordinary-overwrites", lookup).values())
        self.assertEqual([round(row.ratio, 2) for row in rows], [0.75, 0.9, 1.3, 1.3, 1.3, 1.1] * 3)
        self.assertEqual([row.verdict == "met" for row in rows[:6]], [0, 1, 1, 0, 1, 0])


class Running(InFolder):
    def sample(self) -> Path:
        file = self.folder / "debian-packages.txt"
        file.write_text("".join(f"Package: p{n}\nSize: {n**9:0200}\n\n" for n in range(200)))
        return file

    def test_the_rows_for_an_ordinary_drive_share_runs_and_find_their_figures(self) -> None:
        sample = self.sample()
        flags = ["--size=1M", "--repeat=1", "--output", self.folder, "--device", self.folder]
        groups = ["ordinary-overwrites", "ordinary-index", "--record-size", PACKAGES]
        done = run(sys.executable, SCRIPTS / "targets.py", *groups, *flags)
        self.assertIn(done.returncode, (0, 1), done.stdout + done.stderr)
        self.assertEqual(
            len(re.findall(r"(?m)^ordinary.* packages .*(met|MISSED)$", done.stdout)), 11
        )
        results = [json.loads(file.read_text()) for file in self.folder.glob("*.json")]
        self.assertEqual(
            [each["jobs"][0]["options"]["values"] for each in results], [str(sample)] * 5
        )

    def test_targets_share_runs_and_engines_take_turns(self):
        self.assertEqual(len(runs_of("wear")), 12)
        self.assertEqual(len(runs_of("overwrites", "latency")), len(runs_of("overwrites")) + 4)
        runs = runs_of("latency")[:3]
        self.assertEqual(runs[1].paced_by, runs[0])
        runner = Runner(BENCH, self.folder, Path("."), "1M", repeats=2)
        self.assertEqual(runner.missing(runs), [(run, turn) for turn in (0, 1) for run in runs])

    def test_a_run_that_gives_only_bytes_is_not_repeated(self) -> None:
        runner = Runner(BENCH, self.folder, Path("."), "1M", repeats=3)
        self.assertEqual(len(runner.missing(runs_of("ordinary-large"))), 6)

    def test_the_bench_accepts_every_run_whose_log_blocks_the_library_allows(self):
        most = int(re.search(r"for each leaf, up to (\d+)", run(BENCH, "run", "--help").stdout)[1])
        sample = self.sample()
        for each in runs_of(*GROUPS):
            if isinstance(each, BenchRun) and int(dict(each.settings).get("log-blocks", 0)) <= most:
                flags = bench_arguments(dict(each.settings))
                flags = [flag.replace(f"={PACKAGES}", f"={sample}") for flag in flags]
                done = run(BENCH, "run", "--dry-run", "--engine=deltaleaf", *flags)
                self.assertEqual(done.returncode, 0, done.stderr)

    def test_a_finished_run_is_kept_and_read_back(self):
        target = next(GROUPS["commits"]())
        runner = Runner(BENCH, self.folder, self.folder, "1M", repeats=3)
        runs = in_order(target.runs())
        self.assertEqual(runner.run_missing(runs), 0)
        self.assertEqual(runner.missing(runs), [])
        self.assertEqual(judge("commits", [target], runner.results)[0].verdict, "met")

    def test_a_store_that_does_not_fit_the_flash_is_kept_as_a_miss(self):
        run = on_emulator("deltaleaf", record_size=1024, flash_size="1x", compressibility=0)
        target = own("flash WA", 1024, run, "flash_bytes_written", "user_bytes", at_most(9))
        runner = Runner(BENCH, self.folder, self.folder, "8M", repeats=1)
        self.assertEqual(runner.run_missing([run]), 0)
        self.assertEqual(runner.missing([run]), [])
        self.assertEqual(judge("flash", [target], runner.results)[0].verdict, "MISSED")

    def test_redoing_deltaleaf_keeps_the_peers_results(self):
        def measure(*more):
            flags = ["--record-size=128", "--large-size=2M", "--output", self.folder, *more]
            done = run(sys.executable, SCRIPTS / "targets.py", "large-wear", *flags)
            self.assertIn("This is a trial", done.stdout, done.stderr)
            return [line.split()[1] for line in done.stderr.splitlines() if line.startswith("[")]

        self.assertEqual(measure(), ["deltaleaf", "rocksdb-tuned"])
        # Neither of these bears on those runs.
        others = ["--size=1M", "--device", self.folder]
        self.assertEqual(measure("--redo=deltaleaf", *others), ["deltaleaf"])

    def test_rows_without_results_fail_the_script(self):
        flags = ["--no-run", "--markdown", "--output", self.folder]
        done = run(sys.executable, SCRIPTS / "targets.py", "growth", *flags)
        self.assertEqual(done.returncode, 2)
        self.assertIn("| 0.85–1.15× | not measured |", done.stdout)
