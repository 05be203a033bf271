"""Describes a measurement. Equal descriptions are one run, however many targets need it."""

from __future__ import annotations

from dataclasses import dataclass, field

Settings = tuple[tuple[str, str], ...]
# The size of a record in bytes, or PACKAGES for values from Debian's package index.
Records = int | str
PACKAGES = "packages"
# The setting that names a file under bench/jobs/, which the others add to.
JOB_FILE = "job-file"


def records(size: Records) -> dict[str, object]:
    return {"values": PACKAGES} if size == PACKAGES else {"record_size": size}


def _settings(values: dict[str, object]) -> Settings:
    return tuple(sorted((key.replace("_", "-"), str(value)) for key, value in values.items()))


@dataclass(frozen=True)
class BenchRun:
    engine: str
    settings: Settings
    emulated: bool
    # The run whose speed, halved, is this one's arrival rate.
    paced_by: BenchRun | None = None
    # Whether it takes the larger of the two sizes of data.
    large: bool = False
    # Whether only its bytes are used, so that it needs no repeats. That changes no result, so it is
    # kept out of the repr that names the results' files.
    once: bool = field(default=False, repr=False)


@dataclass(frozen=True)
class FioRun:
    pattern: str
    # The deltaleaf run whose extent is the block size. Without one it is 4 KiB.
    extent_of: BenchRun | None = None


Run = BenchRun | FioRun


def on_emulator(engine: str, **settings: object) -> BenchRun:
    return BenchRun(engine, _settings(settings), emulated=True)


def on_files(engine: str, **settings: object) -> BenchRun:
    return BenchRun(engine, _settings(settings), emulated=False)


def prerequisite(run: Run) -> BenchRun | None:
    return run.paced_by if isinstance(run, BenchRun) else run.extent_of


def title(run: Run) -> str:
    if isinstance(run, FioRun):
        return f"fio {run.pattern} {'extent' if run.extent_of else '4k'}"
    words = [run.engine, "emu" if run.emulated else "files"]
    words += [f"{key}={value}" for key, value in run.settings]
    return " ".join(words + (["paced"] if run.paced_by else []) + (["large"] if run.large else []))
