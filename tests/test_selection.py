"""Cross-validation and grid search give what plain loops, and scikit-learn, would give."""

import joblib
import numba
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from pandas.testing import assert_frame_equal
from scipy import sparse
from sklearn import metrics
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.linear_model import Ridge, RidgeClassifier
from sklearn.model_selection import GridSearchCV, GroupKFold, StratifiedKFold, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

from gbt_teach import (
    AdaBoostClassifier,
    GradientBoostingClassifier,
    GradientBoostingRegressor,
    RandomForestClassifier,
    RandomForestRegressor,
    cross_validate,
    datasets,
    grid_search,
    permutation_importance,
    scratch,
)
from gbt_teach.selection import make_folds

HEART, PENGUINS = datasets.load_heart(), datasets.load_penguins()
CURVE = datasets.make_curve(90)


@given(st.lists(st.integers(0, 2), min_size=5), st.integers(2, 7), st.integers(0, 99))
def test_folds_share_out_the_rows_and_each_class_evenly(labels, n_folds, seed):
    y = np.array([0, 1, *labels])
    folds = make_folds(y, n_folds, stratify=True, random_state=seed)
    assert sorted(np.concatenate([test for _, test in folds])) == list(range(len(y)))
    assert all(sorted([*train, *test]) == list(range(len(y))) for train, test in folds)
    counts = np.array([np.bincount(y[test], minlength=3) for _, test in folds])
    assert np.ptp(counts, axis=0).max() <= 1 and np.ptp(counts.sum(axis=1)) <= 1


def test_folds_are_shuffled_by_the_seed():
    model = GradientBoostingRegressor(n_estimators=5)
    first, again, other = (cross_validate(model, *CURVE, 3, seed) for seed in (0, 0, 1))
    assert first.equals(again) and not first.equals(other)
    assert not hasattr(model, "trees_")


def test_cross_validate_equals_scikit_learn_even_with_a_rare_category():
    X, y = PENGUINS
    X = X.assign(island=["Atlantis", *X["island"][1:]])
    model, splitter = GradientBoostingClassifier(n_estimators=5), StratifiedKFold(4)
    expected = cross_val_score(model, X, y, cv=splitter)
    for cv in (splitter, splitter.split(X, y)):
        assert_array_equal(cross_validate(model, X, y, cv)["test_score"], expected)


@pytest.mark.parametrize(
    ("model", "data"),
    [
        (GradientBoostingClassifier(subsample=0.7, max_features=3, learning_rate=0.5), HEART),
        (GradientBoostingClassifier(method="newton"), PENGUINS),
        (GradientBoostingRegressor(loss="huber"), CURVE),
        (GradientBoostingRegressor(learning_rate=1), CURVE),  # unlimited depth stops it early
        (RandomForestRegressor(), CURVE),
        (RandomForestClassifier(), HEART),
        (AdaBoostClassifier(), PENGUINS),
    ],
    ids=lambda value: type(value).__name__,
)
def test_one_fit_for_all_tree_counts_gives_the_scores_of_separate_fits(model, data):
    grid = {"n_estimators": [8, 1, 4], "max_depth": [2, None]}
    folds = make_folds(data[1], 3)
    ours = grid_search(model, grid, *data, cv=folds)
    theirs = GridSearchCV(model, grid, cv=folds, refit=False).fit(*data).cv_results_
    order = [theirs["params"].index(setting) for setting in ours[list(grid)].to_dict("records")]
    assert sorted(order) == list(range(6))
    for column in ("mean_test_score", "std_test_score"):
        assert_allclose(ours[column], theirs[column][order], atol=1e-12)
    assert ours["mean_test_score"].round(12).is_monotonic_decreasing


@given(st.lists(st.integers(0, 9), min_size=4), st.integers(2, 4), st.integers(0, 99))
def test_folds_keep_groups_whole_and_spread_a_rare_class(groups, n_folds, seed):
    groups = np.array([0, 1, 2, 3, *groups, 0])
    y = np.arange(len(groups)) >= n_folds  # a rare class, once in each of n_folds groups
    folds = make_folds(y, n_folds, True, seed, groups)
    assert sorted(np.concatenate([test for _, test in folds])) == list(range(len(y)))
    for train, test in folds:
        assert not set(groups[train]) & set(groups[test]) and (~y[test]).sum() == 1


def test_groups_stop_twins_from_flattering_the_score():
    random = np.random.default_rng(0)
    X, y = np.tile(random.random((60, 2)), (3, 1)), np.tile(random.random(60), 3)
    model, names = RandomForestRegressor(n_estimators=5), [f"p{n}" for n in range(60)] * 3
    assert cross_validate(model, X, y, 5)["test_score"].mean() > 0.6
    assert cross_validate(model, X, y, 5, groups=names)["test_score"].mean() < 0
    expected = cross_val_score(model, X, y, cv=GroupKFold(3), groups=names)
    assert_allclose(
        cross_validate(model, X, y, GroupKFold(3), groups=names)["test_score"], expected
    )


