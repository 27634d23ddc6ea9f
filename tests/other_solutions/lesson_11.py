import math

import numpy as np

from gbt_teach.exercises.lesson_04 import predict_booster


def newton_leaf(g, h, reg_lambda):
    return sum(-each for each in g) / (reg_lambda + sum(h))


def newton_gain(g, h, left, reg_lambda):
    def worth(rows):
        return -sum(g[rows]) * newton_leaf(g[rows], h[rows], reg_lambda)

    return worth(left) + worth(~left) - worth(left | ~left)


def grow_newton_tree(X, g, h, depth, reg_lambda, gamma, min_child_weight):
    cuts = []
    for column, x in enumerate(X.T if depth else []):
        for value in sorted(set(x))[:-1]:
            left = x <= value
            if sum(h[left]) >= min_child_weight and sum(h[~left]) >= min_child_weight:
                halfway = (value + min(x[~left])) / 2
                cuts.append((newton_gain(g, h, left, reg_lambda), column, halfway))
    gain, column, threshold = max(cuts, default=(0, None, None))  # of tied cuts, the last
    if gain > 0:
        node = {"column": column, "threshold": threshold}
        left = X[:, column] <= threshold
        for side, rows in (("left", left), ("right", ~left)):
            node[side] = grow_newton_tree(
                X[rows], g[rows], h[rows], depth - 1, reg_lambda, gamma, min_child_weight
            )
        if gain >= gamma or dict in map(type, node.values()):
            return node
    return newton_leaf(g, h, reg_lambda)


def fit_xgboost(X, y, n_trees, learning_rate, rules):
    start, trees = math.log(sum(y) / sum(1 - y)), []
    while len(trees) < n_trees:
        odds = np.exp(predict_booster(start, trees, X, learning_rate))
        trees.append(grow_newton_tree(X, odds / (1 + odds) - y, odds / (1 + odds) ** 2, **rules))
    return [start, trees]
