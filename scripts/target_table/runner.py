"""Carries out runs with deltaleaf-bench and fio, and keeps one result file for each repeat."""

import hashlib
import json
import re
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from .package_index import package_index
from .runs import JOB_FILE, PACKAGES, BenchRun, FioRun, Run, prerequisite, title
from .targets import NotMeasured, Result

JOBS = Path(__file__).resolve().parents[2] / "bench/jobs"
BLOCK = 4096
FIO_SECONDS = 3


def in_order(runs: Iterable[Run]) -> list[Run]:
    """Lists each run once, after the one that it depends on."""
    needed = (each for run in runs for each in (prerequisite(run), run) if each is not None)
    return list(dict.fromkeys(needed))


def bench_arguments(flags: dict[str, str]) -> list[str]:
    return [
        str(JOBS / value) if key == JOB_FILE else f"--{key}={value}" for key, value in flags.items()
    ]


@dataclass(frozen=True)
class Runner:
    bench: Path
    folder: Path
    device: Path
    size: str
    repeats: int
    large_size: str = "2G"

    def rounds(self, run: Run) -> int:
        """Bytes barely vary, so a run that gives no speed is not repeated."""
        return 1 if isinstance(run, BenchRun) and (run.emulated or run.once) else self.repeats

    def results(self, run: Run) -> list[Result]:
        found = (self._read(run, turn) for turn in range(self.rounds(run)))
        return [result for result in found if result is not None]

    def forget(self, run: Run) -> None:
        for turn in range(self.rounds(run)):
            self._path(run, turn).unlink(missing_ok=True)

    def missing(self, runs: list[Run]) -> list[tuple[Run, int]]:
        """Goes round the runs, so that a slow spell of the machine meets every engine."""
        return [
            (run, turn)
            for turn in range(self.repeats)
            for run in runs
            if turn < self.rounds(run) and self._read(run, turn) is None
        ]

    def run_missing(self, runs: list[Run]) -> int:
        """Returns how many failed."""
        self.folder.mkdir(parents=True, exist_ok=True)
        missing = self.missing(runs)
        failures = 0
        for number, (run, turn) in enumerate(missing, 1):
            print(f"[{number}/{len(missing)}] {title(run)}", file=sys.stderr)
            start = time.monotonic()
            try:
                self._run(run, self._path(run, turn))
                print(f"    {time.monotonic() - start:.0f} s", file=sys.stderr)
            except NotMeasured:
                print("    left out: the run that it depends on failed", file=sys.stderr)
                failures += 1
            except (OSError, subprocess.CalledProcessError) as error:
                print(f"    failed: {error}", file=sys.stderr)
                failures += 1
        return failures

    def _place(self, run: Run) -> dict[str, str]:
        """The flags that the user's choices add to a run."""
        if isinstance(run, FioRun):
            return {"size": self.size, "device": str(self.device)}
        size = {"size": self.large_size if run.large else self.size}
        return size if run.emulated else size | {"device": str(self.device), "counters": "off"}

    def _path(self, run: Run, turn: int) -> Path:
        digest = hashlib.sha256(f"{run} {self._place(run)}".encode()).hexdigest()[:8]
        words = re.sub(r"[^a-z0-9]+", "-", title(run).lower())
        suffix = "json" if isinstance(run, BenchRun) else "fio"
        return self.folder / f"{words}-{digest}-{turn + 1}.{suffix}"

    def _read(self, run: Run, turn: int) -> Result | None:
        try:
            document = json.loads(self._path(run, turn).read_text(encoding="utf-8"))
            job: Result = document["jobs"][0]
            if isinstance(run, FioRun):
                iops = job["read"]["iops"] + job["write"]["iops"]
                speeds = {"iops": iops, "read_bytes_per_sec": job["read"]["bw_bytes"]}
                return None if job["error"] else speeds
            failed = job["error"] and job.get("fits") is not False
            return None if failed else job | {"machine": document["machine"]}
        except (FileNotFoundError, ValueError, LookupError, TypeError):
            return None  # An interrupted run is simply run again.

    def _run(self, run: Run, output: Path) -> None:
        earlier = prerequisite(run)
        basis = self.results(earlier) if earlier else []
        if earlier and not basis:
            raise NotMeasured
        if isinstance(run, BenchRun):
            self._run_bench(run, basis, output)
        else:
            self._run_fio(run, basis, output)

    def _run_bench(self, run: BenchRun, pace: list[Result], output: Path) -> None:
        flags = {"engine": run.engine, "output": str(output)} | self._place(run)
        flags |= dict(run.settings)
        if flags.get("values") == PACKAGES:
            flags["values"] = str(package_index(self.folder))
        if pace:
            flags["rate"] = str(round(statistics.median(each["ops_per_sec"] for each in pace) / 2))
        subprocess.run([str(self.bench), "run", "--quiet", *bench_arguments(flags)], check=True)

    def _run_fio(self, run: FioRun, store: list[Result], output: Path) -> None:
        block = BLOCK
        if store:
            options = store[0]["engine_options"]
            block = options["page_size"] + options["log_blocks"] * BLOCK
        # The file is written out first: a write into a hole would also have to allocate.
        command = ["fio", "--name=baseline", "--filename=baseline", "--size=512m", "--overwrite=1"]
        command += ["--direct=1", "--ioengine=io_uring", "--iodepth=32", "--time_based"]
        command += [f"--runtime={FIO_SECONDS}", f"--rw={run.pattern}", f"--bs={block}"]
        command += ["--output-format=json", f"--output={output.resolve()}"]
        with tempfile.TemporaryDirectory(prefix="deltaleaf-fio-", dir=self.device) as folder:
            subprocess.run(command, cwd=folder, check=True)
