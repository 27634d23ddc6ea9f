"""Hints and worked solutions."""

import inspect

from gbt_teach.exercises.catalogue import Exercise, Function, find
from gbt_teach.exercises.display import Guidance


def hint(name: str | Function, level: int = 1) -> Guidance:
    """Show a hint for an exercise. `hint("residuals", 2)` gives more away than the first."""
    exercise = _named(name)
    count = len(exercise.hints)
    if level not in range(1, count + 1):
        raise ValueError(
            f"`{exercise.name}` has hints 1 to {count}, but you asked for {level!r}. "
            f'After the last comes solution("{exercise.name}").'
        )
    if level < count:
        further = f'For another: `hint("{exercise.name}", {level + 1})`'
    else:
        further = f'For the worked answer: `solution("{exercise.name}")`'
    return Guidance(f"**Hint {level} of {count}.** {exercise.hints[level - 1]}\n\n{further}")


def solution(name: str | Function) -> Guidance:
    """Show a worked solution to an exercise, with its reasoning."""
    exercise = _named(name)
    return Guidance(
        f"```python\n{exercise.source()}\n```\n\n{inspect.cleandoc(exercise.reasoning)}"
    )


def _named(name: str | Function) -> Exercise:
    text = name if isinstance(name, str) else getattr(name, "__name__", None)
    if text is None:
        raise TypeError('Give the name of the exercise in quotes, such as "residuals".')
    return find(text)
