"""The names of an aggregate's predictors, which DuckDB does not tell the aggregate itself.

A subquery names its columns after their expressions, and a NULL of its row's type is a constant.
So a macro passes such a NULL, and the names are known when the query is bound.
"""

import re
from collections.abc import Sequence

_IDENTIFIER = r'(?:"(?:[^"]|"")*"|[^\W\d][\w$]*)'
_QUALIFIED = re.compile(rf"""('(?:[^']|'')*')|(?:{_IDENTIFIER}\.)*({_IDENTIFIER})""")
_TESTED = re.compile(r"\((.*) IS NULL\)(?:_\d+)*", re.DOTALL)


def carrier(parameters: Sequence[str]) -> str:
    """The SQL of that NULL. With `IS NULL`, a column's name is quoted, as it is in SQL."""
    tests = ", ".join(f"{parameter} IS NULL" for parameter in parameters)
    return f"cast_to_type(NULL, (SELECT _regstat_names FROM (SELECT {tests}) AS _regstat_names))"


def label_of(field: str) -> str:
    """The predictor behind one of its fields, without the names of tables."""
    tested = _TESTED.fullmatch(field)
    text = _QUALIFIED.sub(lambda part: part[1] or part[2], tested[1] if tested else field)
    if text.startswith('"') and re.fullmatch(_IDENTIFIER, text):
        return text[1:-1].replace('""', '"')
    return text
