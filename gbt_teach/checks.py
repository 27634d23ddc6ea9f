"""Checks on y, the row weights and the parameters. Each error names the cause and the fix."""

import difflib
import math
from collections.abc import Callable, Collection, Iterable
from numbers import Integral, Real
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from pandas.api.types import infer_dtype

from gbt_teach.features import NUMBER_KINDS, to_floats
from gbt_teach.tables.suspect_columns import FEW_VALUES, spelling_complaint

MAX_CLASSES = 100
MAX_BINS = 255
LARGEST_TARGET, LARGEST_WEIGHT = 1e120, 1e20
REGRESSION_LOSSES = ("squared_error", "absolute_error", "huber", "quantile", "poisson")


def one_value_a_row(values: Any, n_rows: int, name: str = "y") -> np.ndarray:
    """`values` as a 1-D array of the right length, with none missing."""
    try:
        array = np.asarray(values)
    except ValueError:
        raise ValueError(f"{name} must have one value a row, but it holds uneven lists.") from None
    if array.dtype.kind in "US":  # beside text, NumPy turns numbers and NaN into text as well
        array = np.asarray(values, dtype=object)
    if array.ndim == 0:
        raise ValueError(
            f"{name} should be a 1d array, with one value for each row of X, but it is "
            f"{values!r:.60}. Pass a list, an array or a column such as table['name']."
        )
    if array.shape[1:] not in ((), (1,)):
        raise ValueError(
            f"{name} must have one value a row, but its shape is {array.shape}. Pass one column."
        )
    if len(array) != n_rows:
        raise ValueError(
            f"X has {n_rows:,} rows but {name} has {len(array):,} values. "
            "Select the same rows from both."
        )
    array = array.reshape(-1)
    missing = pd.isna(array)
    if np.ma.isMaskedArray(values):
        missing |= np.ma.getmaskarray(values).reshape(-1)
    if missing.any():
        raise ValueError(
            f"{name} is missing (NaN) in {missing.sum():,} of {n_rows:,} rows, first in row "
            f"{missing.argmax()} (counting from 0). Fill those in, or leave the rows out:\n"
            f"    X, y = X[pd.notna({name})], y[pd.notna({name})]"
        )
    return array


def _finite_numbers(array: np.ndarray, name: str, advice: str) -> np.ndarray:
    if array.dtype.kind not in "biuf" and infer_dtype(array) not in NUMBER_KINDS:
        texts = list(dict.fromkeys(map(str, array[:2000])))
        raise ValueError(
            spelling_complaint(texts, variable=name)
            or f"{name} must hold numbers, but it holds values such as {texts[0]!r}. {advice}"
        )
    numbers = np.array(to_floats(array))  # a copy, so that nothing can alter the caller's
    if np.isinf(numbers).any():
        raise ValueError(
            f"{name} holds infinity, first in row {np.isinf(numbers).argmax()} (counting from 0). "
            "Look for a division by zero or a log of zero, or leave those rows out."
        )
    return numbers


def check_size(values: np.ndarray, name: str, limit: float) -> None:
    """Refuse numbers so huge or so tiny that the squares in a split's gain would be lost."""
    largest = np.abs(values).max()
    if largest > limit or 0 < largest < 1 / limit:
        raise ValueError(
            f"The largest value of {name} has size {largest:.3g}, outside the range from "
            f"{1 / limit:g} to {limit:g} that the arithmetic can handle. Change its units:\n"
            f"    {name} = {name} / np.abs({name}).max()"
        )


def holds_classes(y: Any) -> bool:
    """The best guess at whether y holds classes, and not amounts. Missing values are ignored.

    Classes are text, the category type, only 0 and 1, or two to ten different whole numbers with
    five rows each on average. A rating from 1 to 5 could be either, so let the user overrule this.
    """
    values = pd.Series(y if isinstance(y, pd.Series) else np.ravel(np.asarray(y, object))).dropna()
    if infer_dtype(values) not in NUMBER_KINDS:
        return True
    different = pd.unique(to_floats(values))
    few = 2 <= len(different) <= min(10, len(values) / 5) and (different == different.round()).all()
    return bool(few) or set(different[:3]) == {0, 1}


