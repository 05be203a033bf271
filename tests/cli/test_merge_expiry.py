"""The tool's merges, expiry times, long keys and estimates."""

from tool import ToolTest

HEADER = b"VERSION=3\nformat=print\nHEADER=END\n"


class MergeAndExpiry(ToolTest):
    def test_each_operator_merges_and_a_tree_keeps_its_own(self):
        for name, result in (("add", b"3\n"), ("min", b"-2\n"), ("max", b"5\n")):
            for operand in ("5", "-2"):
                self.tool("merge", "s", "--tree", name, "--operator", name, "--", "k", operand)
            self.assertEqual(self.output("get", "s", "k", "--tree", name, "--integer"), result)
        for operand in "ab":
            self.tool("merge", "s", "k", operand, "--operator", "append")
        self.assertEqual(self.output("get", "s", "k"), b"ab\n")
        self.refused("merge", "s", "k", "1", "--operator", "add", naming="deltaleaf.append")
        self.refused("merge", "s", "k", "1.5", "--operator", "add", naming="integer")
        self.refused("get", "s", "k", "--integer", naming="2 bytes")

    def test_dump_and_load_keep_expiry_times(self):
        records = b"EXPIRES=4102444800123\n a\n 1\n b\n 2\n"
        self.load(HEADER + records + b"EXPIRES=1000\n c\n 3\nDATA=END\n")
        dump = self.tool("dump", "s", "--print")
        self.assertTrue(dump.stdout.endswith(records + b"DATA=END\n"))
        self.assertIn(b"--no-expiry", dump.stderr)
        self.assertNotIn(b"EXPIRES", self.output("dump", "s", "--no-expiry"))
        self.assertIn(b"until 2100-01-01 00:00:00 UTC", self.output("inspect", "s", "a"))
        for bad in (b"EXPIRES=soon\n a\n 1\n", b"EXPIRES=5\n"):
            self.refused("load", "s", "-", stdin=HEADER + bad + b"DATA=END\n", naming="line")

    def test_a_put_takes_a_time_to_live(self):
        self.tool("put", "s", "gone", "v", "--ttl", "1ms")
        self.tool("put", "s", "kept", "v", "--ttl", "7d")
        self.assertEqual(self.output("scan", "s"), b"kept\tv\n")
        for bad in ("0", "-1", "1w", "s"):
            self.refused("put", "s", "k", "v", f"--ttl={bad}", naming="--ttl")

    def test_long_keys_need_a_store_that_was_made_for_them(self):
        key = "k" * 65536
        self.refused("put", "s", key, "v", naming="limit is 1024")
        self.tool("put", "s", key, "v", "--max-key-size", "64k")
        self.assertEqual(self.output("get", "s", key), b"v\n")
        dump = self.tool("dump", "s").stdout
        self.refused("load", "short", "-", stdin=dump, naming="limit of 1024")
        self.load(dump, "--max-key-size", "64k", store="long")
        self.assertEqual(self.output("scan", "long"), key.encode() + b"\tv\n")
        self.tool("del", "long", key)
        self.assertEqual(self.output("scan", "long"), b"")

    def test_estimate(self):
        records = b"".join(b" %06d\n %s\n" % (i, b"v" * 94) for i in range(20000))
        self.load(HEADER + records + b"DATA=END\n")
        words = self.output("estimate", "s", "--from", "005000").split()
        self.assertAlmostEqual(int(words[1]), 15000, delta=750)
        self.assertAlmostEqual(int(words[4]), 1500000, delta=75000)
