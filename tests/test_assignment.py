"""The instructors' route to nbgrader, as the manual gives it, on made-up submissions."""

import csv
import importlib
import os
import re
import subprocess
import sys
import sysconfig
from itertools import pairwise
from pathlib import Path

import nbformat
import pytest

from gbt_teach import cli
from gbt_teach.exercises import grade
from gbt_teach.exercises.catalogue import exercises, find
from gbt_teach.exercises.grading import calls_the_solution

MANUAL = (Path(__file__).parent.parent / "docs" / "instructors.md").read_text(encoding="utf-8")
each_exercise = pytest.mark.parametrize("exercise", list(exercises()), ids=lambda each: each.name)


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("JUPYTER_CONFIG_DIR", str(tmp_path / "jupyter"))
    # As in an activated environment: nbgrader looks for the alembic command there.
    monkeypatch.setenv("PATH", sysconfig.get_path("scripts"), prepend=os.pathsep)


def run(*command):
    subprocess.run([sys.executable, "-m", *command], check=True)


def marks(what, name, submissions):
    """Release the assignment, type in each student's answers, and return their total marks."""
    pytest.importorskip("nbgrader")
    run("gbt_teach", "assignment", what)
    run("nbgrader", "generate_assignment", name)
    for student, answers in submissions.items():
        notebook = nbformat.read(f"release/{name}/{name}.ipynb", as_version=4)
        for cell in notebook.cells:
            if (label := cell.metadata.get("nbgrader", {})).get("solution"):
                cell.source = answers.get(label["grade_id"].removesuffix("-answer"), cell.source)
        Path("submitted", student, name).mkdir(parents=True)
        nbformat.write(notebook, f"submitted/{student}/{name}/{name}.ipynb")
    run("nbgrader", "autograde", name)
    run("nbgrader", "export")
    rows = csv.DictReader(Path("grades.csv").read_text().splitlines())
    return {row["student_id"]: float(row["score"]) for row in rows}


def test_a_lesson_costs_one_mark_for_one_slip_and_gives_none_for_importing():
    right = {each.name: each.source() for each in exercises() if each.lesson == "03"}
    slip = "def split_error(x, residuals, threshold):\n    return residuals[x <= threshold].var()"
    submissions = {
        "right": right,
        "one_slip": right | {"split_error": slip},
        "imports": {name: f"from gbt_teach.scratch import {name}" for name in right},
    }
    assert marks("03", "03_growing_a_tree", submissions) == {
        "right": 4,
        "one_slip": 3,
        "imports": 0,
    }


def test_own_exercises_are_marked_and_their_solutions_stay_behind():
    module = re.search(r"```python\n(.*?@exercise.*?)```", MANUAL, re.DOTALL)[1]
    Path("week_3.py").write_text(module, encoding="utf-8")
    right = "def sum_of_squares(residuals):\n    return np.dot(residuals, residuals)"
    submissions = {
        "right": {"sum_of_squares": right},
        "wrong": {"sum_of_squares": right + " / 2"},
        "blank": {},
    }
    assert marks("week_3.py", "week_3", submissions) == {"right": 1, "wrong": 0, "blank": 0}
    released = Path("release/week_3/week_3.ipynb").read_text(encoding="utf-8")
    assert "def sum_of_squares" in released
    assert "**" not in released and "week_3" not in released


@each_exercise
def test_own_work_is_told_from_the_solution(exercise):
    others = importlib.import_module(f"other_solutions.lesson_{exercise.lesson}")
    assert not calls_the_solution(exercise, getattr(others, exercise.name))
    assert calls_the_solution(exercise, exercise.solution)


def test_a_solution_under_another_name_earns_nothing():
    ours = find("split_error").solution
    with pytest.raises(AssertionError, match="not yours yet"):
        grade("split_error", lambda x, residuals, threshold: ours(x, residuals, threshold))


@pytest.mark.parametrize("lesson", sorted({each.lesson for each in exercises()}))
def test_every_exercise_of_a_lesson_is_followed_by_its_test(lesson):
    cli.main(["assignment", lesson])
    (path,) = Path("source").glob("*/*.ipynb")
    tested = []
    for above, cell in pairwise(nbformat.read(path, 4).cells):
        label = cell.metadata.get("nbgrader", {})
        assert label.get("solution", False) == ("BEGIN SOLUTION" in cell.source)
        if label.get("grade"):
            assert f"check({label.grade_id})" in above.source
            tested.append(label.grade_id)
    assert sorted(tested) == sorted(each.name for each in exercises() if each.lesson == lesson)


def test_an_instructors_files_are_never_overwritten():
    Path("nbgrader_config.py").write_text("# mine")
    cli.main(["assignment", "3"])
    (path,) = Path("source").glob("*/*.ipynb")
    path.write_text("edited")
    with pytest.raises(SystemExit, match="already exists"):
        cli.main(["assignment", "03"])
    assert (path.read_text(), Path("nbgrader_config.py").read_text()) == ("edited", "# mine")
