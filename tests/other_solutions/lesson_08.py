def k_folds(n_rows, k, rng):
    fold_of_row = rng.permutation(n_rows) % k
    for fold in range(k):
        held = [row for row in range(n_rows) if fold_of_row[row] == fold]
        yield [row for row in range(n_rows) if row not in held], held


def fold_scores(model, X, y, folds):
    return tuple((model.fit(X[a], y[a]).predict(X[b]) == y[b]).mean() for a, b in folds)


def nested_score(inner, outer):
    return outer[inner == inner.max(axis=1, keepdims=True)].mean()
