"""What every model shares: parameters, input checks and scores, in scikit-learn's manner.

A concrete model is a dataclass whose fields are its parameters. Its `fit` starts with `_prepare`
and ends with `_remember`, so that a refit which fails or is interrupted leaves the old fit whole.
"""

import copy
import dataclasses
import difflib
from typing import Any, NamedTuple, Self, TypeVar

import numpy as np

from gbt_teach import checks
from gbt_teach.features import Features

Model = TypeVar("Model")


class Training(NamedTuple):
    """The checked rows to fit on. For a classifier, `target` holds positions in `classes`."""

    features: Features
    numbers: np.ndarray
    target: np.ndarray
    weight: np.ndarray
    classes: np.ndarray | None


@dataclasses.dataclass(repr=False, eq=False, kw_only=True)
class Estimator:
    """The base of all models."""

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        """The parameters by name. `deep` is there for scikit-learn, and changes nothing."""
        return {field.name: getattr(self, field.name) for field in dataclasses.fields(self)}

    def set_params(self, **parameters: Any) -> Self:
        """Change parameters. They are checked, and take effect, at the next `fit`."""
        known = list(self.get_params())
        for name in parameters:
            if name not in known:
                close = difflib.get_close_matches(name, known, n=1)
                advice = f"Did you mean {close[0]!r}?" if close else f"It has {', '.join(known)}."
                raise ValueError(f"{type(self).__name__} has no parameter {name!r}. {advice}")
        vars(self).update(parameters)
        return self

    def _changed_params(self) -> dict[str, Any]:
        def is_default(value: Any, default: Any) -> bool:
            if isinstance(value, int) != isinstance(default, int) and value == 1:
                return False  # max_features=1 is one column, and 1.0 is all of them
            return value is default or (np.isscalar(value) and bool(value == default))

        return {
            field.name: value
            for field in dataclasses.fields(self)
            if not is_default(value := getattr(self, field.name), field.default)
        }

    def __repr__(self) -> str:
        changed = ", ".join(f"{name}={value!r}" for name, value in self._changed_params().items())
        return f"{type(self).__name__}({changed})"

    def _prepare(self, X: Any, y: Any, sample_weight: Any = None) -> Training:
        """Check everything, and drop the rows of weight zero. The model is left as it was."""
        checks.check_parameters(self)
        features = Features.learn(X)
        numbers = features.encode(X)
        weight = checks.row_weights(sample_weight, len(numbers))
        if not weight.all():
            kept = weight > 0
            numbers, y, weight = (
                numbers[kept],
                checks.one_value_a_row(y, len(kept))[kept],
                weight[kept],
            )
        classes, target = self._learn_target(y, len(numbers))
        return Training(features, numbers, target, weight, classes)

    def _learn_target(self, y: Any, n_rows: int) -> tuple[np.ndarray | None, np.ndarray]:
        target = checks.numeric_target(y, n_rows)
        checks.check_size(target, "y", checks.LARGEST_TARGET)
        return None, target

    def _remember(self, training: Training) -> None:
        """Record what the model was fitted on. From here on it counts as fitted."""
        self.features_ = training.features
        self.n_features_in_ = len(training.features.names)
        if training.features.named:
            self.feature_names_in_ = np.array(training.features.names, dtype=object)
        else:
            vars(self).pop("feature_names_in_", None)
        if training.classes is not None:
            self.classes_ = training.classes

    def _check_fitted(self) -> None:
        if not self.__sklearn_is_fitted__():
            raise ValueError(
                f"This {type(self).__name__} is not fitted yet. Call model.fit(X, y) first."
            )

    def _encode(self, X: Any) -> np.ndarray:
        """New rows as numbers, read in the way that the training rows were."""
        self._check_fitted()
        return self.features_.encode(X)

    def _encode_target(self, y: Any, n_rows: int) -> np.ndarray:
        """The target of new rows, in the form of `Training.target`."""
        return checks.numeric_target(y, n_rows)

    def __sklearn_is_fitted__(self) -> bool:
        return "features_" in vars(self)

    def __sklearn_tags__(self) -> Any:
        # Only scikit-learn calls this, so the import cannot fail, and the package does not need it.
        from sklearn.utils import ClassifierTags, InputTags, RegressorTags, Tags, TargetTags

        classifies = isinstance(self, Classifier)
        return Tags(
            estimator_type="classifier" if classifies else "regressor",
            target_tags=TargetTags(required=True),
            classifier_tags=ClassifierTags() if classifies else None,
            regressor_tags=None if classifies else RegressorTags(),
            input_tags=InputTags(allow_nan=True, categorical=True, string=True),
        )


class Regressor(Estimator):
    """A model that predicts a number."""

    def predict(self, X: Any) -> np.ndarray:
        """The predicted number for each row."""
        raise NotImplementedError

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """R²: 1 is perfect, 0 is no better than the mean of y, and below 0 is worse."""
        predicted = self.predict(X)
        n_rows = len(predicted)
        weight = checks.row_weights(sample_weight, n_rows)
        return r_squared(checks.numeric_target(y, n_rows), predicted, weight)


class Classifier(Estimator):
    """A model that predicts one of the labels in `classes_`."""

    def predict_proba(self, X: Any) -> np.ndarray:
        """For each row, the probability of each class, in the order of `classes_`."""
        raise NotImplementedError

    def predict(self, X: Any) -> np.ndarray:
        """The likeliest class for each row."""
        return self._likeliest(self.predict_proba(X))

    def _likeliest(self, probabilities: np.ndarray) -> np.ndarray:
        return self.classes_[probabilities.argmax(axis=1)]

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """Accuracy: the share of rows whose class is predicted correctly."""
        predicted = self.predict(X)
        labels = checks.one_value_a_row(y, len(predicted))
        # A rare class that training never met is just a miss; "1" in the place of 1 is a mistake.
        if isinstance(labels[0], str) != isinstance(predicted[0], str):
            self._encode_target(labels, len(labels))
        return accuracy(labels, predicted, checks.row_weights(sample_weight, len(labels)))

    def _learn_target(self, y: Any, n_rows: int) -> tuple[np.ndarray | None, np.ndarray]:
        return checks.class_target(y, n_rows)

    def _encode_target(self, y: Any, n_rows: int) -> np.ndarray:
        return checks.known_class_codes(y, self.classes_, n_rows)


def r_squared(y: np.ndarray, predicted: np.ndarray, weight: np.ndarray | None = None) -> float:
    """The share of the variance of y that the predictions explain."""
    error = np.average((y - predicted) ** 2, weights=weight)
    variance = np.average((y - np.average(y, weights=weight)) ** 2, weights=weight)
    return float(1 - error / variance) if variance > 0 else float(error == 0)


def accuracy(y: np.ndarray, predicted: np.ndarray, weight: np.ndarray | None = None) -> float:
    """The share of labels that are predicted correctly."""
    return float(np.average(y == predicted, weights=weight))


def clone(model: Model, **changes: Any) -> Model:
    """An unfitted model with the same parameters, apart from `changes`.

    It also copies a scikit-learn estimator, which knows how to clone itself.
    """
    original: Any = model
    if hasattr(original, "__sklearn_clone__"):
        fresh = original.__sklearn_clone__()
    else:
        fresh = type(original)(**copy.deepcopy(original.get_params(deep=False)))
    if changes:
        fresh.set_params(**changes)
    return fresh
