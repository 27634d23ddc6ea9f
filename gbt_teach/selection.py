"""Honest scores: fit on some rows, score on the others, and compare settings on the same folds."""

import itertools
import threading
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any

import joblib
import numpy as np
import pandas as pd
from sklearn.base import is_classifier

from gbt_teach import checks
from gbt_teach.engine.threads import in_parallel, n_threads
from gbt_teach.estimator import Estimator, clone
from gbt_teach.features import Encoded, Features, as_table
from gbt_teach.progress import progress

Fold = tuple[np.ndarray, np.ndarray]  # the positions of the training rows and the held-out rows
MAX_SETTINGS = 10_000
SMALL_TABLE, MANY_TREES = 50_000, 20_000  # cells and trees, for processes to beat threads
MOST_PROCESSES = 4  # each holds its own copy of NumPy, pandas, scikit-learn and numba
_processes_started = threading.Event()  # joblib keeps them for some minutes


def cross_validate(model: Any, X: Any, y: Any, cv: Any = 10, random_state: int = 0) -> pd.DataFrame:
    """Score a fresh copy of the model on each fold's held-out rows. Returns a row for each fold.

    `test_score` is the model's own `score`: accuracy for a classifier, R² for a regressor.
    `cv` is a number of folds (shuffled by `random_state`, and stratified for a classifier), pairs
    of (training positions, held-out positions), or a scikit-learn splitter.
    """
    scores = _score_settings(model, [{}], X, y, cv, random_state)[0]
    return pd.DataFrame({"test_score": scores}, pd.RangeIndex(len(scores), name="fold"))


def grid_search(
    model: Any, grid: Mapping[str, Any], X: Any, y: Any, cv: Any = 10, random_state: int = 0
) -> pd.DataFrame:
    """Cross-validate every combination in a grid such as {"max_depth": [2, 3]}, on the same folds.

    Returns a row for each, best first: the parameters, `mean_test_score` and `std_test_score`
    (the spread over the folds). The best score is optimistic, because it was chosen for being best.
    """
    settings = _combinations(grid)
    scores = _score_settings(model, settings, X, y, cv, random_state)
    table = pd.DataFrame({name: _column([each[name] for each in settings]) for name in grid})
    table = table.assign(mean_test_score=scores.mean(axis=1), std_test_score=scores.std(axis=1))
    # Rounded, so that equal scores keep the order of the grid on every machine.
    best_first = np.argsort(-scores.mean(axis=1).round(12), kind="stable")
    return table.iloc[best_first].reset_index(drop=True)


def make_folds(y: Any, n_folds: int, stratify: bool = False, random_state: int = 0) -> list[Fold]:
    """Shuffle the rows and deal them out like cards. Stratified, each class is dealt in turn."""
    checks.whole_number(2).check("cv", n_folds)
    checks.RULES["random_state"].check("random_state", random_state)
    n_rows = len(y)
    if n_folds > n_rows:
        raise ValueError(
            f"cv={n_folds} needs a row for each fold, but there are {n_rows}. Lower it."
        )
    order = np.random.default_rng(random_state).permutation(n_rows)
    if stratify:
        order = order[np.argsort(checks.class_target(y, n_rows)[1][order], kind="stable")]
    fold_of_row = np.empty(n_rows, int)
    fold_of_row[order] = np.arange(n_rows) % n_folds
    return [
        (np.flatnonzero(fold_of_row != fold), np.flatnonzero(fold_of_row == fold))
        for fold in range(n_folds)
    ]


def _combinations(grid: Mapping[str, Any]) -> list[dict[str, Any]]:
    if not (isinstance(grid, Mapping) and grid):
        raise TypeError("grid must be a dictionary of lists, such as {'max_depth': [2, 3]}.")
    for name, values in grid.items():
        if isinstance(values, str) or not hasattr(values, "__len__") or len(values) == 0:
            raise ValueError(f"grid[{name!r}] must be a list of values to try, not {values!r}.")
    if (size := np.prod([float(len(values)) for values in grid.values()])) > MAX_SETTINGS:
        raise ValueError(
            f"The grid has {size:,.0f} combinations, and the limit is {MAX_SETTINGS:,}. "
            "Try a few widely spaced values first."
        )
    return [dict(zip(grid, values, strict=True)) for values in itertools.product(*grid.values())]


def _column(values: list[Any]) -> pd.Series:
    """Keep values as they were given: pandas would turn [3, None] into 3.0 and NaN."""
    return pd.Series(values, dtype=object if len(set(map(type, values))) > 1 else None)


