"""The flash layer under a mount."""

import errno
import os
import random

from mounts import BLOCK, EMU, MountTest, aligned, noise

MIB = 1 << 20


class Flash(MountTest):
    def test_random_overwrites_of_a_full_flash_are_copied_and_removed_files_are_not(self) -> None:
        self.mount("--flash-size", "4M")
        data = noise(3 * MIB)
        for _ in range(3):
            (self.root / "table").write_bytes(data)
            (self.root / "table").unlink()
            self.wait_until(lambda: self.stats()["physical_space"] == 0)
        self.assertEqual(self.stats()["flash_bytes_written"], 9 * MIB)
        (self.root / "pages").write_bytes(data)
        pages, block = self.open("pages", os.O_DIRECT), aligned(noise(BLOCK))
        for place in random.Random(1).choices(range(0, len(data), BLOCK), k=2048):
            os.pwrite(pages, block, place)
        stats = self.stats()
        self.assertEqual(stats["physical_bytes_written"], 20 * MIB)
        self.assertGreater(stats["flash_bytes_written"], 24 * MIB)
        self.assertGreater(
            stats["flash_erases"], 20 * MIB / stats["options"]["flash"]["erase_unit"]
        )
        text = self.succeed(EMU, "stats", self.root)
        self.assertIn(f"flash bytes written:    {stats['flash_bytes_written']}\n", text)

    def test_data_that_does_not_fit_beside_the_spare_area_is_no_space(self) -> None:
        self.mount("--flash-size", "4M", "--flash-spare", "25")
        with self.assertRaises(OSError) as failure:
            (self.root / "large").write_bytes(noise(4 * MIB))
        self.assertEqual(failure.exception.errno, errno.ENOSPC)
        self.assertEqual(self.stats()["physical_space"], 3 * MIB)
        self.assertEqual(os.statvfs(self.root).f_bavail, 0)

    def test_an_images_files_are_laid_on_the_flash_if_they_fit(self) -> None:
        fill = 'head -c 2M /dev/urandom > "$0/a"'
        self.run_on_mount("sh", "-c", fill, self.root, flags=("--image", self.image))
        self.refuse("does not fit", "mount", self.root, "--image", self.image, "--flash-size", "1M")
        change = 'head -c 4K /dev/urandom | dd of="$0/a" conv=notrunc'
        flags = ("--image", self.image, "--flash-size", "8M", "--mapping-unit", "16K")
        report = self.run_on_mount("sh", "-c", change, self.root, flags=flags)
        self.assertEqual(report["physical_bytes_written"], BLOCK)
        self.assertEqual(report["flash_bytes_written"], 4 * BLOCK)

    def test_flags_change_the_preset_wherever_they_stand(self) -> None:
        flags = ("--flash-size", "64M", "--level", "1", "--preset", "polarcsd")
        options = self.run_on_mount("true", flags=flags)["options"]
        self.assertEqual((options["codec"], options["level"]), ("deflate", 1))
        self.assertEqual(
            (options["flash"]["size"], options["flash"]["spare_percent"]), (64 * MIB, 4)
        )

    def test_bad_flags_are_refused_by_name(self) -> None:
        self.refuse("--flash-size", "mount", self.root, "--mapping-unit", "16K")
        self.refuse("erase unit", "mount", self.root, "--flash-size", "8M", "--erase-unit", "2M")
        self.refuse("choose polarcsd", "mount", self.root, "--preset", "other")
