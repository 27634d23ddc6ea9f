"""The engine in other processes: threads, forks, interrupts, and no compiler."""

import gc
import os
import subprocess
import sys
import threading

import numba
import pytest
from numba.extending import overload

from gbt_teach.engine import compiler, threads

FIT = """
import hashlib, sys
import numpy as np
import gbt_teach as g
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


def test_results_on_a_tall_table_do_not_depend_on_the_number_of_threads():
    code = """
import hashlib, numpy as np, gbt_teach as g
X = np.random.default_rng(0).normal(size=(g.bins.TALL, 4))
model = g.GradientBoostingClassifier(n_estimators=8, max_bins=64).fit(X, X.prod(axis=1) > X[:, 0])
print(hashlib.sha256(model.decision_function(X).tobytes()).hexdigest())
"""
    assert len({run(code, NUMBA_NUM_THREADS=count) for count in "123"}) == 1


def test_the_same_code_runs_without_the_compiler():
    code = FIT.format(step=60, rounding=".round(6)")
    assert run(code, NUMBA_DISABLE_JIT="1") == run(code)


def test_fitting_loads_no_plotting_or_boosting_library():
    heavy = "{'matplotlib', 'ipywidgets', 'sklearn', 'xgboost', 'lightgbm'}"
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


def test_compiling_leaves_numba_and_the_garbage_collector_as_they_were():
    def state():
        return gc.isenabled(), int(numba.config.OPT), numba.config.SLP_VECTORIZE

    before, during = state(), []

    def spy():
        pass

    @overload(spy)
    def _():
        during.append(state())
        return lambda: None

    def good():
        spy()

    def bad():
        return state()  # numba cannot compile this

    compiler.compiled(good, cache=False)()
    assert during[0] != before == state()
    with pytest.raises(numba.TypingError):
        compiler.compiled(bad, cache=False)()
    assert state() == before
