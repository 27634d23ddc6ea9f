"""Explorers and still figures. `explorer.py` says how to add one."""

from gbt_teach.viz.boundary import boundary
from gbt_teach.viz.charts import bars, heat_map, images, strips
from gbt_teach.viz.digits import digits
from gbt_teach.viz.figures import beside, lines, points
from gbt_teach.viz.loss import loss
from gbt_teach.viz.playground import playground
from gbt_teach.viz.shrinkage import shrinkage
from gbt_teach.viz.split import split
from gbt_teach.viz.stepper import stepper
from gbt_teach.viz.trees import draw_tree
from gbt_teach.viz.waterfall import waterfall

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
    "playground",
    "points",
    "shrinkage",
    "split",
    "stepper",
    "strips",
    "waterfall",
]
