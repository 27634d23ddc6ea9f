"""What a fit costs besides its time: start-up, memory, growth with the rows, and an interrupt.

Each figure comes from a fresh Python process. `python benchmarks/speed.py costs` prints them.
"""

import os
import subprocess
import sys
import tempfile

START = """
import time
started = time.perf_counter()
import gbt_teach as g
X, y = g.datasets.load_heart()
g.GradientBoostingClassifier().fit(X, y).predict(X)
print(f"{time.perf_counter() - started:.1f} s")
"""

MNIST_MEMORY = """
import resource, sys, gbt_teach as g
X, y, X_test, y_test = g.datasets.load_mnist()
newton = {"method": "newton", "reg_lambda": 1, "min_child_weight": 1}
model = g.GradientBoostingClassifier(n_estimators=33, **newton)
model.fit(X, y).score(X_test, y_test)
unit = 1 if sys.platform == "darwin" else 1024
print(f"{resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * unit / 1e6:.0f} MB")
"""

GROWTH = """
import timeit, gbt_teach as g
from sklearn.datasets import make_friedman1
X, y = make_friedman1(100 * {n_rows}, 10, noise=1, random_state=0)
model = g.GradientBoostingRegressor(n_estimators=30, max_depth=6, max_bins={max_bins})
sizes = [{n_rows}, 10 * {n_rows}, 100 * {n_rows}]
times = [min(timeit.repeat(lambda: model.fit(X[:n], y[:n]), number=1, repeat=3)) for n in sizes]
print(f"{{times[1] / times[0]:.1f}}×, {{times[2] / times[1]:.1f}}×")
"""

INTERRUPT = """
import signal, threading, time, gbt_teach as g
from sklearn.datasets import make_friedman1
signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job starts without it
X, y = make_friedman1(1_000_000, 20, noise=1, random_state=0)
models = [
    g.GradientBoostingRegressor(n_estimators=10_000, max_bins=255),
    g.GradientBoostingRegressor(max_depth=None),
    g.RandomForestRegressor(),
]
g.DecisionTreeRegressor(max_depth=1).fit(X[:70_000], y[:70_000])  # compile first
waits = []
for model in models:
    for delay in (1, 8):
        sent = time.perf_counter() + delay
        threading.Timer(delay, signal.raise_signal, [signal.SIGINT]).start()
        try:
            model.fit(X, y)
        except KeyboardInterrupt:
            waits.append(time.perf_counter() - sent)
print(f"{max(waits):.1f} s")
"""


def run(code: str, **variables: str) -> str:
    done = subprocess.run(
        [sys.executable, "-c", code],
        env=os.environ | {"PYTHONUTF8": "1"} | variables,
        capture_output=True,
        encoding="utf-8",
    )
    return done.stdout.strip() or f"failed: {done.stderr.strip().splitlines()[-1]}"


def report() -> None:
    def show(what: str, figure: str) -> None:
        print(f"| {what} | {figure} |", flush=True)

    print("| Cost | Measured |\n|---|---|")
    with tempfile.TemporaryDirectory() as empty:
        show("Import, compile, first fit and prediction", run(START, NUMBA_CACHE_DIR=empty))
        show("The same, once compiled", run(START, NUMBA_CACHE_DIR=empty))
    show("Peak memory, full MNIST", run(MNIST_MEMORY))
    for name, n_rows, max_bins in [("Histogram", 10_000, 255), ("Exact", 1000, None)]:
        sizes = " → ".join(f"{n_rows * times:,}" for times in (1, 10, 100))
        show(f"{name} fit, {sizes} rows", run(GROWTH.format(n_rows=n_rows, max_bins=max_bins)))
    show("Longest wait after an interrupt, 1,000,000 × 20", run(INTERRUPT))
    print()
