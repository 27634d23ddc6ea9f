"""The checker, met as a learner meets it: with code typed into a notebook."""

import subprocess
import sys

import nbformat
import numpy as np
import pandas as pd
import pytest
from cells import cell
from hypothesis import given
from hypothesis import strategies as st
from refresh_lessons import execute

from gbt_teach.exercises import attempts, catalogue, check, hint, solution, yours_or_ours
from gbt_teach.exercises.answers import same, show
from gbt_teach.exercises.catalogue import Exercise, find
from gbt_teach.exercises.checker import mark
from gbt_teach.exercises.guidance import example_text


def residuals_with(*lines, **variables):
    return cell("\n    ".join(["def residuals(y, prediction):", *lines]), **variables)


@pytest.mark.parametrize(
    "answer",
    [
        "y - prediction",
        "list(y - prediction)",
        "pd.Series(y - prediction, index=-np.arange(len(y)))",
        "(a - b for a, b in zip(y, prediction))",
        "(y - prediction).astype('float32')",
    ],
)
def test_any_container_passes(answer):
    assert check(residuals_with(f"return {answer}")).passed


@pytest.mark.parametrize(
    ("lines", "advice"),
    [
        (["pass"], "not attempted yet"),
        (["raise NotImplementedError()"], "not attempted yet"),
        (["import sys", "sys.exit()"], "calls `sys.exit()`"),
        (["return y - float(input('Prediction?'))"], "asks for `input()`"),
        (["return ..."], "not attempted yet"),
        (["y - prediction"], "gave back None"),
        (["print(y - prediction)"], "It prints, but"),
        (["prediction -= y", "return -prediction"], "changes its argument `prediction`"),
        (["return (y - prediction)[:, None]"], "2 values, not an array of shape (2, 1)"),
        (["return (y - prediction).sum()"], "2 values, not one number"),
        (["return [str(r) for r in y - prediction]"], "numbers, not text"),
        (["return residuals(y, prediction)"], "calls itself without end"),
        (["r = np.zeros_like(y)", "r[:] = y - prediction", "return r"], "holds integers"),
        (["r = y - prediction", "return r[len(r)]"], "line 3: return r[len(r)]"),
        (["return np.concatenate(y, prediction)"], "line 2: return np.concatenate"),
        (["return np.full(len(y), np.nan)"], "[nan, nan]"),
        (["while True:", "    yield 1"], "not 10000 values"),
    ],
)
def test_a_slip_is_explained(lines, advice, capsys):
    result = check(residuals_with(*lines))
    assert not result.passed
    assert advice in result.message
    assert capsys.readouterr().out == ""


def test_an_unknown_fault_shows_the_smallest_failing_input():
    result = check(residuals_with("return y - prediction + (len(y) >= 4)"))
    y, prediction = next(case for case, _ in find("residuals").cases if len(case[0]) == 4)
    assert dict(result.evidence) == {
        "y": show(y),
        "prediction": show(prediction),
        "expected": show(y - prediction),
        "yours": show(y - prediction + 1),
    }


def test_a_variable_from_the_notebook_is_pointed_out():
    takings = find("residuals").example()[0]
    result = check(residuals_with("return takings - prediction", takings=takings))
    assert "reads `takings` from the notebook" in result.message
    assert "works on the lesson's example" in result.message


@pytest.mark.parametrize(
    ("source", "advice"),
    [
        ("def residual(y, prediction): return y - prediction", "Did you mean `residuals`?"),
        ("f = lambda y, prediction: y - prediction", "No exercise is called `<lambda>`"),
        ("def residuals(y): return y", "called as `residuals(y, prediction)`"),
        ("def residuals(prediction, y): return y - prediction", "in that order"),
        ("residuals = np.zeros(3)", "run your `def` cell again"),
        ("name = 'residuals'", "no quotes"),
    ],
)
def test_a_wrong_name_or_signature_is_explained(source, advice):
    result = check(cell(source))
    assert not result.passed
    assert advice in result.message


@pytest.mark.parametrize("body", ["...", "return 0.0"])
def test_the_fault_is_traced_to_an_earlier_exercise(body):
    earlier = f"def split_error(x, residuals, threshold): {body}\n"
    result = check(cell(earlier + find("best_split").source()))
    assert "relies on your `split_error`" in result.message


def test_a_function_from_another_notebook_can_be_borrowed_as_advised():
    source = find("predict_booster").source()
    advice = ["from gbt_teach import yours_or_ours", 'predict_tree = yours_or_ours("predict_tree")']
    assert all(line in check(cell(source)).message for line in advice)
    assert check(cell("\n".join([*advice, source]))).passed


def test_a_mistake_is_named_however_it_is_written():
    source = """
def split_error(x, residuals, threshold):
    sides = pd.Series(residuals).groupby(x > threshold)
    return sides.var(ddof=0).mean()
"""
    assert "Weight each by its share" in check(cell(source)).message


def test_yours_is_used_only_once_it_passes(capsys):
    right, wrong = residuals_with("return y - prediction"), residuals_with("return y")
    assert yours_or_ours(right) is right
    assert "Using your residuals" in capsys.readouterr().out
    assert yours_or_ours(wrong) is find("residuals").solution
    assert "Using the course's residuals" in capsys.readouterr().out


def test_a_learners_text_stays_text():
    page = check(residuals_with("print('<i>')", "raise ValueError('<script>')"))._repr_html_()
    assert "&lt;script&gt;" in page
    assert "<script>" not in page
    assert "<i>" not in page


