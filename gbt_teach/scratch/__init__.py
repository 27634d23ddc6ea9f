"""Gradient boosted trees from scratch: what the lessons build, in the order that they build it.

A tree is a number (a leaf) or a dict (a question, with a tree on each side). `fit_booster` is the
whole idea in ten lines, for arrays of numbers. `Booster`, at the end, is for real tables: it stands
on lessons 11 and 12, and does not call the tree of lesson 03.
"""

from collections.abc import Callable
from dataclasses import dataclass
from types import SimpleNamespace
from typing import Any, Self, TypeAlias

import numpy as np
import pandas as pd

Array: TypeAlias = np.ndarray
Tree: TypeAlias = Any


# Lesson 03: a tree


def split_error(x: Array, residuals: Array, threshold: float) -> float:
    """Return the two sides' weighted MSE. Rows with `x <= threshold` go left."""
    left, right = residuals[x <= threshold], residuals[x > threshold]
    return (len(left) * left.var() + len(right) * right.var()) / len(x)  # var: MSE about the mean


def best_split(x: Array, residuals: Array) -> float | None:
    """Return the halfway threshold with the lowest error, or None if all of `x` is the same."""
    values = np.unique(x)
    thresholds = (values[:-1] + values[1:]) / 2
    return min(thresholds, key=lambda cut: split_error(x, residuals, cut), default=None)


def grow_tree(X: Array, residuals: Array, depth: int) -> Tree:
    """Return a tree that asks at most `depth` questions of any row. A leaf is a mean residual."""
    if depth == 0:
        return float(residuals.mean())
    options = []
    for column in range(X.shape[1]):
        threshold = best_split(X[:, column], residuals)
        if threshold is not None:
            options.append((split_error(X[:, column], residuals, threshold), column, threshold))
    if not options:
        return float(residuals.mean())
    error, column, threshold = min(options)  # tuples compare by their first item
    left = X[:, column] <= threshold
    yes = grow_tree(X[left], residuals[left], depth - 1)
    no = grow_tree(X[~left], residuals[~left], depth - 1)
    return {"column": column, "threshold": float(threshold), "left": yes, "right": no}


def predict_tree(tree: Tree, X: Array) -> Array:
    """Return an array with the leaf value that each row of `X` reaches."""
    leaf_values = []
    for row in X:
        node = tree
        while isinstance(node, dict):
            node = node["left"] if row[node["column"]] <= node["threshold"] else node["right"]
        leaf_values.append(node)
    return np.array(leaf_values)


# Lesson 04: the loop. Each tree learns what the model so far still gets wrong.


def fit_booster(X: Array, y: Array, n_trees: int, learning_rate: float, depth: int) -> tuple:
    """Return `(start, trees)`: a number, and a list of trees from `grow_tree`."""
    start = np.mean(y)
    prediction, trees = np.full(len(y), start), []
    for _ in range(n_trees):
        tree = grow_tree(X, y - prediction, depth)
        prediction = prediction + learning_rate * predict_tree(tree, X)
        trees.append(tree)
    return start, trees


def predict_booster(start: float, trees: list[Tree], X: Array, learning_rate: float) -> Array:
    """Return the model's prediction for each row of `X`."""
    prediction = np.full(len(X), start)
    for tree in trees:
        prediction = prediction + learning_rate * predict_tree(tree, X)
    return prediction


# Lessons 07 and 09: classes. The trees add up scores, which become probabilities only at the end.


def sigmoid(score: Any) -> Any:
    """Turn log-odds into a probability."""
    return 1 / (1 + np.exp(-score))


def starting_log_odds(y: Array) -> float:
    """Return the start: the log-odds that a row is a 1."""
    return np.log(np.mean(y) / (1 - np.mean(y)))


def leaf_log_odds(y: Array, p: Array) -> float:
    """Return the value, in log-odds, of a leaf that holds these rows."""
    return np.sum(y - p) / np.sum(p * (1 - p))