@pytest.mark.parametrize(
    "scoring",
    [
        "roc_auc",
        "neg_log_loss",
        "f1",
        metrics.make_scorer(metrics.recall_score, pos_label=0),
        lambda model, X, y: model.score(X[X["Sex"] == "M"], y[X["Sex"] == "M"]),
    ],
)
def test_scoring_equals_scikit_learns(scoring):
    model, grid = GradientBoostingClassifier(), {"n_estimators": [3, 6]}
    folds = make_folds(HEART[1], 2)
    ours = grid_search(model, grid, *HEART, folds, scoring=scoring).sort_values("n_estimators")
    theirs = GridSearchCV(model, grid, cv=folds, scoring=scoring, refit=False).fit(*HEART)
    assert_allclose(ours["mean_test_score"], theirs.cv_results_["mean_test_score"])


def test_several_scorings_share_the_fits():
    model = GradientBoostingClassifier(n_estimators=3)
    both = cross_validate(model, *HEART, 3, scoring=["roc_auc", "accuracy"])
    assert both.columns.tolist() == ["test_roc_auc", "test_accuracy"]
    assert_allclose(both["test_accuracy"], cross_validate(model, *HEART, 3)["test_score"])


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"scoring": "auc_roc"}, "no scoring called 'auc_roc'"),
        ({"scoring": metrics.f1_score}, "make_scorer"),
        ({"scoring": []}, "scoring must be"),
        ({"scoring": "roc_auc", "y": [1] * 3 + [0] * 915}, "fewer folds"),
        ({"scoring": "f1", "y": ["no", "yes"] * 459}, "y = y == 'yes'"),
        ({"scoring": "neg_log_loss", "y": [2] + [0] * 400 + [1] * 517}, "merge the classes"),
        ({"groups": "Sex"}, "groups should be"),
        ({"groups": HEART[0]["Sex"]}, "a group for each fold, but there are 2"),
        ({"groups": HEART[0]["Age"], "cv": StratifiedKFold(3)}, "both sides"),
    ],
)
def test_bad_scoring_and_groups(options, message):
    with pytest.raises((TypeError, ValueError), match=message):
        model = GradientBoostingClassifier(n_estimators=1)
        cross_validate(model, HEART[0], **{"y": HEART[1], **options})


@pytest.mark.parametrize("piped", [False, True])
def test_early_stopping_watches_whole_groups_of_the_training_fold(piped):
    seen = []

    class Spy(GradientBoostingClassifier):
        def fit(self, X, y, eval_set):
            seen.append([set(getattr(each, "numbers", each)[:, 0]) for each in (X, eval_set[0])])
            return super().fit(X, y, eval_set=eval_set)

    groups = np.arange(200) // 4
    y = np.append(0, 1 + np.arange(199) % 2)  # class 0 has one row, and is dealt first
    model = Spy(n_estimators=10**6, early_stopping_rounds=2)
    model = (
        make_pipeline(StandardScaler(with_mean=False, with_std=False), model) if piped else model
    )
    train = np.arange(160)
    cross_validate(model, groups[:, None], y, [(train, range(160, 200))], groups=groups)
    [(fitted, watched)] = seen
    assert fitted | watched == set(range(40)) and not fitted & watched and len(watched) == 7


def test_a_grid_with_early_stopping_equals_separate_runs():
    model = GradientBoostingRegressor(learning_rate=0.9, early_stopping_rounds=20)
    table = grid_search(model, {"n_estimators": [4, 7, 60]}, *CURVE, 3)
    for count, score in zip(table["n_estimators"], table["mean_test_score"], strict=True):
        alone = cross_validate(model.set_params(n_estimators=count), *CURVE, 3)
        assert alone["test_score"].mean() == pytest.approx(score)


def test_sparse_rows_and_plain_texts_reach_a_pipeline():
    X, y = HEART[0].select_dtypes(exclude="number"), HEART[1]
    booster, folds = GradientBoostingClassifier(n_estimators=3), make_folds(y, 2)
    texts = [" ".join(row) for row in X.to_numpy()]
    for model, rows in [
        (make_pipeline(OneHotEncoder(), booster), X),
        (make_pipeline(CountVectorizer(), booster), texts),
        (RidgeClassifier(), sparse.coo_matrix(OneHotEncoder().fit_transform(X))),
    ]:
        expected = cross_val_score(model, rows, y, cv=folds)
        assert_allclose(cross_validate(model, rows, y, folds)["test_score"], expected)


@pytest.mark.parametrize(
    ("loss", "data", "scoring"),
    [("log_loss", HEART, "roc_auc"), ("log_loss", HEART, None), ("squared_error", CURVE, None)],
)
def test_the_plain_booster_gets_the_engines_scores(loss, data, scoring):
    plain = scratch.Booster(loss, n_estimators=2, max_depth=2)
    kind = GradientBoostingClassifier if loss == "log_loss" else GradientBoostingRegressor
    engine = kind(method="newton", n_estimators=2, max_depth=2)
    grid = {"learning_rate": [0.1, 0.5]}
    assert_frame_equal(*(grid_search(m, grid, *data, 2, scoring=scoring) for m in (plain, engine)))
    assert not hasattr(plain, "trees_") and plain.learning_rate == 0.1
    tables = [
        permutation_importance(m.fit(*data), *data, 1, scoring=scoring) for m in (plain, engine)
    ]
    assert tables[0]["importance"].idxmax() == tables[1]["importance"].idxmax()
    assert_allclose(*(table["importance"].max() for table in tables), rtol=0.2)


