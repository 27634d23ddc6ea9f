"""Examples, hints and worked solutions."""

import copy
import inspect

from gbt_teach.exercises.answers import settled, show
from gbt_teach.exercises.catalogue import Exercise, Function, find
from gbt_teach.exercises.display import Guidance, Result


def hint(name: str | Function, level: int = 1) -> Guidance | Result:
    """Show a hint for the exercise called `name`. A higher `level` gives more away."""
    exercise = _named(name)
    if isinstance(exercise, Result):
        return exercise.shown()
    count, worked = len(exercise.hints), f'`solution("{exercise.name}")`'
    if level not in range(1, count + 1):
        hints = f"hints 1 to {count}" if count else "no hints"
        advice = (f"`{exercise.name}` has {hints}.", f"For the worked answer: {worked}")
        return Result("failed", advice).shown()
    if level < count:
        further = f'For another: `hint("{exercise.name}", {level + 1})`'
    else:
        further = f"For the worked answer: {worked}"
    text = f"**Hint {level} of {count}.** {exercise.hints[level - 1]}\n\n{further}"
    return Guidance(text).shown()


def solution(name: str | Function) -> Guidance | Result:
    """Show a worked solution to the exercise called `name`, with its reasoning."""
    exercise = _named(name)
    if isinstance(exercise, Result):
        return exercise.shown()
    reasoning = inspect.cleandoc(exercise.reasoning)
    return Guidance(f"```python\n{exercise.source()}\n```\n\n{reasoning}").shown()


def _named(name: str | Function) -> Exercise | Result:
    text = name if isinstance(name, str) else getattr(name, "__name__", None)
    if text is None:
        return Result("failed", ('Give the name of the exercise in quotes, such as "residuals".',))
    try:
        return find(text)
    except ValueError as error:
        return Result("failed", (str(error),))


def example_text(exercise: Exercise) -> str:
    """The paragraph of Markdown that stands above an exercise: the first input that is checked."""
    arguments, answer = exercise.cases[0]
    *most, last = (
        f"`{name} = {show(value, digits=4)}`"
        for name, value in zip(exercise.argument_names, arguments, strict=False)
    )
    given = f"{', '.join(most)} and {last}" if most else last
    if exercise.use and not inspect.isclass(exercise.solution):
        answer = settled(exercise.solution(*copy.deepcopy(arguments)))
    which = "one right answer" if exercise.judge else "the answer"
    return f"**Example.** With {given}, {which} is `{show(answer, digits=4)}`."
