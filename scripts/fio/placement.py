"""Keeps the files of fio's jobs inside the target: a directory, or a block device."""

import os
import re
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path, PurePath

from job_files import Job, Option, RunnerError

# The runner takes these out of a job, and gives them to fio as flags once it has checked them.
PLACEMENT_OPTIONS = {"directory", "filename", "filename_format", "opendir", "replay_redirect"}
UNESCAPED_COLON = re.compile(r"(?<!\\):")


def paths_in(option: Option) -> list[str]:
    """Two of the options take a list, in which a colon separates paths."""
    text = option.expanded()
    if option.key not in ("directory", "filename"):
        return [text]
    return [path.replace("\\:", ":") for path in UNESCAPED_COLON.split(text)]


def as_list(paths: Iterable[PurePath]) -> str:
    return ":".join(str(path).replace(":", "\\:") for path in paths)


def inside(text: str, option: Option, target: Path) -> PurePath:
    """The path from the target's top. Raises if it leads outside."""
    path = PurePath(os.path.normpath(text))
    for spelling in (os.path.normpath(target), target.resolve()):
        if path.is_relative_to(spelling):
            path = path.relative_to(spelling)
    # fio would expand a variable that another one's value holds, after this check.
    if path.is_absolute() or ".." in path.parts or "${" in text:
        raise RunnerError(
            f"{option.where}: {option} leads outside --device; give a relative path without '..'"
        )
    return path


@dataclass(frozen=True)
class Placement:
    """Where a job's files lie, by option, as paths from the target's top."""

    paths: dict[str, list[PurePath]]

    def flags(self, top: Path) -> list[str]:
        """Makes the job's directories under `top`, and returns the flags that lead fio there."""
        if not top.is_dir():
            if "replay_redirect" in self.paths:
                return [f"--replay_redirect={top}"]
            return [f"--filename={as_list([top])}"]
        directories = [top / path for path in self.paths.get("directory", [PurePath()])]
        for directory in directories:
            directory.mkdir(parents=True, exist_ok=True)
        # fio would put --directory in front of these two, although they are whole paths.
        if "replay_redirect" in self.paths:
            return [f"--replay_redirect={directories[0] / self.paths['replay_redirect'][0]}"]
        if "opendir" in self.paths:
            opened = directories[0] / self.paths["opendir"][0]
            # With nothing to open, fio would make a file in the working directory.
            if not any(path.is_file() for path in opened.rglob("*")):
                raise RunnerError(f"opendir={self.paths['opendir'][0]}: no job wrote a file there")
            return [f"--opendir={opened}"]
        flags = [f"--directory={as_list(directories)}"]
        if "filename" in self.paths:
            flags.append(f"--filename={as_list(self.paths['filename'])}")
        if "filename_format" in self.paths:
            flags.append(f"--filename_format={self.paths['filename_format'][0]}")
        return flags


def place(job: Job, target: Path) -> Placement:
    options = {key: option for key in PLACEMENT_OPTIONS if (option := job.find(key))}
    paths = {
        key: [inside(text, option, target) for text in paths_in(option)]
        for key, option in options.items()
    }
    if job.find("read_iolog"):  # The log names files of its own, anywhere.
        paths.setdefault("replay_redirect", [PurePath("replay")])
    if "filename" not in paths:
        name = job.fio_name()
        pattern = str(paths.get("filename_format", ["$jobname.0.0"])[0])
        made_up = re.sub(r"\$jobname", lambda _: name.expanded(), pattern, flags=re.IGNORECASE)
        inside(f"./{made_up}", name, target)
    return Placement(paths)


def check_fits_a_block_device(jobs: list[Job], device: Path) -> None:
    """A block device stands for the one file that the jobs name."""
    names: set[PurePath] = set()
    for job in jobs:
        for key in sorted(PLACEMENT_OPTIONS):
            if option := job.find(key):
                names.update(inside(text, option, device) for text in paths_in(option))
                if key not in ("filename", "replay_redirect") or len(names) > 1:
                    raise RunnerError(
                        f"{option.where}: {option} needs a file system, and {device} is one raw "
                        "device; give --device a directory"
                    )


def groups_that_share_files(jobs: list[Job]) -> list[list[Job]]:
    """One group if a job could reach another's files. Otherwise each frees its space as it ends."""
    names = {job.fio_name().expanded() for job in jobs}
    names_a_path = any(job.find(key) for job in jobs for key in PLACEMENT_OPTIONS)
    return [jobs] if names_a_path or len(names) < len(jobs) else [[job] for job in jobs]
