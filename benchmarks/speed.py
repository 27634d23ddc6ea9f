"""Time gbt_teach beside scikit-learn, XGBoost and LightGBM, and print Markdown tables.

    python benchmarks/speed.py                   everything; about 15 minutes on two cores
    python benchmarks/speed.py exact predict     some of the work

Every library gets the same trees, depth, rate, bins and penalty. A peer is timed on all threads
and, on a small table, on one too, and keeps its better time. The held-out loss shows whether
anybody won by fitting less.
"""

import argparse
import os
import platform
import time
import warnings
from collections.abc import Callable, Iterator
from functools import partial
from importlib.metadata import version
from typing import Any, NamedTuple

import costs
import lightgbm
import numpy as np
import pandas as pd
import xgboost
from llvmlite.binding import get_host_cpu_name
from sklearn import ensemble
from sklearn.datasets import make_classification, make_friedman1
from sklearn.metrics import log_loss, mean_squared_error
from sklearn.model_selection import GridSearchCV, StratifiedKFold
from threadpoolctl import threadpool_limits

import gbt_teach
from gbt_teach.engine.threads import n_threads

OURS = "gbt_teach"
THREAD_COUNTS = sorted({1, n_threads()})


class Result(NamedTuple):
    seconds: float
    loss: float


Row = tuple[str, dict[str, Result]]


def race(
    runs: dict[tuple[str, int], Callable[[], Any]], judge: Callable[[Any], float]
) -> dict[str, Result]:
    """Each library's best time. The runs take turns, so a busy spell slows them all alike."""
    best: dict[str, Result] = {}
    spent = dict.fromkeys(runs, 0.0)
    for turn in range(9):
        for (library, threads), run in runs.items():
            # A first run may start processes or compile, so all run twice; quick ones, more often.
            if turn > 1 and spent[library, threads] > 1:
                continue
            with threadpool_limits(threads):
                started = time.perf_counter()
                answer = run()
                seconds = time.perf_counter() - started
            spent[library, threads] += seconds
            if library not in best:
                best[library] = Result(seconds, judge(answer))
            best[library] = best[library]._replace(seconds=min(seconds, best[library].seconds))
    return best


