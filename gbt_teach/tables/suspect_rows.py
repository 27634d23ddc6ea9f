"""Rows that belong to the page and not to the data: units, notes, repeated names and totals."""

from itertools import takewhile

import numpy as np
import pandas as pd

from gbt_teach.tables.spelling import split_number

LONGEST_FOOTER = 3  # rows that may follow a total, such as an average and a count
ROUNDING = 1e-3  # a printed total may be this far, as a share, from the sum of the printed rows
STALE = 0.1  # and this far, if rows were changed after it was worked out


def remarks(cells: pd.DataFrame, numbers: pd.DataFrame) -> np.ndarray:
    """Rows with no number, which repeat the column names or lie above or below all the data."""
    wordy, found = numbers.isna().all(axis=1).to_numpy(), np.zeros(len(cells), bool)
    names = np.array([str(name) for name in cells], object)
    found[wordy] = (cells[wordy].astype(str).to_numpy() == names).mean(axis=1) > 0.5
    for rows in (range(len(cells)), reversed(range(len(cells)))):
        for row in takewhile(lambda row: wordy[row] and _is_remark(cells, row, numbers), rows):
            found[row] = True
    return found if 2 * found.sum() < len(cells) else np.zeros(len(cells), bool)


def _is_remark(cells: pd.DataFrame, row: int, numbers: pd.DataFrame) -> bool:
    """Its words occur in no other row, and stand where numbers belong or alone in the row."""
    filled = cells.iloc[row].dropna()
    if any(split_number(str(x)) or (cells[name] == x).sum() > 1 for name, x in filled.items()):
        return False
    if len(filled) == 1 and filled.index[0] not in numbers:
        return cells.shape[1] > 2 or (cells.shape[1] == 2 and str(filled.iloc[0]).count(" ") > 1)
    return any(name in numbers for name in filled.index)


def totals(cells: pd.DataFrame, numbers: pd.DataFrame) -> np.ndarray:
    """Rows that sum up the others. Arithmetic finds them, whatever their labels' language."""
    found = np.zeros(len(cells), bool)
    numbers = numbers.astype(float).replace([np.inf, -np.inf], np.nan)
    for values in numbers.fillna(0).to_numpy().T:
        found[_totals_below(values)] = True
        found[::-1][_totals_below(values[::-1], longest_footer=0)] = True
    if len(cells) > 3 and not found.any():
        found[-1] = _ends_with_mean(cells.drop(columns=numbers.columns), numbers)
    return found


def near_totals(cells: pd.DataFrame, numbers: pd.DataFrame) -> np.ndarray:
    """Rows that tower over the rest, and are half empty or nearly their sum at the table's end."""
    filled, rows = cells.count(axis=1).to_numpy(), np.arange(len(cells))
    sparse, found = filled <= np.median(filled) / 2, np.zeros(len(cells), bool)
    at_an_end = (rows == 0) | (rows >= len(cells) - 1 - LONGEST_FOOTER)
    for values in np.nan_to_num(numbers.astype(float).to_numpy().T, posinf=0, neginf=0):
        size = np.abs(values)
        suspects = sparse | (at_an_end & (abs(values.sum() - 2 * values) < STALE * size))
        if np.count_nonzero(size[~suspects]) >= 8:
            found |= suspects & (size > 2 * size[~suspects].max())
    return found


def _totals_below(values: np.ndarray, longest_footer: int = LONGEST_FOOTER) -> list[int]:
    """Any row may equal a sum by chance. Totals account for every row down to the table's end."""
    for last in range(len(values) - 1, max(len(values) - 2 - longest_footer, 2), -1):
        above = values[:last]
        if _adds_up(above.sum(), values[last]):
            rows = [last]
        elif _adds_up(above.sum() / 2, values[last]) and (subtotals := _subtotals(above)):
            rows = [*subtotals, last]
        else:
            rows = _subtotals(values[: last + 1])
        data = np.abs(np.delete(values[: last + 1], rows))
        # Small whole numbers add up by chance too often: 1, 2, 1, 4.
        largest = np.abs(values[rows]).max(initial=0)
        if largest > data.max() and np.count_nonzero(data) >= (3 if largest >= 100 else 8):
            return [*rows, *range(last + 1, len(values))]
    return []


def _subtotals(values: np.ndarray) -> list[int]:
    """The rows that each add up those since the one before, if such rows reach the very end."""
    if not values[-1] or not _adds_up(np.cumsum(values[-2::-1]), values[-1]).any():
        return []
    for shortest in (2, 1):  # two equal neighbours are a block of one only if nothing else fits
        rows, start, running = [], 0, 0.0
        for row, value in enumerate(values.tolist()):
            if row - start >= shortest and value and _adds_up(running, value):
                rows.append(row)
                start, running = row + 1, 0.0
            else:
                running += value
        # Levels 1, 2, 3, 1, 2, 3 add up too, and so do values that come in pairs.
        if start == len(values) > 2.5 * len(rows) and 2 * len(set(values[rows])) > len(rows) + 1:
            return rows
    return []


def _adds_up(sums: np.ndarray | float, total: float) -> np.ndarray:
    return np.less(abs(sums - total), ROUNDING * abs(total))


def _ends_with_mean(labels: pd.DataFrame, numbers: pd.DataFrame) -> bool:
    """Is the last row the mean of the others, with a new label in a column whose labels repeat?"""
    last, above = numbers.iloc[-1], numbers.iloc[:-1]
    near = (last - above.mean()).abs() < 0.01 * above.std()
    stands_out = (
        column.iloc[:-1].duplicated(keep=False).all() and not column.duplicated().iloc[-1]
        for _, column in labels.items()
    )
    return near.sum() == last.count() > 0 and any(stands_out)
