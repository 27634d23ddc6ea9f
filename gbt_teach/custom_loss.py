"""Turn the `loss` parameter into a loss, and hold a learner's own loss to the booster's needs."""

from typing import Any

import numpy as np

from gbt_teach.losses import AbsoluteError, Huber, Loss, Poisson, Quantile, SmoothLoss, SquaredError


def regression_loss(loss: Any, alpha: float, method: str) -> Loss:
    """The loss that a name or an object stands for."""
    if isinstance(loss, str):
        loss = {
            "squared_error": SquaredError(),
            "absolute_error": AbsoluteError(),
            "huber": Huber(alpha),
            "quantile": Quantile(alpha),
            "poisson": Poisson(),
        }[loss]
    ours = type(loss) in (SquaredError, AbsoluteError, Huber, Quantile, Poisson)
    checked: Any = loss if ours else CustomLoss(loss)
    curved = isinstance(loss, SmoothLoss) if ours else checked._defines("hessian")
    if method == "newton" and not curved:
        raise ValueError(
            f"method='newton' divides by the loss's curvature, and {type(loss).__name__} has none "
            "that it can use. Choose method='gradient', or a loss with a hessian(y, score) method."
        )
    return checked


class CustomLoss(Loss):
    """A learner's loss. Its answers are checked, and a search stands in for what it leaves out."""

    def __init__(self, own: Any) -> None:
        self.own = own
        if isinstance(own, type):
            raise TypeError(f"loss must be an object, not a class: write loss={own.__name__}().")
        if not all(self._defines(name) for name in ("loss", "gradient")):
            raise TypeError(
                "loss must be a name such as 'huber', or an object with the methods "
                f"loss(y, score) and gradient(y, score), but it is {own!r}."
            )

    def _ask(self, method: str, shape: tuple[int, ...], *arrays: np.ndarray) -> Any:
        # Copies, so that `score -= y` in the learner's code cannot spoil the fit.
        answer = getattr(self.own, method)(*(array.copy() for array in arrays))
        name = f"{type(self.own).__name__}.{method}()"
        if method == "hessian" and np.isscalar(answer):
            answer = np.full(shape, answer)
        if answer is None or np.shape(answer) != shape:
            wanted = f"one number for each of the {shape[0]} rows" if shape else "one number"
            got = "None" if answer is None else f"shape {np.shape(answer)}"
            raise ValueError(f"{name} must return {wanted}, but it returned {got}.")
        answer = np.asarray(answer, dtype=float)
        # The loss of a step that is only being tried may overflow.
        if not (np.isfinite(answer) | (method == "loss") & (answer == np.inf)).all():
            raise ValueError(
                f"{name} returned NaN or infinity. Look for a division by zero, the log of a "
                "negative number, or an overflow."
            )
        return answer if shape else float(answer)

    def _defines(self, method: str) -> bool:
        """Has the loss such a method, and one that fits its gradient?"""
        found = getattr(self.own, method, None)
        if getattr(found, "__func__", None) is getattr(Loss, method, False):
            return False  # only the blank that `Loss` hands down
        if method in ("start", "leaf_value", "hessian") and _is_ours(found):
            return _is_ours(self.own.gradient)  # a subclass with a new gradient has new leaves
        return callable(found)

    def loss(self, y: np.ndarray, score: np.ndarray) -> np.ndarray:
        return self._ask("loss", y.shape, y, score)

    def gradient(self, y: np.ndarray, score: np.ndarray) -> np.ndarray:
        return self._ask("gradient", y.shape, y, score)

    def derivatives(self, y: np.ndarray, score: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        hessian = self._ask("hessian", y.shape, y, score)
        if hessian.min() < 0 or hessian.max() == 0:
            raise ValueError(
                f"method='newton' needs curvature, but {type(self.own).__name__}.hessian() is "
                "negative in some rows or zero in all. Choose method='gradient'."
            )
        return self.gradient(y, score), hessian

    hessian_factor = SmoothLoss.hessian_factor
    unit_hessian = False
    safe_step = 0.0  # nothing is known of its shape, so every Newton step is checked

    def prediction(self, score: np.ndarray) -> np.ndarray:
        return self.own.prediction(score) if isinstance(self.own, Loss) else score

    def start(self, y: np.ndarray, weight: np.ndarray | None = None) -> float:
        if self._defines("start"):
            return self._ask("start", (), y, _ones_if_none(weight, y))
        return self._line_search(y, np.zeros(len(y)), weight)

    def leaf_value(self, y: np.ndarray, score: np.ndarray, weight: np.ndarray | None = None) -> Any:
        if self._defines("leaf_value"):
            return self._ask("leaf_value", (), y, score, _ones_if_none(weight, y))
        return self._line_search(y, score, weight)

    def _line_search(self, y: np.ndarray, score: np.ndarray, weight: np.ndarray | None) -> float:
        """The step at which the rows' summed gradient crosses zero."""

        def slope(step: float) -> float:
            return float(np.average(self.gradient(y, score + step), weights=weight))

        downhill = -np.sign(first_slope := slope(0.0))
        near, far = 0.0, downhill * min(1.0, float(np.abs(y - score).max()) or 1.0)
        nudge = far * 1e-6
        while slope(far) * downhill < 0 and abs(far) < 1e150:
            near, far = far, 2 * far
        # A slope that fades and never turns has no best step, as in a leaf of zero counts.
        if slope(far) * downhill <= 0 and abs(slope(near)) < 1e-9 * abs(first_slope):
            curvature = (slope(nudge) - first_slope) / nudge
            if curvature > 0:
                return float(-first_slope / curvature)  # one Newton step, as for two classes
        if slope(far) * downhill < 0:
            raise ValueError(
                "This loss keeps falling however far the score moves, so a leaf has no best "
                "value. Check the sign of gradient(), or give the loss a leaf_value() method."
            )
        for _ in range(55):  # each halving wins one of a float's 53 binary digits
            middle = (near + far) / 2
            near, far = (middle, far) if slope(middle) * downhill < 0 else (near, middle)
        return float(far)

    def for_round(self, y: np.ndarray, score: np.ndarray, weight: np.ndarray | None) -> Any:
        if self._defines("for_round"):
            return CustomLoss(self.own.for_round(y, score, weight))
        return self


def _is_ours(method: Any) -> bool:
    return getattr(method, "__module__", None) == Loss.__module__


def _ones_if_none(weight: np.ndarray | None, y: np.ndarray) -> np.ndarray:
    return np.ones(len(y)) if weight is None else weight
