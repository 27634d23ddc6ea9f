"""The bundled data is what its credits say, and the toy problems are what their names say."""

import hashlib

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.linear_model import LogisticRegression
from sklearn.neighbors import KNeighborsClassifier

from gbt_teach import datasets

CURVES = ["sine", "steps", "bump", "line"]
PATTERNS = ["moons", "xor", "spirals", "circles"]
seeds = st.integers(0, 2**32)


@pytest.mark.parametrize(
    ("load", "shape", "target"),
    [
        (datasets.load_box_office, (6, 2), "box_office"),
        (datasets.load_weight, (6, 3), "weight"),
        (datasets.load_log_odds_6, (6, 1), "passed"),
        (datasets.load_log_odds_65, (65, 1), "passed"),
        (datasets.load_heart, (918, 11), "HeartDisease"),
        (datasets.load_default, (10000, 3), "default"),
        (datasets.load_penguins, (344, 7), "species"),
        (datasets.load_bikeshare, (8645, 12), "bikers"),
    ],
)
def test_a_loader_separates_the_columns_from_the_target(load, shape, target):
    X, y = load()
    assert X.shape == shape
    assert y.name == target
    assert target not in X
    assert y.index.equals(X.index)
    assert y.notna().all()


def test_films_are_found_by_name():
    X, y = datasets.load_box_office()
    assert X.index.name == "film"
    assert (y["A"], y.mean()) == (95, 70)


@pytest.mark.parametrize(
    ("load", "revised", "did_not"),
    [(datasets.load_log_odds_65, [31, 38], [12, 27]), (datasets.load_log_odds_6, [3, 3], [1, 3])],
)
def test_the_log_odds_tables_have_the_stated_counts(load, revised, did_not):
    X, y = load()
    counts = y.groupby(X["revised"]).agg(["sum", "count"])
    assert counts.loc["yes"].tolist() == revised
    assert counts.loc["no"].tolist() == did_not


def test_the_heart_file_is_the_published_one():
    digest = hashlib.sha256(datasets.path("heart.csv").read_bytes()).hexdigest()
    assert digest == "948420b084d8a3a0ca42b8419fce9aee175879e43f8aedf712377899a67aa49b"


def test_the_rare_class_of_card_holders_is_1():
    assert datasets.load_default()[1].value_counts().to_dict() == {0: 9667, 1: 333}


def test_penguins_keep_their_gaps():
    X, _ = datasets.load_penguins()
    assert X[["body_mass_g", "sex"]].isna().sum().tolist() == [2, 11]


def test_bike_share_leaks_only_on_request():
    X, y = datasets.load_bikeshare(leaks=True)
    assert (X["casual"] + X["registered"] == y).all()
    assert set(X) - set(datasets.load_bikeshare()[0]) == {"casual", "registered"}


def test_mnist_is_whole():
    arrays = X_train, _, X_test, _ = datasets.load_mnist()
    assert [array.shape for array in arrays] == [(60000, 784), (60000,), (10000, 784), (10000,)]
    assert all(array.dtype == np.uint8 for array in arrays)
    assert (X_train.sum(dtype=np.int64), X_test.sum(dtype=np.int64)) == (1567298545, 264923200)


def test_every_file_has_its_credit():
    credits = datasets.path("README.md")
    text = credits.read_text(encoding="utf-8")
    files = [file.name for file in credits.parent.iterdir() if file.suffix in {".csv", ".npz"}]
    assert [name for name in files if f"`{name}`" not in text] == []


def test_an_unknown_file_lists_the_known_ones():
    with pytest.raises(FileNotFoundError, match=r"'hart\.csv'.*heart\.csv"):
        datasets.path("hart.csv")


@pytest.mark.parametrize("make", [datasets.make_curve, datasets.make_points])
@given(seed=seeds, n_rows=st.integers(1, 50))
def test_a_seed_reproduces_and_another_differs(make, seed, n_rows):
    X, y = make(n_rows=n_rows, seed=seed)
    same_X, same_y = make(n_rows=n_rows, seed=seed)
    assert len(X) == n_rows
    pd.testing.assert_frame_equal(X, same_X)
    pd.testing.assert_series_equal(y, same_y)
    assert not X.equals(make(n_rows=n_rows, seed=seed + 1)[0])


@pytest.mark.parametrize("shape", CURVES)
def test_noise_is_the_spread_around_the_curve(shape):
    X, clean = datasets.make_curve(5000, noise=0, shape=shape)
    noisy_X, noisy = datasets.make_curve(5000, noise=0.5, shape=shape)
    assert X.equals(noisy_X)
    assert (clean.min(), clean.max()) == pytest.approx((-1, 1), abs=0.01)
    assert (noisy - clean).std() == pytest.approx(0.5, rel=0.05)


@pytest.mark.parametrize("shape", PATTERNS)
def test_a_pattern_can_be_learned_but_not_by_a_straight_line(shape):
    train, held_out = datasets.make_points(shape), datasets.make_points(shape, seed=1)
    flexible = KNeighborsClassifier().fit(*train).score(*held_out)
    straight = LogisticRegression().fit(*train).score(*held_out)
    assert flexible > max(0.8, straight + 0.05)


@given(shape=st.sampled_from(PATTERNS), share=st.floats(0, 1), seed=seeds)
def test_label_noise_flips_its_share_of_labels_and_moves_no_point(shape, share, seed):
    X, y = datasets.make_points(shape, 100, seed=seed)
    noisy_X, noisy_y = datasets.make_points(shape, 100, label_noise=share, seed=seed)
    assert y.sum() == 50
    assert X.equals(noisy_X)
    assert (y != noisy_y).sum() == round(100 * share)


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("shape", "square"),
        ("n_rows", 0),
        ("n_rows", 2.5),
        ("noise", -1),
        ("noise", float("nan")),
        ("noise", "a lot"),
        ("seed", None),
        ("label_noise", 20),
    ],
)
def test_a_bad_setting_is_named(name, value):
    with pytest.raises((TypeError, ValueError), match=f"^{name} "):
        datasets.make_points(**{name: value})