def test_one_column_is_not_confused_with_all_columns():
    grid = {"max_features": [1, 1.0], "n_estimators": [2]}
    table = grid_search(GradientBoostingClassifier(learning_rate=1), grid, *HEART, cv=3)
    assert [type(value) for value in table["max_features"]] == [float, int]
    assert table["mean_test_score"].nunique() == 2


def test_results_do_not_depend_on_threads(monkeypatch):
    tables = []
    for n_threads in (1, 3):
        monkeypatch.setattr(numba.config, "NUMBA_NUM_THREADS", n_threads)
        model = GradientBoostingClassifier(n_estimators=5, subsample=0.5)
        tables.append(grid_search(model, {"max_depth": [1, 4]}, *HEART, cv=4))
    assert_frame_equal(*tables, check_exact=True)


def test_scikit_learn_models_are_welcome():
    pipeline = make_pipeline(StandardScaler(), Ridge())
    table = grid_search(pipeline, {"ridge__alpha": [1000, 1]}, *CURVE, cv=3)
    expected = cross_val_score(pipeline, *CURVE, cv=make_folds(CURVE[1], 3)).mean()
    assert table.set_index("ridge__alpha")["mean_test_score"][1] == pytest.approx(expected)

    X, y = HEART[0][["Age", "MaxHR"]], HEART[1]
    stratified = cross_val_score(RidgeClassifier(), X, y, cv=make_folds(y, 3, stratify=True))
    assert_array_equal(cross_validate(RidgeClassifier(), X, y, 3)["test_score"], stratified)


@pytest.mark.parametrize(
    ("cv", "message"),
    [
        (1, "cv must be a whole number, 2 or more"),
        (0.2, "cv must be a whole number"),
        ("five", "cv must be a whole number"),
        (91, "a row for each fold"),
        (90, "R² needs two"),
        (iter([]), "no folds"),
        ([([0, 1, 2], [2, 3])], "Row 2 is both"),
        ([([0, 1], [90, 91])], "positions from 0 to 89"),
        ([([0, 1], [])], "Neither may be empty"),
        ([1, 2, 3], "pair of lists"),
    ],
)
def test_bad_folds(cv, message):
    with pytest.raises((TypeError, ValueError), match=message):
        cross_validate(GradientBoostingRegressor(), *CURVE, cv=cv)


@pytest.mark.parametrize(
    ("grid", "message"),
    [
        ([{"max_depth": [1]}], "dictionary of lists"),
        ({"max_depth": 3}, "list of values"),
        ({"max_depth": []}, "list of values"),
        ({"max_dept": [1]}, "Did you mean 'max_depth'"),
        ({"n_estimators": [0, 5]}, "n_estimators must be"),
        ({"n_estimators": range(1, 1000), "max_depth": range(1, 1000)}, "limit is 10,000"),
    ],
)
def test_bad_grids(grid, message):
    with pytest.raises((TypeError, ValueError), match=message):
        grid_search(GradientBoostingRegressor(), grid, *CURVE)


def test_a_class_in_the_place_of_a_model():
    with pytest.raises(TypeError, match="with its brackets"):
        cross_validate(GradientBoostingRegressor, *CURVE)


def test_a_long_search_in_other_processes_gives_the_same_scores(monkeypatch):
    X, y = datasets.load_penguins()
    search = (GradientBoostingClassifier(), {"n_estimators": [2, 5], "max_depth": [1, 2]}, X, y, 3)
    here = grid_search(*search)
    monkeypatch.setattr("gbt_teach.selection.MANY_TREES", 0)
    monkeypatch.setattr("gbt_teach.selection.in_parallel", None)
    pd.testing.assert_frame_equal(grid_search(*search), here)


def test_a_dask_cluster_takes_over_a_search():
    distributed = pytest.importorskip("distributed")
    search = (GradientBoostingClassifier(), {"n_estimators": [2, 5], "max_depth": [1, 2]})
    here = grid_search(*search, *PENGUINS, 3)
    local = {
        "processes": False,
        "protocol": "tcp",
        "host": "127.0.0.1",
        "scheduler_port": 0,
        "dashboard_address": None,
    }
    with (
        distributed.LocalCluster(n_workers=1, threads_per_worker=2, **local) as cluster,
        distributed.Client(cluster),
        distributed.get_task_stream() as tasks,
        joblib.parallel_config(backend="dask"),
    ):
        assert_frame_equal(grid_search(*search, *PENGUINS, 3), here)
    assert tasks.data
