"""3 × 3 convolutions in a quarter of the multiplications, by Winograd's F(4 × 4, 3 × 3).

A convolution is a product of polynomials. Evaluate a 6 × 6 tile of inputs and a kernel at 6 × 6
points, multiply point by point, and interpolate: that gives 4 × 4 outputs for 36 multiplications
instead of 144. Summed over channels, each point is a small matrix product.

Images are contiguous float32 (n, height, width, channels), with 16 channels or more. No bound is
checked here: ``convolution.py`` admits only what fits.
"""

from typing import Any

import numpy as np
from numba import njit
from numba.extending import register_jitable
from numpy.typing import NDArray

from ddutils.training.kernels.vectors import LANES, load, prefetch, splat, store

Floats = NDArray[np.float32]

# The points are 0, ±P, ±Q and infinity. These round about as well as a direct sum does.
P, Q = 0.625, 1.5
_POINTS = np.array([0, P, -P, Q, -Q])
_SCALES = [[np.prod([p - q for q in _POINTS if q != p])] for p in _POINTS]
_LINE = np.vstack([np.vander(_POINTS, 3, increasing=True) / _SCALES, [0, 0, 1]])
# From 9 weights to 36 points, as a matrix that ``_multiply`` can take either way round.
_FROM_KERNEL = np.pad(np.kron(_LINE, _LINE), [(0, 0), (0, 3)]).astype(np.float32)[None]
_BLOCK = 32  # tiles that are worked on together, and so stay in the cache; a multiple of 4

_UNCALLABLE: Any = {"no_cpython_wrapper": True, "no_cfunc_wrapper": True}  # quicker to compile
_inner = njit(error_model="numpy", **_UNCALLABLE)
_inlined = njit(error_model="numpy", forceinline=True, **_UNCALLABLE)


def convolve(
    x: Floats, pad: int, kernels: Floats, bias: Floats, y: Floats, partner: Floats | None = None
) -> Floats:
    """Fill ``y`` with what ``kernels``, (3, 3, in, out), make of ``x`` in a border of zeros.

    With a ``partner`` shaped like ``y``, give the kernels' gradient of the sum of ``partner * y``.
    That shares the work on ``x``.
    """
    before, after = kernels.shape[2:]
    padded = np.zeros((3, 3, before, _whole(after)), np.float32)
    padded[..., :after] = kernels
    partner = y[:0] if partner is None else partner
    found = _convolve(x, pad, padded.reshape(1, 9, -1), bias, y, partner, _FROM_KERNEL)
    return found[0, :9].reshape(3, 3, -1, _whole(before))[:, :, :after, :before].swapaxes(2, 3)


