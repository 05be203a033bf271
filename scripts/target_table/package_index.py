"""Real text for the values of a run."""

import shutil
import subprocess
from pathlib import Path


def package_index(folder: Path) -> Path:
    """It is kept with the results, so that resumed runs draw from the same day's index."""
    file = folder / "debian-packages.txt"
    if file.is_file() and file.stat().st_size > 0:
        return file
    command = ["apt-cache", "dumpavail"]
    index = subprocess.check_output(command) if shutil.which(command[0]) else b""
    if not index:
        raise OSError(f"it needs Debian's package index: run apt-get update, or put one at {file}")
    partial = file.with_suffix(".partial")
    partial.write_bytes(index)
    return partial.replace(file)
