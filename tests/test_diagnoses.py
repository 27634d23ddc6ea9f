"""Slips that no exercise lists, and what the checker says of them."""

import inspect
import threading
from itertools import permutations
from types import SimpleNamespace

import pytest
from cells import cell

from gbt_teach.exercises import check, checker
from gbt_teach.exercises.catalogue import find
from gbt_teach.exercises.inspection import outside_names


@pytest.fixture(autouse=True)
def unlisted(monkeypatch):
    """A listed mistake would be named before any of these diagnoses."""
    monkeypatch.setattr(checker, "_known_mistake", lambda *arguments: None)


@pytest.fixture
def unhurried(monkeypatch):
    """What a search can find must not depend on the machine's speed."""
    monkeypatch.setattr(checker, "SECONDS_FOR_A_SEARCH", 60)


def slipped(name, right, wrong):
    """The worked solution with one piece of its text replaced."""
    exercise = find(name)
    source = exercise.source()
    assert right in source
    known = vars(inspect.getmodule(exercise.solution))
    given = {each: known[each] for each in outside_names(exercise.solution) if each != name}
    return cell(source.replace(right, wrong), **given)


@pytest.mark.parametrize(
    ("name", "right", "wrong", "cause"),
    [
        # How the answer relates to the right one.
        ("newton_leaf", "-g.sum()", "g.sum()", "its sign flipped"),
        ("measure_gradient", "(2 * nudge)", "nudge", "2 times the right answer"),
        ("cross_entropy", "np.mean", "np.sum", "like a sum in place of a mean"),
        ("rounds_to_keep", "return best", "return best + 1", "too high by 1"),
        ("error_by_round", "return errors", "return errors[1:]", "without its first entry"),
        ("scan_bins", "np.cumsum(G)[:-1], np.cumsum(H)[:-1]", "G.cumsum(), H.cumsum()", "too many"),
        # What it makes of its arguments.
        ("take_step", "prediction + ", "", "never uses `prediction`"),
        ("take_step", "learning_rate * leaf", "0.1 * leaf", "never uses `learning_rate`"),
        ("draw_rows", "rng.permutation", "np.random.permutation", "never draws from `rng`"),
        ("k_folds", "rng.perm", "np.random.default_rng(1).perm", "never draws from `rng`"),
        ("measure_gradient", "rise / (2 * nudge)", "loss.gradient(y, score)", "calls `loss.grad"),
        ("take_step", "return prediction +", "prediction +=", "changes its argument `prediction`"),
        # Where a tree or a booster parts from the right one.
        ("grow_tree", "min(options)", "max(options)", "at the root. That should be `column"),
        ("grow_tree", "depth - 1", "depth", "at the node that holds row numbers [0, 1]"),
        ("grow_tree", "float(threshold)", "threshold - 0.5", "not halfway"),
        ("grow_newton_tree", "best_gain < gamma", "False", "goes wrong at the root"),
        ("grow_newton_tree", ">= min_child", "> min_child", "and a gain of"),
        ("fit_booster", "learning_rate * ", "", "goes wrong at round 2. That should be `["),
        ("fit_booster", "range(n_trees)", "range(1, n_trees)", "should end with round 2"),
        ("fit_xgboost", "p - y", "y - p", "yours is the right answer with its sign flipped"),
        ("Cautious", "(score - y)", "(score - y) * 2", "at the gradient"),
        # Where its numbers part from the worked solution's.
        ("reweight", "weight[wrong].sum()", "wrong.mean()", "There, `wrong.mean()` gives `0."),
        ("absolute_leaf", "(y - score)", "(y) - np.median(score)", "worked solution: `y - score`"),
        ("order_categories", "h[labels == name].sum()", "h.sum()", "just before, line 3"),
        ("out_of_range", "axis=0", "", "solution, `X_train.min(axis=0)` gives `[1, 10]`"),
        ("credit_in_order", "credit[column]", "credit[turn]", "where you put them"),
        ("fold_scores", "X[train], y[train]", "X, y", "calls `fit` with `X` = `[[1], [2], [3]"),
        ("best_split", "values = np.unique(x)", "x = np.sort(x); values = np.unique(x)", "`x` ="),
        ("grow_rising_tree", "low, left_high)", "low, high)", "with `high` = `inf`, where the"),
        # The judges of answers that are drawn at random.
        ("draw_rows", "rng.permutation(n_rows)", "rng.choice(n_rows, n_rows)", "drawn twice"),
        ("draw_rows", "int(share * n_rows)", "3", "the wrong size"),
        ("bootstrap_rows", "integers(n_rows, size=n_rows)", "permutation(n_rows)", "ever drawn"),
        ("bootstrap_rows", "integers(n_rows,", "integers(n_rows - 1,", "last row is never"),
        ("bootstrap_rows", "integers(n_rows,", "integers(1, n_rows + 1,", "from 0 to"),
        ("k_folds", "np.setdiff1d(order, part)", "order", "training rows in the test fold"),
        ("k_folds", "order, part), part)", "order, part), part)[::-1]", "wrong way round"),
        ("k_folds", "order, part), part)", "order, part)[1:], part)", "on neither side"),
        ("k_folds", "split(order, k)", "split(order[1:], k)", "held out twice, or never"),
        ("k_folds", "split(order, k)", "split(order, range(1, k))", "differ in size"),
        ("k_folds", "split(order, k)", "split(np.sort(order), k)", "not shuffled"),
    ],
)
def test_the_cause_is_named(name, right, wrong, cause, monkeypatch):
    monkeypatch.setattr(checker, "SECONDS_FOR_A_SEARCH", 0)
    result = check(slipped(name, right, wrong))
    assert result.status == "failed"
    assert cause in result.message


