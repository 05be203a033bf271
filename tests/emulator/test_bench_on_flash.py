"""What the bench does for real drives, rehearsed on a mount that collects garbage."""

import json
from typing import Any

from mounts import PROGRAMS, MountTest

BENCH = PROGRAMS / "deltaleaf-bench"
SMALL = ("--engine=deltaleaf", "--size=2M", "--record-size=128", "--memory=1M", "--threads=1")


class BenchOnFlash(MountTest):
    def job(self, *flags: str) -> Any:
        output = self.succeed(BENCH, "run", "--json", f"--device={self.root}", *SMALL, *flags)
        return json.loads(output)["jobs"][0]

    def test_probe_finds_the_mapping_unit(self) -> None:
        self.mount("--flash-size", "1G", "--mapping-unit", "16K")
        result = json.loads(self.succeed(BENCH, "probe", self.root, "--json"))
        self.assertEqual(result["mapping_unit_bytes"], 16384)
        self.assertAlmostEqual(result["random_writes"][0]["physical_bytes"], 16384, delta=500)

    def test_physical_space_is_the_mean_over_the_window(self) -> None:
        self.mount()
        # With no warm-up, the store's logs fill all through the window.
        job = self.job("--warmup=none", "--passes=4")
        self.assertNotEqual(job["space_physical_mean"], job["space_physical"])
        self.assertGreater(job["space_physical_mean"], job["live_bytes"] / 4)
        mean = job["space_physical_mean"] / job["live_bytes"]
        self.assertAlmostEqual(job["space_amp_physical"], mean, places=2)

    def test_a_preconditioned_run_goes_on_until_collection_is_steady(self) -> None:
        self.mount("--flash-size", "32M")
        job = self.job("--precondition=60", "--warmup=1x", "--passes=0.25")
        self.assertEqual(job["window"]["ended_by"], "drive")
        self.assertGreater(job["drive"]["flash_bytes_written"], 23 << 20)
        self.assertGreater(job["drive"]["flash_bytes_written"], job["physical_bytes_written"])
        self.assertRegex(json.dumps(job), "Garbage collection was (not )?steady after")

    def test_a_preconditioned_run_that_is_cut_short_says_so(self) -> None:
        self.mount("--flash-size", "32M")
        job = self.job("--precondition=60", "--warmup=none", "--ops=1k")
        self.assertIs(job["drive"]["collection_steady"], False)
        self.assertIn("not steady yet", json.dumps(job))
