"""Splits a fio job file into jobs that run alone, so that each has its own counters."""

import codecs
import re
from dataclasses import dataclass
from pathlib import Path

SECTION = re.compile(r"\[([^\]]+)\]\s*(?:[;#].*)?")
OPTION = re.compile(r"([\w-]+)\s*(?:=\s*(.*?))?\s*(?:[;#].*)?")
PLACEMENT_OPTIONS = {"directory", "filename", "filename_format", "opendir"}


class RunnerError(Exception):
    """A failure that is reported as one message."""


@dataclass(frozen=True)
class Job:
    name: str
    options: list[str]

    def text(self, overrides: list[str]) -> str:
        return "\n".join([f"[{self.name}]", *self.options, *overrides, ""])


def read_text(path: Path) -> str:
    data = path.read_bytes()
    is_utf16 = data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    return data.decode("utf-16" if is_utf16 else "utf-8-sig", errors="replace")


def parse_option(line: str, where: str) -> str:
    option = OPTION.fullmatch(line)
    if not option:
        raise RunnerError(f"{where}: expected [section], option or option=value, not {line!r}")
    key, value = option[1].lower(), option[2]
    if key in PLACEMENT_OPTIONS:
        raise RunnerError(f"{where}: remove {key}; the runner puts the files on --device")
    return key if value is None else f"{key}={value}"


def read_jobs(path: Path) -> list[Job]:
    """Each job has the options of the [global] sections above it, then its own."""
    shared: list[str] = []
    jobs: list[Job] = []
    section: list[str] | None = None
    for number, raw_line in enumerate(read_text(path).splitlines(), start=1):
        line, where = raw_line.strip(), f"{path}:{number}"
        if not line or line[0] in ";#":
            continue
        if header := SECTION.fullmatch(line):
            name = header[1].strip()
            if name.lower() == "global":
                section = shared
            else:
                section = list(shared)
                jobs.append(Job(name, section))
        elif section is None:
            raise RunnerError(f"{where}: expected a [section] before {line!r}")
        else:
            section.append(parse_option(line, where))
    if not jobs:
        raise RunnerError(f"{path} has no job; add a [section] besides [global]")
    return jobs