def numeric_target(y: Any, n_rows: int) -> np.ndarray:
    """The target of a regression, as finite float64."""
    return _finite_numbers(one_value_a_row(y, n_rows), "y", "To predict labels, use a classifier.")


def class_target(y: Any, n_rows: int) -> tuple[np.ndarray, np.ndarray]:
    """The sorted classes of y, and each row's position among them."""
    labels = one_value_a_row(y, n_rows)
    if labels.dtype == object:
        kind = infer_dtype(labels)
        if kind in NUMBER_KINDS:
            labels = np.array(labels.tolist())
        elif kind.startswith("mixed"):
            raise ValueError(
                "y mixes labels of different types, such as text and numbers. "
                "Make them all text:\n    y = pd.Series(y).astype(str)"
            )
    codes, classes = pd.factorize(labels, sort=True)
    if labels.dtype.kind == "f":
        numeric_target(labels, n_rows)  # refuses infinity
        fractions = classes[classes % 1 != 0]
        if fractions.size:
            raise ValueError(
                f"y holds continuous values, such as {fractions[0]:g}, but a classifier needs "
                "labels. To predict a number, use a regressor."
            )
    if len(classes) < 2:
        raise ValueError(
            f"y has only one class, {classes.tolist()[0]!r}, so there is nothing to tell apart. "
            "Include rows of two classes or more; if the table is sorted, shuffle it first."
        )
    if len(classes) > min(MAX_CLASSES, max(FEW_VALUES, n_rows / 2)):
        raise ValueError(
            spelling_complaint([each for each in classes if isinstance(each, str)], variable="y")
            or f"y has {len(classes):,} different values in {n_rows:,} rows: too many to be "
            f"classes (the limit is {MAX_CLASSES}, with several rows each). To predict a number, "
            "use a regressor; otherwise merge the rare classes."
        )
    return classes, codes.astype(np.int64, copy=False)


def known_class_codes(y: Any, classes: np.ndarray, n_rows: int) -> np.ndarray:
    """The position of each label of y among the classes that a model was fitted on."""
    codes, labels = pd.factorize(one_value_a_row(y, n_rows))
    position = {label: code for code, label in enumerate(classes.tolist())}
    if unknown := [label for label in labels.tolist() if label not in position]:
        raise ValueError(
            f"y holds the label {unknown[0]!r}, but the model was fitted on the classes "
            f"{classes.tolist()}. Write the labels alike, and fit on rows of every class."
        )
    return np.array([position[label] for label in labels.tolist()], dtype=np.int64)[codes]


def row_weights(sample_weight: Any, n_rows: int) -> np.ndarray:
    """A weight for each row: 1 unless given."""
    if sample_weight is None:
        return np.ones(n_rows)
    name = "sample_weight"
    weight = _finite_numbers(one_value_a_row(sample_weight, n_rows, name), name, "1 is normal.")
    if weight.min() < 0:
        raise ValueError(
            f"sample_weight is negative in row {weight.argmin()} (counting from 0). A weight says "
            "how many times a row counts: use 0 to leave it out."
        )
    if weight.max() == 0:
        raise ValueError("sample_weight is zero in every row. Give some rows a positive weight.")
    check_size(weight, name, LARGEST_WEIGHT)
    return weight


class Rule(NamedTuple):
    """What a parameter may be: its types, a test of its value, and both in words."""

    types: tuple[type, ...]
    accepts: Callable[[Any], bool]
    wanted: str

    def or_none(self, meaning: str) -> "Rule":
        return Rule(
            (*self.types, type(None)),
            lambda value: value is None or self.accepts(value),
            f"{self.wanted}, or None {meaning}",
        )

    def check(self, name: str, value: Any) -> None:
        # To Python, True is the whole number 1; as a depth or a rate it is a slip.
        right_type = isinstance(value, self.types) and (
            bool in self.types or type(value) is not bool
        )
        if not (right_type and self.accepts(value)):
            error = ValueError if right_type else TypeError
            raise error(f"{name} must be {self.wanted}, but it is {value!r}.")


def whole_number(least: int) -> Rule:
    """The rule for a count."""
    return Rule((Integral,), lambda n: least <= n < 2**63, f"a whole number, {least} or more")


