def take_step(prediction, leaf_values, learning_rate=0.1):
    return tuple(p + learning_rate * v for p, v in zip(prediction, leaf_values, strict=True))


def predict_person(start, leaf_values, learning_rate):
    for value in leaf_values:
        start += learning_rate * value
    return start


def residual_left(residual, learning_rate, n_rounds):
    for _ in range(n_rounds):
        residual -= learning_rate * residual
    return residual
