"""The peers' settings, the flash layer and the verdict, as a user of deltaleaf-bench meets them."""

import json
import os
import subprocess
import tempfile
import unittest
from pathlib import Path
from typing import Any

BENCH = str(Path(os.environ["DELTALEAF_BIN"]) / "deltaleaf-bench")
SEARCH = Path(__file__).resolve().parents[2] / "bench/tuning/search.json"
SMALL = ["--size=2M", "--record-size=128", "--threads=1"]
BRIEF = [*SMALL, "--ops=4000", "--warmup=none"]
OPTIONS = """# An OPTIONS file, shortened.
[Version]
  rocksdb_version=7.8.3
  options_file_version=1.1
[DBOptions]
  wal_dir=/nonexistent/wal
  max_open_files=321
[CFOptions "default"]
  write_buffer_size=262144
  compression=kLZ4Compression
[TableOptions/BlockBasedTable "default"]
  block_size=8192
"""

Job = dict[str, Any]


def run(*arguments: str) -> subprocess.CompletedProcess[str]:
    return subprocess.run([BENCH, "run", *arguments], capture_output=True, text=True, check=False)


class BenchTest(unittest.TestCase):
    def setUp(self) -> None:
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name)

    def jobs(self, *arguments: str) -> list[Job]:
        done = run("--json", *arguments)
        self.assertEqual(done.returncode, 0, done.stderr)
        jobs: list[Job] = json.loads(done.stdout)["jobs"]
        return jobs

    def assert_refused(self, cause: str, *arguments: str) -> None:
        done = run(*arguments)
        self.assertEqual((done.returncode, done.stdout), (2, ""))
        self.assertIn(cause, done.stderr)


class Peers(BenchTest):
    def test_compression_lowers_host_bytes_and_each_changed_option_is_listed(self) -> None:
        plain, zstd = self.jobs(*BRIEF, "--engine=rocksdb,rocksdb-zstd")
        self.assertLess(zstd["wa_host"], 0.7 * plain["wa_host"])
        options = zstd["engine_options"]
        self.assertEqual(options["block_based_table_factory.block_size"], "16384")
        self.assertEqual(options["block_based_table_factory.index_type"], "kTwoLevelIndexSearch")
        self.assertEqual(options["block_based_table_factory.cache_index_and_filter_blocks"], "true")
        self.assertNotIn("block_based_table_factory.block_size", plain["engine_options"])

    def test_each_layout_of_deltaleaf_has_its_codec_and_a_smaller_file(self) -> None:
        plain, *others = self.jobs(*BRIEF, "--engine=deltaleaf,deltaleaf-zstd,deltaleaf-lz4")
        self.assertNotIn("compression", plain["engine_options"])
        for job, codec in zip(others, ("zstd", "lz4"), strict=True):
            self.assertEqual(job["engine_options"]["compression"], codec)
            self.assertLess(job["space_logical"], plain["space_logical"])

    def test_shrinking_leaves_less_than_closing_and_writes_are_counted_for_each_mib(self) -> None:
        work = [*SMALL, "--warmup=none", "--passes=1", f"--device={self.folder}", "--counters=off"]
        for job in self.jobs(*work, "--engine=deltaleaf,rocksdb", "--shrink=on"):
            self.assertLess(job["live_bytes"], job["space_logical_shrunk"], job["engine"])
            self.assertLess(job["space_logical_shrunk"], job["space_logical_closed"], job["engine"])
            writes = round(job["device_writes_per_mib"] * job["user_bytes"] / 2**20)
            self.assertGreater(writes, job["device_writes"], "the closing settle writes too")
            self.assertLessEqual(writes, job["host_bytes_written"] / 4096)
        self.assertIsNone(self.jobs(*BRIEF, "--engine=deltaleaf")[0]["space_logical_shrunk"])

    def test_the_tuned_engine_has_the_settings_that_the_search_chose(self) -> None:
        for search in json.loads(SEARCH.read_text(encoding="utf-8"))["searches"]:
            (best,) = (trial for trial in search["trials"] if trial.get("chosen"))
            # A fill that stops at once has the share of memory, and none of the work.
            sizes = [f"--size={search['data_per_memory']}M", "--memory=1M"]
            (job,) = self.jobs(*sizes, "--workload=fillseq", "--ops=10", "--engine=rocksdb-tuned")
            options = job["engine_options"]
            self.assertEqual(options["level0_file_num_compaction_trigger"], best["trigger"])
            base = best["base_memtables"] * options["write_buffer_size"]
            self.assertEqual(options["max_bytes_for_level_base"], base)
            block = options.get("block_based_table_factory.block_size", 4096)
            self.assertEqual(int(block), best["block_kib"] << 10)

    def test_a_window_of_few_compactions_is_not_called_steady(self) -> None:
        work = ["--record-size=128", "--size=16M", "--memory=1M", "--warmup=none", "--passes=1"]
        plain, tuned = self.jobs(*work, "--engine=rocksdb,rocksdb-tuned")
        self.assertTrue(plain["window"]["steady"], plain["notes"])
        self.assertFalse(tuned["window"]["steady"])
        self.assertIn("raise --passes", " ".join(tuned["notes"]))

    def test_synced_wal_files_are_recycled(self) -> None:
        work = [*SMALL, "--engine=rocksdb", "--wal=sync", "--memory=256k", "--ops=8000"]
        (recycled,) = self.jobs(*work, "--warmup=none")
        (new,) = self.jobs(*work, "--warmup=none", "--engine-option=rocksdb.recycle_log_file_num=0")
        # The rest of the block that a commit syncs holds old records, and no longer zeros.
        self.assertGreater(recycled["wa_physical"], 1.3 * new["wa_physical"])

    def test_synced_wear_covers_a_pass_however_short_the_time_limit(self) -> None:
        work = [*SMALL, "--engine=deltaleaf", "--wal=sync", "--passes=1", "--time-limit=1ms"]
        (job,) = self.jobs(*work)
        self.assertGreaterEqual(job["window"]["passes"], 0.99)
        self.assertGreater(job["engine_stats"]["page_bytes"] + job["engine_stats"]["log_bytes"], 0)

    def test_an_engine_past_its_budget_is_marked(self) -> None:
        work = ["--size=16M", "--record-size=1k", "--workload=fillrandom", "--memory=1M"]
        work += ["--engine=rocksdb", "--engine-option=rocksdb.write_buffer_size=32M"]
        self.assertRegex(run(*work).stdout, r"rocksdb .* MiB !")
        self.assertFalse(self.jobs(*work, "--memory=64M")[0]["over_budget"])

    def test_the_table_opens_with_a_verdict_that_follows_the_figures(self) -> None:
        output = self.folder / "out.json"
        table = run(*BRIEF, "--engine=deltaleaf-plain,rocksdb-zstd", f"--output={output}").stdout
        self.assertLess(table.index("Ordinary drive: deltaleaf loses."), table.index("engine "))
        document = json.loads(output.read_text())
        ours, theirs = (job["wa_physical"] for job in document["jobs"])
        self.assertAlmostEqual(document["verdicts"][0]["wear_ratio"], theirs / ours)


