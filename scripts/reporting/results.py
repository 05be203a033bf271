"""Reads result files of deltaleaf-bench."""

import json
import math
from dataclasses import dataclass
from pathlib import Path
from typing import Any

MAX_FILE_BYTES = 256 << 20
_REQUIRED = {"name": str, "engine": str, "sweep": dict, "options": dict}


class ReportError(Exception):
    """The input cannot be reported on. The message says why."""


def printable(text: object) -> str:
    """Replaces what XML, UTF-8 or a terminal cannot carry."""
    return "".join(each if each.isprintable() else "\ufffd" for each in str(text))


@dataclass(frozen=True)
class Job:
    run: str  # Empty unless two runs are compared.
    data: dict[str, Any]

    def get(self, path: str) -> Any:
        value: Any = self.data
        for key in path.split("."):
            value = value.get(key) if isinstance(value, dict) else None
        return value

    def number(self, path: str) -> float | None:
        value = self.get(path)
        is_number = isinstance(value, int | float) and not isinstance(value, bool)
        return value if is_number and math.isfinite(value) else None

    @property
    def engine(self) -> str:
        return str(self.data["engine"])

    @property
    def series(self) -> str:
        details = [
            *["raw device"] * (self.get("options.store") == "raw"),
            *filter(None, [self.run]),
        ]
        return f"{self.engine} ({', '.join(details)})" if details else self.engine

    @property
    def failure(self) -> str:
        """Why it has no figures, or nothing."""
        if self.get("fits") is False:
            return "does not fit"
        return "failed" if self.get("error") else ""

    @property
    def emulated(self) -> bool:
        return bool(self.get("options.device") == "emu")

    @property
    def case(self) -> str:
        sweep = [f"{key}={value}" for key, value in self.data["sweep"].items() if key != "store"]
        return " ".join([self.data["name"], *sweep])


@dataclass(frozen=True)
class ResultFile:
    name: str
    run: str
    header: dict[str, Any]
    jobs: list[Job]

    def verdicts(self) -> list[dict[str, Any]]:
        """The bench computes them. A file from before it did has none."""
        listed = self.header.get("verdicts")
        return (
            [each for each in listed if isinstance(each, dict)] if isinstance(listed, list) else []
        )


def _parse(path: Path) -> Any:
    if not path.is_file():
        raise ReportError(f"{path}: there is no such file or folder")
    if path.stat().st_size > MAX_FILE_BYTES:
        raise ReportError(f"{path}: a result file may hold {MAX_FILE_BYTES >> 20} MiB at most")
    try:
        # Given bytes, json finds the encoding itself, and skips a byte order mark.
        return json.loads(path.read_bytes())
    except (ValueError, RecursionError) as error:
        raise ReportError(f"{path}: this is not JSON: {error}") from error


def read_file(path: Path, run: str = "") -> ResultFile:
    document = _parse(path)
    if not (
        isinstance(document, dict)
        and "bench_version" in document
        and isinstance(document.get("jobs"), list)
    ):
        raise ReportError(f"{path}: it holds no results of `deltaleaf-bench run`")
    jobs = document.pop("jobs")
    for number, job in enumerate(jobs, 1):
        for key, kind in _REQUIRED.items():
            if not isinstance(job, dict) or not isinstance(job.get(key), kind):
                raise ReportError(f"{path}: job {number} has no valid '{key}'")
    return ResultFile(path.stem, run, document, [Job(run, job) for job in jobs])


def read_run(paths: list[Path], run: str = "") -> list[ResultFile]:
    """Reads files, and the .json files of folders."""
    files: list[Path] = []
    for path in paths:
        found = sorted(path.glob("*.json")) if path.is_dir() else [path]
        if not found:
            raise ReportError(f"{path}: the folder holds no .json file")
        files += found
    seen: dict[str, Path] = {}
    for path in files:
        if seen.setdefault(path.stem, path).resolve() != path.resolve():
            raise ReportError(
                f"{seen[path.stem]} and {path} have the same name; rename one, or use --against"
            )
    return [read_file(path, run) for path in seen.values()]
