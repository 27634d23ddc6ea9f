"""These break ties the other way, and stop at a node whose residuals are all equal."""

import numpy as np


def split_error(x, residuals, threshold):
    left = x <= threshold
    return left.mean() * np.var(residuals[left]) + (~left).mean() * np.var(residuals[~left])


def best_split(x, residuals):
    values = sorted(set(x), reverse=True)
    best, lowest = None, float("inf")
    for high, low in zip(values, values[1:], strict=False):
        if (error := split_error(x, residuals, low)) < lowest:
            best, lowest = (low + high) / 2, error
    return best


def grow_tree(X, residuals, depth):
    cuts = [(j, best_split(x, residuals)) for j, x in enumerate(X.T) if len(set(x)) > 1]
    if depth < 1 or not cuts or len(set(residuals)) == 1:
        return float(np.mean(residuals))
    j, t = min(reversed(cuts), key=lambda cut: split_error(X[:, cut[0]], residuals, cut[1]))
    tree = {"column": j, "threshold": t}
    for side, rows in (("right", X[:, j] > t), ("left", X[:, j] <= t)):
        tree[side] = grow_tree(X[rows], residuals[rows], depth - 1)
    return tree


def predict_tree(tree, X):
    if not isinstance(tree, dict):
        return np.full(len(X), tree)
    goes_left = X[:, tree["column"]] <= tree["threshold"]
    return np.where(goes_left, predict_tree(tree["left"], X), predict_tree(tree["right"], X))