class OptionsFile(BenchTest):
    def flag(self, text: str, encoding: str = "utf-8") -> str:
        (self.folder / "OPTIONS").write_bytes(text.encode(encoding))
        return f"--rocksdb-options={self.folder}/OPTIONS"

    def test_its_options_are_in_force_however_it_was_saved(self) -> None:
        for text, encoding in ((OPTIONS, "utf-8-sig"), (OPTIONS.replace("\n", "\r\n"), "utf-16")):
            (job,) = self.jobs(*BRIEF, "--engine=rocksdb", self.flag(text, encoding))
            options = job["engine_options"]
            self.assertEqual(options["write_buffer_size"], 262144)
            self.assertEqual(options["compression"], "kLZ4Compression")
            self.assertEqual(options["max_open_files"], "321")
            self.assertEqual(options["block_based_table_factory.block_size"], "8192")
            self.assertNotIn("wal_dir", options)

    def test_a_mistake_names_its_line(self) -> None:
        for right, wrong, line in (
            ("max_open_files", "max_opn_files", 7),
            ("kLZ4Compression", "kFast", 10),
            ("block_size=8192", "block_size=large", 12),
        ):
            self.assert_refused(f"OPTIONS:{line}: ", self.flag(OPTIONS.replace(right, wrong)))
        missing = self.folder / "none"
        self.assert_refused(f"cannot read '{missing}'", f"--rocksdb-options={missing}")


class Flash(BenchTest):
    OURS = ["--engine=deltaleaf", "--size=4M", "--record-size=128", "--threads=1", "--passes=1"]

    def test_fuller_flash_collects_more_and_too_little_is_a_result(self) -> None:
        # A smaller store's space swings too widely for any flash to be both tight and enough.
        flags = [
            *self.OURS,
            "--size=16M",
            "--store=raw",
            "--flash-size=0.3x,1.4x,3x",
            f"--output={self.folder}/o",
        ]
        jobs = small, tight, roomy = self.jobs(*flags)
        self.assertEqual((small["fits"], small["wa_flash"]), (False, None))
        self.assertIn("does not fit", small["error"])
        for job in (tight, roomy):
            self.assertGreaterEqual(job["window"]["warmup_flash_fills"], 3)
            self.assertGreater(job["flash_erases"], 0)
            self.assertAlmostEqual(job["wa_flash"], job["flash_bytes_written"] / job["user_bytes"])
        collected = [job["wa_flash"] / job["wa_physical"] for job in (tight, roomy)]
        self.assertGreater(collected[0], collected[1])
        self.assertEqual(self.jobs(*flags, "--resume"), jobs)

    def test_a_file_gets_zeros_where_a_raw_device_gets_trims(self) -> None:
        file, raw = self.jobs(*self.OURS, "--size=32M", "--memory=4M", "--store=file,raw")
        self.assertEqual((file["options"]["store"], file["wa_flash"]), ("file", None))
        in_file, on_raw = (job["engine_stats"] for job in (file, raw))
        self.assertGreater(
            in_file["page_bytes"] / in_file["rebases"],
            1.5 * on_raw["page_bytes"] / on_raw["rebases"],
        )

    def test_settings_that_cannot_work_are_refused(self) -> None:
        self.assert_refused("needs flash-size", "--erase-unit=1M")
        self.assert_refused("flash-size", "--flash-size=2x", "--erase-unit=1G")
        self.assert_refused("device emu", "--flash-size=2x", f"--device={self.folder}")
        self.assert_refused("polarcsd", "--preset=other")

    def test_a_key_overrides_the_preset_wherever_it_stands(self) -> None:
        flags = ["--level=2", "--preset=polarcsd", "--flash-size=2x", "--dry-run"]
        options = self.jobs(*flags)[0]["options"]
        self.assertEqual(
            [options[key] for key in ("codec", "level", "flash_spare")], ["deflate", 2, 4]
        )
