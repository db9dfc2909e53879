"""Packs: 64 bytes of numbers (8 doubles or 16 floats) that a kernel treats as one value.

A pack lives in vector registers, and `+`, `-` and `*` act on all its lanes at once, so a kernel reads like
scalar code and still fills the processor. A complex pack is a real and an imaginary vector. In memory,
real packs are the rows of a (count, lanes) array, and complex packs those of a (count, 2, lanes) array.

numba's cache does not see edits to this file: delete `__pycache__` after changing it.
"""

import operator
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, models, overload, register_model

_FUSE = ["contract"]


class Pack(types.Type):
    def __init__(self, precision: Any, parts: int) -> None:
        self.precision, self.parts, self.lanes = precision, parts, 512 // precision.bitwidth
        self.vector = ir.VectorType(ir.DoubleType() if self.lanes == 8 else ir.FloatType(), self.lanes)
        super().__init__(f"Pack({precision}, {parts})")

    def join(self, builder: Any, vectors: list[Any]) -> Any:
        value = ir.ArrayType(self.vector, self.parts)(ir.Undefined)
        for part, vector in enumerate(vectors):
            value = builder.insert_value(value, vector, part)
        return value

    def split(self, context: Any, builder: Any, value: Any, kind: Any) -> list[Any]:
        """Return the vectors of a pack, or of a number copied into every lane."""
        if isinstance(kind, Pack):
            return [builder.extract_value(value, part) for part in range(kind.parts)]
        numbers = [builder.extract_value(value, part) for part in (0, 1)] if _parts(kind) == 2 else [value]
        first_lane = ir.VectorType(ir.IntType(32), self.lanes)(None)
        vectors = []
        for number in numbers:
            number = context.cast(builder, number, _precision(kind), self.precision)
            vector = builder.insert_element(self.vector(None), number, ir.IntType(32)(0))
            vectors.append(builder.shuffle_vector(vector, vector, first_lane))
        return vectors

    def addresses(self, context: Any, builder: Any, kinds: Any, arguments: list[Any]) -> list[Any]:
        """Return where the vectors lie of the pack that the first two arguments, an array and a row, name."""
        data = context.make_array(kinds[0])(context, builder, arguments[0]).data
        row = context.cast(builder, arguments[1], kinds[1], types.intp)
        start = builder.gep(data, [builder.mul(row, row.type(self.parts * self.lanes))])
        starts = [builder.gep(start, [row.type(part * self.lanes)]) for part in range(self.parts)]
        return [builder.bitcast(start, self.vector.as_pointer()) for start in starts]


@register_model(Pack)
class _PackModel(models.PrimitiveModel):
    def __init__(self, manager: Any, pack: Pack) -> None:
        super().__init__(manager, pack, ir.ArrayType(pack.vector, pack.parts))


def _parts(kind: Any) -> int:
    return kind.parts if isinstance(kind, Pack) else 1 + isinstance(kind, types.Complex)


def _precision(kind: Any) -> Any:
    return getattr(kind, "underlying_float", kind)


@intrinsic
def load(typing: Any, array: Any, row: Any) -> Any:
    """Return pack number `row` of `array`; from a plain vector, that number in every lane."""
    pack = Pack(_precision(array.dtype), array.ndim - 1 or _parts(array.dtype))

    def emit(context: Any, builder: Any, signature: Any, arguments: list[Any]) -> Any:
        if array.ndim == 1:
            data = context.make_array(array)(context, builder, arguments[0]).data
            number = builder.load(builder.gep(data, [context.cast(builder, arguments[1], row, types.intp)]))
            return pack.join(builder, pack.split(context, builder, number, array.dtype))
        addresses = pack.addresses(context, builder, signature.args, arguments)
        return pack.join(builder, [builder.load(address, align=4) for address in addresses])

    return pack(array, row), emit


@intrinsic
def store(typing: Any, array: Any, row: Any, value: Any) -> Any:
    """Write a pack, or one number in every lane, as pack number `row` of `array`."""
    pack = Pack(array.dtype, array.ndim - 1)

    def emit(context: Any, builder: Any, signature: Any, arguments: list[Any]) -> None:
        vectors = [*pack.split(context, builder, arguments[2], value), pack.vector(None)]
        for vector, address in zip(vectors, pack.addresses(context, builder, signature.args, arguments), strict=False):
            builder.store(vector, address, align=4)

    return types.none(array, row, value), emit


def _operation(formula: Callable[..., list[Any]], parts: int | None = None) -> Any:
    """Make an operation on two operands, at least one a pack, from a formula on their vectors."""

    @intrinsic
    def operation(typing: Any, left: Any, right: Any) -> Any:
        precision = (left if isinstance(left, Pack) else right).precision
        pack = Pack(precision, parts or max(_parts(left), _parts(right)))

        def emit(context: Any, builder: Any, signature: Any, arguments: list[Any]) -> Any:
            x, y = (pack.split(context, builder, *pair) for pair in zip(arguments, (left, right), strict=True))
            return pack.join(builder, formula(builder, x, y))

        return pack(left, right), emit

    return operation


