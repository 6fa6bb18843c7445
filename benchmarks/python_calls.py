"""Times the Python package on a GPU against CuPy and PyTorch, and checks every result."""

import time
from collections.abc import Callable
from functools import partial
from typing import Any

import cupy
import cupyx.scipy.sparse
import cupyx.scipy.sparse.linalg
import numpy as np
import scipy.sparse
import torch

import spla


def microseconds(call: Callable[[], object], calls: int, runs: int = 3) -> float:
    """For one call, in the best of several runs."""
    times = []
    for _ in range(runs):
        torch.cuda.synchronize()
        start = time.perf_counter()
        for _ in range(calls):
            call()
        torch.cuda.synchronize()
        times.append(1e6 * (time.perf_counter() - start) / calls)
    return min(times)


def poisson(side: int) -> Any:
    line = scipy.sparse.diags([-1.0, 2.0, -1.0], [-1, 0, 1], (side, side))
    return scipy.sparse.kronsum(scipy.sparse.kronsum(line, line), line, "csr")


def on_both(A: Any) -> tuple[Any, Any]:
    """A for CuPy and for PyTorch, in the same memory and with 32-bit indices."""
    ours = cupyx.scipy.sparse.csr_matrix(A)
    arrays = map(torch.from_dlpack, (ours.indptr, ours.indices, ours.data))
    return ours, torch.sparse_csr_tensor(*arrays, A.shape)


def require_close(found: Any, wanted: Any) -> None:
    found = cupy.from_dlpack(found).get()
    if not np.abs(found - wanted).max() <= 1e-9 * np.abs(wanted).max():
        raise SystemExit("A result is wrong.")


def time_products(name: str, A: Any, calls: int) -> None:
    generator = np.random.default_rng(1)
    A.data, x = generator.random(A.nnz), generator.random(A.shape[1])
    vector = cupy.array(x)
    for library, matrix, given in zip(
        ("CuPy", "PyTorch"), on_both(A), (vector, torch.from_dlpack(vector)), strict=True
    ):
        products = [matrix.__matmul__, spla.plan(matrix).matvec]
        for product in products:
            require_close(product(given), A @ x)
        rival, own = (microseconds(partial(product, given), calls) for product in products)
        print(f"{name}, {library} / a plan: {rival:.1f} / {own:.1f} us = {rival / own:.2f}x")


def time_solves(side: int) -> None:
    A = poisson(side)
    x = np.random.default_rng(1).random(A.shape[0])
    matrix, b = cupyx.scipy.sparse.csr_matrix(A), cupy.array(A @ x)

    def checked(solve: Callable[[Any, Any], Any]) -> None:
        require_close(solve(matrix, b), x)

    own = microseconds(partial(checked, spla.solve), 1) / 1000
    rival = microseconds(partial(checked, cupyx.scipy.sparse.linalg.spsolve), 1, 1) / 1000
    print(f"Poisson {side}^3, spsolve / solve: {rival:.0f} / {own:.1f} ms = {rival / own:.0f}x")


def main() -> None:
    print(f"{torch.cuda.get_device_name()}, CuPy {cupy.__version__}, PyTorch {torch.__version__}")
    # The kernel takes a few microseconds here, so these times bound the cost of a call.
    time_products("Poisson 4^3", poisson(4), 2000)
    time_products("7-point stencil on 200^3", poisson(200), 20)
    rows, length = 2_000_000, 16
    columns = np.arange(rows)[:, None] + np.random.default_rng(2).integers(0, 250, (rows, length))
    columns = (columns + 250 * np.arange(length)).ravel()
    offsets = np.arange(0, rows * length + 1, length)
    time_products("Banded", scipy.sparse.csr_matrix((np.ones(columns.size), columns, offsets)), 20)
    time_solves(40)


if __name__ == "__main__":
    main()
