"""The mount as a file system, and what it charges."""

import ctypes
import errno
import fcntl
import mmap
import os
import random
import sys

from mounts import BLOCK, EMU, MountTest, aligned, drop_cached_pages, execute, noise

LIBC = ctypes.CDLL(None, use_errno=True)
PUNCH_HOLE = 3
CURRENT_DIRECTORY = -100
RENAME_NOREPLACE, RENAME_EXCHANGE = 1, 2
ZERO_BLOCK_COST = 19


def punch_hole(descriptor: int, offset: int, length: int) -> int:
    result: int = LIBC.fallocate(
        descriptor, PUNCH_HOLE, ctypes.c_int64(offset), ctypes.c_int64(length)
    )
    return result


class Charges(MountTest):
    def test_a_hundred_appends_and_one_sync_cost_one_block(self) -> None:
        self.mount()
        log = self.open("log", os.O_APPEND)
        for seed in range(100):
            os.write(log, noise(40, seed))
        (self.root / "log").read_bytes()  # A reader's close charges nothing.
        self.assertEqual(self.written(), (0, 0))
        os.fsync(log)
        os.fsync(log)
        host, physical = self.written()
        self.assertEqual(host, BLOCK)
        self.assertAlmostEqual(physical, 4020, delta=20)

    def test_a_direct_write_is_charged_at_once_and_each_time(self) -> None:
        self.mount()
        file = self.open("data", os.O_DIRECT)
        data = noise(BLOCK) + bytes(BLOCK)
        for count in (1, 2):
            os.pwrite(file, aligned(data), 0)
            self.assertEqual(self.written(), (count * 2 * BLOCK, count * (BLOCK + ZERO_BLOCK_COST)))
        buffer = aligned(bytes(2 * BLOCK))
        os.preadv(file, [buffer], 0)
        self.assertEqual(buffer[:], data)
        self.assertEqual(self.stats()["physical_bytes_read"], BLOCK + ZERO_BLOCK_COST)

    def test_a_close_charges_but_not_what_was_truncated_first(self) -> None:
        self.mount()
        with (self.root / "file").open("wb", buffering=0) as file:
            file.write(noise(5 * BLOCK))
            file.truncate(2 * BLOCK)
        self.assertEqual(self.written(), (2 * BLOCK, 2 * BLOCK))

    def test_a_shared_mapping_is_charged_by_the_page_at_msync(self) -> None:
        self.mount()
        file = self.open("mapped")
        os.ftruncate(file, 16 * BLOCK)
        with mmap.mmap(file, 0) as mapping:
            mapping[5 * BLOCK : 5 * BLOCK + 5] = b"hello"
            mapping.flush()
            self.assertEqual(self.written()[0], BLOCK)
        drop_cached_pages(file)
        self.assertEqual(os.pread(file, 5, 5 * BLOCK), b"hello")

    def test_packing_flags_change_the_cost(self) -> None:
        self.mount("--codec", "DEFLATE", "--rounding", "1k", "--block-overhead", "8")
        (self.root / "file").write_bytes(noise(1500))
        self.assertEqual(self.written(), (BLOCK, 2048 + 8))

    def test_files_add_up_to_the_total_with_removed_ones_grouped(self) -> None:
        self.mount()
        (self.root / "db").mkdir()
        for name in ("db/000012.sst", "db/000345.sst", "odd\n\x1b\udcff", "kept"):
            (self.root / name).write_bytes(noise(BLOCK))
        (self.root / "second name").hardlink_to(self.root / "kept")
        for table in (self.root / "db").iterdir():
            table.unlink()
        files = {file["path"]: file for file in self.stats()["files"]}
        self.assertEqual(set(files), {"db/*.sst", "odd\n\x1b\ufffd", "kept"})
        self.assertEqual(files["db/*.sst"]["removed_files"], 2)
        self.assertEqual(sum(file["host_bytes_written"] for file in files.values()), 4 * BLOCK)
        self.wait_until(lambda: self.stats()["physical_space"] == 2 * BLOCK)
        table_text = self.succeed(EMU, "stats", self.root / "db")
        self.assertIn("odd\\n\\u001b", table_text)
        self.assertIn("physical bytes written: 16384", table_text)

    def test_a_full_drive_refuses_writes_until_a_hole_is_punched(self) -> None:
        self.mount("--physical-capacity", "16k")
        file = self.open("file")
        self.assertEqual(os.write(file, noise(6 * BLOCK)), 4 * BLOCK)
        with self.assertRaises(OSError) as caught:
            os.write(file, noise(BLOCK))
        self.assertEqual(caught.exception.errno, errno.ENOSPC)
        self.assertEqual(os.statvfs(self.root).f_bavail, 0)
        self.assertEqual(punch_hole(file, 0, BLOCK), 0)
        self.assertEqual(os.write(file, noise(BLOCK)), BLOCK)


