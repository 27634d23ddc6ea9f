"""Checked exercises: `check` your function, ask for a `hint`, or read a worked `solution`."""

from gbt_teach.exercises.checker import check
from gbt_teach.exercises.grading import grade
from gbt_teach.exercises.guidance import hint, solution
from gbt_teach.exercises.library import your_scratch, yours_or_ours

__all__ = ["check", "grade", "hint", "solution", "your_scratch", "yours_or_ours"]
