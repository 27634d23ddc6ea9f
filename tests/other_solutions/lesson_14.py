import statistics
from collections import Counter


def baseline_guess(y, classes):
    if classes:
        return Counter(y).most_common(1)[0][0]
    return sum(y) / len(y)


def share_removed(losses):
    return max((losses[0] - loss) / losses[0] for loss in losses)


def pick_setting(curves):
    _, depth = min((sum(map(min, folds)), depth) for depth, folds in curves.items())
    return [depth, statistics.median(list(each).index(min(each)) for each in curves[depth])]


def saving_range(baseline_losses, model_losses):
    saved = [float(a - b) for a, b in zip(baseline_losses, model_losses, strict=True)]
    reach = 2 * (statistics.variance(saved) / len(saved)) ** 0.5
    return [statistics.mean(saved) + sign * reach for sign in (-1, 1)]