def test_hints_lead_to_the_solution():
    assert 'hint("residuals", 2)' in repr(hint("residuals"))
    assert 'solution("residuals")' in repr(hint(residuals_with("..."), 2))
    assert "def residuals(y, prediction):" in solution("residuals").text
    assert "hints 1 to 2" in repr(hint("residuals", 3))
    assert "Did you mean `best_split`" in repr(solution("bestsplit"))
    assert "in quotes" in repr(hint(np.zeros(3)))


def test_a_verdict_and_a_hint_show_once_from_any_line_of_a_cell(tmp_path):
    sources = [
        "from gbt_teach import check, hint\ndef residuals(y, prediction): return input()",
        "hint('residuals')\nverdict = check(residuals)\nhint('resduals')",
        "verdict",
        "check(residuals)",
    ]
    notebook = nbformat.v4.new_notebook(cells=list(map(nbformat.v4.new_code_cell, sources)))
    execute(notebook, tmp_path)
    shown = [[output.data["text/plain"] for output in each.outputs] for each in notebook.cells]
    first, verdict, mistyped = shown[1]
    assert "Hint 1" in first and "`input()`" in verdict and "Did you mean" in mistyped
    assert shown[2] == shown[3] == [verdict]


def test_the_example_that_is_printed_is_the_one_that_is_checked():
    text = "**Example.** With `y = [10, 20, 60]`, the answer is `30`."
    assert example_text(find("starting_guess")) == text
    assert "works on the lesson's" in check(cell("def starting_guess(y): return 30")).message
    assert "On the lesson's example" in check(cell("def starting_guess(y): return 70")).message


def test_an_endless_loop_is_stopped_once_and_its_prints_are_not_kept(monkeypatch):
    monkeypatch.setattr(attempts, "SECONDS_FOR_A_CALL", 0.2)
    calls = []
    lines = ["calls.append(1)", "while True:", "    print('again')"]
    assert "loop that never ends" in check(residuals_with(*lines, calls=calls)).message
    assert len(calls) == 1
    with pytest.raises(attempts.Stopped), attempts.guarded() as printed:
        while True:
            print("again")
    assert 0 < len(printed.getvalue()) <= 2000


def test_two_lessons_cannot_share_a_name():
    find("residuals")
    with pytest.raises(ValueError, match="Lesson 01 already has"):
        cell(OWN.replace("sum_of_squares", "residuals"), __name__="gbt_teach.exercises.lesson_99")


OWN = """
from gbt_teach.exercises.catalogue import exercise

@exercise(
    example=lambda: (np.array([3.0, 4.0]),),
    inputs=lambda rng, n: (rng.integers(-20, 20, n),),
    hints=["Square first."],
)
def sum_of_squares(r):
    return (r**2).sum()
"""


@pytest.mark.parametrize("module", ["__main__", "week_03"])
def test_an_exercise_can_be_declared_outside_the_course(module, monkeypatch):
    monkeypatch.setattr(catalogue, "_own", {})
    cell(OWN, __name__=module)
    assert check(cell("def sum_of_squares(r): return r @ r")).passed
    assert not check(cell("def sum_of_squares(r): return r.sum() ** 2")).passed
    assert "Square first." in repr(hint("sum_of_squares"))
    assert "sum_of_squares" not in [each.name for each in catalogue.exercises()]


class Cubic:
    """A class as an exercise."""

    def loss(self, y: np.ndarray, score: np.ndarray) -> np.ndarray:
        """Each row's loss."""
        # A comment that the learner should see.
        return np.abs(y - score) ** 3

    def gradient(self, y: np.ndarray, score: np.ndarray) -> np.ndarray:
        return 3 * (score - y) * np.abs(y - score)


def test_a_class_can_be_an_exercise():
    cubic = Exercise(
        solution=Cubic,
        use=lambda cls, y, score: (cls().loss(y, score), cls().gradient(y, score)),
        example=lambda: (np.ones(2), np.zeros(2)),
        inputs=lambda rng, n: (rng.normal(size=n), rng.normal(size=n)),
        hints=[],
        reasoning="",
        mistakes={},
    )
    source = cubic.source()
    assert "def loss(self, y, score):" in source
    assert "# A comment" in source
    assert mark(cubic, cell(source)).passed
    assert "`loss` and `gradient`" in mark(cubic, cell(cubic.source(stub=True))).message
    assert mark(cubic, cell(source.replace("3 * ", ""))).status == "failed"
    assert "line 10" in mark(cubic, cell(source.replace("3 * ", "three * "))).message


@given(st.lists(st.floats(-1e9, 1e9), min_size=1, max_size=8), st.data())
def test_answers_are_compared_by_value_and_shape(values, data):
    array = np.array(values)
    assert same(pd.Series(values), tuple(values), 1e-6)
    assert not same(array[:, None], array, 1e-6)
    place = data.draw(st.integers(0, len(values) - 1))
    array[place] += 1e-4 * max(1, abs(array[place]))
    assert not same(array, values, 1e-6)


def test_importing_the_checker_is_light():
    script = (
        "import sys, gbt_teach.exercises\n"
        "heavy = ('matplotlib', 'ipywidgets', 'IPython', 'gbt_teach.exercises.lesson_')\n"
        "print([name for name in sys.modules if name.startswith(heavy)])"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "[]"


def test_a_method_without_its_brackets_is_named():
    def starting_guess(y):
        return y.mean

    assert "add its brackets" in check(starting_guess).message
