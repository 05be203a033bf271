import base64
import csv
import importlib.util
import json
import re
import sys
import unittest
from xml.etree import ElementTree

from support import SCRIPTS, InFolder, run


def job(engine, wa, **more):
    timeline = [
        {"phase": phase, "user_bytes": user, "physical_bytes_written": written * wa}
        for phase, user, written in [("warmup", 0, 0), ("warmup", 100, 50), ("window", 300, 250)]
    ]
    return {
        "name": "headline",
        "sweep": {"record-size": "32"},
        "engine": engine,
        "engine_version": "4.5.6",
        "options": {"device": "emu", "seed": 77, "data_bytes": 64 << 20},
        "engine_options": {"write_buffer_size": 4321},
        "wa_physical": wa,
        "user_bytes": 200,
        "ops_per_sec_settled": 123000,
        "timeline": timeline,
        "write_map": {"seconds_per_slice": 1, "bytes_per_bin": 65536, "host_bytes": [[0, 4096]]},
    } | more


def document(*jobs, **more):
    machine = {"cpu": "Test CPU", "cores": 2, "memory": 1 << 30}
    return {"bench_version": "1.0.0", "machine": machine, "complete": True, "jobs": jobs} | more


@unittest.skipUnless(importlib.util.find_spec("matplotlib"), "matplotlib is missing")
class Report(InFolder):
    def save(self, name, content, encoding="utf-8"):
        path = self.folder / name
        path.parent.mkdir(exist_ok=True)
        path.write_text(json.dumps(content), encoding=encoding)
        return path

    def attempt(self, *arguments):
        return run(sys.executable, SCRIPTS / "report.py", *arguments, "-o", self.folder / "out")

    def report(self, *arguments):
        done = self.attempt(*arguments)
        self.assertEqual((done.returncode, done.stderr), (0, ""))
        return (self.folder / "out/index.html").read_text(encoding="utf-8")

    def words_in(self, figure):
        drawing = ElementTree.parse(self.folder / f"out/figures/{figure}.svg")
        return [text.text for text in drawing.findall(".//{*}text")]

    def rows(self, name="results"):
        with (self.folder / f"out/{name}.csv").open(newline="", encoding="utf-8") as file:
            return list(csv.DictReader(file))

    def test_the_headline_stands_beside_the_published_figures_on_one_page(self):
        content = document(job("deltaleaf", 1.75), job("rocksdb", 3.9))
        page = self.report(self.save("headline.json", content, "utf-8-sig"))
        self.assertLessEqual({"1.75", "3.9", "28", "38", "268"}, set(self.words_in("headline-1")))
        self.assertIn("rocksdb", self.words_in("headline-write-map"))
        self.assertIn("rocksdb", self.words_in("headline-timeline"))
        for fact in ("Test CPU, 2 cores", "rocksdb 4.5.6", "<td>77<", "write_buffer_size=4321"):
            self.assertIn(fact, page)
        self.assertNotIn("123k", page, "speed on the emulator is not the engine's")
        links = re.findall(r'(?:src|href)="([^"#][^"]*)"', page)
        embedded = {
            base64.b64decode(each.removeprefix("data:image/svg+xml;base64,")) for each in links
        }
        self.assertEqual(
            embedded, {each.read_bytes() for each in self.folder.glob("out/figures/*")}
        )
        self.assertEqual([row["wa_physical"] for row in self.rows()], ["1.75", "3.9"])
        self.assertEqual([row["value"] for row in self.rows("published")], ["28", "38", "268"])

    def test_two_runs_stand_side_by_side(self):
        new = self.save("new/space.json", document(job("rocksdb", 2, space_amp_physical=0.81)))
        old = self.save("old/space.json", document(job("rocksdb", 3, space_amp_physical=0.93)))
        self.report(new.parent, "--against", old.parent)
        expected = {"rocksdb (new)", "0.81", "rocksdb (old)", "0.93"}
        self.assertLessEqual(expected, set(self.words_in("space-1")))
        self.assertEqual([row["run"] for row in self.rows()], ["new", "old"])

    def test_users_text_stays_text_and_failures_show(self):
        name = '=A1 <b>&"$\\x$'
        timed = {"options": {"device": "/mnt"}, "latency_ns": {"p50": 1500, "p999": 2e6}}
        failed = job("lmdb", 0, name=name, wa_physical=None, error="<i>full</i>\x01")
        content = document(job("rocksdb", 2, name=name, **timed), failed, complete=False)
        page = self.report(self.save("my <u>.json", content))
        self.assertNotRegex(page, "<[biu]>|\x01")
        for text in ("&lt;i&gt;full", "did not finish", "123k", "2 ms"):
            self.assertIn(text, page)
        self.assertLessEqual({f"{name} record-size=32", "failed"}, set(self.words_in("1-my-u--1")))
        self.assertIn("P99.9", self.words_in("1-my-u--latency"))
        self.assertEqual(self.rows()[0]["name"], f"'{name}")

    def test_it_opens_with_the_verdicts_and_marks_what_did_not_fit(self):
        verdict = {"name": "mine", "drive": "ordinary", "outcome": "loses", "text": "It <loses>."}
        too_large = job("rocksdb", 0, wa_physical=None, fits=False, error="no room")
        raw = job("deltaleaf", 1, wa_flash=1.9, options={"store": "raw"}, over_budget=True)
        content = document(raw, too_large, verdicts=[verdict])
        page = self.report(self.save("mine.json", content), self.save("space.json", content))
        self.assertLess(page.index("It &lt;loses&gt;."), page.index("Test CPU"))
        self.assertIn("<td>loses 1</td>", page)
        self.assertNotIn("failed", page)
        expected = {"deltaleaf (raw device)", "1.9 !", "does not fit"}
        self.assertLessEqual(expected, set(self.words_in("1-mine-1")))

    def test_bad_input_names_the_file_and_the_cause(self):
        (self.folder / "cut.json").write_text('{"jobs": [')
        self.save("other.json", {"jobs": []})
        self.save("bare.json", document({"name": "x"}))
        causes = {"cut": "not JSON", "other": "no results", "bare": "'engine'", "gone": "no such"}
        for name, cause in causes.items():
            done = self.attempt(self.folder / f"{name}.json")
            self.assertEqual(done.returncode, 2)
            self.assertRegex(done.stderr, f"^report.py: .*{name}.json: .*{cause}")

    def test_wa_over_time_is_a_ratio_of_differences(self):
        from reporting.details import wa_over_time
        from reporting.results import Job

        curve = wa_over_time(Job("", job("rocksdb", 4)), "physical_bytes_written")
        self.assertEqual(curve, [(0, 2), (1, 4)])
