import unittest

from support import ROOT

# isort: split
from tuning.kept import as_cpp, rocksdb_searches
from tuning.search import FIGURES, search_rocksdb
from tuning.settings import LEVELED, SHARES, UNIVERSAL


def model(flags):
    """Wear falls with the trigger, and scans slow down with it."""
    trigger = flags["rocksdb.level0_file_num_compaction_trigger"]
    latency = 6 + trigger if "scan" in flags else 1
    return dict.fromkeys(FIGURES, 100 / trigger) | {
        "options": {"data_bytes": 1, "memory": 1},
        "engine_version": "1",
        "read_latency_ns": {"mean": 1, "p50": latency},
    }


class Search(unittest.TestCase):
    def test_it_takes_the_least_wear_among_those_that_keep_half_the_read_speed(self):
        trials = search_rocksdb(SHARES[0], model, "/folder")
        (best,) = (trial for trial in trials if trial.get("chosen"))
        self.assertEqual((best["kind"], best["trigger"]), ("leveled", 14))
        self.assertEqual(best["read_speed"], {"scans": 0.5, "point_reads": 1})
        refused = {trial["trigger"] for trial in trials if trial.get("chosen") is False}
        self.assertEqual(refused, {20, 32})

    def test_the_engine_is_built_from_the_kept_search_of_all_the_settings(self):
        searches = rocksdb_searches((ROOT / "bench/tuning/search.json").read_text("utf-8"))
        built_in = (ROOT / "bench/tuning/rocksdb_tuned.inc").read_text("utf-8")
        self.assertEqual(as_cpp(searches), built_in)
        for search in searches:
            self.assertEqual(len(search["trials"]), len(LEVELED + UNIVERSAL))
            self.assertLessEqual(len(search["trials"]), 24)
