"""Compile the engine ahead of the learner, by doing what the first lessons do.

numba saves the machine code, so the lessons' kernels only have to load it.
"""

import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager

from gbt_teach import GradientBoostingClassifier, GradientBoostingRegressor, datasets
from gbt_teach.candidates import split_candidates


@contextmanager
def compiling_in_background() -> Iterator[None]:
    """Run `warm_up` in a silent child process, and end it with the block at the latest."""
    silent = subprocess.DEVNULL
    # With -P, a learner's own random.py cannot stand in for Python's.
    command = [sys.executable, "-P", "-c", f"from {__name__} import warm_up; warm_up()"]
    with subprocess.Popen(command, stdin=silent, stdout=silent, stderr=silent) as child:
        try:
            yield
        finally:
            child.terminate()


def warm_up() -> None:
    X, y = datasets.load_box_office()
    model = GradientBoostingRegressor(n_estimators=2, max_leaf_nodes=3).fit(X, y)
    model.predict(X)
    list(model.trace(X, y))
    split_candidates(y, y - y.mean())

    X, y = datasets.load_bikeshare()
    GradientBoostingRegressor(n_estimators=10, max_depth=5).fit(X, y).predict(X)
    X, y = datasets.load_heart()
    GradientBoostingClassifier(n_estimators=2).fit(X, y).predict_proba(X)
