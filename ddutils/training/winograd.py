"""3 × 3 convolutions in a quarter of the multiplications, by Winograd's F(4 × 4, 3 × 3).

A convolution is a product of polynomials. Evaluate a 6 × 6 tile of inputs and a kernel at 6 × 6
points, multiply point by point, and interpolate: that gives 4 × 4 outputs for 36 multiplications
instead of 144. Summed over channels, each point is a small matrix product.

Arrays are contiguous float32. Images are (n, height, width, channels), with 16 channels or more.
No bound is checked here: ``convolution.py`` admits only what fits, and makes the room to work in.
"""

from typing import Any

import numpy as np
from numba import njit
from numpy.typing import NDArray

from ddutils.training.vectors import LANES, load, splat, store

Floats = NDArray[np.float32]

# The points are 0, ±P, ±Q and infinity. These round about as well as a direct sum does.
P, Q = 0.625, 1.5
_POINTS = np.array([0, P, -P, Q, -Q])
_SCALES = [[np.prod([p - q for q in _POINTS if q != p])] for p in _POINTS]
_LINE = np.vstack([np.vander(_POINTS, 3, increasing=True) / _SCALES, [0, 0, 1]])
FROM_KERNEL = np.kron(_LINE, _LINE).astype(np.float32)  # (36 points, 9 weights)

_entry = njit(error_model="numpy", cache=True, nogil=True)
_UNCALLABLE: Any = {"no_cpython_wrapper": True, "no_cfunc_wrapper": True}  # quicker to compile
_inner = njit(error_model="numpy", **_UNCALLABLE)
_inlined = njit(error_model="numpy", forceinline=True, **_UNCALLABLE)


@_entry
def convolve(
    x: Floats, pad: int, y: Floats, kernels: Floats, bias: Floats, room: tuple[Floats, ...]
) -> None:
    """Fill ``y`` from ``x`` with a border of zeros, and ``kernels`` as (36 points, in, out).

    ``room`` is a block of tiles of ``x`` and one of ``y``, each (36 points, tiles, channels), and
    36 vectors. A block has a spare tile, so that its rows do not compete for one set of the cache.
    """
    inputs, outputs, half = room
    total, block = _count(y), inputs.shape[1] - 1
    for first in range(0, total, block):
        count = min(block, total - first)
        _gather_inputs(x, pad, y, first, count, inputs, half)
        steps = inputs.shape[2], 1
        _multiply(inputs, steps, kernels, outputs, count, x.shape[3], y.shape[3], np.False_)
        _scatter(outputs, first, count, bias, y, half)


@_entry
def correlate(x: Floats, pad: int, y: Floats, kernels: Floats, room: tuple[Floats, ...]) -> None:
    """Fill ``kernels`` with their gradient, where ``y`` is that of the result."""
    inputs, outputs, half = room
    total, block = _count(y), inputs.shape[1] - 1
    for first in range(0, total, block):
        count = min(block, total - first)
        _gather_inputs(x, pad, y, first, count, inputs, half)
        _gather_outputs(y, first, count, outputs, half)
        steps = 1, inputs.shape[2]
        _multiply(inputs, steps, outputs, kernels, x.shape[3], count, y.shape[3], first > 0)


