"""Scratch memory for a kernel. It starts as zeros, and lasts until the kernel returns."""

import numpy as np

from polars_regstat.kernels.arrays import Bools, Floats, Ints
from polars_regstat.kernels.language import (
    array_at,
    c_function,
    floats_at,
    inlined,
    ints_at,
    pointer_to,
)
from polars_regstat.kernels.signatures import Room

_calloc, _free = c_function("calloc"), c_function("free")
_bools_at = pointer_to(np.bool_)
_HEADER = 16  # bytes before a block, which start with the address of the previous block


@inlined
def take(room: Room, size: int) -> int:
    """The address of so many bytes."""
    block: int = _calloc(_HEADER + size, 1)
    if block == 0:
        raise MemoryError
    ints_at(block)[0] = ints_at(room)[0]
    ints_at(room)[0] = block
    return block + _HEADER


@inlined
def free_all(room: int) -> None:
    block = ints_at(room)[0]
    while block:
        previous = ints_at(block)[0]
        _free(block)
        block = previous


@inlined
def floats(room: Room, count: int) -> Floats:
    array: Floats = array_at(floats_at(take(room, 8 * count)), count)
    return array


@inlined
def matrix(room: Room, rows: int, columns: int) -> Floats:
    array: Floats = array_at(floats_at(take(room, 8 * rows * columns)), (rows, columns))
    return array


@inlined
def aligned_matrix(room: Room, rows: int, columns: int) -> Floats:
    """Each row starts on a cache line, and so may be longer than was asked."""
    length, address = (columns + 7) // 8 * 8, take(room, 8 * rows * (columns + 7) + 64)
    array: Floats = array_at(floats_at(address + -address % 64), (rows, length))
    return array


@inlined
def ints(room: Room, count: int) -> Ints:
    array: Ints = array_at(ints_at(take(room, 8 * count)), count)
    return array


@inlined
def bools(room: Room, count: int) -> Bools:
    array: Bools = array_at(_bools_at(take(room, count)), count)
    return array
