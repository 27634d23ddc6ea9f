"""Step 2, prepare: learn once how columns become features, and replay that on any new rows."""

import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from gbt_teach.tables.spelling import as_text, category_key
from gbt_teach.tables.suspect_columns import MAX_CATEGORIES

_ID_NAME = re.compile(r"(^|[\W_])(?i:id|uuid)$|^(?i:id)[\W_]|[a-z](Id|ID)$")


@dataclass(frozen=True)
class Preparation:
    """The `features` that are made of each column, and the `categories` of each text column."""

    features: dict[Any, list[str]]
    categories: dict[Any, list[str]]

    @classmethod
    def learn(cls, table: pd.DataFrame, features: dict[Any, list[str]]) -> "Preparation":
        """The target plays no part in this, so it may look at the test rows too."""
        categories = {}
        for name in features:
            if is_text(table[name]):
                counts = Counter(map(as_text, table[name].dropna().tolist()))
                categories[name] = sorted(dict(counts.most_common(MAX_CATEGORIES)))
        return cls(features, categories)

    def apply(self, table: pd.DataFrame) -> pd.DataFrame:
        """What a tree sees of the table: numbers and categories."""
        made: dict[str, Any] = {}
        for name, wanted in self.features.items():
            column = table[name]
            if name in self.categories:
                categories = pd.Index(self.categories[name])
                parts: list = [pd.Categorical.from_codes(positions(column, categories), categories)]
            elif column.dtype.kind == "M":
                days = (column - pd.Timestamp("1970-01-01")) / pd.Timedelta(days=1)
                parts = [days, column.dt.month, column.dt.day_of_week, column.dt.hour]
            else:
                parts = [column.astype(float).replace([np.inf, -np.inf], np.nan)]
            named = dict(zip(feature_names(column), parts, strict=True))
            made |= {feature: named[feature] for feature in wanted}
        return pd.DataFrame(made, table.index)


def feature_names(column: pd.Series) -> list[str]:
    """A date becomes four features, and any other column one."""
    if column.dtype.kind != "M":
        return [str(column.name)]
    return [f"{column.name} ({part})" for part in ("days", "month", "weekday", "hour")]


def positions(column: pd.Series, categories: Iterable[Any]) -> np.ndarray:
    """Each value's place among the categories, however it is spelt; -1 for a gap or a new one."""
    exact = {as_text(category): place for place, category in enumerate(categories)}
    loose = {category_key(text): place for text, place in exact.items()}
    codes, different = pd.factorize(column)
    texts = map(as_text, different)
    return np.array([*(exact.get(t, loose.get(category_key(t), -1)) for t in texts), -1])[codes]


def is_text(column: pd.Series) -> bool:
    """Does the column hold categories, and neither numbers nor dates?"""
    return column.dtype.kind not in "iufM"


def named_like_an_id(name: Any) -> bool:
    """Such as "id", "customer_id" or "PassengerId"."""
    return bool(_ID_NAME.search(str(name)))
