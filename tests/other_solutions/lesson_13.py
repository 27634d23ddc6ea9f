def shuffle_importance(model, X, y, column, order):
    values = list(X[column])
    shuffled = X.assign(**{column: [values[row] for row in order]})
    return -(model.score(shuffled, y) - model.score(X, y))


def dependence_curve(model, X, column, values):
    return (sum(model.predict(X.assign(**{column: value}))) / len(X) for value in values)


def out_of_range(X_train, X_new):
    return [
        not all(min(seen) <= value <= max(seen) for value, seen in zip(row, X_train.T, strict=True))
        for row in X_new
    ]
