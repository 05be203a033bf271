#!/usr/bin/env python3
"""Runs fio jobs one at a time, and prints fio's figures beside the drive's counters.

examples:
  scripts/fio/run.py
  scripts/fio/run.py scripts/fio/page-vs-log.fio --emulator-flags="--codec deflate"
  sudo scripts/fio/run.py --device /mnt/ssd --size 16g --settle 120
"""

import argparse
import json
import shlex
import signal
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass
from itertools import chain
from pathlib import Path
from typing import Any

from drives import (
    LEAST_COUNTER_STEPS,
    Drive,
    EmulatedDrive,
    RealDrive,
    bytes_between,
    find_program,
    run_program,
    temporary_mount,
)
from job_files import Job, RunnerError, read_jobs
from placement import PLACEMENT_OPTIONS, check_fits_a_block_device, groups_that_share_files, place

DEFAULT_JOB_FILES = [
    Path(__file__).with_name(f"{n}.fio") for n in ("compressibility", "page-vs-log")
]
# Options that the pass which lays a job's files out must not act on.
ONCE_ONLY_OPTIONS = {"exec_prerun", "exec_postrun", "startdelay", "unlink", "write_iolog"}


@dataclass(frozen=True)
class Row:
    name: str
    writes: int
    iops: float
    p50_ns: int | None
    p99_ns: int | None
    fio_bytes_written: int
    host_bytes_written: int | None
    physical_bytes_written: int | None


@contextmanager
def open_drive(arguments: argparse.Namespace) -> Iterator[Drive]:
    path = Path(arguments.device).absolute()
    if arguments.device == "emu":
        with temporary_mount(arguments.emulator_flags) as directory:
            yield EmulatedDrive(directory)
    elif arguments.emulator_flags:
        raise RunnerError("--emulator-flags needs --device emu")
    elif (path / ".deltaleaf-emu").exists():
        yield EmulatedDrive(path)
    else:
        drive = RealDrive(path, arguments.settle, arguments.counter_command)
        drive.check_writable(arguments.erase)
        yield drive


@contextmanager
def workplace(target: Path) -> Iterator[Path]:
    """A block device itself, or in a directory a folder that is removed afterwards."""
    if target.is_dir():
        with tempfile.TemporaryDirectory(prefix="fio-", dir=target) as directory:
            yield Path(directory)
    else:
        yield target


def run_fio(job: Job, flags: list[str], left_out: set[str], overrides: list[str]) -> Any:
    # Workers that are processes start sessions of their own, and would outlive a killed fio.
    # Threads end with it, and it ends with this process, however that ends.
    command = ["setpriv", "--pdeathsig", "KILL", find_program("fio"), "--output-format=json"]
    text = job.text(
        {*left_out, *PLACEMENT_OPTIONS, "wait_for"},
        [*overrides, "thread=1", "group_reporting", "unified_rw_reporting=0"],
    )
    try:
        output = run_program("fio", [*command, *flags, "-"], stdin=text)
    except RunnerError as error:
        raise RunnerError(f"job {job.name}: {error}") from None
    # Notes and warnings may stand on either side of the JSON.
    start = output.find("{\n")
    reports = json.JSONDecoder().raw_decode(output, start)[0].get("jobs") if start >= 0 else None
    if not reports:
        raise RunnerError(f"job {job.name}: fio ran nothing: {output.strip()}")
    return reports[0]


def measure(job: Job, flags: list[str], overrides: list[str], drive: Drive) -> Row:
    # Laying files out is not the job, so it comes first, except where it would change the job.
    if not job.find("file_append") and not job.find("read_iolog"):
        run_fio(job, flags, ONCE_ONLY_OPTIONS, [*overrides, "create_only=1"])
    before = drive.read()
    result = run_fio(job, flags, set(), overrides)
    after = drive.read()
    written = result["write"]
    timed = written if written["total_ios"] else result["read"]
    percentiles = timed["clat_ns"].get("percentile", {})
    return Row(
        job.name,
        written["total_ios"],
        timed["iops"],
        percentiles.get("50.000000"),
        percentiles.get("99.000000"),
        written["io_bytes"],
        *bytes_between(before, after),
    )


