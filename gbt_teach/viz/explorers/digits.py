"""Digits: one image's probabilities by round, the pixels in use, and which classes get confused."""

from itertools import chain, islice
from typing import Any

import numpy as np

from gbt_teach.boosting import GradientBoostingClassifier
from gbt_teach.viz.drawing import Canvas, Picture, Plot, by_round, count_of, evenly, style
from gbt_teach.viz.explorers.controls import menu, slider, trees_slider
from gbt_teach.viz.explorers.explorer import Explorer
from gbt_teach.viz.explorers.models import check_booster, first_rounds, fitted
from gbt_teach.viz.explorers.rows import Rows, joined
from gbt_teach.viz.figures.charts import image_side, image_tile

MOST_ROWS, MOST_CLASSES, MOST_ROUNDS, OFFERED = 10_000, 12, 1000, 50
UPPER_HEIGHT, LOWER_HEIGHT = 190, 288


def digits(X: Any, y: Any, model: Any = None, *, image: int = 0) -> Explorer:
    """Follow a fitted classifier on square images, round by round. Give it held-out images.

    Each row of `X` is an image, and `y` holds their classes.
    The slider offers the first 50 images, the first 50 that the model gets wrong, and `image`, a
    position in X. With no fitted `model`, one is fitted to a sample of these same images.

    Controls: `rounds`, `image`, `pixels` (a class, or "all": whose trees' pixels are shown).
    Numbers: `probabilities`, `predicted`, `accuracy`, `confusion` (a row for each true class),
    and `pixel_gain`, each pixel's summed gain.
    """
    if model is None:
        model = GradientBoostingClassifier(n_estimators=10, learning_rate=0.5, max_bins=16)
    check_booster(model, GradientBoostingClassifier)
    rows = Rows.read(X, y, model)
    side = image_side(rows.numbers.shape[1])
    if not isinstance(image, int | np.integer) or not 0 <= image < len(rows.y):
        raise ValueError(f"image must be a position from 0 to {len(rows.y) - 1}, not {image!r}.")
    model, fit_note = fitted(model, rows)
    classes = model.classes_.tolist()
    if len(classes) > MOST_CLASSES:
        raise ValueError(f"There is room for {MOST_CLASSES} classes; the model has {len(classes)}.")
    positions, sampled = rows.choose(MOST_ROWS, keep=int(image))
    replay = Replay(model, rows.take(positions), int(np.searchsorted(positions, image)))
    last, cut = first_rounds(model.n_estimators_, MOST_ROUNDS)
    names = list(map(str, classes))
    slots = {int(positions[row]): slot for slot, row in enumerate(replay.offered)}

    def draw(rounds: int, image: int, pixels: Any) -> Picture:
        slot = slots[image]
        history, truth = replay.probabilities[:, slot], replay.truths[slot]
        p, confusion = history[rounds], replay.confusions[rounds]
        gain = replay.pixel_gain(rounds, classes.index(pixels) if pixels in classes else None)
        guess, accuracy = int(p.argmax()), confusion.trace() / confusion.sum()
        whose = f"trees for {pixels}" if pixels in classes else "trees"
        used = f"The {whose} use {count_of(int((gain > 0).sum()), 'pixel')} (stronger: more gain)"
        ink = replay.images[slot].reshape(side, side)
        panels = [
            _image_panel(f"Image {image}: truly {names[truth]}", 190, UPPER_HEIGHT, ink, style.INK),
            _probability_panel(p, truth, names),
            _history_panel(history, rounds, truth, names),
            _image_panel(used, style.HALF, LOWER_HEIGHT, np.sqrt(gain).reshape(side, side)),
            _confusion_panel(confusion, truth, guess, names),
        ]
        title = (
            f"After {count_of(rounds, 'round')} the model says {names[guess]} ({p[guess]:.0%}); "
            f"it is right on {accuracy:.2%} of {confusion.sum():,} images"
        )
        numbers = {"probabilities": p, "predicted": classes[guess], "accuracy": accuracy}
        numbers |= {"confusion": confusion, "pixel_gain": gain}
        return Picture(panels, title, joined(fit_note, sampled, cut), numbers)

    wrong = replay.probabilities[-1].argmax(axis=1) != replay.truths
    offered = {f"{place}{' (wrong)' * bool(wrong[slot])}": place for place, slot in slots.items()}
    whose = {"all trees": "all"}
    if len(classes) > 2:  # two classes share their trees
        whose |= {f"trees for {label}": label for label in classes}
    controls = {
        "rounds": trees_slider(last, last, "rounds"),
        "image": slider("image", offered, int(image), 2 * style.THIRD),
        "pixels": menu("pixels of", whose, "all"),
    }
    return Explorer("digits", draw, controls, play="rounds")


