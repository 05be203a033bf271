"""scan and load with CSV, TSV and JSON Lines, checked against Python's own readers and writers."""

import csv
import io
import json
import os
import random
import re
import subprocess

from tool import AWKWARD, PROGRAM, ToolTest, section

FORMATS = ("csv", "tsv", "jsonl")
SEPARATORS = {"csv": ",", "tsv": "\t"}

TEXTS = {
    " lead": "trail ",
    "007": "-1.5",
    "C:\\Users": "\\00 and \\xyz",
    "a,b;c|d": "tab\there",
    "café": "日本語 🍃",
    "empty": "",
    "it's": "'tis",
    "lines": "one\ntwo\r\n\nfour",
    "quotes": '"start" and 3.5"',
    "sep=;": '{"a": "b ==> c"}',
}
FORMULAS = ["=1+1", "+1", "-2+3", "@SUM(A1)", " =1", "\t=1", "\r=1", '=HYPERLINK("x","y")']

CLEAN = "key,value\na,café\nb,two words\n"
LINES = '{"key":"a","value":"café"}\n{"key":"b","value":"two words"}\n'
RECORDS = {b"a": "café".encode(), b"b": b"two words"}

SAVED = {
    "windows.csv": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "mac.csv": CLEAN.replace("\n", "\r"),
    "no-last-line-break.CSV": CLEAN.rstrip(),
    "semicolons.csv": CLEAN.replace(",", ";"),
    "tabs.csv": CLEAN.replace(",", "\t"),
    "commas.tsv": CLEAN,
    "declared.csv": "\ufeffsep=:\r\n" + CLEAN.replace(",", ":"),
    "blank-rows.csv": '\n,\n"",""\n' + CLEAN.replace("\n", "\n\n,\n  \n"),
    "empty-columns.csv": CLEAN.replace("\n", ",,\n"),
    "header.csv": CLEAN.replace("key,value", " KEY ,Value "),
    "swapped.csv": '"value","key"\n"café","a"\n"two words","b"\n',
    "windows.jsonl": "\ufeff" + LINES.replace("\n", "\r\n\r\n"),
    "spaced.ndjson": ' {"Value": "caf\\u00e9", "KEY": "a"} \n' + LINES.split()[1] + ' words"}',
    "dump.csv": section(RECORDS).decode(),
}

# The file's ending, its bytes, the line to name, and words of the message.
MALFORMED = [
    ("csv", b"a,1\nb,2\n", 1, "names the columns key and value"),
    ("csv", b"\nMy title\nkey,value\n", 2, "'My title'"),
    ("csv", b"key,value,Key\n", 1, "two columns"),
    ("csv", b"sep=;\n;\n", 2, "without a header"),
    ("csv", b'key,value\r\na,"1\r\n2"\r\nb\r\n', 4, "no cell for its value"),
    ("csv", b"key,value\ra,1\rb,1,5\r", 3, "no column for cell 3, '5'"),
    ("csv", b'key,value\na,"1\nb,2\n', 2, "never closes"),
    ("csv", b'key,value\na,"1\nb,"2"\n', 2, "closing quote on line 3"),
    ("csv", CLEAN.encode("cp1252"), 2, "--encoding"),
    ("tsv", CLEAN.encode("utf-16"), 1, "--encoding UTF-16"),
    ("tsv", CLEAN.encode("utf-16-le"), 1, "UTF-16LE"),
    ("csv", b"PK\x03\x04\x14", 1, "workbook"),
    ("csv", b"key,value\n" + b"k" * 1025 + b",v\n", 2, "1024"),
    ("txt", CLEAN.encode(), 1, "--format"),
    ("jsonl", LINES.encode()[:-5], 2, "missing closing quote"),
    ("jsonl", LINES.encode("cp1252"), 1, "UTF-8"),
    ("jsonl", LINES.encode().replace(b"\n", b""), 1, "one whole object"),
    ("jsonl", LINES.encode().replace(b"\n", b"\0"), 1, "zero byte"),
    ("jsonl", b'{\n"key": "a"}', 1, "one whole object"),
    ("jsonl", b'[{"key":"a","value":"b"}]', 1, "array"),
    ("jsonl", b'"a"', 1, "expected an object"),
    ("jsonl", b'\n{"key":"a"}', 2, 'no member "value"'),
    ("jsonl", b'{"key":"a","value":null}', 1, "value is null"),
    ("jsonl", b'{"key":"a","value":{"key":"b"}}', 1, "value is an object"),
    ("jsonl", b'{"key":"a","value":"1","value":"2"}', 1, "two members"),
    ("jsonl", b'{"key":"' + b"k" * 1025 + b'","value":""}', 1, "1024"),
]


