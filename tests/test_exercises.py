"""What must hold for every declared exercise. A new one is covered without a line here."""

import functools
import importlib
import inspect

import pytest

from gbt_teach.exercises import check, hint, solution
from gbt_teach.exercises.catalogue import exercises
from gbt_teach.exercises.checker import mark
from gbt_teach.exercises.guidance import example_text
from gbt_teach.exercises.inspection import functions_in

EXERCISES = list(exercises())

each_exercise = pytest.mark.parametrize(
    "exercise", EXERCISES, ids=lambda exercise: f"lesson_{exercise.lesson}-{exercise.name}"
)


def typed_in(exercise, source):
    """The exercise's function as this source defines it, with the lesson's imports to hand."""
    notebook = dict(vars(inspect.getmodule(exercise.solution)))
    exec(source, notebook)
    return notebook[exercise.name]


@each_exercise
def test_the_solution_passes_as_it_is_shown(exercise):
    shown = repr(solution(exercise.name)).split("```python\n")[1].split("```")[0]
    result = check(typed_in(exercise, shown))
    assert result.passed, result.message


@each_exercise
def test_a_differently_written_solution_passes(exercise):
    others = importlib.import_module(f"other_solutions.lesson_{exercise.lesson}")
    other = getattr(others, exercise.name)
    assert other is not exercise.solution
    result = check(other)
    assert result.passed, result.message


@pytest.mark.parametrize(
    ("exercise", "message"),
    [
        pytest.param(exercise, message, id=f"lesson_{exercise.lesson}-{exercise.name}-{number}")
        for exercise in EXERCISES
        for number, message in enumerate(exercise.mistakes, 1)
    ],
)
def test_a_mistake_gets_its_own_message(exercise, message):
    result = mark(exercise, exercise.mistakes[message])
    assert result.status == "failed"
    assert [each for each in exercise.mistakes if each in result.paragraphs] == [message], result


def repeating(function):
    """A function that gives its first answer for ever."""
    answers = []

    @functools.wraps(function)
    def lookup(*arguments, **keywords):
        if not answers:
            answer = function(*arguments, **keywords)
            answers.append(list(answer) if inspect.isgenerator(answer) else answer)
        return answers[0]

    return lookup


@each_exercise
def test_a_lookup_of_the_examples_answer_fails(exercise):
    if inspect.isclass(exercise.solution):
        methods = [part for part in functions_in(exercise.solution) if part.__name__[0] != "_"]
        lookups = {method.__name__: repeating(method) for method in methods}
        lookup = type(exercise.name, (exercise.solution,), lookups)
    else:
        lookup = repeating(exercise.solution)
    exercise.answer(lookup, exercise.example())
    assert check(lookup).status == "failed"


@each_exercise
def test_the_stub_is_not_attempted(exercise):
    stub = typed_in(exercise, exercise.source(stub=True))
    assert inspect.getdoc(stub)
    result = check(stub)
    assert not result.passed
    assert "not attempted yet" in result.message


@each_exercise
def test_it_has_graded_hints_reasoning_and_an_example_that_prints_whole(exercise):
    assert len(exercise.hints) >= 2
    for level, text in enumerate(exercise.hints, 1):
        assert text in repr(hint(exercise.name, level))
    assert exercise.reasoning.strip()
    assert "…" not in example_text(exercise)
