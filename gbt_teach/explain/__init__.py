"""Ask a fitted model what it relies on, and how it reached one prediction."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from gbt_teach import checks
from gbt_teach.boosting import GradientBoosting
from gbt_teach.estimator import Classifier, Estimator
from gbt_teach.features import Encoded, Features
from gbt_teach.progress import progress
from gbt_teach.tree import Tree

MAX_DEFAULT_VALUES = 50


def permutation_importance(
    model: Any, X: Any, y: Any, n_repeats: int = 5, random_state: int | None = 0
) -> pd.DataFrame:
    """How far the model's score falls when one column is shuffled. Use held-out rows.

    Returns a row for each column: the mean fall, `importance`, and its `std` over the shuffles.
    """
    checks.whole_number(1).check("n_repeats", n_repeats)
    checks.RULES["random_state"].check("random_state", random_state)
    rows = _own_copy(model, X)
    y = checks.one_value_a_row(y, len(rows.numbers))
    random = np.random.default_rng(random_state)
    unshuffled = model.score(rows, y)
    falls = np.zeros((rows.numbers.shape[1], n_repeats))
    # A column that no tree asks about cannot matter.
    for column in progress(np.flatnonzero(split_counts(model)), "Shuffling"):
        original = rows.numbers[:, column].copy()
        for repeat in range(n_repeats):
            rows.numbers[:, column] = random.permutation(original)
            falls[column, repeat] = unshuffled - model.score(rows, y)
        rows.numbers[:, column] = original
    summary = {"importance": falls.mean(axis=1), "std": falls.std(axis=1)}
    return pd.DataFrame(summary, index=_column_index(model))


def partial_dependence(
    model: Any, X: Any, column: str | int, values: Any = None
) -> pd.Series | pd.DataFrame:
    """The mean prediction if every row of X had the same value in `column`, for each of `values`.

    By default those are the column's categories, or up to 50 of its values. For two classes the
    result is the probability of `classes_[1]`; for more, a DataFrame with a column for each class.
    """
    rows = _own_copy(model, X)
    place = _find_column(rows.features, column)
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


def _find_column(features: Features, column: str | int) -> int:
    if str(column) in features.names:
        return features.names.index(str(column))
    if isinstance(column, int | np.integer) and 0 <= column < len(features.names):
        return int(column)
    raise ValueError(f"The model has no column {column!r}. Choose from {features.names!s:.400}.")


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
    path, columns, left = tree.path(leaf), tree.feature, tree.left
    answers = {}
    for node, child in zip(path, path[1:], strict=False):
        name = tree.features.names[columns[node]]
        categorical = tree.features.categories[columns[node]] is not None
        test = tree.question(node).removeprefix(name)
        if np.isnan(row[columns[node]]):
            test = " is missing or new" if categorical else " is missing"
        elif child != left[node]:
            test = test.replace(" is ", " is not ", 1) if categorical else test.replace("≤", ">")
        # A later bound on the same side of a column is tighter, so it replaces the earlier one.
        answers[name, test if categorical else test.split()[0]] = name + test
    return " and ".join(answers.values()) or "every row"
