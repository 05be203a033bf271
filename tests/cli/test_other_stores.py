"""Moves data to and from LMDB, RocksDB and WiredTiger with their own tools."""

import shutil
import subprocess
import unittest
from pathlib import Path

from tool import AWKWARD, HEADER, ToolTest, numbered, parse, section

WORDS = Path("/usr/share/dict/words")
# Without it, mdb_load stops at 1 MiB.
ROOMY = b"mapsize=1073741824\nHEADER=END"


def needs(program):
    return unittest.skipUnless(shutil.which(program), f"needs {program}")


@needs("mdb_load")
class Lmdb(ToolTest):
    def mdb_load(self, name, dump):
        (self.folder / name).mkdir()
        self.assertEqual(self.call("mdb_load", name, stdin=dump).stderr, b"")

    def mdb_dump(self, *arguments):
        return self.call("mdb_dump", *arguments).stdout

    def round_trip(self, trees):
        """From LMDB into deltaleaf, and back into a new LMDB."""
        flags = [] if None in trees else ["-a"]
        source = b"".join(section(records, name) for name, records in trees.items())
        self.mdb_load("there", source.replace(b"HEADER=END", ROOMY, 1))
        self.load(self.mdb_dump(*flags, "there"))
        self.mdb_load("back", self.output("dump", "s"))
        self.assertTrue(parse(self.mdb_dump(*flags, "back")) == trees)

    @unittest.skipUnless(WORDS.exists(), f"needs {WORDS}")
    def test_the_word_list_comes_back_unchanged(self):
        words = WORDS.read_bytes().splitlines()
        self.assertGreater(len(words), 10_000)
        self.round_trip({None: {word: b"%d" % line for line, word in enumerate(words)}})

    @needs("dpkg-query")
    def test_debian_s_package_index_comes_back_unchanged(self):
        stanzas = subprocess.check_output(["dpkg-query", "--status"]).strip().split(b"\n\n")
        packages = {stanza.split()[1]: stanza for stanza in stanzas}
        self.assertIn(b"dpkg", packages)
        self.round_trip({None: packages})

    def test_named_databases_come_back_unchanged(self):
        self.round_trip({b"awkward one": AWKWARD, b"big": numbered(2000), b"empty": {}})

    def test_mdb_load_reads_backslashes_and_the_default_tree_beside_named_ones(self):
        self.load(section(AWKWARD) + section(AWKWARD, b"t"))
        self.mdb_load("back", self.output("dump", "s", "--print"))
        self.assertEqual(parse(self.mdb_dump("-a", "back")), {b"t": AWKWARD})
        main = parse(self.mdb_dump("back"))[None]
        del main[b"t"]
        self.assertEqual(main, AWKWARD)

    def test_a_printed_dump_loads_with_a_warning(self):
        records = {b"a": b"\x00\xff text"}
        self.mdb_load("there", section(records))
        result = self.tool("load", "s", "-", stdin=self.mdb_dump("-p", "there"))
        self.assertIn(b"ambiguous", result.stderr)
        self.assertEqual(self.contents(), {None: records})

    def test_a_dump_that_leaves_out_named_databases_brings_a_warning(self):
        for count in (0, 1, 5000):
            self.mdb_load(f"there{count}", section(numbered(count), b"inner"))
            result = self.tool("load", "s", "-", stdin=self.mdb_dump(f"there{count}"))
            self.assertRegex(result.stderr, rb"'inner'.*mdb_dump -a")

    def test_dupsort_is_refused_by_name(self):
        header = HEADER.replace(b"HEADER", b"database=d\ndupsort=1\nHEADER")
        self.mdb_load("there", header + b" 61\n 31\n 61\n 32\nDATA=END\n")
        self.refused("load", "s", "-", stdin=self.mdb_dump("-a", "there"), naming="dupsort")


@needs("ldb")
class RocksDb(ToolTest):
    def test_a_hex_dump_loads_and_a_plain_one_is_refused(self):
        lines = [f"0x{key.hex()} ==> 0x{value.hex()}\n" for key, value in AWKWARD.items()]
        ldb = ("ldb", "--db=there")
        self.call(*ldb, "load", "--hex", "--create_if_missing", stdin="".join(lines).encode())
        self.load(self.call(*ldb, "dump", "--hex").stdout)
        self.assertEqual(self.contents(), {None: AWKWARD})
        self.refused("load", "s", "-", stdin=self.call(*ldb, "dump").stdout, naming="--hex")
        nothing = self.call(*ldb, "dump", "--hex", "--from=0xffffff").stdout
        self.assertIn(b"loaded 0 records", self.load(nothing))


@needs("wt")
class WiredTiger(ToolTest):
    def wt_dump(self, table, formats, records, *flags):
        """Loads the records into a new table, and dumps that."""
        self.call("wt", "create", "-c", formats, "table:" + table)
        items = "".join(f"{key.hex()}\n{value.hex()}\n" for key, value in records.items())
        empty = self.call("wt", "dump", "-x", "table:" + table).stdout
        self.call("wt", "load", stdin=empty + items.encode())
        return self.call("wt", "dump", *flags, "table:" + table).stdout

    def test_raw_tables_load_from_both_formats(self):
        for table, flags in (("printed", []), ("hex", ["-x"])):
            dump = self.wt_dump(table, "key_format=u,value_format=u", AWKWARD, *flags)
            self.load(dump, "--tree", table)
        self.assertEqual(self.contents(), {b"hex": AWKWARD, b"printed": AWKWARD})

    def test_strings_lose_their_zero_byte(self):
        stored = {b"a\\b\0": b"x y\0", b"empty\0": b"\0"}
        self.load(self.wt_dump("t", "key_format=S,value_format=S", stored))
        self.assertEqual(self.contents(), {None: {b"a\\b": b"x y", b"empty": b""}})

    def test_packed_formats_are_refused_by_name(self):
        dump = self.wt_dump("t", "key_format=S,value_format=Si", {})
        self.refused("load", "s", "-", stdin=dump, naming="value_format=Si")
