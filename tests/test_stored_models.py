"""Models that were pickled by a release open in every later one, and give the same answers.

`python tests/test_stored_models.py` stores the current release's. Run it with the oldest NumPy that
the package allows, whose arrays every later NumPy can read. Never replace a stored file.
"""

import pickle
from importlib.metadata import version
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from samples import LogCosh

import gbt_teach as g

STORED = Path(__file__).parent / "stored"


def table():
    """Numbers, gaps and text, made without a random generator, whose stream may change."""
    row = np.arange(60)
    size = np.where(row % 11 == 0, np.nan, row * 7 % 23)
    X = pd.DataFrame({"size": size, "age": row * 5 % 17, "pet": np.take(list("abc"), row % 3)})
    return X, np.nan_to_num(size) + row * 5 % 17 / 4 + row % 3


def targets(y):
    return {
        "number": y,
        "two": y > 12,
        "three": np.take(["low", "mid", "top"], (y // 10).astype(int)),
    }


def answers(model, X, y):
    """What a user can ask of a fitted model."""
    found = {
        "predictions": getattr(model, "predict_proba", model.predict)(X),
        "score": model.score(X, y),
        "importances": model.feature_importances_,
    }
    if hasattr(model, "trace"):
        found["residuals"] = [step.residuals for step in model.trace(X, y)]
        found["losses"] = model.staged_loss(X, y)
    return {name: np.asarray(answer).tolist() for name, answer in found.items()}


def store(path):
    X, y = table()
    few = {"n_estimators": 3, "max_depth": 2}
    losses = ("squared_error", "absolute_error", "huber", "quantile", "poisson", LogCosh())
    models = [
        *((g.GradientBoostingRegressor(loss=loss, **few), "number") for loss in losses),
        (g.GradientBoostingClassifier(method="newton", max_bins=8, **few), "two"),
        (g.GradientBoostingClassifier(**few), "three"),
        (g.DecisionTreeRegressor(max_depth=3), "number"),
        (g.DecisionTreeClassifier(max_depth=3), "three"),
        (g.RandomForestRegressor(**few), "number"),
        (g.RandomForestClassifier(**few), "two"),
        (g.AdaBoostClassifier(n_estimators=3), "three"),
    ]
    records = [
        (model.fit(X, targets(y)[kind]), kind, answers(model, X, targets(y)[kind]))
        for model, kind in models
    ]
    with path.open("xb") as file:
        pickle.dump(records, file, protocol=4)


@pytest.mark.parametrize("release", ["0.1.0", "0.1.1", "0.2.0"])
def test_stored_models_answer_as_they_did(release):
    X, y = table()
    records = pickle.loads((STORED / f"{release}.pickle").read_bytes())
    assert len({type(model) for model, _, _ in records}) == 7
    for model, kind, expected in records:
        found = answers(model, X, targets(y)[kind])
        for name in expected:
            assert_allclose(found[name], expected[name], atol=1e-12, err_msg=f"{model}: {name}")


if __name__ == "__main__":
    store(STORED / f"{version('gbt-teach')}.pickle")