def two_class_round(y: Array, score: Array, leaves: Array, learning_rate: float) -> Array:
    """Return each row's score after a tree that puts it in the given leaf."""
    p = sigmoid(score)
    leaf_values = [leaf_log_odds(y[leaves == leaf], p[leaves == leaf]) for leaf in leaves]
    return score + learning_rate * np.array(leaf_values)


def softmax(score: Array) -> Array:
    """Turn each row of K scores into K probabilities."""
    lifted = np.exp(score - score.max(axis=1, keepdims=True))
    return lifted / lifted.sum(axis=1, keepdims=True)


def cross_entropy(y: Array, p: Array) -> float:
    """Return the mean of minus the log of the probability given to the true class."""
    return -np.mean(np.log(p[np.arange(len(y)), y]))


def many_class_round(y: Array, score: Array, leaves: Array, learning_rate: float) -> Array:
    """Return the scores after a round of K trees."""
    K, p, leaf_values = score.shape[1], softmax(score), np.zeros(score.shape)
    for k in range(K):
        residual, curvature = (y == k) - p[:, k], p[:, k] * (1 - p[:, k])
        for leaf in np.unique(leaves[:, k]):
            rows = leaves[:, k] == leaf
            leaf_values[rows, k] = residual[rows].sum() / curvature[rows].sum()
    return score + learning_rate * (K - 1) / K * leaf_values


# Lesson 11: Newton's tree. It sees each row's gradient g and hessian h, and never the loss.


def newton_leaf(g: Array, h: Array, reg_lambda: float) -> float:
    """Return the value of a leaf whose rows have these gradients and hessians."""
    return -g.sum() / (h.sum() + reg_lambda)


def newton_gain(g: Array, h: Array, left: Array, reg_lambda: float) -> float:
    """Return the gain from parting the rows where `left` is True from the others."""
    sides = sum(g[side].sum() ** 2 / (h[side].sum() + reg_lambda) for side in (left, ~left))
    return sides - g.sum() ** 2 / (h.sum() + reg_lambda)


def grow_newton_tree(
    X: Array, g: Array, h: Array, depth: int, reg_lambda: float, gamma: float,
    min_child_weight: float,
) -> Tree:  # fmt: skip
    """Return a tree in the form of lesson 03, grown by XGBoost's rules."""
    if depth == 0:
        return newton_leaf(g, h, reg_lambda)
    best_gain, best = 0.0, None
    for column in range(X.shape[1]):
        values = np.unique(X[:, column])
        for threshold in (values[:-1] + values[1:]) / 2:
            left = X[:, column] <= threshold
            gain = newton_gain(g, h, left, reg_lambda)
            if gain > best_gain and min(h[left].sum(), h[~left].sum()) >= min_child_weight:
                best_gain, best = gain, (column, threshold, left)
    if best is None:
        return newton_leaf(g, h, reg_lambda)
    column, threshold, left = best
    rules = (depth - 1, reg_lambda, gamma, min_child_weight)
    yes = grow_newton_tree(X[left], g[left], h[left], *rules)
    no = grow_newton_tree(X[~left], g[~left], h[~left], *rules)
    if best_gain < gamma and not isinstance(yes, dict) and not isinstance(no, dict):
        return newton_leaf(g, h, reg_lambda)
    return {"column": column, "threshold": threshold, "left": yes, "right": no}


def fit_xgboost(X: Array, y: Array, n_trees: int, learning_rate: float, rules: dict) -> tuple:
    """Return `(start, trees)` for two classes, with trees from `grow_newton_tree`."""
    start = np.log(y.mean() / (1 - y.mean()))
    score, trees = np.full(len(y), start), []
    for _ in range(n_trees):
        p = 1 / (1 + np.exp(-score))
        tree = grow_newton_tree(X, p - y, p * (1 - p), **rules)
        score = score + learning_rate * predict_tree(tree, X)
        trees.append(tree)
    return start, trees


