"""The Shapley explorer's column of numbers adds up, as printed, to the model's score."""

from decimal import Decimal

import numpy as np
import pytest
from drawn import HOSTILE, corners, still_texts, texts

from gbt_teach import GradientBoostingClassifier, GradientBoostingRegressor, datasets, viz


def printed_sum(picture):
    """The terms, the sign and the total, as a learner reads them."""
    words = [word.replace("−", "-").replace(",", "") for word in texts(picture)]
    *terms, total = words[words.index("base value") + 1 : words.index("total") + 2 : 2]
    return list(map(Decimal, terms)), total[0], Decimal(total[2:])


def test_film_a_with_odd_names():
    X, y = datasets.load_box_office()
    model = GradientBoostingRegressor(n_estimators=1, learning_rate=1, max_leaf_nodes=3)
    picture = viz.shapley(X.set_axis(HOSTILE[:2], axis=1), y, model, row="A").picture
    assert printed_sum(picture) == ([70, 15.75, 5.25], "=", 91)
    assert f"{HOSTILE[1]}: 90" in set(texts(picture)) & set(still_texts(picture))


def test_a_sum_holds_to_its_digits_or_says_that_it_does_not():
    X, y = (part[::150] for part in datasets.load_bikeshare(leaks=True))
    model = GradientBoostingRegressor(n_estimators=20).fit(X, y)
    explorer, signs = viz.shapley(X, y, model), set()
    for row, prediction in zip(X.index, model.predict(X), strict=True):
        terms, sign, total = printed_sum(explorer.set(row=row).picture)
        assert len(terms) == 14  # the base value, twelve columns, and the other two together
        assert (sum(terms) == total) == (sign == "=")
        assert [float(sum(terms)), float(total)] == pytest.approx([prediction] * 2, abs=0.4)
        signs.add(sign)
    assert signs == {"=", "≈"}


@pytest.mark.parametrize("load", [datasets.load_heart, datasets.load_penguins])
def test_every_corner_for_classes(load):
    X, y = load()
    model = GradientBoostingClassifier(n_estimators=5).fit(X, y)
    explorer = viz.shapley(X, y, model, row=3)  # a penguin with gaps
    for at in corners(explorer):
        scores = np.atleast_1d(model.decision_function(X.loc[[at["row"]]])[0])
        which = list(model.classes_).index(at["label"]) if "label" in at else 0
        assert explorer.numbers["total"] == pytest.approx(scores[which])


def test_no_rounds_and_a_large_table():
    explorer = viz.shapley(np.ones((5000, 1)), np.full(5000, 3.0), row=4999)
    assert printed_sum(explorer.picture) == ([3, 0], "=", 3)
    assert "of 5,000 rows" in explorer.picture.note
