import pandas as pd


def starting_guess(y):
    return sum(y) / len(y)


def residuals(y, prediction):
    return [y[i] - prediction[i] for i in range(len(y))]


def add_tree(prediction, residuals, leaves):
    return pd.Series(residuals).groupby(leaves).transform("mean") + prediction


def next_residuals(y, start, tree_outputs):
    return residuals(y, start + sum(tree_outputs))
