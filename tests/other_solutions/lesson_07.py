import math


def starting_log_odds(y):
    return math.log(list(y).count(1)) - math.log(list(y).count(0))


def leaf_log_odds(y, p):
    return (sum(y) - sum(p)) / sum(each - each**2 for each in p)


def next_probability(p, leaf_value, learning_rate):
    odds = p / (1 - p) * math.exp(leaf_value) ** learning_rate
    return odds / (1 + odds)


def two_class_round(y, score, leaves, learning_rate):
    p = 1 / (1 + math.e**-score)
    return [
        own + learning_rate * leaf_log_odds(y[leaves == leaf], p[leaves == leaf])
        for own, leaf in zip(score, leaves, strict=True)
    ]
