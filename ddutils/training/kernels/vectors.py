"""A SIMD register of float32 as a Numba type, with ``+``, ``-`` and ``*``.

Numba vectorizes long loops by itself, but does not keep a block of sums in registers.
"""

import operator
from typing import Any

from llvmlite import binding, ir
from numba import types
from numba.core.cgutils import get_or_insert_function, voidptr_t
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

LANES = 16 if binding.get_host_cpu_features().get("avx512f") else 8
_REGISTER = ir.VectorType(ir.FloatType(), LANES)
_instruction: Any = intrinsic  # callers leave out the first argument, which mypy cannot know


class _Vector(types.Type):
    pass


_VECTOR = _Vector("float32 vector")
register_model(_Vector)(lambda manager, kind: models.PrimitiveModel(manager, kind, _REGISTER))


def _address(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    if isinstance(signature.args[0], types.Integer):
        data = builder.inttoptr(args[0], ir.FloatType().as_pointer())
    else:
        data = context.make_array(signature.args[0])(context, builder, args[0]).data
    return builder.bitcast(builder.gep(data, [args[1]]), _REGISTER.as_pointer())


@_instruction
def load(typing: Any, array: Any, at: Any) -> Any:
    """Give ``array.flat[at : at + LANES]``, unchecked. An address can stand for the array."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.load(_address(context, builder, signature, args), align=4)

    return _VECTOR(array, types.intp), emit


@_instruction
def store(typing: Any, array: Any, at: Any, vector: Any) -> Any:
    """Set ``array.flat[at : at + LANES]``. No bound is checked."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> None:
        builder.store(args[2], _address(context, builder, signature, args), align=4)

    return types.void(array, types.intp, _VECTOR), emit


@_instruction
def prefetch(typing: Any, array: Any, at: Any) -> Any:
    """Start to bring ``array.flat[at]`` into the cache. An address out of bounds is harmless."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> None:
        if LANES == 16:  # a gain, of a tenth, has been measured only on a Xeon with AVX-512
            address = _address(context, builder, signature, args)
            # For reading, to every level of the cache, as data.
            hint = [builder.bitcast(address, voidptr_t), *map(ir.IntType(32), (0, 3, 1))]
            kind = ir.FunctionType(ir.VoidType(), [each.type for each in hint])
            builder.call(get_or_insert_function(builder.module, kind, "llvm.prefetch.p0"), hint)

    return types.void(array, types.intp), emit


@_instruction
def splat(typing: Any, number: Any) -> Any:
    """Give a vector with one number in every lane."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        first = builder.insert_element(_REGISTER(None), args[0], ir.IntType(32)(0))
        return builder.shuffle_vector(first, first, ir.VectorType(ir.IntType(32), LANES)(None))

    return _VECTOR(types.float32), emit


def _define(function: Any, instruction: str) -> None:
    @type_callable(function)
    def result(context: Any) -> Any:
        return lambda a, b: _VECTOR if a == b == _VECTOR else None

    @lower_builtin(function, _Vector, _Vector)
    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return getattr(builder, instruction)(*args, flags=["contract"])  # a * b + c may be fused


_define(operator.add, "fadd")
_define(operator.sub, "fsub")
_define(operator.mul, "fmul")