def _score_settings(
    model: Any, settings: list[dict[str, Any]], X: Any, y: Any, cv: Any, random_state: int
) -> np.ndarray:
    """The held-out scores, by setting and fold."""
    if isinstance(model, type) or not hasattr(model, "get_params"):
        raise TypeError(
            f"model must be an estimator such as GradientBoostingRegressor(), with its brackets, "
            f"but it is {model!r:.80}."
        )
    models = [clone(model, **setting) for setting in settings]
    ours = isinstance(model, Estimator)
    table: Any = as_table(X)
    y = checks.one_value_a_row(y, len(table))
    folds = _read_folds(cv, model, table, y, random_state)
    if ours:  # any fault shows now, and not after minutes of fitting
        for each in models:
            checks.check_parameters(each)
        features = Features.learn(table)
        table = Encoded(features, features.encode(table))
        y = model._learn_target(y, len(y))[1]

    def score(job: tuple[list[int], int]) -> list[float]:
        family, (train, test) = job[0], folds[job[1]]
        fitted = clone(models[family[-1]]).fit(_rows(table, train), y[train])
        held_out = _rows(table, test)
        stages = [fitted.after_rounds(models[member].n_estimators) for member in family[:-1]]
        return [stage.score(held_out, y[test]) for stage in [*stages, fitted]]

    jobs = list(itertools.product(_families(models, settings), range(len(folds))))
    results = _run(score, jobs, [models[family[-1]] for family, _ in jobs], table)
    results = progress(results, "Fitting", len(jobs))
    scores = np.empty((len(models), len(folds)))
    for (family, fold), result in zip(jobs, results, strict=True):
        scores[family, fold] = result
    return scores


def _run(work: Callable[..., Any], jobs: list[Any], models: list[Any], table: Any) -> Iterator[Any]:
    """Do the jobs, each of which fits one of the models, on whichever workers suit them."""
    ours = isinstance(models[0], Estimator)
    # A learner's own loss stays in this process, where its prints and counters work.
    portable = ours and all(isinstance(getattr(each, "loss", ""), str) for each in models)
    n_trees = sum(getattr(each, "n_estimators", 1) for each in models) if portable else 0
    enough_trees = MANY_TREES / 20 if _processes_started.is_set() else MANY_TREES
    if joblib.effective_n_jobs(None) > 1:  # the caller has chosen workers with parallel_config
        n_jobs = None
    elif portable and n_trees >= enough_trees and np.prod(table.shape) < SMALL_TABLE:
        # Python's share of a small fit is so large that threads would queue for the interpreter.
        n_jobs = min(n_threads(), MOST_PROCESSES)
        _processes_started.set()
        yield work(jobs[0])  # here first, so that any compiling or complaining is done once
        jobs = jobs[1:]
    else:  # other libraries run threads of their own, and may not be safe to call from ours
        yield from in_parallel(work, jobs, worthwhile=ours)
        return
    yield from joblib.Parallel(n_jobs, return_as="generator")(map(joblib.delayed(work), jobs))


def _families(models: list[Any], settings: list[dict[str, Any]]) -> list[list[int]]:
    """Group the settings that differ only in n_estimators, fewest trees first.

    The first 50 trees of 200 are the 50-tree model, so one fit can score a whole family.
    """
    if not (hasattr(models[0], "after_rounds") and "n_estimators" in settings[0]):
        return [[index] for index in range(len(models))]
    families: dict[tuple[int, ...], list[int]] = {}
    for index in sorted(range(len(models)), key=lambda index: models[index].n_estimators):
        # By identity, not equality: 1 == 1.0, yet max_features tells them apart.
        others = (value for name, value in settings[index].items() if name != "n_estimators")
        families.setdefault(tuple(map(id, others)), []).append(index)
    return list(families.values())


def _read_folds(cv: Any, model: Any, table: Any, y: np.ndarray, random_state: int) -> list[Fold]:
    classifies = is_classifier(model)
    is_count = isinstance(cv, str) or not (isinstance(cv, Iterable) or hasattr(cv, "split"))
    if is_count:
        folds = make_folds(y, cv, classifies, random_state)
    else:
        pairs = cv.split(table, y) if hasattr(cv, "split") else cv
        folds = [_checked_fold(pair, len(y)) for pair in pairs]
    if not folds:
        raise ValueError("cv holds no folds. A generator is empty once used: keep it in a list.")
    if not classifies and min(len(test) for _, test in folds) < 2:
        raise ValueError("R² needs two held-out rows or more in every fold. Use fewer folds.")
    return folds


def _checked_fold(pair: Any, n_rows: int) -> Fold:
    try:
        train, test = (np.arange(n_rows)[np.asarray(rows)] for rows in pair)
    except (IndexError, TypeError, ValueError):
        train = test = np.empty(0, int)
    if not (train.ndim == test.ndim == 1 and train.size and test.size):
        raise ValueError(
            "Each fold of cv must be a pair of lists, (training rows, held-out rows), that hold "
            f"row positions from 0 to {n_rows - 1}. Neither may be empty."
        )
    if (shared := np.intersect1d(train, test)).size:
        raise ValueError(
            f"Row {shared[0]} is both a training row and a held-out row in one fold of cv, so the "
            "score would flatter the model. Put each row on one side only."
        )
    return train, test


def _rows(table: Any, positions: np.ndarray) -> Any:
    if isinstance(table, Encoded):
        return Encoded(table.features, table.numbers[positions])
    return table.take(positions, axis=0)
