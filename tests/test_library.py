"""A learner's saved answers are found, checked, built on and exported."""

import inspect
import os
import subprocess
import sys
from pathlib import Path

import nbformat
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from nbformat import v4

from gbt_teach import GradientBoostingClassifier, cli, datasets, scratch
from gbt_teach.cli import course
from gbt_teach.exercises import check, your_scratch, yours_or_ours
from gbt_teach.exercises.catalogue import exercises, find
from gbt_teach.exercises.library import export
from gbt_teach.exercises.library.saved import Library, load

LEAF = "def newton_leaf(g, h, reg_lambda):\n    return -sum(g) / (sum(h) + reg_lambda)"
WRONG_LEAF = LEAF.replace("-sum", "sum")


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", sys.path.copy())


def save(name, *cells):
    nbformat.write(v4.new_notebook(cells=[v4.new_code_cell(cell) for cell in cells]), name)


def save_other_solutions(*lessons):
    for lesson in lessons:
        source = Path(__file__).with_name("other_solutions") / f"lesson_{lesson}.py"
        save(f"{lesson}_mine.ipynb", source.read_text(encoding="utf-8"))


def answer(name):
    return Library(Path.cwd()).answer(find(name))


def run(command, capsys, *arguments):
    cli.main([command, ".", *arguments])
    return capsys.readouterr().out


def test_a_fresh_course_has_nothing_attempted(capsys):
    course.copy_lessons(Path.cwd())
    report = run("progress", capsys)
    assert report.count("○") == len(list(exercises()))
    assert "in 00_start_here.ipynb" in report


def test_progress_says_what_passes_why_not_and_what_is_next_and_changes_nothing(capsys):
    gain = "def newton_gain(g, h, left, reg_lambda):\n        a = 1\n    return a"
    save("11_second_order.ipynb", "%matplotlib inline\n!touch ran", "open('ran', 'w')", LEAF, gain)
    Path("broken.ipynb").write_text("{")
    before = {file: file.read_bytes() for file in Path().iterdir()}
    report = run("progress", capsys)
    assert "11  ✓ newton_leaf  ✗ newton_gain  ○ grow_newton_tree" in report
    assert "IndentationError" in report and "Skipped broken.ipynb" in report
    assert "Next: newton_gain, in 11_second_order.ipynb" in report
    assert {file: file.read_bytes() for file in Path().iterdir()} == before


def test_progress_goes_on_from_the_lesson_saved_last_and_names_what_is_open_before_it(capsys):
    save("01_by_hand.ipynb", "def starting_guess(y):\n    return y.mean()")
    save("11_second_order.ipynb", LEAF)
    os.utime("01_by_hand.ipynb", (1, 1))
    report = run("progress", capsys)
    assert "Next: newton_gain" in report and "beginning with mean_miss, in 00_" in report
    os.utime("11_second_order.ipynb", (0, 0))
    assert "Next: residuals, in 01_" in run("progress", capsys)


def test_a_folder_with_no_notebook_is_refused(capsys):
    with pytest.raises(SystemExit, match="no notebooks in"):
        run("export", capsys)


@pytest.mark.parametrize(
    "value", ["input()", "__import__('sys').exit()", "1 / 0", "sum(forever())"]
)
def test_a_definition_that_cannot_finish_fails_its_answer(value, monkeypatch):
    monkeypatch.setattr("gbt_teach.exercises.library.saved.SECONDS_FOR_DEFINITIONS", 0.5)
    forever = "def forever():\n    while True:\n        yield 0"
    save("11.ipynb", forever, f"ZERO = {value}", LEAF + " + ZERO")
    assert "does not run" in answer("newton_leaf").result.message


def test_a_star_import_gives_its_names():
    save("11.ipynb", "from math import *", LEAF.replace("sum", "fsum"))
    assert answer("newton_leaf").parts[0].source == "from math import fsum"
    assert answer("newton_leaf").result.passed


def test_handing_the_work_to_the_course_does_not_pass():
    wrapper = "def newton_leaf(*arguments):\n    return scratch.newton_leaf(*arguments)"
    save("11.ipynb", "from gbt_teach import scratch", wrapper)
    assert "not yours yet" in answer("newton_leaf").result.message


def test_a_renamed_notebook_counts_beside_a_newer_wrong_one(capsys):
    save("my old work.ipynb", LEAF, "check(newton_leaf)")
    os.utime("my old work.ipynb", (0, 0))
    save("11_second_order.ipynb", WRONG_LEAF)
    assert "-sum(g)" in inspect.getsource(yours_or_ours("newton_leaf"))
    assert capsys.readouterr().out == "Using your newton_leaf, from my old work.ipynb.\n"
    Path("my old work.ipynb").unlink()
    assert yours_or_ours("newton_leaf") is scratch.newton_leaf
    assert "Using the course's newton_leaf" in capsys.readouterr().out


@pytest.mark.parametrize(
    "borrowing",
    [
        "from gbt_teach.exercises.lesson_03 import grow_tree, predict_tree",
        'grow_tree, predict_tree = yours_or_ours("grow_tree"), yours_or_ours("predict_tree")',
    ],
)
def test_a_later_answer_runs_on_the_earlier_ones(borrowing):
    save_other_solutions("03")
    save("04.ipynb", "import numpy as np", borrowing, find("fit_booster").source())
    fit = yours_or_ours("fit_booster")
    assert "reversed(cuts)" in inspect.getsource(fit.__globals__["grow_tree"])
    assert export.stands_alone(answer("fit_booster"))