def _is_column_count(value: Any) -> bool:
    if isinstance(value, str):
        return value in ("sqrt", "log2")
    return bool(value >= 1 if isinstance(value, int | np.integer) else 0 < value <= 1)


NOT_NEGATIVE = Rule((Real,), lambda value: 0 <= value < math.inf, "a number, 0 or more")
RULES = {
    "n_estimators": whole_number(1),
    "learning_rate": Rule((Real,), lambda rate: 0 < rate < math.inf, "a number above 0, like 0.1"),
    "max_depth": whole_number(1).or_none("for no limit"),
    "max_leaf_nodes": whole_number(2).or_none("for no limit"),
    "min_samples_leaf": whole_number(1),
    "subsample": Rule((Real,), lambda share: 0 < share <= 1, "a share above 0 and at most 1"),
    "max_features": Rule(
        (Real, str),
        _is_column_count,
        "a whole number of columns, a share above 0 and at most 1.0, 'sqrt', 'log2'",
    ).or_none("for all columns"),
    "alpha": Rule((Real,), lambda alpha: 0 < alpha < 1, "a number between 0 and 1, like 0.9"),
    "method": Rule((str,), lambda name: name in ("gradient", "newton"), "'gradient' or 'newton'"),
    "reg_lambda": NOT_NEGATIVE,
    "gamma": NOT_NEGATIVE,
    "min_child_weight": NOT_NEGATIVE,
    "max_bins": Rule(
        (Integral,), lambda bins: 2 <= bins <= MAX_BINS, f"a whole number from 2 to {MAX_BINS}"
    ).or_none("to try every value"),
    "early_stopping_rounds": whole_number(1).or_none("to keep every round"),
    "random_state": whole_number(0).or_none("for a different result each time"),
    "bootstrap": Rule((bool, np.bool_), lambda _: True, "True or False"),
}


def check_names(owner: str, names: Iterable[str], known: Collection[str], kind: str) -> None:
    """Refuse a name that is not known, and suggest the nearest that is."""
    for name in names:
        if name not in known:
            close = difflib.get_close_matches(str(name), known, n=1)
            advice = f"Did you mean {close[0]!r}?" if close else f"It has {', '.join(known)}."
            raise ValueError(f"{owner} has no {kind} {name!r}. {advice}")


def check_parameters(estimator: Any) -> None:
    """Refuse parameters that are out of range, or that would be ignored."""
    parameters = estimator.get_params(deep=False)
    for name, value in parameters.items():
        if name in RULES:
            RULES[name].check(name, value)

    loss = parameters.get("loss")
    losses = ("log_loss",) if hasattr(estimator, "predict_proba") else REGRESSION_LOSSES
    if isinstance(loss, str) and loss not in losses:
        raise ValueError(
            f"{type(estimator).__name__} has no loss called {loss!r}. "
            f"Choose from {', '.join(map(repr, losses))}."
        )
    changed = {
        name: parameters[name]
        for name in ("alpha", "reg_lambda", "gamma", "min_child_weight")
        if name in parameters and parameters[name] != getattr(type(estimator), name)
    }
    if "alpha" in changed and loss not in ("huber", "quantile"):
        raise ValueError(
            f"alpha={changed['alpha']} would be ignored with loss={loss!r}. "
            "Choose loss='huber' or loss='quantile', or leave alpha out."
        )
    for name in ("reg_lambda", "gamma", "min_child_weight"):
        if name in changed and parameters.get("method") != "newton":
            raise ValueError(
                f"{name}={changed[name]} would be ignored with method='gradient'. "
                f"Add method='newton', or leave {name} out."
            )


def count_features(max_features: int | float | str | None, n_columns: int) -> int:
    """How many columns a split may choose from."""
    if max_features is None:
        return n_columns
    if isinstance(max_features, str):
        return max(1, int({"sqrt": math.sqrt, "log2": math.log2}[max_features](n_columns)))
    if not isinstance(max_features, int | np.integer):
        return max(1, int(max_features * n_columns))
    if max_features > n_columns:
        raise ValueError(
            f"max_features is {max_features}, but X has only {n_columns} columns. "
            "Lower it, or use None for all columns."
        )
    return int(max_features)
