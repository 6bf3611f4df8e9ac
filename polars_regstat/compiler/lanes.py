"""What the names in `kernels/lanes.py` mean to Numba: a type for sixteen doubles at once."""

from typing import Any

import numba
from llvmlite import ir
from numba.extending import intrinsic, models, register_model

from polars_regstat.kernels.lanes import LANES

_VECTOR = ir.VectorType(ir.DoubleType(), LANES)


class _LanesType(numba.types.Type):  # type: ignore[misc]
    def __init__(self) -> None:
        super().__init__(name="RegstatLanes")


class _LanesModel(models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, kind: Any) -> None:
        super().__init__(manager, kind, _VECTOR)


register_model(_LanesType)(_LanesModel)
_lanes, _address, _float = _LanesType(), numba.int64, numba.float64
_FUSED = ("contract",)


def _shuffled(builder: Any, vector: Any, picks: list[int]) -> Any:
    mask = ir.Constant(ir.VectorType(ir.IntType(32), len(picks)), picks)
    return builder.shuffle_vector(vector, vector, mask)


def _load(_: Any, address: Any) -> Any:
    def generate(_context: Any, builder: Any, _signature: Any, given: Any) -> Any:
        return builder.load(builder.inttoptr(given[0], _VECTOR.as_pointer()), align=8, typ=_VECTOR)

    return _lanes(_address), generate


def _store(_: Any, address: Any, values: Any) -> Any:
    def generate(context: Any, builder: Any, _signature: Any, given: Any) -> Any:
        builder.store(given[1], builder.inttoptr(given[0], _VECTOR.as_pointer()), align=8)
        return context.get_dummy_value()

    return numba.void(_address, _lanes), generate


def _prefetch(_: Any, address: Any) -> Any:
    def generate(context: Any, builder: Any, _signature: Any, given: Any) -> Any:
        pointer, number = builder.inttoptr(given[0], ir.IntType(8).as_pointer()), ir.IntType(32)
        kind = ir.FunctionType(ir.VoidType(), [pointer.type, number, number, number])
        function = builder.module.declare_intrinsic("llvm.prefetch.p0", fnty=kind)
        builder.call(function, [pointer, number(0), number(2), number(1)])  # read, near, data
        return context.get_dummy_value()

    return numba.void(_address), generate


def _spread(_: Any, value: Any) -> Any:
    def generate(_context: Any, builder: Any, _signature: Any, given: Any) -> Any:
        first = builder.insert_element(ir.Constant(_VECTOR, None), given[0], ir.IntType(32)(0))
        return _shuffled(builder, first, [0] * LANES)

    return _lanes(_float), generate


def _multiply_add(_: Any, a: Any, b: Any, c: Any) -> Any:
    def generate(_context: Any, builder: Any, _signature: Any, given: Any) -> Any:
        return builder.fadd(builder.fmul(*given[:2], flags=_FUSED), given[2], flags=_FUSED)

    return _lanes(_lanes, _lanes, _lanes), generate


def _binary(instruction: str) -> Any:
    def typed(_: Any, a: Any, b: Any) -> Any:
        def generate(_context: Any, builder: Any, _signature: Any, given: Any) -> Any:
            return getattr(builder, instruction)(*given, flags=_FUSED)

        return _lanes(_lanes, _lanes), generate

    return intrinsic(typed)


def _where_positive(_: Any, test: Any, a: Any, b: Any) -> Any:
    def generate(_context: Any, builder: Any, _signature: Any, given: Any) -> Any:
        positive = builder.fcmp_ordered(">", given[0], ir.Constant(_VECTOR, None))
        return builder.select(positive, *given[1:])

    return _lanes(_lanes, _lanes, _lanes), generate


def _total(_: Any, values: Any) -> Any:
    def generate(_context: Any, builder: Any, _signature: Any, given: Any) -> Any:
        vector, size = given[0], LANES
        while size > 1:
            size //= 2
            halves = (_shuffled(builder, vector, list(range(at, at + size))) for at in (0, size))
            vector = builder.fadd(*halves)
        return builder.extract_element(vector, ir.IntType(32)(0))

    return _float(_lanes), generate


load, store = intrinsic(_load), intrinsic(_store)  # at an address
prefetch = intrinsic(_prefetch)  # a hint: any address is safe
spread = intrinsic(_spread)  # one value in every lane
multiply_add = intrinsic(_multiply_add)  # a * b + c
plus, minus, times, over = map(_binary, ("fadd", "fsub", "fmul", "fdiv"))
where_positive = intrinsic(_where_positive)  # a where the test is above 0, else b
total = intrinsic(_total)
