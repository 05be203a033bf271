"""The tool empties a store whose file may grow no more."""

import random
import subprocess

from tool import PROGRAM, ToolTest, section

LIMITED = ["prlimit", f"--fsize={24 << 20}", PROGRAM]


class FullDisk(ToolTest):
    def succeeds(self, *arguments: str, stdin: bytes = b"") -> bool:
        """Whether the command finds room. It may fail for no other reason."""
        result = subprocess.run(
            [*LIMITED, *arguments], input=stdin, cwd=self.folder, capture_output=True, timeout=200
        )
        if result.returncode != 0:
            self.assertEqual(result.returncode, 2)
            self.assertRegex(result.stderr.decode(), "full|too large|space")
        return result.returncode == 0

    def fill_up(self) -> None:
        """Loads scattered keys while they fit, and then puts ever smaller large values."""
        dice = random.Random(1)
        for _ in range(100):
            records = {b"k" + dice.randbytes(8): dice.randbytes(300) for _ in range(5000)}
            if not self.succeeds("load", "s", "-", stdin=section(records, b"data")):
                break
        for size in [4 << 20, 1 << 20, 256 << 10, 64 << 10]:
            for number in range(200):
                put = ["put", "s", f"large:{size}:{number}", "--tree", "data", "--file", "-"]
                if not self.succeeds(*put, stdin=dice.randbytes(size)):
                    break
            else:
                self.fail("the file never filled up")

    def test_each_kind_of_removal_makes_room(self) -> None:
        self.fill_up()
        full = (self.folder / "s").read_bytes()
        keys = self.output("scan", "s", "--tree", "data", "--keys", "--hex", "-n", "1").decode()
        for commands in [
            ["drop s data"],
            ["del s --tree data --all"],
            [
                f"del s --tree data --hex {keys}",
                "del s --tree data --prefix k",
                "del s --tree data --from l --to m",
            ],
        ]:
            with self.subTest(commands):
                (self.folder / "s").write_bytes(full)
                for command in commands:
                    self.call(*LIMITED, *command.split())
                self.call(*LIMITED, "put", "s", "new", "--file", "-", stdin=bytes(2 << 20))
                self.assertIn(b"ok: 1 record,", self.output("verify", "s"))
