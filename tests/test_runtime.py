"""The engine in other processes: threads, forks, interrupts, and no compiler."""

import os
import shutil
import subprocess
import sys
import threading
from pathlib import Path

import pytest

from gbt_teach.engine import compiler, threads

FIT = """
import hashlib, sys
import numpy as np
import gbt_teach as g
g.engine.threads.ThreadTrial.is_due = lambda _: True  # left to itself, it goes by the clock
X, y = g.datasets.load_bikeshare()
X, y = X[::{step}], y[::{step}]
models = [
    g.GradientBoostingRegressor(n_estimators=3, max_depth=5).fit(X, y),
    g.GradientBoostingRegressor(n_estimators=3, max_depth=5, max_bins=32).fit(X, y),
    g.GradientBoostingRegressor(n_estimators=3, max_features=5, subsample=0.5).fit(X, y),
    g.GradientBoostingClassifier(n_estimators=3, max_features=5).fit(X, y % 3),
    g.RandomForestRegressor(n_estimators=3, max_depth=6).fit(X, y),
]
answers = np.column_stack([getattr(m, "predict_proba", m.predict)(X) for m in models])
print(hashlib.sha256(answers{rounding}.tobytes()).hexdigest())
"""


def run(code, **variables):
    done = subprocess.run(
        [sys.executable, "-c", code],
        env=os.environ | variables,
        capture_output=True,
        text=True,
        timeout=200,
    )
    assert done.returncode == 0, done.stderr
    return done.stdout.strip()


def test_results_do_not_depend_on_the_number_of_threads():
    code = FIT.format(step=1, rounding="")
    assert len({run(code, NUMBA_NUM_THREADS=count) for count in "123"}) == 1


@pytest.mark.parametrize("shape", [(200_000, 4), (3000, 200)], ids=["tall", "wide"])
def test_results_on_a_large_table_do_not_depend_on_the_number_of_threads(shape):
    code = f"""
import hashlib, numpy as np, gbt_teach as g
g.engine.threads.ThreadTrial.is_due = lambda _: True
X = np.random.default_rng(0).normal(size={shape})
X[:, ::2] *= X[:, ::2] > 1  # columns whose commonest bin is skipped
y = X[:, :3].sum(axis=1) > X[:, -1] ** 2
model = g.GradientBoostingClassifier(n_estimators=4, max_depth=5, max_bins=64, subsample=0.9)
model.fit(X, y)
print(hashlib.sha256(model.decision_function(X).tobytes()).hexdigest())
"""
    assert len({run(code, NUMBA_NUM_THREADS=count) for count in "123"}) == 1


def test_the_same_code_runs_without_the_compiler():
    code = FIT.format(step=60, rounding=".round(6)")
    assert run(code, NUMBA_DISABLE_JIT="1") == run(code)


def test_fitting_loads_no_plotting_or_boosting_library():
    heavy = "{'matplotlib', 'ipywidgets', 'xgboost', 'lightgbm'}"
    assert run(FIT.format(step=60, rounding="") + f"print({heavy} & set(sys.modules))").endswith(
        "set()"
    )


@pytest.mark.skipif(not hasattr(os, "fork"), reason="no fork here")
def test_fits_on_other_threads_and_in_a_forked_child_do_not_end_the_process():
    code = """
import os, gbt_teach as g
from concurrent.futures import ThreadPoolExecutor
X, y = g.datasets.load_bikeshare()
fit = lambda _: g.GradientBoostingRegressor(n_estimators=20).fit(X, y).score(X, y)
scores = {fit(0), *ThreadPoolExecutor(3).map(fit, range(6))}
if os.fork() == 0:
    os._exit(fit(0) not in scores)
print(len(scores), os.wait()[1])
"""
    assert run(code, NUMBA_NUM_THREADS="2") == "1 0"


def test_an_interrupt_ends_a_grid_search_and_its_workers():
    code = """
import signal, threading, gbt_teach as g
X, y = g.datasets.load_bikeshare()
endless = g.GradientBoostingRegressor(n_estimators=10**9, subsample=0.5)
g.GradientBoostingRegressor(n_estimators=1, subsample=0.5).fit(X, y)
signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job starts without it
threading.Timer(0.5, signal.raise_signal, [signal.SIGINT]).start()
try:
    g.cross_validate(endless, X, y)
except KeyboardInterrupt:
    print("stopped")
"""
    assert run(code, NUMBA_NUM_THREADS="2") == "stopped"  # Python exits only when workers have


def test_in_parallel_keeps_the_order_and_passes_errors_on(monkeypatch):
    monkeypatch.setattr(threads, "n_threads", lambda: 2)
    assert list(threads.in_parallel(abs, range(0, -50, -1))) == list(range(50))
    assert threading.main_thread() not in threads.in_parallel(
        lambda _: threading.current_thread(), "ab"
    )
    with pytest.raises(ZeroDivisionError):
        list(threads.in_parallel(lambda n: 1 / n, [1, 0, 2]))


TWO_FILES = {
    "step.py": "from engine.compiler import inlined\n@inlined\ndef step(): return 1",
    "total.py": "from engine.compiler import compiled\nfrom engine.step import step\n"
    "@compiled\ndef total(_, x): return x + step()",
}


@pytest.fixture
def small_engine(tmp_path):
    """The real compiler.py beside two tiny files, and a way to run them in a new process."""
    folder = tmp_path / "engine"
    folder.mkdir()
    shutil.copy(compiler.__file__, folder)
    for name, source in TWO_FILES.items():
        (folder / name).write_text(source)
    code = f"import sys; sys.path.append({str(tmp_path)!r}); from engine.total import total"
    return folder, lambda **variables: run(f"{code}; print(total(1))", **variables)


def test_saved_code_is_used_again_until_a_function_that_it_calls_is_edited(small_engine):
    folder, total = small_engine

    def saved():
        return {file: file.stat().st_mtime_ns for file in folder.rglob("*.nbc")}

    assert total(NUMBA_CACHE_DIR="") == "2"
    first = saved()
    assert total(NUMBA_CACHE_DIR="") == "2"
    assert first and saved() == first
    (folder / "step.py").write_text(TWO_FILES["step.py"] + "00")
    assert total(NUMBA_CACHE_DIR="") == "101"


@pytest.mark.parametrize(("ending", "share"), [("nbi", 0), ("nbi", 0.5), ("nbc", 0.5)])
def test_saved_code_that_was_cut_short_is_compiled_again(small_engine, ending, share):
    folder, total = small_engine
    total(NUMBA_CACHE_DIR="")
    (file,) = folder.rglob(f"*.{ending}")
    os.truncate(file, int(share * file.stat().st_size))
    assert total(NUMBA_CACHE_DIR="") == "2"


def test_it_compiles_with_nowhere_to_save_the_result(small_engine):
    folder, total = small_engine
    (folder / "__pycache__").touch()  # a file in a folder's place stops even root
    nowhere = str(Path(folder, "__pycache__", "below"))
    assert total(NUMBA_CACHE_DIR="", HOME=nowhere, XDG_CACHE_HOME=nowhere) == "2"