def encoded(texts):
    return {key.encode(): value.encode() for key, value in texts.items()}


def read_rows(table, form):
    if form == "jsonl":
        return [json.loads(line) for line in table.splitlines()]
    return list(csv.DictReader(io.StringIO(table.decode(), newline=""), delimiter=SEPARATORS[form]))


def write_rows(rows, form):
    if form == "jsonl":
        return "".join(json.dumps(row) + "\n" for row in rows).encode()
    text = io.StringIO()
    writer = csv.DictWriter(text, ["key", "value"], delimiter=SEPARATORS[form])
    writer.writeheader()
    writer.writerows(rows)
    return text.getvalue().encode()


class Scan(ToolTest):
    def test_any_bytes_come_back(self):
        choose = random.Random(1)
        parts = [
            b"'",
            b"=",
            b"-",
            b"5",
            b"\\x",
            b"00",
            b'"',
            b",",
            b" ",
            b"\t",
            b"\r",
            b"\n",
            b"\xff",
        ]
        cells = [b"".join(choose.choices(parts, k=choose.randrange(5))) for _ in range(6000)]
        records = dict(zip(cells[::2], cells[1::2], strict=True)) | AWKWARD | encoded(TEXTS)
        records |= {b"": b"", b"\xff" * 1024: choose.randbytes(300_000), b"t": b'"\r\n' * 100_000}
        records[b"long"] = 'é"'.encode() * 100_000
        self.load(section(records))
        for way in ("csv", "tsv", "jsonl", "csv --hex --bom", "tsv --no-formula-guard", "jsonl -x"):
            with self.subTest(way):
                form, *flags = way.split()
                table = self.output("scan", "s", "--format", form, *flags)
                self.load(table, "--format", form, store=way)
                self.assertTrue(self.contents(way) == {None: records})

    def test_other_programs_read_and_write_the_same_text(self):
        rows = [{"key": key, "value": value} for key, value in TEXTS.items()]
        for form in FORMATS:
            with self.subTest(form):
                self.load(write_rows(rows, form), "--format", form, store=form)
                self.assertEqual(self.contents(form), {None: encoded(TEXTS)})
                self.assertEqual(read_rows(self.output("scan", form, "--format", form), form), rows)

    def test_formulas_stay_text_in_a_spreadsheet(self):
        self.load(section({text.encode(): text.encode() for text in FORMULAS}))
        for way, guard in {
            "csv": "'",
            "tsv": "'",
            "csv --no-formula-guard": "",
            "jsonl": "",
        }.items():
            form, *flags = way.split()
            rows = read_rows(self.output("scan", "s", "--format", form, *flags), form)
            cells = [guard + text for text in sorted(FORMULAS)]
            self.assertEqual(rows, [{"key": cell, "value": cell} for cell in cells])

    def test_the_other_flags_apply(self):
        self.load(section({b"a": b"1", b"b1": b"\0\xff", b"b2": b'{"x":1}'}, b"t"))
        for flags, table in {
            "csv --prefix b": b'key,value\nb1,\\x00ff\nb2,"{""x"":1}"\n',
            "tsv --reverse --limit 1": b'key\tvalue\nb2\t{"x":1}\n',
            "csv --keys --bom --to b": b"\xef\xbb\xbfkey\na\n",
            "csv --hex --to 62": b"key,value\n\\x61,\\x31\n",
            "jsonl --keys --to b": b'{"key":"a"}\n',
            "jsonl --prefix b1": b'{"key":"b1","value":"\\\\x00ff"}\n',
        }.items():
            self.assertEqual(self.output("scan", "s", "-t", "t", "--format", *flags.split()), table)
        self.refused("scan", "s", "--format", "xml", naming="csv.tsv.jsonl")
        self.refused("scan", "s", "--bom", naming="--format csv")

    def test_an_empty_tree_comes_back(self):
        self.load(section({}))
        for form in FORMATS:
            table = self.output("scan", "s", "--format", form)
            self.assertIn(b"loaded 0 records", self.load(table, "--format", form))
        self.refused("load", "s", "-", "--format", "csv", naming="empty")


