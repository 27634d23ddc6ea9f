def mean_miss(truth, guess):
    return sum(abs(a - b) for a, b in zip(truth, guess, strict=True)) / len(truth)
