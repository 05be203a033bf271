"""Plots wear against space for every setting tried."""

from typing import Any

from matplotlib.ticker import FuncFormatter, LogLocator, NullLocator
from reporting.drawing import colour, finish, new_figure

from .search import Result

DRIVES = {
    "Compressing drive": ("physical", "wa_physical", "space_amp_physical"),
    "Ordinary drive": ("host", "wa_host", "space_amp_logical"),
}
STYLES: dict[str, dict[str, Any]] = {
    "deltaleaf (page, log blocks)": {"color": colour("deltaleaf"), "marker": "s"},
    "RocksDB, leveled": {"color": colour("rocksdb"), "marker": "o", "alpha": 0.55},
    "leveled, but reads too slow": {"color": colour("rocksdb"), "marker": "x"},
    "rocksdb-tuned": {"color": "black", "marker": "*", "s": 130, "zorder": 3},
    "RocksDB, universal": {"color": colour("rocksdb-universal"), "marker": "^"},
}


def _series(trial: Result) -> str:
    ours, leveled, too_slow, tuned, universal = list(STYLES)
    if trial["kind"] != "leveled":
        return ours if trial["kind"] == "deltaleaf" else universal
    if "chosen" not in trial:
        return leveled
    return tuned if trial["chosen"] else too_slow


def _label(trial: Result) -> str:
    if trial["kind"] == "deltaleaf":
        store = ", raw" if trial["store"] == "raw" else ""
        return f"{trial['page_kib']}k, {trial['log_blocks']}{store}"
    return f"trigger {trial['trigger']}, {trial['codec']}" if trial["kind"] == "universal" else ""


def _draw_panel(axes: Any, trials: list[Result], wear: str, space: str) -> None:
    for name, style in STYLES.items():
        points = [(trial[space], trial[wear]) for trial in trials if _series(trial) == name]
        axes.scatter([x for x, _ in points], [y for _, y in points], label=name, **style)
    for trial in trials:
        beside = {"xytext": (5, -9 if trial.get("store") == "raw" else 3), "fontsize": 7}
        point = trial[space], trial[wear]
        axes.annotate(_label(trial), point, textcoords="offset points", **beside)
    axes.set_yscale("log")
    axes.yaxis.set_major_locator(LogLocator(subs=(1, 1.5, 2, 3, 5, 7)))
    axes.yaxis.set_minor_locator(NullLocator())
    axes.yaxis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:g}"))
    axes.margins(0.14)
    axes.grid()


def wear_against_space(searches: list[Result]) -> bytes:
    figure = new_figure(3.4 * len(searches))
    rows = figure.subplots(len(searches), len(DRIVES), squeeze=False)
    for search, panels in zip(searches, rows, strict=True):
        for (drive, (name, wear, space)), axes in zip(DRIVES.items(), panels, strict=True):
            _draw_panel(axes, search["trials"], wear, space)
            axes.set_title(f"{drive}, memory of 1/{search['data_per_memory']}", loc="left")
            axes.set_xlabel(f"{space.removeprefix('space_amp_')} space ÷ data")
            axes.set_ylabel(f"{name} WA, log scale")
    rows[0][0].legend(fontsize=8)
    return finish(figure, "tuning", "").svg
