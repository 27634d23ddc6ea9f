"""Random tables for the engine's tests."""

import numpy as np
import pytest

LOSSES = ["squared_error", "absolute_error", "huber", "quantile", "two classes", "four classes"]


def sample(kind="squared_error", n_rows=300, seed=0, gaps=0.0, levels=None):
    """A table whose values, and the midpoints between them, float32 holds exactly."""
    random = np.random.default_rng(seed)
    X = random.integers(0, levels or 2**16, (n_rows, 4)) / (levels or 2**16)
    y = np.sin(5 * X[:, 0]) + 2 * X[:, 1] * X[:, 2] + random.normal(0, 0.4, n_rows)
    X[random.random(X.shape) < gaps] = np.nan
    if kind.endswith("classes"):
        y = np.digitize(y, [0.6] if kind == "two classes" else [0.0, 0.7, 1.3])
    return X, y


def booster(library, kind, **parameters):
    """Our booster or scikit-learn's, for one of `LOSSES`."""
    if kind.endswith("classes"):
        return library.GradientBoostingClassifier(**parameters)
    return library.GradientBoostingRegressor(loss=kind, **parameters)


def raw_scores(model, X):
    return getattr(model, "decision_function", model.predict)(X)


class LogCosh:
    """A loss of the user's own. A stored model names this class, so it stays in this file."""

    def loss(self, y, score):
        return np.logaddexp(score - y, y - score) - np.log(2)

    def gradient(self, y, score):
        return np.tanh(score - y)


def import_xgboost():
    """XGBoost, or skip. On a Mac without libomp, importing it raises a ValueError."""
    try:
        return pytest.importorskip("xgboost")
    except ValueError as error:
        pytest.skip(f"XGBoost cannot load: {error}", allow_module_level=True)
