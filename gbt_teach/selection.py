"""Honest scores: fit on some rows, score on the others, and compare settings on the same folds."""

import itertools
import threading
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any

import joblib
import numpy as np
import pandas as pd
from sklearn.base import is_classifier
from sklearn.pipeline import Pipeline

from gbt_teach import checks
from gbt_teach.engine.threads import in_parallel, n_threads
from gbt_teach.estimator import Estimator, as_estimator, clone, read_scoring
from gbt_teach.features import Encoded, Features, as_table
from gbt_teach.progress import progress

Fold = tuple[np.ndarray, np.ndarray]  # the positions of the training rows and the held-out rows
MAX_SETTINGS = 10_000
SMALL_TABLE, MANY_TREES = 50_000, 20_000  # cells and trees, for processes to beat threads
MOST_PROCESSES = 4  # each holds its own copy of NumPy, pandas, scikit-learn and numba
_processes_started = threading.Event()  # joblib keeps them for some minutes


def cross_validate(
    model: Any,
    X: Any,
    y: Any,
    cv: Any = 10,
    random_state: int = 0,
    *,
    scoring: Any = None,
    groups: Any = None,
) -> pd.DataFrame:
    """Fit a fresh copy of `model` to each fold of `X` and `y`. Returns each fold's `test_score`.

    `cv` is a number of folds (shuffled by `random_state`, and stratified for a classifier), pairs
    of (training positions, held-out positions), or a scikit-learn splitter. Rows with the same
    value in `groups` are held out together.

    `scoring` is a scikit-learn name such as "roc_auc", or a function of (model, X, y). A list of
    names, or a dictionary, gives a column for each. The default is the model's own `score`:
    accuracy for a classifier, R² for a regressor.

    A model with `early_stopping_rounds` watches a fifth of each fold's training rows.
    """
    scores = _score_settings(model, [{}], X, y, cv, random_state, scoring, groups)
    return pd.DataFrame({name: each[0] for name, each in scores.items()}).rename_axis("fold")


def grid_search(
    model: Any,
    grid: Mapping[str, Any],
    X: Any,
    y: Any,
    cv: Any = 10,
    random_state: int = 0,
    *,
    scoring: Any = None,
    groups: Any = None,
) -> pd.DataFrame:
    """Cross-validate every combination in a `grid` such as {"max_depth": [2, 3]}, on equal folds.

    `model`, `X`, `y`, `cv`, `random_state`, `scoring` and `groups` are as in `cross_validate`.
    Returns a row for each combination: the parameters, `mean_test_score` and `std_test_score` (the
    spread over the folds). The best by the first scoring is on top. Its score is optimistic,
    because it was chosen for being best.
    """
    settings = _combinations(grid)
    scores = _score_settings(model, settings, X, y, cv, random_state, scoring, groups)
    table = pd.DataFrame({name: _column([each[name] for each in settings]) for name in grid})
    for name, each in scores.items():
        table[f"mean_{name}"], table[f"std_{name}"] = each.mean(axis=1), each.std(axis=1)
    # Rounded, so that equal scores keep the order of the grid on every machine.
    best_first = np.argsort(-next(iter(scores.values())).mean(axis=1).round(12), kind="stable")
    return table.iloc[best_first].reset_index(drop=True)


def make_folds(
    y: Any, n_folds: int, stratify: bool = False, random_state: int = 0, groups: Any = None
) -> list[Fold]:
    """Shuffle the rows and deal them out like cards. Stratified, each class is dealt in turn.

    With `groups`, each card is a whole group, and its class is the rarest one that it holds.
    """
    checks.whole_number(2).check("cv", n_folds)
    checks.RULES["random_state"].check("random_state", random_state)
    card_of_row = _group_codes(groups, len(y))
    n_cards = card_of_row.max(initial=-1) + 1
    if n_folds > n_cards:
        card = "row" if groups is None else "group"
        raise ValueError(
            f"cv={n_folds} needs a {card} for each fold, but there are {n_cards}. Lower it."
        )
    order = np.random.default_rng(random_state).permutation(n_cards)
    if stratify:
        classes = checks.class_target(y, len(y))[1]
        rarest_first = np.argsort(np.bincount(classes)[classes], kind="stable")
        rarest_row = rarest_first[np.unique(card_of_row[rarest_first], return_index=True)[1]]
        order = order[np.argsort(classes[rarest_row][order], kind="stable")]
    fold_of_row = (np.argsort(order) % n_folds)[card_of_row]
    return [
        (np.flatnonzero(fold_of_row != fold), np.flatnonzero(fold_of_row == fold))
        for fold in range(n_folds)
    ]


