"""Each test runs for every array library, on the CPU and on a GPU. NumPy is the reference."""

import os
from types import SimpleNamespace

import numpy as np
import pytest
import scipy.sparse


def require_gpu(is_there):
    if not is_there:
        (pytest.fail if "SPLA_REQUIRE_GPU" in os.environ else pytest.skip)("there is no GPU")


def for_scipy():
    return SimpleNamespace(dense=np.array, sparse=lambda A: A.copy(), back=np.asarray)


def for_cupy():
    cupy = pytest.importorskip("cupy")
    require_gpu(cupy.cuda.is_available())
    import cupyx.scipy.sparse

    def sparse(A):
        return getattr(cupyx.scipy.sparse, f"{A.format}_matrix")(A)

    return SimpleNamespace(dense=cupy.array, sparse=sparse, back=cupy.asnumpy)


def for_torch(device):
    torch = pytest.importorskip("torch")
    require_gpu(device == "cpu" or torch.cuda.is_available())

    def dense(array):
        return torch.tensor(np.array(array), device=device)

    def sparse(A):
        if A.format == "coo":
            return torch.sparse_coo_tensor(dense([A.row, A.col]), dense(A.data), A.shape)
        make = getattr(torch, f"sparse_{A.format}_tensor")
        return make(dense(A.indptr).long(), dense(A.indices).long(), dense(A.data), A.shape)

    return SimpleNamespace(dense=dense, sparse=sparse, back=lambda x: x.detach().cpu().numpy())


def for_jax(platform):
    os.environ.update(JAX_ENABLE_X64="1", XLA_PYTHON_CLIENT_PREALLOCATE="false")
    jax = pytest.importorskip("jax")
    require_gpu(platform in ("cpu", jax.default_backend()))
    import spla

    def dense(array):
        return jax.device_put(np.array(array), jax.devices(platform)[0])

    def sparse(A):
        A = scipy.sparse.csr_matrix(A)
        return spla.Csr(dense(A.data), dense(A.indices), dense(A.indptr), A.shape)

    return SimpleNamespace(dense=dense, sparse=sparse, back=np.asarray)


LIBRARIES = {
    "scipy": for_scipy,
    "torch-cpu": lambda: for_torch("cpu"),
    "jax-cpu": lambda: for_jax("cpu"),
    "cupy": for_cupy,
    "torch-gpu": lambda: for_torch("cuda"),
    "jax-gpu": lambda: for_jax("gpu"),
}


@pytest.fixture(params=LIBRARIES)
def lib(request):
    return LIBRARIES[request.param]()


@pytest.fixture(params=["cpu", "cuda"])
def tensors(request):
    return for_torch(request.param)


@pytest.fixture
def rng():
    return np.random.default_rng(1)