# Lesson 12: real tables. Every cut is scored from one small table of sums, the histogram.


def tally_bins(codes: Array, g: Array, h: Array, n_bins: int) -> tuple[Array, Array]:
    """Return `(G, H)`: two arrays with the sums of `g` and of `h` in each bin."""
    return np.bincount(codes, g, minlength=n_bins), np.bincount(codes, h, minlength=n_bins)


def scan_bins(G: Array, H: Array) -> Array:
    """Return the gain of each cut between neighbouring bins, with λ = 0."""
    G_left, H_left = np.cumsum(G)[:-1], np.cumsum(H)[:-1]
    G_right, H_right = G.sum() - G_left, H.sum() - H_left
    return G_left**2 / H_left + G_right**2 / H_right - G.sum() ** 2 / H.sum()


def gaps_go_left(x: Array, g: Array, h: Array, threshold: float) -> bool:
    """Return True if the cut gains more with the gaps on its left, with λ = 0."""
    below = x <= threshold  # False for a gap
    cuts = [(left, ~left) for left in (below | np.isnan(x), below)]
    on_left, on_right = (sum(g[side].sum() ** 2 / h[side].sum() for side in cut) for cut in cuts)
    return bool(on_left > on_right)


def order_categories(labels: Array, g: Array, h: Array) -> list:
    """Return the different labels, from the lowest G / H to the highest."""
    ratio = {name: g[labels == name].sum() / h[labels == name].sum() for name in np.unique(labels)}
    return sorted(ratio, key=lambda name: ratio[name])


def as_numbers(column: pd.Series, order: list | None) -> Array:
    """Return a column as numbers. A category is its place in `order`, and a new one is a gap."""
    if order is not None:
        column = column.map({name: place for place, name in enumerate(order)})
    return column.to_numpy(float, na_value=np.nan)


def goes_left(question: dict, X: pd.DataFrame) -> Array:
    """Return True for each row of `X` that answers yes."""
    x = as_numbers(X[question["column"]], question["order"])
    return np.where(np.isnan(x), question["gaps_left"], x <= question["threshold"])


def first_best(gains: Any) -> int:
    """Return the place of the highest gain. Rounding error must not choose between equals."""
    return int(np.argmax(gains >= np.max(gains) - 1e-10 * abs(np.max(gains))))


def best_question(column: pd.Series, g: Array, h: Array, reg_lambda: float) -> dict:
    """Return the best question about one column, with its gain: 0 if there is nothing to ask."""
    known, order = column.notna().to_numpy(), None
    if not pd.api.types.is_numeric_dtype(column):
        order = list(order_categories(column.to_numpy()[known], g[known], h[known]))
    x = as_numbers(column, order)
    values, codes = np.unique(x, return_inverse=True)  # the gaps share the last bin
    if len(values) == 1:
        return {"gain": 0.0}
    G, H = np.array(tally_bins(codes, g, h, len(values)))
    # λ acts like one more row at each end, with g = 0 and h = λ: each side of any cut gets one.
    ends = np.r_[reg_lambda, np.zeros(len(H) - 2), reg_lambda]
    gains = np.array(scan_bins(G, H + ends))
    if not known.all():  # scan again with the gaps' bin first, and let each cut keep its better
        gains[:-1] = np.maximum(gains[:-1], scan_bins(np.roll(G, 1), np.roll(H, 1) + ends)[1:])
    cut = first_best(gains)
    threshold = (values[cut] + values[cut + 1]) / 2
    if known.all():  # future gaps take the heavier side; in a tie, higher numbers or lower G / H
        gaps_left = H[: cut + 1].sum() / H.sum() > 0.5 + (-1e-12 if order else 1e-12)
    elif np.isnan(threshold):  # the last cut parts the gaps from all the values
        threshold, gaps_left = np.inf, False
    else:  # the two rows that stand for λ join at the lowest value and at the highest
        with_ends = np.r_[x, values[[0, -2]]], np.r_[g, 0, 0], np.r_[h, reg_lambda, reg_lambda]
        gaps_left = gaps_go_left(*with_ends, threshold)
    gain = newton_gain(g, h, np.where(known, x <= threshold, gaps_left), reg_lambda)
    if order and len(order) > 12:  # by luck, each further category gains about 0.75 variances
        gain -= 0.75 * (len(order) - 12) * np.sum((g - h * g.sum() / h.sum()) ** 2) / h.sum()
    question = {"column": column.name, "order": order, "threshold": float(threshold)}
    return question | {"gaps_left": bool(gaps_left), "gain": float(gain)}


