"""Prints judged targets as plain text or Markdown."""

from collections import Counter

from .runs import BenchRun, Run
from .targets import Figure, Reading, Result, Row

HEADER = [
    "group",
    "figure",
    "record",
    "deltaleaf",
    "against",
    "theirs",
    "ratio",
    "target",
    "result",
]
JUDGED_BYTES = 256 << 20
JUDGED_LARGE_BYTES = 2 << 30


def _number(value: float, field: str) -> str:
    if "_ns" in field:
        return f"{value / 1e6:.3g} ms"
    if field.endswith("bytes_per_sec"):
        return f"{value / 2**20:.0f} MiB/s"
    if "memory" in field or field.startswith("space") or field.endswith(("_bytes", "_written")):
        return f"{value / 2**20:.1f} MiB"
    unit = "/s" if "per_sec" in field or field == "iops" else ""
    for scale, prefix in ((1e6, "M"), (1e3, "k")):
        if value >= scale * 0.9995:
            return f"{value / scale:.3g}{prefix}{unit}"
    return f"{value:.3g}{unit}"


def _reading(reading: Reading | None, figure: Figure) -> str:
    if reading is None:
        return ""
    text = f"{reading.median:.3g}" if figure.per else _number(reading.median, figure.field)
    if reading.high > reading.low and reading.median > 0:
        text += f" ±{(reading.high - reading.low) / 2 / reading.median:.0%}"
    return text


def _cells(row: Row) -> list[str]:
    target = row.target
    ours, theirs = target.pairs[0]
    size = target.record_size
    return [
        row.group,
        target.name,
        f"{size} B" if isinstance(size, int) else size or "",
        _reading(row.ours, ours),
        target.peer,
        _reading(row.theirs, theirs),
        "" if row.ratio is None else f"{row.ratio:.3g}×",
        str(target.bound),
        row.verdict,
    ]


def text_table(rows: list[Row]) -> str:
    lines = [HEADER, *map(_cells, rows)]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    return "\n".join("  ".join(map(str.ljust, line, widths)).rstrip() for line in lines)


def markdown_table(rows: list[Row]) -> str:
    lines = [HEADER, ["---"] * len(HEADER), *map(_cells, rows)]
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def _is_trial(runs: dict[Run, list[Result]]) -> bool:
    # Whole records may fall a little short of the size asked for.
    return any(
        job["options"]["data_bytes"] < 0.99 * (JUDGED_LARGE_BYTES if run.large else JUDGED_BYTES)
        for run, jobs in runs.items()
        if isinstance(run, BenchRun) and "size" not in dict(run.settings)
        for job in jobs
    )


def summary(rows: list[Row], runs: dict[Run, list[Result]], size: str, large_size: str) -> str:
    counts = Counter(row.verdict.lower() for row in rows)
    lines = [", ".join(f"{count} {verdict}" for verdict, count in counts.items()) + "."]
    jobs = [job for repeats in runs.values() for job in repeats if job.get("engine_version")]
    if not jobs:
        return lines[0]
    machine = jobs[0]["machine"]
    versions = {f"{job['engine'].split('-')[0]} {job['engine_version']}" for job in jobs}
    lines.append(f"{', '.join(sorted(versions))}, on {machine['cores']} cores of {machine['cpu']}.")
    most_repeats = max(map(len, runs.values()))
    if any(isinstance(run, BenchRun) and run.large for run in runs):
        size += f", and {large_size} at 1/500"
    speeds = f"medians of up to {most_repeats} runs, ± half their range"
    source = "All is"
    if any(isinstance(run, BenchRun) and run.emulated for run in runs):
        source = (
            "Outside the groups for ordinary drives, WA, space and WAL bytes are from the "
            "emulator. The rest is"
        )
    lines.append(
        f"Data: {size}. {source} from real files, "
        f"as {speeds if most_repeats > 1 else 'single runs'}."
    )
    if _is_trial(runs):
        lines.append("This is a trial: the targets are set for 256 MiB, and 2 GiB at 1/500.")
    if any(version.startswith("rocksdb 7.") for version in versions):
        lines.append("Speed targets are set against a current RocksDB, which this is not.")
    if unsteady := sum(job["window"]["warmup_steady"] is False for job in jobs):
        lines.append(f"In {unsteady} of the runs, WA was still moving when the warm-up ended.")
    return "\n".join(lines)
