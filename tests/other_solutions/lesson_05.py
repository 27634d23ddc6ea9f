def error_by_round(y, start, tree_outputs, learning_rate):
    for count in range(len(tree_outputs) + 1):
        misses = y - start - learning_rate * sum(tree_outputs[:count])
        yield misses @ misses / len(y)


def rounds_to_keep(errors, patience):
    for number, error in enumerate(errors):
        if error == min(errors[: number + patience + 1]):
            return number


def draw_rows(n_rows, share, rng):
    return sorted(rng.choice(n_rows, size=int(share * n_rows), replace=False))