def grow_table_tree(
    X: pd.DataFrame, g: Array, h: Array, depth: int, reg_lambda: float, gamma: float
) -> Tree:
    """Return lesson 11's tree, with no least weight, for a table with gaps and categories."""
    leaf = float(newton_leaf(g, h, reg_lambda))
    if depth == 0 or np.allclose(g / h, g[0] / h[0], rtol=1e-12, atol=0):  # all want one value
        return leaf
    questions = [best_question(X[name], g, h, reg_lambda) for name in X]
    question = questions[first_best([each["gain"] for each in questions])]
    if question["gain"] <= 0:
        return leaf
    left = goes_left(question, X)
    yes = grow_table_tree(X[left], g[left], h[left], depth - 1, reg_lambda, gamma)
    no = grow_table_tree(X[~left], g[~left], h[~left], depth - 1, reg_lambda, gamma)
    if question["gain"] < gamma and not isinstance(yes, dict) and not isinstance(no, dict):
        return leaf
    return question | {"left": yes, "right": no}


def predict_table_tree(tree: Tree, X: pd.DataFrame) -> Array:
    """Return an array with the leaf value that each row of `X` reaches."""
    if not isinstance(tree, dict):
        return np.full(len(X), tree)
    yes, no = predict_table_tree(tree["left"], X), predict_table_tree(tree["right"], X)
    return np.where(goes_left(tree, X), yes, no)


def with_safe_leaves(tree: Tree, X: pd.DataFrame, rate: float, fall: Callable) -> Tree:
    """Halve each leaf that steps too far. `fall(step)` gives every row's fall in loss."""
    if isinstance(tree, dict):
        left = goes_left(tree, X)
        yes = with_safe_leaves(tree["left"], X[left], rate, fall)
        return tree | {"left": yes, "right": with_safe_leaves(tree["right"], X[~left], rate, fall)}
    while abs(step := min(rate, 1) * tree) > 1.5:  # Newton's parabola holds for short steps
        whole, half = fall(step)[X.index].sum(), fall(step / 2)[X.index].sum()
        if whole >= 0 and abs(whole - half) >= 1e-9 * whole:  # it helps, and half is not the same
            break
        tree = tree / 2
    return tree


# All together. A loss gives the start, and each row's loss, gradient and hessian.

SQUARED_ERROR = SimpleNamespace(
    start=lambda y: np.mean(y),
    loss=lambda y, score: (y - score) ** 2 / 2,
    gradient=lambda y, score: score - y,
    hessian=lambda y, score: np.ones(len(y)),
)
TWO_CLASSES = SimpleNamespace(
    start=lambda y: starting_log_odds(y),
    loss=lambda y, score: np.logaddexp(0, score) - y * score,
    gradient=lambda y, score: sigmoid(score) - y,
    hessian=lambda y, score: sigmoid(score) * (1 - sigmoid(score)),
)
MANY_CLASSES = SimpleNamespace(
    start=lambda y: np.log(np.bincount(y)),
    loss=lambda y, score: np.logaddexp.reduce(score, axis=1) - score[np.arange(len(y)), y],
    gradient=lambda y, score: softmax(score) - np.eye(score.shape[1])[y],
    hessian=lambda y, score: 2 * softmax(score) * (1 - softmax(score)),  # K trees step at once
)


