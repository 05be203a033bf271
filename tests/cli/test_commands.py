"""Every command but load, as a user runs it."""

import json
import os
import pty
import random
import re
import subprocess

from tool import AWKWARD, PROGRAM, ToolTest, numbered, section

COMMANDS = "put get del scan drop load dump stat verify backup salvage compact shrink inspect"
COMMANDS += " restore backups prune"


class Usage(ToolTest):
    def test_every_command_has_help_with_examples(self):
        self.assertRegex(self.output("--version"), rb"^deltaleaf \d+\.\d+\.\d+\n$")
        self.assertIn(b"Examples:", self.output("--help"))
        for command in COMMANDS.split():
            self.assertRegex(self.output(command, "--help").decode(), f"(?s)Examples:.*{command}")

    def test_mistakes_are_named_and_create_nothing(self):
        self.refused(naming="no command")
        self.refused("gte", "s", "k", naming="unknown command gte")
        self.refused("put", "s", "k", naming="VALUE")
        self.refused("put", "s", "k", "v", "--bogus", naming="--bogus")
        self.refused("put", "s", "k", "v", "--memory", "lots", naming="--memory.*lots")
        self.refused("put", "s", "k", "v", "--memory", "1k", naming="--memory.*512 KiB")
        self.refused("put", "s", "k", "v", "--page-size", "5k", naming="--page-size")
        self.refused("put", "s", "k" * 1025, "v", naming="1024")
        self.refused("put", "s", "--hex", "6g", "00", naming="KEY.*6g")
        self.refused("put", "s", "k", "--file", "absent", naming="absent")
        for command in ("get s k", "del s k", "scan s", "dump s", "stat s", "verify s", "shrink s"):
            self.refused(*command.split(), naming="deltaleaf: ")
        self.assertEqual(os.listdir(self.folder), [])

    def test_another_program_s_file_is_left_alone(self):
        notes = b"my notes\n" * 1000
        (self.folder / "notes").write_bytes(notes)
        self.refused("put", "notes", "k", "v", "--erase", naming="notes")
        self.refused("load", "notes", "-", stdin=section({}), naming="notes")
        self.assertEqual((self.folder / "notes").read_bytes(), notes)

    def test_a_full_output_is_an_error(self):
        self.output("put", "s", "k", "v")
        with open("/dev/full", "wb") as full:
            result = subprocess.run(
                [PROGRAM, "dump", self.folder / "s"], stdout=full, stderr=subprocess.PIPE
            )
        self.assertEqual(result.returncode, 2)
        self.assertIn(b"No space left", result.stderr)


class Records(ToolTest):
    def test_put_get_and_del(self):
        self.assertEqual(self.output("put", "s", "key", "value"), b"")
        self.assertEqual(self.output("get", "s", "key"), b"value\n")
        self.output("del", "s", "key")
        self.refused("get", "s", "key", naming="not found", status=1)
        self.refused("del", "s", "key", naming="not found", status=1)
        self.output("del", "s", "key", "--force")

    def test_arguments_are_taken_as_typed(self):
        for text in ("", "get", "[a,b]", "{}", "-5", "a\\00 b", "é"):
            self.output("put", "s", text, text)
            self.assertEqual(self.output("get", "s", text, "--raw"), text.encode())
        self.output("put", "s", "--", "--help", "++")
        self.assertEqual(self.output("get", "s", "--", "--help"), b"++\n")

    def test_binary_keys_and_values(self):
        self.output("put", "s", "--hex", "0x00FF", "0a5c")
        self.assertEqual(self.output("get", "s", "--hex", "00ff"), b"0a5c\n")
        self.assertEqual(self.output("scan", "s"), b"\\00\\ff\t\\0a\\5c\n")
        self.assertEqual(self.output("get", "s", "--escaped", "\\00\\ff", "--raw"), b"\n\\")
        large = random.Random(1).randbytes(3 << 20)
        self.output("put", "s", "large", "--file", "-", stdin=large)
        self.assertEqual(self.output("get", "s", "large", "--raw"), large)

    def test_scan_takes_bounds_and_a_direction(self):
        self.load(section(dict.fromkeys((b"a", b"b1", b"b2", b"b3", b"c"), b"v")))
        for flags, keys in {
            "": b"a b1 b2 b3 c",
            "--prefix b": b"b1 b2 b3",
            "--from b2 --to c": b"b2 b3",
            "--prefix b --reverse --limit 2": b"b3 b2",
            "--hex --from 63": b"63",
            "--limit 0": b"",
        }.items():
            shown = self.output("scan", "s", "--keys", *flags.split())
            self.assertEqual(shown.split(), keys.split(), flags)

    def test_named_trees_are_apart(self):
        self.output("put", "s", "k", "1")
        self.output("put", "s", "k", "2", "--tree", "t")
        self.assertEqual(self.contents(), {None: {b"k": b"1"}, b"t": {b"k": b"2"}})
        self.output("drop", "s", "t")
        self.refused("get", "s", "k", "--tree", "t", naming="tree")
        self.assertEqual(self.contents(), {None: {b"k": b"1"}})


