"""Moves data to and from LMDB, Berkeley DB, RocksDB and WiredTiger with their own tools."""

import re
import shutil
import subprocess
import unittest
from pathlib import Path

from tool import AWKWARD, HEADER, PROGRAM, ToolTest, numbered, parse, section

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

    def test_a_backslash_in_a_name_stands_for_itself(self):
        self.round_trip({b"a\\41": {b"k": b"v"}})


@needs("db_load")
class BerkeleyDb(ToolTest):
    def db_load(self, records, settings, name=None):
        self.call("db_load", "there", stdin=section(records, name).replace(b"type=btree", settings))

    def db_dump(self, *flags):
        return self.call("db_dump", *flags, "there").stdout

    def test_trees_and_hash_tables_load_under_their_names(self):
        records = AWKWARD | numbered(500)
        self.db_load(records, b"type=hash\nh_ffactor=8\nchksum=1", b"caf\\c3\\a9")
        self.db_load(records, b"type=btree\nrecnum=1\nbt_minkey=3", b"back\\\\41")
        for store, flags in (("hex", []), ("printed", ["-p"])):
            self.load(self.db_dump(*flags), store=store)
            self.assertEqual(self.contents(store), {"café".encode(): records, b"back\\41": records})

    def test_duplicates_are_refused_by_name(self):
        self.db_load({b"a": b"1"}, b"type=hash\nduplicates=1")
        self.refused("load", "s", "-", stdin=self.db_dump(), naming="duplicates=1")

    def test_numbered_records_need_their_keys(self):
        self.call("db_load", "-T", "-t", "recno", "there", stdin=b"one\ntwo\n")
        self.refused("load", "s", "-", stdin=self.db_dump(), naming="recno.*db_dump -k")
        self.load(self.db_dump("-k"))
        self.assertEqual(self.contents(), {None: {b"1": b"one", b"2": b"two"}})


@needs("ldb")
class RocksDb(ToolTest):
    def ldb(self, *arguments, **options):
        return self.call("ldb", "--db=there", *arguments, **options).stdout

    def ldb_load(self, records, *flags):
        lines = [f"0x{key.hex()} ==> 0x{value.hex()}\n" for key, value in records.items()]
        self.ldb(*flags, "load", "--hex", "--create_if_missing", stdin="".join(lines).encode())

    def check_that_damage_fails_the_load(self, pattern, naming):
        self.output("load", "whole", "there")
        self.assertTrue(self.contents("whole") == {None: numbered(5000)})
        file = max((self.folder / "there").glob(pattern), key=lambda path: path.stat().st_size)
        content = bytearray(file.read_bytes())
        content[len(content) // 2] ^= 1
        file.write_bytes(content)

        self.refused("load", "s", "there", naming=naming)
        self.assertFalse((self.folder / "s").exists())
        self.output("put", "s", "key000000", "mine")
        self.refused("load", "s", "there", naming=naming)
        self.assertEqual(self.contents(), {None: {b"key000000": b"mine"}})

    def test_a_damaged_table_file_fails_the_load(self):
        self.ldb_load(numbered(5000))
        self.ldb("compact")
        self.check_that_damage_fails_the_load("*.sst", "(?s)Corruption.*ldb scan.*failed")

    def test_a_damaged_wal_fails_the_load(self):
        self.ldb_load(numbered(5000))
        self.check_that_damage_fails_the_load("*.log", r"\d+\.log.*Corruption")

    def test_a_folder_loads_with_every_column_family_and_stays_as_it_was(self):
        records = {**AWKWARD, b"": b"no key", b"long": b"v" * 300_000}
        self.ldb_load(records)
        for name in ("my users", "empty"):
            self.ldb("create_column_family", name)
        self.ldb_load(numbered(3), "--column_family=my users")
        files = {path: path.read_bytes() for path in (self.folder / "there").iterdir()}
        self.output("load", "s", "there")
        self.assertEqual(self.contents(), {None: records, b"my users": numbered(3), b"empty": {}})
        self.assertEqual({p: p.read_bytes() for p in (self.folder / "there").iterdir()}, files)
        self.refused("load", "s", "there", "--tree", "t", naming="merge")

    def test_a_merge_operator_that_ldb_lacks_brings_a_warning(self):
        self.ldb_load(numbered(3))
        options = max((self.folder / "there").glob("OPTIONS-*"))
        options.write_text(re.sub("merge_operator=.*", "merge_operator=Mine", options.read_text()))
        self.assertRegex(self.tool("load", "s", "there").stderr, rb"warning: .*operator 'Mine'")

    def test_a_folder_that_cannot_be_read_is_named(self):
        self.refused("load", "s", ".", naming="CURRENT")
        self.ldb_load(numbered(3))
        without_ldb = self.call("env", "PATH=there", PROGRAM, "load", "s", "there", status=2)
        self.assertIn(b"cannot run ldb", without_ldb.stderr)
        (self.folder / "there" / "CURRENT").write_text("MANIFEST-000099\n")
        self.refused("load", "s", "there", naming="ldb .* failed")

    def test_a_hex_dump_loads_and_a_plain_one_is_refused(self):
        self.ldb_load(AWKWARD)
        self.load(self.ldb("dump", "--hex"))
        self.assertEqual(self.contents(), {None: AWKWARD})
        self.refused("load", "s", "-", stdin=self.ldb("dump"), naming="--hex")
        nothing = self.ldb("dump", "--hex", "--from=0xffffff")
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