def test_their_scratch_holds_saved_and_unsaved_answers_and_equals_the_engine(capsys):
    from other_solutions.lesson_12 import order_categories, tally_bins

    def scan_bins(G, H): ...

    save("11.ipynb", LEAF)
    mine = your_scratch(tally_bins, scan_bins, order_categories)
    assert "Yours: newton_leaf, tally_bins, order_categories.\n" in capsys.readouterr().out
    assert "-sum(g)" in inspect.getsource(mine.newton_leaf)
    assert mine.Booster.grow.__globals__["tally_bins"] is tally_bins is not scratch.tally_bins

    X, y = datasets.load_heart()
    theirs = mine.Booster("log_loss", n_estimators=3).fit(X, y)
    engine = GradientBoostingClassifier(method="newton", n_estimators=3).fit(X, y)
    assert theirs.decision_function(X) == pytest.approx(engine.decision_function(X))


def test_the_export_keeps_comments_and_helpers_and_runs_without_the_package(capsys):
    helper = "# Σ of a list.\ndef total(values):\n    return math.fsum(values)  # exactly"
    leaf = "# My leaf.\n" + LEAF.replace("sum", "total") + "\n    # and that is all"
    save("11.ipynb", "import math, json", "unused = 1", helper, leaf + "\n\ncheck(newton_leaf)")
    softmax = "def softmax(s):\n    from gbt_teach import losses\n    return special.softmax(s, 1)"
    save("09.ipynb", "from scipy import special", softmax)
    report = run("export", capsys)
    assert "Yours: newton_leaf.\n" in report and "softmax passes, but is left out" in report

    text = Path("my_booster.py").read_text(encoding="utf-8")
    assert f"from '11.ipynb'.\nimport math\n\n\n{helper}\n\n\n{leaf}\n" in text
    assert "# The course's.\ndef softmax" in text
    assert "unused" not in text and "json" not in text
    program = (
        "import sys; sys.modules['gbt_teach'] = None; from my_booster import Booster; "
        "print(Booster(learning_rate=0.5, n_estimators=1).fit([[0], [1]], [0, 4]).predict([[1]]))"
    )
    assert subprocess.check_output([sys.executable, "-c", program], text=True) == "[3.]\n"


@settings(max_examples=12)
@given(st.lists(st.sampled_from(["f", "f_2", "min", "sigmoid", "pd"]), min_size=2, max_size=2))
def test_helpers_keep_their_meaning_whatever_they_are_called(names):
    one, other = names
    leaf = f"def newton_leaf(g, h, λ):\n    return {one}(g) / (λ - {one}(h))"
    save("11.ipynb", f"def {one}(x):\n    return -sum(x)", leaf)
    start = f"def starting_log_odds(y):\n    return {other}(y.mean()) - {other}(1 - y.mean())"
    save("07.ipynb", f"from math import log as {other}", start)
    answers = export.passing_answers(Library(Path.cwd()))
    assert len(answers) == 2
    module = load(export.scratch_with(answers), "exported", {})
    assert check(module.newton_leaf).passed and check(module.starting_log_odds).passed
    X, y = np.arange(6)[:, None], [0, 0, 1, 0, 1, 1]
    fits = [each.Booster("log_loss", n_estimators=2).fit(X, y) for each in (module, scratch)]
    assert fits[0].predict_proba(X) == pytest.approx(fits[1].predict_proba(X))


def test_a_function_that_the_lesson_imports_comes_from_scratch_in_the_export(capsys):
    imports = "import numpy as np\nfrom gbt_teach.losses import sigmoid"
    save("07.ipynb", imports, *(find(n).source() for n in ("leaf_log_odds", "two_class_round")))
    assert "Yours: leaf_log_odds, two_class_round.\n" in run("export", capsys)
    assert "import sigmoid" not in Path("my_booster.py").read_text(encoding="utf-8")


def test_answers_that_share_a_function_hold_it_once(capsys):
    save_other_solutions("03")
    assert "Yours: split_error, best_split," in run("export", capsys)
    assert Path("my_booster.py").read_text(encoding="utf-8").count("def split_error") == 1


def test_an_export_is_renewed_but_never_loses_an_edit_or_an_answer(capsys):
    path = Path("my_booster.py")
    save("11.ipynb", WRONG_LEAF)
    assert "Yours: none yet" in run("export", capsys)
    save("11.ipynb", LEAF)
    run("export", capsys)
    exported = path.read_bytes()
    assert b"-sum(g)" in exported

    path.write_bytes(exported + b"# my note\n")
    with pytest.raises(SystemExit, match="holds your own edits"):
        run("export", capsys)
    run("export", capsys, "--out", "another.py")
    assert path.read_bytes() == Path("another.py").read_bytes() + b"# my note\n"

    save("11.ipynb", WRONG_LEAF)
    with pytest.raises(SystemExit, match="still has your passing newton_leaf"):
        run("export", capsys, "--out", "another.py")
    assert Path("another.py").read_bytes() == exported
