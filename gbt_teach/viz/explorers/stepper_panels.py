"""The stepper's panels: where we are, the table, the gaps beside it, the tree and the sums."""

from typing import NamedTuple

import numpy as np

from gbt_teach.viz.drawing import Canvas, Limits, Plot, count_of, style
from gbt_teach.viz.explorers.moment import (
    LEAF_VALUES,
    MOVES,
    RESIDUALS,
    START,
    TREE,
    UPDATE,
    Moment,
    Sum,
)
from gbt_teach.viz.figures.trees import TreePanel, no_tree_panel

WIDE = 540
NARROW = style.WIDTH - WIDE
HEADER, ROW, FOOT = 46, 20, 22  # pixels; the header and foot match those of a Plot with a legend
LOWER_HEIGHT, SUM_HEIGHT = 220, 48
MOVE_COLOURS = (style.PREDICTION, style.RESIDUAL, style.TREE, style.TREE, style.PREDICTION)


class Column(NamedTuple):
    """A column of the table, filled in and lit at `move`."""

    heading: str
    cells: list[str]
    colour: str = style.INK
    move: int | None = None


def moves_panel(moment: Moment) -> Canvas:
    """The four moves of a round, with this one lit."""
    panel, width = Canvas(WIDE, 32), (WIDE - 16) / len(MOVES)
    for move, name in enumerate(MOVES, start=RESIDUALS):
        x, now = 8 + width * (move - 1), move == moment.move
        colour = MOVE_COLOURS[move] if move <= moment.move else style.TRUTH
        panel.box(
            x, 3, width - 18, 24, colour, 0.2 if now else 0.07, colour if now else None, 2, 12
        )
        ink = style.INK if move <= moment.move else style.MUTED
        panel.text(x + width / 2 - 9, 15, f"{move}. {name}", ink, align="center", bold=now)
        if move < UPDATE:
            panel.text(x + width - 9, 15, "›", style.MUTED, 16, "center")
    return panel


def loss_panel(moment: Moment) -> Canvas:
    """The loss over all rows, before and after the update."""
    panel = Canvas(NARROW, 32)
    shown = [max(moment.number - 1, 0), *([moment.number] if moment.move == UPDATE else [])]
    change = " → ".join(map(moment.write_loss, shown))
    text = f"{moment.run.loss_name}: {change}"
    panel.text(8, 15, text, size=style.size_to_fit(text, NARROW - 8))
    return panel


def working_columns(moment: Moment, rows: np.ndarray) -> list[Column]:
    """The columns from the truth to the new score."""

    def column(heading: str, name: str, colour: str, move: int) -> Column:
        values = getattr(moment, name)[rows] if move <= moment.move else []
        return Column(heading, [moment.write(value) for value in values], colour, move)

    def scores(when: str, prefix: str, move: int) -> list[Column]:
        score = column(prefix + moment.score_name, when, style.PREDICTION, move)
        p = column(f"{prefix}p", f"guess_{when}", style.PREDICTION, move)
        return [score, p] if moment.classifies else [score]

    leaf = column("leaf value", "leaf_values", style.TREE, LEAF_VALUES)
    if moment.move == TREE:
        leaf = Column("lands in", [*map(moment.leaf_name, moment.leaves[rows])], style.TREE, TREE)
    return [
        Column("truth", [moment.write(value) for value in moment.truth[rows]]),
        *scores("before", "", START),
        column("residual", "residuals", style.RESIDUAL, RESIDUALS),
        leaf,
        *scores("after", "new ", UPDATE),
    ]


def table_panel(
    moment: Moment, columns: list[Column], widths: list[float], rows: np.ndarray
) -> Canvas:
    """The rows, with the chosen one and the changing column lit."""
    bottom = HEADER + ROW * len(rows)
    panel = Canvas(WIDE, bottom + FOOT)
    panel.box(4, _row_top(moment, rows), WIDE - 4, ROW, style.CHOSEN, 0.2)
    panel.line([4, WIDE - 4], HEADER, style.MUTED, 1, 0.6)
    edges = 4 + np.cumsum([0, *widths])
    for column, x, width in zip(columns, edges, widths, strict=False):
        lit, right = column.move == moment.move, x + width - 4
        if lit:
            panel.box(x + 1, 8, width - 1, bottom - 6, column.colour, 0.1, column.colour, 1.5, 5)
        is_given = column.move is None
        room = width - 6 if is_given else None  # a name may be cut short, but never a result
        for height, line in enumerate(
            [column.heading] if is_given else column.heading.split()[::-1]
        ):
            size = style.size_to_fit(line, width - 7, style.SMALL_SIZE)
            panel.text(
                right, HEADER - 12 - 14 * height, line, column.colour, size, "right", fit=room
            )
        ink = style.MUTED if column.colour == style.MUTED else style.INK
        for place, cell in enumerate(column.cells):
            size = style.size_to_fit(cell, width - (11 if lit else 8))
            panel.text(right, HEADER + ROW * (place + 0.5), cell, ink, size, "right", lit, fit=room)
    return panel