@pytest.mark.parametrize(
    ("name", "right", "wrong", "cause"),
    [
        ("two_class_round", "p = sigmoid(score)", "p = score", "in place of `score`"),
        (
            "predict_booster",
            "    return",
            "        return",
            "that line moved out of the loop, to just after `for tree",
        ),
        ("predict_tree", "<=", "<", "passes with `row[node['column']] <="),
        ("out_of_range", ".any(axis=1)", ".any()", "any(axis=1)` in place of"),
        ("fold_scores", "train, held in", "held, train in", "with `train, held` in place of"),
        ("many_class_round", "= score.shape[1]", "= len(score)", "`score.shape[1]` in place of"),
        ("grow_newton_tree", "best_gain < gamma", "gain < gamma", "`best_gain < gamma` in place"),
        ("grow_tree", "threshold is not None", "column and threshold is not None", "passes with"),
        ("out_of_range", "axis=0", "", "passes with two changes"),
        (
            "rounds_to_keep",
            "    best = number",
            "    pass",
            "`best = number` added as the last line",
        ),
        ("grow_tree", "left = X[:, column]", "left = X[:, depth]", "`X[:, column]` in place of"),
        ("softmax", "max(axis=1", "max(axis=0", "`axis=1` in place of `axis=0`"),
    ],
)
def test_the_edit_is_found(name, right, wrong, cause, unhurried):
    assert cause in check(slipped(name, right, wrong)).message


def test_an_error_shows_the_variables_of_its_line():
    result = check(slipped("grow_tree", "if threshold is not None", "if True"))
    assert dict(result.evidence)["there, threshold"] == "None"


def test_an_edit_is_found_in_the_learners_own_helper(unhurried):
    helper = "def spread(r):\n    return r.std()\n"
    source = find("split_error").source().replace("left.var()", "spread(left)")
    assert (
        "line 2, `return r.std()`. The check passes with `r.var()`"
        in check(cell(helper + source)).message
    )


def test_a_search_survives_edits_that_never_end_or_fill_the_memory(unhurried):
    source = """
def predict_tree(tree, X):
    values = []
    for row in X:
        node = tree
        while isinstance(node, dict):
            node = node["left"]
        values.append(node)
    return np.array(values)
"""
    assert "may be missing" in check(cell(source)).message


def test_another_route_to_the_same_numbers_is_not_blamed():
    source = """
def reweight(weight, wrong):
    right_mass = sum(w for w, is_wrong in zip(weight, wrong) if not is_wrong)
    odds = 1 / (1 / right_mass - 1)
    grown = weight + wrong * weight * (odds - 1)
    return np.tanh(grown) / np.linalg.norm(grown)
"""
    assert "just before, line 6" in check(cell(source)).message


def test_a_recursion_that_calls_the_function_it_was_copied_from_is_told_so(monkeypatch):
    monkeypatch.setattr(checker, "SECONDS_FOR_A_SEARCH", 0)
    right = "no = grow_rising_tree(X[~left], g[~left], h[~left], *rules, right_low, high)"
    wrong = "no = grow_newton_tree(X[~left], g[~left], h[~left], *rules[:-1])"
    function = slipped("grow_rising_tree", right, wrong)
    function.__globals__["grow_newton_tree"] = find("grow_newton_tree").solution
    assert "calls `grow_newton_tree`, where the worked solution calls" in check(function).message


def test_a_booster_with_no_trees_predicts_its_start():
    loop = "for tree in trees:"
    assert check(slipped("predict_booster", "np.full(len(X), start)", "start")).passed
    result = check(slipped("predict_booster", loop, "for tree in [trees[0], *trees[1:]]:"))
    assert dict(result.evidence)["trees"] == "[]"


def test_two_edits_that_pass_by_luck_are_not_offered(unhurried):
    source = """
def add_tree(prediction, residuals, leaves):
    new = prediction.astype(float)
    n_leaves = len(set(leaves))
    for leaf in range(n_leaves):
        if (leaves == leaf).any():
            new[leaves == leaf] += residuals[leaves == leaf].mean()
    return new
"""
    message = check(cell(source)).message
    assert "** 2" not in message
    assert "may be missing" in message


def test_unrelated_values_are_not_compared(monkeypatch):
    monkeypatch.setattr(checker, "SECONDS_FOR_A_SEARCH", 0)
    result = check(slipped("auc_by_pairs", "(len(ones) * len(zeros))", "(len(y) * (len(y) - 1))"))
    assert "the slip is in" in result.message
    assert " gives " not in result.message


def test_an_edit_that_cannot_be_interrupted_costs_only_the_search(unhurried):
    source = """
def tree_shapley(tree, row):
    orders = permutations(range(len(row)))
    n_orders = len(list(orders))
    total = np.zeros(len(row))
    for order in orders:
        total += credit_in_order(tree, row, list(order))
    return total / n_orders
"""
    given = {"permutations": permutations, "credit_in_order": find("credit_in_order").solution}
    assert "`credit_in_order(tree, row, list(order))` gives" in check(cell(source, **given)).message


def test_edited_copies_leave_the_notebook_alone(unhurried):
    source = """
def take_step(prediction, leaf_values, learning_rate):
    log.rates.add(learning_rate)
    return prediction + learning_rate * np.tanh(leaf_values).round()
"""
    log = SimpleNamespace(rates=set())
    assert "The check passes with" in check(cell(source, log=log)).message
    assert log.rates == {arguments[2] for arguments, _ in find("take_step").cases}


def test_code_that_cannot_be_sent_gets_the_other_diagnoses():
    source = "def residuals(y, prediction):\n    with lock:\n        return prediction - y"
    message = check(cell(source, lock=threading.Lock())).message
    assert "its sign flipped" in message
    assert "The check passes with" not in message
