"""Follow an error's advice as a user would: paste a call, and run it."""

import pytest

from gbt_teach import read_table, study


def offered(function, *arguments, cause, **keywords):
    """The calls that the error offers, each as a function that runs it."""
    with pytest.raises(ValueError, match=cause) as error:
        function(*arguments, **keywords)
    report = getattr(function, "__self__", None)
    names = {"read_table": read_table, "study": study, "report": report, "table": arguments[0]}
    lines = [line.strip() for line in str(error.value).splitlines() if line.startswith("    ")]
    return [lambda line=line: eval(line, names) for line in lines]
