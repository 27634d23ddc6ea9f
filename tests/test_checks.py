import numpy as np
import pandas as pd
import pytest

from gbt_teach.checks import holds_classes


@pytest.mark.parametrize(
    ("y", "expected"),
    [
        (["a", "b", None], True),
        ([0, 1, 1], True),
        ([True, False, pd.NA], True),
        (pd.Series([1.5, 20, 30], dtype="category"), True),
        (np.tile([1.0, 2, 3, np.nan], 5), True),
        (np.tile([[1], [2], [3]], (5, 1)), True),
        ([10, 20, 20, 30, 40, 60], False),
        ([3] * 20, False),
        (np.tile([0.5, 1.5], 50), False),
        (np.tile(np.arange(11), 50), False),
    ],
)
def test_classes_are_told_from_amounts(y, expected):
    assert holds_classes(y) is expected
