"""The one compiled kernel: Gamma weights on units, summed into totals, for many resamples at once.

Every inner loop runs across the resamples of one block, in float32 and without calls or branches, so
that it compiles to SIMD. Random bits are a hash of (seed, unit, resample): there is no state to share,
and a block gives the same numbers on whichever thread it runs.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from numba import njit, types
from numba.extending import intrinsic

from ._arrays import Array

LANES = 512
"""Resamples in a block. Part of the random stream: changing it changes every interval slightly."""

f32 = np.float32
u32 = np.uint32
_FLAGS: dict[str, Any] = {"error_model": "numpy", "fastmath": {"contract", "nsz"}, "no_cfunc_wrapper": True}
_inlined: Callable[[Callable[..., Any]], Callable[..., Any]] = njit(
    forceinline=True, no_cpython_wrapper=True, _nrt=False, **_FLAGS
)


def _primitive(signature: Any, emit: Callable[..., Any]) -> Callable[[Any], Any]:
    """A function of one argument, written as LLVM instructions where Numba has no spelling for it."""

    def typed(context: Any, value: Any) -> Any:
        def generate(target: Any, builder: Any, _: Any, args: Any) -> Any:
            return emit(builder, args[0], target.get_value_type(signature.return_type))

        return signature, generate

    primitive: Callable[[Any], Any] = intrinsic(typed)
    return primitive


def _emit_mix(builder: Any, x: Any, kind: Any) -> Any:
    """Wellons' lowbias32 hash. Numba would widen each step to 64 bits and halve the lanes."""
    for shift, factor in ((16, 0x7FEB352D), (15, 0x846CA68B)):
        x = builder.mul(builder.xor(x, builder.lshr(x, kind(shift))), kind(factor))
    return builder.xor(x, builder.lshr(x, kind(16)))


_mix = _primitive(types.uint32(types.uint32), _emit_mix)
_bits_of = _primitive(types.int32(types.float32), lambda builder, x, kind: builder.bitcast(x, kind))
_float_of = _primitive(types.float32(types.int32), lambda builder, x, kind: builder.bitcast(x, kind))


@_inlined
def _uniform(bits: Any) -> Any:
    """Strictly between 0 and 1, on a grid of 2**23 points."""
    return _float_of(np.int32((_mix(bits) >> 9) | 0x3F800000)) - f32(1 - 2.0**-24)


@_inlined
def _log(x: Any) -> Any:
    """The logarithm to within 1e-6 or float32's rounding, by a fitted series of 2 atanh."""
    bits = _bits_of(x)
    exponent = np.int32(np.int32(bits - 0x3F3504F3) >> 23)
    mantissa = _float_of(np.int32(bits - (exponent << 23)))
    s = (mantissa - f32(1)) / (mantissa + f32(1))
    q = s * s
    return f32(exponent) * f32(0.69314718) + s * (f32(2) + q * (f32(0.66655622) + q * f32(0.41201995)))


@_inlined
def _exp(x: Any) -> Any:
    """For x <= 0. Stops at 2**-40, so that products stay clear of slow subnormal numbers."""
    y = x * f32(1.44269504)
    y = y if y > f32(-40) else f32(-40)
    whole = np.int32(y - f32(0.5))
    r = (y - f32(whole)) * f32(0.69314718)
    series = f32(1 / 2) + r * (f32(1 / 6) + r * (f32(1 / 24) + r * f32(1 / 120)))
    return (f32(1) + r * (f32(1) + r * series)) * _float_of(np.int32((whole + 127) << 23))


@_inlined
def _normal(u: Any) -> Any:
    """The normal quantile, by Giles' (2011) single-precision inverse error function."""
    w = -_log(f32(4) * u * (f32(1) - u))
    c = w - f32(2.5)
    centre = f32(-4.39150654e-06) + c * (
        f32(-3.5233877e-06) + c * (f32(3.43273939e-07) + c * f32(2.81022636e-08))
    )
    centre = f32(-0.00417768164) + c * (f32(-0.00125372503) + c * (f32(0.00021858087) + c * centre))
    centre = f32(1.50140941) + c * (f32(0.246640727) + c * centre)
    t = np.sqrt(w) - f32(3)
    tail = f32(-0.00367342844) + t * (
        f32(0.00134934322) + t * (f32(0.000100950558) + t * f32(-0.000200214257))
    )
    tail = f32(0.00943887047) + t * (f32(-0.0076224613) + t * (f32(0.00573950773) + t * tail))
    tail = f32(2.83297682) + t * (f32(1.00167406) + t * tail)
    return (centre if w < f32(5) else tail) * (u - f32(0.5)) * f32(2.82842712)


