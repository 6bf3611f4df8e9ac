"""Print the glossary from the code: python docs/make_glossary.py > docs/columns.md"""

from polars_regstat.catalogue import DECLARED, OF_MODEL
from polars_regstat.columns import FLAGS, GLOSSARY, STATUSES
from polars_regstat.status import Status

SCHEMAS = {name: entry.schema for name, entry in DECLARED.items() if entry not in OF_MODEL}


def section(title: str, lead: str, header: list[str], rows: list[list[str]]) -> None:
    print(f"\n## {title}\n\n{lead}\n")
    for row in (header, ["---"] * len(header), *([f"`{name}`", *rest] for name, *rest in rows)):
        print(f"| {' | '.join(row)} |")


print(
    "# Columns\n\nEvery interface gives the same columns. `docs/make_glossary.py` writes this page."
)
section(
    "Tables",
    "Keys, or the input's columns, come first; then `response` if there are several.",
    ["Table", "Columns"],
    [[name, ", ".join(f"`{column}`" for column in schema)] for name, schema in SCHEMAS.items()],
)
section(
    "Glossary",
    "What is undefined is null, never 0, 1 or NaN. w is the row's weight, or 1.",
    ["Column", "Type", "Meaning"],
    [[name, str(column.dtype), column.meaning] for name, column in GLOSSARY.items()],
)
section(
    "Statuses",
    "`fit_status` is the first of these that applies.",
    ["Status", "Meaning"],
    [[status.name, STATUSES[status.name]] for status in sorted(Status)],
)
section(
    "Flags",
    "See [assumptions](assumptions.md).",
    ["Flag", "Meaning"],
    list(map(list, FLAGS.items())),
)
