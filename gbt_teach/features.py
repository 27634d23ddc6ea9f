"""From a table to numbers: what the columns are, and the checked array that the trees read."""

from collections import Counter
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import narwhals.stable.v2 as nw
import numpy as np
import pandas as pd
from pandas.api.types import infer_dtype

from gbt_teach.tables import suspect_columns
from gbt_teach.tables.spelling import category_key
from gbt_teach.tables.suspect_columns import MAX_CATEGORIES

__all__ = ["MAX_CATEGORIES", "NUMBER_KINDS", "Encoded", "Features", "as_table", "to_floats"]

Table = np.ndarray | pd.DataFrame

# What pandas' infer_dtype calls a column of numbers; "empty" is one in which all are missing.
NUMBER_KINDS = {"integer", "floating", "mixed-integer-float", "decimal", "boolean", "empty"}
# Taking a column out of a DataFrame costs as much as converting this many of its cells.
_FEW_ROWS = 100
_TO_PANDAS = "from gbt_teach.features import as_table; X = as_table(X)"
MAX_SPARSE_CELLS = 100_000_000  # a sparse matrix is written out in full, at 8 bytes a cell


@dataclass(frozen=True)
class Features:
    """The columns that a model was fitted on.

    `categories` has an entry for each column: its categories, or None if it holds numbers.
    `named` says whether the names came from a DataFrame; if not, they are "x0", "x1", ...
    `empty` lists the columns that held no value at all, which may therefore hold anything later.
    """

    names: tuple[str, ...]
    categories: tuple[tuple[Any, ...] | None, ...]
    named: bool
    empty: tuple[int, ...] = ()

    @classmethod
    def learn(cls, X: Any) -> "Features":
        """Note the names and categories of X, refusing columns that a tree cannot use."""
        if isinstance(X, Encoded):
            return X.features
        table = as_table(X)
        empty = _empty_columns(table)
        if isinstance(table, pd.DataFrame):
            first_step = "" if table is X else f"\nRun this first, to use pandas: {_TO_PANDAS}"
            return cls(_unique_names(table), _learn_categories(table, first_step), True, empty)
        names = tuple(f"x{column}" for column in range(table.shape[1]))
        if table.dtype != object:
            return cls(names, (None,) * len(names), False, empty)
        first_step = "\nRun this first, to name the columns: X = pd.DataFrame(X).add_prefix('x')"
        frame = pd.DataFrame(table, columns=list(names))
        return cls(names, _learn_categories(frame, first_step), False, empty)

    def encode(self, X: Any) -> np.ndarray:
        """X as a 2-D array of numbers. A category becomes its position; missing or unseen is NaN.

        An array of numbers is returned as it is, not copied: do not write to the result.
        """
        if isinstance(X, Encoded):
            return X.numbers
        table = self._matching_columns(as_table(X))
        numbers = None if self._positions else _plain_numbers(table)
        if numbers is None:
            numbers = np.empty(table.shape)
            for column, values in enumerate(_columns(table)):
                convert = self._category_codes if column in self._positions else self._numbers
                numbers[:, column] = convert(column, values)
        if numbers.dtype.kind == "f" and np.count_nonzero(np.isinf(numbers)):
            row, column = np.argwhere(np.isinf(numbers))[0]
            mend = "np.where(np.isinf(X), np.nan, X)"
            if isinstance(table, pd.DataFrame):
                mend = "X.replace([np.inf, -np.inf], np.nan)"
            raise ValueError(
                f"Column {self.names[column]!r} holds infinity, first in row {row} (counting from "
                f"0). Look for a division by zero, or treat it as missing:\n    X = {mend}"
            )
        return numbers

    def position(self, column: Any) -> int:
        """Where a column is, given its name or, failing that, its position."""
        if str(column) in self.names:
            return self.names.index(str(column))
        if isinstance(column, int | np.integer) and 0 <= column < len(self.names):
            return int(column)
        raise ValueError(f"There is no column {column!r} in use. Choose from {self.names!s:.400}.")

    @cached_property
    def _positions(self) -> dict[int, dict[Any, int]]:
        """For each categorical column, the position of each of its categories."""
        return {
            column: {category: position for position, category in enumerate(categories)}
            for column, categories in enumerate(self.categories)
            if categories is not None
        }

    @cached_property
    def _spellings(self) -> dict[int, dict[Any, int]]:
        """The same, under the key that all of a category's other spellings share."""
        return {
            column: {category_key(category): position for category, position in positions.items()}
            for column, positions in self._positions.items()
        }

    def _matching_columns(self, table: Table) -> Table:
        """Match columns by name if both sides have names, and otherwise by position."""
        if self.named and isinstance(table, pd.DataFrame):
            names = _unique_names(table)
            if names == self.names:
                return table
            place = {name: column for column, name in enumerate(names)}
            if absent := [name for name in self.names if name not in place]:
                raise ValueError(
                    f"X lacks {_listed(absent)}, which the model was fitted on; it has "
                    f"{_listed(names)}. Add or rename the column; fill it with NaN if unknown."
                )
            return table.iloc[:, [place[name] for name in self.names]]
        if table.shape[1] != len(self.names):
            raise ValueError(
                f"X has {table.shape[1]} features, but model is expecting {len(self.names)} "
                f"features as input. Pass the columns {_listed(self.names)}, in that order."
            )
        return table

    def _numbers(self, column: int, values: Any) -> Any:
        if column in self.empty:
            return np.nan
        try:
            if values.dtype.kind not in "mMc":  # NumPy would turn these into floats unasked
                return to_floats(values)
        except (TypeError, ValueError):
            pass
        name = self.names[column]
        texts = list(dict.fromkeys(map(str, pd.Series(values).dropna())))
        raise ValueError(
            f"Column {name!r} held numbers when the model was fitted, but now holds "
            f"{_listed(texts)}. Pass numbers, with NaN for those that are missing.\n"
            f"{suspect_columns.spelling_complaint(texts, name) or ''}".strip()
        )

    def _category_codes(self, column: int, values: Any) -> Any:
        if isinstance(values, pd.Series):  # look each different value up once
            codes, different = _factorize(values)
            return np.array([*self._category_codes(column, different.tolist()), np.nan])[codes]
        positions = self._positions[column]
        return [
            positions[value] if value in positions else self._unseen(column, value)
            for value in values
        ]

    def _unseen(self, column: int, value: Any) -> float:
        """Try other spellings. A new category counts as missing, but 1 for "1" is a mistake."""
        is_text, spellings = isinstance(value, str), self._spellings[column]
        if is_text:
            key = category_key(value)
            for spelling in (key, key.lower(), key.upper(), key.title()):
                if spelling in spellings:
                    return spellings[spelling]
        categories = list(self._positions[column])
        if pd.isna(value) or any(isinstance(known, str) == is_text for known in categories):
            return np.nan
        raise ValueError(
            f"Column {self.names[column]!r} held the categories {_listed(categories)} when the "
            f"model was fitted, but now holds {'the text' if is_text else 'the value'} {value!r}. "
            "Write the categories as they were written then."
        )


