#!/usr/bin/env python3
"""Searches for the settings of rocksdb-tuned, and plots wear against space for all that it tried.

It rewrites bench/tuning/ and docs/tuning.svg; the next build of the bench then uses the result.
Run it on an idle machine. Finished runs are kept in --output, so it goes on after an interruption.
After a change to deltaleaf, --only-deltaleaf measures its points anew and keeps RocksDB's.
It needs a built deltaleaf-bench, and matplotlib.
"""

import argparse
import hashlib
import json
import os
import subprocess
import sys
from pathlib import Path

from reporting.libraries import require_matplotlib
from reporting.results import ReportError
from tuning.kept import as_cpp, as_json, rocksdb_searches
from tuning.search import Result, measure_deltaleaf, search_rocksdb
from tuning.settings import SHARES, Flags

ROOT = Path(__file__).resolve().parent.parent


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    bench = Path(os.environ.get("DELTALEAF_BIN") or ROOT / "build/release/bin", "deltaleaf-bench")
    add = parser.add_argument
    add("--bench", type=Path, default=bench, help="the deltaleaf-bench program")
    add("--device", type=Path, default=Path("/var/tmp"), help="a folder, for timing the reads")
    add("--output", type=Path, default=ROOT / "results/tuning", help="the folder for the runs")
    add("--only-deltaleaf", action="store_true", help="keep RocksDB's trials in bench/tuning/")
    arguments = parser.parse_args()
    if not arguments.bench.is_file():
        parser.error(f"there is no {arguments.bench}; build it, or name one with --bench")
    if not arguments.device.is_dir():
        parser.error(f"--device: {arguments.device} is not a folder")
    return arguments


class Bench:
    """Runs a job unless its result is kept already. deltaleaf's hold only for the same build."""

    def __init__(self, program: Path, folder: Path) -> None:
        self.program = program.resolve()
        self.folder = folder
        self.build = hashlib.sha256(program.read_bytes()).hexdigest()
        self.machine: Result = {}

    def measure(self, flags: Flags) -> Result:
        words = [f"--{'engine-option=' * ('.' in key)}{key}={flags[key]}" for key in sorted(flags)]
        build = [self.build] if flags["engine"] == "deltaleaf" else []
        digest = hashlib.sha256(" ".join(words + build).encode()).hexdigest()[:12]
        path = self.folder / f"{flags['engine']}-{digest}.json"
        command = [str(self.program), "run", *words, "--quiet", "--resume", f"--output={path}"]
        print(" ".join(words).replace("--engine-option=rocksdb.", ""), file=sys.stderr)
        subprocess.run(command, check=True)
        document = json.loads(path.read_text(encoding="utf-8"))
        self.machine = document["machine"]
        job: Result = document["jobs"][-1]
        return job


def main() -> None:
    arguments = parse_arguments()
    require_matplotlib()
    from tuning.plot import wear_against_space  # It loads matplotlib.

    arguments.output.mkdir(parents=True, exist_ok=True)
    bench = Bench(arguments.bench, arguments.output)
    device = str(arguments.device.resolve())
    kept = ROOT / "bench/tuning/search.json"
    if arguments.only_deltaleaf:
        searches = rocksdb_searches(kept.read_text("utf-8"))
    else:
        searches = [
            {"data_per_memory": share.data_per_memory}
            | {"trials": search_rocksdb(share, bench.measure, device)}
            for share in SHARES
        ]
        (ROOT / "bench/tuning/rocksdb_tuned.inc").write_text(as_cpp(searches), encoding="utf-8")
    for share, search in zip(SHARES, searches, strict=True):
        search["trials"] += measure_deltaleaf(share, bench.measure)
    kept.write_text(as_json(searches, bench.machine), "utf-8")
    (ROOT / "docs/tuning.svg").write_bytes(wear_against_space(searches))
    print("Wrote bench/tuning/ and docs/tuning.svg. Build the bench again to use them.")


if __name__ == "__main__":
    try:
        main()
    except KeyboardInterrupt:
        print("\ntune.py: interrupted; run it again to go on", file=sys.stderr)
        sys.exit(130)
    except (OSError, ReportError, subprocess.CalledProcessError) as error:
        print(f"tune.py: {error}", file=sys.stderr)
        sys.exit(2)
