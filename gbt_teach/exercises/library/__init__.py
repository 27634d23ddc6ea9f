"""The learner's own code, carried from lesson to lesson."""

from gbt_teach.exercises.catalogue import Function, find
from gbt_teach.exercises.checker import mark


def yours_or_ours(function: Function) -> Function:
    """Your function if it passes its check, and the worked solution until then. Says which."""
    if not callable(function):
        raise TypeError("yours_or_ours needs the function itself: run your `def` cell again.")
    exercise = find(function.__name__)
    if mark(exercise, function).passed:
        print(f"Using your {exercise.name}.")
        return function
    print(f"Using the course's {exercise.name} until yours passes its check.")
    return exercise.solution
