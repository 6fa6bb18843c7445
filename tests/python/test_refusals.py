"""Bad input raises an exception that names the cause."""

import pickle

import numpy as np
import pytest
import scipy.sparse as sp
from systems import poisson

import spla

CALLS = {
    "solve": spla.solve,
    "multiply": spla.multiply,
    "plan": lambda A, b: spla.plan(A) @ b,
    "factorize": lambda A, b: spla.factorize(A).solve(b),
    "multigrid": lambda A, b: spla.multigrid(A).solve(b),
    "eigsh": lambda A, b: spla.eigsh(A, 1),
    "batch": lambda A, b: spla.batch(A, A.data[None]),
}


@pytest.mark.parametrize("call", CALLS)
@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_broken_indices(lib, call, dtype):
    for indices, offsets in [
        ([0, 2], [0, 1, 2]),
        ([0, -1], [0, 1, 2]),
        ([0, 2**32 + 1], [0, 1, 2]),
        ([0, 1], [0, 3, 2]),
        ([0, 1], [0, 1, 10**9]),
        ([0, 1], [0, 2]),
        ([0], [0, 1, 2]),
    ]:
        ones = lib.dense(np.ones(2, dtype))
        with pytest.raises(ValueError, match=r"column|offsets|indices|values"):
            CALLS[call](spla.Csr(ones, lib.dense(indices), lib.dense(offsets), (2, 2)), ones)


@pytest.mark.parametrize("call", list(CALLS)[:5])
def test_wrong_operands(lib, call):
    A = lib.sparse(poisson(2))
    for shape in [(3,), (), (4, 1, 1)]:
        with pytest.raises(ValueError, match="shape"):
            CALLS[call](A, lib.dense(np.ones(shape)))
    with pytest.raises(TypeError, match="float16"):
        CALLS[call](A, lib.dense(np.ones(4, "float16")))
    with pytest.raises(TypeError, match="sparse"):
        CALLS[call](lib.dense(np.eye(4)), lib.dense(np.ones(4)))
    with pytest.raises(TypeError, match="object"):
        CALLS[call](A, [None] * 4)


def test_wrong_settings_and_new_matrices(lib):
    A = poisson(3)
    factor = spla.factorize(lib.sparse(A.astype("float32")))
    with pytest.raises(TypeError, match="float32"):
        factor.solve(lib.dense(np.ones(9)))
    with pytest.raises(TypeError, match="float64"):
        factor.refactor(lib.sparse(A))
    with pytest.raises(ValueError, match=r"pattern|entries"):
        factor.refactor(lib.sparse(sp.identity(9, "float32", "csr")))
    with pytest.raises(ValueError, match="'cholesky'"):
        spla.factorize(lib.sparse(A), "qr")
    with pytest.raises(ValueError, match="adjoint=True"):
        spla.plan(lib.sparse(A)).rmatvec(lib.dense(np.ones(9)))
    with pytest.raises(ValueError, match="k is 10"):
        spla.eigsh(lib.sparse(A), 10)
    with pytest.raises(ValueError, match="Hermitian"):
        spla.eigsh(lib.sparse(sp.triu(A, format="csr")), 2)


@pytest.mark.parametrize(
    ("rows", "method", "cause"),
    [
        ([[1.0, 1], [1, 1]], "auto", "singular"),
        ([[1, 2], [2, np.nan]], "lu", "not_finite"),
        ([[1.0, 2], [2, 1]], "cholesky", "not_positive_definite"),
    ],
)
def test_numerical_causes(lib, rows, method, cause):
    with pytest.raises(np.linalg.LinAlgError) as caught:
        spla.factorize(lib.sparse(sp.csr_matrix(rows)), method)
    assert pickle.loads(pickle.dumps(caught.value)).cause == cause


def test_mixed_devices(tensors):
    b = tensors.dense(np.ones(4))
    with pytest.raises(ValueError, match="meta"):
        spla.solve(poisson(2), b.to("meta"))
    if b.is_cuda:
        with pytest.raises(ValueError, match="b is on GPU 0 but A is on the CPU"):
            spla.solve(poisson(2), b)
