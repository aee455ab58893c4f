"""The one compiled kernel: Gamma weights on units, summed into totals, for many resamples at once.

Every inner loop runs across the resamples of one block, in float32 and as SIMD instructions. Random bits
are a hash of (seed, unit, resample): there is no state to share, and a block gives the same numbers on
whichever thread it runs. The compiler may not choose how to round (there is no `fastmath`), because one
candidate that another processor rejected would move all later draws of its block.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from numba import njit

from ._arrays import Array
from ._simd import WIDTH, Vector, copy_vector, elementwise

LANES = 512
"""Resamples in a block. Part of the random stream: changing it changes every interval slightly."""
ROOM = LANES + 2 * WIDTH
"""The length of a row that receives draws, because whole vectors are written past the last one."""

f32 = np.float32
u32 = np.uint32
_FLAGS: dict[str, Any] = {"error_model": "numpy", "no_cfunc_wrapper": True}
_inlined: Callable[[Callable[..., Any]], Callable[..., Any]] = njit(
    forceinline=True, no_cpython_wrapper=True, _nrt=False, **_FLAGS
)

# Giles' (2011) single-precision inverse error function, lowest power first.
_CENTRE = (1.50140941, 0.246640727, -0.00417768164, -0.00125372503, 0.00021858087, -4.39150654e-06,
           -3.5233877e-06, 3.43273939e-07, 2.81022636e-08)  # fmt: skip
_TAIL = (2.83297682, 1.00167406, 0.00943887047, -0.0076224613, 0.00573950773, -0.00367342844,
         0.00134934322, 0.000100950558, -0.000200214257)  # fmt: skip


def _polynomial(x: Vector, terms: tuple[float, ...]) -> Vector:
    return x.fma(_polynomial(x, terms[1:]) if len(terms) > 2 else terms[1], terms[0])


def _uniform(x: Vector) -> Vector:
    """Strictly between 0 and 1, on a grid of 2**23 points, by Wellons' lowbias32 hash."""
    x = (x ^ x >> 16) * 0x7FEB352D
    x = (x ^ x >> 15) * 0x846CA68B
    return ((x ^ x >> 16) >> 9 | 0x3F800000).reinterpreted() - (1 - 2.0**-24)


def _log(x: Vector) -> Vector:
    """The logarithm to within 1e-6 or float32's rounding, by a fitted series of 2 atanh."""
    bits = x.reinterpreted()
    exponent = (bits - 0x3F3504F3).signed_shift(23)
    mantissa = (bits - (exponent << 23)).reinterpreted()
    s = (mantissa - 1) / (mantissa + 1)
    return exponent.as_float().fma(0.69314718, s * _polynomial(s * s, (2, 0.66655622, 0.41201995)))


def _exp(x: Vector) -> Vector:
    """For x <= 0. Stops at 2**-40, so that products stay clear of slow subnormal numbers."""
    y = x * 1.44269504
    y = y.where(y > -40, -40)
    whole = (y - 0.5).truncated()
    series = _polynomial((y - whole.as_float()) * 0.69314718, (1, 1, 1 / 2, 1 / 6, 1 / 24, 1 / 120))
    return series * (whole + 127 << 23).reinterpreted()


@elementwise
def _uniforms(lane: Vector, key: Vector) -> Vector:
    return _uniform(lane ^ key)


@elementwise
def _times_uniform(x: Vector, lane: Vector, key: Vector) -> Vector:
    return x * _uniform(lane ^ key)


@elementwise
def _minus_log(x: Vector) -> Vector:
    return -_log(x)


@elementwise
def _normals(u: Vector) -> Vector:
    w = -_log(4 * u * (1 - u))
    size = _polynomial(w - 2.5, _CENTRE).unless_rare(w < 5, lambda: _polynomial(w.sqrt() - 3, _TAIL))
    return size * (u - 0.5) * 2.82842712


@elementwise
def _candidates(normal: Vector, c: Vector, d: Vector) -> Vector:
    v = 1 + c * normal
    return d * v * v * v


@elementwise
def _accepted(normal: Vector, u: Vector, c: Vector, d: Vector) -> Vector:
    """The candidate, or 0 where it is rejected."""
    t = c * normal
    v = 1 + t
    bound = 3 * d * t.fma(_polynomial(t, (-1, 1 / 2, -1 / 3)), _log(v))
    return (d * v * v * v).where(_log(u) < bound, 0)


@elementwise
def _times_power(x: Vector, u: Vector, power: Vector) -> Vector:
    return x * _exp(_log(u) * power)


@elementwise
def _plus_product(total: Vector, a: Vector, b: Vector) -> Vector:
    return a.fma(b, total)


