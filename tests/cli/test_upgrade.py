"""A store of format version 1 in the tool's hands."""

import json
import shutil
from pathlib import Path

from tool import ToolTest

GOLDEN = Path(__file__).parent.parent / "golden"


class Upgrade(ToolTest):
    def setUp(self):
        super().setUp()
        shutil.copy(GOLDEN / "v1-crashed.dl", self.folder / "s")

    def version(self):
        return json.loads(self.output("stat", "s", "--json"))["format_version"]

    def test_reading_and_a_refused_write_change_nothing(self):
        self.assertEqual(self.version(), 1)
        self.refused("put", "s", "key", "value", "--no-upgrade", naming="version 1")
        self.assertEqual((self.folder / "s").read_bytes(), (GOLDEN / "v1-crashed.dl").read_bytes())

    def test_the_first_write_announces_it(self):
        self.assertIn(b"from format version 1 to 2", self.tool("put", "s", "key", "value").stderr)
        self.assertEqual(self.version(), 2)
        self.output("put", "s", "key", "again")

    def test_the_way_back_is_a_dump_as_release_1_wrote_it(self):
        self.tool("del", "s", "no such key", "--force")
        self.assertEqual(self.version(), 2)
        self.assertEqual(self.tool("dump", "s").stdout, (GOLDEN / "v1.dump").read_bytes())