class Upkeep(ToolTest):
    def test_stat_describes_the_store(self):
        self.load(section(AWKWARD, b'"\xff'), "--page-size", "8k", "--log-blocks", "1")
        stat = json.loads(self.output("stat", "s", "--json", "--count"))
        self.assertEqual((stat["page_size"], stat["log_blocks"]), (8192, 1))
        self.assertEqual((stat["trees"], stat["records"]), (['"\\ff'], len(AWKWARD)))
        self.assertEqual(stat["space"]["total"], (self.folder / "s").stat().st_size)
        self.assertIsNone(json.loads(self.output("stat", "s", "--json"))["records"])
        self.assertIn(b"8 KiB page, 1 log block\n", self.output("stat", "s"))

    def test_reading_changes_nothing_and_a_backup_is_equal(self):
        self.load(section(numbered(2000)) + section(AWKWARD, b"t"))
        before = (self.folder / "s").read_bytes()
        self.output("backup", "s", "copy")
        self.assertIn(b"ok: 2009 records", self.output("verify", "copy"))
        self.assertEqual(self.output("dump", "copy"), self.output("dump", "s"))
        self.refused("backup", "copy", "s", naming="exists")
        self.assertIn(b"lost 0 key ranges", self.output("salvage", "s", "salvaged"))
        self.assertEqual((self.folder / "s").read_bytes(), before)

    def test_a_backup_converts_between_the_layouts(self):
        self.output("put", "s", "key", "x" * 2000, "--compression", "lz4")
        self.assertRegex(self.output("stat", "s"), rb"compression +lz4")
        for source, copy, layout in (("s", "a", "none"), ("a", "b", "zstd")):
            self.output("backup", source, copy, "--compression", layout)
            self.assertEqual(json.loads(self.output("stat", copy, "--json"))["compression"], layout)
            self.assertEqual(self.output("get", copy, "key"), self.output("get", "s", "key"))
        self.output("backup", "b", "c")
        self.assertRegex(self.output("stat", "c"), rb"compression +zstd")
        self.refused("put", "new", "key", "value", "--compression", "gzip", naming="zstd")

    def test_compact_leaves_no_log(self):
        self.load(section(numbered(100)))
        self.output("put", "s", "key", "value")
        self.assertIn(b"log block 1", self.output("inspect", "s", "key"))
        before = self.contents()
        self.output("compact", "s")
        self.assertNotIn(b"log block 1", self.output("inspect", "s", "key"))
        self.assertEqual(self.contents(), before)

    def test_shrink_returns_the_space_of_a_dropped_tree(self):
        self.load(section(numbered(100_000), b"big") + section(AWKWARD, b"small"))
        before = (self.folder / "s").stat().st_size
        self.output("drop", "s", "big")
        self.output("shrink", "s")
        self.assertLess((self.folder / "s").stat().st_size, before / 2)
        self.assertEqual(self.contents(), {b"small": AWKWARD})

    def test_inspect_shows_the_page_its_deltas_and_zeros(self):
        self.load(section(numbered(100)))
        self.output("put", "s", "key000007", "changed")
        self.output("del", "s", "key000008")
        shown = self.output("inspect", "s", "key000007").decode()
        self.assertRegex(shown, r"page at block \d+\n.* 100 records in")
        self.assertRegex(shown, r"(?s)log block 1 .*put key000007 = changed\n.*remove key000008\n")
        used, zeros = re.search(r"deltas? in (\d+) B, and (\d+) B of zeros", shown).groups()
        self.assertEqual(int(used) + int(zeros), 4096)

    def test_damage_is_found_and_salvage_names_all_that_is_lost(self):
        records = numbered(5000)
        self.load(section(records))
        damaged = (self.folder / "s").read_bytes().replace(b"value of 002500", b"value of 002599")
        (self.folder / "s").write_bytes(damaged)

        self.assertIn(b"damaged: ", self.tool("verify", "s", status=1).stdout)
        self.refused("get", "s", "key002500", naming="block", status=1)
        self.assertNotIn(b"DATA=END", self.tool("dump", "s", status=1).stdout)
        report = self.tool("salvage", "s", "copy", status=1).stdout
        [(begin, end)] = re.findall(rb"from '(.*?)' up to but not including '(.*?)'", report)
        kept = {key: value for key, value in records.items() if not begin <= key < end}
        self.assertGreater(len(kept), 4500)
        self.assertEqual(self.contents("copy"), {None: kept})
        self.assertEqual((self.folder / "s").read_bytes(), damaged)


class WhileLoading(ToolTest):
    def start_load(self, **options):
        """Returns once the load holds the store, with far more than a pipe holds behind it."""
        load = subprocess.Popen(
            [PROGRAM, "load", "s", "-", "--memory", "1M"],
            cwd=self.folder,
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            **options,
        )
        self.addCleanup(load.wait)
        self.addCleanup(load.stdin.close)
        self.addCleanup(load.kill)
        load.stdin.write(section(numbered(50_000)).removesuffix(b"DATA=END\n"))
        load.stdin.flush()
        return load

    def test_beside_a_writer_every_command_that_reads_works(self):
        self.output("put", "s", "k", "mine")
        self.start_load()
        self.refused("put", "s", "k", "v", naming="one writer at a time")
        self.assertEqual(self.output("get", "s", "k"), b"mine\n")
        self.assertIn(b'\ndeltaleaf_tree_keys{tree=""} 1\n', self.output("stat", "s", "--prometheus"))
        for command in ("scan s", "stat s", "estimate s", "verify s", "inspect s", "salvage s a"):
            self.tool(*command.split())
        self.tool("backup", "s", "b")
        self.tool("backup", "s", "folder", "--incremental")
        self.tool("restore", "folder", "c")
        for store in "sabc":
            self.assertEqual(self.contents(store), {None: {b"k": b"mine"}})

    def test_a_killed_load_leaves_the_store_as_it_was(self):
        self.output("put", "s", "key000001", "mine")
        load = self.start_load()
        load.kill()
        load.wait()
        self.assertEqual(self.contents(), {None: {b"key000001": b"mine"}})
        self.output("verify", "s")

    def test_a_terminal_sees_progress(self):
        screen, terminal = pty.openpty()
        self.addCleanup(os.close, screen)
        self.addCleanup(os.close, terminal)
        self.start_load(stderr=terminal)
        self.assertRegex(os.read(screen, 4096), rb"\rloading: \d")
