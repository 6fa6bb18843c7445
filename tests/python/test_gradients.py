"""PyTorch's gradients, against differences."""

import pytest
import scipy.sparse as sp
from systems import assert_close, dominant, poisson, scattered, values

import spla

torch = pytest.importorskip("torch")

CALLS = {
    "multiply": spla.multiply,
    "plan": lambda A, x: spla.plan(A, adjoint=True) @ x,
    "adjoint plan": lambda A, x: spla.plan(A, adjoint=True).rmatvec(x),
    "solve": spla.solve,
    "solve with report": lambda A, b: spla.solve(A, b, return_report=True)[0],
    "factor": lambda A, b: spla.factorize(A).solve(b),
    "transposed factor": lambda A, b: spla.factorize(A).solve(b, "T"),
}


def with_values(tensors, A, data):
    return spla.Csr(data, tensors.dense(A.indices), tensors.dense(A.indptr), A.shape)


@pytest.mark.parametrize("call", CALLS)
@pytest.mark.parametrize(
    ("dtype", "shape", "is_hermitian"),
    [("float64", (5,), False), ("float64", (5, 2), True), ("complex128", (5,), False)],
)
def test_gradcheck(tensors, rng, call, dtype, shape, is_hermitian):
    A = dominant(rng, 5, dtype, is_hermitian)
    inputs = [tensors.dense(x).requires_grad_() for x in (A.data, values(rng, shape, dtype))]

    def mapping(data, x):
        return CALLS[call](with_values(tensors, A, data), x)

    assert torch.autograd.gradcheck(mapping, inputs, nondet_tol=1e-12, fast_mode=inputs[0].is_cuda)
    assert torch.autograd.gradgradcheck(mapping, inputs, nondet_tol=1e-12, fast_mode=True)


@pytest.mark.parametrize("layout", ["coo", "csr", "csc"])
def test_sparse_tensors_get_sparse_gradients(tensors, rng, layout):
    if layout != "coo" and torch.__version__ < "2":
        pytest.skip("this PyTorch has no gradient for a compressed tensor's values")
    A, x, weights = scattered(rng, 6, 9), values(rng, 9, float), values(rng, 6, float)
    leaf = tensors.sparse(A.asformat(layout)).requires_grad_()
    (spla.multiply(leaf, tensors.dense(x)) @ tensors.dense(weights)).backward()
    assert_close(tensors.back(leaf.grad.to_dense()), weights[:, None] * x * (A.toarray() != 0))


def test_no_gradient_is_stale_or_dropped(tensors):
    A = poisson(3)
    data, b = tensors.dense(A.data).requires_grad_(), tensors.dense([1.0] * 9)
    matrix = with_values(tensors, A, data)
    factor = spla.factorize(matrix)
    x = factor.solve(b)
    factor.refactor(matrix)
    with pytest.raises(RuntimeError, match="new values"):
        x.sum().backward()
    with torch.no_grad():
        data *= 2
    with pytest.raises(RuntimeError, match="changed"):
        factor.solve(b)
    tall = tensors.sparse(sp.vstack([A, A], "csr"))
    for call in (
        lambda: spla.eigsh(matrix, 1),
        lambda: spla.multigrid(matrix).solve(b),
        lambda: spla.multigrid(matrix) @ b,
        lambda: spla.solve(tall, b.repeat(2).requires_grad_()),
    ):
        with pytest.raises(NotImplementedError, match="no gradient"):
            call()
