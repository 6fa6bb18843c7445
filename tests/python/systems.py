"""Matrices for the tests."""

import numpy as np
import scipy.sparse as sp


def values(rng, shape, dtype):
    drawn = rng.uniform(-1, 1, shape)
    if np.dtype(dtype).kind == "c":
        drawn = drawn + 1j * rng.uniform(-1, 1, shape)
    return drawn.astype(dtype)


def scattered(rng, rows, cols, dtype="float64"):
    return sp.csr_matrix(values(rng, (rows, cols), dtype) * (rng.random((rows, cols)) < 0.2))


def dominant(rng, size, dtype="float64", is_hermitian=False):
    A = scattered(rng, size, size, dtype)
    if is_hermitian:
        A = A + A.conj().T
    return (A + size * sp.identity(size, dtype)).astype(dtype).tocsr()


def poisson(side, dimensions=2):
    A = line = sp.diags([-1.0, 2.0, -1.0], [-1, 0, 1], (side, side))
    for _ in range(dimensions - 1):
        A = sp.kronsum(A, line)
    return sp.csr_matrix(A)


def assert_close(found, wanted):
    """To the precision of the result's type."""
    assert found.shape == wanted.shape
    assert np.abs(found - wanted).max() <= 500 * np.finfo(found.dtype).eps * np.abs(wanted).max()