@_inner
def _multiply(
    a: Floats, steps: Any, b: Floats, out: Floats, rows: int, depth: int, columns: int, add: Any
) -> None:
    """At each point, set ``out`` to ``a @ b`` or add that. ``steps`` lead down and along ``a``.

    It works on four rows by two vectors at a time, so ``out`` must have room for whole ones.
    """
    (down, along), pitch = steps, b.shape[2]
    for point in range(36):
        for column in range(0, columns, 2 * LANES):
            for row in range(0, rows, 4):
                s0 = s1 = s2 = s3 = t0 = t1 = t2 = t3 = splat(0)
                i = point * a.shape[1] * a.shape[2] + row * down
                j = point * b.shape[1] * pitch + column
                for _ in range(depth):
                    u, v = load(b, j), load(b, j + LANES)
                    f0, f1 = splat(a.flat[i]), splat(a.flat[i + down])
                    f2, f3 = splat(a.flat[i + 2 * down]), splat(a.flat[i + 3 * down])
                    s0, s1, s2, s3 = s0 + f0 * u, s1 + f1 * u, s2 + f2 * u, s3 + f3 * u
                    t0, t1, t2, t3 = t0 + f0 * v, t1 + f1 * v, t2 + f2 * v, t3 + f3 * v
                    i, j = i + along, j + pitch
                sums = s0, t0, s1, t1, s2, t2, s3, t3
                for k in range(8):
                    at = (point * out.shape[1] + row + k // 2) * pitch + column + k % 2 * LANES
                    store(out, at, sums[k] + load(out, at) if add else sums[k])


# A tile is transformed along one axis into ``half``, and from there along the other. Where the
# channels are no whole number of vectors, the last vector overlaps the one before it.


@_inner
def _gather_inputs(
    x: Floats, pad: int, y: Floats, first: int, count: int, tiles: Floats, half: Floats
) -> None:
    plane = tiles.shape[1] * tiles.shape[2]
    for tile in range(count):
        n, top, left = _corner(y, first + tile)
        for start in range(0, x.shape[3], LANES):
            c = min(start, x.shape[3] - LANES)
            for k in range(6):
                line = _pixels(x, n, top - pad + k, left - pad, c)
                _put(half, k * LANES, 6 * LANES, _from_inputs(*line))
            for k in range(6):
                line = _six(half, 6 * k * LANES, LANES)
                _put(tiles, k * plane + tile * tiles.shape[2] + c, 6 * plane, _from_inputs(*line))


@_inner
def _gather_outputs(y: Floats, first: int, count: int, tiles: Floats, half: Floats) -> None:
    plane = tiles.shape[1] * tiles.shape[2]
    for tile in range(count):
        n, top, left = _corner(y, first + tile)
        for start in range(0, y.shape[3], LANES):
            c = min(start, y.shape[3] - LANES)
            for k in range(4):
                line = _pixels(y, n, top + k, left, c)[:4]
                _put(half, k * LANES, 6 * LANES, _from_outputs(*line))
            for k in range(6):
                line = _six(half, 6 * k * LANES, LANES)[:4]
                _put(tiles, k * plane + tile * tiles.shape[2] + c, 6 * plane, _from_outputs(*line))


@_inner
def _scatter(tiles: Floats, first: int, count: int, bias: Floats, y: Floats, half: Floats) -> None:
    _, height, width, channels = y.shape
    plane = tiles.shape[1] * tiles.shape[2]
    for tile in range(count):
        n, top, left = _corner(y, first + tile)
        for start in range(0, channels, LANES):
            c = min(start, channels - LANES)
            for k in range(6):
                line = _six(tiles, k * plane + tile * tiles.shape[2] + c, 6 * plane)
                _put(half, k * LANES, 6 * LANES, _to_outputs(*line))
            for i in range(min(4, height - top)):
                row = _to_outputs(*_six(half, 6 * i * LANES, LANES))
                at = ((n * height + top + i) * width + left) * channels + c
                for j in range(4):
                    if left + j < width:
                        store(y, at + j * channels, row[j] + load(bias, c))


@_inlined
def _from_inputs(a: Any, b: Any, c: Any, d: Any, e: Any, f: Any) -> Any:
    both, either = splat(P * P * Q * Q), splat(P * P + Q * Q)
    even_p, odd_p = e - splat(Q * Q) * c, splat(P) * (d - splat(Q * Q) * b)
    even_q, odd_q = e - splat(P * P) * c, splat(Q) * (d - splat(P * P) * b)
    zero, infinity = both * a + e - either * c, both * b + f - either * d
    return zero, even_p + odd_p, even_p - odd_p, even_q + odd_q, even_q - odd_q, infinity


@_inlined
def _to_outputs(a: Any, b: Any, c: Any, d: Any, e: Any, f: Any) -> Any:
    even_p, odd_p, even_q, odd_q = b + c, b - c, d + e, d - e
    return (
        a + even_p + even_q,
        splat(P) * odd_p + splat(Q) * odd_q,
        splat(P * P) * even_p + splat(Q * Q) * even_q,
        f + splat(P * P * P) * odd_p + splat(Q * Q * Q) * odd_q,
    )


@_inlined
def _from_outputs(a: Any, b: Any, c: Any, d: Any) -> Any:
    """The transpose of ``_to_outputs``."""
    even_p, odd_p = a + splat(P * P) * c, splat(P) * (b + splat(P * P) * d)
    even_q, odd_q = a + splat(Q * Q) * c, splat(Q) * (b + splat(Q * Q) * d)
    return a, even_p + odd_p, even_p - odd_p, even_q + odd_q, even_q - odd_q, d


@_inlined
def _count(y: Floats) -> int:
    return y.shape[0] * ((y.shape[1] + 3) // 4) * ((y.shape[2] + 3) // 4)


@_inlined
def _corner(y: Floats, tile: int) -> tuple[int, int, int]:
    """Give a tile's image, top row and left column."""
    down, across = (y.shape[1] + 3) // 4, (y.shape[2] + 3) // 4
    return tile // (down * across), tile // across % down * 4, tile % across * 4


@_inlined
def _pixels(x: Floats, n: int, i: int, j: int, c: int) -> Any:
    """Give six pixels from column ``j`` on, with zeros outside the image."""
    _, height, width, channels = x.shape
    at, end = ((n * height + i) * width + j) * channels + c, width if 0 <= i < height else 0
    if j >= 0 and j + 6 <= end:
        return _six(x, at, channels)

    def pixel(k: int) -> Any:
        return load(x, at + k * channels) if 0 <= j + k < end else splat(0)

    return pixel(0), pixel(1), pixel(2), pixel(3), pixel(4), pixel(5)


@_inlined
def _six(array: Floats, at: int, step: int) -> Any:
    a, b, c = load(array, at), load(array, at + step), load(array, at + 2 * step)
    at += 3 * step
    return a, b, c, load(array, at), load(array, at + step), load(array, at + 2 * step)


@_inlined
def _put(array: Floats, at: int, step: int, vectors: Any) -> None:
    for k in range(len(vectors)):
        store(array, at + k * step, vectors[k])
