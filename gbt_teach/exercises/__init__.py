"""Checked exercises: `check` your function, ask for a `hint`, or read a worked `solution`."""

from gbt_teach.exercises.checker import check
from gbt_teach.exercises.guidance import hint, solution
from gbt_teach.exercises.library import yours_or_ours

__all__ = ["check", "hint", "solution", "yours_or_ours"]