@dataclass
class Booster:
    """Newton boosting. `loss` is "squared_error", "log_loss", or an object like those above."""

    loss: Any = "squared_error"
    n_estimators: int = 100
    learning_rate: float = 0.1
    max_depth: int = 3
    reg_lambda: float = 0.0
    gamma: float = 0.0

    def fit(self, X: Any, y: Any) -> Self:
        """Learn `start_`, and `trees_`: for each round, a tree for each column of scores."""
        X = pd.DataFrame(X).infer_objects().reset_index(drop=True)
        y, loss = np.asarray(y), self.loss
        if y.shape != (len(X),) or pd.isna(y).any():
            raise ValueError(f"y needs one value for each of the {len(X)} rows of X, and no gaps.")
        if loss == "log_loss":
            self.classes_, y = np.unique(y, return_inverse=True)
            loss = TWO_CLASSES if len(self.classes_) == 2 else MANY_CLASSES
        elif loss == "squared_error" and not isinstance(y[0], str):
            loss = SQUARED_ERROR
        elif isinstance(loss, str):
            raise ValueError('Give loss="log_loss" for classes, or "squared_error" for amounts.')
        self.columns_, self.start_ = list(X), loss.start(y)
        self.trees_: list[list[Tree]] = []
        score = self.decision_function(X)
        for _ in range(self.n_estimators):
            trees = [self.grow(X, y, score, loss, k) for k in range(np.size(self.start_))]
            score = self.step(score, trees, X)
            self.trees_.append(trees)
        return self

    def grow(self, X: pd.DataFrame, y: Array, score: Array, loss: Any, k: int) -> Tree:
        """Return this round's tree for column `k` of the scores."""
        g = loss.gradient(y, score).reshape(len(y), -1)[:, k]
        h = loss.hessian(y, score).reshape(len(y), -1)[:, k].clip(1e-12)  # we divide by it
        tree = grow_table_tree(X, g, h, self.max_depth, self.reg_lambda, self.gamma)
        now, only_k, rate = loss.loss(y, score), np.eye(np.size(self.start_))[k], self.learning_rate
        return with_safe_leaves(tree, X, rate, lambda s: now - loss.loss(y, score + s * only_k))

    def step(self, score: Array, trees: list[Tree], X: pd.DataFrame) -> Array:
        """Return the scores after one more round."""
        leaf_values = np.column_stack([predict_table_tree(tree, X) for tree in trees])
        return score + self.learning_rate * leaf_values.reshape(score.shape)

    def decision_function(self, X: Any) -> Array:
        """Return each row's score: the start, plus a step for each round."""
        X = pd.DataFrame(X)
        if set(X) != set(self.columns_):
            raise ValueError(f"X needs the columns {self.columns_}, but it has {list(X)}.")
        score = np.array([self.start_] * len(X), dtype=float)
        for trees in self.trees_:
            score = self.step(score, trees, X)
        return score

    def predict_proba(self, X: Any) -> Array:
        """Return each row's probability of each class, in the order of `classes_`."""
        if self.loss != "log_loss":
            raise ValueError('Only a Booster(loss="log_loss") gives probabilities.')
        score = self.decision_function(X)
        return softmax(score) if score.ndim == 2 else sigmoid(np.column_stack([-score, score]))

    def predict(self, X: Any) -> Array:
        """Return each row's likeliest class or, under any other loss, its score."""
        if self.loss == "log_loss":
            return self.classes_[self.predict_proba(X).argmax(axis=1)]
        return self.decision_function(X)

    def score(self, X: Any, y: Any) -> float:
        """Return the accuracy for classes, and R² for amounts."""
        if self.loss == "log_loss":
            return float(np.mean(self.predict(X) == np.asarray(y)))
        return float(1 - np.mean((np.asarray(y) - self.predict(X)) ** 2) / np.var(y))
