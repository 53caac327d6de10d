"""Whole-vector arithmetic inside kernels.

Numba vectorises a loop over a short row poorly: it cannot know the length, nor that rows never overlap. These take
the length from a type instead, and hand LLVM vectors. Rows are contiguous.
"""

from collections.abc import Iterable
from typing import Any

lazy from llvmlite import ir
lazy from numba import types
lazy from numba.core import cgutils

from recsure._runtime.arrays import Array
from recsure._runtime.jit import intrinsic

LANES = 8  # rows of factors are padded with zeros to a multiple of this
SUM_LANES = 4  # six sums and two origins of so many float64 fit into the registers
ROUGH_LANES = 8  # and six sums of so many float32
Width = tuple[bool, ...]  # one member per LANES values: a tuple's length is part of its type


def width_of(rows: Array) -> Width:
    return (True,) * (rows.shape[1] // LANES)


def _row(context: Any, builder: Any, kind: Any, array: Any, length: int) -> Any:
    vector = ir.VectorType(context.get_data_type(kind.dtype), length)
    return builder.bitcast(context.make_array(kind)(context, builder, array).data, vector.as_pointer())


def _parts(context: Any, builder: Any, width: Any, *typed_rows: tuple[Any, Any]) -> list[list[Any]]:
    """For each run of LANES values, a pointer into each row. Whole rows would not fit into the registers."""
    rows = [_row(context, builder, kind, array, LANES) for kind, array in typed_rows]
    return [[builder.gep(row, [ir.IntType(32)(part)]) for row in rows] for part in range(len(width))]


def _splat(builder: Any, value: Any, length: int) -> Any:
    single = builder.insert_element(ir.VectorType(value.type, length)(None), value, ir.IntType(32)(0))
    return builder.shuffle_vector(single, single, ir.VectorType(ir.IntType(32), length)(None))


@intrinsic
def dot(typing: Any, a: Any, b: Any, width: Any) -> Any:
    """a · b, for rows of float32."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        total = ir.VectorType(ir.FloatType(), LANES)(None)
        for parts in _parts(context, builder, width, (a, arguments[0]), (b, arguments[1])):
            x, y = (builder.load(part, align=4) for part in parts)
            total = builder.fadd(total, builder.fmul(x, y, flags=["fast"]), flags=["fast"])
        kind = ir.FunctionType(ir.FloatType(), [ir.FloatType(), total.type])
        reduce = cgutils.get_or_insert_function(builder.module, kind, f"llvm.vector.reduce.fadd.v{LANES}f32")
        return builder.call(reduce, [ir.FloatType()(0), total], fastmath=["fast"])

    return types.float32(a, b, width), generate


@intrinsic
def blend(typing: Any, keep: Any, target: Any, factor: Any, source: Any, width: Any) -> Any:
    """target = keep · target + factor · source, for rows of float32."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        scales = [_splat(builder, scale, LANES) for scale in arguments[0:4:2]]
        for parts in _parts(context, builder, width, (target, arguments[1]), (source, arguments[3])):
            terms = [
                builder.fmul(scale, builder.load(part, align=4), flags=["fast"])
                for scale, part in zip(scales, parts, strict=True)
            ]
            builder.store(builder.fadd(*terms, flags=["fast"]), parts[0], align=4)

    return types.void(types.float32, target, types.float32, source, width), generate


@intrinsic
def add_gram(typing: Any, gram: Any, rows: Any, count: Any, top: Any, left: Any, width: Any) -> Any:
    """gram += Σ row · rowᵀ over the first `count` rows, in the square of LANES × LANES that starts at (top, left).

    Both tables hold float32. The square stays in the registers while the rows pass.
    """

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        vector, stride = ir.VectorType(ir.FloatType(), LANES), ir.IntType(64)(len(width) * LANES)
        target, source = (context.make_array(signature.args[n])(context, builder, arguments[n]).data for n in (0, 1))
        count, top, left = arguments[2:5]

        def cell(table: Any, row: Any, column: Any) -> Any:
            return builder.gep(table, [builder.add(builder.mul(row, stride), column)])

        def run(table: Any, row: Any) -> Any:
            return builder.bitcast(cell(table, row, left), vector.as_pointer())

        lines = [builder.add(top, top.type(lane)) for lane in range(LANES)]
        totals = [cgutils.alloca_once_value(builder, vector(None)) for _ in lines]
        with cgutils.for_range(builder, count) as loop:
            values = builder.load(run(source, loop.index), align=4)
            for line, total in zip(lines, totals, strict=True):
                factor = _splat(builder, builder.load(cell(source, loop.index, line)), LANES)
                product = builder.fmul(factor, values, flags=["contract"])
                builder.store(builder.fadd(builder.load(total), product, flags=["contract"]), total)
        for line, total in zip(lines, totals, strict=True):
            place = run(target, line)
            builder.store(builder.fadd(builder.load(place, align=4), builder.load(total)), place, align=4)

    return types.void(gram, rows, types.int64, types.int64, types.int64, width), generate


@intrinsic
def add_moments(typing: Any, rows: Any, row: Any, weight: Any, value: Any) -> Any:
    """rows[row] += (1, weight, weight · value, weight · value²), for rows of four float64."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        place = builder.gep(_row(context, builder, rows, arguments[0], 4), [arguments[1]])
        kind, value = place.type.pointee, _splat(builder, arguments[3], 4)
        constant, linear, square = (
            builder.insert_element(kind([float(lane == 1), 0.0, 0.0, 0.0]), arguments[2], ir.IntType(32)(lane))
            for lane in (1, 2, 3)
        )
        terms = square
        for coefficient in (linear, constant):  # Horner's rule. It adds only zeros, so fusing changes no bit
            terms = builder.fadd(builder.fmul(terms, value, flags=["contract"]), coefficient, flags=["contract"])
        builder.store(builder.fadd(builder.load(place, align=8), terms), place, align=8)

    return types.void(rows, types.int64, types.float64, types.float64), generate


@intrinsic
def add_four(typing: Any, rows: Any, row: Any, terms: Any) -> Any:
    """rows[row] += terms, for rows of four float64."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        place = builder.gep(_row(context, builder, rows, arguments[0], 4), [arguments[1]])
        vector = place.type.pointee(None)
        for lane, term in enumerate(cgutils.unpack_tuple(builder, arguments[2])):
            vector = builder.insert_element(vector, term, ir.IntType(32)(lane))
        builder.store(builder.fadd(builder.load(place, align=8), vector), place, align=8)

    return types.void(rows, types.int64, types.UniTuple(types.float64, 4)), generate


@intrinsic
def add_products(typing: Any, rows: Any, row: Any, a: Any, b: Any) -> Any:
    """rows[row] += (1, x, y, x², y², xy, 0, 0), for rows of eight float64, where (x, y) is (a, b) less the last two."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        def picked(first: Any, second: Any, *lanes: int) -> Any:
            return builder.shuffle_vector(first, second, ir.VectorType(ir.IntType(32), len(lanes))(list(lanes)))

        place = builder.gep(_row(context, builder, rows, arguments[0], 8), [arguments[1]])
        before = builder.load(place, align=8)
        given = builder.insert_element(_splat(builder, arguments[2], 2), arguments[3], ir.IntType(32)(1))
        pair, one_and_zero = builder.fsub(given, picked(before, before, 6, 7)), given.type([1.0, 0.0])
        left, right = (picked(pair, one_and_zero, *lanes, 3, 3) for lanes in ((2, 0, 1, 0, 1, 0), (2, 2, 2, 0, 1, 1)))
        builder.store(builder.fadd(before, builder.fmul(left, right)), place, align=8)

    return types.void(rows, types.int64, types.float64, types.float64), generate


@intrinsic
def sum_lanes(typing: Any, rows: Any, xs: Any, table: Any, from_first: Any, origin: Any, sums: Any, column: Any) -> Any:
    """Σ(1, x, y, x², y², xy) over these rows of a table of float64, into SUM_LANES columns of `sums`.

    Each row has one x, and a y per lane, which is left out if it is NaN. They count from the lane's first pair, or else
    from the origin. The sums stay in the registers while the rows pass.
    """

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        rows, xs, table, sums = (
            context.make_array(signature.args[n])(context, builder, arguments[n]) for n in (0, 1, 2, 5)
        )
        vector, whole = ir.VectorType(ir.DoubleType(), SUM_LANES), ir.IntType(64)
        totals = [cgutils.alloca_once_value(builder, vector(None)) for _ in range(6)]
        origins = [cgutils.alloca_once_value(builder, _splat(builder, arguments[4], SUM_LANES)) for _ in range(2)]

        def add_row(index: Any, may_be_first: bool) -> None:
            row, own = (builder.load(builder.gep(array.data, [index])) for array in (rows, xs))
            place = builder.gep(builder.bitcast(table.data, vector.as_pointer()), [builder.zext(row, whole)])
            given = _splat(builder, own, SUM_LANES), builder.load(place, align=8)
            for value, start in zip(given, origins, strict=True) if may_be_first else ():
                builder.store(builder.select(are_empty(), value, builder.load(start)), start)
            x, y = (builder.fsub(value, builder.load(start)) for value, start in zip(given, origins, strict=True))
            is_there = builder.fcmp_ordered("ord", given[1], given[1])
            one, x, y = (builder.select(is_there, term, vector(None)) for term in (vector([1.0] * SUM_LANES), x, y))
            terms = one, x, y, builder.fmul(x, x), builder.fmul(y, y), builder.fmul(x, y)
            for total, term in zip(totals, terms, strict=True):
                builder.store(builder.fadd(builder.load(total), term), total)

        def are_empty() -> Any:
            return builder.fcmp_ordered("==", builder.load(totals[0]), vector(None))

        done = cgutils.alloca_once_value(builder, whole(0))
        with cgutils.for_range(builder, builder.select(arguments[3], rows.nitems, whole(0))) as loop:
            add_row(loop.index, may_be_first=True)
            builder.store(builder.add(loop.index, whole(1)), done)
            with builder.if_then(cgutils.is_null(builder, builder.bitcast(are_empty(), ir.IntType(SUM_LANES)))):
                loop.do_break()
        with cgutils.for_range(builder, rows.nitems, builder.load(done)) as loop:
            add_row(loop.index, may_be_first=False)
        _store_in_rows(builder, [builder.load(total) for total in totals], sums, arguments[6])

    return types.void(rows, xs, table, types.boolean, types.float64, sums, types.int64), generate


@intrinsic
def rough_lanes(typing: Any, rows: Any, xs: Any, table: Any, sums: Any, column: Any) -> Any:
    """As `sum_lanes`, but for ROUGH_LANES lanes of float32 that count from 0. Products may be fused."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        rows, xs, table, sums = (
            context.make_array(signature.args[n])(context, builder, arguments[n]) for n in range(4)
        )
        kinds = ir.IntType(32), ir.FloatType(), ir.DoubleType()
        whole, vector, wide = (ir.VectorType(kind, ROUGH_LANES) for kind in kinds)
        count, *totals = (cgutils.alloca_once_value(builder, kind(None)) for kind in (whole, *[vector] * 5))
        with cgutils.for_range(builder, rows.nitems) as loop:
            row, own = (builder.load(builder.gep(array.data, [loop.index])) for array in (rows, xs))
            place = builder.gep(builder.bitcast(table.data, vector.as_pointer()), [builder.zext(row, loop.index.type)])
            given = _splat(builder, own, ROUGH_LANES), builder.load(place, align=4)
            is_there = builder.fcmp_ordered("ord", given[1], given[1])
            x, y = (builder.select(is_there, value, vector(None)) for value in given)
            products = (builder.fmul(*pair, flags=["contract"]) for pair in ((x, x), (y, y), (x, y)))
            builder.store(builder.add(builder.load(count), builder.zext(is_there, whole)), count)
            for total, term in zip(totals, (x, y, *products), strict=True):
                builder.store(builder.fadd(builder.load(total), term, flags=["contract"]), total)
        found = builder.sitofp(builder.load(count), wide), *(builder.fpext(builder.load(each), wide) for each in totals)
        _store_in_rows(builder, found, sums, arguments[4])

    return types.void(rows, xs, table, sums, types.int64), generate


def _store_in_rows(builder: Any, vectors: Iterable[Any], table: Any, column: Any) -> None:
    """A vector in each row of the table, from this column on."""
    for line, vector in enumerate(vectors):
        cell = builder.add(builder.mul(column.type(line), builder.extract_value(table.shape, 1)), column)
        builder.store(vector, builder.bitcast(builder.gep(table.data, [cell]), vector.type.as_pointer()), align=8)


@intrinsic
def prefetch(typing: Any, row: Any, width: Any) -> Any:
    """Start to bring a row of 32-bit numbers into the cache."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        whole, address = ir.IntType(32), ir.IntType(8).as_pointer()
        kind = ir.FunctionType(ir.VoidType(), [address, whole, whole, whole])
        fetch = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        for (part,) in _parts(context, builder, width, (row, arguments[0]))[::2]:  # two share a cache line
            builder.call(fetch, [builder.bitcast(part, address), whole(0), whole(3), whole(1)])

    return types.void(row, width), generate