def table(n_rows: int, n_columns: int, task: str) -> tuple[np.ndarray, ...]:
    """Training and held-out rows."""
    if task == "Regressor":
        X, y = make_friedman1(n_rows + 20_000, n_columns, noise=1, random_state=0)
    else:
        shape = {"n_informative": n_columns // 2 + 1, "n_redundant": 1, "flip_y": 0.05}
        X, y = make_classification(n_rows + 20_000, n_columns, random_state=0, **shape)
    return X[:n_rows], y[:n_rows], X[n_rows:], y[n_rows:]


def held_out_loss(model: Any, X: np.ndarray, y: np.ndarray) -> float:
    if hasattr(model, "predict_proba"):
        return log_loss(y, model.predict_proba(X))
    return mean_squared_error(y, model.predict(X))


def race_fits(
    models: dict[tuple[str, int], Any], data: tuple[Any, ...], options: dict[str, Any] | None = None
) -> dict[str, Result]:
    large = data[0].size >= 2_000_000
    runs = {
        (library, threads): partial(model.fit, *data[:2], **(options or {}).get(library, {}))
        for (library, threads), model in models.items()
        if not (large and threads < n_threads() and (library, n_threads()) in models)
    }
    return race(runs, lambda model: held_out_loss(model, *data[2:]))


def histogram_boosters(task: str, n_trees: int, depth: int) -> dict[tuple[str, int], Any]:
    shared = {"max_depth": depth, "learning_rate": 0.1}
    newton = {"n_estimators": n_trees, "reg_lambda": 1, "min_child_weight": 1, **shared}
    ours = getattr(gbt_teach, f"GradientBoosting{task}")(method="newton", max_bins=255, **newton)
    models = {(OURS, n_threads()): ours}
    for threads in THREAD_COUNTS:
        peer = {"max_bin": 255, "n_jobs": threads, **newton}
        models["XGBoost", threads] = getattr(xgboost, f"XGB{task}")(**peer)
        models["LightGBM", threads] = getattr(lightgbm, f"LGBM{task}")(
            num_leaves=2**depth, min_child_samples=1, verbose=-1, **peer
        )
        models["scikit-learn", threads] = getattr(ensemble, f"HistGradientBoosting{task}")(
            max_iter=n_trees,
            max_leaf_nodes=None,
            min_samples_leaf=1,
            l2_regularization=1,
            early_stopping=False,
            random_state=0,  # it finds the bins of a long table from a sample
            **shared,
        )
    return models


TASKS = {"Regressor": "regression", "Classifier": "two classes"}


def exact() -> Iterator[Row]:
    for n_rows, n_columns, depth in [(200, 5, 3), (1000, 10, 3), (5000, 10, 4), (20_000, 10, 6)]:
        for task, name in TASKS.items():
            ours, theirs = (
                getattr(library, f"GradientBoosting{task}")(max_depth=depth, random_state=0)
                for library in (gbt_teach, ensemble)
            )
            models = {(OURS, n_threads()): ours, ("scikit-learn", 1): theirs}
            work = f"Exact, {n_rows:,} × {n_columns}, depth {depth}, {name}"
            yield work, race_fits(models, table(n_rows, n_columns, task))


def histogram() -> Iterator[Row]:
    shapes = [(20_000, 10, 6), (100_000, 20, 6), (500_000, 5, 3), (1_000_000, 20, 6)]
    for n_rows, n_columns, depth in shapes:
        for task, name in TASKS.items():
            work = f"Histogram, {n_rows:,} × {n_columns}, depth {depth}, {name}"
            models = histogram_boosters(task, 100, depth)
            yield work, race_fits(models, table(n_rows, n_columns, task))


def boosters_with(changes: dict[str, dict[str, Any]], depth: int) -> dict[tuple[str, int], Any]:
    """The regressors of the libraries that are named, each with its own word for one change."""
    models = histogram_boosters("Regressor", 100, depth).items()
    return {key: model.set_params(**changes[key[0]]) for key, model in models if key[0] in changes}


FRIEDMAN = {"method": "gradient", "reg_lambda": 0.0, "min_child_weight": 0.0}
VARIANTS: dict[str, dict[str, dict[str, Any]]] = {
    "absolute error": {
        OURS: {"loss": "absolute_error", **FRIEDMAN},
        "scikit-learn": {"loss": "absolute_error"},
        "XGBoost": {"objective": "reg:absoluteerror"},
        "LightGBM": {"objective": "l1"},
    },
    "quantile 0.9": {
        OURS: {"loss": "quantile", **FRIEDMAN},
        "scikit-learn": {"loss": "quantile", "quantile": 0.9},
        "XGBoost": {"objective": "reg:quantileerror", "quantile_alpha": 0.9},
        "LightGBM": {"objective": "quantile", "alpha": 0.9},
    },
    "Huber": {
        OURS: {"loss": "huber", **FRIEDMAN},
        "XGBoost": {"objective": "reg:pseudohubererror", "huber_slope": 10},
        "LightGBM": {"objective": "huber", "alpha": 3},
    },
    "Poisson": {
        OURS: {"loss": "poisson"},
        "scikit-learn": {"loss": "poisson"},
        "XGBoost": {"objective": "count:poisson"},
        "LightGBM": {"objective": "poisson"},
    },
    "subsample 0.8": {
        OURS: {"subsample": 0.8},
        "XGBoost": {"subsample": 0.8},
        "LightGBM": {"subsample": 0.8, "subsample_freq": 1},
    },
}


def variants() -> Iterator[Row]:
    for n_rows, n_columns, depth in [(50_000, 10, 5), (300_000, 5, 3)]:
        X, y, X_new, y_new = table(n_rows, n_columns, "Regressor")
        for name, changes in VARIANTS.items():
            work = f"Histogram, {n_rows:,} × {n_columns}, depth {depth}, {name}"
            yield work, race_fits(boosters_with(changes, depth), (X, y.clip(0), X_new, y_new))


def everyday() -> Iterator[Row]:
    """The peers get their text as pandas categories, ready made; we get it as text."""
    X, y, X_new, y_new = table(50_000, 10, "Regressor")
    stop = {"early_stopping_rounds": 10}
    changes = dict.fromkeys((OURS, "XGBoost", "LightGBM"), stop)
    options = dict.fromkeys(changes, {"eval_set": [(X_new, y_new)]})
    options["XGBoost"] = options["XGBoost"] | {"verbose": False}
    results = race_fits(boosters_with(changes, 5), (X, y, X_new, y_new), options)
    yield "Early stopping, 50,000 × 10, depth 5, watching 20,000", results

    frame = pd.DataFrame(np.vstack([X, X_new])).add_prefix("x")
    for name in frame.columns[::3]:
        frame[name] = np.take(list("abcdefghijkl"), (12 * frame[name]).astype(int))
    ready = frame.astype(dict.fromkeys(frame.columns[::3], "category"))
    changes = {name: {} for name in (OURS, *PEERS)} | {"XGBoost": {"enable_categorical": True}}
    runs = {
        key: partial(model.fit, (frame if key[0] == OURS else ready)[: len(y)], y)
        for key, model in boosters_with(changes, 5).items()
    }
    results = race(runs, lambda model: held_out_loss(model, ready[len(y) :], y_new))
    yield "DataFrame, 50,000 × 10 with 4 of text, depth 5", results


def mnist() -> Iterator[Row]:
    """A peer that is several times slower than LightGBM here is left out."""
    for depth, rate, peers in [(3, 0.1, ["XGBoost", "LightGBM"]), (6, 0.5, ["LightGBM"])]:
        models = {
            key: model.set_params(learning_rate=rate)
            for key, model in histogram_boosters("Classifier", 33, depth).items()
            if key[0] in (OURS, *peers)
        }
        work = f"MNIST, 33 rounds of depth {depth}, rate {rate}"
        yield work, race_fits(models, gbt_teach.datasets.load_mnist())


def grid() -> Iterator[Row]:
    """The loss here is the best setting's error rate."""
    X, y = gbt_teach.datasets.load_heart()
    X = pd.get_dummies(X).to_numpy(float)  # the form that every peer reads quickest
    folds = list(StratifiedKFold(10).split(X, y))
    settings = {"learning_rate": [0.05, 0.1, 0.5, 1], "max_depth": [3, 4, 5, 6]}
    sizes = [10, 50, 100, 200]

    def search(model: Any, jobs: int) -> float:
        count = "n_estimators" if "n_estimators" in model.get_params() else "max_iter"
        if jobs == 0:
            return gbt_teach.grid_search(model, settings | {count: sizes}, X, y, cv=folds)[
                "mean_test_score"
            ].max()
        cv = GridSearchCV(model, settings | {count: sizes}, cv=folds, n_jobs=jobs, refit=False)
        return cv.fit(X, y).best_score_

    models = histogram_boosters("Classifier", 100, 6)
    runs = {(OURS, n_threads()): partial(search, models[OURS, n_threads()], 0)}
    # On 918 rows, a process for each core beats threads within a fit.
    runs |= {
        key: partial(search, model, n_threads())
        for key, model in models.items()
        if key[1] == 1 and key[0] in ("XGBoost", "LightGBM")
    }
    yield "Heart grid, 64 settings × 10 folds", race(runs, lambda accuracy: 1 - accuracy)


def predict() -> Iterator[Row]:
    X, y, X_new, y_new = table(100_000, 10, "Regressor")
    models = {k: m.fit(X_new, y_new) for k, m in histogram_boosters("Regressor", 100, 6).items()}
    for n_rows, repeats in [(1, 200), (100_000, 1)]:

        def repeatedly(model: Any, rows: np.ndarray = X[:n_rows], repeats: int = repeats) -> Any:
            for _ in range(repeats):
                model.predict(rows)
            return model

        runs = {key: partial(repeatedly, model) for key, model in models.items()}
        results = race(runs, lambda model: held_out_loss(model, X, y))
        each = {name: Result(seconds / repeats, loss) for name, (seconds, loss) in results.items()}
        yield f"`predict`, {n_rows:,} × 10, 100 trees of depth 6", each


def baselines() -> Iterator[Row]:
    X, y, X_test, y_test = gbt_teach.datasets.load_mnist()
    for name, data in [
        ("RandomForestClassifier", table(1000, 10, "Classifier")),
        ("RandomForestClassifier", table(20_000, 10, "Classifier")),
        ("RandomForestClassifier", (X[:10_000], y[:10_000], X_test, y_test)),
        ("RandomForestRegressor", table(1000, 10, "Regressor")),
        ("RandomForestRegressor", table(20_000, 10, "Regressor")),
        ("AdaBoostClassifier", table(1000, 10, "Classifier")),
        ("AdaBoostClassifier", table(20_000, 10, "Classifier")),
    ]:
        models = {(OURS, n_threads()): getattr(gbt_teach, name)()}
        for threads in THREAD_COUNTS if "Forest" in name else [1]:
            jobs = {"n_jobs": threads} if "Forest" in name else {}
            models["scikit-learn", threads] = getattr(ensemble, name)(random_state=0, **jobs)
        yield "`{}`, {:,} × {}".format(name, *data[0].shape), race_fits(models, data)


EVERY = exact, histogram, variants, everyday, mnist, grid, predict, baselines
WORK = {work.__name__: work for work in EVERY}
PEERS = ("scikit-learn", "XGBoost", "LightGBM")


def cell(result: Result | None) -> str:
    if result is None:
        return ""
    scale, unit = next(
        (s, u) for s, u in [(1, "s"), (1e3, "ms"), (1e6, "µs")] if result.seconds * s >= 1
    )
    return f"{result.seconds * scale:.3g} {unit} ({result.loss:.3f})"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("work", nargs="*", help=f"any of: {', '.join(WORK)}, costs")
    chosen = parser.parse_args().work or [*WORK, "costs"]
    if unknown := set(chosen) - {*WORK, "costs"}:
        parser.error(f"no work called {', '.join(unknown)}; choose from {', '.join(WORK)}, costs")
    warnings.filterwarnings("ignore", "X does not have valid feature names|.*eval_set")
    gbt_teach.progress.PATIENCE = float("inf")
    print(
        f"{get_host_cpu_name()}, {os.cpu_count()} cores, Python {platform.python_version()}, "
        f"numba {version('numba')}, scikit-learn {version('scikit-learn')}, "
        f"XGBoost {xgboost.__version__}, LightGBM {lightgbm.__version__}\n"
    )
    if "costs" in chosen:  # first, since a child inherits its parent's record of peak memory
        costs.report()
    X, y, *_ = table(50, 5, "Regressor")
    gbt_teach.GradientBoostingRegressor(subsample=0.5).fit(X, y)  # compile
    print(f"| Work | {OURS} | {' | '.join(PEERS)} | Lead over the fastest |\n{'|---' * 6}|")
    for name in (name for name in chosen if name in WORK):
        for work, results in WORK[name]():
            ours = results.pop(OURS)
            lead = min(result.seconds for result in results.values()) / ours.seconds
            cells = " | ".join(map(cell, [ours, *map(results.get, PEERS)]))
            print(f"| {work} | {cells} | **{lead:.1f}×** |", flush=True)


if __name__ == "__main__":
    main()