@register_jitable
def _whole(channels: int) -> int:
    return -(-channels // (2 * LANES)) * 2 * LANES


@njit(error_model="numpy", cache=True, nogil=True)
def _convolve(
    x: Floats, pad: int, kernels: Floats, bias: Floats, y: Floats, partner: Floats, spread: Floats
) -> Floats:
    before, after = x.shape[3], y.shape[3]
    # For each literal argument, Numba would compile the function again.
    no, zero, four, six = np.False_, np.intp(0), np.intp(4), np.intp(6)
    # With a spare tile, the points of a block do not compete for one set of the cache.
    inputs, outputs = _room(36, _BLOCK + 1, _whole(before)), _room(36, _BLOCK + 1, _whole(after))
    points, half = _room(36, before, _whole(after)), _room(1, 1, 36 * LANES + max(before, after))
    half[:] = 0
    sums = _room(36, -(-after // 4) * 4 if len(partner) else 0, _whole(before))
    _multiply(spread, no, kernels, points.reshape(1, 36, -1), 36, 9, no)
    for first in range(0, _count(y), _BLOCK):
        count = min(_BLOCK, _count(y) - first)
        _gather(x, six, pad, y, first, count, inputs, half)
        _multiply(inputs, no, points, outputs, count, before, no)
        _scatter(outputs, first, count, bias, y, half)
        if len(partner):
            _gather(partner, four, zero, y, first, count, outputs, half)
            _multiply(outputs, not no, inputs, sums, after, count, first > 0)
    found = _room(1, 12, sums[0].size)
    _multiply(spread, not no, sums.reshape(1, 36, found.shape[2]), found, 9, 36, no)
    return found


@_inner
def _room(points: int, rows: int, columns: int) -> Floats:
    """Give an array that starts on a cache line. What is made of unset margins is never used."""
    size = points * rows * columns
    flat = np.empty(size + 16, np.float32)
    start = -np.intp(flat.ctypes.data) % 64 // 4
    return flat[start : start + size].reshape(points, rows, columns)


@_inlined
def _multiply(
    a: Floats, turned: Any, b: Floats, out: Floats, rows: int, depth: int, add: Any
) -> None:
    """At each point, put ``a @ b`` in ``out`` or add it; ``turned`` means ``a.T @ b``.

    It keeps the sums of four rows by two vectors in registers, so there must be room for such.
    """
    down, along = (1, a.shape[2]) if turned else (a.shape[2], 1)
    columns = b.shape[2]
    for point in range(len(out)):
        ahead = (point + 1) * b.shape[1] * columns  # 32 rows take it through the next point's ``b``
        for row in range(0, rows, 4):
            for column in range(0, columns, 2 * LANES):
                s0 = s1 = s2 = s3 = t0 = t1 = t2 = t3 = splat(0)
                i = point * a.shape[1] * a.shape[2] + row * down
                j = point * b.shape[1] * columns + column
                for _ in range(depth):
                    prefetch(b, ahead)
                    u, v = load(b, j), load(b, j + LANES)
                    s0, t0 = _plus(s0, t0, a.flat[i], u, v)
                    s1, t1 = _plus(s1, t1, a.flat[i + down], u, v)
                    s2, t2 = _plus(s2, t2, a.flat[i + 2 * down], u, v)
                    s3, t3 = _plus(s3, t3, a.flat[i + 3 * down], u, v)
                    i, j, ahead = i + along, j + columns, ahead + 4
                sums = s0, t0, s1, t1, s2, t2, s3, t3
                for k in range(8):
                    at = (point * out.shape[1] + row + k // 2) * columns + column + k % 2 * LANES
                    store(out, at, sums[k] + load(out, at) if add else sums[k])


@_inlined
def _plus(s: Any, t: Any, factor: Any, u: Any, v: Any) -> Any:
    return s + splat(factor) * u, t + splat(factor) * v


# A tile is transformed along one axis into ``half``, and from there along the other. Where the
# channels are no whole number of vectors, the last vector overlaps the one before it.


@_inlined
def _gather(
    x: Floats, side: int, pad: int, y: Floats, first: int, count: int, tiles: Floats, half: Floats
) -> None:
    """Take tiles of inputs, with a ``side`` of 6, or of outputs, with one of 4, to the points."""
    _, height, width, channels = x.shape
    plane, places = tiles.shape[1] * tiles.shape[2], np.empty(36, np.intp)
    # A pixel outside the image is read from the zeros that follow ``half``. That spares a branch.
    origin, zeros = np.intp(x.ctypes.data), np.intp(half.ctypes.data) + 4 * 36 * LANES
    for tile in range(count):
        n, top, left = _corner(y, first + tile)
        for k in range(side):
            for m in range(side):
                i, j = top - pad + k, left - pad + m
                inside = (np.uintp(i) < np.uintp(height)) & (np.uintp(j) < np.uintp(width))
                address = origin + 4 * ((n * height + i) * width + j) * channels
                places[6 * k + m] = address if inside else zeros
        for start in range(0, channels, LANES):
            c = min(start, channels - LANES)
            for k in range(side):
                line = _to_points(side, _pixels(places, 6 * k, side, c))
                _put(half, k * LANES, 6 * LANES, line)
                for m in range(side - 4, side):  # for the tile below
                    prefetch(places[6 * k + m], c + 4 * width * channels)
            for k in range(6):
                line = _to_points(side, _six(half, 6 * k * LANES, LANES))
                _put(tiles, k * plane + tile * tiles.shape[2] + c, 6 * plane, line)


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
            offset = load(bias, c)
            for i in range(min(4, height - top)):
                a, b, d, e = _to_outputs(*_six(half, 6 * i * LANES, LANES))
                row = a + offset, b + offset, d + offset, e + offset
                at = ((n * height + top + i) * width + left) * channels + c
                if left + 4 <= width:
                    _put(y, at, channels, row)
                else:
                    for j in range(width - left):
                        store(y, at + j * channels, row[j])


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
def _pixels(places: Any, first: int, side: int, c: int) -> Any:
    def pixel(m: int) -> Any:
        return load(places[first + m], c) if m < side else splat(0)

    return pixel(0), pixel(1), pixel(2), pixel(3), pixel(4), pixel(5)


@_inlined
def _to_points(side: int, line: Any) -> Any:
    return _from_inputs(*line) if side == 6 else _from_outputs(*line[:4])


@_inlined
def _six(array: Floats, at: int, step: int) -> Any:
    a, b, c = load(array, at), load(array, at + step), load(array, at + 2 * step)
    at += 3 * step
    return a, b, c, load(array, at), load(array, at + step), load(array, at + 2 * step)


@_inlined
def _put(array: Floats, at: int, step: int, vectors: Any) -> None:
    for k in range(len(vectors)):
        store(array, at + k * step, vectors[k])
