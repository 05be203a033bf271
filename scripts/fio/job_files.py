"""Splits a fio job file into jobs that run alone, so that each has its own counters."""

import codecs
import os
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

SECTION = re.compile(r"\[([^\]]+)\]\s*(?:[;#].*)?")
OPTION = re.compile(r"([\w-]+)\s*(?:=\s*(.*?))?\s*(?:[;#].*)?")
INCLUDE = re.compile(r"include\s+([^=\s].*?)\s*(?:[;#].*)?")
VARIABLE = re.compile(r"\$\{([^}]*)\}")
MOST_INCLUDES = 100


class RunnerError(Exception):
    """A failure that is reported as one message."""


@dataclass(frozen=True)
class Option:
    key: str
    value: str | None
    # The file and line, for messages.
    where: str

    def __str__(self) -> str:
        return self.key if self.value is None else f"{self.key}={self.value}"

    def expanded(self) -> str:
        """The value as fio reads it, with each ${VARIABLE} from the environment."""
        return VARIABLE.sub(lambda name: os.environ.get(name[1], ""), self.value or "")


@dataclass(frozen=True)
class Job:
    name: str
    where: str
    options: list[Option]

    def find(self, key: str) -> Option | None:
        """The last setting, which is the one that holds."""
        return next((option for option in reversed(self.options) if option.key == key), None)

    def fio_name(self) -> Option:
        """What fio calls the job, and names its files after."""
        return self.find("name") or Option("name", self.name, self.where)

    def text(self, left_out: set[str], overrides: list[str]) -> str:
        kept = [str(option) for option in self.options if option.key not in left_out]
        return "\n".join([f"[{self.name}]", *kept, *overrides, ""])


def read_text(path: Path) -> str:
    data = path.read_bytes()
    is_utf16 = data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    return data.decode("utf-16" if is_utf16 else "utf-8-sig", errors="replace")


def read_lines(path: Path, included: list[Path]) -> Iterator[tuple[str, str]]:
    """Each line that says something, with its place. Those of an included file stand in for it."""
    for number, raw_line in enumerate(read_text(path).splitlines(), start=1):
        line, where = raw_line.strip(), f"{path}:{number}"
        if include := INCLUDE.fullmatch(line):
            included.append(path.parent / include[1])
            if len(included) > MOST_INCLUDES:
                raise RunnerError(f"{where}: over {MOST_INCLUDES} includes; is there a loop?")
            if not included[-1].is_file():
                raise RunnerError(f"{where}: there is no file {included[-1]} to include")
            yield from read_lines(included[-1], included)
        elif line and line[0] not in ";#":
            yield line, where


def parse_option(line: str, where: str) -> Option:
    option = OPTION.fullmatch(line)
    if not option:
        raise RunnerError(f"{where}: expected [section], option or option=value, not {line!r}")
    return Option(option[1].lower(), option[2], where)


def check_order(jobs: list[Job]) -> None:
    """The jobs run in order, which is all that a wait_for of an earlier one asks."""
    earlier: set[str] = set()
    for job in jobs:
        if (wait := job.find("wait_for")) and wait.expanded() not in earlier:
            raise RunnerError(f"{wait.where}: {wait} names no job above it")
        earlier.add(job.fio_name().expanded())


def read_jobs(path: Path) -> list[Job]:
    """Each job has the options of the [global] sections above it, then its own."""
    shared: list[Option] = []
    jobs: list[Job] = []
    section: list[Option] | None = None
    for line, where in read_lines(path, []):
        if header := SECTION.fullmatch(line):
            name = header[1].strip()
            if name.lower() == "global":
                section = shared
            else:
                # fio does not hand a global name down to the jobs.
                section = [option for option in shared if option.key != "name"]
                jobs.append(Job(name, where, section))
        elif section is None:
            raise RunnerError(f"{where}: expected a [section] before {line!r}")
        else:
            section.append(parse_option(line, where))
    if not jobs:
        raise RunnerError(f"{path} has no job; add a [section] besides [global]")
    check_order(jobs)
    return jobs
