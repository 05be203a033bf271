"""Other people's databases, unmodified, on the mount."""

import os
import pwd
import shutil
from pathlib import Path

from mounts import MountTest

SQLITE_SCRIPT = """
pragma journal_mode = {mode};
pragma mmap_size = 100000000;
create table t(key integer primary key, value);
insert into t select value, randomblob(50) || zeroblob(50) from generate_series(1, 5000);
delete from t where key % 2;
vacuum;
"""

POSTGRES_SCRIPT = """
set -e
PATH=$1:$PATH data=$2/data
export PGHOST=$3 PGDATABASE=postgres
cd /
initdb --no-sync --data-checksums --auth=trust "$data"
pg_ctl start --wait -D "$data" -o "-c listen_addresses= -k $PGHOST -c shared_buffers=2MB"
trap 'pg_ctl stop -D "$data"' EXIT
pgbench --initialize --quiet
pgbench --client=2 --transactions=100
psql -tAc "select 'balanced: ' || ((select sum(abalance) from pgbench_accounts) =
                                   (select sum(delta) from pgbench_history))"
"""


class Databases(MountTest):
    def require(self, program: str) -> None:
        if not shutil.which(program):
            self.skipTest(f"{program} is not installed")

    def test_sqlite_keeps_a_sound_database_across_a_remount(self) -> None:
        self.require("sqlite3")
        image = ("--image", self.image)
        for mode in ("delete", "wal"):
            database = self.root / f"{mode}.db"
            report = self.run_on_mount(
                "sqlite3", database, SQLITE_SCRIPT.format(mode=mode), flags=image
            )
            self.assertGreater(report["physical_bytes_written"], 5000 * 50)
            check = "pragma integrity_check; select count(*) from t"
            report = self.run_on_mount("sqlite3", database, check, flags=image)
            self.assertEqual(report["output"], "ok\n2500\n")

    def test_db_bench_finds_every_key_with_buffered_and_direct_io(self) -> None:
        self.require("db_bench")
        for direct in (0, 1):
            report = self.run_on_mount(
                "db_bench",
                f"--db={self.root}/db",
                "--benchmarks=fillseq,overwrite,compact,readrandom",
                "--num=10000",
                "--write_buffer_size=262144",
                "--compression_type=none",
                f"--use_direct_reads={direct}",
                f"--use_direct_io_for_flush_and_compaction={direct}",
            )
            self.assertIn("(10000 of 10000 found)", report["output"])
            self.assertIn("db/*.sst", [file["path"] for file in report["files"]])
            # Its values are half redundant.
            ratio = report["physical_bytes_written"] / report["host_bytes_written"]
            self.assertAlmostEqual(ratio, 0.5, delta=0.1)

    def test_postgresql_keeps_pgbench_accounts_balanced(self) -> None:
        servers = sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb"))
        if not servers:
            self.skipTest("PostgreSQL is not installed")
        sockets = self.folder / "sockets"
        sockets.mkdir(mode=0o700)
        command: list[object] = ["sh", "-c", POSTGRES_SCRIPT, "sh", servers[-1].parent]
        command += [self.root, sockets]
        flags: tuple[object, ...] = ()
        if os.geteuid() == 0:  # PostgreSQL refuses to run as root.
            self.folder.chmod(0o755)
            os.chown(sockets, pwd.getpwnam("nobody").pw_uid, -1)
            as_nobody = 'chown nobody "$0" && exec runuser -u nobody -- "$@"'
            command = ["sh", "-c", as_nobody, self.root, *command]
            flags = ("--allow-other",)
        report = self.run_on_mount(*command, flags=flags)
        self.assertIn("processed: 200/200", report["output"])
        self.assertIn("balanced: true", report["output"])
        self.assertLess(report["physical_bytes_written"], report["host_bytes_written"] / 2)
