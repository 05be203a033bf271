import importlib.util
import json
import unittest

from support import BENCH, ROOT, SCRIPTS, InFolder, run

JOBS = ROOT / "bench/jobs"


class Suite(InFolder):
    def suite(self, *arguments):
        places = ["--bench", BENCH, "--output", self.folder, "--device", self.folder]
        return run(SCRIPTS / "suite.sh", *places, *arguments)

    def test_every_experiment_has_both_sizes_and_the_three_engines(self):
        names = set(json.loads((JOBS / "experiments.json").read_text(encoding="utf-8")))
        manual = (ROOT / "docs/benchmarks.md").read_text(encoding="utf-8")
        for size in ("quick", "full"):
            self.assertEqual({path.stem for path in (JOBS / size).iterdir()}, names)
        for name in names:
            self.assertIn(f"| `{name}` |", manual)
            sections = []
            for size in ("quick", "full"):
                sample = ["--values", ROOT / "README.md"] * (name == "real-text")
                done = run(
                    BENCH, "run", JOBS / size / f"{name}.job", *sample, "--dry-run", "--json"
                )
                self.assertEqual(done.returncode, 0, done.stderr)
                plan = json.loads(done.stdout)
                engines = {job["engine"] for job in plan["jobs"]} | set(plan["skipped"])
                self.assertLessEqual({"deltaleaf", "rocksdb", "wiredtiger"}, engines, name)
                sections.append({job["name"] for job in plan["jobs"]})
            self.assertEqual(*sections)

    @unittest.skipUnless(importlib.util.find_spec("matplotlib"), "matplotlib is missing")
    def test_it_keeps_finished_jobs_and_writes_the_report(self):
        def jobs_after(engines):
            done = self.suite("three-changes", "--", "--engine", engines)
            self.assertEqual(done.returncode, 0, done.stderr)
            return json.loads((self.folder / "three-changes.json").read_text())["jobs"]

        (first,) = jobs_after("deltaleaf-nobuffer")
        kept, added = jobs_after("deltaleaf-nobuffer,deltaleaf-plain")
        self.assertEqual(kept, first)
        self.assertLess(kept["physical_bytes_written"], added["physical_bytes_written"])
        self.assertIn("deltaleaf-plain", (self.folder / "report/index.html").read_text("utf-8"))

    def test_compare_adds_the_best_rocksdbs_unless_the_user_chose_the_engines(self):
        def engines(*arguments):
            done = run(SCRIPTS / "compare.sh", *arguments, "--dry-run", "--json")
            self.assertEqual(done.returncode, 0, done.stderr)
            plan = json.loads(done.stdout)
            return [job["engine"] for job in plan["jobs"]] + plan["skipped"]

        default = engines("--size", "8M")
        self.assertLessEqual({"rocksdb", "rocksdb-zstd", "rocksdb-tuned"}, set(default))
        self.assertLessEqual({"deltaleaf-zstd", "deltaleaf-lz4"}, set(default))
        self.assertEqual(default.count("deltaleaf"), 2, "in a file, and on a raw device")
        (self.folder / "my.job").write_text("engine = deltaleaf-nolog")
        self.assertEqual(engines("--size=8M", self.folder / "my.job"), ["deltaleaf-nolog"])
        self.assertEqual(engines("--engine", "deltaleaf"), ["deltaleaf"])

    def test_an_unknown_experiment_is_refused_before_any_runs(self):
        done = self.suite("three-changes", "headlin")
        self.assertEqual(done.returncode, 2)
        self.assertRegex(done.stderr, "no experiment 'headlin'.* headline")
        self.assertEqual(list(self.folder.iterdir()), [])
