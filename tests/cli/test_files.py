"""The files that the tool makes, and removing ranges."""

import os
import signal
import subprocess

from tool import HEADER, PROGRAM, ToolTest, numbered, section


class RangeRemoval(ToolTest):
    def test_del_removes_what_scan_shows_for_the_same_flags(self) -> None:
        keys = [b"\x00", b"a", b"a\xff", b"a\xff\xff", b"ab", b"b", b"c", b"\xff", b"\xff\x01"]
        records = dict.fromkeys(keys, b"value")
        for flags, removed in [
            ("--prefix 61", 4),
            ("--prefix 61ff", 2),
            ("--prefix ff", 2),
            ("--from 62", 4),
            ("--to 62", 5),
            ("--from 6162 --to 63", 4),
            ("--prefix 61 --from 6162 --to 61ffff", 2),
            ("--prefix 61 --from 63", 0),
        ]:
            self.load(section(records) + section(records, b"other"))
            shown = self.output("scan", "s", "--hex", "--keys", *flags.split()).decode().split()
            self.assertEqual(len(shown), removed, flags)
            self.output("del", "s", "--hex", *flags.split())
            kept = {key: value for key, value in records.items() if key.hex() not in shown}
            self.assertEqual(self.contents(), {None: kept, b"other": records}, flags)
        self.output("del", "s", "--all", "--tree", "other")
        self.assertEqual(self.contents(), {None: records, b"other": {}})

    def test_a_doubtful_range_removes_nothing(self) -> None:
        self.load(section(numbered(3)))
        self.refused("del", "s", naming="KEY is required")
        self.refused("del", "s", "--prefix", "", naming="--prefix is empty.*--all")
        self.refused("del", "s", "--from", "", naming="--from is empty")
        self.refused("del", "s", "--from", "z", "--to", "a", naming="--to sorts before --from")
        self.refused("del", "s", "key", "--prefix", "k", naming="excludes")
        self.refused("del", "s", "--all", "--to", "k", naming="excludes")
        self.assertEqual(self.contents(), {None: numbered(3)})


class Files(ToolTest):
    def setUp(self) -> None:
        super().setUp()
        self.addCleanup(os.umask, os.umask(0o022))

    def mode(self, name: str) -> int:
        return (self.folder / name).stat().st_mode & 0o777

    def test_mode_sets_the_permissions_of_a_new_store_only(self) -> None:
        self.output("put", "usual", "k", "v")
        self.output("put", "usual", "k", "v", "--mode", "600")
        self.load(section(numbered(3)), "--mode", "0640")
        self.assertEqual((self.mode("usual"), self.mode("s")), (0o644, 0o640))
        for bad in ["8", "1000", "rw", "6x", "99999999999"]:
            self.refused("put", "new", "k", "v", "--mode", bad, naming="--mode.*octal")

    def interrupt_a_load(self, number: int) -> None:
        with subprocess.Popen(
            [PROGRAM, "load", "s", "-"],
            stdin=subprocess.PIPE,
            cwd=self.folder,
            preexec_fn=lambda: signal.signal(number, signal.SIG_DFL),
        ) as load:
            assert load.stdin is not None
            # This is far more than a pipe holds, so the load is under way when the write returns.
            load.stdin.write(HEADER + b"".join(b" %08x\n 00\n" % i for i in range(100_000)))
            load.stdin.flush()
            self.assertTrue((self.folder / "s").exists())
            load.send_signal(number)
            self.assertEqual(load.wait(), -number)

    def test_an_interrupted_load_leaves_no_new_store_and_spares_an_old_one(self) -> None:
        for number in [signal.SIGINT, signal.SIGTERM, signal.SIGHUP]:
            self.interrupt_a_load(number)
            self.assertEqual(os.listdir(self.folder), [])
        self.load(section(numbered(3)))
        self.interrupt_a_load(signal.SIGINT)
        self.assertEqual(self.contents(), {None: numbered(3)})

    def test_a_load_with_no_room_for_a_store_leaves_no_file(self) -> None:
        dump = section(numbered(3))
        self.call("prlimit", "--fsize=4096", PROGRAM, "load", "s", "-", stdin=dump, status=2)
        self.assertEqual(os.listdir(self.folder), [])
