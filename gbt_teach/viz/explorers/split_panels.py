"""The scan of one column, and the three panels that the split explorer draws of it."""

from typing import Any

import numpy as np

from gbt_teach.candidates import split_candidates
from gbt_teach.engine.splits import TIE
from gbt_teach.tree import NEGATIVES, Question
from gbt_teach.viz.drawing import Canvas, Plot, evenly, round_ticks, sample_rows, span, style
from gbt_teach.viz.drawing.arithmetic import equation
from gbt_teach.viz.drawing.plot import named_ticks
from gbt_teach.viz.explorers.rows import Rows, joined
from gbt_teach.viz.figures.curves import dot_radius

MOST_DOTS, MOST_CUTS, MOST_NAMED, HEIGHT = 800, 400, 12, 290


def number(value: float, digits: int = 4) -> str:
    """Sums of squares run large, and a subtraction can be followed only if they are in full."""
    return f"{value:,.0f}" if 1e7 <= value < 1e13 else style.number(value, digits)


class Scan:
    """Every cut of the column called `name`. A cut is a row of `cuts`, as a named tuple."""

    def __init__(
        self,
        rows: Rows,
        name: str,
        residuals: np.ndarray,
        hessians: np.ndarray,
        reg_lambda: float,
        max_bins: int | None,
    ) -> None:
        place = rows.features.position(name)
        self.name, self.x = name, rows.numbers[:, place]
        self.residuals, self.hessians, self.reg_lambda = residuals, hessians, reg_lambda
        self.gaps, self.categories = np.isnan(self.x), []
        if (categories := rows.features.categories[place]) is not None:
            self.categories, max_bins = self._rank(categories), None
        self.binned = max_bins is not None
        cuts = split_candidates(self.x, residuals, hessians, reg_lambda, max_bins=max_bins)
        self.cuts = cuts[np.isfinite(cuts["threshold"].to_numpy())]
        if self.cuts.empty:
            raise ValueError(f"{self.name!r} has no cut with these settings. Allow more bins.")
        self.thresholds, self.gains = (self.cuts[c].to_numpy() for c in ("threshold", "gain"))
        self.missing_left = self.cuts["missing_left"].to_numpy()
        self.best = self._cut(
            np.argmax(self.gains >= self.gains.max() - TIE * abs(self.gains.max()))
        )
        self.shown, sampled = sample_rows(len(self.x), MOST_DOTS)
        self.note = joined(
            f"The dots are {MOST_DOTS} of the {len(self.x):,} rows scanned." * bool(sampled),
            "Only the edges of the bins can be cut." * self.binned,
            "Categories are in order of leaf value." * bool(self.categories),
        )

    def _rank(self, categories: tuple[Any, ...]) -> list[str]:
        """Replace each category's code by its place in the order of leaf value."""
        present, codes = np.unique(self.x[~self.gaps], return_inverse=True)
        r, h = (np.bincount(codes, each[~self.gaps]) for each in (self.residuals, self.hessians))
        order = np.argsort(r / np.maximum(h, 1e-150), kind="stable")
        self.x = self.x.copy()
        self.x[~self.gaps] = np.argsort(order)[codes]
        return [str(categories[int(code)]) for code in present[order]]

    def _cut(self, position: Any) -> Any:
        return next(self.cuts.iloc[[position]].itertuples(index=False))

    def nearest(self, threshold: float, missing_left: bool) -> Any:
        side = np.flatnonzero(self.missing_left == (missing_left and self.gaps.any()))
        return self._cut(side[np.abs(self.thresholds[side] - threshold).argmin()])

    def stops(self) -> dict[str, float]:
        """The thresholds for a slider, by label: all, or an even spread and the best."""
        every = np.unique(self.thresholds)
        places = np.union1d(every[evenly(len(every), MOST_CUTS)], [self.best.threshold])
        if self.categories:
            return {f"first {int(place) + 1}": place for place in places.tolist()}
        return style.labelled(places.tolist())

    def question(self, cut: Any) -> str:
        """The cut in words. Either side's categories say it all, so the fewer are named."""
        count = int(cut.threshold) + 1
        sides = self.categories[:count], self.categories[count:]
        named = min(sides, key=lambda side: (len(side), "".join(side).lower() in NEGATIVES))
        listed = tuple(named[:MOST_NAMED]) or None
        more = f" or {len(named) - MOST_NAMED} more" * (len(named) > MOST_NAMED)
        return f"“{Question(style.shorten(self.name, 200), cut.threshold, listed)}{more}”"

    def _plot(self, title: str, y: Any, y_label: str, legend: dict[str, str]) -> Plot:
        """Axes along the column, with a strip at the right for the gaps."""
        limits = (-0.5, len(self.categories) - 0.5) if self.categories else span(self.x)
        ticks = named_ticks(self.categories, 12) or None
        if self.gaps.any():
            ticks = {**(ticks or round_ticks(limits, 5))}
            low, high = limits
            self.gap_x, limits = high + 0.12 * (high - low), (low, high + 0.2 * (high - low))
            ticks[self.gap_x] = "gap"
        y_ticks = None
        if 1e6 <= y[1] < 1e10:
            y_ticks = {tick: number(tick / 1e6) for tick in round_ticks(y, 7)}
            y_label += ", in millions"
        return Plot(
            style.HALF,
            HEIGHT,
            title,
            x=limits,
            y=y,
            x_label=self.name,
            y_label=y_label,
            x_ticks=ticks,
            y_ticks=y_ticks,
            legend=legend,
        )

    def rows_panel(self, cut: Any) -> Plot:
        # With hessians below 1, a leaf value can lie beyond every residual.
        limits = span(self.residuals, self.cuts["left_value"], self.cuts["right_value"])
        legend = {"residual": style.RESIDUAL, "leaf value": style.TREE, "threshold": style.CHOSEN}
        plot = self._plot("The two sides", limits, "residual", legend)
        plot.level(0)
        if self.binned:
            edges = np.unique(self.thresholds)
            plot.segments((edges, limits[0]), (edges, limits[1]), style.TRUTH, 1, 0.35)
        shown, (low, high) = self.shown, span(self.x, margin=0.04)
        x, residuals = self.x[shown], self.residuals[shown]
        if self.categories:  # spread out, so that rows do not hide one another
            x, low, high = x + np.linspace(-0.25, 0.25, len(x)), -0.4, len(self.categories) - 0.6
        values = np.where(x <= cut.threshold, cut.left_value, cut.right_value)
        if self.gaps.any():
            value = cut.left_value if cut.missing_left else cut.right_value
            x, values = np.nan_to_num(x, nan=self.gap_x), np.where(np.isnan(x), value, values)
            half = 0.05 * (high - low)
            plot.line([self.gap_x - half, self.gap_x + half], value, style.TREE, 3)
        if len(x) <= 100:
            plot.segments((x, residuals), (x, values), style.RESIDUAL, 1, 0.35)
        plot.dots(x, residuals, style.RESIDUAL, dot_radius(len(x)), 0.7 if len(x) < 200 else 0.55)
        plot.line([low, cut.threshold], cut.left_value, style.TREE, 3)
        plot.line([cut.threshold, high], cut.right_value, style.TREE, 3)
        plot.upright(cut.threshold)
        return plot

    def gain_panel(self, cut: Any, gamma: float | None) -> Plot:
        sides = {"gain": False}
        if self.gaps.any():
            sides = {"gaps go right": False, "gaps go left": True}
        legend = dict(zip(sides, (style.PREDICTION, style.HELD_OUT), strict=False))
        limits = span(0, self.gains, gamma or 0, margin=0.13)
        plot = self._plot(
            "The gain of every cut", limits, "gain", legend | {"this cut": style.CHOSEN}
        )
        plot.level(0)
        for label, missing_left in sides.items():
            side = np.flatnonzero(self.missing_left == missing_left)
            peak = side[self.gains[side].argmax()]
            side = np.union1d(side[evenly(len(side), MOST_CUTS)], [peak])
            plot.line(self.thresholds[side], self.gains[side], legend[label], 1.5)
            if len(side) <= 64:
                plot.dots(self.thresholds[side], self.gains[side], legend[label], 3)
        if gamma is not None:
            plot.level(gamma, style.RESIDUAL, "dashed")
            plot.label(plot.x_limits[1], gamma, "γ", style.RESIDUAL, shift=(8, 0), bold=True)
        plot.upright(cut.threshold)
        plot.dots(cut.threshold, cut.gain, style.CHOSEN, 5.5)
        plot.label(self.best.threshold, self.best.gain, "best", shift=(0, -13))
        return plot

    def sums_panel(self, cut: Any, newton: bool) -> Canvas:
        """The cut's arithmetic: a line for each side and for all rows, and then the gain."""
        left = (self.x <= cut.threshold) | (self.gaps & cut.missing_left)
        groups = {"left": left, "right": ~left, "all": left | ~left}
        headings = ["rows", "mean residual", "sum of squared errors about that mean"]
        if newton:
            headings = ["rows", "leaf value = −G / (H + λ)", "G² / (H + λ)"]
        panel, across, worth = Canvas(style.WIDTH, 122), (110, 175, 495), {}
        for x, heading in zip(across, headings, strict=True):
            panel.text(x, 14, heading, style.MUTED)
        panel.line([62, style.WIDTH - 16], 26, style.MUTED, 1, 0.5)
        for line, (name, group) in enumerate(groups.items()):
            r, h = self.residuals[group], self.hessians[group].sum()
            # A sum that should be 0 is often 1e-15.
            total = float(r.sum()) if abs(r.sum()) > 1e-12 * np.abs(r).sum() else 0.0
            value = total / (h + self.reg_lambda)
            worth[name] = total * value if newton else ((r - value) ** 2).sum()
            below, parts = "({} + {})" if newton else "{}", [h, self.reg_lambda][: 1 + newton]
            leaf = equation("{} / " + below, _share, [total, *parts], value, number)
            cells = [f"{len(r):,}", leaf, number(worth[name], 5)]
            if newton:
                operands = [abs(total), *parts]
                cells[2] = equation("{}² / " + below, _worth, operands, worth[name], number, 5)
            panel.text(62, 40 + 20 * line, name, bold=True)
            for x, text in zip(across, cells, strict=True):
                panel.text(x, 40 + 20 * line, text, size=style.size_to_fit(text, 310))
        words, sign = ("left + right − all", 1) if newton else ("all − left − right", -1)
        template = "{} + {} − {}" if newton else "{} − {} − {}"
        operands = [worth[name] for name in words.split()[::2]]
        gain = equation(template, lambda a, b, c: a + sign * b - c, operands, cut.gain, number, 5)
        panel.text(62, 108, f"gain = {words} = {gain}", bold=True)
        return panel


def _share(total: float, *below: float) -> float:
    return total / sum(below)


def _worth(total: float, *below: float) -> float:
    return total**2 / sum(below)
