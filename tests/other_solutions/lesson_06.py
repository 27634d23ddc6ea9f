def measure_gradient(loss, y, score):
    return list((loss.loss(y, score + 1e-6) - loss.loss(y, score)) * 1e6)


def absolute_leaf(y, score):
    misses = y - score
    return min(misses, key=lambda value: abs(misses - value).sum())


class Cautious:
    def loss(self, y, score):
        return [2 * miss**2 if miss > 0 else miss**2 / 2 for miss in y - score]

    def gradient(self, y, score):
        return score - y - 3 * (y - score).clip(min=0)
