#!/usr/bin/env python3
"""Times SciPy on the problems of the program modes_host, and checks that the two agree."""

import argparse
import statistics
import subprocess
import tempfile
import time
import timeit
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import scipy
from scipy.io import mmread
from scipy.sparse.linalg import eigsh


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program", type=Path)
    parser.add_argument("side", type=int, nargs="?", default=20, help="nodes along a side")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        command = [str(arguments.program.resolve()), str(arguments.side), "--save", folder]
        lines = subprocess.run(command, check=True, capture_output=True, text=True).stdout
        stiffness, mass = (mmread(Path(folder) / name).tocsr() for name in ("K.mtx", "M.mtx"))
    own = {
        name: [float(word) for word in rest] for name, *rest in map(str.split, lines.splitlines())
    }

    def report(name: str, rival: float) -> None:
        print(f"{name}: {rival:.1f} / {own[name][0]:.1f} ms = {rival / own[name][0]:.2f}x")

    size = stiffness.shape[0]
    print(f"SciPy {scipy.__version__} / spla, {size} unknowns")
    start = time.perf_counter()
    values, _ = eigsh(stiffness, 10, mass, sigma=0, tol=1e-10)
    taken = 1000 * (time.perf_counter() - start)
    for name in ("shift_invert", "lobpcg"):
        np.testing.assert_allclose(own[name][1:], np.sort(values), rtol=1e-8)
        report(name, taken)

    listed = np.arange(0, size, 3)
    blocks: dict[str, Callable[[], Any]] = {
        "range": lambda: stiffness[: size // 2, : size // 2],
        "list": lambda: stiffness[listed][:, listed],
    }
    for name, take in blocks.items():
        np.testing.assert_equal(own[name][1], take().nnz)
        report(name, 1000 * statistics.median(timeit.repeat(take, number=1, repeat=9)))


if __name__ == "__main__":
    main()