@dataclass(frozen=True, eq=False)
class Encoded:
    """Rows that are checked and encoded already, so that many fits can share that work."""

    features: Features
    numbers: np.ndarray

    @property
    def shape(self) -> tuple[int, ...]:
        return self.numbers.shape


def as_table(X: Any) -> Table:
    """X as a DataFrame or a 2-D array, with at least one row and one column."""
    table: Table
    if isinstance(X, pd.DataFrame):
        table = X
    elif type(X) is not np.ndarray and nw.dependencies.is_into_dataframe(X):
        table = _as_pandas(nw.from_native(X, eager_only=True))
    else:
        table = _as_array(X)
    if 0 in table.shape:
        raise ValueError(
            f"X is empty: it has {table.shape[0]} row(s) and {table.shape[1]} feature(s) (shape="
            f"{table.shape}) while a minimum of 1 is required. Check the step that filtered it."
        )
    return table


def to_floats(values: Any) -> np.ndarray:
    """A Series or array as float64, with NaN for every kind of missing value."""
    try:
        return np.asarray(values, dtype=np.float64)
    except (TypeError, ValueError):  # pd.NA has no float
        return np.where(pd.isna(values), np.nan, np.asarray(values, object)).astype(np.float64)


def _as_pandas(frame: nw.DataFrame[Any]) -> pd.DataFrame:
    """Another library's DataFrame, column by column, since polars' to_pandas needs pyarrow."""
    columns: dict[str, Any] = {}
    for name, dtype in frame.schema.items():
        column = frame[name]
        if dtype in (nw.String, nw.Categorical, nw.Enum):
            # One Python string for each different value is far quicker than one for each row.
            texts = column.cast(nw.String)
            different = texts.drop_nulls().unique().sort().to_list()
            places = texts.replace_strict(different, list(range(len(different)))).cast(nw.Int32)
            words = pd.Series(pd.Categorical.from_codes(places.fill_null(-1).to_numpy(), different))
            columns[name] = words.astype(object) if dtype == nw.String else words
        else:
            columns[name] = column.to_list() if dtype.is_nested() else column.to_numpy()
    return pd.DataFrame(columns, copy=False)


