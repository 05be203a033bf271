"""Judges what nvme_guest.sh recorded in QEMU. scripts/test-nvme.sh runs it."""

import json
import os
import unittest
from pathlib import Path
from typing import Any

SMART_UNIT = 512_000


def recorded(name: str, part: str) -> str:
    return (Path(os.environ["NVME_RESULTS"]) / f"{name}.{part}").read_text()


class EmulatedNvmeDrive(unittest.TestCase):
    def result(self, name: str) -> Any:
        self.assertEqual(int(recorded(name, "status")), 0, recorded(name, "err"))
        return json.loads(recorded(name, "out"))

    def assert_refused(self, name: str, words: str) -> None:
        self.assertEqual(int(recorded(name, "status")), 2)
        self.assertIn(words, recorded(name, "err"))

    def smart_bytes(self, moment: str) -> int:
        units = str(self.result(f"{moment}-smart")["data_units_written"])
        return int(units.replace(",", "")) * SMART_UNIT

    def assert_metered_alike(self, job: Any, share: float) -> None:
        metered, counted = job["host_bytes_written"], job["drive"]["host_bytes_written"]
        print(f"\n  {job['engine']}: the bench metered {metered} B, and SMART counted {counted} B")
        self.assertTrue(job["verified"])
        self.assertEqual(job["drive"]["source"], "smart")
        self.assertAlmostEqual(counted, metered, delta=SMART_UNIT + share * metered)
        self.assertIsNone(job["physical_bytes_written"])

    def test_identity_is_nvme_clis(self) -> None:
        ours, theirs = self.result("before-drive"), self.result("identify")
        self.assertEqual(ours["model"], theirs["mn"].strip())
        self.assertEqual(ours["serial"], theirs["sn"].strip())
        self.assertEqual(int(ours["pci_vendor"], 16), theirs["vid"])

    def test_counters_are_nvme_clis(self) -> None:
        for moment in ("before", "after"):
            ours = self.result(f"{moment}-drive")["host_bytes_written"]
            print(f"\n  {moment} the run: {ours} B, and by nvme-cli {self.smart_bytes(moment)} B")
            self.assertEqual(ours, self.smart_bytes(moment))

    def test_raw_run_is_what_the_drive_counted(self) -> None:
        job = self.result("raw")["jobs"][0]
        self.assert_metered_alike(job, 0)
        self.assertGreater(job["host_bytes_written"], 100 * SMART_UNIT)
        in_all = self.smart_bytes("after") - self.smart_bytes("before")
        self.assertGreaterEqual(in_all, job["drive"]["host_bytes_written"])

    def test_sectors_of_4_kib_and_preconditioning(self) -> None:
        self.assertEqual(self.result("large-sectors-drive")["sector_bytes"], 4096)
        job = self.result("large-sectors")["jobs"][0]
        self.assert_metered_alike(job, 0)
        self.assertEqual(job["drive"]["percent_full"], 10)

    def test_directory_leads_to_its_drive(self) -> None:
        jobs = self.result("directory")["jobs"]
        self.assertEqual([job["engine"] for job in jobs], ["deltaleaf", "rocksdb", "wiredtiger"])
        for job in jobs:
            self.assertEqual(job["drive"]["stack"], "dm-0 on nvme0n1p1 on nvme0n1")
            self.assert_metered_alike(job, 0.1)  # The drive also counts ext4's journal.

    def test_controller_names_its_namespaces(self) -> None:
        self.assert_refused("controller", "/dev/nvme0n1, /dev/nvme0n2")

    def test_refusals_write_nothing(self) -> None:
        self.assert_refused("peer", "scripts/compare.sh --device /dev/nvme0n1 --erase")
        self.assert_refused("not-blank", "--erase")
        self.assert_refused("mounted", "mounted or in use")
        self.assertEqual(self.smart_bytes("before"), 0)
        self.assertEqual(self.smart_bytes("refused"), self.smart_bytes("after"))

    def test_missing_privilege_is_not_taken_for_missing_counters(self) -> None:
        self.assert_refused("unprivileged", "CAP_SYS_ADMIN")

    def test_probe_is_inconclusive_without_a_media_counter(self) -> None:
        self.assertIn("inconclusive: the smart counters", recorded("probe", "out"))


if __name__ == "__main__":
    unittest.main()
