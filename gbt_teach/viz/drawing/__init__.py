"""Marks, axes and pictures, as SVG and through matplotlib."""

from gbt_teach.viz.drawing.canvas import Canvas
from gbt_teach.viz.drawing.picture import Picture
from gbt_teach.viz.drawing.plot import (
    Limits,
    Plot,
    by_round,
    evenly,
    round_ticks,
    sample_rows,
    span,
)
from gbt_teach.viz.drawing.style import count_of

__all__ = [
    "Canvas",
    "Limits",
    "Picture",
    "Plot",
    "by_round",
    "count_of",
    "evenly",
    "round_ticks",
    "sample_rows",
    "span",
]
