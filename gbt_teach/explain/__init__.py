"""Ask a fitted model what it relies on, and how it reached one prediction."""

from collections.abc import Mapping
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import is_classifier

from gbt_teach import checks
from gbt_teach.boosting import GradientBoosting
from gbt_teach.estimator import Classifier, Estimator, as_estimator, read_scoring
from gbt_teach.features import Encoded, Features, as_table
from gbt_teach.progress import progress
from gbt_teach.tree import Tree

MAX_DEFAULT_VALUES = 50


def permutation_importance(
    model: Any,
    X: Any,
    y: Any,
    n_repeats: int = 5,
    random_state: int | None = 0,
    *,
    scoring: Any = None,
) -> pd.DataFrame:
    """How much worse `model` predicts `y` when one column of `X` is shuffled. Use held-out rows.

    Returns a row for each column: the mean loss of score, `importance`, and its `std` over
    `n_repeats` shuffles, which `random_state` seeds. `scoring` is a scikit-learn name such as
    "accuracy", or a function of (model, X, y). The default is the fall in R² for a regressor, and
    for a classifier the rise in Brier score, the mean squared error of its probabilities.
    """
    checks.whole_number(1).check("n_repeats", n_repeats)
    checks.RULES["random_state"].check("random_state", random_state)
    model, score = as_estimator(model), read_scoring(scoring)
    if scoring is None and is_classifier(model) and hasattr(model, "predict_proba"):
        score = _minus_brier_score
    if isinstance(model, Estimator) and not callable(scoring):
        rows: Any = _own_copy(model, X)
        cells, index = rows.numbers, _column_index(model)
        columns = np.flatnonzero(split_counts(model))  # one that no tree asks about cannot matter
    else:
        rows = as_table(X).copy()
        cells, columns = getattr(rows, "iloc", rows), np.arange(rows.shape[1])
        index = pd.Index(getattr(rows, "columns", [f"x{each}" for each in columns]), name="column")
    y = checks.one_value_a_row(y, rows.shape[0])
    random = np.random.default_rng(random_state)
    unshuffled = score(model, rows, y)
    falls = np.zeros((len(index), n_repeats))
    for column in progress(columns, "Shuffling"):
        original = getattr(cells[:, column], "array", cells[:, column]).copy()
        for repeat in range(n_repeats):
            cells[:, column] = original[random.permutation(len(y))]
            falls[column, repeat] = unshuffled - score(model, rows, y)
        cells[:, column] = original
    return pd.DataFrame({"importance": falls.mean(axis=1), "std": falls.std(axis=1)}, index)


def _minus_brier_score(model: Any, X: Any, y: np.ndarray) -> float:
    """Accuracy would miss a rare class that is never the likeliest, and log loss is infinite when
    a forest is sure and wrong. This is bounded, and for a model that is sure it is the error rate.
    """
    probabilities = model.predict_proba(X)
    is_true = y[:, np.newaxis] == model.classes_
    if not is_true.any():
        checks.known_class_codes(y, model.classes_, len(y))  # says that the labels differ
    return -float(((probabilities - is_true) ** 2).sum(axis=1).mean() / 2)


def partial_dependence(
    model: Any, X: Any, column: str | int, values: Any = None
) -> pd.Series | pd.DataFrame:
    """The mean prediction if every row of X had the same value in `column`, for each of `values`.

    By default those are the column's categories, or up to 50 of its values. For two classes the
    result is the probability of `classes_[1]`; for more, a DataFrame with a column for each class.
    """
    rows = _own_copy(model, X)
    place = rows.features.position(column)
    name, categories = rows.features.names[place], rows.features.categories[place]
    if values is None:
        values = categories or _spread_of(rows.numbers[:, place])
    if np.ndim(values) != 1 or len(values) == 0:
        raise ValueError(f"values must be a list of one or more values for {name!r} to take.")
    index = pd.Index(list(values), name=name)
    codes = Features((name,), (categories,), named=False).encode(index.to_frame())[:, 0]
    if (unknown := index[np.isnan(codes) & index.notna()]).size:
        raise ValueError(f"{name!r} has no category {unknown[0]!r}. Choose from {categories}.")

    classifies = isinstance(model, Classifier)
    means = []
    for code in progress(codes, "Predicting"):
        rows.numbers[:, place] = code
        means.append(
            (model.predict_proba(rows) if classifies else model.predict(rows)).mean(axis=0)
        )
    if not classifies:
        return pd.Series(means, index, name="prediction")
    table = pd.DataFrame(means, index, columns=model.classes_)
    return table.iloc[:, 1].rename("probability") if table.shape[1] == 2 else table


