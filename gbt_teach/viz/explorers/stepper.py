"""The stepper: boosting one move at a time, as a table, a tree and one row's arithmetic."""

from itertools import product
from typing import Any

import numpy as np

from gbt_teach.viz.drawing import Canvas, Picture, evenly, span, style
from gbt_teach.viz.explorers import stepper_panels as panels
from gbt_teach.viz.explorers.controls import menu, rate_slider, rate_text, slider
from gbt_teach.viz.explorers.explorer import Explorer
from gbt_teach.viz.explorers.models import booster_for
from gbt_teach.viz.explorers.moment import MOVES, START, TREE, Moment
from gbt_teach.viz.explorers.rows import Rows, joined
from gbt_teach.viz.explorers.runs import Runs

MOST_ROUNDS, TABLE_ROWS = 50, 8


def stepper(
    X: Any, y: Any, model: Any = None, *, at: tuple[int, str] = (0, "start"), row: Any = None
) -> Explorer:
    """Step through boosting: residuals, tree, leaf values, update, and round again.

    `X` is the table and `y` the truth. `model` is a booster, fitted or not; by default five trees
    of three leaves at rate 1. It may be your own, right or wrong: a `scratch.Booster`, or a
    function like `fit_booster` or `fit_xgboost`, which is asked for five stumps at rate 0.5.
    It opens `at` a round and a move, such as `(1, "update")`, and follows the `row` with that
    label, by default the first.

    Controls: `at`, `row`, `rate`, and `label` if there are more than two classes.
    Numbers: `round`, `loss` and `sums` (the arithmetic as text); and, as the moves reach them, a
    value for each row in `before`, `residuals`, `leaves`, `leaf_values`, `after`, `probability`.
    """
    if model is None:
        model = booster_for(y, n_estimators=5, learning_rate=1.0, max_leaf_nodes=3, max_depth=None)
    runs = Runs(X, y, model, MOST_ROUNDS, row, n_estimators=5, learning_rate=0.5, max_depth=1)
    opening = runs.run(learning_rate=runs.model.learning_rate).model
    truth, labels = runs.rows.truth(opening), runs.rows.labels.tolist()
    row_name = str(runs.rows.labels.name or "row")
    classes = getattr(opening, "classes_", np.array([])).tolist()

    def draw(at: tuple[int, str], row: Any, rate: float, label: Any = None) -> Picture:
        run, move = runs.run(learning_rate=rate), ("start", *MOVES).index(at[1])
        output = 1 if label is None else classes.index(label)
        moment = Moment(run, truth, at[0], move, labels.index(row), output)
        rows = _rows_on_show(len(truth), moment.row)
        table, hidden = _table(runs.rows, row_name, moment, rows)
        limits = (
            span(0, 1) if classes else span(truth[rows], moment.guess_at_start, moment.after[rows])
        )
        meaning = ""
        if classes not in ([], [0, 1]):
            meaning = f"Truth 1 means that {runs.rows.y_name} is {classes[output]}."
        return Picture(
            [
                panels.moves_panel(moment),
                panels.loss_panel(moment),
                table,
                panels.gaps_panel(moment, rows, limits),
                panels.tree_panel(moment),
                panels.sums_panel(moment, f"{row_name} {row}"),
            ],
            title=run.warning or _title(moment),
            note=joined(meaning, hidden, run.note),
            numbers=moment.numbers(),
        )

    stops = {"start": (0, "start")}
    for number, (place, move) in product(range(1, runs.n_rounds + 1), enumerate(MOVES, start=1)):
        stops[f"{number}, move {place}"] = (number, move)  # a longer label would push the slider
    controls = {
        "at": slider("round", stops, at, 2 * style.THIRD),
        "row": menu("follow row", labels, runs.opening_row, style.THIRD - 40),
        "rate": rate_slider(runs.model.learning_rate, 360 if classes[2:] else 580),
    }
    if classes[2:]:
        controls["label"] = menu("class", classes, classes[0], style.THIRD - 50)
    return Explorer("stepper", draw, controls, play="at", pace=1.6)


def _title(moment: Moment) -> str:
    score, number = moment.score_name, moment.number
    if moment.move == START:
        return f"The start: every row gets the same {score}, {moment.write(moment.before[0])}"
    moves = (
        "find each row's residual, to see how far off it is",
        "grow a small tree that groups rows with similar residuals",
        "give each leaf one value, to correct all its rows",
        f"add {rate_text(moment.rate)} × its leaf value to each row's {score}",
    )
    return f"Round {number}: {moves[moment.move - 1]}"


def _rows_on_show(n_rows: int, chosen: int) -> np.ndarray:
    """Rows from all over the table, the chosen one in the place of its nearest."""
    rows = evenly(n_rows, TABLE_ROWS)
    rows[np.abs(rows - chosen).argmin()] = chosen
    return rows


def _table(data: Rows, row_name: str, moment: Moment, rows: np.ndarray) -> tuple[Canvas, str]:
    """The table, with as many columns of X as fit, and a note of what is left out."""
    labels = panels.Column(row_name, [*map(str, data.labels[rows].tolist())])
    longest = max(style.text_width(text) for text in [labels.heading, *labels.cells])
    label_width = min(max(longest + 10, 40), 90)
    working = panels.working_columns(moment, rows)
    working_width = 52.0 if moment.classifies else 64
    room = panels.WIDE - 8 - label_width - working_width * len(working)

    n_rows, n_columns = data.numbers.shape
    asked = []  # the columns on the chosen row's path come first
    if moment.move >= TREE:
        asked = moment.tree.feature[moment.tree.path(moment.leaves[moment.row])[:-1]].tolist()
    wanted = list(dict.fromkeys([*asked, *range(n_columns)]))
    shown = sorted(wanted[: int(room // 56)])
    cells = {data.features.names[each]: [data.text(row, each) for row in rows] for each in shown}
    given = [panels.Column(name, texts, style.MUTED) for name, texts in cells.items()]
    given_width = min(room / len(given), 80)
    working_width += (room - given_width * len(given)) / len(working)
    widths = [label_width, *[given_width] * len(given), *[working_width] * len(working)]

    counts = {"rows": (len(rows), n_rows), "columns": (len(shown), n_columns)}
    parts = [
        f"{some} of {whole:,} {noun}" for noun, (some, whole) in counts.items() if some < whole
    ]
    note = f"The table shows {' and '.join(parts)}." if parts else ""
    return panels.table_panel(moment, [labels, *given, *working], widths, rows), note
