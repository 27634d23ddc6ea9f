"""A decision threshold on probabilities: who is flagged, what that costs, and the two curves."""

from numbers import Integral
from typing import Any, NamedTuple

import numpy as np
from sklearn.metrics import average_precision_score, roc_auc_score

from gbt_teach.viz.drawing import Canvas, Picture, Plot, style
from gbt_teach.viz.explorers.controls import menu, slider, slider_with
from gbt_teach.viz.explorers.explorer import Explorer, cached
from gbt_teach.viz.figures.curves import by_label, number_list

STOPS = np.arange(101) / 100
COSTS = (1, 2, 4, 9, 19, 29, 49, 99)
SHARES = (-0.02, 1.04)


class Counts(NamedTuple):
    """The confusion matrix at one threshold, or an array of each cell for several."""

    caught: Any
    missed: Any
    false_alarms: Any
    cleared: Any


def threshold(y: Any, p: Any, *, threshold: float = 0.5, cost: int = 1) -> Explorer:
    """Flag the rows whose probability `p` is above `threshold`, and count the mistakes.

    `y` holds 0s and 1s. `p` is each row's probability of a 1, from any model, or a dictionary of
    these by model name. A missed 1 has this `cost`, a whole number, and a false alarm costs 1.

    Controls: `threshold`, in hundredths, `cost`, and for several models, `model`.
    Numbers: `counts`, `cost`, `cheapest` (a threshold), `auc` and `average_precision`.
    """
    truth = number_list(y, "y (0s and 1s)").copy()
    if set(truth.tolist()) != {0, 1}:
        raise ValueError("y must hold both 0s and 1s, and nothing else. Try y == the_rare_label.")
    risks = {
        name: number_list(each, "p (column 1 of predict_proba)", len(truth)).copy()
        for name, each in by_label(p).items()
    }
    if not all(((risk >= 0) & (risk <= 1)).all() for risk in risks.values()):
        raise ValueError("p must hold probabilities, from 0 to 1, with no gaps.")
    if not isinstance(cost, Integral) or cost < 1:
        raise ValueError(f"cost must be a whole number, 1 or more, but it is {cost!r}.")
    first = next(iter(risks))

    @cached
    def measure(model: str) -> tuple[Counts, Counts, float, float]:
        risk = risks[model]
        # The curves turn where the 1s lie, which may all be between two of the slider's stops.
        turns = np.quantile(risk[truth == 1], np.linspace(0, 1, 200), method="nearest")
        along = np.unique([-1, *STOPS, *turns, *np.nextafter(turns, -1)])
        areas = roc_auc_score(truth, risk), average_precision_score(truth, risk)
        return _count(truth, risk, STOPS), _count(truth, risk, along), *areas

    def draw(threshold: float, cost: int, model: str = first) -> Picture:
        stops, curve, auc, average_precision = measure(model)
        at = round(100 * threshold)
        now, costs = Counts(*(int(cell[at]) for cell in stops)), cost * stops.missed
        costs = costs + stops.false_alarms
        panels = [_matrix_panel(now), _cost_panel(costs, at, cost * truth.sum())]
        panels += _curve_panels(curve, now, auc, average_precision)
        title = f"Flagging above {threshold:.2f} costs {cost:,} × {now.missed:,} missed"
        title += f" + {now.false_alarms:,} false alarms = {costs[at]:,}"
        numbers = {"counts": now, "cost": costs[at], "cheapest": STOPS[costs.argmin()], "auc": auc}
        note = "Dashed grey: what guessing would give."
        return Picture(panels, title, note, numbers | {"average_precision": average_precision})

    stops = {f"{stop:.2f}": stop for stop in STOPS.tolist()}
    controls = {
        "threshold": slider("threshold", stops, threshold, style.WIDTH),
        "cost": slider_with("cost of a miss", COSTS, cost, style.HALF),
    }
    if len(risks) > 1:
        controls["model"] = menu("model", list(risks), first)
    return Explorer("threshold", draw, controls)


