"""What load takes, and what it refuses, on dumps written here."""

import os
import random
import re

from tool import AWKWARD, HEADER, ToolTest, numbered, section

END = b"DATA=END\n"
PRINT = HEADER.replace(b"bytevalue", b"print")
LDB = b"0x61 ==> 0x6a\n0x62 ==> 0x\nKeys in range: 2\n"
WT = b"WiredTiger Dump (WiredTiger Version 3.2.1)\nFormat=hex\nHeader\ntable:t\n"
WT_RAW = WT + b"key_format=u,lsm=(key_format=r),value_format=u\nData\n"
WT_STRINGS = WT + b'app_metadata="a,key_format=u",key_format=S,value_format=S\nData\n'
RECORDS = {b"a": b"j", b"b": b""}

DUMPS = {
    "lmdb": section(RECORDS),
    "lmdb print": PRINT + b" a\n j\n b\n \n" + END,
    "hash": section(RECORDS).replace(b"btree", b"hash\nh_nelem=2"),
    "ldb": LDB,
    "wt raw": WT_RAW + b"61\n6a\n62\n\n",
    "wt strings": WT_STRINGS + b"6100\n6a00\n6200\n00\n",
    "wt padded": WT_STRINGS.replace(b"=hex", b"=print") + b"a\\00 \nj\\00\nb\\00\n\\00\n  \n",
}

# The dump, the line to name, and words of the message.
MALFORMED = [
    (b"hello\n", 1, "does not start"),
    (section(RECORDS).decode().encode("utf-16"), 1, "UTF-16"),
    (LDB.replace(b"\n", b"\r"), 1, "LF or CRLF"),
    (b"VERSION=4\n", 1, "VERSION=4"),
    (b"VERSION=3\nformat=base64\n", 2, "base64"),
    (b"VERSION=3\n 61\n", 2, "HEADER=END"),
    (b"VERSION=3\nintegerkey=1\n", 2, "integerkey"),
    (b"VERSION=3\nreversekey=1\n", 2, "reversekey"),
    (b"VERSION=3\ndupsort=1\n", 2, "dupsort"),
    (b"VERSION=3\ntype=heap\n", 2, "heap"),
    (HEADER + b" 61\n 6\n" + END, 6, "odd"),
    (HEADER + b" 61\n 6x\n" + END, 6, "6x"),
    (HEADER + b" 61\n" + END, 6, "expected a value"),
    (HEADER + b" 61\n\n 62\n" + END, 6, "start with a space"),
    (HEADER + b" 61\n 62\n", 6, "cut short"),
    (HEADER + b" " + b"61" * 1025 + b"\n 62\n" + END, 5, "1024"),
    (HEADER + b" " + b"61" * 500_000 + b"\n 62\n" + END, 5, "1024"),
    (PRINT + b" a\n C:\\Users\n" + END, 6, "backslash"),
    (section(RECORDS) + b"junk\n", 10, "junk"),
    (section(RECORDS, b"new") + section(RECORDS, b"n" * 512), 15, "511"),
    (LDB.replace(b": 2", b": 3"), 3, "holds 2"),
    (LDB.removesuffix(b"Keys in range: 2\n"), 2, "cut short"),
    (LDB + LDB, 4, "--tree"),
    (LDB.replace(b"0x62", b"0x" + b"62" * 200_000), 2, "1024"),
    (b"0x61 ==> text\n", 1, "--hex"),
    (b"0x61 : 0x62\n", 1, "ldb scan"),
    (WT_RAW + b"61\n", 7, "cut short"),
    (WT_RAW + b"61\n62", 8, "cut short"),
    (WT_RAW + b"61\n62\n\n63\n", 10, "empty line"),
    (WT_STRINGS + b"6100\n62\n", 8, "zero byte"),
    (WT_RAW + WT_RAW, 7, "--tree"),
    (WT + b"collator=mine,key_format=u,value_format=u\nData\n", 5, "collator=mine"),
]


