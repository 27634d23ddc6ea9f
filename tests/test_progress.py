"""Long work shows one bar; short work shows nothing."""

import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import nbformat
import pytest

from gbt_teach import progress as module
from gbt_teach.progress import progress


@pytest.fixture
def impatient(monkeypatch):
    monkeypatch.setattr(module, "PATIENCE", 0.0)


def test_short_work_prints_nothing_and_imports_nothing():
    code = (
        "import sys; from gbt_teach.progress import progress;"
        "print(list(progress(range(3), 'Work')), {'tqdm', 'ipywidgets'} & set(sys.modules))"
    )
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True)
    assert (done.stdout, done.stderr) == ("[0, 1, 2] set()\n", "")


def test_long_work_shows_a_bar_that_counts_what_is_done(impatient, capsys):
    assert list(progress(iter("abcd"), "Work", total=4)) == list("abcd")
    shown = capsys.readouterr().err
    assert "Work" in shown and "1/4" in shown


def test_no_bar_inside_another(impatient, capsys):
    for turn in progress(range(3), "Outer"):
        if turn:
            list(progress(range(3), "Inner"))
    shown = capsys.readouterr().err
    assert "Outer" in shown and "Inner" not in shown


def test_no_bar_from_other_threads(impatient, capsys):
    with ThreadPoolExecutor(1) as pool:
        assert pool.submit(lambda: list(progress(range(3), "Work"))).result() == [0, 1, 2]
    assert capsys.readouterr().err == ""


def test_an_interrupted_loop_gives_up_its_bar(impatient, capsys):
    with pytest.raises(KeyboardInterrupt):
        for turn in progress(range(5), "First"):
            if turn == 2:
                raise KeyboardInterrupt
    list(progress(range(3), "Second"))
    assert "Second" in capsys.readouterr().err


def test_a_bar_does_not_change_what_nbval_compares(tmp_path):
    code = (
        "from gbt_teach import progress\n"
        "progress.PATIENCE = 0\n"
        "print('before')\n"
        "print([progress._showing.locked() for _ in progress.progress(range(3), 'Work')])"
    )
    saved = nbformat.v4.new_output("stream", name="stdout", text="before\n[False, True, True]\n")
    cell = nbformat.v4.new_code_cell(code, execution_count=1, outputs=[saved])
    nbformat.write(nbformat.v4.new_notebook(cells=[cell]), tmp_path / "bar.ipynb")
    command = [sys.executable, "-m", "pytest", "--nbval", "--nbval-current-env", "bar.ipynb"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert "1 passed" in done.stdout, done.stdout


def test_a_loop_that_stops_early_closes_its_bar_as_finished(impatient, monkeypatch):
    from tqdm import tqdm

    bar = tqdm(total=9, leave=False)
    monkeypatch.setattr("gbt_teach.progress._open_bar", lambda *_: bar)
    for item in progress(range(9), "Boosting"):
        if item == 4:
            break
    assert bar.n == bar.total  # a notebook removes such a bar, and turns any other red