def _as_array(X: Any) -> np.ndarray:
    array = X if type(X) is np.ndarray else _convert_to_array(X)
    if array.ndim == 1 and array.size:
        raise ValueError(
            "X must be a table of rows and columns, but it has one dimension. Reshape your data: "
            "np.reshape(X, (-1, 1)) makes one column, and np.reshape(X, (1, -1)) one row."
        )
    if array.ndim > 2:
        raise ValueError(
            f"X must be a table of rows and columns, but its shape is {array.shape}. "
            "Flatten each row: X = np.reshape(X, (len(X), -1))"
        )
    if array.ndim < 2:
        return np.empty((0, 0))
    kind = array.dtype.kind
    if kind in "mMc":
        what = "Complex data" if kind == "c" else "Dates and durations"
        raise ValueError(f"{what} not supported: X holds {array.dtype}. Convert to real numbers.")
    if kind not in "biuf":
        return array.astype(object, copy=False)
    # Compiled code reads neither half nor extended precision, nor a foreign byte order.
    return array if array.dtype.isnative and array.dtype.char not in "eg" else array.astype(float)


def _convert_to_array(X: Any) -> np.ndarray:
    if isinstance(X, pd.Series):
        raise ValueError(
            "X must be a table, but it is a Series. Double the brackets: table[['name']] keeps "
            "one column as a table, and table.iloc[[0]] keeps one row."
        )
    if hasattr(X, "toarray"):
        if (n_cells := np.prod(X.shape, dtype=float)) > MAX_SPARSE_CELLS:
            raise ValueError(
                f"X is a sparse matrix of {n_cells:,.0f} cells, and the limit is "
                f"{MAX_SPARSE_CELLS:,}. Keep fewer columns, or pass text without one-hot encoding."
            )
        return X.toarray()
    if isinstance(X, np.ma.MaskedArray):
        return np.where(np.ma.getmaskarray(X), np.nan, X.data)
    try:
        array = np.asarray(X)
    except ValueError:
        raise ValueError(
            "The rows of X differ in length. Give each a value for every column, or np.nan."
        ) from None
    if array.ndim == 0 or (array.ndim == 1 and array.size and isinstance(array[0], dict)):
        raise TypeError(
            f"X must be a DataFrame, an array or a list of rows, not this {type(X).__name__}. "
            "pd.DataFrame(...) makes a table from dictionaries, and pd.read_csv(...) from a file."
        )
    # Beside text, NumPy turns numbers into text as well.
    return np.asarray(X, dtype=object) if array.dtype.kind in "US" else array