class Replay:
    """What the panels need of each round, worked out once. Few of the images are kept."""

    def __init__(self, model: Any, rows: Rows, opening: int) -> None:
        truth, n_classes = rows.truth(model), len(model.classes_)
        mistakes = np.flatnonzero(model.predict_proba(rows.X).argmax(axis=1) != truth)
        self.offered = np.unique([*range(len(truth))[:OFFERED], *mistakes[:OFFERED], opening])
        self.images, self.truths = rows.numbers[self.offered], truth[self.offered]
        start = model.after_rounds(0).predict_proba(rows.X)
        history, self.confusions = [], []
        for p in chain([start], islice(model.staged_predict_proba(rows.X), MOST_ROUNDS)):
            history.append(p[self.offered])
            pairs = np.bincount(truth * n_classes + p.argmax(axis=1), minlength=n_classes**2)
            self.confusions.append(pairs.reshape(n_classes, n_classes))
        self.probabilities = np.array(history)  # [round, image, class]
        splits = [
            (number, label, node["column"], node["gain"])
            for number, trees in enumerate(model.trees_[:MOST_ROUNDS], start=1)
            for label, tree in enumerate(trees)
            for node in tree.nodes[~tree.is_leaf]
        ]
        self.splits = np.array(splits, dtype=float).reshape(-1, 4).T

    def pixel_gain(self, rounds: int, label: int | None) -> np.ndarray:
        numbers, labels, pixels, gains = self.splits
        kept = (numbers <= rounds) & (label is None or labels == label)
        return np.bincount(pixels[kept].astype(int), gains[kept], self.images.shape[1])


def _image_panel(
    title: str, width: int, height: int, pixels: np.ndarray, colour: str = style.TREE
) -> Canvas:
    panel, size = Canvas(width, height), min(width - 22, height - 44)
    panel.heading(title)
    panel.inset((width - size) // 2, 28, image_tile(pixels, size, colour))
    return panel


def _probability_panel(p: np.ndarray, truth: int, names: list[str]) -> Plot:
    axes: dict[str, Any] = {"x_label": "class", "y_label": "probability", "left": 50}
    plot = Plot(300, UPPER_HEIGHT, "Its probabilities now", x=names, y=(0.0, 1.1), **axes)
    for label, height in enumerate(p):
        colour = style.PREDICTION if label == truth else style.RESIDUAL
        plot.segments((label, 0), (label, height), colour, 170 / len(p), kind="block")
    plot.label(int(p.argmax()), p.max(), f"{p.max():.2f}", shift=(0, -8))
    return plot


def _history_panel(history: np.ndarray, rounds: int, truth: int, names: list[str]) -> Plot:
    title, curve = "And round by round", {style.PREDICTION: history[:, truth]}
    legend = {"true class": style.PREDICTION, "others": style.RESIDUAL}
    limits = (0.0, 1.05)
    plot = by_round(
        330, UPPER_HEIGHT, title, curve, rounds, "probability", limits, legend, "rounds"
    )
    shown = evenly(len(history), 150)
    for other in np.delete(history[shown], truth, axis=1).T:
        plot.line(shown, other, style.RESIDUAL, 1.25, 0.6)
    leader = int(history[-1].argmax())
    name = style.shorten(names[leader], 14)
    plot.label(plot.x_limits[1], history[-1, leader], name, align="left", shift=(4, 0), bold=True)
    return plot


def _confusion_panel(confusion: np.ndarray, truth: int, guess: int, names: list[str]) -> Plot:
    title = "The confusion matrix, with this image's cell framed"
    axes: dict[str, Any] = {"x_label": "predicted class", "y_label": "true class", "left": 44}
    plot = Plot(style.HALF, LOWER_HEIGHT, title, x=names, y=names, **axes)
    right = np.diag(confusion.diagonal())
    mistakes = confusion - right
    plot.cells(right / np.maximum(confusion.sum(axis=1), 1), style.PREDICTION, 0.4)
    plot.cells(mistakes / max(mistakes.max(), 1), style.RESIDUAL, 0.7)
    for row, column in np.argwhere(confusion):
        plot.label(column, row, confusion[row, column])
    plot.frame(guess, truth)
    return plot
