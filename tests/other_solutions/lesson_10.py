from gbt_teach import DecisionTreeRegressor


def bootstrap_rows(n_rows, rng):
    return [int(rng.random() * n_rows) for _ in range(n_rows)]


def bagged_prediction(X, y, samples, X_new):
    trees = [DecisionTreeRegressor().fit(X[rows], y[rows]) for rows in samples]
    return sum(tree.predict(X_new) for tree in trees) / len(trees)


def reweight(weight, wrong):
    error = weight @ wrong
    return [w / 2 / (error if bad else 1 - error) for w, bad in zip(weight, wrong, strict=True)]
