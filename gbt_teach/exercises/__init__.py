"""Checked exercises: `check` your function, ask for a `hint`, or read a worked `solution`."""

from gbt_teach.exercises.checker import check, yours_or_ours
from gbt_teach.exercises.guidance import hint, solution

__all__ = ["check", "hint", "solution", "yours_or_ours"]
