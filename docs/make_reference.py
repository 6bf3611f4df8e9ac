"""Print the API reference from the docstrings: python docs/make_reference.py > docs/api.md"""

import inspect
from collections.abc import Callable

import polars_regstat as rs
from polars_regstat.polars_api.frames import FrameNamespace
from polars_regstat.polars_api.namespace import ExprNamespace

EXAMPLES = "\n\nExamples\n--------\n"


def described(thing: object) -> str:
    words, _, example = inspect.getdoc(thing).partition(EXAMPLES)
    return f"{words}\n\n```pycon\n{example}\n```" if example else words


def entry(name: str, function: Callable) -> None:
    bare = [
        parameter.replace(annotation=inspect.Parameter.empty)
        for parameter in inspect.signature(function).parameters.values()
        if parameter.name != "self"
    ]
    print(
        f"\n### {name}\n\n`{function.__name__}{inspect.Signature(bare)}`\n\n{described(function)}"
    )


def section(title: str, prefix: str, holder: type, *, inherited: bool = True) -> None:
    print(f"\n## {title}\n\n{described(holder)}")
    public = [pair for pair in inspect.getmembers(holder) if not pair[0].startswith("_")]
    public = [pair for pair in public if inherited or pair[0] in vars(holder)]
    for name, member in public:
        if isinstance(member, property):
            print(f"\n`{prefix}{name}`: {described(member)}")
    for name, member in public:
        if inspect.isfunction(member):
            entry(prefix + name, member)


print("# API reference\n\n`docs/make_reference.py` writes this page from the docstrings.")
print("`pl` is Polars, and `rs` is `polars_regstat`.\n\n## Functions")
exported = {name: getattr(rs, name) for name in rs.__all__}
for name, thing in exported.items():
    if inspect.isfunction(thing):
        entry(f"rs.{name}", thing)
entry("df.regstat.fit", FrameNamespace.fit)
entry("df.regstat.score", FrameNamespace.score)
section("Fit", "fit.", rs.Fit)
section("Scores", "scores.", rs.Scores, inherited=False)
section("Expressions", "regstat.", ExprNamespace)
print("\n## Errors\n")
for name, thing in exported.items():
    if inspect.isclass(thing) and issubclass(thing, Exception):
        print(f"- `rs.{name}`: {described(thing)}")
