"""The maximum of each 2 × 2 block of (n, height, width, channels), and its gradient.

The compiler turns each loop over channels into SIMD instructions, as long as it stays this plain.
"""

import numpy as np
from numba import njit


@njit(cache=True, nogil=True)
def find(x: np.ndarray, y: np.ndarray, places: np.ndarray) -> None:
    """Fill ``y``, and ``places`` with the corner that won: as in PyTorch, the first, or a NaN."""
    for n in range(len(y)):
        for i in range(y.shape[1]):
            for j in range(y.shape[2]):
                for c in range(y.shape[3]):
                    best, place = x[n, 2 * i, 2 * j, c], 0
                    for k in range(1, 4):
                        value = x[n, 2 * i + k // 2, 2 * j + k % 2, c]
                        if (value > best) | np.isnan(value):
                            best, place = value, k
                    y[n, i, j, c], places[n, i, j, c] = best, place


@njit(cache=True, nogil=True)
def send_back(y: np.ndarray, places: np.ndarray, x: np.ndarray) -> None:
    """Fill ``x`` with ``y`` at the corners that won, and with 0 elsewhere."""
    for n in range(len(y)):
        for i in range(y.shape[1]):
            for j in range(y.shape[2]):
                for k in range(4):
                    for c in range(y.shape[3]):
                        value = y[n, i, j, c]
                        kept = value if places[n, i, j, c] == k else np.float32(0)
                        x[n, 2 * i + k // 2, 2 * j + k % 2, c] = kept
