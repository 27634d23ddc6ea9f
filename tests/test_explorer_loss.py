"""The loss explorer's fits and gradients, against fresh fits and the formulas."""

import numpy as np
import pytest
from drawn import HOSTILE, corners, points, still_texts, texts
from numpy.testing import assert_allclose

from gbt_teach import GradientBoostingRegressor, datasets, viz
from gbt_teach.viz.drawing import style
from gbt_teach.viz.drawing.canvas import Dots

NAMES = ["squared_error", "absolute_error", "huber", "quantile"]


def test_every_corner():
    X, y = datasets.make_curve(41)
    explorer = viz.loss(X, y, losses=NAMES)
    row = X["x"].tolist().index(X["x"].median())
    for at in corners(explorer):
        lifted = y.to_numpy() + at["outlier"] * (np.arange(41) == row)
        for name, colour in zip(NAMES, style.SERIES, strict=False):
            model = GradientBoostingRegressor(loss=name, n_estimators=15, learning_rate=0.5)
            model.set_params(max_depth=2, min_samples_leaf=5)
            model.alpha = at["alpha"] if name == "quantile" else 0.9
            calm = (
                model.fit(X, y).predict(X) if at["trees"] else np.full(41, model.fit(X, y).start_)
            )
            model.fit(X, lifted)
            fit = model.predict(X) if at["trees"] else np.full(41, model.start_)
            r = lifted - fit
            delta = np.quantile(abs(r), 0.9, method="inverted_cdf")
            expected = {
                "squared_error": r,
                "absolute_error": np.where(r >= 0, 1, -1),
                "huber": r.clip(-delta, delta),
                "quantile": at["alpha"] - (r < 0),
            }[name]
            assert_allclose(explorer.numbers["prediction"][name], fit)
            assert_allclose(explorer.numbers["pseudo_residuals"][name], expected)
            assert explorer.numbers["pull"][name] == pytest.approx(fit[row] - calm[row])
            dot = np.ravel(points(explorer.picture.panels[3], Dots, colour))
            assert_allclose(dot, [r[row], expected[row]], atol=1e-9)


def test_only_squared_error_chases_the_outlier():
    pull = viz.loss().numbers["pull"]
    assert pull["squared_error"] > 3 * max(abs(pull["absolute_error"]), abs(pull["huber"]))


def test_a_learners_own_loss():
    class Mine:
        def loss(self, y, score):
            return (y - score) ** 2 / 2

        def gradient(self, y, score):
            return score - y

    prediction = viz.loss(losses=["squared_error", Mine()]).numbers["prediction"]
    assert_allclose(prediction["Mine"], prediction["squared_error"], atol=1e-9)


def test_no_rounds_large_tables_and_odd_names():
    X, y = datasets.load_bikeshare()
    X = X.rename(columns={"temp": HOSTILE[0]})
    explorer = viz.loss(X, 0 * y, column=HOSTILE[0]).set(outlier=0)
    assert set(explorer.numbers["pull"].values()) == {0}
    assert f"Fitted on {HOSTILE[0]} alone. Sampled 200 of 8,645" in explorer.picture.note
    assert HOSTILE[0] in texts(explorer.picture) and HOSTILE[0] in still_texts(explorer.picture)


def test_bad_input_is_named():
    with pytest.raises(ValueError, match="no loss called 'hubert'"):
        viz.loss(losses="hubert")
    with pytest.raises(ValueError, match="1 to 4 losses"):
        viz.loss(losses=[])
    with pytest.raises(ValueError, match="1 column of numbers"):
        viz.loss(*datasets.load_weight(), column="gender")