class Load(ToolTest):
    def test_dumps_load_however_they_were_saved(self):
        for name, dump in DUMPS.items():
            saved = {
                "clean": dump,
                "Windows": b"\xef\xbb\xbf" + dump.replace(b"\n", b"\r\n") + b"\r\n\r\n",
                "capitals": dump.replace(b"6a", b"6A") + b"\n",
            }
            for way, text in saved.items():
                with self.subTest(name=name, way=way):
                    self.load(text, store=name + way)
                    self.assertEqual(self.contents(name + way), {None: RECORDS})

    def test_a_malformed_dump_is_named_by_line_and_changes_nothing(self):
        self.output("put", "s", "a", "mine")
        for dump, line, words in MALFORMED:
            with self.subTest(dump=dump[-60:]):
                naming = f"line {line}: .*{re.escape(words)}"
                self.refused("load", "s", "-", stdin=dump, naming=naming)
        self.refused("load", "s", "-", stdin=b"\n", naming="empty")
        self.assertEqual(self.contents(), {None: {b"a": b"mine"}})

    def test_a_late_failure_undoes_more_than_fits_in_memory(self):
        cut = section(numbered(50_000)).removesuffix(END)
        self.refused("load", "s", "-", "--memory", "1M", stdin=cut, naming="line 100004")
        self.assertEqual(os.listdir(self.folder), [])
        self.load(section({b"key000005": b"mine"}))
        self.refused("load", "s", "-", "--memory", "1M", stdin=cut, naming="line 100004")
        self.assertEqual(self.contents(), {None: {b"key000005": b"mine"}})
        self.output("verify", "s")

    def test_a_load_merges_with_what_is_there(self):
        self.load(section({b"a": b"old", b"z": b"kept"}))
        (self.folder / "dump").write_bytes(LDB)
        self.assertEqual(self.output("load", "s", "dump"), b"loaded 2 records into 1 tree\n")
        self.assertEqual(self.contents(), {None: {**RECORDS, b"z": b"kept"}})

    def test_repeated_keys_bring_a_warning(self):
        for keys in (b" 61\n 31\n 61\n 32\n", b" 61\n 31\n 62\n 31\n 61\n 32\n"):
            result = self.tool("load", "s", "-", stdin=HEADER + keys + END)
            self.assertRegex(result.stderr, rb"line \d+: key 'a' .*last value")
            self.assertEqual(self.output("get", "s", "a"), b"2\n")

    def test_tree_renames_one_database_and_never_merges_two(self):
        self.load(section(RECORDS, b"theirs"), "--tree", "ours")
        both = section(AWKWARD, b"one") + section(RECORDS, b"two")
        self.refused("load", "s", "-", "--tree", "ours", stdin=both, naming="merge")
        self.assertEqual(self.contents(), {b"ours": RECORDS})

    def test_both_formats_carry_everything_that_a_store_holds(self):
        large = random.Random(1).randbytes(1 << 20)
        records = {**AWKWARD, b"": b"no key", b"k" * 1024: large, b"t": b"\\" * 200_000}
        self.load((section(records) + section({}, b"t")).replace(b"\n", b"\r\n"))
        self.output("put", "s", "k", "v", "--tree", "two\nlines")
        dumped = self.tool("dump", "s")
        for warning in (b"longer than 511 bytes, and this tree has 2", b"both", b"two\\0alines"):
            self.assertIn(warning, dumped.stderr)

        for store, dump in (("hex", dumped.stdout), ("text", self.tool("dump", "s", "-p").stdout)):
            self.tool("load", store, "-", stdin=dump)
            self.assertEqual(self.contents(store)[None], records)
            self.assertEqual(self.output("get", store, "k", "--tree", "two\nlines"), b"v\n")
            self.assertEqual(self.tool("dump", store).stdout, dumped.stdout)