def _count(truth: np.ndarray, risk: np.ndarray, thresholds: np.ndarray) -> Counts:
    ones, zeros = np.sort(risk[truth == 1]), np.sort(risk[truth == 0])
    missed, cleared = (np.searchsorted(each, thresholds, "right") for each in (ones, zeros))
    return Counts(len(ones) - missed, missed, len(zeros) - cleared, cleared)


def _matrix_panel(now: Counts) -> Canvas:
    panel = Canvas(style.HALF, 210)
    panel.heading("The confusion matrix")
    colours = style.TREE, style.RESIDUAL, style.RESIDUAL, style.TREE
    for place, (name, count) in enumerate(now._asdict().items()):
        x, y = 70 + 164 * (place % 2), 46 + 44 * (place // 2)
        panel.box(x, y, 160, 40, colours[place], 0.2)
        panel.text(x + 80, y + 20, f"{count:,} {name.replace('_', ' ')}", align="center")
    for place, heading in enumerate(["flagged", "not flagged"]):
        panel.text(150 + 164 * place, 35, heading, style.MUTED, align="center")
        panel.text(62, 66 + 44 * place, f"truly {1 - place}", style.MUTED, align="right")
    shares = {
        "precision": (now.caught, now.caught + now.false_alarms),
        "recall": (now.caught, now.caught + now.missed),
        "false positive rate": (now.false_alarms, now.false_alarms + now.cleared),
        "accuracy": (now.caught + now.cleared, sum(now)),
    }
    for place, (name, (part, whole)) in enumerate(shares.items()):
        share = (
            f"= {part:,} / {whole:,} ≈ {part / whole:.3f}" if whole else "is undefined: no flags"
        )
        panel.text(70, 144 + 18 * place, f"{name} {share}")
    return panel


def _cost_panel(costs: np.ndarray, at: int, of_no_flags: float) -> Plot:
    title = f"The lowest cost on these rows is {costs.min():,}, at {STOPS[costs.argmin()]:.2f}"
    # Flagging everyone can cost so much that the dip would be too flat to see.
    limits = (0.0, 1.1 * max(min(2 * of_no_flags, costs.max()), costs[at], 1))
    plot = Plot(style.HALF, 210, title, x=SHARES, y=limits, x_label="threshold", y_label="cost")
    plot.line(STOPS, costs, style.PREDICTION)
    plot.dots(STOPS[at], costs[at], style.CHOSEN, 6)
    return plot


def _curve_panels(curve: Counts, now: Counts, auc: float, average_precision: float) -> list[Plot]:
    def axes(title: str, x_label: str, y_label: str) -> Plot:
        return Plot(style.HALF, 220, title, x=SHARES, y=SHARES, x_label=x_label, y_label=y_label)

    def rates(counts: Counts) -> tuple[Any, Any, Any]:
        flagged = counts.caught + counts.false_alarms
        precision = counts.caught / np.where(flagged, flagged, np.nan)
        return counts.false_alarms / n_zeros, counts.caught / n_ones, precision

    n_ones, n_zeros = now.caught + now.missed, now.false_alarms + now.cleared
    roc = axes(f"ROC curve: AUC {auc:.3f}", "false positive rate", "recall")
    trade = axes(f"Precision-recall curve: average {average_precision:.3f}", "recall", "precision")
    roc.line([0, 1], [0, 1], style.MUTED, 1, kind="dashed")
    trade.level(n_ones / sum(now), kind="dashed")
    for plot, pair in [(roc, slice(0, 2)), (trade, slice(1, 3))]:
        (x, y), (x_now, y_now) = rates(curve)[pair], rates(now)[pair]
        plot.line(x, y, style.PREDICTION)
        plot.dots(x_now, y_now, style.CHOSEN, 6)
    return [roc, trade]
