"""Memory, streams, threads, Ctrl-C, and the programs."""

import gc
import signal
import subprocess
import sys
import threading
import tracemalloc
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
import scipy.io
from conftest import for_cupy, for_torch
from systems import assert_close, poisson, values

import spla


def test_nothing_is_copied():
    A = poisson(200)
    x = np.ones(A.shape[0])
    for matrix in (A, A.T):
        tracemalloc.start()
        spla.multiply(matrix, x)
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        assert x.nbytes <= peak < 1.2 * x.nbytes


def test_borrowed_arrays_outlive_their_owner(lib):
    A = poisson(30)
    cycle = spla.multigrid(lib.sparse(A))
    gc.collect()
    clutter = [lib.sparse(7 * A) for _ in range(4)]
    spla.empty_cache()
    x = lib.back(cycle.solve(lib.dense(A @ np.ones(900)), rtol=1e-13))
    assert np.abs(x - 1).max() < 1e-10
    del clutter


def test_work_follows_the_current_stream():
    tensors, arrays = for_torch("cuda"), for_cupy()
    import cupy
    import torch

    A = poisson(50)
    plan, x = spla.plan(tensors.sparse(A)), tensors.dense(np.zeros(2500))
    of_cupy, stream = arrays.sparse(A), torch.cuda.Stream()
    torch.cuda.synchronize()
    for step, multiply in enumerate(
        [plan.matvec, plan.matvec, lambda x: spla.multiply(of_cupy, x)]
    ):
        with torch.cuda.stream(stream):
            torch.cuda._sleep(50_000_000)
            x += 1
            assert_close(tensors.back(multiply(x)), A @ np.full(2500, step + 1.0))
    shared = cupy.from_dlpack(x)
    with cupy.cuda.Stream(non_blocking=True) as own:
        with torch.cuda.stream(torch.cuda.ExternalStream(own.ptr)):
            torch.cuda._sleep(50_000_000)
            x += 1
        assert_close(arrays.back(plan @ shared), A @ np.full(2500, 4.0))


def test_threads_share_a_factor(lib, rng):
    A, x = poisson(30), values(rng, (16, 900), float)
    matrix = lib.sparse(A)
    factor = spla.factorize(matrix)

    def work(row):
        factor.refactor(matrix)
        return lib.back(factor.solve(lib.dense(A @ row)))

    with ThreadPoolExecutor(4) as pool:
        assert_close(np.array(list(pool.map(work, x))), x)


def test_another_thread_runs_and_ctrl_c_ends_a_long_call(lib):
    A = lib.sparse(poisson(20000, 1))
    # No residual is this small, so only the signal ends the call.
    endless = {"which": "SA", "tol": 1e-300, "maxiter": 10**12}
    threading.Timer(0.3, signal.raise_signal, [signal.SIGINT]).start()
    with pytest.raises(KeyboardInterrupt):
        spla.eigsh(A, 1, **endless)


def test_a_forked_child_solves_and_a_busy_thread_lets_the_process_end():
    program = """
import os, threading, time, spla, systems
A = systems.poisson(25, 3)
b = A @ A.data[: A.shape[0]]
spla.solve(A, b)
if os.fork() == 0:
    os._exit(int(abs(A @ spla.solve(A, b) - b).max() > 1e-10))
assert os.wait()[1] == 0
plan = spla.plan(A[:9, :9])
threading.Thread(target=lambda: [plan @ b[:9] for _ in iter(int, 1)], daemon=True).start()
time.sleep(0.1)
"""
    subprocess.run(
        [sys.executable, "-c", program], cwd=Path(__file__).parent, check=True, timeout=99
    )


def test_the_command(tmp_path):
    scipy.io.mmwrite(tmp_path / "A.mtx", poisson(5))
    command = [Path(sys.executable).with_name("spla-solve"), "A.mtx", "-o", "x.mtx"]
    subprocess.run(command, cwd=tmp_path, check=True)
    assert_close(poisson(5) @ scipy.io.mmread(tmp_path / "x.mtx"), np.ones((25, 1)))


def test_the_example(tmp_path):
    pytest.importorskip("torch")
    script = Path(__file__).parents[2] / "examples" / "fit_coefficient.py"
    subprocess.run([sys.executable, script, "--side", "16", "fit.png"], cwd=tmp_path, check=True)
    assert (tmp_path / "fit.png").read_bytes().startswith(b"\x89PNG")
