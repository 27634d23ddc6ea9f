"""Explorers and still figures. `explorer.py` says how to add one."""

from gbt_teach.viz.shrinkage import shrinkage
from gbt_teach.viz.stepper import stepper
from gbt_teach.viz.trees import draw_tree

__all__ = ["draw_tree", "shrinkage", "stepper"]
