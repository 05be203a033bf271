"""Incremental backups and streams, through the tool."""

import json
import os
import pty
import shutil
import subprocess
from pathlib import Path

from tool import AWKWARD, PROGRAM, ToolTest, numbered, section

GOLDEN = Path(__file__).resolve().parents[1] / "golden"


class Backups(ToolTest):
    def setUp(self):
        super().setUp()
        self.load(section(numbered(3000)) + section(AWKWARD, b"awkward"))

    def back_up(self, *flags, store="s"):
        return self.output("backup", store, "b", "--incremental", *flags).decode()

    def listed(self):
        return json.loads(self.output("backups", "b", "--json"))

    def names(self):
        return sorted(path.name for path in self.folder.iterdir())

    def test_any_backup_of_a_folder_restores(self):
        states = []
        for number in range(1, 4):
            self.output("put", "s", f"key00{number}000", "changed")
            self.assertRegex(self.back_up(), rf"^backup {number}: wrote .*, and needs .* in all\n$")
            states.append(self.contents())
        first, second, _ = self.listed()
        self.assertEqual(first["added_bytes"], first["bytes"])
        self.assertLess(second["added_bytes"], first["bytes"] / 100)
        self.assertRegex(self.output("backups", "b").decode(), rf"\n +1  {first['made_at']} ")

        self.assertRegex(self.output("prune", "b", "--keep", "2"), b"^freed ")
        self.assertRegex(self.output("verify", "b"), b"^ok: 2 backups, ")
        self.assertRegex(self.output("restore", "b", "r"), b"^restored backup 3 of ")
        self.assertEqual(self.contents("r"), states[2])
        self.refused("restore", "b", "r", "--id", "2", naming="r exists.*--replace")
        self.output("restore", "b", "r", "--id", "2", "--replace", "--compression", "lz4")
        self.assertEqual(self.contents("r"), states[1])
        self.assertIn(b"lz4", self.output("stat", "r"))
        self.refused("restore", "b", "gone", "--id", "1", naming="no backup 1; its oldest is 2")
        self.output("prune", "b", "--id", "3")
        self.assertEqual([backup["id"] for backup in self.listed()], [2])

    def test_a_restored_copy_adopts_the_folder_only_when_told_to(self):
        self.back_up()
        self.output("restore", "b", "r")
        self.refused("backup", "r", "b", "--incremental", naming="another store.*with --adopt")
        self.back_up("--adopt", store="r")
        self.back_up("--full", store="r")
        first, adopted, full = self.listed()
        self.assertLess(adopted["added_bytes"], first["bytes"] / 100)
        self.assertEqual(full["added_bytes"], full["bytes"])

    def test_damage_is_named_and_replaces_nothing(self):
        self.back_up()
        piece = self.folder / "b/000001/1.keys"
        piece.write_bytes(piece.read_bytes().replace(b"value of 002999", b"value of 002990"))
        before = (self.folder / "s").read_bytes()
        self.refused("restore", "b", "s", "--replace", naming="b/000001/1.keys is damaged", status=1)
        self.assertEqual((self.folder / "s").read_bytes(), before)
        self.assertEqual(self.names(), ["b", "s"])
        result = self.tool("verify", "b", status=1)
        self.assertRegex(result.stdout, b"^b/000001/1.keys is damaged")
        self.assertIn(b"damaged backups in b: 1.", result.stderr)

        (self.folder / "b/000001/manifest").unlink()
        self.assertIn(b"manifest is missing", self.tool("backups", "b", status=1).stdout)
        self.assertRegex(self.tool("backup", "s", "b", "--incremental").stderr, b"warning: .*missing")
        self.output("verify", "b", "--id", "2")

    def test_a_stream_goes_through_a_pipe_or_a_file(self):
        self.call("bash", "-o", "pipefail", "-c", '"$0" backup s - | "$0" restore - r', PROGRAM)
        self.assertEqual(self.contents("r"), self.contents())
        self.assertEqual(self.names(), ["r", "s"])
        stream = self.output("backup", "s", "-")
        (self.folder / "saved").write_bytes(stream)
        self.output("restore", "saved", "r", "--replace")
        self.assertEqual(self.contents("r"), self.contents())
        self.refused("restore", "-", "x", stdin=stream[:-9], naming="input: .*cut short", status=1)
        self.refused("restore", "-", "x", naming="is empty", status=1)
        self.refused("restore", "s", "x", naming="s: .*a store's own file", status=1)
        self.assertEqual(self.names(), ["r", "s", "saved"])

    def test_a_stream_that_cannot_be_written_fails(self):
        master, terminal = pty.openpty()
        self.addCleanup(os.close, master)
        with open("/dev/full", "wb") as full, open(terminal, "wb") as screen:
            for output, cause in ((full, b"No space left"), (screen, b"is a terminal")):
                command = [PROGRAM, "backup", "s", "-"]
                result = subprocess.run(
                    command, cwd=self.folder, stdout=output, stderr=subprocess.PIPE, timeout=60
                )
                self.assertEqual(result.returncode, 2)
                self.assertIn(cause, result.stderr)

    def test_mistakes_are_named(self):
        self.back_up()
        for words, naming in {
            "backup s b": "--incremental adds",
            "backup s - --incremental": "needs a folder",
            "backup s c --full": "need --incremental",
            "backup s - --compression zstd": "to restore",
            "backup s b --incremental --compression zstd": "excludes",
            "backup s s --incremental": "s is not a folder",
            "backup s . --incremental": "must be empty",
            "restore nowhere r": "cannot open nowhere",
            "restore b -": "cannot be standard output",
            "verify s --id 1": "s is not a folder",
            "prune b": "--keep or --id",
            "prune b --keep 0": "--keep",
        }.items():
            with self.subTest(words):
                self.refused(*words.split(), naming=naming)
        self.assertEqual(self.names(), ["b", "s"])

    def test_backups_of_format_version_1_restore(self):
        shutil.copytree(GOLDEN / "backups-v1", self.folder / "b")
        self.output("verify", "b")
        self.output("restore", "b", "r")
        self.output("restore", GOLDEN / "backup-v1.stream", "streamed")
        expected = {None: {b"kept": b"1", b"large": b"x" * 20000}, b"named": {b"new": b"3"}}
        self.assertEqual(self.contents("r"), expected)
        self.assertEqual(self.contents("streamed"), expected)
