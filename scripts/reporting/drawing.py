"""The look that all figures share."""

import io
import warnings
from dataclasses import dataclass
from typing import Any

import matplotlib
from matplotlib.figure import Figure

from .results import printable

WIDTH = 10.5
PUBLISHED_COLOUR = "#999999"
# Okabe and Ito's palette, which colour-blind readers can tell apart, with tints of its blue and
# two violets for the layouts with compression.
_COLOURS = {
    "deltaleaf": "#0072b2",
    "deltaleaf-zstd": "#5e2ca5",
    "deltaleaf-lz4": "#a98bd9",
    "deltaleaf-nolog": "#56b4e9",
    "deltaleaf-nobuffer": "#3b4a8c",
    "deltaleaf-plain": "#9db8cc",
    "rocksdb": "#d55e00",
    "rocksdb-zstd": "#8c3b00",
    "rocksdb-tuned": "#222222",
    "rocksdb-universal": "#e69f00",
    "wiredtiger": "#009e73",
    "lmdb": "#cc79a7",
}

matplotlib.rcParams.update(
    {
        "font.size": 9,
        "font.sans-serif": ["DejaVu Sans"],
        "axes.titlesize": 10,
        "axes.spines.top": False,
        "axes.spines.right": False,
        "axes.axisbelow": True,
        "grid.color": "#e4e4e4",
        "legend.frameon": False,
        "svg.fonttype": "none",
        "svg.hashsalt": "deltaleaf",  # The same results give the same bytes.
        "text.parse_math": False,  # A job's name may hold dollar signs.
    }
)


@dataclass(frozen=True)
class Drawing:
    name: str
    caption: str
    svg: bytes


def colour(engine: str) -> str:
    return _COLOURS.get(engine, "#666666")


def shortened(text: str, width: int = 56) -> str:
    return printable(text if len(text) <= width else text[: width - 1] + "…")


def new_figure(height: float) -> Any:
    return Figure(figsize=(WIDTH, height), layout="constrained")


def finish(figure: Any, name: str, caption: str) -> Drawing:
    output = io.BytesIO()
    with warnings.catch_warnings():
        # The text stays text, so the reader's own fonts supply what matplotlib's lack.
        warnings.filterwarnings("ignore", "Glyph .* missing")
        figure.savefig(output, format="svg", metadata={"Date": None, "Creator": None})
    return Drawing(name, caption, output.getvalue())