class FileSystem(MountTest):
    def test_random_writes_truncates_and_holes_agree_with_a_byte_array(self) -> None:
        self.mount()
        dice = random.Random(7)
        file = self.open("file")
        model = bytearray()
        for step in range(1500):
            offset, length = (dice.choice([1, 512, BLOCK]) * dice.randint(0, 9) for _ in range(2))
            length += dice.choice([1, BLOCK])
            action = dice.choice(["write", "write", "truncate", "punch", "allocate"])
            if action in ("write", "allocate"):
                model.extend(bytes(max(0, offset + length - len(model))))
            if action == "write":
                data = noise(length // 2, step).ljust(length, b"x")
                os.pwrite(file, data, offset)
                model[offset : offset + length] = data
            elif action == "allocate":
                os.posix_fallocate(file, offset, length)
            elif action == "truncate":
                os.ftruncate(file, offset)
                model = model[:offset].ljust(offset, b"\0")
            else:
                self.assertEqual(punch_hole(file, offset, length), 0)
                model[offset : offset + length] = bytes(len(model[offset : offset + length]))
            drop_cached_pages(file)
            self.assertEqual(os.pread(file, 1 << 17, 0), model, f"step {step}: {action}")
        os.ftruncate(file, 0)
        self.assertEqual(self.stats()["physical_space"], 0)

    def test_offsets_past_4_gib_work_and_past_16_tib_are_refused(self) -> None:
        self.mount()
        file = self.open("sparse")
        os.pwrite(file, b"far", 5 << 30)
        drop_cached_pages(file)
        self.assertEqual(os.pread(file, 9, (5 << 30) - 1), b"\0far")
        self.assertEqual(os.fstat(file).st_blocks * 512, BLOCK)
        with self.assertRaises(OSError) as caught:
            os.pwrite(file, b"x", 1 << 44)
        self.assertEqual(caught.exception.errno, errno.EFBIG)

    def test_rename_replaces_and_an_open_file_outlives_its_name(self) -> None:
        self.mount()
        first, second = self.root / "first", self.root / "second"
        first.write_text("1")
        second.write_text("2")
        for flag, result in ((RENAME_NOREPLACE, -1), (RENAME_EXCHANGE, 0)):
            paths = CURRENT_DIRECTORY, bytes(first), CURRENT_DIRECTORY, bytes(second)
            self.assertEqual(LIBC.renameat2(*paths, flag), result)
        replaced = self.open("second")
        first.replace(second)
        drop_cached_pages(replaced)
        self.assertEqual((second.read_text(), os.read(replaced, 9)), ("2", b"1"))
        self.assertEqual(list(self.root.iterdir()), [second])

    def test_a_large_directory_lists_whole_and_is_removed_only_when_empty(self) -> None:
        self.mount()
        directory = self.root / "many"
        directory.mkdir()
        files = {directory / f"{number:0200}" for number in range(500)}
        for file in files:
            file.touch()
        self.assertEqual(set(directory.iterdir()), files)
        self.assertRaisesRegex(OSError, "not empty", directory.rmdir)
        self.assertRaisesRegex(OSError, "too long", (directory / ("n" * 256)).touch)
        self.succeed("rm", "-r", directory)
        self.assertEqual(list(self.root.iterdir()), [])

    def test_locks_keep_other_processes_out(self) -> None:
        self.mount()
        for lock in (fcntl.flock, fcntl.lockf):
            lock(self.open(lock.__name__), fcntl.LOCK_EX)
            attempt = f"{lock.__name__}(open(argv[1], 'r+'), LOCK_EX | LOCK_NB)"
            script = f"from fcntl import *; from sys import argv; {attempt}"
            result = execute(sys.executable, "-c", script, self.root / lock.__name__)
            self.assertIn("BlockingIOError", result.stderr)

    def test_the_counter_files_cannot_be_changed(self) -> None:
        self.mount()
        totals = self.root / ".deltaleaf-emu"
        (self.root / "file").touch()
        self.assertRaises(PermissionError, totals.write_text, "x")
        self.assertRaises(PermissionError, totals.unlink)
        self.assertRaises(PermissionError, (self.root / "file").replace, totals)
        self.assertIn("host_bytes_written 0\n", totals.read_text())