def _plain_numbers(table: Table) -> np.ndarray | None:
    """The table as an array, if it holds numbers that need no conversion column by column."""
    if isinstance(table, np.ndarray):
        return None if table.dtype == object else table
    if len(table) > _FEW_ROWS:  # a mix of types would come out as millions of Python objects
        plain = all(isinstance(dtype, np.dtype) and dtype.kind in "biuf" for dtype in table.dtypes)
        return table.to_numpy(dtype=np.float64) if plain else None
    array = table.to_numpy()
    return array.astype(np.float64, copy=False) if array.dtype.kind in "biuf" else None


def _columns(table: Table) -> Any:
    if isinstance(table, np.ndarray):
        return table.T
    if len(table) <= _FEW_ROWS:
        return table.to_numpy(dtype=object).T
    return (values for _, values in table.items())


def _factorize(values: pd.Series) -> tuple[np.ndarray, Any]:
    """Each row's position among the different values, or -1 if missing; and those values."""
    if getattr(values.dtype, "storage", None) == "python":  # a third quicker as plain objects
        return pd.factorize(np.asarray(values))
    return values.factorize(sort=values.dtype == "category")


def _empty_columns(table: Table) -> tuple[int, ...]:
    cells: Any = getattr(table, "iloc", table)
    suspects = np.flatnonzero(pd.isna(cells[0])).tolist()
    return tuple(column for column in suspects if pd.isna(cells[:, column]).all())


def _unique_names(frame: pd.DataFrame) -> tuple[str, ...]:
    names = tuple(map(str, frame.columns.tolist()))
    if len(set(names)) < len(names):
        repeated = [name for name, count in Counter(names).items() if count > 1]
        raise ValueError(
            f"X has more than one column called {_listed(repeated)}. Rename them, or keep the "
            "first:\n    X = X.loc[:, ~X.columns.astype(str).duplicated()]"
        )
    return names


def _learn_categories(frame: pd.DataFrame, footnote: str) -> tuple[tuple[Any, ...] | None, ...]:
    """The categories of each column. All faulty columns are reported at once, to save reruns."""
    categories: list[tuple[Any, ...] | None] = [None] * frame.shape[1]
    complaints = []
    for column, (label, dtype) in enumerate(zip(frame.columns.tolist(), frame.dtypes, strict=True)):
        if dtype.kind not in "biuf":
            try:
                categories[column] = _column_categories(label, frame.iloc[:, column])
            except ValueError as complaint:
                complaints.append(str(complaint))
    if complaints:
        more = f"\n\n... and {len(complaints) - 5} more columns." if len(complaints) > 5 else ""
        raise ValueError("\n\n".join(complaints[:5]) + more + footnote)
    return tuple(categories)


def _column_categories(label: Any, values: pd.Series) -> tuple[Any, ...] | None:
    kind = infer_dtype(values, skipna=True)
    if kind in NUMBER_KINDS:
        return None
    if complaint := suspect_columns.time_complaint(label, kind):
        raise ValueError(complaint)
    try:
        codes, different = _factorize(values)
    except TypeError:
        raise ValueError(
            suspect_columns.drop_advice(label, "holds lists or the like, not one value a row")
        ) from None
    categories = different.tolist()
    if kind == "complex":
        complaint = suspect_columns.drop_advice(label, "holds complex numbers, which have no order")
    elif kind != "categorical":  # the category dtype is a promise that these are categories
        if not any(isinstance(category, str) for category in categories) and all(
            infer_dtype([category]) in NUMBER_KINDS for category in categories
        ):
            return None  # True beside 2.5, or nothing but gaps
        counts = np.bincount(codes + 1)[1:]
        commonest_last = (categories[code] for code in np.argsort(-counts, kind="stable")[::-1])
        kept = set({category_key(each): each for each in commonest_last}.values())
        categories = [each for each in categories if each in kept]
        complaint = suspect_columns.text_complaint(label, categories, int(counts.sum()))
        categories.sort(key=str)
    if complaint := complaint or suspect_columns.size_complaint(label, len(categories)):
        raise ValueError(complaint)
    return tuple(categories) or None


def _listed(values: Any) -> str:
    return ", ".join(map(repr, values[:8])) + (", ..." if len(values) > 8 else "")
