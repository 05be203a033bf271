"""Looks closely at one case: WA over time, the latency tail, and where the writes land."""

from collections.abc import Callable, Iterator
from itertools import pairwise
from typing import Any

from matplotlib.colors import LogNorm
from matplotlib.ticker import FuncFormatter, LogLocator, NullLocator

from .drawing import Drawing, colour, finish, new_figure, shortened
from .experiments import Experiment
from .metrics import duration, plain
from .results import Job, ReportError

MIB = 1 << 20
TIMELINE_STEPS = 24
MAPS_IN_A_ROW = 4
PERCENTILES = {"p50": "P50", "p90": "P90", "p99": "P99", "p999": "P99.9", "p9999": "P99.99"}


def _plot(axes: Any, job: Job, first: Job, x: list[Any], y: list[Any]) -> None:
    dashes = "-" if job.run == first.run else "--"
    axes.plot(x, y, dashes, marker=".", color=colour(job.engine), label=shortened(job.series))


def _log_axis(axes: Any, write: Callable[[float], str]) -> None:
    axes.set_yscale("log")
    low, high = axes.get_ylim()
    axes.yaxis.set_major_locator(LogLocator(subs=(1, 2, 5) if high < low * 1000 else (1,)))
    axes.yaxis.set_minor_locator(NullLocator())
    axes.yaxis.set_major_formatter(FuncFormatter(lambda value, _: write(value)))
    axes.grid(axis="y")
    axes.legend(loc="upper left", bbox_to_anchor=(1, 1))


def wa_over_time(job: Job, written: str) -> list[tuple[float, float]]:
    """Gives (share of the window, WA) for equal steps of user bytes. The warm-up is negative."""
    points = job.get("timeline") or []
    window = [point["user_bytes"] for point in points if point["phase"] == "window"]
    if not window or not job.number("user_bytes") or points[-1][written] is None:
        return []
    start = points[-1]["user_bytes"] - job.data["user_bytes"]
    step = points[-1]["user_bytes"] / TIMELINE_STEPS
    kept = [points[0]]
    for point in points:
        if point["phase"] != "settle" and point["user_bytes"] - kept[-1]["user_bytes"] >= step:
            kept.append(point)
    return [
        (
            (after["user_bytes"] - start) / job.data["user_bytes"],
            (after[written] - before[written]) / (after["user_bytes"] - before["user_bytes"]),
        )
        for before, after in pairwise(kept)
    ]


def _timeline(jobs: list[Job]) -> tuple[Any, str] | None:
    kind = "physical" if any(job.number("wa_physical") for job in jobs) else "host"
    curves = [
        (job, curve)
        for job in jobs
        if (curve := [each for each in wa_over_time(job, f"{kind}_bytes_written") if each[1] > 0])
    ]
    if not curves:
        return None
    figure = new_figure(3.2)
    axes = figure.subplots()
    for job, curve in curves:
        _plot(axes, job, jobs[0], [x for x, _ in curve], [y for _, y in curve])
    axes.axvspan(0, 1, color="#f0f0f0", zorder=0)
    axes.set(xlabel="user bytes written, as a share of the window's", ylabel=f"{kind} WA")
    _log_axis(axes, plain)
    return figure, "WA over time. The measured window is shaded, and the warm-up lies before it"


def _latency(jobs: list[Job]) -> tuple[Any, str] | None:
    timed = [job for job in jobs if not job.emulated and job.number("latency_ns.p50")]
    if not timed:
        return None
    figure = new_figure(3.2)
    axes = figure.subplots()
    for job in timed:
        values = [job.number(f"latency_ns.{key}") for key in (*PERCENTILES, "max")]
        _plot(axes, job, jobs[0], [*PERCENTILES.values(), "max"], values)
    axes.set_ylabel("latency")
    _log_axis(axes, duration)
    return figure, "Latency by percentile"


def _write_maps(jobs: list[Job]) -> tuple[Any, str] | None:
    mapped = [job for job in jobs if any(map(any, job.get("write_map.host_bytes") or []))]
    if not mapped:
        return None
    columns = min(len(mapped), MAPS_IN_A_ROW)
    rows = -(-len(mapped) // columns)
    figure = new_figure(3 * rows)
    # Each cell is the share of its addresses written in a second, so that maps compare.
    grids = []
    for job in mapped:
        data = job.data["write_map"]
        cell = data["bytes_per_bin"] * data["seconds_per_slice"]
        grids.append(
            [[each / cell for each in bins] for bins in zip(*data["host_bytes"], strict=True)]
        )
    highest = max(max(map(max, grid)) for grid in grids)
    scale = LogNorm(highest / 1000, highest)
    for number, (job, grid) in enumerate(zip(mapped, grids, strict=True), 1):
        data = job.data["write_map"]
        seconds, top = len(grid[0]) * data["seconds_per_slice"], len(grid) * data["bytes_per_bin"]
        axes = figure.add_subplot(rows, columns, number)
        look = {
            "origin": "lower",
            "aspect": "auto",
            "interpolation": "nearest",
            "cmap": "viridis_r",
        }
        image = axes.imshow(grid, extent=(0, seconds, 0, top / MIB), norm=scale, **look)
        axes.set(title=shortened(job.series, 30), xlabel="seconds", ylabel="address, MiB")
    labels = FuncFormatter(lambda value, _: plain(value))
    figure.colorbar(image, ax=figure.axes, format=labels, label="overwrites of a block per second")
    return figure, "Where the host's writes land on the device. White is unwritten"


_KINDS = {"timeline": _timeline, "latency": _latency, "write-map": _write_maps}


def details(experiment: Experiment) -> Iterator[Drawing]:
    """Draws each kind for the experiment's chosen case, or else the first that has the data."""
    cases = sorted(experiment.cases().items(), key=lambda case: experiment.focus not in case[0])
    for kind in experiment.details:
        for case, jobs in cases:
            try:
                drawn = _KINDS[kind](jobs)
            except (LookupError, TypeError, ValueError, ZeroDivisionError) as error:
                message = f"{experiment.name}: the {kind} of '{case}' is damaged: {error!r}"
                raise ReportError(message) from error
            if drawn:
                caption = f"{drawn[1]} ({experiment.label(case)})."
                yield finish(drawn[0], f"{experiment.slug}-{kind}", caption)
                break
