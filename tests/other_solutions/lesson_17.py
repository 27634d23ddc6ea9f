import numpy as np
import pandas as pd

from gbt_teach.scratch import newton_gain, predict_booster


def fit_poisson(X, y, n_trees, learning_rate, grow, rules):
    start, trees = np.log(sum(y) / len(y)), []
    while len(trees) < n_trees:
        mu = np.exp(predict_booster(start, trees, X, learning_rate))
        trees.append(grow(X, mu - y, mu, **rules))
    return [start, trees]


def grow_rising_tree(X, g, h, depth, reg_lambda, gamma, min_child_weight, rising, low, high):
    def value(rows):
        return min(max(-sum(g[rows]) / (sum(h[rows]) + reg_lambda), low), high)

    cuts = []
    for column, x in enumerate(X.T):
        values = sorted(set(x))
        for threshold in np.add(values[1:], values[:-1]) / 2:
            left = x < threshold
            heavy = min(sum(h[left]), sum(h[~left])) >= min_child_weight
            if heavy and (column != rising or value(left) <= value(~left)):
                cuts.append((newton_gain(g, h, left, reg_lambda), column, threshold))
    if depth == 0 or not cuts or max(cuts)[0] <= 0:
        return value(...)
    gain, column, threshold = max(cuts)
    left = X[:, column] < threshold
    middle = np.mean([value(left), value(~left)])
    bounds = [(low, middle), (middle, high)] if column == rising else [(low, high)] * 2
    rules = depth - 1, reg_lambda, gamma, min_child_weight, rising
    sides = {
        side: grow_rising_tree(X[rows], g[rows], h[rows], *rules, *limits)
        for side, rows, limits in zip(["left", "right"], [left, ~left], bounds, strict=True)
    }
    if gain < gamma and dict not in map(type, sides.values()):
        return value(...)
    return {"column": column, "threshold": threshold, **sides}


def ordered_means(labels, y, prior):
    groups = pd.Series(y).groupby(labels)
    return (groups.cumsum() - y + prior) / (groups.cumcount() + 1)