def measure_all(job_files: list[list[Job]], overrides: list[str], drive: Drive) -> Iterator[Row]:
    """Checks every job's paths before the first one runs."""
    for jobs in job_files:
        if not drive.path.is_dir():
            check_fits_a_block_device(jobs, drive.path)
        for job in jobs:
            place(job, drive.path)
    total, started = sum(map(len, job_files)), 0
    for group in chain.from_iterable(map(groups_that_share_files, job_files)):
        # fio leaves the state of a verification in the working directory, for a later job to load.
        keeps_state = any(job.find("verify_state_load") for job in group)
        options = overrides if keeps_state else [*overrides, "verify_state_save=0"]
        with workplace(drive.path) as top:
            for job in group:
                started += 1
                if sys.stderr.isatty():
                    print(f"{started}/{total} {job.name}", file=sys.stderr)
                yield measure(job, place(job, drive.path).flags(top), options, drive)


def quotient(dividend: float | None, divisor: float | None, decimals: int) -> str:
    return "-" if dividend is None or not divisor else f"{dividend / divisor:,.{decimals}f}"


def format_table(rows: list[Row], source: str) -> str:
    headings = "job,IOPS,p50 us,p99 us,host MiB,physical MiB,physical/host,physical B/write"
    table = [headings.split(",")]
    table += [
        [
            row.name,
            quotient(row.iops, 1, 0),
            quotient(row.p50_ns, 1000, 0),
            quotient(row.p99_ns, 1000, 0),
            quotient(row.host_bytes_written, 1 << 20, 2),
            quotient(row.physical_bytes_written, 1 << 20, 2),
            quotient(row.physical_bytes_written, row.host_bytes_written, 3),
            quotient(row.physical_bytes_written, row.writes, 0),
        ]
        for row in rows
    ]
    widths = [max(map(len, column)) for column in zip(*table, strict=True)]
    lines = [
        "  ".join([cells[0].ljust(widths[0]), *map(str.rjust, cells[1:], widths[1:])])
        for cells in table
    ]
    lines += ["", f"Counters: {source}."]
    if any(None in (row.host_bytes_written, row.physical_bytes_written) for row in rows):
        lines.append(
            f"'-': the drive lacks the counter, or it moved under {LEAST_COUNTER_STEPS} steps "
            "(raise --size or --settle)."
        )
    return "\n".join(lines)


def seconds(text: str) -> float:
    if not 0 <= float(text) <= 24 * 3600:
        raise ValueError(text)
    return float(text)


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    add = parser.add_argument
    add("job_files", nargs="*", type=Path, default=DEFAULT_JOB_FILES, metavar="JOBFILE")
    add("--device", default="emu", help="emu (the default), a directory or a block device")
    add("--erase", action="store_true", help="overwrite a block device that is not blank")
    add("--size", help="each job's size, such as 64m or 16g, in place of the job file's")
    add("--settle", type=seconds, help="seconds that a real drive's counters must stand still")
    add("--counter-command", help="read the counters with this, as deltaleaf-bench does")
    add("--emulator-flags", type=shlex.split, default=[], help="flags for deltaleaf-emu")
    add("--json", action="store_true", help="print one JSON object")
    arguments = parser.parse_args()
    if not arguments.device:
        parser.error("--device is empty")
    return arguments


def main() -> None:
    arguments = parse_arguments()
    job_files = [read_jobs(path) for path in arguments.job_files]
    overrides = [f"size={arguments.size}"] if arguments.size else []
    rows: list[Row] = []
    with open_drive(arguments) as drive:
        source = drive.source()
        try:
            rows.extend(measure_all(job_files, overrides, drive))
        finally:  # A failed job does not lose the finished ones.
            if rows and arguments.json:
                print(json.dumps({"source": source, "jobs": list(map(asdict, rows))}, indent=2))
            elif rows:
                print(format_table(rows, source))


if __name__ == "__main__":
    for ending in (signal.SIGTERM, signal.SIGHUP):
        if signal.getsignal(ending) != signal.SIG_IGN:  # As it is under nohup.
            signal.signal(ending, signal.default_int_handler)
    try:
        main()
    except KeyboardInterrupt:
        sys.exit(128 + signal.SIGINT)
    except (RunnerError, OSError) as failure:
        print(f"{Path(__file__).name}: {failure}", file=sys.stderr)
        sys.exit(2)