@elementwise
def _scale_to(target: Vector, total: Vector) -> Vector:
    return (target / total).where(target > 0, 1)


@_inlined
def _mix(x: Any) -> Any:
    """The hash of `_uniform`, for one key."""
    x = u32(x)
    x = u32((x ^ x >> 16) * 0x7FEB352D)
    x = u32((x ^ x >> 15) * 0x846CA68B)
    return u32(x ^ x >> 16)


@_inlined
def _gamma(shape: Any, key: Any, lanes: Array, draw: Array, x: Array, u: Array) -> None:
    """Fill `draw` with Gamma(shape) variates, by Marsaglia and Tsang (2000). `x` and `u` are scratch."""
    d = shape + (f32(2 / 3) if shape < 1 else f32(-1 / 3))
    c = f32(1) / np.sqrt(f32(9) * d)
    filled = 0
    while filled < LANES:
        wanted = (LANES - filled + WIDTH - 1) & -WIDTH
        _uniforms(u, wanted, lanes, _mix(key + 1))
        _normals(x, wanted, u)
        if d >= 300:  # under one candidate in 10,000 is rejected, and float32 can no longer tell which
            _candidates(draw, LANES, x, c, d)
            return
        key = _mix(key + 2)
        _uniforms(u, wanted, lanes, key)
        _accepted(x, wanted, x, u, c, d)
        i = 0
        while i < wanted:
            run = min(copy_vector(x, i, draw, filled), wanted - i)
            filled += run
            i += run + (run < WIDTH)  # step over the rejected candidate that ended a run
    if shape < 1:
        _uniforms(u, LANES, lanes, _mix(key + 3))
        _times_power(draw, LANES, draw, u, f32(1) / shape)


@_inlined
def _whole_gamma(shape: int, key: Any, lanes: Array, draw: Array) -> None:
    """A sum of a few exponentials is one logarithm of a product of uniforms."""
    _uniforms(draw, LANES, lanes, key)
    for _ in range(1, shape):
        key = _mix(key + 1)
        _times_uniform(draw, LANES, draw, lanes, key)
    _minus_log(draw, LANES, draw)


@_inlined
def _flush(target: Any, sums: Array, scale: Array, out: Array, block: int) -> None:
    """Move a group's sums to the output, scaled so that its draws add up to `target` if there is one."""
    features = len(out)
    _scale_to(scale, LANES, target, sums[features])
    for feature in range(features):
        total = out[feature, block]
        _plus_product(total, LANES, total, sums[feature], scale)
    for feature in range(features + 1):
        for i in range(LANES):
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
    kept: Array,
    slots: Array,
    drawn: Array,
    first_block: int,
    last_block: int,
    sums: Array,
    scratch: Array,
    out: Array,
) -> None:
    """Add to `out[feature, block, lane]` the sum over units of Gamma(shape) x amount.

    Unit u adds `amounts[e]` to `features[e]` for e from `starts[u]` to `starts[u + 1]`. The row of `sums`
    after the last feature collects the draws themselves, in groups that have a target. A unit's draws go
    to `kept[slots[u]]` unless its slot is -1, and `drawn[u]` says that they are there already.
    """
    weight = sums[len(out)]
    for block in range(first_block, last_block):
        group = 0
        for unit in range(len(shapes)):
            draw = scratch[0] if slots[unit] < 0 else kept[slots[unit], block]
            shape, key = shapes[unit], _mix(unit_seed + unit)
            if drawn[unit]:
                pass
            elif shape <= 8 and shape == int(shape):
                _whole_gamma(int(shape), key, lanes[block], draw)
            else:
                _gamma(shape, key, lanes[block], draw, scratch[1], scratch[2])
            for entry in range(starts[unit], starts[unit + 1]):
                total = sums[features[entry]]
                _plus_product(total, LANES, total, amounts[entry], draw)
            if targets[group] > 0:
                _plus_product(weight, LANES, weight, f32(1), draw)
            if unit + 1 == group_ends[group]:
                _flush(targets[group], sums, scratch[0], out, block)
                group += 1


def _compile() -> Callable[..., None]:
    signature = (
        "void(f4[::1], i8[::1], i8[::1], f4[::1], i8[::1], f4[::1], u4, u4[:, ::1], f4[:, :, ::1], i8[::1],"
        " b1[::1], i8, i8, f4[:, ::1], f4[:, ::1], f4[:, :, ::1])"
    )
    kernel: Callable[..., None]
    try:
        kernel = njit(signature, nogil=True, cache=True, _nrt=False, **_FLAGS)(_resample)
    except Exception:  # no folder is writable, or the cached file is damaged, which can raise anything
        kernel = njit(signature, nogil=True, _nrt=False, **_FLAGS)(_resample)
    return kernel


resample = _compile()