def _group_codes(groups: Any, n_rows: int) -> np.ndarray:
    """Each row's group, numbered from 0. With no groups, each row is its own."""
    if groups is None:
        return np.arange(n_rows)
    return pd.factorize(checks.one_value_a_row(groups, n_rows, "groups"))[0]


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
    model: Any,
    settings: list[dict[str, Any]],
    X: Any,
    y: Any,
    cv: Any,
    random_state: int,
    scoring: Any,
    groups: Any,
) -> dict[str, np.ndarray]:
    """For each scoring, the held-out scores by setting and fold."""
    model = as_estimator(model)
    models = [clone(model, **setting) for setting in settings]
    if isinstance(scoring, list | tuple) and scoring:
        scoring = {name: name for name in scoring}
    scorings = scoring if isinstance(scoring, dict) and scoring else {"score": scoring}
    scorers = [read_scoring(each) for each in scorings.values()]
    ours = isinstance(model, Estimator)
    table: Any = as_table(X) if ours else _as_given(X)
    y = checks.one_value_a_row(y, table.shape[0])
    folds = _read_folds(cv, model, table, y, random_state, groups)
    groups = _group_codes(groups, len(y))
    one_row = min(len(test) for _, test in folds) < 2
    if one_row and not is_classifier(model) and None in scorings.values():
        raise ValueError("R² needs two held-out rows or more in every fold. Use fewer folds.")
    if ours:  # any fault shows now, and not after minutes of fitting
        for each in models:
            checks.check_parameters(each)
        model._learn_target(y, len(y))
        features = Features.learn(table)
        encoded = Encoded(features, features.encode(table))
        if not any(map(callable, scorings.values())):  # a user's function expects the real rows
            table = encoded

    def score(job: tuple[list[Any], Fold]) -> list[list[float]]:
        (*smaller, largest), (train, test) = job
        fitted = _fit(clone(largest), table, y, train, groups, random_state)
        stages = [*(fitted.after_rounds(each.n_estimators) for each in smaller), fitted]
        held_out = _rows(table, test)
        return [[scorer(stage, held_out, y[test]) for scorer in scorers] for stage in stages]

    places = list(itertools.product(_families(models, settings), range(len(folds))))
    jobs = [([models[member] for member in family], folds[fold]) for family, fold in places]
    results = _run(score, jobs, [family[-1] for family, _ in jobs], table)
    scores = np.empty((len(models), len(folds), len(scorers)))
    for place, result in zip(places, progress(results, "Fitting", len(jobs)), strict=True):
        scores[place] = result
    return {f"test_{name}": scores[:, :, index] for index, name in enumerate(scorings)}


def _fit(
    model: Any, table: Any, y: np.ndarray, train: np.ndarray, groups: Any, random_state: int
) -> Any:
    """Fit to the training rows. To stop early, set some of them aside: never the held-out rows."""
    *steps, last = model if isinstance(model, Pipeline) else [model]
    if not (isinstance(last, Estimator) and getattr(last, "early_stopping_rounds", None)):
        model.fit(_rows(table, train), y[train])
        return model
    is_watched = _rows_to_watch(y[train], groups[train], is_classifier(last), random_state)
    train, watched = train[~is_watched], train[is_watched]
    X_train, X_watched = _rows(table, train), _rows(table, watched)
    if steps:
        first = model[:-1]
        X_train, X_watched = first.fit_transform(X_train, y[train]), first.transform(X_watched)
        model.steps[:-1] = first.steps  # a pipeline with `memory` fits copies of its steps
    last.fit(X_train, y[train], eval_set=(X_watched, y[watched]))
    return model


def _rows_to_watch(y: np.ndarray, groups: np.ndarray, classifies: bool, seed: int) -> np.ndarray:
    """Mark a fifth of the groups, apart from any that holds a class which the rest lack."""
    watched = np.zeros(len(y), bool)
    if (n_groups := len(np.unique(groups))) > 1:
        watched[make_folds(y, min(5, n_groups), classifies, seed, groups)[0][1]] = True
    if classifies:
        watched &= ~np.isin(groups, groups[~pd.Series(y).isin(y[~watched])])
    if not watched.any():
        raise ValueError(
            "A fold has too few training rows or groups to spare some for early stopping. "
            "Use more folds, or leave early_stopping_rounds out."
        )
    return watched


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

    The first 50 trees of 200 are the 50-tree model, so one fit can score a whole family. That is
    not so with early stopping, whose best round among 50 need not be the last.
    """
    stops_early = any(getattr(each, "early_stopping_rounds", None) for each in models)
    if stops_early or not (hasattr(models[0], "after_rounds") and "n_estimators" in settings[0]):
        return [[index] for index in range(len(models))]
    families: dict[tuple[int, ...], list[int]] = {}
    for index in sorted(range(len(models)), key=lambda index: models[index].n_estimators):
        # By identity, not equality: 1 == 1.0, yet max_features tells them apart.
        others = (value for name, value in settings[index].items() if name != "n_estimators")
        families.setdefault(tuple(map(id, others)), []).append(index)
    return list(families.values())


def _read_folds(
    cv: Any, model: Any, table: Any, y: np.ndarray, random_state: int, groups: Any
) -> list[Fold]:
    is_count = isinstance(cv, str) or not (isinstance(cv, Iterable) or hasattr(cv, "split"))
    if is_count:
        return make_folds(y, cv, is_classifier(model), random_state, groups)
    codes = _group_codes(groups, len(y))
    if hasattr(cv, "split"):
        cv = cv.split(table, y) if groups is None else cv.split(table, y, groups)
    folds = [_checked_fold(pair, len(y)) for pair in cv]
    if not folds:
        raise ValueError("cv holds no folds. A generator is empty once used: keep it in a list.")
    if any(np.isin(codes[test], codes[train]).any() for train, test in folds):
        raise ValueError(
            "This cv puts rows of one group on both sides of a fold, so groups would be ignored. "
            "Pass a number of folds as cv, or a splitter such as GroupKFold."
        )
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


def _as_given(X: Any) -> Any:
    """X for another library's model, which may read sparse rows or a plain list of texts."""
    if hasattr(X, "tocsr"):
        return X.tocsr()
    if isinstance(X, list | tuple):
        return np.array(X, object) if np.asarray(X).dtype.kind == "U" else np.array(X)
    return X if hasattr(X, "shape") else as_table(X)


def _rows(table: Any, positions: np.ndarray) -> Any:
    if isinstance(table, Encoded):
        return Encoded(table.features, table.numbers[positions])
    return getattr(table, "iloc", table)[positions]
