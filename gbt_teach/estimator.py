"""What every model shares, on top of scikit-learn's base classes: input checks and scores.

A concrete model is a dataclass whose fields are its parameters. Its `fit` starts with `_prepare`
and ends with `_remember`, so that a refit which fails or is interrupted leaves the old fit whole.
"""

import copy
import warnings
from collections.abc import Callable
from typing import Any, NamedTuple, Self, TypeVar

import numpy as np
from sklearn import base, metrics
from sklearn.exceptions import DataConversionWarning, NotFittedError
from sklearn.utils import Tags

from gbt_teach import checks
from gbt_teach.features import Features

Model = TypeVar("Model")
Scorer = Callable[[Any, Any, np.ndarray], float]  # of the model, X and y; higher is better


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
        if getattr(y, "shape", ())[1:] == (1,):
            message = "A column-vector y was passed when a 1d array was expected. Pass np.ravel(y)."
            warnings.warn(message, DataConversionWarning, stacklevel=3)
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
        elif hasattr(self, "feature_names_in_"):
            del self.feature_names_in_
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
        takes.allow_nan = takes.categorical = takes.string = takes.sparse = True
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
        return metrics.r2_score(checks.numeric_target(y, n_rows), predicted, sample_weight=weight)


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


class PlainModel(base.BaseEstimator):
    """Presents a plain class, such as `scratch.Booster`, as a scikit-learn estimator."""

    def __init__(self, model: Any) -> None:
        self.model = model

    def __getattr__(self, name: str) -> Any:
        return getattr(vars(self).get("model"), name)  # there is no model yet while unpickling

    def set_params(self, **parameters: Any) -> Self:
        checks.check_names(type(self.model).__name__, parameters, vars(self.model), "parameter")
        vars(self.model).update(parameters)
        return self

    def __sklearn_clone__(self) -> "PlainModel":
        return PlainModel(copy.deepcopy(self.model))

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        # A booster has predict_proba whatever it predicts, so its loss has the last word.
        loss = getattr(self, "loss", "log_loss")
        classifies = hasattr(self, "predict_proba") and loss == "log_loss"
        tags.estimator_type = "classifier" if classifies else "regressor"
        return tags


def as_estimator(model: Any) -> Any:
    """Any object with `fit` and `score`, in a form that scikit-learn can clone and score."""
    if isinstance(model, type) or not hasattr(model, "fit"):
        raise TypeError(
            "model must be an estimator such as GradientBoostingRegressor(), with its brackets, "
            f"but it is {model!r:.80}."
        )
    return model if hasattr(model, "__sklearn_tags__") else PlainModel(model)


def read_scoring(scoring: Any) -> Scorer:
    """A function of (model, X, y), from one of scikit-learn's names. None is the model's score."""
    if scoring is None:
        return lambda model, X, y: model.score(X, y)
    if isinstance(scoring, str):
        checks.check_names("scikit-learn", [scoring], metrics.get_scorer_names(), "scoring called")
    elif not callable(scoring) or getattr(metrics, getattr(scoring, "__name__", ""), 0) is scoring:
        raise TypeError(
            "scoring must be a name such as 'roc_auc', or a function of (model, X, y), but it is "
            f"{scoring!r:.80}. sklearn.metrics.make_scorer makes one from a metric."
        )
    scorer = metrics.get_scorer(scoring)

    def score(model: Any, X: Any, y: np.ndarray) -> float:
        try:
            value = float(scorer(model, X, y))
        except ValueError as error:
            if "pos_label" in str(error):
                error.add_note(f"Say which class is the positive one: y = y == {max(y)!r}")
            elif set(y) != set(getattr(model, "classes_", y)):
                error.add_note(
                    "The training rows and the held-out rows hold different classes. Use fewer "
                    "folds, or merge the classes that have fewer rows than there are folds."
                )
            raise
        if np.isnan(value):
            raise ValueError(
                f"scoring={scoring!r} has no value on {len(y):,} held-out rows, whose y has "
                f"{len(set(y)):,} different value(s). Hold out more rows, or use fewer folds."
            )
        return value

    return score


def clone(model: Model, **changes: Any) -> Model:
    """An unfitted model with the same parameters, apart from `changes`."""
    return base.clone(model).set_params(**changes)
