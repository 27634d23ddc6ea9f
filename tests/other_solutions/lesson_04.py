import numpy as np
from other_solutions.lesson_03 import grow_tree, predict_tree


def fit_booster(X, y, n_trees, learning_rate, depth):
    left_over, trees = y - y.mean(), []
    while len(trees) < n_trees:
        trees.append(grow_tree(X, left_over, depth))
        left_over -= learning_rate * predict_tree(trees[-1], X)
    return [y.mean(), tuple(trees)]


def predict_booster(start, trees, X, learning_rate):
    outputs = sum((predict_tree(tree, X) for tree in trees), np.zeros(len(X)))
    return list(start + learning_rate * outputs)
