"""Runs the deltaleaf program in a scratch folder, and reads and writes its dumps."""

import os
import subprocess
import tempfile
import unittest
from pathlib import Path

PROGRAM = Path(os.environ["DELTALEAF_BIN"]) / "deltaleaf"
HEADER = b"VERSION=3\nformat=bytevalue\ntype=btree\nHEADER=END\n"

# Each has tripped some text format.
AWKWARD = {
    b"\x00": b"\x00zero\x00",
    b" lead": b"trail ",
    b"DATA=END": b"HEADER=END",
    b"a ==> b": b"line\nbreak\r\n",
    b"back\\slash": b"\x01\\\\5c\\",
    b"empty": b"",
    b"k" * 511: bytes(range(256)),
    "é".encode(): b"\xef\xbb\xbf",
    b"\xff\xff": b"\xff",
}


def section(records, name=None):
    """One tree in the format of mdb_dump."""
    header = HEADER.replace(b"type=", b"database=" + name + b"\ntype=") if name else HEADER
    lines = [f" {key.hex()}\n {value.hex()}\n" for key, value in sorted(records.items())]
    return header + "".join(lines).encode() + b"DATA=END\n"


def parse(dump):
    """The records of each tree in a hex dump, under None for the default tree."""
    trees = {}
    lines = iter(dump.split(b"\n")[:-1])
    for first in lines:
        header = dict(line.split(b"=", 1) for line in [first, *iter(lines.__next__, b"HEADER=END")])
        items = [bytes.fromhex(line.decode()) for line in iter(lines.__next__, b"DATA=END")]
        trees[header.get(b"database")] = dict(zip(items[::2], items[1::2], strict=True))
    return trees


def numbered(count):
    return {b"key%06d" % i: b"value of %06d " % i * 4 for i in range(count)}


class ToolTest(unittest.TestCase):
    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name)

    def call(self, *command, stdin=b"", status=0):
        result = subprocess.run(
            command, input=stdin, cwd=self.folder, capture_output=True, timeout=200
        )
        self.assertEqual(result.returncode, status, f"{command}: {result.stderr!r}")
        return result

    def tool(self, *arguments, **options):
        return self.call(PROGRAM, *arguments, **options)

    def output(self, *arguments, **options):
        """The output of a run that must have nothing to say on stderr."""
        result = self.tool(*arguments, **options)
        self.assertEqual(result.stderr, b"")
        return result.stdout

    def refused(self, *arguments, naming, status=2, stdin=b""):
        result = self.tool(*arguments, stdin=stdin, status=status)
        self.assertEqual(result.stdout, b"")
        self.assertRegex(result.stderr.decode(), naming)

    def load(self, dump, *flags, store="s"):
        return self.output("load", store, "-", *flags, stdin=dump)

    def contents(self, store="s"):
        return parse(self.tool("dump", store).stdout)