@_inlined
def _gamma(shape: Any, key: Any, lanes: Array, draw: Array, spare: Array) -> None:
    """Fill `draw` with Gamma(shape) variates, by Marsaglia and Tsang (2000)."""
    d = shape + (f32(2 / 3) if shape < 1 else f32(-1 / 3))
    c = f32(1) / np.sqrt(f32(9) * d)
    # Above 300 under one candidate in 10,000 is rejected, and float32 can no longer tell which.
    strictness = f32(3) * d if d < 300 else f32(0)
    filled = 0
    while filled < LANES:
        first, second = _mix(u32(key + 1)), _mix(u32(key + 2))
        key = second
        wanted = (LANES - filled + 31) & -32
        for i in range(wanted):
            t = c * _normal(_uniform(u32(lanes[i] ^ first)))
            v = f32(1) + t
            bound = strictness * (_log(v) - t * (f32(1) - t * (f32(1 / 2) - t * f32(1 / 3))))
            spare[i] = d * v * v * v if _log(_uniform(u32(lanes[i] ^ second))) < bound else f32(0)
        for i in range(wanted):
            draw[np.uintp(filled)] = spare[i]
            filled += spare[i] > 0
    if shape < 1:
        last, power = _mix(u32(key + 3)), f32(1) / shape
        for i in range(LANES):
            draw[i] *= _exp(_log(_uniform(u32(lanes[i] ^ last))) * power)


@_inlined
def _draw(shape: Any, key: Any, lanes: Array, draw: Array, spare: Array) -> None:
    whole = np.int64(shape)
    if whole != shape or whole > 8:
        _gamma(shape, key, lanes, draw, spare)
        return
    # A sum of a few exponentials is one logarithm of a product of uniforms.
    for i in range(LANES):
        draw[i] = _uniform(u32(lanes[i] ^ key))
    for _ in range(1, whole):
        key = _mix(u32(key + 1))
        for i in range(LANES):
            draw[i] *= _uniform(u32(lanes[i] ^ key))
    for i in range(LANES):
        draw[i] = -_log(draw[i])


@_inlined
def _flush(target: Any, sums: Array, spare: Array, out: Array, offset: int) -> None:
    """Move a group's sums to the output, scaled so that its draws add up to `target` if there is one."""
    features = len(out)
    for i in range(LANES):
        spare[i] = target / sums[features, i] if target > 0 else f32(1)
        sums[features, i] = 0
    for feature in range(features):
        for i in range(LANES):
            out[feature, np.uintp(offset + i)] += sums[feature, i] * spare[i]
            sums[feature, i] = 0


def _resample(
    shapes: Array,
    starts: Array,
    features: Array,
    amounts: Array,
    group_ends: Array,
    targets: Array,
    unit_seed: Any,
    lanes: Array,
    first_block: int,
    last_block: int,
    sums: Array,
    scratch: Array,
    out: Array,
) -> None:
    """Add to `out[feature, resample]` the sum over units of Gamma(shape) x amount.

    Unit u adds `amounts[e]` to `features[e]` for e from `starts[u]` to `starts[u + 1]`. The row of `sums`
    after the last feature collects the draws themselves, in groups that have a target.
    """
    draw, spare = scratch[0], scratch[1]
    for block in range(first_block, last_block):
        keys, group = lanes[block], 0
        for unit in range(len(shapes)):
            _draw(shapes[unit], _mix(u32(unit_seed + unit)), keys, draw, spare)
            for entry in range(starts[unit], starts[unit + 1]):
                feature, amount = features[entry], amounts[entry]
                for i in range(LANES):
                    sums[feature, i] += amount * draw[i]
            if unit + 1 == group_ends[group]:
                _flush(targets[group], sums, spare, out, block * LANES)
                group += 1


def _compile() -> Callable[..., None]:
    signature = (
        "void(f4[::1], i8[::1], u4[::1], f4[::1], i8[::1], f4[::1], u4, u4[:, ::1], i8, i8,"
        " f4[:, ::1], f4[:, ::1], f4[:, ::1])"
    )
    kernel: Callable[..., None]
    try:
        kernel = njit(signature, nogil=True, cache=True, _nrt=False, **_FLAGS)(_resample)
    except Exception:  # no folder is writable, or the cached file is damaged, which can raise anything
        kernel = njit(signature, nogil=True, _nrt=False, **_FLAGS)(_resample)
    return kernel


resample = _compile()
