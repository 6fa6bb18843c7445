#!/usr/bin/env python3
"""Times reading Matrix Market files into CSR with spla and with SciPy's mmread(...).tocsr().

Generates one matrix in three orders, reads each file with both, checks that the results have the
same bits, and prints the best times and spla's peak memory. Needs NumPy and SciPy 1.12 or later.
"""

from __future__ import annotations

import argparse
import csv
import json
import multiprocessing
import os
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import numpy.typing as npt
import scipy
import scipy.io
import scipy.sparse

ORDERS = ("row-sorted", "column-sorted", "shuffled")
ENTRIES_PER_ROW = 10


@dataclass(frozen=True)
class Reading:
    """One read: its time, and the shape, entry count and checksums of its result."""

    seconds: float
    matrix: list[int]
    peak_bytes: int = 0
    result_bytes: int = 0


def generate(folder: Path, entries: int) -> None:
    """Writes a square matrix with random positions and 17-digit values, once in each order."""
    random = np.random.default_rng(1)
    size = max(entries // ENTRIES_PER_ROW, 2 * ENTRIES_PER_ROW)
    # One position in each stretch of the matrix, so that they are sorted and unique.
    stretch = size * size // entries
    positions = np.arange(entries) * stretch + random.integers(stretch, size=entries)
    rows, columns = (part.astype(np.int32) for part in np.divmod(positions, size))
    values = random.standard_normal(entries)
    by_row = scipy.sparse.coo_array((values, (rows, columns)), shape=(size, size))
    shuffle = random.permutation(entries)
    shuffled = scipy.sparse.coo_array(
        (values[shuffle], (rows[shuffle], columns[shuffle])), shape=(size, size)
    )
    for order, matrix in zip(ORDERS, (by_row, by_row.tocsc().tocoo(), shuffled), strict=True):
        scipy.io.mmwrite(folder / f"{order}.mtx", matrix, symmetry="general")


def checksum(array: npt.NDArray[Any]) -> int:
    """The same sum as read_matrix_market.cpp's."""
    bits = array.view(np.uint64) if array.dtype == np.float64 else array.astype(np.uint64)
    return int(np.dot(bits, np.arange(1, 2 * len(bits), 2, dtype=np.uint64)))


def read_with_scipy(path: Path) -> Reading:
    start = time.perf_counter()
    entries: Any = scipy.io.mmread(path)
    matrix = entries.tocsr()
    seconds = time.perf_counter() - start
    arrays = (matrix.indptr, matrix.indices, matrix.data)
    return Reading(seconds, [*matrix.shape, matrix.nnz, *map(checksum, arrays)])


def read_with_spla(program: Path, path: Path) -> Reading:
    output = subprocess.run([program, path], check=True, stdout=subprocess.PIPE, text=True)
    return Reading(**json.loads(output.stdout))


def compare(
    program: Path, path: Path, repeats: int, scipy_process: ProcessPoolExecutor
) -> dict[str, str]:
    ours: list[Reading] = []
    theirs: list[Reading] = []
    for _ in range(repeats):
        ours.append(read_with_spla(program, path))
        theirs.append(scipy_process.submit(read_with_scipy, path).result())
    if any(reading.matrix != theirs[0].matrix for reading in ours):
        sys.exit(f"spla and SciPy read different matrices from the {path.stem} file")
    our_time = min(reading.seconds for reading in ours)
    their_time = min(reading.seconds for reading in theirs)
    peak = max(reading.peak_bytes for reading in ours)
    return {
        "order": path.stem,
        "entries": str(ours[0].matrix[2]),
        "file_mb": f"{path.stat().st_size / 1e6:.0f}",
        "spla_s": f"{our_time:.3f}",
        "scipy_s": f"{their_time:.3f}",
        "speedup": f"{their_time / our_time:.2f}",
        "peak_mb": f"{peak / 1e6:.0f}",
        "result_mb": f"{ours[0].result_bytes / 1e6:.0f}",
        "peak_over_result": f"{peak / ours[0].result_bytes:.2f}",
    }


def print_table(results: list[dict[str, str]]) -> None:
    lines = [list(results[0]), *(list(result.values()) for result in results)]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    for line in lines:
        print("  ".join(cell.rjust(width) for cell, width in zip(line, widths, strict=True)))


def positive(text: str) -> int:
    if int(text) < 1:
        raise argparse.ArgumentTypeError("must be at least 1")
    return int(text)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program", type=Path, help="the built read_matrix_market program")
    parser.add_argument("--csv", type=Path, metavar="FILE", help="also write the table here")
    parser.add_argument("--entries", type=positive, default=10_000_000)
    parser.add_argument("--repeats", type=positive, default=3)
    arguments = parser.parse_args()
    program = arguments.program.resolve()
    if not program.is_file():
        parser.error(f"{program} does not exist")

    # The large arrays live in another process: a child's peak memory can start from its parent's.
    with (
        tempfile.TemporaryDirectory() as name,
        ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as scipy_process,
    ):
        folder = Path(name)
        scipy_process.submit(generate, folder, arguments.entries).result()
        results = [
            compare(program, folder / f"{order}.mtx", arguments.repeats, scipy_process)
            for order in ORDERS
        ]

    cores = len(os.sched_getaffinity(0))
    print(f"SciPy {scipy.__version__}, {cores} cores, best of {arguments.repeats}")
    print_table(results)
    if arguments.csv:
        with arguments.csv.open("w", newline="") as file:
            writer = csv.DictWriter(file, fieldnames=list(results[0]))
            writer.writeheader()
            writer.writerows(results)


if __name__ == "__main__":
    main()
