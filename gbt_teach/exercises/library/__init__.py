"""The learner's own code, carried from lesson to lesson."""

from pathlib import Path
from types import ModuleType

from gbt_teach.exercises.catalogue import Function, find
from gbt_teach.exercises.checker import mark
from gbt_teach.exercises.grading import mark_own_work
from gbt_teach.exercises.library.export import authors, passing_answers, scratch_with, stands_alone
from gbt_teach.exercises.library.saved import Library, load


def yours_or_ours(function: Function | str) -> Function:
    """Your function if it passes its check, and the worked solution until then. Says which.

    `function` is the function itself or, for an earlier lesson's, its name in quotes. That one is
    looked for in the notebooks saved in this folder.
    """
    if isinstance(function, str):
        exercise = find(function)
        answer = Library(Path.cwd()).answer(exercise)
        function, passed, where = answer.function, answer.result.passed, f", from {answer.notebook}"
    else:
        exercise, where = find(_name_of(function)), ""
        passed = mark(exercise, function, explain=False).passed
    if passed:
        print(f"Using your {exercise.name}{where}.")
        return function
    print(f"Using the course's {exercise.name} until yours passes its check.")
    return exercise.solution


def your_scratch(*functions: Function) -> ModuleType:
    """A new copy of `scratch`, with each of your answers that passes in it. Says which.

    The answers come from the notebooks saved in this folder, and from `functions`: those of the
    open notebook, which need not be saved.
    """
    live = {_name_of(function): function for function in functions}
    live = {name: each for name, each in live.items() if mark_own_work(find(name), each).passed}
    saved = passing_answers(Library(Path.cwd()))
    alone = {name: answer for name, answer in saved.items() if stands_alone(answer)}
    module = load(scratch_with(alone), "gbt_teach.your_scratch", {})
    vars(module).update({name: saved[name].function for name in saved.keys() - alone.keys()} | live)
    print(authors({*saved, *live}))
    return module


def _name_of(function: Function) -> str:
    if not callable(function):
        raise TypeError("Give the function itself, with no brackets. Run your `def` cell again.")
    return function.__name__
