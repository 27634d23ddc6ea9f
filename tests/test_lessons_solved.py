"""The lessons hold the declared exercises, and still run once a learner has solved them."""

import ast
import inspect
import re
from itertools import pairwise

import nbformat
import pytest
from refresh_lessons import LESSONS, execute

from gbt_teach import viz
from gbt_teach.exercises import check
from gbt_teach.exercises.catalogue import exercises
from gbt_teach.exercises.guidance import example_text

each_lesson = pytest.mark.parametrize("lesson", LESSONS, ids=lambda lesson: lesson.stem)


def declared(lesson):
    return {each.name: each for each in exercises() if each.lesson == lesson.name[:2]}


def code_cells(notebook):
    return [cell for cell in notebook.cells if cell.cell_type == "code"]


def statements(lesson):
    cells = code_cells(nbformat.read(lesson, as_version=4))
    return [node for cell in cells for node in ast.parse(cell.source).body]


def defined_name(node):
    return node.name if isinstance(node, ast.FunctionDef | ast.ClassDef) else None


def checked_name(node):
    """The `name` of a statement `check(name)`."""
    match node:
        case ast.Expr(ast.Call(ast.Name("check"), [ast.Name(name)])):
            return name
    return None


def signatures(node):
    functions = node.body if isinstance(node, ast.ClassDef) else [node]
    return [(f.name, ast.unparse(f.args)) for f in functions if isinstance(f, ast.FunctionDef)]


def solved(source, own):
    """The cell with the solutions typed in, and with each check of them made to count."""
    lines = source.splitlines()
    for node in reversed(ast.parse(source).body):
        if (name := defined_name(node)) in own:
            lines[node.lineno - 1 : node.end_lineno] = [own[name].source()]
        elif (name := checked_name(node)) in own:
            lines[node.lineno - 1 : node.end_lineno] = [f"assert check({name}), check({name})"]
    return "\n".join(lines)


def solved_copy(lesson):
    notebook, own = nbformat.read(lesson, as_version=4), declared(lesson)
    for cell in code_cells(notebook):
        cell.source = solved(cell.source, own)
    return notebook


def test_every_exercise_has_a_lesson():
    assert {each.lesson for each in exercises()} == {lesson.name[:2] for lesson in LESSONS}


@each_lesson
def test_it_sets_and_checks_each_of_its_two_to_four_exercises(lesson):
    own, nodes = declared(lesson), statements(lesson)
    assert (1 if lesson.name.startswith("00") else 2) <= len(own) <= 4
    assert set(own) <= set(map(defined_name, nodes))
    assert set(own) <= set(map(checked_name, nodes))


@each_lesson
def test_the_example_above_each_exercise_is_the_one_that_is_checked(lesson):
    cells = nbformat.read(lesson, as_version=4).cells
    for name, exercise in declared(lesson).items():
        prose = next(above for above, cell in pairwise(cells) if f"check({name})" in cell.source)
        assert example_text(exercise) in prose.source.split("\n\n")


@each_lesson
def test_its_stubs_have_the_declared_signatures_and_give_nothing_away(lesson):
    nodes = statements(lesson)
    for name, exercise in declared(lesson).items():
        stub = next(node for node in nodes if defined_name(node) == name)
        assert signatures(stub) == signatures(ast.parse(exercise.source()).body[0])
        notebook = dict(vars(inspect.getmodule(exercise.solution)))
        exec(ast.unparse(stub), notebook)
        assert not check(notebook[name]).passed


@each_lesson
def test_it_runs_on_the_learners_own_code_once_they_have_solved_it(lesson, tmp_path):
    for each in LESSONS[: LESSONS.index(lesson)]:
        nbformat.write(solved_copy(each), tmp_path / each.name)
    notebook = solved_copy(lesson)
    execute(notebook, tmp_path)
    printed = "".join(out.get("text", "") for cell in code_cells(notebook) for out in cell.outputs)
    assert "Using the course's" not in printed
    ours = re.findall(r"The course's: ([^.]*)", printed)
    assert not {each.name for each in exercises()} & set(re.findall(r"\w+", " ".join(ours)))


def test_the_challenge_in_lesson_05s_playground_can_be_met():
    explorer = viz.playground()
    assert min(explorer.numbers["held_out_loss"]) > 0.16
    assert min(explorer.set(depth=2, subsample=0.3).numbers["held_out_loss"]) < 0.16
