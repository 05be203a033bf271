"""Draws the engines of each case side by side, with one panel for each metric."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from matplotlib.ticker import FuncFormatter, MultipleLocator, NullLocator

from .drawing import PUBLISHED_COLOUR, Drawing, colour, finish, new_figure, shortened
from .experiments import Experiment
from .metrics import Metric, size

PANELS = 2
ROW_HEIGHT = 0.19
MAX_ROWS = 150
# Past this ratio of largest to smallest, bars would hide the differences among the small.
LOG_SCALE_FROM = 25


@dataclass(frozen=True)
class Line:
    """One engine in one case, across the panels."""

    label: str
    colour: str
    values: list[float | None]
    ranges: list[tuple[float, float] | None]
    faint: bool = False
    failure: str = ""
    over_budget: bool = False


def _lines(experiment: Experiment, metrics: list[Metric]) -> dict[str, list[Line]]:
    cases: dict[str, list[Line]] = {}
    for case, jobs in experiment.cases().items():
        lines = [
            Line(
                job.series,
                colour(job.engine),
                [metric.of(job) for metric in metrics],
                [metric.range_of(job) for metric in metrics],
                faint=job.run != experiment.files[0].run,
                failure=job.failure,
                over_budget=job.get("over_budget") is True,
            )
            for job in jobs
        ]
        if any(line.failure or line.values != [None] * len(metrics) for line in lines):
            cases[experiment.label(case)] = lines
    published: dict[tuple[str, str], dict[Metric, float]] = {}
    for each in experiment.published:
        for system, value in each.values.items():
            if each.metric in metrics:
                published.setdefault((each.case, system), {})[each.metric] = value
    for (case, system), values in published.items():
        line = Line(system, PUBLISHED_COLOUR, [*map(values.get, metrics)], [None] * len(metrics))
        cases.setdefault(case, []).append(line)
    return cases


def _draw_panel(axes: Any, metric: Metric, index: int, rows: dict[int, Line]) -> None:
    values = [value for line in rows.values() if (value := line.values[index]) is not None]
    logarithmic = min(values) > 0 and max(values) > LOG_SCALE_FROM * min(values)
    left = min(values) / 1.6 if logarithmic else 0
    right = 0.0
    for y, line in rows.items():
        value, spread = line.values[index], line.ranges[index]
        text = {"xytext": (6, 0), "textcoords": "offset points", "va": "center", "fontsize": 8}
        if value is None:
            axes.annotate(line.failure or "–", (left, y), color="#777777", **text)
            continue
        style = {"color": line.colour, "alpha": 0.5 if line.faint else 1}
        if logarithmic:
            axes.plot([left, value], [y, y], linewidth=0.7, marker="o", markevery=[1], **style)
        else:
            axes.barh(y, value, height=0.8, **style)
        if spread:
            axes.plot(spread, [y, y], color="black", linewidth=0.8, marker="|", markersize=4)
        end = max(value, spread[1]) if spread else value
        axes.annotate(metric.write(value) + " !" * line.over_budget, (end, y), **text)
        right = max(right, end)
    if logarithmic:
        axes.set_xscale("log", base=4 if metric.write is size else 10)
        axes.xaxis.set_minor_locator(NullLocator())
        axes.set_xlim(left, right * (right / left) ** 0.2)
    else:
        axes.set_xlim(0, right * 1.2 or 1)
        axes.locator_params(axis="x", nbins=5)
        if metric.write is size:
            axes.xaxis.set_major_locator(MultipleLocator(1 << int(right / 4).bit_length()))
    axes.xaxis.set_major_formatter(FuncFormatter(lambda value, _: metric.write(value)))
    axes.grid(axis="x")
    axes.tick_params(axis="y", length=0)
    better = "higher" if metric.higher_is_better else "lower"
    axes.set_title(f"{metric.title}\n{better} is better{', log scale' * logarithmic}", loc="left")


def _draw(experiment: Experiment, metrics: list[Metric], name: str) -> Drawing:
    rows: dict[int, Line] = {}
    headings: dict[int, str] = {}
    y = 0
    caption = ", ".join(metric.title for metric in metrics) + "."
    for case, lines in _lines(experiment, metrics).items():
        if y > MAX_ROWS:
            caption += " Further cases are in the table."
            break
        headings[y] = case
        rows |= dict(enumerate(lines, y + 1))
        y += len(lines) + 1

    figure = new_figure(0.9 + y * ROW_HEIGHT)
    panels = figure.subplots(1, len(metrics), sharey=True, squeeze=False)[0]
    for index, metric in enumerate(metrics):
        if any(line.values[index] is not None for line in rows.values()):
            _draw_panel(panels[index], metric, index, rows)
    labels = headings | {y: line.label for y, line in rows.items()}
    first = panels[0]
    first.set_yticks(list(labels), [shortened(text) for text in labels.values()])
    for tick in first.get_yticklabels()[: len(headings)]:
        tick.set_fontweight("bold")
    first.set_ylim(y - 0.3, -0.7)
    if any(any(line.ranges) for line in rows.values()):
        caption += " Whiskers span the repeats."
    if any(line.over_budget for line in rows.values()):
        caption += " A ! marks an engine that passed its budget of memory."
    return finish(figure, name, caption)


def comparisons(experiment: Experiment) -> Iterator[Drawing]:
    jobs = experiment.jobs()
    metrics = [each for each in experiment.metrics if any(each.of(job) is not None for job in jobs)]
    for number, start in enumerate(range(0, len(metrics), PANELS), 1):
        yield _draw(experiment, metrics[start : start + PANELS], f"{experiment.slug}-{number}")
