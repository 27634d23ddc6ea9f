"""Explorers and still figures. The manual's page "Explorers" says how to add one."""

from gbt_teach.viz.drawing import style
from gbt_teach.viz.explorers.boundary import boundary
from gbt_teach.viz.explorers.digits import digits
from gbt_teach.viz.explorers.loss import loss
from gbt_teach.viz.explorers.monotonic import monotonic
from gbt_teach.viz.explorers.playground import playground
from gbt_teach.viz.explorers.shapley import shapley
from gbt_teach.viz.explorers.shrinkage import shrinkage
from gbt_teach.viz.explorers.split import split
from gbt_teach.viz.explorers.stepper import stepper
from gbt_teach.viz.explorers.threshold import threshold
from gbt_teach.viz.explorers.waterfall import waterfall
from gbt_teach.viz.figures.charts import bars, heat_map, images, strips
from gbt_teach.viz.figures.curves import beside, lines, points
from gbt_teach.viz.figures.trees import draw_tree

__all__ = [
    "bars",
    "beside",
    "boundary",
    "digits",
    "draw_tree",
    "heat_map",
    "images",
    "lines",
    "loss",
    "monotonic",
    "playground",
    "points",
    "shapley",
    "shrinkage",
    "split",
    "stepper",
    "strips",
    "style",
    "threshold",
    "waterfall",
]
