"""Find out whether several rows are about the same entity, such as a customer or a patient."""

import re
from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd

from gbt_teach.tables.preparing import is_text, named_like_an_id
from gbt_teach.tables.suspect_columns import MAX_CATEGORIES

FEWEST_NAMED, FEWEST_UNNAMED = 10, 20  # entities; a column with fewer values is a category
PAIRS_TO_COMPARE = 1000
_PERSON = re.compile(
    r"(customer|client|user|patient|subject|participant|person|student|employee|member|account)"
    r"[\W_]?(id|no\.?|nr|number|code|name|key)?|e-?mail( address)?",
    re.IGNORECASE,
)


def number_entities(keys: pd.DataFrame) -> np.ndarray:
    """The same number for rows that agree in every column. A row of gaps stands alone."""
    codes = pd.factorize(pd.util.hash_pandas_object(keys, index=False))[0]
    return np.where(keys.isna().all(axis=1), len(keys) + np.arange(len(keys)), codes)


def find_entities(table: pd.DataFrame, target: Any) -> list[Any]:
    """The column that says whom each row is about, or the columns that do so together, or []."""
    codes = pd.DataFrame({name: pd.factorize(column)[0] for name, column in table.items()})
    sizes, filled = (codes.max() + 1).to_dict(), (codes >= 0).sum().to_dict()
    others = [name for name in table if name != target]
    repeating = [name for name in others if FEWEST_NAMED <= sizes[name] < 0.98 * filled[name]]
    ranks = {}
    for name in repeating:
        if table[name].dtype.kind == "M" or filled[name] < len(table) / 2:
            continue
        is_id = _looks_like_ids(table[name])
        fixed = [other for other in _fixed_by(table[name], codes, table) if other != name]
        # A town fixes its county and region, and is still a category. An entity has few rows, or
        # amounts of its own, such as an age; or it fixes the answer.
        has_amounts = any(not is_text(table[other]) and sizes[other] >= 8 for other in fixed)
        signs = (len(fixed) >= 2) + has_amounts + (sizes[name] >= len(table) / 10)
        described = signs >= 2 and (len(fixed) >= 2 or is_text(table[name]))
        telling = target in fixed and (len(fixed) >= 2 or sizes[name] ** 2 >= len(table))
        if is_id or (sizes[name] >= FEWEST_UNNAMED and (described or telling)):
            # Customers hold their orders, so the larger entity keeps both on one side.
            ranks[name] = (target not in fixed, not fixed, not is_id, sizes[name])
    if ranks:
        return [min(ranks, key=lambda name: ranks[name])]

    # With no id at all, an age and an income that recur together still give a customer away.
    varied, random = sorted(repeating, key=lambda name: -sizes[name])[:5], np.random.default_rng(0)
    for names in [*map(list, combinations(varied, 2)), others]:
        # Numbered in order of their values, so that a target that neighbours share is not fixed.
        entities = table.groupby(names, dropna=False, observed=True).ngroup()
        if entities.nunique() < 0.8 * len(table) and _fixed_by(entities, codes[[target]], table):
            by_chance = len(set(number_entities(codes[names].apply(random.permutation))))
            if by_chance > max(1.2 * entities.nunique(), 0.6 * len(table)):
                return names
    return []


def _looks_like_ids(column: pd.Series) -> bool:
    if named_like_an_id(column.name) or _PERSON.fullmatch(str(column.name)):
        return True
    if not is_text(column) or column.nunique() < FEWEST_UNNAMED:
        return False
    are_codes = all(re.fullmatch(r"\D*\d{3,}", str(value)) for value in column.dropna().unique())
    return are_codes or column.nunique() > max(MAX_CATEGORIES, len(column) / 10)


def _fixed_by(key: pd.Series, codes: pd.DataFrame, table: pd.DataFrame) -> list[Any]:
    """The columns that stay the same between rows with one key, but not from a key to the next.

    For numbers, the next key is the next larger. So a band of ages is not fixed by the age.
    """
    shuffled = np.random.default_rng(0).permutation(np.flatnonzero(key.notna()))
    places = pd.factorize(key.iloc[shuffled], sort=not is_text(key))[0]
    rows, same_key = shuffled[np.argsort(places, kind="stable")], np.diff(np.sort(places)) == 0
    if same_key.sum() < max(10, len(key) / 10) or same_key.all():
        return []

    def changes(pairs: np.ndarray) -> np.ndarray:
        some = pairs[:: 1 + len(pairs) // PAIRS_TO_COMPARE]
        return (codes.to_numpy()[rows[some]] != codes.to_numpy()[rows[some + 1]]).mean(axis=0)

    within, between = changes(np.flatnonzero(same_key)), changes(np.flatnonzero(~same_key))
    fixed = codes.columns[(between > 0.15) & (within < 0.1 * between)]
    return [name for name in fixed if is_text(key) or not _restates(table[name].iloc[rows])]


def _restates(values: pd.Series) -> bool:
    """Does it only rise or only fall with the key, as a year of birth does with an age?"""
    if is_text(values):
        return False
    return values.dropna().is_monotonic_increasing or values.dropna().is_monotonic_decreasing
