"""The `regstat` command, and the files that it reads."""

from polars_regstat.cli.command import main, run

__all__ = ["main", "run"]