class Load(ToolTest):
    def load_file(self, name, content, *flags):
        """Loads it into a tree of its own, and returns the records and the warnings."""
        (self.folder / name).write_bytes(content)
        warnings = self.tool("load", "s", name, "--tree", name, *flags).stderr
        return self.contents()[name.encode()], warnings.decode()

    def test_files_load_however_they_were_saved(self):
        for name, text in SAVED.items():
            with self.subTest(name):
                self.assertEqual(self.load_file(name, text.encode()), (RECORDS, ""))

    def test_a_named_encoding_is_converted(self):
        long = {b"a": "é🍃".encode() * 20_000}
        table = (b"key\tvalue\r\na\t" + long[b"a"]).decode().encode("utf-16")
        self.assertEqual(self.load_file("a.tsv", table, "--encoding", "UTF-16"), (long, ""))
        western = CLEAN.encode("cp1252")
        self.assertEqual(self.load_file("b.csv", western, "--encoding", "cp1252"), (RECORDS, ""))
        for text, encoding, naming in (
            (table[:-1], "UTF-16", "line 2: .*inside a character"),
            (western, "ASCII", "line 2: .*e9.* is not ASCII"),
            (western, "Klingon", "Klingon"),
        ):
            flags = ("--format", "csv", "--encoding", encoding)
            self.refused("load", "s", "-", *flags, stdin=text, naming=naming)

    def test_raw_cells_keep_their_marks_and_bytes(self):
        records, _ = self.load_file("a.csv", b"key,value\n'=1,\\x00\nb,\xe9\n", "--raw")
        self.assertEqual(records, {b"'=1": b"\\x00", b"b": b"\xe9"})

    def test_json_numbers_keep_their_spelling(self):
        records, _ = self.load_file("a.jsonl", b'{"key":-7,"value":1.50}\n{"key":8,"value":true}')
        self.assertEqual(records, {b"-7": b"1.50", b"8": b"true"})

    def test_what_is_left_out_or_doubtful_brings_a_warning(self):
        for name, text, more, warning in (
            ("a.csv", ",key,note,value\n0,a,x,café\n1,b,y,two words\n", {}, "column 1, 'note'"),
            ("b.csv", 'key, value\na, café\nb, "two words"\n', {}, "spaces"),
            ("c.csv", CLEAN + "key,value\n", {b"key": b"value"}, "line 4: .*second header"),
            ("d.csv", CLEAN + "b,two words\n", {}, "line 4: key 'b' repeats"),
            ("e.jsonl", LINES.replace("}", ',"meta":[{"key":null}]}'), {}, "'meta'"),
        ):
            records, warnings = self.load_file(name, text.encode())
            self.assertEqual(records, RECORDS | more)
            self.assertRegex(warnings, warning)

    def test_a_malformed_table_is_named_by_line_and_changes_nothing(self):
        self.output("put", "s", "a", "mine")
        for ending, content, line, words in MALFORMED:
            with self.subTest(content[:60]):
                (self.folder / f"bad.{ending}").write_bytes(content)
                naming = f"bad.{ending}, line {line}: .*{re.escape(words)}"
                self.refused("load", "s", f"bad.{ending}", naming=naming)
        self.assertEqual(self.contents(), {None: {b"a": b"mine"}})

    def test_an_endless_line_is_refused_early(self):
        for form, start, filler, naming in (
            ("csv", b"", b"k", "too long for a header"),
            ("csv", b"key,value\n", b"k", "key is longer"),
            ("csv", b'key,value\n"', b"k\n", "line 2: .*never closes"),
            ("csv", b"key,value\n", b",", "cells"),
            ("jsonl", b'{"key":"', b"k", "key is longer"),
        ):
            command = [PROGRAM, "load", self.folder / "s", "-", "--format", form]
            pipes = {"stdin": subprocess.PIPE, "stderr": subprocess.PIPE, "bufsize": 0}
            with self.subTest(naming), subprocess.Popen(command, **pipes) as load:
                with self.assertRaises(BrokenPipeError):
                    for piece in [start] + [filler * 65536] * 64:
                        load.stdin.write(piece)
                self.assertRegex(load.stderr.read().decode(), naming)
                self.assertEqual(load.wait(), 2)
        self.assertEqual(os.listdir(self.folder), [])
