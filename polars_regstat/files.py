"""Finding files, and writing one so that a failure leaves the old one whole."""

import glob
import os
import shutil
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from polars_regstat.errors import MissingFileError, RegstatError

PathLike = str | os.PathLike[str]


def matching(pattern: PathLike) -> list[Path]:
    """The file of that name or else the files that match it as a glob, each of them once."""
    whole = Path(pattern).expanduser()
    names = [whole] if whole.exists() else sorted(glob.glob(str(whole), recursive=True))  # noqa: PTH207
    paths = {Path(name).resolve(): Path(name) for name in names if Path(name).is_file()}
    if not paths:
        raise MissingFileError(f"there is no file {str(pattern)!r}")
    return list(paths.values())


def writable(path: PathLike) -> Path:
    """The file that `path` names, once it is clear that a file can stand there."""
    target = Path(path).expanduser().resolve()
    if not target.parent.is_dir():
        raise RegstatError(f"cannot write {str(path)!r}: its folder does not exist")
    if target.is_dir():
        raise RegstatError(f"cannot write {str(path)!r}: it is a folder")
    return target


@contextmanager
def replacing(path: PathLike) -> Iterator[Path]:
    """Give a path to write to; it takes the place of `path` only if the block succeeds."""
    target = writable(path)
    draft = target.with_name(f".{uuid.uuid4().hex}{target.suffix}")
    try:
        draft.touch()
        if target.exists():
            shutil.copymode(target, draft)
        yield draft
        with draft.open("rb+") as written:
            os.fsync(written.fileno())
        try:
            draft.replace(target)
        except PermissionError as error:  # Windows replaces no file that a program has open
            raise PermissionError(
                f"cannot replace {str(path)!r}; close the file if another program has it open, "
                "and check that you may change it"
            ) from error
    finally:
        draft.unlink(missing_ok=True)
