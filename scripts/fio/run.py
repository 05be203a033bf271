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

DEFAULT_JOB_FILES = [
    Path(__file__).with_name(f"{n}.fio") for n in ("compressibility", "page-vs-log")
]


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
def placement(path: Path) -> Iterator[str]:
    """The flag that puts fio on a block device, or in a directory that is removed afterwards."""
    if path.is_dir():
        with tempfile.TemporaryDirectory(prefix="fio-", dir=path) as directory:
            yield f"--directory={directory}"
    else:
        yield f"--filename={path}"


def run_fio(job: Job, overrides: list[str], place: str) -> Any:
    flags = ["--output-format=json", place.replace(":", "\\:")]  # A colon separates paths.
    text = job.text([*overrides, "group_reporting", "verify_state_save=0"])
    try:
        output = run_program([find_program("fio"), *flags, "-"], stdin=text)
    except RunnerError as error:
        raise RunnerError(f"job {job.name}: {error}") from None
    # Notes and warnings may stand on either side of the JSON.
    return json.JSONDecoder().raw_decode(output, output.index("{\n"))[0]["jobs"][0]


def measure(job: Job, overrides: list[str], drive: Drive) -> Row:
    with placement(drive.path) as place:
        run_fio(job, [*overrides, "create_only=1"], place)  # Laying files out is not the job.
        before = drive.read()
        result = run_fio(job, overrides, place)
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
    jobs = [job for path in arguments.job_files for job in read_jobs(path)]
    overrides = [f"size={arguments.size}"] if arguments.size else []
    rows: list[Row] = []
    with open_drive(arguments) as drive:
        source = drive.source()
        try:
            for job in jobs:
                if sys.stderr.isatty():
                    print(f"{len(rows) + 1}/{len(jobs)} {job.name}", file=sys.stderr)
                rows.append(measure(job, overrides, drive))
        finally:  # A failed job does not lose the finished ones.
            if rows and arguments.json:
                print(json.dumps({"source": source, "jobs": list(map(asdict, rows))}, indent=2))
            elif rows:
                print(format_table(rows, source))


if __name__ == "__main__":
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        main()
    except KeyboardInterrupt:
        sys.exit(128 + signal.SIGINT)
    except (RunnerError, OSError) as failure:
        print(f"{Path(__file__).name}: {failure}", file=sys.stderr)
        sys.exit(2)
