import math

import numpy as np


def softmax(score):
    return np.array([[1 / sum(np.exp(row - own)) for own in row] for row in score])


def cross_entropy(y, p):
    return sum(math.log(1 / row[truth]) for truth, row in zip(y, p, strict=True)) / len(y)


def many_class_round(y, score, leaves, learning_rate):
    p, n_classes = softmax(score), len(score[0])
    residuals = np.eye(n_classes)[y] - p
    shared = leaves[:, np.newaxis] == leaves  # [row, other row, class]
    newton = (shared * residuals).sum(axis=1) / (shared * (p - p**2)).sum(axis=1)
    return (score + learning_rate * newton * (1 - 1 / n_classes)).tolist()