def explain_prediction(model: Any, row: Any, label: Any = None) -> pd.DataFrame:
    """A booster's score for one row, added up step by step: a line for the start and each tree.

    `rule` is the row's way through the tree, `step` is the learning rate times `leaf_value`, and
    `score` is the running total. For a classifier it is the score of the class `label`: by default
    the log-odds of `classes_[1]` if there are two classes, and else the predicted class's score.
    """
    if not isinstance(model, GradientBoosting):
        raise TypeError(
            "explain_prediction adds up the steps of a GradientBoostingRegressor or "
            f"GradientBoostingClassifier, and cannot explain a {type(model).__name__}."
        )
    encoded = _own_copy(model, _as_one_row(row))
    if len(encoded.numbers) != 1:
        raise ValueError(f"row holds {len(encoded.numbers)} rows. Pick one, as in X.iloc[[0]].")
    output, sign = _choose_score(model, encoded, label)
    rules, leaf_values = ["start"], [np.atleast_1d(model.start_)[output]]
    for trees in model.trees_:
        leaf = trees[output].find_leaves(encoded.numbers)[0]
        rules.append(_rule(trees[output], leaf, encoded.numbers[0]))
        leaf_values.append(trees[output].value[leaf])
    values = sign * np.array(leaf_values)
    steps = np.append(values[0], model.learning_rate_ * values[1:])  # the start is not shrunk
    table = {"round": range(len(rules)), "rule": rules, "leaf_value": values, "step": steps}
    return pd.DataFrame({**table, "score": steps.cumsum()})


def split_counts(model: Any) -> pd.Series:
    """How many of the model's splits ask about each column."""
    _check_model(model)
    counts = np.zeros(model.n_features_in_, int)
    for entry in model.trees_:
        for tree in entry if isinstance(entry, tuple) else (entry,):
            counts += np.bincount(tree.feature[~tree.is_leaf], minlength=len(counts))
    return pd.Series(counts, _column_index(model), name="splits")


def _check_model(model: Any) -> None:
    if not isinstance(model, Estimator):
        raise TypeError(
            f"model must be a fitted model from gbt_teach, but it is {model!r:.80}. "
            "For scikit-learn's models, see sklearn.inspection."
        )
    model._check_fitted()


def _own_copy(model: Any, X: Any) -> Encoded:
    """X encoded once, in an array that is ours to overwrite."""
    _check_model(model)
    return Encoded(model.features_, np.array(model._encode(X), dtype=float, order="C"))


def _column_index(model: Any) -> pd.Index:
    return pd.Index(model.features_.names, name="column")


def _spread_of(numbers: np.ndarray) -> np.ndarray:
    """A column's different values, thinned to evenly spaced quantiles if there are many."""
    present = numbers[~np.isnan(numbers)]
    if len(np.unique(present)) > MAX_DEFAULT_VALUES:
        present = np.quantile(present, np.linspace(0, 1, MAX_DEFAULT_VALUES), method="nearest")
    return np.unique(present)


def _as_one_row(row: Any) -> Any:
    if isinstance(row, Mapping):
        return pd.DataFrame([row])
    if isinstance(row, pd.Series):
        return row.to_frame().T
    return [row] if np.ndim(row) == 1 else row


def _choose_score(model: Any, row: Encoded, label: Any) -> tuple[int, float]:
    """Which tree of each round to follow, and the sign that turns its score into the label's."""
    if not isinstance(model, Classifier):
        if label is not None:
            raise ValueError("label would be ignored: a regressor has no classes. Leave it out.")
        return 0, 1.0
    classes = model.classes_.tolist()
    if label is None:
        label = classes[1] if len(classes) == 2 else model.predict(row)[0]
    if label not in classes:
        raise ValueError(f"label must be one of the classes {classes}, but it is {label!r}.")
    if len(classes) == 2:
        return 0, 1.0 if label == classes[1] else -1.0
    return classes.index(label), 1.0


def _rule(tree: Tree, leaf: int, row: np.ndarray) -> str:
    """The answers that took a row to its leaf, in words."""
    answers = {}
    for node, child in pairwise(tree.path(leaf)):
        asked = tree.ask(node)
        categorical = asked.categories is not None
        is_bound = not categorical and asked.threshold < np.inf
        condition = asked.condition(child == asked.yes)
        if np.isnan(row[tree.feature[node]]):
            condition, is_bound = "is missing or new" if categorical else "is missing", False
        # A later bound on the same side of a column is tighter, so it replaces the earlier one.
        side = child == asked.yes if is_bound else condition
        answers[asked.name, side] = f"{asked.name} {condition}"
    return " and ".join(answers.values()) or "every row"
