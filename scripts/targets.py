#!/usr/bin/env python3
"""Measures deltaleaf's performance targets, and prints each ratio beside its target.

It needs a built deltaleaf-bench, and fio. `scripts/suite.sh --targets` provides both.
The exit status is 0 if all were met, 1 if one was missed, and 2 if one could not be measured.

examples:
  scripts/targets.py --device /mnt/ssd
  scripts/targets.py wear overwrites --record-size 32 --repeat 1
  scripts/targets.py ordinary-overwrites --record-size packages
  scripts/targets.py --redo deltaleaf
  scripts/targets.py --no-run --markdown
"""

import argparse
import os
import sys
from pathlib import Path

from target_table.output import markdown_table, summary, text_table
from target_table.runner import Runner, in_order
from target_table.runs import PACKAGES, BenchRun, title
from target_table.table import GROUPS
from target_table.targets import Target, judge

ROOT = Path(__file__).resolve().parent.parent
RECORD_SIZES = ("16", "32", "128", PACKAGES)


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    bench = Path(os.environ.get("DELTALEAF_BIN") or ROOT / "build/release/bin", "deltaleaf-bench")
    add = parser.add_argument
    add("groups", nargs="*", metavar="GROUP", help=f"of {', '.join(GROUPS)} (default: all)")
    add("--record-size", action="append", choices=RECORD_SIZES, help="only these rows")
    add("--repeat", type=int, default=3, help="runs of each speed measurement (default: 3)")
    add("--size", default="256M", help="keys plus values (default: 256M)")
    add("--large-size", default="2G", help="the same with memory of 1/500 (default: 2G)")
    add("--device", type=Path, default=Path("/var/tmp"), help="a folder (default: /var/tmp)")
    add("--bench", type=Path, default=bench, help="the deltaleaf-bench program")
    add("--output", type=Path, default=ROOT / "results/targets", help="the folder for results")
    add("--resume", action="store_true", help="keep the runs that --output holds")
    add("--redo", metavar="ENGINE", help="run engines named ENGINE... anew, and keep the rest")
    add("--no-run", action="store_true", help="judge what --output holds")
    add("--dry-run", action="store_true", help="list the runs that the groups need")
    add("--markdown", action="store_true", help="print a Markdown table")
    arguments = parser.parse_args()
    for group in arguments.groups:
        if group not in GROUPS:
            parser.error(f"there is no group {group!r}; choose from {', '.join(GROUPS)}")
    if arguments.repeat < 1:
        parser.error("--repeat must be at least 1")
    if "," in arguments.size + arguments.large_size:
        parser.error("--size and --large-size take one size each")
    if not arguments.device.is_dir():
        parser.error(f"--device: {arguments.device} is not a folder")
    if not (arguments.no_run or arguments.dry_run or arguments.bench.is_file()):
        parser.error(f"there is no {arguments.bench}; use scripts/suite.sh --targets, or --bench")
    return arguments


def choose(groups: list[str], sizes: list[str] | None) -> dict[str, list[Target]]:
    def wanted(target: Target) -> bool:
        return not sizes or target.record_size is None or str(target.record_size) in sizes

    return {group: list(filter(wanted, GROUPS[group]())) for group in groups or GROUPS}


def main() -> int:
    arguments = parse_arguments()
    chosen = choose(arguments.groups, arguments.record_size)
    runs = in_order(run for group in chosen.values() for target in group for run in target.runs())
    if not runs:
        print("targets.py: those groups have no row of that record size", file=sys.stderr)
        return 2
    if arguments.dry_run:
        print("\n".join(map(title, runs)))
        return 0

    bench, device = arguments.bench.resolve(), arguments.device.resolve()
    size, large_size = arguments.size, arguments.large_size
    runner = Runner(bench, arguments.output, device, size, arguments.repeat, large_size)
    failures = 0
    if not arguments.no_run:
        for run in runs:
            engine = run.engine if isinstance(run, BenchRun) else "fio"
            if engine.startswith(arguments.redo) if arguments.redo else not arguments.resume:
                runner.forget(run)
        failures = runner.run_missing(runs)

    rows = [row for name, group in chosen.items() for row in judge(name, group, runner.results)]
    print(markdown_table(rows) if arguments.markdown else text_table(rows), end="\n\n")
    print(summary(rows, {run: runner.results(run) for run in runs}, size, large_size))
    verdicts = {row.verdict for row in rows}
    return 2 if failures or "not measured" in verdicts else int("MISSED" in verdicts)


if __name__ == "__main__":
    try:
        sys.exit(main())
    except KeyboardInterrupt:
        print("\ntargets.py: interrupted; add --resume to go on", file=sys.stderr)
        sys.exit(130)
    except OSError as error:
        print(f"targets.py: {error}", file=sys.stderr)
        sys.exit(2)
