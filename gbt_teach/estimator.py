"""What every model shares, on top of scikit-learn's base classes: input checks and scores.

A concrete model is a dataclass whose fields are its parameters. Its `fit` starts with `_prepare`
and ends with `_remember`, so that a refit which fails or is interrupted leaves the old fit whole.
"""

from typing import Any, NamedTuple, Self, TypeVar

import numpy as np
from sklearn import base
from sklearn.exceptions import NotFittedError
from sklearn.metrics import r2_score
from sklearn.utils import Tags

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


class Estimator(base.BaseEstimator):
    """The base of all models."""

    def set_params(self, **parameters: Any) -> Self:
        """Change parameters. They are checked, and take effect, at the next `fit`."""
        checks.check_names(type(self).__name__, parameters, self.get_params(), "parameter")
        return super().set_params(**parameters)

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
            raise NotFittedError(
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

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        takes = tags.input_tags
        takes.allow_nan = takes.categorical = takes.string = True
        return tags


class Regressor(base.RegressorMixin, Estimator):
    """A model that predicts a number."""

    def predict(self, X: Any) -> np.ndarray:
        """The predicted number for each row."""
        raise NotImplementedError

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """R²: 1 is perfect, 0 is no better than the mean of y, and below 0 is worse."""
        predicted = self.predict(X)
        n_rows = len(predicted)
        weight = checks.row_weights(sample_weight, n_rows)
        return float(r2_score(checks.numeric_target(y, n_rows), predicted, sample_weight=weight))


class Classifier(base.ClassifierMixin, Estimator):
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
        # scikit-learn's accuracy_score sorts the labels first, which takes longer than predicting.
        weight = checks.row_weights(sample_weight, len(labels))
        return float(np.average(labels == predicted, weights=weight))

    def _learn_target(self, y: Any, n_rows: int) -> tuple[np.ndarray | None, np.ndarray]:
        return checks.class_target(y, n_rows)

    def _encode_target(self, y: Any, n_rows: int) -> np.ndarray:
        return checks.known_class_codes(y, self.classes_, n_rows)


def clone(model: Model, **changes: Any) -> Model:
    """An unfitted model with the same parameters, apart from `changes`."""
    return base.clone(model).set_params(**changes)
