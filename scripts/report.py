#!/usr/bin/env python3
"""Turns results of `deltaleaf-bench run --output` into an HTML page, SVG figures and CSV.

examples:
  scripts/report.py results/quick
  scripts/report.py my.json --output my-report
  scripts/report.py results/new --against results/old
"""

import argparse
import sys
from dataclasses import replace
from pathlib import Path

from reporting.libraries import require_matplotlib
from reporting.results import ReportError, ResultFile, printable, read_run


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    add = parser.add_argument
    add("results", nargs="+", type=Path, help="result files, or folders of them")
    add("--against", nargs="+", type=Path, metavar="RESULTS", help="a second run, to set beside it")
    add("--labels", nargs=2, metavar=("FIRST", "SECOND"), help="names for the two runs")
    add("-o", "--output", type=Path, default=Path("report"), help="a folder (default: report)")
    arguments = parser.parse_args()
    if arguments.labels and (not arguments.against or len(set(arguments.labels) - {""}) < 2):
        parser.error("--labels needs --against, and two different names")
    return arguments


def read_results(arguments: argparse.Namespace) -> list[ResultFile]:
    if not arguments.against:
        return read_run(arguments.results)
    labels = arguments.labels or [run[0].stem for run in (arguments.results, arguments.against)]
    if len(set(labels) - {""}) < 2:
        labels = ["A", "B"]
    first, second = read_run(arguments.results, labels[0]), read_run(arguments.against, labels[1])
    if len(first) == len(second) == 1 and not arguments.against[0].is_dir():
        second = [replace(second[0], name=first[0].name)]
    return first + second


def write_report(files: list[ResultFile], folder: Path) -> Path:
    # These load matplotlib, which --help and bad input need not wait for.
    from reporting.comparison import comparisons
    from reporting.csv_files import write_csv
    from reporting.details import details
    from reporting.experiments import gather
    from reporting.page import render

    experiments = gather(files)
    (folder / "figures").mkdir(parents=True, exist_ok=True)
    drawings = {each.slug: [*comparisons(each), *details(each)] for each in experiments}
    for drawing in (drawing for group in drawings.values() for drawing in group):
        (folder / "figures" / f"{drawing.name}.svg").write_bytes(drawing.svg)
    write_csv(folder, experiments)
    page = folder / "index.html"
    page.write_text(render(experiments, drawings), encoding="utf-8")
    return page


def main() -> int:
    arguments = parse_arguments()
    try:
        require_matplotlib()
        print(f"Wrote {write_report(read_results(arguments), arguments.output)}")
    except (ReportError, OSError) as error:
        print(f"report.py: {printable(error)}", file=sys.stderr)
        return 2
    return 0


if __name__ == "__main__":
    sys.exit(main())