def _add(builder: Any, x: list[Any], y: list[Any]) -> list[Any]:
    return [builder.fadd(a, b, flags=_FUSE) for a, b in zip(x, y, strict=False)] + x[len(y) :] + y[len(x) :]


def _subtract(builder: Any, x: list[Any], y: list[Any]) -> list[Any]:
    return _add(builder, x, [builder.fneg(vector) for vector in y])


def _multiply(builder: Any, x: list[Any], y: list[Any]) -> list[Any]:
    terms = [builder.fmul(a, b, flags=_FUSE) for a in x for b in y]
    if len(terms) < 4:
        return terms
    return _add(builder, terms[:2], [builder.fneg(terms[3]), terms[2]])


def _define(operators: list[Any], operation: Any) -> None:
    def choose(left, right):  # type: ignore[no-untyped-def]  # numba compares it with the lambda
        if isinstance(left, Pack) or isinstance(right, Pack):
            return lambda left, right: operation(left, right)
        return None

    for symbol in operators:
        overload(symbol)(choose)


_define([operator.add, operator.iadd], _operation(_add))
_define([operator.sub, operator.isub], _operation(_subtract))
_define([operator.mul, operator.imul], _operation(_multiply))


def _conjugate(builder: Any, x: list[Any]) -> list[Any]:
    return x[:1] + [builder.fneg(vector) for vector in x[1:]]


# Re(x·conj y), as a real pack; x + conj y; and x·conj y.
inner = _operation(lambda builder, x, y: _multiply(builder, x, _conjugate(builder, y))[:1], parts=1)
add_conjugate = _operation(lambda builder, x, y: _add(builder, x, _conjugate(builder, y)))
times_conjugate = _operation(lambda builder, x, y: _multiply(builder, x, _conjugate(builder, y)))


@intrinsic
def lane_sum(typing: Any, pack: Any) -> Any:
    """Return the sum of a pack's lanes, in double precision."""
    number = types.complex128 if pack.parts == 2 else types.float64

    def emit(context: Any, builder: Any, signature: Any, arguments: list[Any]) -> Any:
        sums = []
        for vector in pack.split(context, builder, arguments[0], pack):
            while (half := vector.type.count // 2) > 0:
                halves = [ir.VectorType(ir.IntType(32), half)(list(range(at, at + half))) for at in (0, half)]
                vector = builder.fadd(*(builder.shuffle_vector(vector, vector, lanes) for lanes in halves))
            total = builder.extract_element(vector, ir.IntType(32)(0))
            sums.append(context.cast(builder, total, pack.precision, types.float64))
        return cgutils.make_anonymous_struct(builder, sums) if pack.parts == 2 else sums[0]

    return number(pack), emit


@intrinsic
def mix(typing: Any, rows: Any, first: Any, factors: Any, at: Any) -> Any:
    """Return Σ_j rows[first + j] · (lane j of factors[at]), for real packs `rows` and complex packs `factors`."""
    real, pack = Pack(rows.dtype, 1), Pack(rows.dtype, 2)

    def emit(context: Any, builder: Any, signature: Any, arguments: list[Any]) -> Any:
        (start,) = real.addresses(context, builder, signature.args[:2], arguments[:2])
        parts = pack.addresses(context, builder, signature.args[2:], arguments[2:])
        parts = [builder.bitcast(part, pack.vector.element.as_pointer()) for part in parts]
        sums: list[list[Any]] = [[], []]  # two, so that neither waits for the other
        for lane in range(pack.lanes):
            place = [ir.IntType(32)(lane)]
            numbers = [builder.load(builder.gep(part, place)) for part in parts]
            factor = [real.split(context, builder, number, rows.dtype)[0] for number in numbers]
            term = _multiply(builder, [builder.load(builder.gep(start, place), align=4)], factor)
            sums[lane % 2] = _add(builder, sums[lane % 2], term)
        return pack.join(builder, _add(builder, *sums))

    return pack(rows, first, factors, at), emit


def packs(count: int, like: Any) -> Any:
    """In a kernel: return room for `count` packs of the kind of number that the array `like` holds."""


@overload(packs)
def _packs(count, like):  # type: ignore[no-untyped-def]
    pack = Pack(_precision(like.dtype), _parts(like.dtype))
    dtype, shape = np.dtype(str(pack.precision)).type, (2, pack.lanes)[2 - pack.parts :]
    return lambda count, like: np.empty((count, *shape), dtype)
