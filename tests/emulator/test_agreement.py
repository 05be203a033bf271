"""The mount and the bench's in-process meter count the same work alike."""

import json

from mounts import PROGRAMS, MountTest

BENCH = PROGRAMS / "deltaleaf-bench"
# With one thread, an empty store and ample memory, the checkpoints decide what is written. Under
# memory pressure, the timing of background work moves an engine's own bytes by up to a tenth.
WORK = ("--workload=fillrandom", "--size=1M", "--record-size=128", "--threads=1", "--memory=64M")


class Agreement(MountTest):
    def check(self, engine: str, *flags: str) -> None:
        command = (BENCH, "run", "--json", *WORK, f"--engine={engine}", *flags)
        report = json.loads(self.succeed(*command, "--device=emu"))
        if not report["jobs"]:
            self.skipTest(f"the bench was built without {engine}")
        in_process = report["jobs"][0]
        mounted = json.loads(self.run_on_mount(*command, f"--device={self.root}")["output"])
        for key in ("host_bytes_written", "physical_bytes_written"):
            ratio = mounted["jobs"][0]["drive"][key] / in_process[key]
            self.assertAlmostEqual(ratio, 1, delta=0.02, msg=key)

    def test_deltaleaf(self) -> None:
        # The order in which threads flush decides which freed blocks are reused, and which zeroed.
        alone = "--engine-option=deltaleaf.flush-threads=0"
        self.check("deltaleaf", "--checkpoint-every=400", alone)

    def test_rocksdb(self) -> None:
        self.check("rocksdb")  # One table, and so no compaction.

    def test_wiredtiger(self) -> None:
        self.check("wiredtiger", "--checkpoint-every=400")
