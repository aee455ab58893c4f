"""Turns plain arithmetic into SIMD instructions for the Numba kernel.

A function marked `elementwise` runs once, at compile time, on `Vector` objects whose operators write LLVM
instructions. This runs faster and compiles sooner than Numba's own vectorised loops, which widen 32-bit
integers, take one register at a time and compute both sides of a rare branch.

Numba's cache notices changes to `_kernel.py` alone, so touch that file after editing this one.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.registry import cpu_target
from numba.extending import intrinsic

WIDTH = 32
"""Values in a vector. It spans several registers, so that the processor can overlap their work."""

_FLOATS, _INTEGERS = ir.VectorType(ir.FloatType(), WIDTH), ir.VectorType(ir.IntType(32), WIDTH)
_VECTOR_OF = {types.float32: _FLOATS, types.uint32: _INTEGERS}
_MASK = ir.IntType(WIDTH)
_intrinsic: Callable[[Callable[..., Any]], Callable[..., Any]] = intrinsic


def _operator(on_floats: str = "", on_integers: str = "", *, swap: bool = False) -> Callable[..., "Vector"]:
    def apply(self: "Vector", other: "Vector | float") -> "Vector":
        emit = getattr(self.builder, on_floats if self.value.type == _FLOATS else on_integers)
        operands = self.value, self._operand(other)
        return Vector(self.builder, emit(*(operands[::-1] if swap else operands)))

    return apply


@dataclass(frozen=True)
class Vector:
    """Several float32 values, or 32-bit integers that wrap around, or the results of a comparison."""

    builder: Any
    value: Any

    __add__ = __radd__ = _operator("fadd", "add")
    __mul__ = __rmul__ = _operator("fmul", "mul")
    __sub__, __rsub__ = _operator("fsub", "sub"), _operator("fsub", "sub", swap=True)
    __truediv__ = _operator("fdiv")
    __xor__, __or__ = _operator(on_integers="xor"), _operator(on_integers="or_")
    __lshift__, __rshift__ = _operator(on_integers="shl"), _operator(on_integers="lshr")
    signed_shift = _operator(on_integers="ashr")

    def __neg__(self) -> "Vector":
        return self._emit("fneg", self.value)

    def __lt__(self, other: "Vector | float") -> "Vector":
        return self._emit("fcmp_ordered", "<", self.value, self._operand(other))

    def __gt__(self, other: "Vector | float") -> "Vector":
        return self._emit("fcmp_ordered", ">", self.value, self._operand(other))

    def fma(self, factor: "Vector | float", term: "Vector | float") -> "Vector":
        """self x factor + term, rounded once. A processor without this instruction works in float64."""
        operands = [self.value, self._operand(factor), self._operand(term)]
        triple, _, features = cpu_target.target_context.codegen().magic_tuple()
        if "+fma" in features.split(",") or not triple.startswith("x86"):
            return self._call("fma", *operands)
        a, b, c = (self.builder.fpext(x, ir.VectorType(ir.DoubleType(), WIDTH)) for x in operands)
        return self._emit("fptrunc", self.builder.fadd(self.builder.fmul(a, b), c), _FLOATS)

    def sqrt(self) -> "Vector":
        return self._call("sqrt", self.value)

    def reinterpreted(self) -> "Vector":
        """The same bits as integers if they were floats, and as floats if they were integers."""
        return self._emit("bitcast", self.value, _INTEGERS if self.value.type == _FLOATS else _FLOATS)

    def as_float(self) -> "Vector":
        return self._emit("sitofp", self.value, _FLOATS)

    def truncated(self) -> "Vector":
        return self._emit("fptosi", self.value, _INTEGERS)

    def where(self, holds: "Vector", otherwise: "Vector | float") -> "Vector":
        return self._emit("select", holds.value, self.value, self._operand(otherwise))

    def unless_rare(self, usual: "Vector", rare: Callable[[], "Vector"]) -> "Vector":
        """Like `where`, but `rare` is computed only for a vector that needs it."""
        builder, start = self.builder, self.builder.block
        mask = builder.bitcast(usual.value, _MASK)
        with builder.if_then(builder.icmp_signed("!=", mask, _MASK(-1)), likely=False):
            mended, branch = self.where(usual, rare()), builder.block
        either = builder.phi(self.value.type)
        either.add_incoming(self.value, start)
        either.add_incoming(mended.value, branch)
        return Vector(builder, either)

    def _operand(self, other: "Vector | float") -> Any:
        return other.value if isinstance(other, Vector) else self.value.type([other] * WIDTH)

    def _call(self, name: str, *operands: Any) -> "Vector":
        kind = ir.FunctionType(_FLOATS, [_FLOATS] * len(operands))
        function = cgutils.get_or_insert_function(self.builder.module, kind, f"llvm.{name}.v{WIDTH}f32")
        return self._emit("call", function, operands)

    def _emit(self, instruction: str, *operands: Any) -> "Vector":
        return Vector(self.builder, getattr(self.builder, instruction)(*operands))


def elementwise(function: Callable[..., Vector]) -> Callable[..., None]:
    """Compile `function` so that `f(out, count, *inputs)` sets `out[i] = function(*inputs at i)`.

    An input is a float32 or uint32 number, or a contiguous array of them. `count` is rounded up to whole
    vectors, and no bounds are checked.
    """

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        def read(kind: Any, value: Any) -> Vector:
            if isinstance(kind, types.Array):
                return Vector(builder, builder.load(_address(context, builder, kind, value, i), align=4))
            one = builder.insert_element(_VECTOR_OF[kind](None), value, ir.IntType(32)(0))
            return Vector(builder, builder.shuffle_vector(one, one, _INTEGERS(None)))

        out, count, inputs = arguments
        with cgutils.for_range_slice(builder, count.type(0), count, count.type(WIDTH)) as (i, _):
            result = function(*map(read, signature.args[2], cgutils.unpack_tuple(builder, inputs)))
            builder.store(result.value, _address(context, builder, signature.args[0], out, i), align=4)

    def typed(context: Any, out: Any, count: Any, *inputs: Any) -> Any:
        return types.void(out, types.intp, types.StarArgTuple.from_types(inputs)), generate

    return _intrinsic(typed)


@_intrinsic
def copy_vector(context: Any, source: Any, start: Any, target: Any, place: Any) -> Any:
    """Copy a vector from `source[start:]` to `target[place:]`, and count its leading positive values."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        values = builder.load(_address(context, builder, source, *arguments[:2]), align=4)
        builder.store(values, _address(context, builder, target, *arguments[2:]), align=4)
        others = builder.not_(builder.bitcast((Vector(builder, values) > 0).value, _MASK))
        return builder.cttz(others, cgutils.false_bit)

    return types.int32(source, types.intp, target, types.intp), generate


def _address(context: Any, builder: Any, kind: Any, array: Any, index: Any) -> Any:
    first = builder.gep(context.make_array(kind)(context, builder, array).data, [index])
    return builder.bitcast(first, _VECTOR_OF[kind.dtype].as_pointer())