def _row_top(moment: Moment, rows: np.ndarray) -> float:
    return HEADER + ROW * int(np.searchsorted(rows, moment.row))


def gaps_panel(moment: Moment, rows: np.ndarray, limits: Limits) -> Canvas:
    """Level with each row of the table: how far its prediction still is from its truth."""
    guess_name = "p" if moment.classifies else "prediction"
    legend = {"truth": style.TRUTH, guess_name: style.PREDICTION, moment.gap_name: style.RESIDUAL}
    plot = Plot(
        NARROW,
        HEADER + ROW * len(rows) + FOOT,
        "What is left to correct",
        x=limits,
        y=(len(rows), 0),
        y_ticks={},
        legend=legend | {"step": style.TREE},
        left=8,
    )
    plot.inside.box(0, _row_top(moment, rows) - HEADER, NARROW, ROW, style.CHOSEN, 0.2)
    y, truth, before = np.arange(len(rows)) + 0.5, moment.truth[rows], moment.guess_before[rows]
    guess = moment.guess_after[rows] if moment.move == UPDATE else before
    plot.segments((moment.guess_at_start[rows], y), (truth, y), style.TRUTH, 1, 0.5)
    if moment.move != START:
        plot.segments((guess, y), (truth, y), style.RESIDUAL, 6, kind="block")
    if moment.move == UPDATE:
        plot.segments((before, y + 0.27), (guess, y + 0.27), style.TREE, 3, kind="block")
    plot.dots(truth, y, style.TRUTH, 5)
    plot.segments((guess, y - 0.32), (guess, y + 0.32), style.PREDICTION, 3)
    return plot


def tree_panel(moment: Moment) -> Canvas:
    """The round's tree: its leaves hold residuals at first, and then values."""
    if moment.move == START:
        return no_tree_panel(style.HALF, LOWER_HEIGHT, "No tree yet", "Press Next.")
    if moment.move == RESIDUALS:
        waiting = "It will be grown on these residuals."
        return no_tree_panel(style.HALF, LOWER_HEIGHT, f"Tree {moment.number}", waiting)

    def leaf_text(leaf: int) -> tuple[str, str]:
        if moment.move >= LEAF_VALUES:
            return moment.write(moment.tree.value[leaf]), moment.leaf_name(leaf)
        residuals = moment.residuals[moment.leaves == leaf]
        listed = ", ".join(map(moment.write, residuals[:9]))
        fits = 0 < len(residuals) < 9 and style.text_width(listed, 12) < drawing.slot
        return listed if fits else count_of(len(residuals), "row"), moment.leaf_name(leaf)

    contents = "the residuals in each leaf" if moment.move == TREE else "one value a leaf"
    title, lit = f"Tree {moment.number}: {contents}", int(moment.leaves[moment.row])
    drawing = TreePanel(moment.tree, style.HALF, LOWER_HEIGHT, title, lit)
    return drawing.draw(leaf_text)


def sums_panel(moment: Moment, row_title: str) -> Canvas:
    """The chosen row's arithmetic, with the line being worked lit."""
    panel = Canvas(style.HALF, LOWER_HEIGHT)
    panel.heading(f"The arithmetic for {row_title}" if moment.number else "The arithmetic")
    sums = moment.sums
    now = next(line for line in sums if line.move >= moment.move)
    for place, line in enumerate(sums):
        top = 27 + SUM_HEIGHT * place
        if line is now:
            colour = MOVE_COLOURS[line.move]
            panel.box(6, top, style.HALF - 10, SUM_HEIGHT - 2, colour, 0.08, colour, 1.5, 6)
        _write_sum(
            panel, line, top, bold=line is now, reached=line is now or line.move <= moment.move
        )
    return panel


def _write_sum(panel: Canvas, line: Sum, top: float, bold: bool, reached: bool) -> None:
    texts = np.array([style.text_width(term.text, 1) for term in line.terms])
    names = np.array([style.text_width(term.name, style.SMALL_SIZE) for term in line.terms])
    for size in range(19, 7, -1):
        widths = np.maximum(size * (texts + 0.5), names + 2)
        if widths.sum() <= panel.width - 20:
            break
    middles = (panel.width - widths.sum()) / 2 + widths.cumsum() - widths / 2
    for term, x in zip(line.terms, middles, strict=True):
        colour = term.colour if reached else style.MUTED
        panel.text(x, top + 16, term.text, colour, size, "center", bold and bool(term.name))
        if term.name:
            panel.text(x, top + 35, term.name, style.MUTED, style.SMALL_SIZE, "center")
